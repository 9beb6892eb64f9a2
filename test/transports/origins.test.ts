import type { AdmitContext } from "netgen";
import { expect, test } from "vitest";
import { writeHello } from "../../runtime/wire/messages/hello.js";
import { protocol } from "../fixtures/network/generated/index.js";
import { openSocket, serve, until } from "./helpers.js";

const CREDENTIALS = { cookie: "session=ada", authorization: "Basic YWRh", "x-forwarded-user": "ada" };
const HARMLESS = { "x-real-ip": "203.0.113.9", "user-agent": "a browser" };

async function headersInAdmit(sent: Record<string, string>, origins?: string[]) {
  let seen: AdmitContext["headers"];
  const { url, server } = await serve({ origins }, { admit: (_data, { headers }) => (seen = headers) });
  const { socket } = await openSocket(url, {
    headers: { host: "game.example:2567", ...CREDENTIALS, ...HARMLESS, ...sent },
  });
  socket.send(writeHello({ schemaHash: protocol.hash, token: new Uint8Array(0), newestState: 0, data: "" }));
  await until(() => server.players.length);
  return seen!;
}

test.each<Record<string, string>>([
  { origin: "https://portal.example" },
  { origin: "https://game.example.test" },
  { origin: "https://users.game.example" },
  { origin: "null" },
  { origin: "http://game.example", "x-forwarded-proto": "https" },
])("a foreign page connects, and admit sees none of its browser's credentials: %j", async (sent) => {
  const headers = await headersInAdmit(sent);
  expect(headers).toMatchObject({ ...HARMLESS, ...sent });
  expect(Object.keys(CREDENTIALS).filter((name) => name in headers)).toEqual([]);
});

test.each<Record<string, string>>([
  { origin: "https://game.example" },
  { origin: "https://game.example", host: "127.0.0.1:2567", "x-forwarded-host": "game.example" },
  {},
])("admit sees the credentials of the server's own page, and of a program: %j", async (sent) => {
  expect(await headersInAdmit(sent)).toMatchObject(CREDENTIALS);
});

test("admit sees the credentials of a listed page", async () => {
  const origin = "https://www.example";
  expect(await headersInAdmit({ origin }, [origin])).toMatchObject(CREDENTIALS);
});
