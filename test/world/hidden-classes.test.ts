import { setFlagsFromString } from "node:v8";
import { expect, test } from "vitest";
import { protocol } from "../fixtures/broken-games/generated/index.js";

test("entity types and their codecs share a few hidden classes, and none is a dictionary", () => {
  setFlagsFromString("--allow-natives-syntax");
  const isFast = new Function("object", "return %HasFastProperties(object)");
  const isAlike = new Function("a", "b", "return %HaveSameMap(a, b)");
  expect(protocol.entities.length).toBeGreaterThan(20);
  for (const objects of [protocol.entities, protocol.entities.map((type) => type.codec)]) {
    expect(objects.filter((object) => !isFast(object)).length).toBe(0);
    const classes = new Set(objects.map((object) => objects.findIndex((other) => isAlike(object, other))));
    // With more, V8 stops telling them apart where a property is read.
    expect(classes.size).toBeLessThanOrEqual(4);
  }
});
