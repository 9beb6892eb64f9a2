import { OWNER, STRANGER, TEAMMATE } from "../../wire/access.js";
import { Entity } from "../../world/entity.js";
import type { EntityOptions } from "../../world/schema/markers.js";
import { SendingKind } from "../../world/schema/sending-kind.js";

const EVERYONE = OWNER | TEAMMATE | STRANGER;

/** A `Sight`, as far as the rule reads it. */
export interface SightAnswers {
  /** Whether it has yet to be asked about anything. */
  readonly isNew: boolean;
  hides(viewer: object, replica: object): boolean;
}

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
  /** Whether it relays its input to others, and keeps nothing else from its owner. */
  readonly onlyRelaysToOthers: boolean;
  readonly priority: number;
  /** Written by `Sights`: the tests that its entities must pass. */
  sights: readonly SightAnswers[] = [];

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
    const forOthers = [...type.fields, ...type.syncables].filter(({ audience }) => (audience.roles & OWNER) === 0);
    this.onlyRelaysToOthers = forOthers.length === 1 && forOthers[0]!.name === type.shared?.inputField;
    this.priority = priority;
  }
}
