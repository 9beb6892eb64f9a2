import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadEntity, loadWorld, saveWorld } from "netgen/saves";
import { expect, test } from "vitest";
import { formatSaveReport, inspectSave, looksLikeSave, openSave } from "../../generator/inspect/save-report.js";
import { IMPORTS, REPOSITORY, errorsOf, descriptionAt, descriptionOf } from "../codegen/project.js";
import { Hero, Pilot } from "../fixtures/saves/schema/index.js";
import { deploy, v1, v2 } from "./deploys.js";
import { startGame } from "../scenes/saves.js";

const schema = (text: string) => ({ "schema/a.ts": `${IMPORTS}\nimport { saved } from "netgen";\n${text}` });
const golden = (name: string) => readFileSync(join(REPOSITORY, `test/fixtures/saves/format-1-${name}.json`));

test("@saved, was and save leave the wire's hash alone", () => {
  const plain = `@struct() export class S { @sync() n = 0 }
    @entity() export class A extends Entity { @sync() x = 0; @sync() s = new S(); @sync() all: S[] = [] }`;
  const marked = `@struct({ was: "R" }) export class S { @sync({ was: "m" }) n = 0; @saved() k = "" }
    @entity({ was: "B", save: false }) export class A extends Entity {
      @saved() log: string[] = []; @sync({ save: false }) x = 0; @sync() s = new S(); @sync() all: S[] = [] }`;
  expect(descriptionOf(schema(marked)).hash).toBe(descriptionOf(schema(plain)).hash);
});

test("a saved syncable and an old name with two heirs are errors", () => {
  const errors = errorsOf(
    schema(`@entity({ was: "Old" }) export class A extends Entity {
      @saved() timer = new SyncTimer(); @sync({ was: "z" }) x = 0; @saved({ was: "z" }) y = 0 }
      @entity({ was: "Old" }) export class B extends Entity {}`),
  );
  for (const text of [
    "A.timer has @saved, but holds a syncable",
    'A.x and A.y both have was: "z"',
    'A and B both have was: "Old"',
  ])
    expect(errors).toContain(text);
});

test("members or classes that trade their names are errors, and a chain of renames is none", () => {
  const errors = errorsOf(
    schema(`@entity({ was: "B" }) export class A extends Entity {
      @sync({ was: "y" }) x = 0; @sync({ was: ["old", "z"] }) y = 0; @saved({ was: "x" }) z = 0 }
      @entity({ was: "A" }) export class B extends Entity {
      @sync({ was: "a" }) b = 0; @sync({ was: "b" }) c = 0; @sync({ was: "d" }) d = 0 }`),
  );
  expect(errors).toContain("A.x, A.y, A.z have each other's names in `was`");
  expect(errors).toContain("A, B have each other's names in `was`");
  expect(errors).not.toMatch(/B\.[bcd]/);
});

test("the first golden files of format 1 load, and hold what their game had", () => {
  const { server } = startGame();
  expect(loadWorld(server, openSave(golden("world"))).dropped).toEqual([]);
  const copy = loadEntity<Hero>(server, openSave(golden("entity"))).entity;
  for (const hero of [server.entities(Hero)[0]!, copy]) {
    expect([hero.experience, hero.ratio, hero.purse.pin, hero.ring!.isCursed]).toEqual([
      -(2n ** 63n),
      NaN,
      "1234",
      true,
    ]);
    expect([hero.friend === hero.children[0], hero.cooldown.isRunning, [...hero.portrait]]).toEqual([
      true,
      true,
      [0, 255, 128],
    ]);
  }
  expect([server.players[0]!.data, server.entities(Pilot)[0]!.pawn!.ownerId]).toEqual([{ name: "Ada" }, 1]);
});

test("inspect tells what a later schema would drop and refuse, with a BOM and CRLF too", () => {
  const bytes = Buffer.from(`\uFEFF${golden("world").toString().replaceAll("\n", "\r\n")}`);
  expect(looksLikeSave(bytes)).toBe(true);
  const report = inspectSave(openSave(bytes), descriptionAt(join(REPOSITORY, "test/fixtures/saves-later")));
  expect(report.dropped).toEqual(expect.arrayContaining(["Vault", "Hero.purse.pin", "Hero.gems[].finder"]));
  expect(report.refused).toContainEqual(expect.stringMatching(/^Hero#1.mood is "angry"/));
  expect(report.refused).toContainEqual(expect.stringMatching(/^Hero#1.x has no place.*forget: \["Hero.x"\]/));
  expect(formatSaveReport(report)).toMatch(/Entities: 6. Players: 1.[^]*Refused:[^]*does not load/);
  expect(() => openSave(Buffer.from(golden("world").toString(), "utf16le"))).toThrow("UTF-8");
});

test("inspect knows a rollback, and takes forget as a load does", () => {
  const first = v1.start();
  first.server.spawn(v1.Sign);
  const [older, newer] = [1, 2].map((n) => descriptionAt(join(REPOSITORY, `test/fixtures/deploy-${n}`)));
  expect(inspectSave(saveWorld(first.server), newer!).refused).toEqual([expect.stringContaining('was: "text"')]);
  const forget = ["Sign.text"];
  expect(inspectSave(saveWorld(first.server), newer!, forget)).toMatchObject({ format: 3, dropped: [], refused: [] });
  const report = inspectSave(saveWorld(deploy(v2, first, { forget }).server), older!);
  expect(formatSaveReport(report)).toMatch(/format 3[^]*Not in the game:\n {2}Sign.words\n\nIt loads/);
});
