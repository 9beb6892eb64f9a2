/** The game that the browsers run. It knows nothing of WebRTC. */
import { createClient } from "../fixtures/network/generated/index.js";
import { WalkerController } from "../fixtures/network/schema/walker.js";

const client = createClient();
const statuses: string[] = [];
const violations: string[] = [];
client.on("status", (status) => statuses.push(status));
document.addEventListener("securitypolicyviolation", (event) => violations.push(event.violatedDirective));

const game = {
  connect: (url: string) => client.connect(url),
  echo: (text: string) => client.controller(WalkerController)!.echo(text),
  report: () => ({
    statuses,
    violations,
    playerId: client.playerId,
    transport: client.stats.transport,
    steps: client.controller(WalkerController)?.pawn?.confirmedSteps ?? 0,
  }),
};

function frame() {
  requestAnimationFrame(frame);
  client.update();
  const controller = client.controller(WalkerController);
  if (controller) controller.pendingInput.walking = true;
}

declare global {
  interface Window {
    game: typeof game;
  }
}

window.game = game;
frame();
