/** Lag compensation: each tap is a shot at the mark, which both sides must rewind to what the guest had on screen. */
import type { Live } from "netgen/codegen/v2";
import type { Tap } from "./controls.js";
import type { Guest } from "./guest.js";
import { Oracle, near, nearAngle, nearRotation, twinOf } from "./oracle.js";
import { type Holder, MOVING, type Type, type TypeOf } from "./schema.js";
import { membersOf, read } from "./values.js";

interface Aim {
  readonly tap: Tap;
  /** The mark in the guest's view, and as each side has rewound it. */
  readonly drawn: Live;
  predicted?: Live;
  served?: Live;
}

/** The client has rounded the server's values once more, before it has blended them. */
function nearDrawn(drawn: Live, sent: Type, own: Type) {
  if (own.kind === "quaternion") return nearRotation(drawn, own, sent as typeof own);
  const { step, isAngle } = own as TypeOf<"number">;
  const error = step / 2 + 0.01;
  return isAngle ? nearAngle(drawn, error) : near(drawn, (actual) => Math.abs(actual - drawn) <= error);
}

export class Aims {
  private readonly aims: Aim[] = [];
  private readonly own: Holder;

  constructor(private readonly guest: Guest) {
    this.own = guest.classOf("Mark")!;
  }

  private get copy(): Live {
    return this.guest.client.entity(this.guest.host.mark.live.id);
  }

  take(tap: Tap) {
    const { guest } = this;
    const view = guest.client.view(this.copy);
    const moving = this.own.members.filter(({ id }) => MOVING.includes(id));
    const drawn = membersOf(moving, ({ name, type }) =>
      read(type.kind === "quaternion" ? { ...type, isClass: false } : type, view[name], guest),
    );
    this.aims.push({ tap, drawn });
  }

  hearClient(number: number) {
    this.aims[number - 1]!.predicted ??= read(this.own, this.copy, this.guest);
  }

  hearServer(number: number) {
    const { host } = this.guest;
    this.aims[number - 1]!.served = read(host.mark.type, host.mark.live, host);
  }

  checkAll() {
    // What a client predicts is not rewound.
    if (this.own.options?.predict) return;
    for (const aim of this.aims) if (!aim.tap.isNearBaseline) this.check(aim);
  }

  private check({ tap, drawn, predicted, served }: Aim) {
    const { guest } = this;
    const sent = guest.host.mark.type;
    const oracle = new Oracle(guest.release.schema);
    for (const member of this.own.members) {
      const { id, type, name } = member;
      const source = twinOf(sent.members, member);
      const place = `${name} of tick ${tap.served!.tick}`;
      if (MOVING.includes(id)) {
        const expected = nearDrawn(drawn[id], source!.type, type);
        if (source!.lagCompensated) guest.check("rewind on the server", expected, served[id], place);
        if (member.lagCompensated && predicted) guest.check("rewind on the client", expected, predicted[id], place);
      } else if (predicted && [source, member].every((each) => each?.lagCompensated && !each.to && !each.group)) {
        guest.check("rewound field", oracle.field(source!, member, served[id], ""), predicted[id], place);
      }
    }
  }
}
