import type { WebpackPluginInstance } from "webpack";
import type { StripOptions } from "../strip/stripper.js";
import { plugin } from "./plugin.js";

export type { StripOptions };

/** A webpack plugin that keeps server code out of a page. It generates no code, so run `netgen codegen` first. */
export function netgen(options?: StripOptions): WebpackPluginInstance {
  return plugin.webpack(options);
}
