import { Rows } from "../../store/rows.js";
import type { Resolver } from "../../wire/values/codecs.js";
import type { Guard } from "../../wire/values/guard.js";
import type { InputType } from "../schema/protocol.js";

type Members = Record<string, unknown>;

/**
 * Reads and writes only the `once` fields of an input. The input's codec works on a stand-in that borrows those fields,
 * so that the others are neither read nor rounded.
 */
export class OnceFields {
  /** It holds only the row of defaults, and a spare row after it. */
  private readonly own: Rows = new Rows(16);
  private readonly standIn: Members;

  constructor(
    private readonly type: InputType,
    private readonly resolver: Resolver,
  ) {
    const { codec, once } = type;
    codec.fillDefaults(this.own, this.own.allocate(2 * codec.size));
    codec.apply((this.standIn = once!.create() as Members), this.own, 0, resolver);
  }

  /** If a field differs from its default, calls `use` with a row that lasts for the call, and resets the fields. */
  take(input: object, guard: Guard, use: (rows: Rows, row: number) => void): void {
    const { codec } = this.type;
    this.copy(input, this.standIn);
    if (!codec.capture(this.standIn, this.own, 0, codec.size, guard)) return;
    this.reset(input);
    use(this.own, codec.size);
  }

  apply(input: object, rows: Rows, row: number): void {
    this.copy(input, this.standIn);
    this.type.codec.apply(this.standIn, rows, row, this.resolver);
    this.copy(this.standIn, input);
  }

  reset(input: object): void {
    this.apply(input, this.own, 0);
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
