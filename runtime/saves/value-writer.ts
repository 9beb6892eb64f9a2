import { Entity } from "../world/entity.js";
import { replicaOf } from "../world/replica.js";
import type { ListShape, MapShape, ObjectShape, SavedMember, Shape } from "../world/schema/saved-shapes.js";
import type { SyncTimer } from "../world/sync-timer.js";
import type { Json, JsonObject } from "./format.js";
import { Nesting, holdsItself } from "./nesting.js";
import { escapeKey, isPlain, put, writeBigint, writeBytes, writeNumber } from "./tags.js";

/** Gives undefined for a value that cannot be saved. A list then leaves out the item, and an object the member. */
type Write = (value: unknown) => Json | undefined;
type Members = Record<string, unknown>;

/** What writing a value as one variant of a union has given. */
interface Trial {
  readonly json: Json | undefined;
  readonly flaws: number;
  readonly lost: number;
}

const NO_TRIAL: Trial = { json: undefined, flaws: Infinity, lost: 0 };

export interface WriterPorts {
  /** The entity's id in the save, or 0 if it is not there. */
  refer(entity: Entity): number;
  /** Without a `problem`, the value does not fit its type. */
  misfit(place: string, value: unknown, problem?: string): void;
}

/** Turns the live values of one class into JSON data. Each shape becomes a function once. */
export class ValueWriter {
  private readonly named: Map<number, Write> = new Map();
  private readonly nesting: Nesting = new Nesting();
  /** Counts the references that led out of the save. What cannot do without one is left out whole. */
  private lost: number = 0;
  /** While a union tries its variants: how badly the present one fits. */
  private flaws: number | null = null;

  constructor(
    private readonly types: readonly Shape[],
    private readonly ports: WriterPorts,
  ) {}

  members(members: readonly SavedMember[], place: string): (holder: object) => JsonObject {
    const names = members.map(({ name }) => name);
    const keys = names.map(escapeKey);
    const writes = members.map(({ name, shape }) => this.compile(shape, `${place}.${name}`));
    const areNumbers = members.map(({ shape }) => shape.kind === "number");
    const areOptional = members.map(({ shape }) => shape.kind === "optional");
    // A copy of this has its final layout at once, which is faster than growing an object key by key.
    const template = JSON.parse(JSON.stringify(Object.fromEntries(keys.map((key) => [key, null])))) as JsonObject;
    return (holder) => {
      const out = { ...template };
      for (let i = 0; i < names.length; i++) {
        const value = (holder as Members)[names[i]!];
        if (areNumbers[i] && Number.isFinite(value) && !Object.is(value, -0)) {
          out[keys[i]!] = value as number;
          continue;
        }
        const json = value === undefined && areOptional[i] && isPlain(holder) ? undefined : writes[i]!(value);
        if (json === undefined) delete out[keys[i]!];
        else out[keys[i]!] = json;
      }
      return out;
    };
  }

  private compile(shape: Shape, place: string): Write {
    const fits = this.testOf(shape);
    const write = this.writeOf(shape, place);
    return (value) => (fits(value) ? write(value) : this.misfit(place, value));
  }

  private compileNamed(index: number, place: string): Write {
    const write = this.compile(this.types[index]!, place);
    if (!holdsItself(this.types, index)) return write;
    return (value) =>
      isObject(value)
        ? this.nesting.enter(index, value as object, write, (problem) => this.misfit(place, value, problem))
        : write(value);
  }

  private misfit(place: string, value: unknown, problem?: string): undefined {
    if (this.flaws === null) this.ports.misfit(place, value, problem);
    else this.flaws++;
  }

  /** Whether a value has this shape on its surface. */
  private testOf(shape: Shape): (value: unknown) => boolean {
    switch (shape.kind) {
      case "boolean":
      case "number":
      case "bigint":
      case "string":
        return (value) => typeof value === shape.kind;
      case "bytes":
        return (value) => value instanceof Uint8Array;
      case "enum":
        return (value) => shape.values.includes(value as string);
      case "reference":
        return (value) => value instanceof Entity && isAmong(value, shape.classes);
      case "tuple":
        return Array.isArray;
      case "list":
      case "map":
        return containerTest(shape.form);
      case "object":
      case "timer":
        return isObject;
      default:
        return () => true;
    }
  }

  private writeOf(shape: Shape, place: string): Write {
    switch (shape.kind) {
      case "boolean":
      case "string":
      case "enum":
        return (value) => value as Json;
      case "number":
        return writeNumber as Write;
      case "bigint":
        return writeBigint as Write;
      case "bytes":
        return writeBytes as Write;
      case "timer":
        return writeTimer as Write;
      case "reference":
        return (value) => {
          const id = this.ports.refer(value as Entity);
          return id > 0 ? { $entity: id } : void this.lost++;
        };
      case "nullable":
      case "optional": {
        const inner = this.compile(shape.inner, place);
        const absent = shape.kind === "nullable" ? null : undefined;
        const none = (): Json => (absent === null ? null : { $undefined: true });
        return (value) => {
          const json = value === absent ? undefined : this.whole(inner, value);
          return json === undefined ? none() : json;
        };
      }
      case "named":
        return (value) => {
          if (!this.named.has(shape.index)) this.named.set(shape.index, this.compileNamed(shape.index, place));
          return this.named.get(shape.index)!(value);
        };
      case "object":
        return this.object(shape, place);
      case "tuple": {
        const writes = shape.items.map((item, index) => this.compile(item, `${place}[${index}]`));
        return (value) => {
          const items = writes.map((write, index) => write((value as unknown[])[index]));
          return items.includes(undefined) ? undefined : (items as Json[]);
        };
      }
      case "list":
        return this.list(shape, place);
      case "map":
        return this.map(shape, place);
      case "union":
        return this.union(shape.variants, place);
    }
  }

