/**
 * Save format 3. docs/inside-a-save.md describes it. Format 2 lacks an entity's `team` and a player's `view`, and format
 * 1 the tables too.
 */
export const SAVE_FORMAT = 3;

/** A value in a save. */
export type Json = null | boolean | number | string | Json[] | JsonObject;
/** Values by name. */
export type JsonObject = { [key: string]: Json };

/** What the writer of a save knew about the names of its classes, or of the members of an object. */
export interface SavedNames {
  /** Those of its schema that the save may lack: all classes, and optional members. */
  known?: string[];
  /** The names that each had before. */
  was?: Record<string, string[]>;
  /** Those that it had no place for, and only passed on. */
  kept?: string[];
  /** The names that the object's `$class` had before. */
  classWas?: string[];
}

/** What both kinds of save begin with. A table that is empty is left out. */
export interface SaveHead {
  format: number;
  /** A hash of the writer's schema, as far as saves depend on it. */
  schema: string;
  /** The hashes of the schemas that wrote this data before that one, oldest first. */
  earlier?: string[];
  classes?: SavedNames;
  /** The literals, members of enums and struct classes that the saved classes had. */
  words?: string[];
  /** An object's `$names` is an index into this. */
  names?: SavedNames[];
  /** `{ "$object": 3 }` stands for one of these, wherever it is. */
  objects?: Json[];
}

/** One entity in a save. What is left out is 0, false, null or empty. */
export interface SavedEntity {
  class: string;
  id: number;
  /** Its members by name. */
  fields: JsonObject;
  parent?: number;
  pawn?: number;
  owner?: number;
  /** What `setTeam` has given it. */
  team?: string | number;
  asleep?: boolean;
  audiences?: string[];
  /** A controller's `currentInput`, and the ticks since it came. */
  input?: JsonObject;
  inputAge?: number;
  spawnKey?: number;
  spawnCount?: number;
  /** By class, the ids of what its hooks spawned. 0 stands for one that is not in the save. */
  offspring?: Record<string, number[]>;
  /** It has not had `onLateConstructed` yet. */
  isNew?: boolean;
  /** It has left the world, and is saved because something still refers to it. */
  destroyed?: boolean;
}

/** What the game has set for one player and one entity. */
export interface SavedOverride {
  entity: number;
  visible?: boolean;
  groups?: Record<string, boolean>;
}

/** A player's interest in a save. */
export interface SavedInterest {
  /** An entity's id, or 0 for the point `centre`. */
  around: number;
  centre: Json[];
  radius: Json;
  margin: Json;
  /** The entities for which the margin holds. */
  inside?: number[];
}

/** One player in a saved world. */
export interface SavedPlayer {
  id: number;
  /** SHA-256, in hex. It is left out for a player who has said goodbye. */
  tokenHash?: string;
  /** For a player with no account: the SHA-256, in hex, of the token together with each part of their login. */
  login?: Record<string, string>;
  /** What `identify` gave for them. */
  account?: string;
  /** For how long their link had been down. */
  awayMs?: number;
  data?: Json;
  team?: Json;
  /** For a spectator: the id of the player whom they watch, or a word. */
  view?: number | "everything" | "nobody";
  audiences?: string[];
  overrides?: SavedOverride[];
  interest?: SavedInterest;
  budgetBytes?: number;
}

/** What `saveEntity` returns. Its first entity is the one that was saved, and the rest are below it. */
export interface EntitySave extends SaveHead {
  netgen: "entity";
  entities: SavedEntity[];
}

/** What `saveWorld` returns. */
export interface WorldSave extends SaveHead {
  netgen: "world";
  /** `persist` counts its saves here. */
  revision?: number;
  tick: number;
  seed: number;
  /** How often `world.random()` has been called since the tick's updates. */
  draws: number;
  lastEntityId: number;
  lastPlayerId: number;
  players: SavedPlayer[];
  entities: SavedEntity[];
}

/** Either kind of save. */
export type Save = WorldSave | EntitySave;
