import { readFileSync } from "node:fs";
import type { Argv, CommandModule } from "yargs";
import { RecordingError } from "../../runtime/recording/recording-error.js";
import { inspect } from "../inspect/report.js";
import { formatReport } from "../inspect/table.js";

interface InspectArguments {
  readonly recording: string;
  readonly json: boolean | undefined;
}

function isFileError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && ("syscall" in error || ("code" in error && error.code === "ERR_FS_FILE_TOO_LARGE"));
}

export const inspectCommand: CommandModule<object, InspectArguments> = {
  command: "inspect <recording>",
  describe: "Show where a recording's bytes went, by entity class, field and RPC",
  builder: (yargs: Argv): Argv<InspectArguments> =>
    yargs
      .positional("recording", {
        type: "string",
        demandOption: true,
        describe: 'A file written by record() from "netgen/recording"',
      })
      .options({ json: { type: "boolean", describe: "Print JSON, with exact numbers of bits" } })
      .example("$0 inspect match.ngr", "Print the tables")
      .example("$0 inspect match.ngr --json", "Feed a script or a size check")
      .epilogue("It needs no schema. A file that was cut short is read up to the cut."),
  handler: ({ recording, json }: InspectArguments): void => {
    try {
      const report = inspect(readFileSync(recording));
      console.log(json ? JSON.stringify(report, null, 2) : formatReport(report));
    } catch (error) {
      if (!(error instanceof RecordingError || isFileError(error))) throw error;
      console.error(`${recording} - error: ${error.code === "ENOENT" ? "There is no such file." : error.message}`);
      process.exitCode = 1;
    }
  },
};
