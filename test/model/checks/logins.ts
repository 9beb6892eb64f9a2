import { setImmediate } from "node:timers/promises";
import type { Link, LinkReceiver, Player, Server } from "netgen";
import { type Schema, createClient } from "../../fixtures/games/generated/index.js";
import type { Counts } from "../counts.js";

/** What a visitor's page passes to `connect`. One with no account is a guest. */
export interface Ticket {
  readonly account?: string;
  readonly serial: number;
  readonly isForged?: true;
}

const TICKETS: readonly Ticket[] = [
  { account: "ada", serial: 1 },
  { account: "ada", serial: 2 },
  { account: "bob", serial: 1 },
  { serial: 1 },
  { serial: 2 },
  { account: "ada", serial: 1, isForged: true },
];

export const identify = (data: unknown) => (data as Ticket).account;

/** Opens a page that takes no part in the game, over a link with no delay. */
export async function openPage(server: Server<Schema>, options: object) {
  const client = createClient({ clock: { now: () => 0 } });
  const receivers: LinkReceiver[] = [];
  const end = (own: number): Link => ({
    datagramBytes: 0,
    bufferedBytes: 0,
    listen: (receiver) => void (receivers[own] = receiver),
    send: (bytes) => receivers[1 - own]!.receive(bytes),
    close: () => {},
  });
  server.accept(end(0));
  client.connect(() => end(1), { ...options, key: "game" }).catch(() => {});
  await setImmediate();
  return client;
}

function newStorage() {
  const items = new Map<string, string>();
  return { getItem: (key) => items.get(key) ?? null, setItem: (key, value) => void items.set(key, value) };
}

/** The rule of docs/connections.md. */
function outcomeOf(first: Ticket, second: Ticket, hasToken: boolean): string {
  if (second.isForged) return "no player";
  const isSame = first.account ? second.account === first.account : hasToken && second === first;
  return isSame ? "the same player" : "a new player";
}

/** Two pages log in after each other, between two ticks of a game. Only the same person gets the first one's player. */
export class LoginCheck {
  private readonly entered: Player[] = [];

  constructor(
    private readonly server: Server<Schema>,
    private readonly counts: Counts,
    private readonly report: (text: string) => void,
  ) {
    for (const event of ["join", "resume"] as const) server.on(event, (player) => void this.entered.push(player));
  }

  /** Tries each second ticket after one first ticket, which `turn` chooses. */
  async act(turn: number): Promise<void> {
    const first = TICKETS[turn % (TICKETS.length - 1)]!;
    for (const second of TICKETS) for (const hasToken of [true, false]) await this.logIn(first, second, hasToken);
  }

  private async logIn(first: Ticket, second: Ticket, hasToken: boolean): Promise<void> {
    const { server, entered } = this;
    const storage = newStorage();
    entered.length = 0;
    await openPage(server, { data: first, storage });
    await openPage(server, { data: second, storage: hasToken ? storage : newStorage() });
    const found = !entered[1] ? "no player" : entered[1] === entered[0] ? "the same player" : "a new player";
    this.counts.add(`login: ${found}`);
    if (found !== outcomeOf(first, second, hasToken)) {
      const pages = `${JSON.stringify(second)} after ${JSON.stringify(first)}`;
      this.report(`A page with ${hasToken ? "the" : "no"} token got ${found}: ${pages}.`);
    }
    for (const player of entered) player.kick();
  }
}
