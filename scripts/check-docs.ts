/**
 * Compiles every TypeScript block of the README and docs/, or of the pages that are named, and checks their links.
 *
 * Each page is a project. A block that starts with a comment such as `// schema/soldier.ts` is that file, and code is
 * generated for schema/. Other blocks stand at the project's root, and so does one that imports as if it did. A page
 * with no schema files gets default-schema.ts as schema/soldier.ts.
 */
import { mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import ts from "typescript";
import { generate } from "../generator/index.js";
import { type Sample, brokenLinksOf, samplesOf, unlistedPages } from "./markdown.js";
import { repositoryOptions } from "./repository-options.js";

const OPTIONS: ts.CompilerOptions = {
  ...repositoryOptions(),
  moduleDetection: ts.ModuleDetectionKind.Force,
  jsx: ts.JsxEmit.ReactJSX,
};
const LANGUAGES = ["ts", "tsx", "typescript"];
const DEFAULT_SCHEMA: Sample = { language: "ts", line: 1, code: readFileSync("scripts/default-schema.ts", "utf8") };

/** A host that parses the libraries and the runtime once for all pages. */
function createSharedHost(): ts.CompilerHost {
  const host = ts.createCompilerHost(OPTIONS);
  const parsed = new Map<string, ts.SourceFile | undefined>();
  return {
    ...host,
    jsDocParsingMode: ts.JSDocParsingMode.ParseForTypeErrors,
    getSourceFile(name, ...rest): ts.SourceFile | undefined {
      if (!parsed.has(name)) parsed.set(name, host.getSourceFile(name, ...rest));
      return parsed.get(name);
    },
  };
}

function anonymousNameOf({ language, line }: Sample): string {
  return `line-${line}.${language === "tsx" ? "tsx" : "ts"}`;
}

function fileNameOf(sample: Sample): string {
  const { code } = sample;
  const name = /^\s*\/\/ (\w[\w-]*(?:\/[\w-]+)*(?:\.\w+)*\.tsx?)\b/.exec(code)?.[1];
  const importsFromRoot = name?.includes("/") && /from "\.\/(generated|schema)\//.test(code);
  return name === undefined || importsFromRoot ? anonymousNameOf(sample) : name;
}

/** Writes a page's samples, and gives them by path. Of two with one name, the others import the first. */
function writeProject(samples: readonly Sample[], root: string): Map<string, Sample> {
  const files = new Map<string, Sample>();
  for (const sample of samples) {
    const path = join(root, fileNameOf(sample));
    files.set(files.has(path) ? join(dirname(path), anonymousNameOf(sample)) : path, sample);
  }
  const hasSchema = samples.some((sample) => fileNameOf(sample).startsWith("schema/"));
  if (!hasSchema) files.set(join(root, "schema/soldier.ts"), DEFAULT_SCHEMA);
  for (const [path, { code }] of files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, code);
  }
  return files;
}

/** Pages do not share a program, since each schema would add its groups and player data to the others' types. */
function compileSamples(page: string, root: string, host: ts.CompilerHost): string[] {
  const samples = samplesOf(page).filter(({ language }) => LANGUAGES.includes(language));
  if (samples.length === 0) return [];
  const files = writeProject(samples, root);
  const message = (file: string, linesDown: number, text: string): string =>
    `${page}:${(files.get(resolve(file))?.line ?? 1) + linesDown} - error: ${text}`;

  const { diagnostics } = generate({
    schema: join(root, "schema"),
    out: join(root, "generated"),
    tsconfig: "tsconfig.json",
  });
  if (diagnostics.length > 0) {
    return diagnostics.map(({ file, position, cause }) => message(file, (position?.line ?? 1) - 1, cause));
  }
  const roots = [...files.keys(), join(root, "generated/index.ts")];
  const program = ts.createProgram(roots, OPTIONS, host);
  return [...files.keys()].flatMap((path) => {
    const file = program.getSourceFile(path)!;
    return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map((found) => {
      const { line } = file.getLineAndCharacterOfPosition(found.start ?? 0);
      return message(path, line, ts.flattenDiagnosticMessageText(found.messageText, "\n"));
    });
  });
}

const named = process.argv.slice(2);
const all = [...readdirSync("."), ...readdirSync("docs").map((name) => `docs/${name}`)];
const pages = named.length > 0 ? named : all.filter((path) => /^(README|CHANGELOG|docs\/.*)\.md$/.test(path));

// Inside the repository, so that samples find its node_modules.
mkdirSync(".scratch", { recursive: true });
const scratch = mkdtempSync(resolve(".scratch/docs-"));
try {
  const host = createSharedHost();
  const errors = pages.flatMap((page, index) => [
    ...compileSamples(page, join(scratch, String(index)), host),
    ...brokenLinksOf(page),
  ]);
  if (named.length === 0) errors.push(...unlistedPages("README.md", pages));
  for (const error of errors) console.error(error);
  console.log(`Pages checked: ${pages.length}. Errors: ${errors.length}.`);
  process.exitCode = errors.length > 0 ? 1 : 0;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
