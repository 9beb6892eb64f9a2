import { afterEach, expect, test, vi } from "vitest";
import { Move } from "../../runtime/moves/move.js";
import { Roster } from "../../runtime/saves/characters/roster.js";
import { Lease } from "../../runtime/saves/lease.js";
import { SaveSlot } from "../../runtime/saves/save-slot.js";
import { Saver } from "../../runtime/saves/saver.js";
import { Counts } from "../model/counts.js";
import { Story } from "./simulation/story.js";

/** For a sabotage, which reaches into private methods. */
const insides = (type: { prototype: object }) => type.prototype as Record<string, (...args: unknown[]) => unknown>;

afterEach(() => void vi.restoreAllMocks());

/** The faults of the first run that has one of this kind. */
async function findFault(kind: RegExp, hasMoves = false) {
  for (let seed = 1; seed <= 30; seed++) {
    const fault = (await new Story(seed, new Counts(), hasMoves).play()).find((each) => kind.test(each));
    if (fault) return fault;
  }
  return undefined;
}

test.each([1, 2, 3, 4, 5])("gold is conserved and no confirmed save is lost in run %i", async (seed) => {
  expect(await new Story(seed).play()).toEqual([]);
});

test("with moves that fail at any step, gold is conserved, and whoever stays keeps what they had", async () => {
  const counts = new Counts();
  for (const seed of [1, 2, 3, 4, 5]) expect(await new Story(seed, counts, true).play()).toEqual([]);
  expect(counts.of("characters that came back from the destination")).toBeGreaterThan(5);
  expect(counts.of("moves that arrived, with the mishap: none")).toBeGreaterThan(5);
});

test("children are the same entities after a destination has crashed and lost their class", async () => {
  expect(await new Story(336, new Counts(), true).play()).toEqual([]);
});

test("the trips notice a failure that is told before the character is back", async () => {
  vi.spyOn(insides(Move), "awaitCharacter").mockImplementation(function (this: Move) {
    this["stay"]();
  });
  expect(await findFault(/has stayed without their pawn/, true)).toBeDefined();
});

test("the trips notice a player who leaves before they have arrived", async () => {
  vi.spyOn(insides(Move), "lend").mockImplementation(function (this: Move) {
    this["leave"]();
  });
  expect(await findFault(/is said to have arrived/, true)).toBeDefined();
});

test("the ledger notices a lease that lets a second holder in", async () => {
  vi.spyOn(insides(Lease), "isOver").mockReturnValue(true);
  expect(await new Story(5).play()).toContainEqual(expect.stringContaining("although nothing failed"));
});

test("the ledger notices a holder that writes on after it has lost its lease", async () => {
  vi.spyOn(Lease.prototype, "renew").mockResolvedValue();
  vi.spyOn(insides(SaveSlot), "replaceable").mockImplementation(function (this: SaveSlot) {
    return this.store.get(this.key);
  });
  expect(await findFault(/A confirmed save is lost/)).toBeDefined();
});

test("the ledger notices a character's key that is written before its world's save", async () => {
  vi.spyOn(insides(Roster), "commitAndFree").mockImplementation(async function (this: Roster, visit: unknown) {
    await this["persevere"](() => this["free"](visit))
      .then(() => this["saver"].saveSoon())
      .catch(() => {});
  });
  expect(await findFault(/Gold is not conserved/)).toBeDefined();
});

test("the ledger notices players who hear of a match's end before it is stored", async () => {
  vi.spyOn(Saver.prototype, "retire").mockResolvedValue();
  expect(await findFault(/A confirmed save is lost|is back after its end/)).toBeDefined();
});

test("the ledger notices a next match that forgets the characters of a crashed end", async () => {
  const { add } = Roster.prototype;
  vi.spyOn(Roster.prototype, "add").mockImplementation(function (this: Roster, character) {
    return character.departed && this["slot"].key === "arena" ? (undefined as never) : add.call(this, character);
  });
  expect(await findFault(/Gold is not conserved|A confirmed save is lost|Only one of/)).toBeDefined();
});
