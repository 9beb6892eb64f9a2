import { OWNER, STRANGER, TEAMMATE } from "../../wire/access.js";
import { AiController, Controller, HumanController, Pawn } from "../../world/controllers.js";
import { Entity } from "../../world/entity.js";
import type { EntityOptions } from "../../world/schema/markers.js";
import type { MissedOverride } from "../../world/schema/missed-override.js";
import type { EntityType } from "../../world/schema/protocol.js";
import { SendingKind } from "../../world/schema/sending-kind.js";

const EVERYONE = OWNER | TEAMMATE | STRANGER;

/** Whether the schema's method only stands for its replacement: it is a request, or the game has left it empty. */
function isStub({ name, method }: MissedOverride, { requests }: EntityType): boolean {
  if (requests.some((request) => request.name === name)) return true;
  const isHook = [Entity, Pawn, Controller, HumanController, AiController].some(
    ({ prototype }) => Reflect.get(prototype, name) === method,
  );
  return !isHook && /^[^{]*\{\s*\}$/.test(String(method).replace(/\/\/.*|\/\*[^]*?\*\//g, ""));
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
  readonly priority: number;

  constructor(...args: ConstructorParameters<typeof SendingKind>) {
    super(...args);
    const { type } = this;
    const stub = this.missed.find((missed) => isStub(missed, type));
    if (stub) throw new Error(`classes: ${stub.message}`);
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
