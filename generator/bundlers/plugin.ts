import { join, resolve } from "node:path";
import { type UnpluginInstance, type UnpluginOptions, createUnplugin } from "unplugin";
import { SCRIPT_FILE } from "../strip/links.js";
import { isInstalled, realPath } from "../strip/sources.js";
import { type Build, type StripOptions, Stripper, checkStripOptions } from "../strip/stripper.js";

/** The paths in any bundler's option for entries. */
function pathsIn(entry: unknown): string[] {
  if (typeof entry === "string") return [entry];
  if (typeof entry !== "object" || entry === null) return [];
  return "in" in entry
    ? pathsIn(entry.in)
    : "import" in entry
      ? pathsIn(entry.import)
      : Object.values(entry).flatMap(pathsIn);
}

function createPlugin(options: StripOptions = {}, { framework }: { readonly framework: string }): UnpluginOptions {
  checkStripOptions(options);
  /** Undefined in a build for a server. */
  let stripper: Stripper | undefined;
  const warnings: string[] = [];

  function start(build: Omit<Build, "warn">): void {
    stripper = new Stripper({ ...build, warn: (message) => warnings.push(message) }, options);
  }

  /** Returns the warnings of the build. */
  function finish(): string[] {
    stripper?.finish();
    return warnings.splice(0);
  }

  return {
    name: "netgen",
    enforce: "pre",

    load: {
      filter: { id: /\.[cm]?[jt]sx?(\?|$)/ },
      handler(id) {
        const path = id.split("?")[0]!;
        const native = this.getNativeBuildContext?.();
        // What is left of a file depends on other files.
        if (native?.framework === "webpack" && !isInstalled(path)) native.loaderContext?.cacheable(false);
        const text = SCRIPT_FILE.test(path) ? stripper?.load(id) : undefined;
        if (text === undefined || framework !== "rollup") return text;
        this.addWatchFile(path);
        // Rollup's own TypeScript plugin compiles the files on the disk, and nothing that another plugin loads.
        return stripper?.page.compile(realPath(path), text);
      },
    },

    esbuild: {
      setup(build) {
        const {
          platform,
          absWorkingDir: root = process.cwd(),
          entryPoints,
          stdin,
          inject,
          tsconfig,
        } = build.initialOptions;
        if (platform === "node") return;
        options = { tsconfig, ...options };
        const inlineEntries = new Map<string, string>();
        if (stdin)
          inlineEntries.set(
            join(
              realPath(resolve(root, stdin.resolveDir ?? "")),
              `<stdin>.${stdin.loader?.endsWith("x") ? "tsx" : "ts"}`,
            ),
            Buffer.from(stdin.contents).toString(),
          );
        build.onStart(() => start({ root, entries: pathsIn([entryPoints, inject]), inlineEntries }));
        build.onEnd(({ errors }) => ({ warnings: errors.length > 0 ? [] : finish().map((text) => ({ text })) }));
      },
    },

    rollup: {
      buildStart: ({ input }) => start({ root: process.cwd(), entries: pathsIn(input) }),
      buildEnd(error) {
        if (!error) finish().forEach((message) => this.warn(message));
      },
    },

    webpack(compiler) {
      compiler.hooks.beforeCompile.tapPromise("netgen", async () => {
        const { entry, target } = compiler.options;
        if ([target].flat().some((each) => each && /^(async-)?node|^electron.*-main/.test(each))) return;
        start({ root: compiler.context, entries: pathsIn(typeof entry === "function" ? await entry() : entry) });
      });
      compiler.hooks.thisCompilation.tap("netgen", (compilation) => {
        compilation.hooks.finishModules.tap("netgen", () => {
          if (compilation.errors.length > 0) return;
          compilation.warnings.push(...finish().map((message) => new compiler.webpack.WebpackError(message)));
        });
      });
    },
  };
}

export const plugin: UnpluginInstance<StripOptions | undefined, false> = createUnplugin(createPlugin);
