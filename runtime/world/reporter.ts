import type { Guard } from "../wire/values/guard.js";
import type { Player } from "./authority.js";
import { GameError, isForeignRequestError } from "./errors.js";
import { REPLICA, loadedTwice } from "./identity.js";
import { Emitter } from "./listeners.js";
import type { Replica } from "./replica.js";

/** The events that servers and clients both have. */
export interface WorldEvents {
  /** Game code threw. With no listener, it goes to the console. */
  error: [error: GameError];
  /** Something is wrong, such as a value that did not fit its field. Each cause warns once. With no listener, it goes to the console. */
  warning: [message: string];
}

export interface ReporterOptions<Events> {
  /** The events whose first argument is a player. What their listeners throw is reported with that player. */
  readonly playerEvents?: readonly (keyof Events)[];
}

/** Learns whose code is running, so that a slow tick can name it. */
export interface Meter {
  /** The time from now on belongs to `name`, or with null to no game code. Returns whose it was until now. */
  charge(name: string | null): string | null;
}

/** An error listener may cause another error, and so on. Errors deeper than this are not given to listeners. */
const MAX_ERROR_DEPTH = 8;

/** Runs game code so that nothing it throws can end a tick, and carries a world's events. */
export class Reporter<Events extends WorldEvents & Record<keyof Events, unknown[]> = WorldEvents> implements Guard {
  readonly events: Emitter<Events>;
  /** Takes the errors that nobody listens for. */
  unheard: (error: GameError) => void = (error) => console.error(error);
  /** Whether another world's ids name the same entities as this one's. They do for a client and its own server. */
  sharesIdsWith: (world: object) => boolean = () => false;
  readonly followsItems: boolean = true;
  readonly silent: Guard = {
    misfit: () => {},
    isForeign: (_place, entity) => {
      const replica = (entity as { [REPLICA]?: () => Replica })[REPLICA]?.();
      return !!replica?.reporter && replica.reporter !== this && !this.sharesIdsWith(replica.host.world);
    },
  };
  /** Only a server has one, during a tick whose game code is timed. */
  meter: Meter | null = null;
  /** For the dev server, which starts to listen only after the game has built its world. */
  firstError: GameError | null = null;
  private readonly warned: Set<string> = new Set();
  private errorDepth: number = 0;

  constructor(
    names: readonly (keyof Events)[],
    private readonly time: { readonly tick: number },
    { playerEvents = [] }: ReporterOptions<Events> = {},
  ) {
    this.events = new Emitter<Events>([...names, "error", "warning"], (error, name, [first]) => {
      const player = playerEvents.includes(name) ? (first as Player) : null;
      if (name === "error") console.error(error);
      else this.report(`A "${String(name)}" listener`, null, error, player);
    });
  }

  /** Never throws. */
  report(place: string, replica: Replica | null, cause: unknown, player: Player<unknown> | null = null): void {
    const where = replica ? `${place} of ${replica.name}` : place;
    const error = new GameError(where, replica?.entity ?? null, this.time.tick, cause, player as Player | null);
    this.firstError ??= error;
    if (isForeignRequestError(cause)) {
      this.warn("RequestError", `${place} threw a RequestError that is not this netgen's, so ${loadedTwice("netgen")}`);
    }
    const isHeard = this.errorDepth++ < MAX_ERROR_DEPTH && this.events.has("error");
    try {
      if (isHeard) this.events.emit("error", ...([error] as Events["error"]));
      else this.unheard(error);
    } catch (failure) {
      console.error(error, failure);
    } finally {
      this.errorDepth--;
    }
  }

  /** An async function's failure is reported too. */
  attempt(place: string, replica: Replica | null, action: () => unknown, player: Player<unknown> | null = null): void {
    try {
      const result = action();
      if (result instanceof Promise) result.catch((error: unknown) => this.report(place, replica, error, player));
    } catch (error) {
      this.report(place, replica, error, player);
    }
  }

  /** Warns once for each `key`. Keys are kept for good, so a key names a place in the code, and never an id. */
  warn(key: string, message: string): void {
    if (this.warned.has(key)) return;
    this.warned.add(key);
    const text = `${message} This is reported once.`;
    if (this.events.has("warning")) this.events.emit("warning", ...([text] as Events["warning"]));
    else console.warn(`netgen: ${text}`);
  }

  misfit(place: string, value: unknown, expected: string): void {
    if (!this.warned.has(place)) this.warn(place, `${describeMisfit(place, value, expected)} What fits was sent.`);
  }

  isForeign(place: string, entity: object): boolean {
    if (!this.silent.isForeign!(place, entity)) return false;
    this.warn(`${place} foreign`, `${place} holds an entity of another world, so null was sent. Use this world's own.`);
    return true;
  }
}

/** The part of a reporter that does not depend on the side. */
export type GameRunner = Pick<Reporter, "report" | "attempt" | "warn" | "misfit" | "isForeign" | "meter">;

/** For a request or a reply, where another value than the given one would be a wrong question or a wrong answer. */
export function refusingGuard(runner: GameRunner): Guard {
  return {
    misfit: (place, value, expected) => {
      throw new RangeError(describeMisfit(place, value, expected));
    },
    isForeign: (place, entity) => runner.isForeign(place, entity),
  };
}

function describeMisfit(place: string, value: unknown, expected: string): string {
  const long = (typeof value === "string" && value.length > 40) || (typeof value === "object" && value !== null);
  return `${place} must be ${expected}${long ? "" : `, but is ${String(value)}`}.`;
}
