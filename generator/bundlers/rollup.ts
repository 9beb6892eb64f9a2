import type { Plugin } from "rollup";
import type { StripOptions } from "../strip/stripper.js";
import { plugin } from "./plugin.js";

export type { StripOptions };

/** A Rollup plugin that keeps server code out of a page. It generates no code, so run `netgen codegen` first. */
export function netgen(options?: StripOptions): Plugin {
  const { load, ...rest } = plugin.rollup(options) as Plugin;
  // Of the plugins that load a file the first one wins, wherever this one stands in the list.
  return { ...rest, load: { ...(typeof load === "object" ? load : { handler: load! }), order: "pre" } };
}
