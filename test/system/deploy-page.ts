/** A page that keeps its player. The test builds it with either release's schema. With `?release=`, it has the bridge. */
import { Client as Sdk } from "@colyseus/sdk";
import { describeDisconnect } from "netgen";
import { bridge } from "netgen/releases";
import { colyseusConnector } from "../../runtime/colyseus-browser.js";
import { createClient } from "../fixtures/network/generated/index.js";
import { Walker, WalkerController } from "../fixtures/network/schema/walker.js";

const { server = "", host, release } = Object.fromEntries(new URLSearchParams(location.search));
const client = createClient(release ? { release: Number(release), bridge } : {});
const statuses: string[] = [];
const notices: string[] = [];
client.on("status", (status, reason) => {
  statuses.push(status);
  if (reason) notices.push(describeDisconnect(reason));
});

const deployed = {
  isWalking: false,
  report() {
    const pawn = client.controller(WalkerController)?.pawn as (Walker & { hat?: string; strides?: number }) | undefined;
    const character = { playerId: client.playerId, id: pawn?.id, steps: pawn?.strides ?? pawn?.confirmedSteps ?? 0 };
    const { tick, serverTick, serverRelease, dropped } = client;
    return {
      statuses,
      notices,
      character,
      hat: pawn?.hat,
      walkers: client.entities(Walker).length,
      tick,
      serverTick,
      serverRelease,
      dropped,
    };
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
const sdk = new Sdk(server);
const target = host === "colyseus" ? colyseusConnector(sdk, () => sdk.joinOrCreate("walk")) : server;
void client.connect(target, { storage: sessionStorage });
