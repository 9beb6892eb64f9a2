/** A page that keeps its player. The test builds it with either release's schema. */
import { describeDisconnect } from "netgen";
import { createClient } from "../fixtures/network/generated/index.js";
import { Walker, WalkerController } from "../fixtures/network/schema/walker.js";

const client = createClient();
const statuses: string[] = [];
const notices: string[] = [];
client.on("status", (status, reason) => {
  statuses.push(status);
  if (reason) notices.push(describeDisconnect(reason));
});

const deployed = {
  isWalking: false,
  report() {
    const pawn = client.controller(WalkerController)?.pawn as (Walker & { hat?: string }) | undefined;
    const character = { playerId: client.playerId, id: pawn?.id, steps: pawn?.confirmedSteps ?? 0 };
    const { tick, serverTick } = client;
    return { statuses, notices, character, hat: pawn?.hat, walkers: client.entities(Walker).length, tick, serverTick };
  },
};

declare global {
  interface Window {
    deployed: typeof deployed;
  }
}

window.deployed = deployed;
setInterval(() => {
  const controller = client.controller(WalkerController);
  if (controller) controller.pendingInput.walking = deployed.isWalking;
  client.update();
}, 20);
void client.connect(new URLSearchParams(location.search).get("server")!, { storage: sessionStorage });
