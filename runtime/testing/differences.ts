import type { ClientReplica } from "../client/entities/client-replica.js";
import type { TestPort } from "../client/tool-access.js";
import { layoutOf } from "../description/protocols.js";
import type { ServerReplica } from "../server/entities/server-replica.js";
import type { ServerTools } from "../server/tools.js";
import type { Viewpoint } from "../server/visibility/viewpoint.js";
import { Rows } from "../store/rows.js";
import { type Access, admits } from "../wire/access.js";
import { BitReader } from "../wire/bits/bit-reader.js";
import { BitWriter } from "../wire/bits/bit-writer.js";
import type { Resolver, ValueCodec } from "../wire/values/codecs.js";
import { type Guard, SILENT_GUARD } from "../wire/values/guard.js";
import { Entity } from "../world/entity.js";
import { type Replica, replicaOf } from "../world/replica.js";
import type { Protocol } from "../world/schema/protocol.js";
import { findLeftovers } from "./leftovers.js";
import { Misfits, describe, entitiesIn, findLosses } from "./losses.js";

export interface Differences {
  /** What is missing, left over or wrong. */
  readonly found: readonly string[];
  /** What the codecs have lost, which no later state will bring. */
  readonly losses: readonly string[];
}

/** Compares a client's entities with what the visibility rule gives its player of the server's, as they are now. */
export function findDifferences(
  server: ServerTools,
  viewpoint: Viewpoint,
  client: TestPort,
  { structs }: Protocol,
): Differences {
  const accesses = new Map<number, Access>();
  const area = {
    contains: (replica: ServerReplica) => isNear(viewpoint, replica, client.entities.registry.byId.has(replica.id)),
  };
  for (const replica of server.registry.byId.values()) {
    const access = server.rule.accessOf(viewpoint, replica, area);
    if (access) accesses.set(replica.id, access);
  }
  const resolve: Resolver["resolve"] = (id, classes) =>
    accesses.has(id) ? server.registry.resolve(id, classes) : null;
  const comparison = new Comparison(client, { resolve, require: resolve }, structs);
  const copies = new Map<number, ClientReplica>();
  // A predicted spawn is not confirmed yet, and a predicted destruction is not either.
  for (const copy of [
    ...client.entities.registry.byId.values(),
    ...client.prediction.all.map(({ replica }) => replica),
  ]) {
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
  return comparison;
}

/** Within the margin, either answer is right. */
function isNear({ range: interest, source }: Viewpoint, replica: ServerReplica, clientHasIt: boolean): boolean {
  if (!interest || !replica.isPlaced) return true;
  const position = new Float64Array(3);
  replica.kind.type.position!.read(replica.entity, position, 0);
  const distance = Math.hypot(...position.map((value, i) => value - source.centre[i]!));
  return distance <= interest.radius + (clientHasIt ? (interest.margin ?? 0) : 0);
}

class Comparison implements Differences {
  readonly found: string[] = [];
  readonly losses: string[] = [];
  private readonly rows: Rows = new Rows();
  private readonly out: BitWriter = new BitWriter();

  constructor(
    private readonly client: TestPort,
    /** Finds the server's entities, as far as the player may see them. */
    private readonly visible: Resolver,
    private readonly structs: Protocol["structs"],
  ) {}

  compare(original: ServerReplica, copy: ClientReplica, access: Access): void {
    const { type } = original.kind;
    const { client, visible } = this;
    this.check(original, "ownerId", original.ownerId, copy.ownerId);
    this.check(original, "parent", visible.resolve(original.parent?.id ?? 0, [Entity]), copy.parent?.entity ?? null);
    this.compareFields(original, copy, access);
    for (const [index, info] of type.syncables.entries()) {
      if (!info.item) continue;
      const items = admits(info.audience, access) ? this.itemsOf(original, index, visible) : [];
      // Predicted edits are ahead of the server.
      if (!client.entities.changes.edited.has(copy))
        this.check(original, info.name, items, this.itemsOf(copy, index, client.entities.registry));
    }
  }

  private compareFields(original: ServerReplica, copy: ClientReplica, access: Access): void {
    const { store, values, registry } = this.client.entities;
    const misfits = new Misfits();
    const expected = this.fieldsOf(original, access, this.visible, misfits);
    const actual = this.fieldsOf(copy, null, registry, SILENT_GUARD);
    const prediction = copy.predicted && this.client.prediction.all.find(({ replica }) => replica === copy);
    const confirmed = prediction && store.decode(copy, values.rowOf(copy));
    const ahead = prediction && store.decode(copy, prediction.newestRow);
    for (const [index, { name, holder, audience }] of original.kind.type.fields.entries()) {
      // A value that prediction has reached is ahead of the server, so what counts is the state that it started from.
      const isAhead =
        ahead &&
        [ahead[index], expected[index]].some(
          (each) => describe(each, this.structs) === describe(actual[index], this.structs),
        );
      this.check(original, name, expected[index], (isAhead ? confirmed! : actual)[index]);
      const [held, real] = [copy.holder(holder)[name], original.holder(holder)[name]];
      const { value: layout } = layoutOf(original.kind.type).fields[index]!;
      this.found.push(...findLeftovers(`${original.name}: ${name}`, layout, held, actual[index], real));
      for (const entity of entitiesIn(held, actual[index])) {
        if ((replicaOf(entity) as ClientReplica).removed)
          this.found.push(`${original.name}: ${name} refers to an object that has left the client`);
      }
      if (admits(audience, access)) this.noteLosses(original, name, real, expected[index], misfits);
    }
  }

  private check({ name }: Replica, member: string, expected: unknown, actual: unknown): void {
    const [wanted, got] = [describe(expected, this.structs), describe(actual, this.structs)];
    if (wanted !== got) this.found.push(`${name}: ${member} should be ${wanted}, but is ${got}`);
  }

  private noteLosses({ name, host }: Replica, path: string, real: unknown, sent: unknown, misfits: Misfits): void {
    if (host.world.server) this.losses.push(...findLosses(`${name}: ${path}`, real, sent, host.world, misfits));
  }

  /** The fields as the wire would have them, with their defaults where `access` hides them. */
  private fieldsOf({ kind, entity }: Replica, access: Access | null, resolver: Resolver, guard: Guard): unknown[] {
    const { rows, out } = this;
    const { codec } = kind.type;
    const [from, row] = [rows.allocate(codec.size), rows.allocate(codec.size)];
    for (const each of [from, row]) codec.fillDefaults(rows, each);
    codec.capture(entity, rows, from, row, guard);
    if (access) {
      codec.writeWhole(out.reset(), rows, row, access);
      codec.readWhole(BitReader.fromPayload(out), rows, row, access);
    }
    const values = kind.type.decode(rows, row, resolver);
    for (const each of [from, row]) rows.free(each, codec.size);
    return values;
  }

  private itemsOf(replica: Replica, index: number, resolver: Resolver): unknown[] {
    const { name, key, item } = replica.kind.type.syncables[index]!;
    const collection = replica.syncables[index] as unknown as Iterable<unknown>;
    const round = (codec: ValueCodec, value: unknown): unknown => {
      const misfits = new Misfits();
      codec.write(this.out.reset(), value, misfits);
      const sent = codec.read(BitReader.fromPayload(this.out), resolver);
      this.noteLosses(replica, `${name}[]`, value, sent, misfits);
      return sent;
    };
    // A set member or a map key that is a reference is left out while it does not resolve.
    const isLeftOut = (value: unknown): boolean =>
      value instanceof Entity && value.world === replica.host.world && !resolver.resolve(value.id, [Entity]);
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
