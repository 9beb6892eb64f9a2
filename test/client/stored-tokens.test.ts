import type { Connector, Link } from "netgen";
import { expect, test } from "vitest";
import { abortable } from "../../runtime/wire/link.js";
import { readHello } from "../../runtime/wire/messages/hello.js";
import { HELLO, messageType, openMessage } from "../../runtime/wire/messages/message-type.js";
import { SimulatedLink } from "../../runtime/testing/test-link.js";
import { VirtualClock, seededRandom } from "../../runtime/testing/virtual-clock.js";
import { createClient, createServer } from "../fixtures/network/generated/index.js";
import { memoryStorage } from "../memory-storage.js";

function createBrowser() {
  const [clock, storage] = [new VirtualClock(), memoryStorage()];
  const warnings: string[] = [];

  /** Opens a page on a new server, and tells whether that server was sent a token. */
  function sendsToken(address: string | undefined, key?: string) {
    const [server, client] = [createServer({ clock }), createClient({ clock })];
    const link = new SimulatedLink(clock, seededRandom(1), (error) => warnings.push(String(error)));
    let hasToken = false;
    link.on("toServer", (bytes) => {
      const hello = messageType(bytes) === HELLO && readHello(openMessage(bytes));
      if (typeof hello === "object") hasToken = hello.token.length > 0;
    });
    client.on("warning", (message) => warnings.push(message));
    const dial: Connector = (): Link => link.open((end) => server.accept(end));
    void client.connect(address ? abortable(dial, address) : dial, { storage, key });
    for (let tick = 0; tick < 5; tick++) {
      clock.advanceTo(clock.now() + 34);
      server.step();
    }
    expect(client.status).toBe("connected");
    return hasToken;
  }
  return { sendsToken, warnings, storage };
}

test("a token goes only to the address and the key that it was stored for", () => {
  const { sendsToken, warnings } = createBrowser();
  const games = [["a"], ["b"], ["a", "lobby"], ["b", "lobby"], ["a", "match"], [undefined, "lobby"]];
  const visitAll = () => games.map(([address, key]) => sendsToken(address, key));
  expect([visitAll(), visitAll(), warnings]).toEqual([games.map(() => false), games.map(() => true), []]);
});

test("a game's own connector with no key stores nothing, and the warning names the cure", () => {
  const { sendsToken, warnings, storage } = createBrowser();
  expect([sendsToken(undefined), sendsToken(undefined), storage.items.size]).toEqual([false, false, 0]);
  expect(warnings[0]).toContain("needs a `key`");
});
