import type { Rows } from "../../store/rows.js";
import { type Access, type Audience, admits } from "../../wire/access.js";
import { plainAt } from "../../wire/plain/tree.js";
import type { PlainReferences } from "../../wire/values/codecs.js";
import type { Kind } from "../../world/schema/kinds.js";
import type { ServerReplica } from "../entities/server-replica.js";
import { Mask } from "../visibility/row-mask.js";
import type { Targets } from "./targets.js";

/** A word of a row that holds an entity, or plain data that can. */
interface Place {
  readonly word: number;
  readonly plain: PlainReferences | null;
  readonly audience: Audience;
}

const placesByKind: WeakMap<Kind, readonly Place[]> = new WeakMap();

function placesOf(kind: Kind): readonly Place[] {
  const { references, plainReferences = [], fields } = kind.type;
  const placeAt = (word: number, plain: PlainReferences | null): Place => {
    const { audience } = fields.find(({ words }) => word >= words[0] && word < words[1])!;
    return { word, plain, audience };
  };
  const places = placesByKind.get(kind) ?? [
    ...references.map((word) => placeAt(word, null)),
    ...plainReferences.map((plain) => placeAt(plain.word, plain)),
  ];
  placesByKind.set(kind, places);
  return places;
}

/** The entities that the newest row of one entity refers to. */
export class FieldReferences {
  /** How often it holds each entity. Written by `Targets`. */
  readonly counts: Map<number, number> = new Map();
  private readonly places: readonly Place[];
  /** For each place: the word or the snapshot that it had, and the ids in that. */
  private readonly seen: unknown[] = [];
  private readonly ids: (readonly number[])[];
  private lastMask: Mask | null = null;

  constructor(readonly replica: ServerReplica) {
    this.places = placesOf(replica.kind);
    this.ids = this.places.map(() => []);
  }

  /** Whether they have ever held an entity that was hidden from some player. */
  get hadSecrets(): boolean {
    return this.lastMask !== null;
  }

  /** Reads the newest row. Returns whether its references may have changed. */
  refresh(rows: Rows, targets: Pick<Targets<FieldReferences>, "count">): boolean {
    const { places, seen } = this;
    const row = this.replica.history.latest;
    let hasChanged = false;
    for (let i = 0; i < places.length; i++) {
      const { word, plain } = places[i]!;
      const now = plain ? plainAt(rows, row + word) : rows.words[row + word]!;
      if (now === seen[i]) continue;
      const ids = plain ? plain.ids(rows, row) : now === 0 ? [] : [now as number];
      for (const id of ids) targets.count(this, id, 1);
      for (const id of this.ids[i]!) targets.count(this, id, -1);
      seen[i] = now;
      this.ids[i] = ids;
      hasChanged = true;
    }
    return hasChanged;
  }

  /** Null if no field that `access` takes in holds a hidden entity. Neighbours with the same hidden ones share it. */
  maskFor(access: Access, isHidden: (id: number) => boolean): Mask | null {
    const hidden = this.places.flatMap(({ audience }, i) =>
      admits(audience, access) ? this.ids[i]!.filter(isHidden) : [],
    );
    if (hidden.length === 0) return null;
    const ids = new Set(hidden);
    const name = hidden.join();
    return this.lastMask?.name === name ? this.lastMask : (this.lastMask = new Mask((id) => ids.has(id), name));
  }
}
