import type { Argv, CommandModule } from "yargs";
import { displayPath, formatAs, formatDiagnostics } from "../diagnostics.js";
import type { GenerateResult } from "../generate.js";
import { DEFAULT_OUT, DEFAULT_SCHEMA } from "../paths.js";

interface CodegenArguments {
  readonly schema: string;
  readonly out: string;
  readonly tsconfig: string | undefined;
  readonly watch: boolean | undefined;
  readonly check: boolean | undefined;
}

function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** Prints a result, and returns whether it was a success. */
function report({ diagnostics, stale, written, removed }: GenerateResult, out: string): boolean {
  if (diagnostics.length > 0) {
    console.error(`${formatDiagnostics(diagnostics)}\nFound ${count(diagnostics.length, "error")}.`);
    return false;
  }
  if (stale.length > 0) {
    const files = stale.map((path) => `  ${displayPath(path)}\n`).join("");
    console.error(`Generated code is out of date:\n${files}Run \`netgen codegen\` without --check to update it.`);
    return false;
  }
  if (written.length + removed.length === 0) console.log(`${out} is up to date.`);
  else console.log(`Updated ${out}: ${count(written.length, "file")} written, ${removed.length} removed.`);
  return true;
}

export const codegenCommand: CommandModule<object, CodegenArguments> = {
  command: "codegen",
  describe: "Generate netcode from the schema",
  builder: (yargs: Argv): Argv<CodegenArguments> =>
    yargs
      .options({
        schema: { type: "string", requiresArg: true, default: DEFAULT_SCHEMA, describe: "Folder of schema files" },
        out: { type: "string", requiresArg: true, default: DEFAULT_OUT, describe: "Folder for generated code" },
        tsconfig: {
          type: "string",
          requiresArg: true,
          defaultDescription: "the one nearest to the schema",
          describe: "The tsconfig.json that resolves the schema's imports",
        },
        watch: { type: "boolean", alias: "w", describe: "Generate again on every change" },
        check: { type: "boolean", describe: "Write nothing, and fail if the output is out of date" },
      })
      .conflicts("watch", "check")
      .example("$0 codegen", "Read schema/ and write generated/")
      .example("$0 codegen --schema src/net", "Read another folder")
      .example("$0 codegen --check", "In CI, catch a forgotten run"),
  handler: async (options: CodegenArguments): Promise<void> => {
    // Imported late, so that the help and the other commands do not wait for the compiler to load.
    const { checkSetup } = await import("../check-setup.js");
    const { generate } = await import("../generate.js");
    const { watchSchema } = await import("../watch.js");
    const warnings = checkSetup(options);
    if (warnings.length > 0) console.warn(formatAs("warning", warnings));
    if (options.watch) {
      watchSchema(options, (result) => {
        report(result, options.out);
        console.log("Watching for changes.");
      });
    } else if (!report(generate(options), options.out)) {
      process.exitCode = 1;
    }
  },
};
