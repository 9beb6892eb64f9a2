import { describeDisconnect } from "netgen";
import { visitorSecret } from "netgen/accounts";
import { bridge, reloadWhenOutdated } from "netgen/releases";
import { createClient } from "../generated/index.js";
import { Avatar, AvatarController } from "../schema/avatar.js";
import { draw } from "./draw.js";
import { direction } from "./keys.js";
import { RELEASE } from "./release.js";

const status = document.querySelector("p")!;
const playAgain = document.querySelector("button")!;
const client = createClient({ release: RELEASE, bridge });
reloadWhenOutdated(client);

function join(): void {
  const url = `${location.origin.replace("http", "ws")}/game`;
  // With the secret, this tab is the same player after a reload or a long absence.
  client.connect(url, { data: visitorSecret(sessionStorage), storage: sessionStorage }).catch(console.error);
}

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
client.on("status", (_status, reason) => {
  if (reason?.subcode === "expired") join();
});
join();
frame();
