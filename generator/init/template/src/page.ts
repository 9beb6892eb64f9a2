import { describeDisconnect } from "netgen";
import { createClient } from "../generated/index.js";
import { Avatar, AvatarController } from "../schema/avatar.js";
import { draw } from "./draw.js";
import { direction } from "./keys.js";

const status = document.querySelector("p")!;
const playAgain = document.querySelector("button")!;
const client = createClient();
// With a storage, a reloaded page is the same player.
client.connect(`${location.origin.replace("http", "ws")}/game`, { storage: sessionStorage }).catch(console.error);

function steer(): void {
  const controller = client.controller(AvatarController);
  if (controller) Object.assign(controller.pendingInput, direction());
}

function frame(): void {
  steer();
  client.update();
  draw(client);
  status.textContent = describeDisconnect(client.disconnectReason) || `Players: ${client.entities(Avatar).length}`;
  playAgain.hidden = client.status !== "closed";
  requestAnimationFrame(frame);
}

// A hidden tab gets no frames, so the keys are let go of here.
addEventListener("blur", steer);
frame();
