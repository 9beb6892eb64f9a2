/** The page: a client, and a frame loop that feeds it input and draws its world. */
import { showOverlay } from "netgen/overlay";
import { createClient } from "../../generated/index.js";
import { Pilot } from "../../schema/pilot.js";
import { startChat } from "./chat.js";
import { joinGame } from "./connection.js";
import { Controls } from "./controls.js";
import { byId } from "./dom.js";
import { Hud } from "./hud.js";
import { startNews } from "./news.js";
import { foldPanels } from "./panels.js";
import { Scene } from "./scene.js";
import { watchSettings } from "./settings.js";

const client = createClient();
const settings = watchSettings();
const canvas = byId("arena", HTMLCanvasElement);
const controls = new Controls(canvas);
const scene = new Scene(canvas, client, settings);
const hud = new Hud(client);

function frame(): void {
  requestAnimationFrame(frame);
  const input = client.controller(Pilot)?.pendingInput;
  if (input) {
    controls.writeTo(input);
    input.lagCompensation = settings.lagCompensation;
  }
  client.predicts = settings.prediction;

  const { tick } = client;
  client.update();
  if (client.tick !== tick) controls.forgetTaps();

  const own = client.controller(Pilot)?.pawn ?? null;
  if (own) scene.draw(own);
  hud.update(own);
}

foldPanels();
startChat(client);
startNews(client);
showOverlay(client, { parent: byId("overlay", HTMLElement) });
// For the browser's console: try `client.stats`.
Object.assign(window, { client });
frame();
joinGame(client, settings);
