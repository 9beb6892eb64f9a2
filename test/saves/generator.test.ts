import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadEntity, loadWorld, saveEntity, saveWorld } from "netgen/saves";
import { expect, test } from "vitest";
import { protocolHash } from "../../generator/emit/hash.js";
import { formatSaveReport, inspectSave, looksLikeSave, openSave } from "../../generator/inspect/save-report.js";
import { IMPORTS, REPOSITORY, errorsOf, modelAt, modelOf } from "../codegen/project.js";
import { Hero, Knight, Pilot, Vault } from "../fixtures/saves/schema/index.js";
import { spawnHeroes, startGame } from "./game.js";

const schema = (text: string) => ({ "schema/a.ts": `${IMPORTS}\nimport { saved } from "netgen";\n${text}` });
const golden = (name: string) => readFileSync(join(REPOSITORY, `test/fixtures/saves/format-1-${name}.json`));

test("@saved, was and save leave the wire's hash alone", () => {
  const plain = `@struct() export class S { @sync() n = 0 }
    @entity() export class A extends Entity { @sync() x = 0; @sync() s = new S(); @sync() all: S[] = [] }`;
  const marked = `@struct({ was: "R" }) export class S { @sync({ was: "m" }) n = 0; @saved() k = "" }
    @entity({ was: "B", save: false }) export class A extends Entity {
      @saved() log: string[] = []; @sync({ save: false }) x = 0; @sync() s = new S(); @sync() all: S[] = [] }`;
  expect(protocolHash(modelOf(schema(marked)))).toBe(protocolHash(modelOf(schema(plain))));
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

/** The game that the golden files hold. They were written once, and must load for good. */
function goldenGame() {
  const game = startGame({ seed: 7, admit: () => ({ name: "Ada" }) });
  const { server } = game;
  const { hero, other } = spawnHeroes(game);
  const { player } = game.connect();
  other.parent = hero;
  server.spawnController(Pilot, player, hero);
  server.spawn(Knight).sleep();
  server.setVisible(player, server.spawn(Vault), true);
  player.setInterest({ around: hero, radius: 5, margin: 1 });
  game.step(3);
  return { world: saveWorld(server), entity: saveEntity(hero) };
}

test("the golden files of format 1 load, and hold what their game had", () => {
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
  expect(goldenGame().entity.entities[1]!.fields).toEqual(openSave(golden("entity")).entities[1]!.fields);
});

test("inspect tells what a later schema would drop and refuse, with a BOM and CRLF too", () => {
  const bytes = Buffer.from(`\uFEFF${golden("world").toString().replaceAll("\n", "\r\n")}`);
  expect(looksLikeSave(bytes)).toBe(true);
  const report = inspectSave(openSave(bytes), modelAt(join(REPOSITORY, "test/fixtures/saves-later")));
  expect(report.dropped).toEqual(expect.arrayContaining(["Vault", "Hero.purse.pin", "Hero.gems[].finder"]));
  expect(report.refused).toEqual([expect.stringMatching(/^Hero#1.mood is "angry"/)]);
  expect(formatSaveReport(report)).toMatch(/Entities: 6. Players: 1.[^]*Refused:[^]*does not load/);
  expect(() => openSave(Buffer.from(golden("world").toString(), "utf16le"))).toThrow("UTF-8");
});
