import { expect, test } from "vitest";
import { formatDiff } from "../../generator/diff/format-report.js";
import { diffReleases } from "../../generator/diff/report.js";
import { releaseOf } from "./schemas.js";

const [first, second] = ["diff-1", "diff-2"].map(releaseOf);
const verdicts = (findings) => findings.map(({ verdict, path }) => `${verdict} ${path}`);

test("the report of a release reads well", async () => {
  const report = diffReleases(second, first);
  const text = formatDiff(report, "old.json").replace(/\b[0-9a-f]{16}\b/g, "HASH");
  await expect(`${text}\n`).toMatchFileSnapshot("__snapshots__/report.txt");
});

test.each(["diff-2", "release-2", "plain", "saves", "identity", "collections"])(
  "%s keeps all of itself, also when each value is tried",
  (fixture) => {
    const release = releaseOf(fixture);
    const report = diffReleases({ ...release, hash: "another" }, release);
    expect(report).toMatchObject({ ok: true, changes: [], likelyRenames: [], clients: [], saves: [], recordings: [] });
  },
);

test("a likely rename is pointed out, and one that has `was` is not", () => {
  expect(diffReleases(first, second).likelyRenames).toEqual([
    { from: "Forgetful.coins", to: "Forgetful.gold", cure: 'Give gold the option was: "coins".' },
  ]);
});

test("a class that may have been renamed is pointed out, and its saves are refused until forget names it", () => {
  const only = (...names) => ({
    ...first,
    hash: names[0],
    entities: names.map((name) => ({ ...first.entities.at(-1), name })),
  });
  const report = diffReleases(only("Slime", "Rock"), only("Ooze", "Rock"));
  expect(report.likelyRenames).toMatchObject([{ from: "Slime", to: "Ooze" }]);
  expect(verdicts(report.saves)).toEqual(["refused Slime"]);
  expect(diffReleases(only("Slime", "Rock"), only("Ooze", "Rock"), { forget: ["Slime"] }).ok).toBe(true);
});

test("another wire version refuses clients, and only a newer one refuses recordings", () => {
  const [older, newer] = [-1, 1].map((step) =>
    diffReleases({ ...first, wireVersion: first.wireVersion + step }, first),
  );
  expect([older.ok, verdicts(older.clients), older.saves, older.recordings]).toEqual([false, ["refused *"], [], []]);
  expect([verdicts(newer.clients), verdicts(newer.recordings)]).toEqual([["refused *"], ["refused *"]]);
});

test("the schema of another game is refused", () => {
  expect(verdicts(diffReleases(releaseOf("release-1"), first).recordings)).toEqual(["refused *"]);
});

test("a refusal that is allowed is still listed, and does not fail", () => {
  const report = diffReleases(second, first, { only: ["clients"], allow: ["Shop.sell", "Shop.buy.count"] });
  expect([report.ok, verdicts(report.clients).slice(0, 2)]).toEqual([
    true,
    ["allowed Shop.buy.count", "allowed Shop.sell"],
  ]);
});
