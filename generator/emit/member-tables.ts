/** The tables of an entity's members, as the client's half holds them. A member that has its default is left out. */
import type { PlacedMember } from "../../runtime/description/class-layout.js";
import type { ClassLayout, ValueLayout } from "../../runtime/wire/layout/layout.js";
import { exactWidth, valuesIn } from "../../runtime/wire/layout/leaves.js";
import type { EntityDescription, Named, SyncableType } from "../../runtime/world/schema/description.js";
import { ON_ENTITY } from "../../runtime/world/schema/protocol.js";
import { RELAYED_INPUT } from "../../runtime/world/simulation/sharing.js";
import type { Constant } from "../model.js";
import { audienceName } from "./audiences.js";
import type { Layout } from "./layout.js";
import { publicMarkers } from "./markers.js";
import type { Scope } from "./scope.js";
import { type Sparse, literal, quote, sparseObject, tallObject } from "./syntax.js";
import type { ValueCodecs } from "./value-codecs.js";

function identity({ declaration, holder, audience }: PlacedMember<Named>, scope: Scope): Sparse {
  return {
    name: quote(declaration.name),
    holder: holder !== ON_ENTITY && String(holder),
    audience: audienceName(audience, scope),
  };
}

function memberInfo(member: PlacedMember, scope: Scope): Sparse {
  const { onChange } = member.declaration;
  const rollback = member.rollback !== "owner" && quote(member.rollback);
  return { ...identity(member, scope), rollback, onChange: onChange !== undefined && quote(onChange) };
}

export function fieldTable({ fields }: Layout, scope: Scope): string[] {
  return fields.map(({ words, exact, ...field }) =>
    sparseObject({ ...memberInfo(field, scope), words: literal(words), exact: exact[0] < exact[1] && literal(exact) }),
  );
}

export function syncableTable({ syncables, wire }: Layout, codecs: ValueCodecs, scope: Scope): string[] {
  return syncables.map((syncable, index) => {
    const { name } = syncable.declaration;
    const type = syncable.declaration.type as SyncableType;
    const { path, key, item } = wire.syncables[index]!;
    const place = [wire.name, ...path].join(".");
    const members = {
      ...memberInfo(syncable, scope),
      kind: quote(type.kind),
      key: "key" in type && codecs.forValue(name, place, "key", type.key, key!),
      item: "item" in type && codecs.forValue(name, place, "item", type.item, item!),
      ...(type.kind === "syncable" && publicMarkers(scope.project.bindings.markers.get(place)!)),
    };
    const line = sparseObject(members);
    return line.includes("\n") ? tallObject(members) : line;
  });
}

export function rpcTable({ rpcs, wire }: Layout, codecs: ValueCodecs, scope: Scope): string[] {
  return rpcs.map((rpc, index) => {
    const { parameters, predicted = false, onServer } = rpc.declaration;
    const call = wire.rpcs[index]!;
    const args = codecs.forArguments([wire.name, ...call.path].join("."), parameters, call, predicted);
    return sparseObject({
      ...identity(rpc, scope),
      predicted: predicted && "true",
      onServer: onServer && "true",
      args,
    });
  });
}

export function requestTable({ requests = [] }: EntityDescription, { wire }: Layout, codecs: ValueCodecs): string[] {
  return requests.map(({ name, from, parameters, reply }, index) => {
    const place = `${wire.name}.${name}`;
    const call = wire.requests[index]!;
    return sparseObject({
      name: quote(name),
      from: from && quote(from),
      args: codecs.forArguments(place, parameters, call, true),
      reply:
        reply === "empty"
          ? "EMPTY_REPLY"
          : reply && codecs.forValue(name, place, "reply", reply, call.reply as ValueLayout),
    });
  });
}

function precisionOf(value: ValueLayout): Constant {
  if (value.kind === "quantized") return { step: value.grid.stride / value.grid.scale };
  return value.kind === "angle" || value.kind === "quaternion" ? { bits: value.bits } : {};
}

/** The arguments of `Sharing`: each value that the wire rounds. */
export function roundedValues({ fields }: ClassLayout): string[] {
  return fields.flatMap(({ value, exact: [first, end], path }) => {
    let next = first;
    return (path[0] === RELAYED_INPUT ? [] : valuesIn(value)).flatMap((one) => {
      const width = exactWidth(one);
      if (width === 0 || !("word" in one)) return [];
      const exact = first === end ? -1 : (next += width) - width;
      return literal({ kind: one.kind, word: one.word, exact, ...(precisionOf(one) as object) });
    });
  });
}
