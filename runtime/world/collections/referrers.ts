import type { Held } from "./held.js";

/** For each entity id, the places in a collection that refer to it. */
export class Referrers<Place> {
  private readonly byId: Map<number, Set<Place>> = new Map();

  add(place: Place, { references }: Held): void {
    references?.forEach(({ id }) => this.byId.set(id, (this.byId.get(id) ?? new Set<Place>()).add(place)));
  }

  delete(place: Place, { references }: Held): void {
    references?.forEach(({ id }) => {
      const places = this.byId.get(id);
      if (places?.delete(place) && places.size === 0) this.byId.delete(id);
    });
  }

  /** A copy, so that the caller can replace the places as it walks them. */
  of(ids: ReadonlySet<number>): Set<Place> {
    const found = new Set<Place>();
    for (const id of ids.size < this.byId.size ? ids : this.byId.keys()) {
      if (ids.has(id)) this.byId.get(id)?.forEach((place) => found.add(place));
    }
    return found;
  }
}
