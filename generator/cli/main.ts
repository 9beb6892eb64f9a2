#!/usr/bin/env node
import { createRequire } from "node:module";
import yargs from "yargs";
import { hideBin } from "yargs/helpers";
import { codegenCommand } from "./codegen.js";
import { diffCommand } from "./diff.js";
import { initCommand } from "./init.js";
import { inspectCommand } from "./inspect.js";

// Left to itself, yargs reports the version of the project that installed netgen.
const { version } = createRequire(import.meta.url)("netgen/package.json") as { version: string };

await yargs(hideBin(process.argv))
  .scriptName("netgen")
  .version(version)
  .locale("en")
  .parserConfiguration({ "duplicate-arguments-array": false })
  .command(initCommand)
  .command(codegenCommand)
  .command(diffCommand)
  .command(inspectCommand)
  .demandCommand(1, "Name a command, as in `netgen codegen`.")
  .recommendCommands()
  .strict()
  .alias("help", "h")
  .parseAsync();
