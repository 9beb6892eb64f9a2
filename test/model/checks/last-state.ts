import { Entity, type World } from "netgen";
import { Shot, Thing } from "../../fixtures/games/schema/index.js";
import { type Snapshot, snapshotOf } from "../rules/history.js";
import { RPC_NAMES, readValues } from "../rules/schema.js";
import { isSame, show } from "../rules/values.js";
import type { Interest, Sight } from "../rules/visibility.js";
import type { Subject } from "./check.js";
import { expectedValue } from "./state.js";

/** When a client reports a kick, a close or a finish, it holds the world as it was at that call, and has run the RPCs before it. */
export class LastStateCheck {
  /** From then on no other check holds, since the last state is that of no whole tick. */
  isEnding = false;
  private readonly ran = new Set<number>();

  constructor(
    private readonly subject: Subject,
    private readonly disagree: (text: string) => void,
  ) {
    for (const name of RPC_NAMES) subject.client.onRpc(Thing, name, (_, stamp) => this.ran.add(stamp));
  }

  /** Call it just before the kick or the close. */
  expectEnd(server: World, wasConnected: boolean): void {
    const { client, history, view, counts } = this.subject;
    const snapshots = new Map(server.entities(Entity).map((entity) => [entity.id, snapshotOf(entity)]));
    const sights = view.judgeAll(snapshots, history.openTick, "a last state");
    const { range } = view;
    const since = view.sentTickBefore(history.openTick);
    const owed = history.calls.filter(
      ({ tick, name, entity: { id }, audience, sentTo }) =>
        tick > since &&
        name === "tellAll" &&
        (sentTo ?? audience).has(view.playerId) &&
        sights.get(id)?.hiddenBy === null &&
        view.mustSeeThroughout(id, since, history.openTick - 1),
    );
    this.isEnding = true;
    const stop = client.on("status", (_, reason) => {
      stop();
      // A client whose link was down hears of it only when it dials again, and gets no state.
      if (!wasConnected || !reason || !["kicked", "shutdown", "finished"].includes(reason.code)) return;
      counts.add(`checked: the last state, ${reason.code}`);
      const predictsOn = reason.code !== "finished";
      for (const [id, snapshot] of snapshots) this.checkEntity(snapshot, sights.get(id)!, range, predictsOn);
      for (const entity of client.entities(Entity)) {
        if (!snapshots.has(entity.id) && !(predictsOn && entity instanceof Shot))
          this.disagree(`${show(entity)} is still there`);
      }
      for (const { entity, stamp, tick } of owed) {
        const isLost = tick <= this.subject.eventsLostAt || !client.entity(entity.id);
        if (!this.ran.has(stamp) && !isLost) this.disagree(`${show(entity)}.tellAll(${stamp}) has not run`);
      }
    });
  }

  /** The interest is that of the state before, and only a finish takes predictions back. */
  private checkEntity(snapshot: Snapshot, sight: Sight, range: Interest | null, predictsOn: boolean): void {
    const { client } = this.subject;
    const { kind, ownerId, parent } = snapshot;
    const entity = client.entity(snapshot.entity.id);
    const resolve = ({ id }: Entity) => client.entity(id);
    if (!entity) {
      const isDue = !sight.hiddenBy && !range && !(predictsOn && snapshot.entity instanceof Shot);
      return void (isDue && this.disagree(`${show(snapshot.entity)} is missing`));
    }
    const isByInterest = range && ["setSight", "the radius", "the margin", "its parent"].includes(sight.hiddenBy!);
    if (sight.hiddenBy && !isByInterest) this.disagree(`${show(entity)} is there, though ${sight.hiddenBy} hides it`);
    if (entity.ownerId !== ownerId || !isSame(entity.parent, parent, resolve))
      this.disagree(`${show(entity)} has an old owner or parent`);
    readValues(entity, kind).forEach((value, index) => {
      const { name, isPredicted } = kind.members[index]!;
      const expected = expectedValue(snapshot, index, sight, resolve);
      if (!(isPredicted && predictsOn) && !isSame(value, expected, resolve))
        this.disagree(`${show(entity)}.${name} is ${show(value)}, not ${show(expected)}`);
    });
  }
}
