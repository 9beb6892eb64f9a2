import { lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type Diagnostic, fileDiagnostic } from "../diagnostics.js";
import { isInside, isSystemError, kindOf } from "../paths.js";
import { type OwnPackage, findOwnPackage, packOwnPackage, readFiles } from "./own-package.js";
import { TEMPLATES, type Template, type TemplateName } from "./templates.js";

const START = "node --import tsx src/start.ts";
/**
 * npm passes a signal only to its shell, and `exec` puts the server in the shell's place. The second half is for the
 * shells that package managers bring themselves, such as Yarn's, which have no `exec`.
 */
export const START_SCRIPT = `exec ${START} || ${START}`;
/** cmd.exe looks for a command in the present folder first. `exit` ends that shell, so the second half never runs. */
const EXEC_FOR_WINDOWS = [
  '@rem Windows has no "exec", which the start script needs elsewhere, so that a signal to npm reaches the server.',
  "@call %*",
  "@exit %errorlevel%",
];

function gameManifest(folder: string, template: Template, tarball: string, { manifest }: OwnPackage): object {
  // A game gets the versions that netgen is tested with.
  const versionsOf = (names: readonly string[]): object =>
    Object.fromEntries(names.map((name) => [name, `^${manifest.devDependencies[name]}`]));
  const words = basename(folder)
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  return {
    name: words?.join("-") ?? "game",
    private: true,
    type: "module",
    engines: manifest.engines,
    scripts: {
      dev: "vite",
      test: "vitest run",
      typecheck: "netgen codegen && tsc",
      build: "vite build",
      start: START_SCRIPT,
    },
    dependencies: { netgen: `file:${tarball}`, ...versionsOf(template.libraries) },
    devDependencies: versionsOf(template.tools),
  };
}

async function gameFiles(
  folder: string,
  template: Template,
  own: OwnPackage,
): Promise<Map<string, string | Uint8Array>> {
  const tarball = `vendor/netgen-${own.manifest.version}.tgz`;
  return new Map<string, string | Uint8Array>([
    ...readFiles(fileURLToPath(new URL(template.folder, import.meta.url)), ["."]),
    // npm leaves a file of this name out of a package, so it cannot be part of the template.
    [".gitignore", "node_modules/\ndist/\nsaves/\n"],
    // pnpm fails an install if a package has an install script that is neither allowed nor refused.
    ["pnpm-workspace.yaml", `allowBuilds:\n${template.installScripts.map((line) => `  ${line}\n`).join("")}`],
    ["exec.cmd", EXEC_FOR_WINDOWS.map((line) => `${line}\r\n`).join("")],
    ["package.json", `${JSON.stringify(gameManifest(folder, template, tarball, own), null, 2)}\n`],
    [tarball, await packOwnPackage(own)],
  ]);
}

/** The file itself if it exists, or whatever stands in the place of a folder above it. */
function obstacleTo(path: string, folder: string): string | undefined {
  const exists = (entry: string): boolean => lstatSync(entry, { throwIfNoEntry: false }) !== undefined;
  const way: string[] = [];
  for (let entry = path; isInside(folder, entry) && entry !== way[0]; entry = dirname(entry)) way.unshift(entry);
  return way.find((entry) => exists(entry) && (entry === path || kindOf(entry) !== "folder"));
}

/** Writes a small game into a folder, or nothing at all if something is in the way. Returns what went wrong. */
export async function createGame(target: string, template: TemplateName = "starter"): Promise<Diagnostic[]> {
  const folder = resolve(target);
  const own = findOwnPackage();
  if (kindOf(join(own.root, "dist")) !== "folder") {
    return [fileDiagnostic(own.root, "This copy of netgen is not built.", "Run `npm run build` in it.")];
  }
  try {
    const files = [...(await gameFiles(folder, TEMPLATES[template], own))].map(([name, content]) => ({
      path: join(folder, name),
      content,
    }));
    const obstacles = new Set(files.flatMap(({ path }) => obstacleTo(path, folder) ?? []));
    const cure = "Move it away, or name a new folder, as in `netgen init my-game`.";
    if (obstacles.size > 0) return [...obstacles].map((path) => fileDiagnostic(path, "This is in the way.", cure));
    for (const { path, content } of files) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content, { flag: "wx" });
    }
    return [];
  } catch (error) {
    if (!isSystemError(error)) throw error;
    const cause = `The file system refused to ${error.syscall} this path (${error.code}).`;
    return [fileDiagnostic(error.path ?? folder, cause, "Check its permissions, or name another folder.")];
  }
}
