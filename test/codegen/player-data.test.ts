import { readFileSync } from "node:fs";
import ts from "typescript";
import { expect, test } from "vitest";

const REGISTER = readFileSync(new URL("../../runtime/world/schema/register.ts", import.meta.url), "utf8");

/** The errors in entity code, in a program whose generated code has registered `members`. */
function errorsIn(members: string, code: string) {
  const text = `${REGISTER} export interface Register { ${members} } declare const data: WorldPlayerData; ${code}`;
  const options = { strict: true, lib: ["lib.es5.d.ts"], types: [] };
  const host = ts.createCompilerHost(options);
  const { readFile } = host;
  host.readFile = (name) => (name === "game.ts" ? text : readFile(name));
  const program = ts.createProgram(["game.ts"], options, host);
  return program.getSemanticDiagnostics(program.getSourceFile("game.ts")).map(({ code }) => code);
}

const TWO = `"data:a": { name: string }; "data:b": { seat: number };`;
const NO_SUCH_MEMBER = 2339;

test("with two schemas, entity code has the members of each, and no others", () => {
  const code = "data.name.trim(); data.seat.toFixed(); data.nmae;";
  expect(errorsIn(TWO, code)).toEqual([NO_SUCH_MEMBER]);
});

test.each([
  ["alone", ""],
  ["beside another schema", `"data:b": { seat: number };`],
])("a PlayerData that is a union can be narrowed with `in`, and must be, %s", (_, other) => {
  const members = `"data:a": { name: string } | { guest: number }; ${other}`;
  const code = `"name" in data ? data.name.trim() : data.guest.toFixed(); data.name;`;
  expect(errorsIn(members, code)).toEqual([NO_SUCH_MEMBER]);
});
