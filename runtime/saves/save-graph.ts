import type { Json, JsonObject, SavedNames } from "./format.js";
import {
  type HiddenItem,
  KEPT_NAMES,
  type KeptObject,
  KeptReference,
  type KeptValue,
  LiveValue,
  type Patch,
} from "./kept.js";
import type { ObjectNumbers } from "./object-numbers.js";
import { put } from "./tags.js";

/** An object further down waits in a queue and goes into the table, so neither the stack nor the JSON gets deep. */
const MAX_DEPTH = 64;

export type Node = JsonObject | Json[];

type Spot = readonly [holder: object, key: string | number];

/** One way to write an object: that of one type. */
export interface View<N extends Node = Node> {
  create(value: never): N;
  fill(value: never, out: N, patch: Patch | undefined): void;
  /** Set if it only adds to what other views have written, because it knows no types. */
  readonly isWeak?: boolean;
}

export interface GraphPorts {
  /** The id in the save of an entity, which may be a kept one, or 0 if it is not there. */
  refer(entity: object): number;
  /** Hears of a value that does not fit its type. */
  misfit(place: string, value: unknown): void;
  writeLive(live: LiveValue): Json;
}

/**
 * The objects of one save while it is written. Each gets one node, however many places hold it, so the nodes may have
 * cycles until {@link finish}.
 */
export class SaveGraph {
  readonly names: SavedNames[] = [];
  /** The hidden items that have found their places. */
  readonly placed: Set<HiddenItem> = new Set();
  private readonly nameIndexes: Map<string, number> = new Map();
  /** These two go by the numbers of their objects. */
  private readonly nodes: (Node | undefined)[];
  private readonly firstViews: (View | undefined)[];
  private nodeCount: number = 0;
  /** The nodes that were asked for again or are deep, each with the places that `finish` has found it in. */
  private readonly apart: Map<Json, Spot[] | null> = new Map();
  /** The views and the patches that have been applied to a node since its first. */
  private readonly applied: Map<Node, Set<View | Patch>> = new Map();
  private readonly patches: Map<Node, Patch> = new Map();
  private readonly deep: Set<Json> = new Set();
  private readonly queue: (() => void)[] = [];
  private depth: number = 0;

  constructor(
    readonly ports: GraphPorts,
    private readonly numbers: ObjectNumbers,
  ) {
    this.nodes = new Array<Node>(numbers.count);
    this.firstViews = new Array<View>(numbers.count);
  }

  /** A second type that holds the object may have more members than the first, so it writes into the same node. */
  write(value: object, view: View, patch?: Patch): Node {
    const number = this.numbers.of(value);
    const known = this.nodes[number];
    const node = known ?? view.create(value as never);
    if (known) {
      this.apart.set(node, null);
      if (!patch && view === this.firstViews[number]) return node;
      const applied = this.applied.get(node) ?? this.applied.set(node, new Set()).get(node)!;
      if (applied.has(view) && (!patch || applied.has(patch))) return node;
      applied.add(view).add(patch ?? view);
    } else {
      this.nodes[number] = node;
      this.firstViews[number] = view;
      this.nodeCount++;
    }
    if (patch) this.patches.set(node, patch);
    if (this.depth >= MAX_DEPTH && !patch) {
      this.putOff(value, view, node, known !== undefined);
      return node;
    }
    this.depth++;
    if (known) this.fillAgain(value, view, node);
    else view.fill(value as never, node, patch);
    if (this.depth === 1 && this.queue.length > 0) this.drain();
    this.depth--;
    return node;
  }

  writeKept(value: KeptValue): Json {
    if (typeof value !== "object" || value === null) return value as Json;
    if (value instanceof KeptReference) return { $entity: value.target ? this.ports.refer(value.target) : 0 };
    if (value instanceof LiveValue) return this.ports.writeLive(value);
    return this.write(value, Array.isArray(value) ? this.keptList : this.keptObject);
  }