  /** Undefined if a reference in the value is lost and cannot be null. */
  private whole(write: Write, value: unknown): Json | undefined {
    const { lost } = this;
    const json = write(value);
    if (this.lost === lost) return json;
    this.lost = lost;
    return undefined;
  }

  private object({ name, members }: ObjectShape, place: string): Write {
    const write = this.members(members, place);
    return name === undefined ? (write as Write) : (value) => ({ $class: name, ...write(value as object) });
  }

  private list({ item, form }: ListShape, place: string): Write {
    const write = this.compile(item, `${place}[]`);
    const isSet = form.endsWith("Set");
    return (value) => {
      const out: Json[] = [];
      for (const each of value as Iterable<unknown>) {
        const json = this.whole(write, each);
        if (json !== undefined && !(isSet && json === null && each !== null)) out.push(json);
      }
      return out;
    };
  }

  private map({ form, key, item }: MapShape, place: string): Write {
    const writeItem = this.compile(item, `${place}[]`);
    if (form === "Record") {
      return (value) => {
        const out: JsonObject = {};
        for (const [name, each] of Object.entries(value as object)) {
          const json = this.whole(writeItem, each);
          if (json !== undefined) put(out, escapeKey(name), json);
        }
        return out;
      };
    }
    const writeKey = this.compile(key, `A key of ${place}`);
    return (value) => {
      const out: Json[] = [];
      for (const [name, each] of value as Iterable<[unknown, unknown]>) {
        const pair = [this.whole(writeKey, name), this.whole(writeItem, each)];
        if (!pair.includes(undefined) && (pair[0] !== null || name === null)) out.push(pair as Json[]);
      }
      return out;
    };
  }

  /** The variant that loses the least. A subclass stands before its base. */
  private union(shapes: readonly Shape[], place: string): Write {
    const variants = shapes.map((given) => {
      const shape = given.kind === "named" ? this.types[given.index]! : given;
      const fits = this.testOf(shape);
      const keys = shape.kind === "object" && !shape.class ? shape.members.map(({ name }) => name) : null;
      return {
        write: this.compile(given, place),
        fits: (value: unknown) => fits(value) && isVariant(shape, value),
        extraKeys: (value: unknown) =>
          keys ? Object.keys(value as object).filter((key) => !keys.includes(key)).length : 0,
      };
    });
    // Each variant of an outer union asks for the same inner values, which would double the work at each level.
    const tried = new Map<unknown, Trial>();
    return (value) => {
      const candidates = variants.filter(({ fits }) => fits(value));
      if (candidates.length <= 1) return candidates[0] ? candidates[0].write(value) : this.misfit(place, value);
      const { flaws, lost } = this;
      let best = (flaws !== null && tried.get(value)) || NO_TRIAL;
      for (const { write, extraKeys } of best === NO_TRIAL ? candidates : []) {
        [this.flaws, this.lost] = [extraKeys(value), 0];
        const json = write(value);
        if (this.flaws < best.flaws) best = { flaws: this.flaws, json, lost: this.lost };
        if (best.flaws === 0) break;
      }
      if (flaws === null) tried.clear();
      else tried.set(value, best);
      [this.flaws, this.lost] = [flaws === null ? null : flaws + best.flaws, lost + best.lost];
      return best.json;
    };
  }
}

function isObject(value: unknown): boolean {
  return typeof value === "object" && value !== null;
}

function isRecord(value: unknown): boolean {
  return isObject(value) && !(Symbol.iterator in (value as object)) && !(value instanceof Entity);
}

function isAmong(entity: Entity, classes: readonly string[]): boolean {
  const names = replicaOf(entity).kind.type.saved?.is ?? [];
  return classes.some((name) => names.includes(name));
}

function containerTest(form: string): (value: unknown) => boolean {
  if (form.startsWith("Sync")) return isObject;
  if (form === "Record") return isRecord;
  return form === "Array" ? Array.isArray : (value) => value instanceof Reflect.get(globalThis, form);
}

/** What tells the variants of a union apart, beyond their surface. */
function isVariant(shape: Shape, value: unknown): boolean {
  if (shape.kind === "tuple") return (value as unknown[]).length === shape.items.length;
  if (shape.kind !== "object") return true;
  if (shape.class) return value instanceof shape.class;
  const hasTag = ({ name, shape: tag }: SavedMember): boolean =>
    tag.kind !== "enum" || tag.values.includes((value as Members)[name] as string);
  return isRecord(value) && shape.members.every(hasTag);
}

function writeTimer({ duration, elapsed, isPaused, isRunning, isDone }: SyncTimer): Json {
  if (isPaused) return { duration, elapsed, paused: true };
  return isRunning || isDone ? { duration, elapsed } : null;
}
