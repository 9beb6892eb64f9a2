/** Puts what a load has kept back among the values that a save writes. */
import type { Json, JsonObject } from "./format.js";
import { type HiddenItem, type Holder, type Kept, type KeptMember, type Patch, fingerprint, freeName } from "./kept.js";
import type { SaveGraph } from "./save-graph.js";
import { escapeKey, isAbsent, put } from "./tags.js";

/** Gives undefined for a value that does not fit its type. `patch` has what is kept for a container. */
export type Write = (value: unknown, patch?: Patch) => Json | undefined;

export interface MemberWriter {
  readonly name: string;
  /** As the save spells it. */
  readonly key: string;
  readonly write: Write;
}

/** The patch of a container inside another: its own, or else that of the container whose place it has taken. */
export function innerPatch({ inner }: Patch, key: unknown, item: unknown, items: unknown[]): Patch | undefined {
  const own = inner.find(({ container }) => container === item);
  return (own ?? inner.find((each) => each.key === key && !items.includes(each.container)))?.patch;
}

function hiddenIn(patch: Patch): HiddenItem[] {
  const patches = new Set([patch]);
  for (const { inner } of patches) for (const each of inner) patches.add(each.patch);
  return [...patches].flatMap(({ hidden }) => hidden);
}

export class WriteBack {
  constructor(private readonly graph: SaveGraph) {}

  /** Comes before the container's own items, which may lead back to it. */
  begin({ hidden }: Patch): void {
    for (const item of hidden) this.graph.placed.add(item);
  }

  /** Each goes where it was. One whose stand-in the game has replaced goes to the end. */
  items({ hidden }: Patch, out: (Json | undefined)[]): void {
    for (const item of hidden) {
      const json = this.graph.writeKept(item.value);
      if (!item.hasStandIn) out.splice(item.index, 0, json);
      else if (isAbsent(out[item.index])) out[item.index] = json;
      else out.push(json);
    }
  }

  /** An entry whose key the game has used since is not placed. */
  pairs({ hidden }: Patch, out: Json[][], isRecord: boolean): void {
    const spell = (key: unknown): string => (isRecord ? String(key) : JSON.stringify(key));
    const keys = new Set(out.map(([key]) => spell(key)));
    for (const item of hidden) {
      const [key, value] = (item.value as unknown[]).map((part) => this.graph.writeKept(part)) as [Json, Json];
      if (keys.has(spell(key)) || (isRecord && typeof key === "object")) this.graph.placed.delete(item);
      else out.splice(item.index, 0, [key, value]);
    }
  }

  /**
   * Writes the members that have something kept, and adds those that the schema lacks. What has lost its place, as
   * when the game has removed the container that it was hidden in, is set aside under a name such as `bag~`.
   */
  members(holder: Holder, kept: Kept, members: readonly MemberWriter[], out: JsonObject): void {
    const extras: KeptMember[] = [...kept.members];
    const setAside = (name: string, value: unknown): void => void extras.push({ name: `${name}~`, was: [], value });
    for (const { name, key, write } of members) {
      const [replaced, patch] = [kept.replaced.get(name), kept.patches.get(name)];
      if (replaced && replaced.standIn === fingerprint(holder[name])) {
        put(out, key, this.graph.writeKept(replaced.value));
      } else if (replaced?.isThing) setAside(name, replaced.value);
      if (!patch) continue;
      const json = write(holder[name], patch);
      if (json !== undefined) put(out, key, json);
      const homeless = hiddenIn(patch).flatMap((item) => (this.graph.placed.has(item) ? [] : [item.value]));
      if (homeless.length > 0) setAside(name, homeless);
    }
    const isTaken = (name: string): boolean =>
      Object.hasOwn(out, escapeKey(name)) || members.some(({ key }) => key === escapeKey(name));
    const was: [string, string[]][] = [];
    const keys = extras.map((extra) => {
      const key = freeName(extra.name, isTaken);
      const former = key === extra.name ? [...extra.was] : [extra.name, ...extra.was];
      if (former.length > 0) was.push([key, former]);
      put(out, escapeKey(key), this.graph.writeKept(extra.value));
      return key;
    });
    if (keys.length > 0)
      this.graph.addNames(out, { kept: keys, ...(was.length > 0 && { was: Object.fromEntries(was) }) });
    if (!kept.class) return;
    out.$class ??= kept.class.name;
    if (kept.class.was.length > 0) this.graph.addNames(out, { classWas: [...kept.class.was] });
  }
}
