import type { SavePort } from "../server/tools.js";
import { parseSave } from "./check-save.js";
import { keptWorldOf } from "./kept-entities.js";
import { savedSchemaOf } from "./schema.js";
import { type CheckedStore, swapRefused } from "./stores/checked-store.js";

/** Holds the hashes of the schemas that have used a store, in the order of their first starts. */
const KEY = "netgen.schemas";

/**
 * Tells a server which schemas came before its own, so that its saves list them. A world or a character that begins
 * under this schema has no older save to say so, and could not go back in a rollback.
 */
export async function learnSchemaOrder(store: CheckedStore, tools: SavePort): Promise<void> {
  const { hash } = savedSchemaOf(tools.protocol);
  for (let refused: string | null | undefined; ;) {
    const text = await store.get(KEY);
    if (text === refused) throw swapRefused(KEY);
    const order = text === null ? [] : parseOrder(text);
    if (order.includes(hash) || (await store.swap(KEY, text, JSON.stringify([...order, hash])))) {
      return keptWorldOf(tools).learn(order, hash);
    }
    refused = text;
  }
}

function parseOrder(text: string): string[] {
  const name = `The key ${JSON.stringify(KEY)}`;
  const order = parseSave(text, name);
  if (Array.isArray(order) && order.every((hash) => typeof hash === "string")) return order;
  throw new Error(`${name} holds something other than a list of schemas. Remove it. It has no data of the game.`);
}
