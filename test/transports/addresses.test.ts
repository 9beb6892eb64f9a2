/** The addresses here are only compared. Nothing is sent to them. */
import { expect, onTestFinished, test, vi } from "vitest";
import { addressesFor } from "../../runtime/transports/addresses.js";
import { WebRtcLink } from "../../runtime/transports/webrtc-link.js";
import { WELCOME } from "../../runtime/wire/messages/message-type.js";

const PUBLIC = ["203.0.113.7", "2001:db8::7"];
const ALL = ["10.1.2.3", "172.17.0.2", "192.168.1.5", "100.64.0.9", "169.254.1.1", "fd00::5", ...PUBLIC, "127.0.0.1"];

function toldTo(address: string, headers: Record<string, string>) {
  return addressesFor({ address, header: (name) => headers[name] }, ALL);
}

test.each([
  ["on the internet", "198.51.100.4", { host: "game.example" }],
  ["on the internet who claims to be local", "198.51.100.4", { host: "localhost" }],
  ["on the internet who guesses an address", "::ffff:198.51.100.4", { host: "10.1.2.3" }],
  ["behind a proxy", "127.0.0.1", { host: "127.0.0.1:2567", "x-real-ip": "198.51.100.4" }],
  ["behind a proxy that adds nothing", "127.0.0.1", { host: "127.0.0.1:2567", origin: "https://game.example" }],
  ["behind a tunnel", "::1", { host: "game.example" }],
  ["behind a load balancer who claims to be local", "10.1.0.1", { host: "localhost" }],
])("a player %s is told only the public addresses", (_, address, headers) => {
  expect(toldTo(address, headers)).toEqual(PUBLIC);
});

test("a player of whom nothing is known is told only the public addresses", () => {
  expect(addressesFor(undefined, ALL)).toEqual(PUBLIC);
});

test("a player on the local network is also told the address that they have dialled", () => {
  const headers = { host: "192.168.1.5:2567", origin: "http://192.168.1.5:5173" };
  expect(toldTo("::ffff:192.168.1.20", headers)).toEqual(["192.168.1.5", ...PUBLIC]);
  expect(toldTo("fd00::20", { host: "[fd00::5]:2567" })).toEqual(["fd00::5", ...PUBLIC]);
});

test("a page on the server's machine is told every address", () => {
  expect(toldTo("::ffff:127.0.0.1", { host: "localhost:2567", origin: "http://[::1]:5173" })).toEqual(ALL);
});

test.each([[[]], [PUBLIC]])("a channel is opened only for the addresses that its player may know: %j", (addresses) => {
  const openChannel = vi.fn((_receiver, _addresses) => ({ offer: "", answer() {}, send() {}, close() {} }));
  const stream = { datagramBytes: 0, bufferedBytes: 0, listen() {}, send() {}, close() {} };
  const link = new WebRtcLink(stream, { openChannel }, addresses);
  onTestFinished(() => link.close());
  link.send(Uint8Array.of(WELCOME));
  expect(openChannel.mock.calls.map(([, given]) => given)).toEqual(addresses.length > 0 ? [PUBLIC] : []);
});
