/** The page: a live client, a second one for goal replays, and a frame loop that draws one of them. */
import { init as loadRapier } from "@dimforge/rapier3d-compat";
import { showOverlay } from "netgen/overlay";
import { joinGame } from "../../page/connection.js";
import { byId, setText } from "../../page/dom.js";
import { foldPanels } from "../../page/panels.js";
import { watchConditions } from "../../page/settings.js";
import { createClient } from "../generated/index.js";
import { FootballPhysics } from "../physics.js";
import { Driver } from "../schema/drivers.js";
import { Match } from "../schema/match.js";
import { Ball } from "../schema/props.js";
import { setSharing } from "../sharing.js";
import { TEAM_COLOURS } from "./colours.js";
import { Controls } from "./controls.js";
import { GoalReplay } from "./goal-replay.js";
import { drawHud } from "./hud.js";
import { FootballScene } from "./scene.js";

function openScene(): FootballScene {
  try {
    return new FootballScene(byId("arena", HTMLCanvasElement));
  } catch (error) {
    setText("notice", "This game needs WebGL. Turn it on, or try another browser.");
    throw error;
  }
}

foldPanels();
const conditions = watchConditions();
const scene = openScene();
await loadRapier();

const client = createClient({ locals: (world) => [new FootballPhysics(world)], skipReplays: true });
const viewer = createClient();
const replay = new GoalReplay(client, viewer);
const controls = new Controls();
let lastFrameMs = 0;

for (const each of [client, viewer]) {
  each.onRpc(Ball, "spark", ({ position }) => scene.sparks.burst(position, "#ffe9a8", 14, 7));
  each.onRpc(Match, "cheer", (_, team) => {
    for (const { position } of each.entities(Ball)) scene.sparks.burst(position, TEAM_COLOURS[team], 250, 22);
  });
}

function writeInput(): void {
  const input = client.controller(Driver)?.pendingInput;
  if (!input) return;
  controls.writeTo(input);
  input.isPresent = !document.hidden;
}

function frame(nowMs: number): void {
  requestAnimationFrame(frame);
  writeInput();
  setSharing(client, byId("sharing", HTMLInputElement).checked);
  client.update();

  const seconds = (nowMs - lastFrameMs) / 1000;
  lastFrameMs = nowMs;
  const isReplay = replay.update();
  if (isReplay) scene.draw(viewer, null, seconds);
  else scene.draw(client, client.controller(Driver)?.pawn ?? null, seconds);
  drawHud(client, isReplay, seconds);
}

showOverlay(client, { parent: byId("overlay", HTMLElement) });
// For the browser's console: try `client.stats`.
Object.assign(window, { client, viewer });
// A hidden tab gets no frames, but the client still sends a change of input.
document.addEventListener("visibilitychange", writeInput);
requestAnimationFrame(frame);
joinGame(client, conditions);
