import type { ClientReplica } from "../client/entities/client-replica.js";
import type { clientPartsOf } from "../client/tool-access.js";
import type { ServerReplica } from "../server/entities/server-replica.js";
import type { ServerTools } from "../server/tools.js";
import type { Viewpoint } from "../server/visibility/viewpoint.js";
import { Rows } from "../store/rows.js";
import { type Access, admits } from "../wire/access.js";
import { BitReader } from "../wire/bits/bit-reader.js";
import { BitWriter } from "../wire/bits/bit-writer.js";
import type { Resolver, ValueCodec } from "../wire/values/codecs.js";
import { SILENT_GUARD } from "../wire/values/guard.js";
import { Entity } from "../world/entity.js";
import type { Replica } from "../world/replica.js";

type ClientParts = ReturnType<typeof clientPartsOf>;

/** Compares a client's entities with what the visibility rule gives its player of the server's, as they are now. */
export function findDifferences(server: ServerTools, viewpoint: Viewpoint, client: ClientParts): string[] {
  const accesses = new Map<number, Access>();
  const area = {
    contains: (replica: ServerReplica) => isNear(viewpoint, replica, client.registry.byId.has(replica.id)),
  };
  for (const replica of server.registry.byId.values()) {
    const access = server.rule.accessOf(viewpoint, replica, area);
    if (access) accesses.set(replica.id, access);
  }
  const resolve: Resolver["resolve"] = (id, classes) =>
    accesses.has(id) ? server.registry.resolve(id, classes) : null;
  const comparison = new Comparison(client, { resolve, require: resolve });
  const copies = new Map<number, ClientReplica>();
  // A predicted spawn is not confirmed yet, and a predicted destruction is not either.
  for (const copy of [...client.registry.byId.values(), ...client.predicted.all.map(({ replica }) => replica)]) {
    if (copy.track) copies.set(copy.id, copy);
  }
  for (const [id, access] of accesses) {
    const original = server.registry.byId.get(id)!;
    const copy = copies.get(id);
    if (copy) comparison.compare(original, copy, access);
    else comparison.found.push(`${original.name} is missing from the client`);
  }
  for (const [id, copy] of copies)
    if (!accesses.has(id)) comparison.found.push(`${copy.name} should not be on the client`);
  return comparison.found;
}

/** Within the margin, either answer is right. */
function isNear({ interest, centre }: Viewpoint, replica: ServerReplica, clientHasIt: boolean): boolean {
  if (!interest || !replica.isPlaced) return true;
  const position = new Float64Array(3);
  replica.kind.type.position!.read(replica.entity, position, 0);
  const distance = Math.hypot(...position.map((value, i) => value - centre[i]!));
  return distance <= interest.radius + (clientHasIt ? (interest.margin ?? 0) : 0);
}

class Comparison {
  readonly found: string[] = [];
  private readonly rows: Rows = new Rows();
  private readonly out: BitWriter = new BitWriter();

  constructor(
    private readonly client: ClientParts,
    /** Finds the server's entities, as far as the player may see them. */
    private readonly visible: Resolver,
  ) {}

  compare(original: ServerReplica, copy: ClientReplica, access: Access): void {
    const { type } = original.kind;
    const { client } = this;
    const check = (member: string, expected: unknown, actual: unknown): void => {
      const [wanted, got] = [describe(expected), describe(actual)];
      if (wanted !== got) this.found.push(`${original.name}: ${member} should be ${wanted}, but is ${got}`);
    };
    check("ownerId", original.ownerId, copy.ownerId);
    check("parent", this.visible.resolve(original.parent?.id ?? 0, [Entity]), copy.parent?.entity ?? null);
    const expected = this.fieldsOf(original, access, this.visible);
    // A predicted entity is ahead of the server, so what counts is the state that it was last given.
    const row = copy.predicted && client.values.rowOf(copy);
    const actual = row
      ? type.decode(client.store.rows, row, client.registry)
      : this.fieldsOf(copy, null, client.registry);
    for (const [index, { name }] of type.fields.entries()) check(name, expected[index], actual[index]);
    for (const [index, info] of type.syncables.entries()) {
      if (!info.item || client.changes.edited.has(copy)) continue;
      const items = admits(info.audience, access) ? this.itemsOf(original, index, this.visible) : [];
      check(info.name, items, this.itemsOf(copy, index, client.registry));
    }
  }

  /** The fields as the wire would have them, with their defaults where `access` hides them. */
  private fieldsOf({ kind, entity }: Replica, access: Access | null, resolver: Resolver): unknown[] {
    const { rows, out } = this;
    const { codec } = kind.type;
    const [from, row] = [rows.allocate(codec.size), rows.allocate(codec.size)];
    for (const each of [from, row]) codec.fillDefaults(rows, each);
    codec.capture(entity, rows, from, row, SILENT_GUARD);
    if (access) {
      codec.writeWhole(out.reset(), rows, row, access);
      codec.readWhole(BitReader.fromPayload(out), rows, row, access);
    }
    const values = kind.type.decode(rows, row, resolver);
    for (const each of [from, row]) rows.free(each, codec.size);
    return values;
  }

  private itemsOf({ kind, syncables }: Replica, index: number, resolver: Resolver): unknown[] {
    const { key, item } = kind.type.syncables[index]!;
    const collection = syncables[index] as unknown as Iterable<unknown>;
    const round = (codec: ValueCodec, value: unknown): unknown => {
      codec.write(this.out.reset(), value, SILENT_GUARD);
      return codec.read(BitReader.fromPayload(this.out), resolver);
    };
    // A set member or a map key that is a reference is left out while it does not resolve.
    const isLeftOut = (value: unknown): boolean => value instanceof Entity && !resolver.resolve(value.id, [Entity]);
    if (key) {
      const entries = [...(collection as Iterable<[unknown, unknown]>)].filter(([each]) => !isLeftOut(each));
      const rounded = entries.map(([each, value]) => [round(key, each), round(item!, value)]);
      return firstOfEach(rounded, ([each]) => each);
    }
    const isSet = "has" in collection;
    const items = [...collection].filter((value) => !isSet || !isLeftOut(value)).map((value) => round(item!, value));
    return isSet ? firstOfEach(items, (value) => value) : items;
  }
}

/** Of the keys that round to one value, a client holds the first. */
function firstOfEach<T>(items: readonly T[], keyOf: (item: T) => unknown): T[] {
  const keys = new Set<unknown>();
  return items.filter((item) => !keys.has(keyOf(item)) && keys.add(keyOf(item)));
}

function describe(value: unknown): string {
  if (value instanceof Entity) return `entity ${value.id}`;
  if (Array.isArray(value) || value instanceof Uint8Array) return `[${Array.from(value, describe).join(", ")}]`;
  if (typeof value !== "object" || !value) return typeof value === "string" ? JSON.stringify(value) : String(value);
  const members = Object.entries(value).map(([name, member]) => `${name}: ${describe(member)}`);
  return `{ ${members.join(", ")} }`;
}
