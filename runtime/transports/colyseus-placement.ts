/**
 * Keeps a client with the processes that have its schema, while processes of two releases share a Redis. With one
 * release, matchmaking is exactly Colyseus's.
 */
import { RegisteredHandler, type Room, matchMaker } from "@colyseus/core";
import { SERVED_SCHEMAS } from "../world/schema/server-half.js";
import { BUILD_OPTION, type Build } from "./colyseus-frames.js";

/** A hash in Colyseus's presence, from the id of each process to its `Entry`. It is also a channel. */
const PROCESSES = "netgen:schemas";
/** The member of a room's listing that has the `schemas` of its process. */
export const LISTED_SCHEMAS = "netgenSchemas";
/** A process that Colyseus does not list this long after its entry was written has ended. */
const START_MS = 3_600_000;

interface Entry {
  /** The hashes of the schemas whose generated server the process has imported, with spaces between them. */
  readonly schemas: string;
  readonly writtenMs: number;
}

/** By the options of a client's request: the `schemas` to look for, and whether any others would do too. */
const wishes: WeakMap<object, { readonly schemas: string | undefined; readonly isStrict: boolean }> = new WeakMap();
let published: string | undefined;
let isMixed = false;
let acceptsOtherReleases = false;

export function ownSchemas(): string {
  return [...SERVED_SCHEMAS].sort().join(" ");
}

/** Call it once. `isOurs` tells the classes of netgen's rooms. */
export function startPlacement(isOurs: (type: abstract new () => Room) => boolean): void {
  const { prototype } = RegisteredHandler;
  const { getFilterOptions, getMetadataFromOptions } = prototype;
  prototype.getFilterOptions = function (this: RegisteredHandler, options: object) {
    const filter = getFilterOptions.call(this, options) as object;
    // The server's own request is most likely for a player of this process.
    const { schemas, isStrict } = wishes.get(options) ?? { schemas: ownSchemas(), isStrict: !acceptsOtherReleases };
    return isMixed && isStrict && isOurs(this.klass) ? { ...filter, [LISTED_SCHEMAS]: schemas } : filter;
  };
  prototype.getMetadataFromOptions = function (this: RegisteredHandler, options: object) {
    const plain = Object.assign(Object.create(this) as RegisteredHandler, { getFilterOptions });
    return getMetadataFromOptions.call(plain, options);
  };
  void matchMaker.onReady
    ?.then(async () => {
      await matchMaker.presence.subscribe(PROCESSES, (schemas: string) => (isMixed ||= schemas !== ownSchemas()));
      await publishSchemas();
      await readProcesses();
    })
    .catch((error: unknown) => console.error("netgen could not tell the other processes its schemas:", error));
}

/** A room may have imported its schema only now. */
export async function noteRoom(hasReleases: boolean): Promise<void> {
  acceptsOtherReleases ||= hasReleases;
  await publishSchemas();
}

/** Takes the client's build out of the options of its request, and notes what it means for the request. */
export async function readWish(options: unknown): Promise<void> {
  if (typeof options !== "object" || options === null) return;
  const build = (options as { [BUILD_OPTION]?: Partial<Build> | null })[BUILD_OPTION];
  Reflect.deleteProperty(options, BUILD_OPTION);
  const hasSchema = (schemas: string): boolean => schemas.split(" ").includes(build!.schemaHash!);
  const all = build ? (await readProcesses()).map(({ schemas }) => schemas) : [];
  // If no process has the schema, any room can tell the client that it is out of date.
  const schemas = all.sort().find(hasSchema);
  wishes.set(options, { schemas, isStrict: schemas !== undefined && !build!.hasBridge });
}

/**
 * For the option `selectProcessIdToCreateRoom` of a Colyseus server. Of the processes that have the client's schema, or
 * of all if none has, it picks the one with the fewest rooms.
 */
export async function selectProcessBySchema(_roomName: string, options: unknown): Promise<string> {
  const wish = wishes.get(options as object) ?? { schemas: ownSchemas() };
  const all = (await readProcesses()).sort((a, b) => a.roomCount - b.roomCount);
  return (all.find(({ schemas }) => schemas === wish.schemas) ?? all[0] ?? matchMaker).processId;
}

async function publishSchemas(): Promise<void> {
  const schemas = ownSchemas();
  if (schemas === published) return;
  const entry: Entry = { schemas, writtenMs: Date.now() };
  await matchMaker.presence.hset(PROCESSES, matchMaker.processId, JSON.stringify(entry));
  published = schemas;
  await matchMaker.presence.publish(PROCESSES, schemas);
}

/** Those that take new rooms. */
async function readProcesses(): Promise<{ processId: string; roomCount: number; schemas: string }[]> {
  const { presence, stats, processId: ownId } = matchMaker;
  const [running, texts] = await Promise.all([stats.fetchAll(), presence.hgetall(PROCESSES)]);
  const entries = new Map(Object.entries(texts ?? {}).map(([id, text]) => [id, JSON.parse(text) as Entry]));
  for (const [id, { writtenMs }] of entries) {
    const hasEnded = Date.now() - writtenMs > START_MS && !running.some(({ processId }) => processId === id);
    if (hasEnded && id !== ownId) await presence.hdel(PROCESSES, id);
  }
  // Colyseus lists a process again that it has taken for dead.
  if (!entries.has(ownId)) published = undefined;
  await publishSchemas();
  const processes = running.map(({ processId, roomCount }) => {
    const schemas = processId === ownId ? ownSchemas() : (entries.get(processId)?.schemas ?? "");
    return { processId, roomCount, schemas };
  });
  isMixed = processes.some(({ schemas }) => schemas !== "" && schemas !== ownSchemas());
  return processes;
}
