import { Rows } from "../../store/rows.js";
import type { Resolver } from "../../wire/values/codecs.js";
import { type Guard, SILENT_GUARD, toServer } from "../../wire/values/guard.js";
import type { InputType } from "../schema/protocol.js";

type Members = Record<string, unknown>;

const SILENT: Guard = toServer(SILENT_GUARD);

/**
 * Reads and writes the `once` fields of an input. The input's codec works on a stand-in that borrows those fields, so
 * that the others are neither read nor rounded.
 */
export class OnceFields {
  /** Those with `once: "sum"`. */
  readonly sums: readonly string[];
  /** It holds only the row of defaults, and a spare row after it. */
  private readonly own: Rows = new Rows(16);
  private readonly standIn: Members;
  private readonly scratch: Members;

  constructor(
    private readonly type: InputType,
    private readonly resolver: Resolver,
  ) {
    const { codec, once } = type;
    this.sums = once!.sums;
    codec.fillDefaults(this.own, this.own.allocate(2 * codec.size));
    codec.apply((this.standIn = once!.create() as Members), this.own, 0, resolver);
    this.scratch = once!.create() as Members;
  }

  /** Whether a `once` field differs from its default. */
  isSet(input: object, guard: Guard = SILENT): boolean {
    const { codec } = this.type;
    this.copy(input, this.standIn);
    return codec.capture(this.standIn, this.own, 0, codec.size, guard);
  }

  reset(input: object): void {
    this.copy(input, this.standIn);
    this.type.codec.apply(this.standIn, this.own, 0, this.resolver);
    this.copy(this.standIn, input);
  }

  /** Rounds a whole input into a row. */
  save(input: object, rows: Rows, row: number, guard: Guard = SILENT): void {
    const { codec } = this.type;
    const defaults = rows.allocate(codec.size);
    codec.fillDefaults(rows, defaults);
    if (!codec.capture(input, rows, defaults, row, guard)) codec.fillDefaults(rows, row);
    rows.free(defaults, codec.size);
  }

  /** An input as the wire would round it. It lasts until the next `read`. */
  round(input: object): Members {
    const { codec } = this.type;
    return this.read(this.own, codec.capture(input, this.own, 0, codec.size, SILENT) ? codec.size : 0);
  }

  /** A row as an object, which lasts until the next call. With no row, it has the defaults. */
  read(rows: Rows = this.own, row: number = 0): Members {
    this.type.codec.apply(this.scratch, rows, row, this.resolver);
    return this.scratch;
  }

  private copy(from: object, to: object): void {
    for (const name of this.type.once!.fields) (to as Members)[name] = (from as Members)[name];
  }
}

/** Gives each input type its `OnceFields`, which it makes on first use. */
export function onceFieldsByType(resolver: Resolver): (type: InputType) => OnceFields {
  const made = new Map<InputType, OnceFields>();
  return (type) => made.get(type) ?? made.set(type, new OnceFields(type, resolver)).get(type)!;
}
