import { type ErrorSource, surviveOutages } from "./database.js";
import type { AtomicStore } from "./store.js";

/** What `postgresStore` uses of a `Pool` from the `pg` package. */
export interface PostgresStorePool extends ErrorSource {
  query(text: string, values: string[]): Promise<{ rows: Record<string, unknown>[]; rowCount: number | null }>;
}

/** Options of {@link postgresStore}. */
export interface PostgresStoreOptions {
  /** The name of the table, in the pool's search path. The default is `"netgen_saves"`. */
  readonly table?: string;
}

/** Keeps each key as a row of a table, which it creates if there is none. It takes a `pg` pool, and never ends it. */
export function postgresStore(pool: PostgresStorePool, options: PostgresStoreOptions = {}): AtomicStore {
  if (typeof pool?.query !== "function") {
    throw new TypeError('postgresStore takes a pool from the "pg" package: `new Pool({ connectionString })`.');
  }
  surviveOutages(pool);
  const table = `"${(options.table ?? "netgen_saves").replaceAll('"', '""')}"`;
  const insert = `INSERT INTO ${table} (key, value) VALUES ($1, $2) ON CONFLICT (key)`;
  let hasTable = false;

  async function query(text: string, ...values: string[]): ReturnType<PostgresStorePool["query"]> {
    if (!hasTable) await createTable(pool, table);
    hasTable = true;
    return pool.query(text, values);
  }

  return {
    async get(key) {
      const { rows } = await query(`SELECT value FROM ${table} WHERE key = $1`, key);
      return (rows[0]?.value ?? null) as string | null;
    },
    set: async (key, text) => void (await query(`${insert} DO UPDATE SET value = $2`, key, text)),
    async swap(key, expected, text) {
      const { rowCount } = await (expected === null
        ? query(`${insert} DO NOTHING`, key, text)
        : query(`UPDATE ${table} SET value = $2 WHERE key = $1 AND value = $3`, key, text, expected));
      return rowCount === 1;
    },
    delete: async (key) => void (await query(`DELETE FROM ${table} WHERE key = $1`, key)),
  };
}

/** The statement fails if the user may not create tables, or if another process is quicker. Only the table matters. */
async function createTable(pool: PostgresStorePool, table: string): Promise<void> {
  const exists = async (): Promise<boolean> =>
    (await pool.query("SELECT 1 WHERE to_regclass($1) IS NOT NULL", [table])).rowCount === 1;
  if (await exists()) return;
  try {
    await pool.query(`CREATE TABLE ${table} (key text PRIMARY KEY, value text NOT NULL)`, []);
  } catch (error) {
    if (!(await exists())) throw error;
  }
}
