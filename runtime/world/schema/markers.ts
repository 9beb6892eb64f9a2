/** Who gets an entity, a field or an RPC. `"team"` is the owner and the players who share the owner's team. */
export type Recipients = "all" | "owner" | "others" | "team";

/** Options of {@link entity}. A subclass inherits those that it leaves out. */
export interface EntityOptions {
  /** Whether `update()` runs. By default it does for pawns, controllers and classes that override it. */
  readonly updateable?: boolean;
  /**
   * Who knows that the entity exists. The default is `"owner"` for controllers and `"all"` for the rest. `"chosen"` is
   * its owner, and those to whom the server shows it with `setVisible` or `setAudiences`.
   */
  readonly to?: Recipients | "chosen";
  /**
   * Whose clients run it ahead of the server. The default is `"owner"`. With `"all"`, each client that sees it does,
   * and those that see such a controller are sent its inputs.
   */
  readonly predict?: "owner" | "all";
  /** The fields that place it for interest: two or three numbers, or one field that has x, y and perhaps z. */
  readonly position?: string | readonly string[];
  /** How often it is sent under a byte budget, beside other classes. The default is 1. */
  readonly priority?: number;
  /** The name or names that this class had in earlier releases, saves and recordings. A subclass does not inherit it. */
  readonly was?: string | readonly string[];
  /** With `false`, saves leave out these entities and their children. */
  readonly save?: boolean;
}

/** How a value is sent. On a tuple, an array, a collection or a foreign class, these apply to what it holds. */
export interface ValueOptions {
  /** The lowest value. Lower ones are clamped on the wire. */
  readonly min?: number;
  /** The highest value. Higher ones are clamped on the wire. */
  readonly max?: number;
  /** The precision on the wire. It needs `min` and `max`. */
  readonly step?: number;
  /** Sends an angle in radians in this many bits. */
  readonly angleBits?: number;
  /** Sends an object with x, y, z and w as a rotation, with this many bits for each of three components. */
  readonly quaternionBits?: number;
  /** The most bytes of a string (as UTF-8) or a `Uint8Array`, or the most items of an array of other values. */
  readonly maxLength?: number;
  /** The most items of each array, typed array, record, `Map` and `Set`. Without it, only a client is limited, to 4096. */
  readonly maxItems?: number;
  /** The members to send, for a type that has no markers. */
  readonly fields?: readonly string[];
}

/** Options of {@link sync}. */
export interface SyncOptions extends ValueOptions {
  /** Gives the field a smooth value in `client.view`. */
  readonly interpolated?: boolean;
  /** Rewinds the field inside `world.withLagCompensation`. */
  readonly lagCompensated?: boolean;
  /**
   * In an input: exactly one tick takes a value that is set, and the field then returns to its default. With `"sum"`,
   * a number adds up over the frames until a tick takes it, as mouse movement must.
   */
  readonly once?: boolean | "sum";
  /** Who gets the field. For the rest it reads its default. */
  readonly to?: Recipients;
  /** The sync group that switches the field on and off for each player. */
  readonly group?: string;
  /** `"always"` lets clients predict the field of an entity that they do not own. `"never"` opts the owner out. */
  readonly rollback?: "always" | "never";
  /** The name of a method that clients call with the old value after the field has changed. */
  readonly onChange?: string;
  /** How the keys of a `SyncMap`, a `Map` or a record are sent. */
  readonly key?: ValueOptions;
  /** The name or names that this field had in earlier releases, saves and recordings. */
  readonly was?: string | readonly string[];
  /** With `false`, saves leave out this field. */
  readonly save?: boolean;
}

/** Options of {@link rpc}. */
export interface RpcOptions {
  /** Whose clients run the method. The default is `"all"`. */
  readonly to?: Recipients;
  /** Sends the call only to players who have this sync group on. */
  readonly group?: string;
  /** Runs the method on a predicting client in place of the server's call, unless another player owns the entity. */
  readonly predicted?: boolean;
  /** Runs the method on the server as well. */
  readonly onServer?: boolean;
  /** Ranges, lengths and earlier names, by parameter name. */
  readonly args?: Readonly<Record<string, ValueOptions & Pick<SyncOptions, "was">>>;
  /** The name or names that this method had in earlier releases and recordings. */
  readonly was?: string | readonly string[];
}

