import { expect, test } from "vitest";
import { createTestGame } from "netgen/testing";
import { BitReader } from "../../runtime/wire/bits/bit-reader.js";
import { writeHello } from "../../runtime/wire/messages/hello.js";
import { HELLO, TYPE_BITS, WELCOME, messageType } from "../../runtime/wire/messages/message-type.js";
import { readWelcome, writeWelcome } from "../../runtime/wire/messages/welcome.js";
import { protocol } from "../fixtures/chaos/generated/index.js";
import { Dot, Hand, Thing } from "../fixtures/chaos/schema/index.js";

const NAMES = [
  "",
  "hello",
  "welcome",
  "close",
  "baseline",
  "delta",
  "fragment",
  "input",
  "request",
  "prompt",
  "idle",
  "paced",
];

/** The token and the seed come from the server's secrets, so they are replaced. */
function withoutToken(bytes: Uint8Array) {
  if (messageType(bytes) !== WELCOME) return bytes;
  const input = BitReader.fromBytes(bytes);
  input.readBits(TYPE_BITS);
  return writeWelcome({ ...readWelcome(input, protocol.groups.length), token: new Uint8Array(16), seed: 1 });
}

// A change to these bytes is a change to the wire format. It needs a new WIRE_VERSION, and a way to play recordings.
test.each(["stream", "datagram"] as const)("a short game on a %s link sends these very bytes", async (kind) => {
  const game = createTestGame(protocol, { seed: 1, groups: { gear: true, spy: true } });
  const { server } = game;
  const lines: string[] = [];
  const dots = [1, 2, 3].map((i) => server.spawn(Dot, (dot) => (dot.x = i * 10.01)));
  const { client, player, link } = game.connect({ kind, datagramBytes: 24, latencyMs: 40 });
  for (const direction of ["toClient", "toServer"] as const) {
    link.on(direction, (bytes) => {
      const hex = Buffer.from(withoutToken(bytes)).toString("hex");
      if (direction === "toClient" || messageType(bytes) !== HELLO) {
        lines.push(`${server.tick} ${direction} ${NAMES[messageType(bytes)]} ${hex}`);
      }
    });
  }
  const thing = server.spawn(Thing, (each) => Object.assign(each, { x: 1 / 3, label: "é", secret: 65_535 }));
  const script = [
    () => server.spawnController(Hand, player, thing),
    () => thing.ping(4_294_967_295),
    () => thing.items.push(255),
    () => dots[0]!.teleport(),
    () => server.setVisible(player, dots[1]!, false),
    () => (dots[0]!.parent = dots[2]!),
    () => (client.controller(Hand)!.pendingInput.push = true),
    () => server.setOwner(thing, null),
    () => player.setBudget({ bytes: 1 }),
    ...Array(4).fill(() => {}),
    () => dots[2]!.destroy(),
    () => link.cut(),
    ...Array(16).fill(() => {}),
    () => player.kick("Bye"),
  ];
  for (const action of script) {
    action();
    for (const dot of dots) dot.y += 0.333;
    game.step();
  }
  const hello = writeHello({
    schemaHash: "0123456789abcdef",
    token: new Uint8Array(0),
    newestState: 0,
    data: "7",
  });
  lines.push(`hello ${Buffer.from(hello).toString("hex")}`);
  await expect(lines.join("\n") + "\n").toMatchFileSnapshot(`__snapshots__/${kind}.txt`);
});
