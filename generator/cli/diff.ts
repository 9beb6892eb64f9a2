import { resolve } from "node:path";
import type { Argv, CommandModule } from "yargs";
import { WIRE_VERSION } from "../../runtime/wire/messages/message-type.js";
import { describeSchema } from "../describe/index.js";
import { formatDiagnostics } from "../diagnostics.js";
import { formatDiff, printable } from "../diff/format-report.js";
import { parseRelease } from "../diff/parse-release.js";
import { type DiffOptions, SUBJECTS, diffReleases } from "../diff/report.js";
import { SourceError, readSource } from "../diff/source.js";
import { DEFAULT_OUT, DEFAULT_SCHEMA } from "../paths.js";
import { lastOf } from "./last-of.js";

interface DiffArguments extends DiffOptions {
  readonly old: string;
  readonly json: boolean | undefined;
  readonly schema: string;
  readonly out: string;
  readonly tsconfig: string | undefined;
}

/** The exit codes, which are those of the Unix `diff`. */
const [PASSED, REFUSED, TROUBLE] = [0, 1, 2];

async function runDiff(args: DiffArguments): Promise<number> {
  const source = readSource(args.old, args.out);
  const earlier = parseRelease(source.bytes);
  // Imported late, so that a wrong name is told before the compiler has loaded.
  const { readSchema } = await import("../read/index.js");
  const { schema, out, tsconfig } = args;
  const { model, diagnostics } = readSchema({ schemaDir: resolve(schema), outDir: resolve(out), tsconfig });
  if (!model) {
    console.error(formatDiagnostics(diagnostics));
    return TROUBLE;
  }
  const report = diffReleases(earlier, { ...describeSchema(model).description, wireVersion: WIRE_VERSION }, args);
  console.log(args.json ? JSON.stringify(report, null, 2) : formatDiff(report, source.name));
  return report.ok ? PASSED : REFUSED;
}

const PATH = { type: "string", requiresArg: true, coerce: lastOf } as const;
const LIST = { type: "string", array: true, nargs: 1 } as const;

export const diffCommand: CommandModule<object, DiffArguments> = {
  command: "diff <old>",
  describe: "Show what the schema makes of an earlier release's clients, saves and recordings",
  builder: (yargs: Argv): Argv<DiffArguments> =>
    yargs
      .parserConfiguration({ "duplicate-arguments-array": true })
      .positional("old", { type: "string", demandOption: true, describe: "An earlier schema.json, or a git revision" })
      .options({
        json: { type: "boolean", describe: "Print JSON" },
        only: { ...LIST, choices: SUBJECTS, describe: "Check only this. It may be repeated" },
        forget: { ...LIST, describe: "A path in the load option forget" },
        allow: { ...LIST, describe: "A path whose refusal you accept, or mend with migrate" },
        schema: { ...PATH, default: DEFAULT_SCHEMA, describe: "Folder of schema files" },
        out: { ...PATH, default: DEFAULT_OUT, describe: "Folder of generated code, to look for in a revision" },
        tsconfig: { ...PATH, describe: "The tsconfig.json that resolves the schema's imports" },
      })
      .example("$0 diff old/schema.json", "Compare with a file")
      .example("$0 diff origin/main", "In CI, compare with a branch, a tag or a commit")
      .example("$0 diff v12 --only saves", "Check only that old saves load")
      .epilogue("It exits with 1 if something would be refused, and with 2 if it cannot read a schema."),
  handler: async (args: DiffArguments): Promise<void> => {
    try {
      process.exitCode = await runDiff(args);
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      console.error(`${printable(`${args.old} - error: ${error.message}`)}\n  ${printable(error.cure)}`);
      process.exitCode = TROUBLE;
    }
  },
};
