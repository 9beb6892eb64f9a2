/** Checks all of a save that does not depend on the schema. */
import { MAX_ID } from "../server/entities/lifecycle.js";
import { LAST_TICK } from "../server/tick-clock.js";
import { SAVE_FORMAT, type Save, type SavedEntity, type WorldSave } from "./format.js";
import { SaveError, excerpt } from "./save-error.js";
import { isJsonObject, isUntagged, readNumber } from "./tags.js";

type Check = (value: unknown, path: string) => void;

const DAMAGED = "The save is damaged.";

function rule(expected: string, accepts: (value: unknown) => boolean): Check {
  return (value, path) => {
    if (!accepts(value)) throw new SaveError(path, `is ${excerpt(value)}, but must be ${expected}. ${DAMAGED}`);
  };
}

function whole(min: number, max: number): Check {
  return rule(
    `a whole number from ${min} to ${max}`,
    (value) => Number.isInteger(value) && Number(value) >= min && Number(value) <= max,
  );
}

function listOf(item: Check): Check {
  return (value, path) => {
    rule("a list", Array.isArray)(value, path);
    for (const [index, each] of (value as unknown[]).entries()) item(each, `${path}[${index}]`);
  };
}

function recordOf(item: Check): Check {
  return (value, path) => {
    OBJECT(value, path);
    for (const [key, each] of Object.entries(value as object)) item(each, `${path}.${key}`);
  };
}

function objectOf(required: Record<string, Check>, optional: Record<string, Check> = {}): Check {
  const checks = Object.entries({ ...required, ...optional });
  return (value, path) => {
    OBJECT(value, path);
    for (const [key, check] of checks) {
      const member = (value as Record<string, unknown>)[key];
      if (member !== undefined || key in required) check(member, path ? `${path}.${key}` : key);
    }
  };
}

const OBJECT = rule("an object", isJsonObject);
const MEMBERS = rule("an object", isUntagged);
const TEXT = rule("a string", (value) => typeof value === "string");
const FLAG = rule("true or false", (value) => typeof value === "boolean");
const AMOUNT = rule("a number of at least 0", (value) => readNumber(value)! >= 0);
const ID = whole(1, MAX_ID);
const ID_OR_0 = whole(0, MAX_ID);
const COUNT = whole(0, Number.MAX_SAFE_INTEGER);
const WORD = whole(-(2 ** 31), 2 ** 31 - 1);

const ENTITIES = listOf(
  objectOf(
    { class: TEXT, id: ID, fields: MEMBERS },
    {
      ...{ parent: ID, pawn: ID, owner: ID, asleep: FLAG, audiences: listOf(TEXT), input: MEMBERS, inputAge: COUNT },
      ...{ spawnKey: WORD, spawnCount: COUNT, offspring: recordOf(listOf(ID_OR_0)), isNew: FLAG, destroyed: FLAG },
      team: rule("a string or a number", (value) => typeof value === "string" || Number.isFinite(value)),
    },
  ),
);

const PLAYER = objectOf(
  { id: ID },
  {
    tokenHash: rule("64 hex digits", (value) => typeof value === "string" && /^[0-9a-f]{64}$/.test(value)),
    login: recordOf(TEXT),
    account: TEXT,
    view: (value, path) => void (value === "everything" || value === "nobody" || ID(value, path)),
    awayMs: rule("a number of at least 0", (value) => typeof value === "number" && value >= 0),
    audiences: listOf(TEXT),
    overrides: listOf(objectOf({ entity: ID }, { visible: FLAG, groups: recordOf(FLAG) })),
    interest: objectOf(
      { around: ID_OR_0, centre: listOf(() => {}), radius: AMOUNT, margin: AMOUNT },
      { inside: listOf(ID) },
    ),
    budgetBytes: rule("a number above 0", (value) => typeof value === "number" && value > 0),
  },
);

const TEXTS = listOf(TEXT);
const NAMES = objectOf({}, { known: TEXTS, was: recordOf(TEXTS), kept: TEXTS, classWas: TEXTS });
const NODE = rule(
  "an object or a list",
  (value) => typeof value === "object" && value !== null && !("$object" in value),
);
const HEAD = objectOf(
  { schema: TEXT },
  { earlier: TEXTS, classes: NAMES, words: TEXTS, names: listOf(NAMES), objects: listOf(NODE) },
);

