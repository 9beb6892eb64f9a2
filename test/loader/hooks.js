import { existsSync, readFileSync } from "node:fs";
import { URL, fileURLToPath } from "node:url";
import { transform } from "esbuild";

const ROOT = new URL("../../", import.meta.url);
const TESTS = new URL("test/", ROOT).href;
const { compilerOptions } = JSON.parse(readFileSync(new URL("tsconfig.json", ROOT), "utf8"));

function sourceOf(specifier, parentURL) {
  if (Object.hasOwn(compilerOptions.paths, specifier)) return new URL(compilerOptions.paths[specifier][0], ROOT);
  if (/^\..*\.js$/.test(specifier) && parentURL?.endsWith(".ts"))
    return new URL(specifier.replace(/js$/, "ts"), parentURL);
}

export function resolve(specifier, context, next) {
  const source = sourceOf(specifier, context.parentURL);
  return source && existsSync(source) ? { url: source.href, shortCircuit: true } : next(specifier, context);
}

export async function load(url, context, next) {
  if (!url.endsWith(".ts")) return next(url, context);
  const sourcefile = fileURLToPath(url);
  // Vite compiles the test files with these options, and a class may extend one from a fixture.
  const options = { ...(url.startsWith(TESTS) ? {} : compilerOptions), experimentalDecorators: true };
  const { code } = await transform(readFileSync(sourcefile, "utf8"), {
    loader: "ts",
    target: "es2022",
    tsconfigRaw: { compilerOptions: options },
    sourcefile,
    sourcemap: "inline",
    sourcesContent: false,
  });
  return { format: "module", source: code, shortCircuit: true };
}
