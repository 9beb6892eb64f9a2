/** Code that gives values to the game's objects, from a row or straight from the wire. */
import { isBlob, isPair } from "../../runtime/wire/layout/leaves.js";
import { OBJECT_COST, VALUE_COST } from "../../runtime/wire/limits.js";
import type { Role } from "./encode.js";
import { SCRATCH, checkPair, readWhole, slotIn, type Slot } from "./leaves.js";
import type { Scope } from "./scope.js";
import { blankOf, keyOf, typeOf, type AbsentShape, type ObjectShape, type ScalarShape, type Shape } from "./shapes.js";
import { access, block, labelled, limit, literal, type Lines } from "./syntax.js";

/** What making one value costs a reader. The arrays and the plain data inside it are charged as they are read. */
function costOf(shape: Shape): number {
  if (shape.kind === "absent") return costOf(shape.inner);
  if (shape.kind === "scalar" && shape.type.kind === "plain") return 0;
  const members = shape.kind === "object" ? shape.members : [];
  const isObject = shape.kind !== "scalar" || ["string", "bytes", "quaternion"].includes(shape.type.kind);
  return members.reduce((cost, member) => cost + costOf(member), VALUE_COST + (isObject ? OBJECT_COST : 0));
}

function usesWordOnce({ scalar }: ScalarShape): boolean {
  return scalar.decode({ value: "\0", span: "" }).split("\0").length === 2;
}

export class Decoder {
  /**
   * `row` names the row to decode. With null, values are read from `input`. Only a decoder that `updatesPlain` writes
   * into plain data and byte arrays, of an entity named `target`. Others replace them.
   */
  constructor(
    private readonly scope: Scope,
    private readonly row: string | null,
    private readonly updatesPlain: boolean = false,
    private readonly role: Role = "entity",
  ) {}

  /** Assigns to `target`, and writes in place into any object that it holds. */
  assign(shape: Shape, target: string): Lines {
    const lines: Lines = [];
    if (shape.kind === "absent") {
      // A client cannot make the server's input break its types.
      if (shape.isUnset && this.role === "input") return this.assign(shape.inner, target);
      return block(`if (${this.isPresent(shape)})`, this.assign(shape.inner, target), [`${target} = ${shape.absent};`]);
    }
    if (shape.kind === "object" && !this.delegates(shape)) {
      if (shape.form === "holder") return this.assignMembers(shape, target);
      const blank = blankOf(shape, this.scope);
      const mayBeShared = this.updatesPlain && (shape.nullable !== null || shape.form === "struct");
      const object = mayBeShared ? `${target} = unlessPlain(${target}) ?? ${blank}` : `${target} ??= ${blank}`;
      const members = this.assignMembers(shape, `part${shape.name}`);
      return members.length === 0
        ? [`${object};`]
        : [`const part${shape.name}: ${typeOf(shape, this.scope)} = (${object});`, ...members];
    }
    if (shape.kind === "scalar" && shape.type.kind === "quaternion") {
      const call = this.decode(shape, lines, `(${target} ??= ${blankOf(shape, this.scope)})`);
      return [...lines, `${call};`];
    }
    const value = shape.kind === "scalar" ? this.decode(shape, lines, target) : this.create(shape, lines);
    return [...lines, `${target} = ${value};`];
  }

  assignMembers(shape: ObjectShape, object: string): Lines {
    return shape.members.flatMap((member) => {
      const key = keyOf(member);
      const leaf = member.kind === "scalar" ? member.leaves[0]! : undefined;
      if (!this.updatesPlain || leaf?.code.kind !== "plain") return this.assign(member, access(object, key));
      return [
        `applyPlain(${object}, ${labelled({ key: literal(key) })}, ${leaf.code.type}, ${slotIn(this.row!, leaf).value}, resolver);`,
      ];
    });
  }

  /** Returns an expression for a new value, to be evaluated right after the statements that this adds to `lines`. */
  create(shape: Shape, lines: Lines): string {
    const { scope } = this;
    if (shape.kind === "scalar") {
      return this.decode(shape, lines, shape.type.kind === "quaternion" ? blankOf(shape, scope) : undefined);
    }
    if (shape.kind === "object" && shape.struct && this.delegates(shape)) {
      return `${scope.structCodec(shape.struct)}.read(input, resolver)`;
    }
    if (shape.kind === "object" && shape.form === "tuple") {
      if (shape.members.length === 1) return `[${this.create(shape.members[0]!, lines)}]`;
      for (const member of shape.members) {
        const item = this.create(member, lines);
        lines.push(`const item${member.name}: ${typeOf(member, scope)} = ${item};`);
      }
      return `[${shape.members.map((member) => `item${member.name}`).join(", ")}]`;
    }
    const part = `part${shape.name}`;
    lines.push(
      `${shape.kind === "absent" ? "let" : "const"} ${part}: ${typeOf(shape, scope)} = ${blankOf(shape, scope)};`,
    );
    if (shape.kind === "object") {
      lines.push(...this.assignMembers(shape, part));
      return part;
    }
    const body: Lines = [];
    const inner = this.create(shape.kind === "absent" ? shape.inner : shape.item, body);
    if (shape.kind === "absent")
      lines.push(...block(`if (${this.isPresent(shape)})`, [...body, `${part} = ${inner};`]));
    else
      lines.push(
        ...block(
          `for (let left = input.readItemCount(${labelled({ maxItems: limit(shape.maxItems), cost: costOf(shape.item) })}); left > 0; left--)`,
          [...body, `${part}.push(${inner});`],
        ),
      );
    return part;
  }

  /** On the wire, a struct is left to the function in its own file. */
  private delegates(shape: ObjectShape): boolean {
    return this.row === null && shape.struct !== undefined;
  }

  isPresent(shape: AbsentShape): string {
    if (this.row !== null) return `${slotIn(this.row, shape.presence).value} === 1`;
    return shape.isUnset ? "readIsSet(input)" : "input.readBoolean()";
  }

  protected decode(shape: ScalarShape, lines: Lines, present: string | undefined): string {
    const first = shape.leaves[0]!;
    if (this.updatesPlain && first.code.kind === "bytes") {
      return `applyBytes(target, ${labelled({ word: first.word })}, ${slotIn(this.row!, first).value})`;
    }
    if (this.row !== null) return shape.scalar.decode(slotIn(this.row, first), present);
    const slot: Slot = { value: `word${first.name}`, span: SCRATCH };
    const reads = shape.leaves.map(({ code }) => readWhole(code, slot.span, true));
    if (isBlob(first.code)) return reads[0]!;
    if (isPair(first.code)) lines.push(`${reads[0]};`, ...checkPair(first.code, slot.span));
    else if (reads.length > 1) lines.push(...reads.map((read, index) => `scratch[${index}] = ${read};`));
    else if (first.code.kind === "word" && first.code.last === 0) return shape.scalar.decode({ ...slot, value: "0" });
    else if (usesWordOnce(shape)) return shape.scalar.decode({ ...slot, value: reads[0]! }, present);
    else lines.push(`const ${slot.value} = ${reads[0]};`);
    return shape.scalar.decode(slot, present);
  }
}
