import type { Plugin } from "esbuild";
import type { StripOptions } from "../strip/stripper.js";
import { plugin } from "./plugin.js";

export type { StripOptions };

/** An esbuild plugin that keeps server code out of a page. It generates no code, so run `netgen codegen` first. */
export function netgen(options?: StripOptions): Plugin {
  return plugin.esbuild(options);
}
