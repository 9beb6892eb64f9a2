import { readFileSync } from "node:fs";
import type { Argv, CommandModule } from "yargs";
import { RecordingError } from "../../runtime/recording/recording-error.js";
import { inspect } from "../inspect/report.js";
import { looksLikeSave } from "../inspect/save-report.js";
import { formatReport } from "../inspect/table.js";
import { DEFAULT_SCHEMA } from "../paths.js";
import { type InspectArguments, printSaveReport } from "./inspect-save.js";
import { lastOf } from "./last-of.js";

function isFileError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && ("syscall" in error || ("code" in error && error.code === "ERR_FS_FILE_TOO_LARGE"));
}

export const inspectCommand: CommandModule<object, InspectArguments> = {
  command: "inspect <file>",
  describe: "Show where a recording's bytes went, or what the schema makes of a save",
  builder: (yargs: Argv): Argv<InspectArguments> =>
    yargs
      // `--forget` may be given many times. Of any other option the last counts, as in the other commands.
      .parserConfiguration({ "duplicate-arguments-array": true })
      .positional("file", {
        type: "string",
        demandOption: true,
        describe: "A recording, or a save as JSON",
      })
      .options({
        json: { type: "boolean", describe: "Print JSON, with exact numbers of bits" },
        schema: {
          type: "string",
          default: DEFAULT_SCHEMA,
          coerce: lastOf,
          describe: "For a save: the folder of schema files",
        },
        forget: { type: "string", array: true, nargs: 1, describe: "For a save: a path in the load option forget" },
        tsconfig: {
          type: "string",
          coerce: lastOf,
          describe: "For a save: the tsconfig.json that resolves the schema's imports",
        },
      })
      .example("$0 inspect match.ngr", "Print the tables")
      .example("$0 inspect match.ngr --json", "Feed a script or a size check")
      .example("$0 inspect saves/world.json", "Before a deploy, fail if the save would not load")
      .epilogue("A recording needs no schema. One that was cut short is read up to the cut."),
  handler: async (args: InspectArguments): Promise<void> => {
    const { file, json } = args;
    try {
      const bytes = readFileSync(file);
      if (looksLikeSave(bytes)) return void (process.exitCode = (await printSaveReport(bytes, args)) ? 0 : 1);
      const report = inspect(bytes);
      console.log(json ? JSON.stringify(report, null, 2) : formatReport(report));
    } catch (error) {
      if (!(error instanceof RecordingError || isFileError(error))) throw error;
      console.error(`${file} - error: ${error.code === "ENOENT" ? "There is no such file." : error.message}`);
      process.exitCode = 1;
    }
  },
};
