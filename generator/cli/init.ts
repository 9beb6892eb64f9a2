import { resolve } from "node:path";
import type { Argv, CommandModule } from "yargs";
import { formatDiagnostics } from "../diagnostics.js";
import { createGame } from "../init/index.js";
import { TEMPLATES, type TemplateName } from "../init/templates.js";

interface InitArguments {
  readonly folder: string;
  readonly template: TemplateName;
}

function nextSteps(folder: string): string {
  const quoted = /^[\w./\\:-]+$/.test(folder) ? folder : `"${folder}"`;
  const steps = [...(resolve(folder) === process.cwd() ? [] : [`cd ${quoted}`]), "npm install", "npm run dev"];
  return steps.map((step) => `  ${step}`).join("\n");
}

export const initCommand: CommandModule<object, InitArguments> = {
  command: "init [folder]",
  describe: "Write a small working game",
  builder: (yargs: Argv): Argv<InitArguments> =>
    yargs
      .positional("folder", { type: "string", default: ".", describe: "Where to write it. Nothing is overwritten" })
      .option("template", {
        choices: Object.keys(TEMPLATES) as TemplateName[],
        default: "starter" as TemplateName,
        requiresArg: true,
        describe: "One lasting world, or matches with a lobby",
      })
      .example("$0 init my-game", "Make the folder my-game, with a game in it"),
  handler: async ({ folder, template }: InitArguments): Promise<void> => {
    const diagnostics = await createGame(folder, template);
    if (diagnostics.length === 0) return console.log(`Wrote a game. To play it:\n\n${nextSteps(folder)}\n`);
    console.error(`${formatDiagnostics(diagnostics)}\nNo game was created.`);
    process.exitCode = 1;
  },
};
