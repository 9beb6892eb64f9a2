/** Lays out a schema by the rules of recording format 1. They are frozen, whatever the generator does with one today. */
import { type Audience, OWNER } from "../wire/access.js";
import { gridWord } from "../wire/layout/grid.js";
import { gridOf } from "../wire/layout/grid-of.js";
import type * as wire from "../wire/layout/layout.js";
import { exactWidth, isPair, leavesOf, valuesIn } from "../wire/layout/leaves.js";
import type { SchemaLayout } from "../wire/layout/schema-layout.js";
import { packDouble, packLong, scratch, singleWord } from "../wire/values/bit-patterns.js";
import { clamp, fitLong, fitSingle } from "../wire/values/fit.js";
import { SILENT_GUARD } from "../wire/values/guard.js";
import { packQuaternion } from "../wire/values/quaternions.js";
import type { FormatOneSchema, Member, Members, Syncable, Value } from "../world/schema/format-1.js";

const EVERYONE = 7;
const BLOCK_SIZE = 8;
/** The length of a message bounds a string or bytes. */
const ANY_LENGTH = 2 ** 28;

const TICK: Value = ["integer", -1, -(2 ** 31), 2 ** 31 - 1, false];
const TIMER: Members = [
  [
    ["startTick", TICK],
    ["pausedTick", TICK],
    ["seconds", ["float", 0, 64]],
  ],
  [],
];

type Scalar = wire.ScalarMeaning & { readonly codes: readonly wire.Code[] };
type Of<Kind> = Extract<Value, readonly [Kind, ...unknown[]]>;

function word(last: number, initial: number, motion: wire.WordCode["motion"] = "none"): wire.WordCode {
  return { kind: "word", last, initial, motion: last < 16 ? "none" : motion };
}

function within(value: number, min: number, max: number): number {
  return clamp(value, min, max, clamp(0, min, max, 0));
}

function ranged([kind, given, min, max, rest]: Of<"integer" | "quantized">): Scalar {
  const grid = gridOf(min, max, kind === "integer" ? 1 : rest);
  const initial = within(given, min, max);
  return { kind, grid, initial, codes: [word(grid.last, gridWord(grid, initial), rest ? "glides" : "steps")] };
}

function float([kind, given, bits, min, max]: Of<"float">): Scalar {
  const fitted = (value: number): number => (bits === 32 ? fitSingle(SILENT_GUARD, "", value, 0) : value);
  const range = min === undefined ? null : { min: fitted(min), max: fitted(max!) };
  const initial = range ? within(given, range.min, range.max) : fitted(given);
  const single = range && { min: Math.fround(range.min), max: Math.fround(range.max) };
  packDouble(initial);
  const code: wire.Code =
    bits === 64
      ? { kind: "double", initial: [...scratch.subarray(0, 2)], range }
      : { ...word(2 ** 32 - 1, singleWord(initial), "steps"), single };
  return { kind, bits, range, initial, codes: [code] };
}

function angle([kind, given, bits]: Of<"angle">): Scalar {
  const last = 2 ** bits - 1;
  const initial = Number.isFinite(given) ? given : 0;
  const first = Math.floor(initial * (2 ** bits / (2 * Math.PI)) + 0.5) & last;
  return { kind, bits, initial, codes: [{ ...word(last, first, "steps"), wraps: true }] };
}

function quaternion([kind, initial, bits]: Of<"quaternion">): Scalar {
  const [x, y, z, w] = initial as [number, number, number, number];
  packQuaternion(SILENT_GUARD, "", { x, y, z, w }, bits, { x: 0, y: 0, z: 0, w: 1 });
  const codes = [...scratch].map((each, index) => (index === 0 ? word(3, each) : word(2 ** bits - 2, each, "steps")));
  return { kind, bits, initial, codes };
}

/** Gives out the words of one row, or of one value that travels by itself. */
class Words {
  size: number = 0;