const BODIES = {
  entity: objectOf({ entities: ENTITIES }),
  world: objectOf(
    {
      ...{ tick: whole(0, LAST_TICK), seed: WORD, draws: COUNT, lastEntityId: ID_OR_0 },
      ...{ lastPlayerId: ID_OR_0, players: listOf(PLAYER), entities: ENTITIES },
    },
    { revision: COUNT },
  ),
};

/** Bytes that are not UTF-8 are refused, because they would quietly become other text. */
export function decodeSave(bytes: Uint8Array, name: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new SaveError(name, "is not text in UTF-8. If an editor has changed it, store it as UTF-8 again.", { cause });
  }
}

/** A BOM, which some editors add, is skipped. `name` says in a message which save it is. */
export function parseSave(text: string, name: string): unknown {
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch (cause) {
    throw new SaveError(name, `is not JSON in UTF-8, so it is damaged or no save: ${(cause as Error).message}`, {
      cause,
    });
  }
}

/** Throws `SaveError` unless this is a whole save of a format that this netgen knows. */
export function checkSave(save: unknown, kind?: Save["netgen"]): asserts save is Save {
  if (!isJsonObject(save) || (save.netgen !== "world" && save.netgen !== "entity")) {
    const cure =
      typeof save === "string"
        ? "Pass its text through JSON.parse first."
        : "Pass what saveWorld or saveEntity has returned.";
    throw new SaveError("The data", `is not a netgen save. ${cure}`);
  }
  whole(1, Infinity)(save.format, "format");
  if ((save.format as number) > SAVE_FORMAT) {
    throw new SaveError(
      "format",
      `is ${excerpt(save.format)}, so a newer netgen wrote this save. Update netgen to load it.`,
    );
  }
  if (kind && save.netgen !== kind) {
    const loader = kind === "world" ? "loadEntity" : "loadWorld";
    throw new SaveError(
      "The data",
      `is the save of ${kind === "world" ? "an entity" : "a world"}. Load it with ${loader}.`,
    );
  }
  HEAD(save, "");
  BODIES[save.netgen](save, "");
  checkIds(save as unknown as Save);
  if (save.netgen === "world") checkViews(save as unknown as WorldSave);
}

function checkViews({ players, entities }: WorldSave): void {
  for (const [index, { id, view }] of players.entries()) {
    if (view === undefined) continue;
    const path = `players[${index}].view`;
    if (typeof view === "number" && (view === id || !players.some((other) => other.id === view)))
      throw new SaveError(path, `is ${view}, but the save has no such other player. ${DAMAGED}`);
    if (entities.some(({ owner, destroyed }) => owner === id && !destroyed))
      throw new SaveError(path, `makes a spectator of a player who owns an entity. ${DAMAGED}`);
  }
}

function checkIds(save: Save): void {
  const lists =
    save.netgen === "world" ? { entities: save.entities, players: save.players } : { entities: save.entities };
  for (const [name, list] of Object.entries<readonly { id: number }[]>(lists)) {
    const seen = new Set<number>();
    const index = list.findIndex(({ id }) => seen.size === seen.add(id).size);
    if (index >= 0)
      throw new SaveError(`${name}[${index}].id`, `is ${list[index]!.id}, as an earlier one is. ${DAMAGED}`);
  }
  const [root] = save.entities;
  if (save.netgen === "entity" && (!root || root.destroyed || root.parent)) {
    throw new SaveError("entities[0]", `must be a living entity that has no parent. ${DAMAGED}`);
  }
  const living = new Map(save.entities.flatMap((entity) => (entity.destroyed ? [] : [[entity.id, entity] as const])));
  const rooted = new Set<SavedEntity>();
  for (const [index, entity] of save.entities.entries()) {
    for (const link of ["parent", "pawn"] as const) {
      if (entity[link] === undefined || living.has(entity[link])) continue;
      throw new SaveError(
        `entities[${index}].${link}`,
        `is ${entity[link]}, but the save has no such entity. ${DAMAGED}`,
      );
    }
    const chain = new Set<SavedEntity>();
    for (let each: SavedEntity | undefined = entity; each && !rooted.has(each); each = living.get(each.parent!)) {
      if (chain.has(each)) throw new SaveError(`entities[${index}].parent`, `leads in a circle. ${DAMAGED}`);
      chain.add(each);
    }
    for (const each of chain) rooted.add(each);
  }
}
