import type { Rows } from "../../store/rows.js";
import type { ViewBuffer, ViewTime } from "../../wire/messages/view-time.js";
import type { ServerReplica } from "../entities/server-replica.js";

const NO_TICK = -1;
/** Most players have one controller. With more than this, a set finds them faster than a search. */
const MAX_SEARCHED = 16;

/** What one player has sent for one tick. It is emptied and used again, so that an input allocates nothing. */
export class TickInput implements ViewBuffer {
  tick: number = NO_TICK;
  from: number = 0;
  to: number = 0;
  fraction: number = 0;
  /** The first `count` of these are the controllers, and a row for each. */
  count: number = 0;
  readonly controllers: (ServerReplica | null)[] = [null];
  readonly rows: number[] = [0];
  private known: Set<ServerReplica | null> | null = null;

  constructor(private readonly store: Rows) {}

  /** Keeps a copy of `row`. Returns false if the controller has one already. */
  add(controller: ServerReplica, row: number): boolean {
    const { store, controllers, count } = this;
    if (count > MAX_SEARCHED) this.known ??= new Set(controllers);
    if (count > 0 && (this.known?.has(controller) ?? controllers.includes(controller))) return false;
    const { codec } = controller.kind.type.input!;
    store.copy(codec, row, (this.rows[count] = store.allocate(codec.size)));
    controllers[this.count++] = controller;
    this.known?.add(controller);
    return true;
  }

  addAll({ controllers, rows, count }: TickInput): void {
    for (let i = 0; i < count; i++) this.add(controllers[i]!, rows[i]!);
  }

  clear(): void {
    const { controllers } = this;
    for (let i = 0; i < this.count; i++) {
      this.store.free(this.rows[i]!, controllers[i]!.kind.type.input!.codec.size);
      controllers[i] = null;
    }
    this.tick = NO_TICK;
    this.count = 0;
    this.known = null;
  }
}

export function copyView({ from, to, fraction }: ViewTime, target: ViewBuffer): void {
  target.from = from;
  target.to = to;
  target.fraction = fraction;
}

/** The inputs that wait for their ticks, in a ring that grows to the lead that the player uses. */
export class WaitingInputs {
  private ring: (TickInput | undefined)[] = [undefined, undefined, undefined, undefined];

  constructor(private readonly store: Rows) {}

  get(tick: number): TickInput | null {
    const input = this.ring[tick & (this.ring.length - 1)];
    return input?.tick === tick ? input : null;
  }

  /** An empty input for a tick that has none. */
  open(tick: number): TickInput {
    for (;;) {
      const input = (this.ring[tick & (this.ring.length - 1)] ??= new TickInput(this.store));
      if (input.tick === NO_TICK) {
        input.tick = tick;
        return input;
      }
      this.grow();
    }
  }

  clearFrom(first: number): void {
    for (const input of this.ring) if (input && input.tick >= first) input.clear();
  }

  private grow(): void {
    const ring = Array.from<TickInput | undefined>({ length: 2 * this.ring.length });
    for (const input of this.ring) if (input && input.tick !== NO_TICK) ring[input.tick & (ring.length - 1)] = input;
    this.ring = ring;
  }
}
