import { chmodSync, mkdtempSync, readFileSync, readdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { folderStore, persist } from "netgen/saves";
import { expect, inject, test } from "vitest";
import { startGame } from "../scenes/saves.js";
import { AWKWARD_KEYS, checkStoreRules } from "./store-rules.js";

const newFolder = () => mkdtempSync(join(inject("scratch"), "saves "));

test("a folder swaps atomically, also for writers that know nothing of each other", async () => {
  const [folder, links] = [newFolder(), newFolder()];
  // Under different paths, the stores of one process do not take turns.
  const paths = ["a", "b", "c", "d"].map((name) => join(links, name));
  for (const path of paths) symlinkSync(folder, path);
  await checkStoreRules(paths.map((path) => folderStore(path)));
  expect(readdirSync(join(folder, ".drafts"))).toEqual([]);
});

test("of two writes that overlap, the later wins", async () => {
  const store = folderStore(newFolder());
  const [, , text] = await Promise.all([
    store.set("Ada", "older".repeat(1e5)),
    store.set("Ada", "newer"),
    store.get("Ada"),
  ]);
  expect(text).toBe("newer");
});

test("each key has a file of its own, inside the folder, that every file system allows", async () => {
  const folder = newFolder();
  const keys = [...AWKWARD_KEYS, "\ud800", "\udc00", "", "\0"];
  for (const key of keys) await folderStore(join(folder, "in")).set(key, "text");
  const names = readdirSync(join(folder, "in")).filter((name) => name !== ".drafts");
  expect([readdirSync(folder), new Set(names.map((name) => name.toLowerCase())).size]).toEqual([["in"], keys.length]);
  expect(names.filter((name) => !/^[\w.%+!'()~-]{1,130}$/.test(name) || /^(con|nul)\./i.test(name))).toEqual([]);
});

test.each(["Town", "con", "x".repeat(200), "zone:1"])(
  "the key %s keeps the file that it had in save format 1",
  async (key) => {
    const folder = newFolder();
    const path = join(folder, `${encodeURIComponent(key)}.json`);
    writeFileSync(path, "old");
    expect(await folderStore(folder).swap(key, "old", "new")).toBe(true);
    expect([readFileSync(path, "utf8"), await folderStore(folder).get(key)]).toEqual(["new", "new"]);
  },
);

test("files are private, and keep a mode that someone has chosen", async () => {
  const folder = join(newFolder(), "saves");
  const modes = () =>
    ["", "k.json", "k.json.previous"].map((name) => (statSync(join(folder, name)).mode & 0o777).toString(8));
  const store = folderStore(folder);
  await store.set("k", "first");
  for (const [given, kept] of [
    ["644", "600"],
    ["640", "640"],
  ]) {
    chmodSync(join(folder, "k.json"), given);
    await store.set("k", given);
    expect(modes()).toEqual(["700", kept, kept]);
  }
});

test("a folder that cannot be written stops the start", async () => {
  const folder = newFolder();
  // A mode would not stop root.
  writeFileSync(join(folder, ".drafts"), "");
  await expect(persist(startGame().server, { store: folderStore(folder) })).rejects.toThrow(
    /Cannot write .* Give folderStore a folder/,
  );
});

test.each([
  ["world.json", '{"netgen":"wor', "copy the save before it, FILE.previous, over it"],
  ["world.json", '{"netgen":"world","format":3}', "The file is FILE, and has not been changed."],
  ["world.lease.json", "", "Delete FILE,"],
  ["world.lease.json", "[]", "Delete FILE,"],
])("%s that holds %j is refused with its path and a cure", async (name, text, cure) => {
  const folder = newFolder();
  const file = join(folder, name);
  for (const path of [file, `${file}.previous`]) writeFileSync(path, text);
  await expect(persist(startGame().server, { store: folderStore(folder) })).rejects.toMatchObject({
    name: "SaveError",
    message: expect.stringContaining(cure.replace("FILE", file)),
  });
  expect(readFileSync(file, "utf8")).toBe(text);
});
