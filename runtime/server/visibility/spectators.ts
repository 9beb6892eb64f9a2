import type { Scope, Viewpoint, Watched } from "./viewpoint.js";

/** Who watches whom, and so whose settings decide what each spectator sees. */
export class Spectators {
  readonly all: Set<Viewpoint> = new Set();

  /** `touchAll` has the rule asked again about every entity. */
  constructor(private readonly touchAll: (viewpoint: Viewpoint) => void) {}

  /** With null, the spectator becomes a player again. */
  set(viewpoint: Viewpoint, watched: Watched | null): void {
    viewpoint.watched = watched;
    if (watched) this.all.add(viewpoint);
    else this.all.delete(viewpoint);
    this.settle(viewpoint);
    this.settleAll();
  }

  remove(viewpoint: Viewpoint): void {
    if (this.all.size === 0) return;
    this.all.delete(viewpoint);
    viewpoint.source.watchers.delete(viewpoint);
    for (const spectator of this.all) if (spectator.watched === viewpoint) spectator.watched = "nobody";
    this.settleAll();
  }

  /** Comes before each routing too, since nothing announces the end of a join. */
  settleAll(): void {
    if (this.all.size > 0) for (const spectator of this.all) this.settle(spectator);
  }

  private settle(viewpoint: Viewpoint): void {
    const { watched } = viewpoint;
    // Whoever may watch a player has not been allowed all that this player may be shown as a spectator.
    const followed = typeof watched === "object" && watched?.isPlaying ? watched : null;
    const scope: Scope = watched === "everything" ? watched : !watched || followed ? "player" : "public";
    const source = followed ?? viewpoint;
    if (scope === viewpoint.scope && source === viewpoint.source) return;
    viewpoint.source.watchers.delete(viewpoint);
    followed?.watchers.add(viewpoint);
    viewpoint.scope = scope;
    viewpoint.source = source;
    this.touchAll(viewpoint);
  }
}
