import { folderStore, postgresStore, redisStore } from "netgen/saves";
import { Pool } from "pg";
import { createClient } from "redis";

/** A store with a connection of its own, made as the manual shows. */
export async function openStore(url: string) {
  if (url.startsWith("redis:")) {
    const client = createClient({ url });
    const store = redisStore(client);
    await client.connect();
    return { store, close: async () => client.destroy() };
  }
  if (!url.startsWith("postgres:")) return { store: folderStore(url), close: async () => {} };
  const pool = new Pool({ connectionString: url });
  return { store: postgresStore(pool), close: () => pool.end() };
}
