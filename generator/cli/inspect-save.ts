import { resolve } from "node:path";
import { SaveError } from "../../runtime/saves/save-error.js";
import { describeSchema } from "../describe/index.js";
import { formatDiagnostics } from "../diagnostics.js";
import { formatSaveReport, inspectSave, openSave } from "../inspect/save-report.js";
import { DEFAULT_OUT } from "../paths.js";

export interface InspectArguments {
  readonly file: string;
  readonly json: boolean | undefined;
  readonly schema: string;
  readonly forget: readonly string[] | undefined;
  readonly tsconfig: string | undefined;
}

/** Prints what the schema makes of a save, and returns whether it loads. */
export async function printSaveReport(
  bytes: Uint8Array,
  { file, json, schema, tsconfig, forget }: InspectArguments,
): Promise<boolean> {
  try {
    const save = openSave(bytes);
    // The compiler takes long to load, and a recording needs none.
    const { readSchema } = await import("../read/index.js");
    const { model, diagnostics } = readSchema({ schemaDir: resolve(schema), outDir: resolve(DEFAULT_OUT), tsconfig });
    if (!model) {
      console.error(formatDiagnostics(diagnostics));
      return false;
    }
    const report = inspectSave(save, describeSchema(model).description, forget);
    console.log(json ? JSON.stringify(report, null, 2) : formatSaveReport(report));
    return report.refused.length === 0;
  } catch (error) {
    if (!(error instanceof SaveError)) throw error;
    console.error(`${file} - error: ${error.message}`);
    return false;
  }
}