  /** The index of these names in the save's table. */
  indexOf(names: SavedNames): number {
    const text = JSON.stringify(names);
    if (!this.nameIndexes.has(text)) this.nameIndexes.set(text, this.names.push(JSON.parse(text) as SavedNames) - 1);
    return this.nameIndexes.get(text)!;
  }

  /** Adds to what a node says about its names. */
  addNames(out: JsonObject, more: SavedNames): void {
    const names = this.names[out.$names as number] ?? {};
    const both = (key: "known" | "kept"): SavedNames =>
      names[key] && more[key] ? { [key]: [...new Set([...names[key], ...more[key]])] } : {};
    const was = names.was && more.was && { was: { ...names.was, ...more.was } };
    out.$names = this.indexOf({ ...names, ...more, ...both("known"), ...both("kept"), ...was });
  }

  /** Takes the nodes that are shared or deep out of `root`, and returns them as the table `objects`. */
  finish(root: object): Node[] {
    this.numbers.prune(this.nodeCount);
    const { apart } = this;
    if (apart.size === 0) return [];
    const found: [Node, Spot[]][] = [];
    const stack: object[] = [root];
    const visit = (holder: object, key: string | number, part: Json): void => {
      if (typeof part !== "object" || part === null) return;
      const spots = apart.get(part);
      if (spots) return void spots.push([holder, key]);
      if (spots === null) {
        const first: Spot[] = [[holder, key]];
        apart.set(part, first);
        found.push([part, first]);
      }
      stack.push(part);
    };
    for (let node = stack.pop(); node; node = stack.pop()) {
      if (Array.isArray(node)) for (let i = 0; i < node.length; i++) visit(node, i, node[i] as Json);
      else for (const key in node) visit(node, key, (node as JsonObject)[key]!);
    }
    const objects: Node[] = [];
    for (const [node, holders] of found) {
      if (holders.length === 1 && !this.deep.has(node)) continue;
      const index = objects.push(node) - 1;
      for (const [holder, key] of holders) put(holder, String(key), { $object: index });
    }
    return objects;
  }

  private drain(): void {
    for (const fill of this.queue) fill();
    this.queue.length = 0;
  }

  /** Apart from `write`, where a closure would cost an allocation for every object. */
  private putOff(value: object, view: View, node: Node, isAgain: boolean): void {
    this.deep.add(node);
    this.apart.set(node, null);
    this.queue.push(() => (isAgain ? this.fillAgain(value, view, node) : view.fill(value as never, node, undefined)));
  }

  private fillAgain(value: object, view: View, node: Node): void {
    const more = view.create(value as never);
    view.fill(value as never, more, this.patches.get(node));
    // The first view may still be at work on this node, further up the stack.
    this.queue.push(() => this.merge(node, more, view.isWeak === true));
  }

  private merge(node: Node, more: Node, isWeak: boolean): void {
    if (Array.isArray(node) || Array.isArray(more)) {
      if (isWeak || !Array.isArray(node) || !Array.isArray(more)) return;
      node.length = 0;
      for (const item of more) node.push(item);
      return;
    }
    for (const key in more) {
      if (node[key] === more[key]) continue;
      if (key === "$names") this.addNames(node, this.names[more[key] as number]!);
      else if (!isWeak || !Object.hasOwn(node, key)) put(node, key, more[key]);
    }
  }

  private readonly keptList: View<Json[]> = {
    create: () => [],
    fill: (items: KeptValue[], out) => {
      for (const item of items) out.push(this.writeKept(item));
    },
  };

  private readonly keptObject: View<JsonObject> = {
    create: () => ({}),
    fill: (object: KeptObject, out) => {
      for (const [key, part] of Object.entries(object)) put(out, key, this.writeKept(part));
      if (object[KEPT_NAMES]) out.$names = this.indexOf(object[KEPT_NAMES]);
    },
  };
}
