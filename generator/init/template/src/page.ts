import { createClient } from "../generated/index.js";
import { ARENA_SIZE, Avatar, AvatarController } from "../schema/avatar.js";

const status = document.querySelector("p")!;
const canvas = document.querySelector("canvas")!;
const context = canvas.getContext("2d")!;
canvas.width = canvas.height = ARENA_SIZE;

const keys = new Set<string>();
addEventListener("keydown", (event) => keys.add(event.code));
addEventListener("keyup", (event) => keys.delete(event.code));
addEventListener("blur", () => keys.clear());
const held = (...codes: string[]): number => Number(codes.some((code) => keys.has(code)));

const client = createClient();
client.connect(`${location.origin.replace("http", "ws")}/game`).catch(console.error);

function frame(): void {
  const input = client.controller(AvatarController)?.pendingInput;
  if (input) {
    input.moveX = held("KeyD", "ArrowRight") - held("KeyA", "ArrowLeft");
    input.moveY = held("KeyS", "ArrowDown") - held("KeyW", "ArrowUp");
  }
  client.update();

  context.clearRect(0, 0, ARENA_SIZE, ARENA_SIZE);
  for (const avatar of client.entities(Avatar)) {
    const { x, y } = client.view(avatar);
    context.fillStyle = `hsl(${avatar.hue} 80% 60%)`;
    context.beginPath();
    context.arc(x, y, avatar.isMine ? 18 : 14, 0, 2 * Math.PI);
    context.fill();
  }
  status.textContent = client.disconnectReason?.message ?? `Players: ${client.entities(Avatar).length}`;
  requestAnimationFrame(frame);
}

frame();
