import { resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { ViteDevServer } from "vite";
import { messageOf } from "../../runtime/world/errors.js";
import { displayPath } from "../diagnostics.js";

/** An error as the terminal and the page's overlay show it. */
export interface Problem {
  readonly message: string;
  /** The frames alone. */
  readonly stack: string;
}

/** What Vite adds to an error from compiling a file. */
interface CompileError extends Error {
  readonly id?: string;
  readonly loc?: { readonly file?: string; readonly line: number; readonly column: number };
}

const FRAME = /^ +at (?:async )?(?:.*? \()?(.+):(\d+):(\d+)\)?$/;

/** Starts the message with the file and line of the game's own code that threw, if there is one. */
export function describeError(error: unknown, vite: ViteDevServer): Problem {
  const text = stripVTControlCharacters(messageOf(error));
  if (isMisfit(error)) return { message: text, stack: "" };
  const thrown = unwrap(error);
  if (!(thrown instanceof Error)) return { message: text, stack: "" };
  vite.ssrFixStacktrace(thrown);
  const frames = (thrown.stack ?? "").split("\n").filter((line) => /^ +at /.test(line));
  const place = placeOf(thrown, frames, vite);
  return { message: place ? `${place} - error: ${text}` : text, stack: frames.join("\n") };
}

/** Whether a save does not fit the schema. By name, because the game may have another copy of netgen. */
export function isMisfit(error: unknown): boolean {
  const thrown = unwrap(error);
  return thrown instanceof Error && thrown.name === "SaveError";
}

/** netgen wraps what game code throws, also in a hook during a load. */
function unwrap(error: unknown): unknown {
  const isWrapper = error instanceof Error && ["GameError", "SaveError"].includes(error.name) && "cause" in error;
  return isWrapper ? unwrap(error.cause) : error;
}

function placeOf({ id, loc }: CompileError, frames: readonly string[], vite: ViteDevServer): string | undefined {
  const { root } = vite.config;
  const compiled = loc?.file ?? id;
  if (loc && compiled) return `${displayPath(resolve(root, compiled), root)}:${loc.line}:${loc.column}`;
  for (const frame of frames) {
    const [, file = "", line, column] = FRAME.exec(frame) ?? [];
    const isGameCode = vite.environments.ssr.moduleGraph.getModulesByFile(file.replaceAll("\\", "/")) !== undefined;
    if (isGameCode) return `${displayPath(file, root)}:${line}:${column}`;
  }
  return undefined;
}
