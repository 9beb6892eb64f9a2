import { expect, test } from "vitest";
import { parseRelease } from "../../generator/diff/parse-release.js";
import { releaseOf, schemaJsonOf } from "./schemas.js";

const text = schemaJsonOf("release-2");
const parse = (contents) => parseRelease(Buffer.from(contents));
const edited = (changes) => JSON.stringify({ ...JSON.parse(text), ...changes });

test.each([
  ["a BOM and CRLF", `\uFEFF${text.replaceAll("\n", "\r\n")}`],
  ["other spacing", JSON.stringify(JSON.parse(text), null, "\t")],
  ["a key that netgen does not know", edited({ note: "release 2" })],
])("a schema.json with %s is the same release", (_, contents) => {
  expect(parse(contents)).toEqual(releaseOf("release-2"));
});

test("a schema.json that names no wire version has version 3", () => {
  expect(parse(edited({ wireVersion: undefined })).wireVersion).toBe(3);
});

test.each([
  ["is empty", "", /not JSON/],
  ["is cut short", text.slice(0, 900), /not JSON/],
  ["is UTF-16", Buffer.from(`\uFEFF${text}`, "utf16le"), /not JSON in UTF-8/],
  ["is null", "null", /not a schema.json/],
  ["is a JSON Schema", '{ "type": "object" }', /not a schema.json/],
  ["is a save", '{ "netgen": "world", "format": 3, "entities": [] }', /is a save/],
  ["is from a newer netgen", edited({ format: 2 }), /newer netgen/],
  ["has a changed range", text.replace('"max": 255', '"max": 256'), /damaged/],
  ["has no list of classes", edited({ entities: 5 }), /damaged/],
  ["has a damaged `was`", text.replace('"was": ["coins"]', '"was": 5'), /damaged/],
  ["has a damaged saved struct", text.replace('"name": "Ledger"', '"name": "Book"'), /damaged/],
])("a file that %s is refused", (_, contents, cause) => {
  expect(() => parse(contents)).toThrow(cause);
});
