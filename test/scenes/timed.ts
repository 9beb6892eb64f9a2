import type { Link, LinkReceiver } from "netgen";
import { createClient, createServer } from "../fixtures/model/generated/index.js";
import { Journal } from "../fixtures/model/schema/index.js";

/** Two ends that deliver at once. `onSend` and `onFlush` run at the first end. */
export function linkPair({ onSend = () => {}, onFlush = () => {} } = {}): [Link, Link] {
  const receivers: LinkReceiver[] = [];
  const end = (own: number): Link => ({
    datagramBytes: 0,
    bufferedBytes: 0,
    listen: (receiver) => void (receivers[own] = receiver),
    send(bytes) {
      if (own === 0) onSend();
      receivers[1 - own]?.receive(bytes);
    },
    flush: own === 0 ? onFlush : () => {},
    close: () => receivers[1 - own]?.closed({ code: "lost", message: "The link closed." }),
  });
  return [end(0), end(1)];
}

/** A server with ticks of 50 ms, on a clock that moves only when game code says that it takes time. */
export function startTimedGame(options: Parameters<typeof createServer>[0] = {}) {
  const clock = { nowMs: 0, readings: 0, now: () => (clock.readings++, clock.nowMs) };
  const server = createServer({ tickRate: 20, clock, locals: () => [new Journal()], ...options });
  const spend = (ms: number) => void (clock.nowMs += ms);
  const slowDown = (line: string, ms: number) => server.local(Journal).when(line, () => spend(ms));
  const join = (hooks?: Parameters<typeof linkPair>[0]) => {
    const client = createClient({ clock, locals: () => [new Journal()] });
    const [serverEnd, clientEnd] = linkPair(hooks);
    server.accept(serverEnd);
    void client.connect(() => clientEnd);
    server.step();
    return client;
  };
  return { server, clock, spend, slowDown, join };
}
