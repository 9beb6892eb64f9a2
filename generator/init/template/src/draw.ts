import type { Client } from "netgen";
import type { Schema } from "../generated/index.js";
import { ARENA_SIZE, Avatar, RADIUS } from "../schema/avatar.js";

const canvas = document.querySelector("canvas")!;
const context = canvas.getContext("2d")!;
canvas.width = canvas.height = ARENA_SIZE;
context.strokeStyle = "white";
context.lineWidth = 3;

export function draw(client: Client<Schema>): void {
  context.clearRect(0, 0, ARENA_SIZE, ARENA_SIZE);
  for (const avatar of client.entities(Avatar)) {
    const { x, y } = client.view(avatar);
    context.fillStyle = `hsl(${avatar.hue} 80% 60%)`;
    context.beginPath();
    context.arc(x, y, RADIUS, 0, 2 * Math.PI);
    context.fill();
    if (avatar.isMine) context.stroke();
  }
}
