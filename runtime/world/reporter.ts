import type { Guard } from "../wire/values/guard.js";
import { GameError } from "./errors.js";
import { Emitter } from "./listeners.js";
import type { Replica } from "./replica.js";

/** The events that servers and clients both have. */
export interface WorldEvents {
  /** Game code threw. With no listener, it goes to the console. */
  error: [error: GameError];
  /** A value did not fit its field. Each field warns once. With no listener, it goes to the console. */
  warning: [message: string];
}

/** Runs game code so that nothing it throws can end a tick, and carries a world's events. */
export class Reporter<Events extends WorldEvents & Record<keyof Events, unknown[]> = WorldEvents> implements Guard {
  readonly events: Emitter<Events>;
  /** Takes the errors that nobody listens for. */
  unheard: (error: GameError) => void = (error) => console.error(error);
  private readonly warned: Set<string> = new Set();

  constructor(
    names: readonly (keyof Events)[],
    private readonly time: { readonly tick: number },
  ) {
    this.events = new Emitter<Events>([...names, "error", "warning"], (error, name) => {
      if (name === "error") console.error(error);
      else this.report(`A "${String(name)}" listener`, null, error);
    });
  }

  report(place: string, replica: Replica | null, cause: unknown): void {
    const where = replica ? `${place} of ${replica.name}` : place;
    const error = new GameError(where, replica?.entity ?? null, this.time.tick, cause);
    if (this.events.has("error")) this.events.emit("error", ...([error] as Events["error"]));
    else this.unheard(error);
  }

  /** An async function's failure is reported too. */
  attempt(place: string, replica: Replica | null, action: () => unknown): void {
    try {
      const result = action();
      if (result instanceof Promise) result.catch((error: unknown) => this.report(place, replica, error));
    } catch (error) {
      this.report(place, replica, error);
    }
  }

  misfit(place: string, value: unknown, expected: string): void {
    if (this.warned.has(place)) return;
    this.warned.add(place);
    const message = `${describeMisfit(place, value, expected)} What fits was sent. This is reported once.`;
    if (this.events.has("warning")) this.events.emit("warning", ...([message] as Events["warning"]));
    else console.warn(`netgen: ${message}`);
  }
}

/** The part of a reporter that does not depend on the side. */
export type GameRunner = Pick<Reporter, "report" | "attempt" | "misfit">;

export function describeMisfit(place: string, value: unknown, expected: string): string {
  const long = (typeof value === "string" && value.length > 40) || (typeof value === "object" && value !== null);
  return `${place} must be ${expected}${long ? "" : `, but is ${String(value)}`}.`;
}
