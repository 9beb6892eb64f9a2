import { OWNER, STRANGER, TEAMMATE } from "../../wire/access.js";
import { Entity } from "../../world/entity.js";
import type { EntityOptions } from "../../world/schema/markers.js";
import { SendingKind } from "../../world/schema/sending-kind.js";

const EVERYONE = OWNER | TEAMMATE | STRANGER;

/** What only a server asks about an entity class. */
export class ServerKind extends SendingKind {
  /** Whether a teammate of the owner sees anything that a stranger does not. */
  readonly usesTeams: boolean;
  /** Whether some field is hidden from some player who has the entity. */
  readonly hasHiddenFields: boolean;
  /** Whether it has anything to send when a player gets it after its spawn. */
  readonly answersSyncRequests: boolean;
  /** Whether it has `to: "chosen"`. */
  readonly isChosen: boolean;
  /** Whether strangers see its entities unless told otherwise. */
  readonly isCommon: boolean;
  readonly priority: number;

  constructor(...args: ConstructorParameters<typeof SendingKind>) {
    super(...args);
    const { type } = this;
    const roles = [type.roles, ...[...type.fields, ...type.syncables].map(({ audience }) => audience.roles)];
    this.usesTeams = roles.some((each) => Boolean(each & TEAMMATE) !== Boolean(each & STRANGER));
    this.hasHiddenFields = type.fields.some(({ audience }) => audience.roles !== EVERYONE || audience.groups.length);
    this.answersSyncRequests =
      type.syncables.length > 0 || this.construct.prototype.onSyncRequested !== Entity.prototype.onSyncRequested;
    const { to, priority = 1 } = type.declared.options as EntityOptions;
    this.isChosen = to === "chosen";
    this.isCommon = (type.roles & STRANGER) !== 0 && !this.isChosen;
    this.priority = priority;
  }
}
