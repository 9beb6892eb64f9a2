import type { AnyClass } from "../../wire/values/codecs.js";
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

  add(local: object): void {
    const plain = local.constructor === Object;
    if (this.all.some((other) => other === local || (!plain && other.constructor === local.constructor))) {
      throw new Error(`This world already has a local ${local.constructor.name}.`);
    }
    this.all = [...this.all, local];
  }

  get<T>(type: AnyClass<T>): T {
    for (const local of this.all) if (local instanceof type) return local;
    throw new Error(`This world has no local ${type.name}. Return one from the \`locals\` option, or call addLocal().`);
  }

  run(hook: keyof LocalHooks, ...args: [] | [tick: number]): void {
    for (const local of this.all) {
      const method = local[hook];
      if (!method) continue;
      this.runner.attempt(`${local.constructor.name}.${hook}()`, null, () => Reflect.apply(method, local, args));
    }
  }
}
