import { type ErrorSource, surviveOutages } from "./database.js";
import type { AtomicStore } from "./store.js";

/** What `redisStore` uses of a client from the `redis` package. */
export interface RedisStoreClient extends ErrorSource {
  get(key: string): Promise<unknown>;
  set(key: string, text: string): Promise<unknown>;
  del(key: string): Promise<unknown>;
  eval(script: string, options: { keys: string[]; arguments: string[] }): Promise<unknown>;
}

/** Options of {@link redisStore}. */
export interface RedisStoreOptions {
  /** Put before each key, such as `"saves:"`. The default is none. */
  readonly prefix?: string;
}

/** GET gives false for an empty key, and the second argument is then left out. */
const SWAP = `
if redis.call("GET", KEYS[1]) ~= (ARGV[2] or false) then return 0 end
redis.call("SET", KEYS[1], ARGV[1])
return 1`;

/** Keeps each key as a Redis string. It takes a connected client from the `redis` package, and never closes it. */
export function redisStore(client: RedisStoreClient, { prefix = "" }: RedisStoreOptions = {}): AtomicStore {
  if (typeof client?.eval !== "function") {
    throw new TypeError('redisStore takes a client from the "redis" package: `await createClient({ url }).connect()`.');
  }
  surviveOutages(client);
  return {
    get: async (key) => (await client.get(prefix + key)) as string | null,
    set: async (key, text) => void (await client.set(prefix + key, text)),
    async swap(key, expected, text) {
      const texts = expected === null ? [text] : [text, expected];
      return Number(await client.eval(SWAP, { keys: [prefix + key], arguments: texts })) === 1;
    },
    delete: async (key) => void (await client.del(prefix + key)),
  };
}
