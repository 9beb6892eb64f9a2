import type { Shape } from "../world/schema/saved-shapes.js";
import { Syncable } from "../world/syncable.js";
import { createObject } from "./initial-values.js";
import { LiveValue } from "./kept.js";
import { isPlain } from "./tags.js";
import type { Recipe } from "./value-reader.js";
import { type AnyShape } from "./variants.js";

/** An object further down is filled later, from a queue, so a long chain does not use up the stack. */
const MAX_DEPTH = 64;

interface Built {
  readonly form: string;
  readonly live: LiveValue;
  /** The types that have filled it. */
  views: readonly AnyShape[];
}

function formOf(shape: AnyShape): string {
  if ("form" in shape) return shape.form === "Record" ? "object" : shape.form;
  return shape.kind === "tuple" ? "Array" : shape.kind === "bytes" ? "Uint8Array" : "object";
}

/** The objects that one load makes. An object of the save becomes one object, however many places hold it. */
export class BuiltObjects {
  /** There are several only where the schema has changed some of its places to another kind of container. */
  private readonly byJson: Map<unknown, Built[]> = new Map();
  /** The instances that initializers have made, and that the load has filled in place. */
  private readonly made: Set<object> = new Set();
  private readonly queue: (() => void)[] = [];
  private depth: number = 0;

  /** The object that was first made from this part of the save. */
  from(json: unknown): LiveValue | undefined {
    return this.byJson.get(json)?.[0]!.live;
  }

  /** `types` is null for a player's data. */
  build(recipe: Recipe, types: readonly AnyShape[] | null): object {
    const { shape } = recipe;
    const built = this.find(recipe, types);
    const { value } = built.live;
    if (built.views.includes(shape)) return value;
    built.views = [...built.views, shape];
    const fill = (): void => recipe.fill(value, recipe.place.entering(shape));
    // A second type waits for the first, which may still be at work further up the stack.
    if (this.depth >= MAX_DEPTH || (this.depth > 0 && built.views.length > 1)) {
      this.queue.push(fill);
      return value;
    }
    this.depth++;
    fill();
    if (this.depth === 1) {
      for (const later of this.queue) later();
      this.queue.length = 0;
    }
    this.depth--;
    return value;
  }

  /** From now on, an object that is asked for gets its saved contents once more. */
  reopen(): void {
    for (const all of this.byJson.values()) for (const built of all) built.views = [];
  }

  private find({ shape, json, present, create }: Recipe, types: readonly AnyShape[] | null): Built {
    const form = formOf(shape);
    const builtOf = (value: object): Built => ({
      form,
      live: new LiveValue(value, types && (shape as Shape), (types ?? []) as Shape[]),
      views: [],
    });
    // A syncable belongs to its member.
    if (present instanceof Syncable) return builtOf(create());
    const all = this.byJson.get(json) ?? [];
    const known = all.find((each) => each.form === form);
    if (known) {
      const { value } = known.live;
      // The first place may know an instance of a struct only as an interface.
      if (shape.kind === "object" && typeof shape.class === "function" && isPlain(value)) {
        const instance = createObject(shape);
        Object.setPrototypeOf(Object.assign(value, { ...instance, ...value }), shape.class.prototype as object);
      }
      return known;
    }
    let value = create();
    // Initializers have given one instance to two places, and the save has an object for each.
    if (value === present && this.made.size === this.made.add(value).size) {
      const prototype = Object.getPrototypeOf(value) as object;
      const hasClass = shape.kind === "object" && typeof shape.class === "function";
      value = hasClass ? createObject(shape) : Object.assign(Object.create(prototype) as object, value);
    }
    const built = builtOf(value);
    this.byJson.set(json, [...all, built]);
    return built;
  }
}
