/** The markers of the `games` fixture, written out a second time, so that the model does not ask netgen for them. */
import type { Entity } from "netgen";
import * as games from "../../fixtures/games/schema/index.js";
import { type Value, toValue } from "./values.js";

export type To = "all" | "owner" | "team" | "others";
export type Group = "detail" | "secret";

export const GROUP_DEFAULTS: Readonly<Record<Group, boolean>> = { detail: true, secret: false };
export const GROUPS = Object.keys(GROUP_DEFAULTS) as Group[];

export interface Audience {
  readonly to?: To;
  readonly group?: Group;
}

export interface Member extends Audience {
  /** A field of the entity, or `syncable.field`. */
  readonly name: string;
  /** A field arrives with states. The other shapes arrive as events. */
  readonly shape: "field" | "list" | "map" | "set" | "built by RPCs";
  /** What it reads while it is hidden. */
  readonly blank: Value;
  /** An entry whose key is out of view is left out. */
  readonly hasEntityKeys?: boolean;
  /** A client that predicts the entity writes it ahead of the server. */
  readonly isPredicted?: boolean;
  get(entity: Entity): unknown;
}

export interface Kind {
  readonly type: abstract new () => Entity;
  readonly to: To | "chosen";
  readonly hasPosition: boolean;
  /** It has `predict: "all"`. */
  readonly isShared?: boolean;
  readonly members: readonly Member[];
}

function member(name: string, shape: Member["shape"], options: Partial<Member> = {}): Member {
  const [outer, inner] = name.split(".") as [string, string?];
  const get = inner
    ? (entity: Entity) => Reflect.get(Reflect.get(entity, outer), inner)
    : (entity: Entity) => Reflect.get(entity, outer);
  return { name, shape, blank: shape === "field" ? 0 : [], get, ...options };
}

const POSITION = [member("x", "field"), member("y", "field")];

const THING = [
  ...POSITION,
  member("lane", "field"),
  member("open", "field"),
  member("forOwner", "field", { to: "owner" }),
  member("forTeam", "field", { to: "team" }),
  member("forOthers", "field", { to: "others" }),
  member("detail", "field", { group: "detail" }),
  member("secret", "field", { group: "secret", blank: "" }),
  member("held", "field", { to: "team", group: "detail", blank: [0, null, [], []] }),
  member("target", "field", { blank: null }),
  member("bag", "field", { blank: [] }),
  member("debts", "field", { to: "owner", blank: [], hasEntityKeys: true }),
  member("notes", "field", { to: "team", group: "detail", blank: [] }),
  member("items", "list"),
  member("links", "list", { to: "owner" }),
  member("stock", "map", { to: "team" }),
  member("marks", "map", { to: "others", hasEntityKeys: true }),
  member("friends", "set", { group: "secret", hasEntityKeys: true }),
  member("journal.title", "field", { group: "detail" }),
  member("journal.pages", "list", { group: "detail" }),
  member("journal.lines", "built by RPCs", { group: "detail" }),
];

const PREDICTED = { isPredicted: true };
const GUNNER = [
  ...THING,
  member("lastTrigger", "field", PREDICTED),
  member("fired", "list", PREDICTED),
  member("casings", "field", { ...PREDICTED, blank: [] }),
];
const SHARED_ROVER = [...THING, member("heat", "field", PREDICTED)];
const DRIVER = [member("pawn", "field", { blank: null })];
const SHOT = [...POSITION, member("trigger", "field"), member("age", "field", PREDICTED)];

/** A subclass stands before its base. */
const KINDS: readonly Kind[] = [
  { type: games.SharedGunner, to: "all", hasPosition: true, isShared: true, members: GUNNER },
  { type: games.SharedRover, to: "all", hasPosition: true, isShared: true, members: SHARED_ROVER },
  { type: games.SharedDriver, to: "all", hasPosition: false, isShared: true, members: DRIVER },
  { type: games.Gunner, to: "all", hasPosition: true, members: GUNNER },
  { type: games.OwnerRover, to: "owner", hasPosition: true, members: THING },
  { type: games.TeamRover, to: "team", hasPosition: true, members: THING },
  { type: games.OthersRover, to: "others", hasPosition: true, members: THING },
  { type: games.ChosenRover, to: "chosen", hasPosition: true, members: THING },
  { type: games.Rover, to: "all", hasPosition: true, members: THING },
  { type: games.Thing, to: "all", hasPosition: false, members: THING },
  { type: games.Shot, to: "all", hasPosition: true, members: SHOT },
  { type: games.Driver, to: "owner", hasPosition: false, members: DRIVER },
];

export const RPCS = {
  tellAll: {},
  tellOwner: { to: "owner" },
  tellTeam: { to: "team" },
  tellOthers: { to: "others" },
  tellSecret: { group: "secret" },
} as const satisfies Record<string, Audience>;

export type RpcName = keyof typeof RPCS;
export const RPC_NAMES = Object.keys(RPCS) as RpcName[];

export function kindOf(entity: Entity): Kind {
  return KINDS.find(({ type }) => entity instanceof type)!;
}

/** The value of each member, in the order of `kind.members`. */
export function readValues(entity: Entity, kind: Kind): Value[] {
  return kind.members.map(({ get }) => toValue(get(entity)));
}
