import { WebClient } from "netgen/codegen/v2";
import { Server } from "netgen/codegen/v2-server";
import { featuresFor } from "../../runtime/client/features-for.js";
import { playAll } from "../../runtime/client/tool-access.js";
import { VirtualClock } from "../../runtime/testing/virtual-clock.js";
import { protocol } from "../generated/inventory/index.js";
import { Hero, PrivateHero } from "../schema/inventory/hero.js";
import { FakeLink, ackPacket, helloPacket } from "../sides/fake-player.js";
import { TICK_MS } from "../workloads/definitions.js";
import { type Audience, type Inventories, PLAYERS } from "./edits.js";

export function netgenInventories(audience: Audience): Inventories & { readonly heroes: readonly Hero[] } {
  const clock = new VirtualClock();
  const server = new Server(protocol, { clock, seed: 1, limits: { maxJoinsPerSecond: PLAYERS } });
  const client = new WebClient(protocol, { clock }, featuresFor(protocol));
  const clientLink = new FakeLink("stream", { take: () => {} });
  void client.connect(() => clientLink);
  let bytes = 0;
  const packets: Uint8Array[] = [];
  const links = Array.from({ length: PLAYERS }, (_, index) => {
    const take = (packet: Uint8Array): void => {
      bytes += packet.length;
      if (index === 0) packets.push(packet.slice());
    };
    const link = new FakeLink("stream", { take });
    server.accept(link);
    link.receiver.receive(helloPacket(protocol.hash));
    return link;
  });
  const heroes = server.players.map((player) => {
    const hero = server.spawn(audience === "all" ? Hero : PrivateHero);
    server.setOwner(hero, player);
    return hero;
  });
  if (heroes.length !== PLAYERS) throw new Error(`Only ${heroes.length} players joined.`);
  return {
    heroes,
    bags: heroes.map(({ bag }) => bag),
    item: (item) => item,
    gem: (gem) => gem,
    tick() {
      bytes = 0;
      clock.advanceTo((server.tick + 1) * TICK_MS);
      server.step();
      for (const packet of packets.splice(0)) clientLink.receiver.receive(packet);
      client.update();
      for (const link of links) link.receiver.receive(ackPacket(server.tick, clock.now()));
      return bytes;
    },
    decoded() {
      playAll(client);
      return client.entities(Hero).map(({ bag }) => bag);
    },
  };
}