  add(type: Value): wire.ValueLayout {
    switch (type[0]) {
      case "boolean":
        return this.place({ kind: "boolean", initial: type[1], codes: [word(1, Number(type[1]))] });
      case "integer":
      case "quantized":
        return this.place(ranged(type));
      case "float":
        return this.place(float(type));
      case "angle":
        return this.place(angle(type));
      case "quaternion":
        return this.place(quaternion(type));
      case "bigint": {
        packLong(fitLong(SILENT_GUARD, "", BigInt(type[1]), 0n));
        const codes = [{ kind: "long", initial: [...scratch.subarray(0, 2)] } as const];
        return this.place({ kind: "bigint", initial: type[1], codes });
      }
      case "string":
      case "bytes": {
        const maxLength = ANY_LENGTH;
        const code =
          type[0] === "string" ? { kind: type[0], maxLength, initial: type[1] } : { kind: type[0], maxLength };
        return this.place({ ...code, codes: [code] });
      }
      case "enum":
        return this.place({ kind: "enum", values: type[2], codes: [word(type[2].length - 1, type[1])] });
      case "reference":
        return this.place({ kind: "reference", classes: [], optional: type[1], codes: [{ kind: "id" }] });
      case "nullable":
      case "optional":
        return { kind: type[0], word: this.size++, codes: [word(1, Number(type[1]))], inner: this.add(type[2]) };
      case "object":
        return { kind: "object", members: this.addMembers(type[1]) };
      case "tuple":
        return { kind: "tuple", items: type[1].map((item) => this.add(item)) };
      case "array":
        return { kind: "array", item: this.add(type[1]), maxItems: type[2] };
    }
  }

  addMembers(members: readonly Member[]): wire.MemberLayout[] {
    return members.map(([name, type]) => ({ name, value: this.add(type) }));
  }

  private place(scalar: Scalar): wire.ValueLayout {
    const first = this.size;
    for (const code of scalar.codes) this.size += isPair(code) ? 2 : 1;
    return { ...scalar, word: first };
  }
}

function isSyncable(type: Value | Syncable): type is Syncable {
  return ["list", "set", "map", "timer", "syncable"].includes(type[0]);
}

function layOutClass(name: string, members: Members, groups: readonly string[]): wire.ClassLayout {
  const row = new Words();
  const fields: wire.FieldLayout[] = [];
  const sections = new Map<string, { audience: Audience; blocks: number[][] }>();
  const syncables: wire.SyncableLayout[] = [];
  const rpcs: wire.CallLayout[] = [];

  function addField(path: readonly string[], type: Value, audience: Audience, hasExact: boolean): void {
    const [start, firstExact] = [row.size, fields.at(-1)?.exact[1] ?? 0];
    const value = row.add(type);
    const exactCount = hasExact ? valuesIn(value).reduce((count, each) => count + exactWidth(each), 0) : 0;
    fields.push({ path, words: [start, row.size], exact: [firstExact, firstExact + exactCount], value });
    const key = JSON.stringify(audience);
    if (!sections.has(key)) sections.set(key, { audience, blocks: [] });
    const { blocks } = sections.get(key)!;
    for (const leaf of leavesOf(value)) {
      if ((blocks.at(-1)?.length ?? BLOCK_SIZE) === BLOCK_SIZE) blocks.push([]);
      blocks.at(-1)!.push(leaf.word);
    }
  }

  function addMembers([own, calls]: Members, holder: readonly string[], from: Audience, rollsBack: boolean): void {
    for (const [call, parameters] of calls) {
      rpcs.push({ path: [...holder, call], parameters: new Words().addMembers(parameters) });
    }
    for (const [member, type, roles = EVERYONE, group = null, rollback] of own) {
      const path = [...holder, member];
      const all = new Set(group === null ? from.groups : [...from.groups, groups.indexOf(group)]);
      const audience = { roles: from.roles & roles, groups: [...all].sort((a, b) => a - b) };
      const isRolledBack = rollback ? rollback === "always" : rollsBack;
      if (!isSyncable(type)) addField(path, type, audience, isRolledBack && (audience.roles & OWNER) !== 0);
      else if (type[0] === "syncable" || type[0] === "timer") {
        syncables.push({ path, kind: "syncable", audience, key: null, item: null });
        addMembers(type[0] === "timer" ? TIMER : [type[1], type[2]], path, audience, isRolledBack);
      } else {
        const key = type[0] === "map" ? new Words().add(type[2]) : null;
        syncables.push({ path, kind: type[0], audience, key, item: new Words().add(type[1]) });
      }
    }
  }

  addMembers(members, [], { roles: EVERYONE, groups: [] }, true);
  return { name, size: row.size, fields, sections: [...sections.values()], syncables, rpcs, requests: [] };
}

/** `groups` is those of the client, since the hash covers them. */
export function layOutFormatOne([, classes]: FormatOneSchema, groups: readonly string[]): SchemaLayout {
  return { classes: classes.map(([name, ...members]) => layOutClass(name, members, groups)), groups, structs: [] };
}
