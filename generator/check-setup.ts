/**
 * Finds set-ups in which decorators would reach a JavaScript engine, or server code a page. These are guesses from
 * files, so only warnings.
 */
import { readFileSync, readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type Diagnostic, fileDiagnostic } from "./diagnostics.js";
import type { GenerateOptions } from "./generate.js";
import { DEFAULT_OUT, DEFAULT_SCHEMA, isSystemError, kindOf, listTree } from "./paths.js";
import { type Compilation, readCompilation } from "./read/compilation.js";

interface Project {
  readonly root: string;
  readonly manifest: string;
  /** The commands of the package's scripts, split at `&&` and its kin. */
  readonly commands: readonly string[];
}

const SERVER_CODE = /@(request|serverOnly|saved)\b|\bworld\.server\b|\bserver\b[^=;]*\}\s*=\s*(this\.)?world\b/;
const PLUGIN = /["']netgen\/(vite|esbuild|rollup|webpack)["']/;
const LEGACY_CURE = 'or set "experimentalDecorators": true in tsconfig.json.';

function findUp(folder: string, name: string): string | undefined {
  if (kindOf(join(folder, name)) === "file") return join(folder, name);
  return folder === dirname(folder) ? undefined : findUp(dirname(folder), name);
}

function readManifest(path: string | undefined): { scripts?: object; version?: string; workspaces?: object } {
  return path === undefined ? {} : { ...JSON.parse(readFileSync(path, "utf8")) };
}

function readProject(manifest: string): Project {
  const scripts = Object.values(readManifest(manifest).scripts ?? {});
  return { root: dirname(manifest), manifest, commands: scripts.flatMap((script) => String(script).split(/[&|;]+/)) };
}

function running({ commands }: Project, program: string): string[] {
  return commands.filter((command) => new RegExp(`(^|[\\s"'])${program}([\\s"']|$)`).test(command));
}

function checkVite(project: Project): Diagnostic[] {
  const configs = readdirSync(project.root).filter((name) => /^vite(st)?\.config\.[cm]?[jt]s$/.test(name));
  const paths = configs.sort().map((name) => join(project.root, name));
  // The other words suggest a plugin or an option that compiles decorators some other way.
  const compilesDecorators = /netgen\/vite|decorator|babel|swc|esbuild\s*:/i;
  if (paths.some((path) => compilesDecorators.test(readFileSync(path, "utf8")))) return [];
  const uses = (tool: string): boolean =>
    running(project, tool).length > 0 || configs.some((name) => name.startsWith(`${tool}.`));
  // On Vite 7, vitest compiles for Node, which removes decorators.
  const onVite7 = readManifest(findUp(project.root, "node_modules/vite/package.json")).version?.startsWith("7.");
  if (!uses("vite") && (!uses("vitest") || onVite7)) return [];
  const cause = "Vite leaves standard decorators in place, and no browser or Node runs them.";
  const cure = `Add netgen() from "netgen/vite" to Vite's plugins, ${LEGACY_CURE}`;
  return [fileDiagnostic(paths[0] ?? project.manifest, cause, cure)];
}

function checkEsbuild(project: Project): Diagnostic[] {
  if (running(project, "esbuild").every((command) => /--target=(?!esnext)|--supported:decorators/i.test(command)))
    return [];
  const cause = "A script runs esbuild with the target esnext, which leaves standard decorators in place.";
  return [fileDiagnostic(project.manifest, cause, `Give it --target=es2022, ${LEGACY_CURE}`)];
}

function checkTarget(project: Project, { tsconfig, emitsDecorators, hasOutDir }: Compilation): Diagnostic[] {
  const usesOutput = hasOutDir || running(project, "tsc").some((command) => !/--noEmit/i.test(command));
  if (tsconfig === undefined || !emitsDecorators || !usesOutput) return [];
  const cause =
    "With the target ESNext, tsc leaves standard decorators in its output, and no browser or Node runs them.";
  return [fileDiagnostic(tsconfig, cause, `Set "target": "ES2022", ${LEGACY_CURE}`)];
}

function checkTypeStripping(project: Project, folders: readonly string[]): Diagnostic[] {
  const importsGame = (path: string): boolean =>
    kindOf(path) === "file" && folders.some((name) => readFileSync(path, "utf8").includes(`/${name}/`));
  return running(project, "node")
    .filter((command) => !/--import|--(experimental-)?loader|--require|\s-r\s|\btsx\b/.test(command))
    .flatMap((command) => command.match(/[^\s"']+\.[cm]?ts\b/) ?? [])
    .filter((file) => importsGame(resolve(project.root, file)))
    .map((file) => {
      const cause = `A script gives ${file} to Node, whose type stripping cannot run decorators of either kind.`;
      return fileDiagnostic(project.manifest, cause, `Run it with \`tsx ${file}\`, or compile it first.`);
    });
}

/** The plugin may be anywhere: a build script can have any name, and in a workspace the page has a package of its own. */
function checkPlugin({ root }: Project, schemaDir: string, outDir: string): Diagnostic[] {
  const scriptsIn = (folder: string): string[] =>
    listTree(folder, (each) => each === outDir).files.filter((path) => /\.[cm]?[jt]sx?$/.test(path));
  const holds = (pattern: RegExp) => (path: string) => pattern.test(readFileSync(path, "utf8"));
  const file = scriptsIn(schemaDir).find(holds(SERVER_CODE));
  if (file === undefined) return [];
  // Tests keep all code, so the plugin in their config says nothing about the page.
  const hasPlugin = (folder: string): boolean =>
    scriptsIn(folder).some((path) => !basename(path).startsWith("vitest.") && holds(PLUGIN)(path));
  if (hasPlugin(root) || hasPlugin(workspaceOf(root))) return [];
  const cause = "This file has server code, which will ship to every player: no bundler here has netgen's plugin.";
  const cure =
    'Add netgen() from "netgen/vite", "netgen/esbuild", "netgen/rollup" or "netgen/webpack" to the page\'s build.';
  return [fileDiagnostic(file, cause, cure)];
}

function workspaceOf(root: string): string {
  const above = root === dirname(root) ? undefined : findUp(dirname(root), "package.json");
  if (above === undefined) return root;
  const isWorkspace = readManifest(above).workspaces ?? kindOf(join(dirname(above), "pnpm-workspace.yaml"));
  return isWorkspace ? dirname(above) : root;
}

/** Warnings about tools in the schema's package that would fail on its markers, or ship its server code. */
export function checkSetup({ schema = DEFAULT_SCHEMA, out = DEFAULT_OUT, tsconfig }: GenerateOptions): Diagnostic[] {
  try {
    const manifest = findUp(resolve(schema), "package.json");
    if (manifest === undefined) return [];
    const project = readProject(manifest);
    const compilation = readCompilation(resolve(schema), tsconfig);
    const stripping = checkTypeStripping(project, [basename(schema), basename(out)]);
    const decorators = compilation.experimentalDecorators
      ? []
      : [...checkVite(project), ...checkEsbuild(project), ...checkTarget(project, compilation)];
    return [...decorators, ...stripping, ...checkPlugin(project, resolve(schema), resolve(out))];
  } catch (error) {
    // A file that cannot be read or parsed is for the tool that needs it to report.
    if (isSystemError(error) || error instanceof SyntaxError) return [];
    throw error;
  }
}
