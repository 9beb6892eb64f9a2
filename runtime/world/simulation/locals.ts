import type { AnyClass } from "../../wire/values/codecs.js";
import { loadedTwice } from "../identity.js";
import type { GameRunner } from "../reporter.js";

/** The hooks that a local singleton may have. Any object will do, with all of them or none. */
export interface LocalHooks {
  /** Runs at the start of every tick, replayed ones included. */
  update?(): void;
  /** Runs after the entities have updated. */
  lateUpdate?(): void;
  /** Runs on a client after its entities have been put back to the confirmed state of `tick`, before the replay. */
  onRollback?(tick: number): void;
}

/** A world's local singletons: plain objects that are never replicated. */
export class Locals {
  private all: readonly LocalHooks[] = [];

  constructor(private readonly runner: GameRunner) {}

  get isEmpty(): boolean {
    return this.all.length === 0;
  }

  add(local: object): void {
    const plain = nameOf(local) === "Object";
    if (this.all.some((other) => other === local || (!plain && other.constructor === local.constructor))) {
      throw new Error(`This world already has a local ${nameOf(local)}.`);
    }
    this.all = [...this.all, local];
  }

  get<T>(type: AnyClass<T>): T {
    for (const local of this.all) if (local instanceof type) return local;
    const cure = this.all.some((local) => nameOf(local) === type.name)
      ? `It has one of that name, so ${loadedTwice("the class")}`
      : "Return one from the `locals` option, or call addLocal().";
    throw new Error(`This world has no local ${type.name}. ${cure}`);
  }

  run(hook: keyof LocalHooks, ...args: [] | [tick: number]): void {
    if (this.isEmpty) return;
    for (const local of this.all) {
      if (!(hook in local)) continue;
      this.runner.attempt(`${nameOf(local)}.${hook}()`, null, () => local[hook]?.(...(args as [tick: number])));
    }
  }
}

/** An object with no prototype has no constructor. */
function nameOf(local: object): string {
  return (local.constructor as { name: string } | undefined)?.name ?? "Object";
}
