import type { Client } from "netgen";
import type { Schema } from "../../generated/index.js";

/** A client of this game. */
export type GameClient = Client<Schema>;
