/** Where a recorder starts if its client is playing already. */
import type { ClientReplica } from "../../client/entities/client-replica.js";
import type { ClipParts, ClipPort } from "../../client/tool-access.js";
import { type DecodedEvent, type DecodedState, detachRow } from "../../decoding/decoded-state.js";
import { admits } from "../../wire/access.js";
import { EDIT, SHOW } from "../../wire/messages/events.js";
import { type Replication, replicationOf } from "../../world/collection-port.js";
import { contentsOf } from "./collection-copies.js";

/** The server's world as of the last state that was played. `noteEdit` learns the collection of each edit. */
export function presentState(
  port: ClipPort,
  noteEdit: (edit: DecodedEvent, collection: Replication) => void,
): DecodedState {
  const { parts, reporter } = port;
  const tick = parts.queue.applied;
  const events: DecodedEvent[] = [];
  let hasRolledBack = false;
  for (const { id, kind, track, access, ownerId, parentId, spawnKey, syncables } of playedReplicas(parts)) {
    const { type } = kind;
    const header = { typeIndex: kind.index, access: access!, ownerId, parentId, spawnKey };
    events.push({ tick, kind: SHOW, id, header, row: detachRow(track!, tick, parts.entities.store.rows) });
    for (const [index, info] of type.syncables.entries()) {
      if (!admits(info.audience, access!)) continue;
      const collection = replicationOf(syncables[index]!);
      if (collection) {
        hasRolledBack ||= collection.hasLocalEdits;
        collection.rollBack();
        events.push({ tick, kind: EDIT, id, index, payload: contentsOf(collection, info) });
        noteEdit(events.at(-1)!, collection);
      } else if (type.rpcs.some(({ holder }) => holder === index)) {
        const place = `${type.name}.${info.name}`;
        reporter.warn(
          `clip start ${place}`,
          `record: clips lack what the RPCs of ${place} have built so far. Call record() before connect().`,
        );
      }
    }
  }
  if (hasRolledBack) port.predictAgain();
  return { tick, events, changes: [], isBaseline: true };
}

/** The registry would miss those whose destruction is predicted, and the reader those that a queued state takes away. */
function playedReplicas({ reader, queue }: ClipParts): ClientReplica[] {
  const queued = queue.states.flatMap(({ events }) => events.flatMap(({ track }) => track ?? []));
  const tracks = new Set([...reader.tracks, ...queued]);
  return [...tracks].flatMap(({ replica }) => (replica as ClientReplica | null) ?? []);
}