/** Options of {@link request}. */
export interface RequestOptions {
  /** Whose clients may call the method. `"anyone"` is any player but a spectator. The default is `"owner"`. */
  readonly from?: "owner" | "anyone" | "spectator";
  /** Ranges, lengths and earlier names, by parameter name. */
  readonly args?: Readonly<Record<string, ValueOptions & Pick<SyncOptions, "was">>>;
  /** The name or names that this method had in earlier releases. */
  readonly was?: string | readonly string[];
  /** The range or length of the reply. */
  readonly reply?: ValueOptions;
}

/** A decorator that fits both standard decorators and `experimentalDecorators`. */
export type Marker = (target: unknown, context?: unknown, descriptor?: unknown) => void;

export type MemberMarker = readonly [marker: "sync" | "saved" | "rpc" | "request", options: object];

/** The markers of one class, without those of its bases. */
interface Marks {
  options?: object;
  readonly members: Map<string, MemberMarker>;
}

// A standard member decorator reaches its class only through metadata, which compilers pass only if this symbol exists.
const METADATA: symbol = ((Symbol as { metadata?: symbol }).metadata ??= Symbol.for("Symbol.metadata"));
const MARKS = Symbol.for("netgen.marks");

function own<T>(holder: object | undefined, key: symbol): T | undefined {
  return holder && Object.hasOwn(holder, key) ? (holder as Record<symbol, T>)[key] : undefined;
}

function marksFor(target: unknown, context: unknown): Marks {
  const legacyClass = (): object => (typeof target === "function" ? target : (target as object).constructor);
  const holder = typeof context === "object" ? (context as { metadata: object }).metadata : legacyClass();
  if (!Object.hasOwn(holder, MARKS)) Object.defineProperty(holder, MARKS, { value: { members: new Map() } });
  return own<Marks>(holder, MARKS)!;
}

function markClass(options: object): Marker {
  return (target, context) => {
    marksFor(target, context).options = options;
  };
}

function markMember(...marker: MemberMarker): Marker {
  return (target, context) => {
    const name = typeof context === "object" ? (context as { name: unknown }).name : context;
    marksFor(target, context).members.set(String(name), marker);
  };
}

/** The markers written on this very class. */
export function ownMarks(type: object): Readonly<Marks> | undefined {
  return own<Marks>(type, MARKS) ?? own<Marks>(own<object>(type, METADATA), MARKS);
}

/** Marks a subclass of `Entity` as something that the server spawns and replicates. */
export function entity(options: EntityOptions = {}): Marker {
  return markClass(options);
}

/** Marks a class as a value made of its `@sync` fields, for use in fields, inputs, arguments and collections. */
export function struct(options: Pick<EntityOptions, "was"> = {}): Marker {
  return markClass(options);
}

/** Marks a field as replicated from the server to clients. */
export function sync(options: SyncOptions = {}): Marker {
  return markMember("sync", options);
}

/** Marks a field that saves hold and that is never sent. */
export function saved(options: Pick<SyncOptions, "was" | "fields"> = {}): Marker {
  return markMember("saved", options);
}

/** Marks a method that the server calls and clients run. */
export function rpc(options: RpcOptions = {}): Marker {
  return markMember("rpc", options);
}

/** Marks a method that a client calls and the server runs. It returns `void`, or a promise of its reply. */
export function request(options: RequestOptions = {}): Marker {
  return markMember("request", options);
}

/**
 * Marks a field, a method or an accessor that only the server uses. netgen's plugin leaves it out of a page, where using
 * it throws an error that names it. An override needs no marker.
 */
export function serverOnly(): Marker {
  return () => {};
}
