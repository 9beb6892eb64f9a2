import { expect, test } from "vitest";
import { IMPORTS, entityOf, errorsOf, descriptionOf } from "./project.js";

/** One class for each update. */
function schemaOf(updates: readonly string[]) {
  const classes = updates.map(
    (update, index) =>
      `@entity() export class Hero${index} extends Base { update() { const { world } = this; ${update} } }`,
  );
  const shared = `
    import { roll } from "../dice.js";
    @entity() export class Spark extends Entity { onConstructed() { this.world.random(); } }
    export abstract class Base extends Pawn {
      hp = 0;
      get isServer() { return this.world.server !== null; }
      hurt() { if (this.world.server) this.hp--; }
      loot(): void { if (roll(this) < 0.5) this.loot(); }
      @request() open() { this.world.random(); }
    }`;
  return {
    "dice.ts": `import type { Entity } from "netgen"; export const roll = ({ world }: Entity) => world.random();`,
    "schema/index.ts": [IMPORTS + shared.replaceAll("\n", ""), ...classes].join("\n"),
  };
}

const SECRET = [
  "if (world.server) world.random();",
  "if (this.hp > 0 && world.server != null) world.random();",
  "if (!world.server || this.hp > 0) return; world.random();",
  "if (world.server === null) this.hp++; else world.random();",
  "const { server } = world; for (;;) { if (!server) break; world.random(); }",
  "const server = world.server; this.hp = server ? server.random() : 0;",
  "this.isServer && world.random();",
  "if (Boolean(world.server)) world.random();",
  "let isClient = world.server == undefined; if (!isClient) world.random();",
  "world.server?.spawn(Spark, () => world.random());",
  "if (world.server?.players.length) [1].forEach(() => world.random());",
];

const PREDICTED_LATE = [
  "this.hurt(); world.random();",
  "this.hurt(); this.loot();",
  "this.hurt(); world.spawn(Spark);",
  "const { random } = world; this.hurt(); random();",
  "if (world.server || this.isMine) world.random();",
  "if (!world.server) this.hp++; world.random();",
  "for (let i = 0; i < 8; i++) { world.random(); this.hurt(); }",
  "[1, 2].forEach(() => { roll(this); this.hurt(); });",
  "const spread = () => world.random(); this.hurt(); spread();",
];

test("a class keeps its later draws public only if clients make one after a read of world.server", () => {
  const others = [
    "this.loot(); if (world.server) this.loot();",
    "this.hurt(); this.open();",
    "if (!world.server) world.random();",
  ];
  const updates = [...SECRET, ...others, ...PREDICTED_LATE];
  const schema = descriptionOf(schemaOf(updates));
  expect(updates.filter((_, index) => entityOf(schema, `Hero${index}`).server?.predictsLateDraws)).toEqual(
    PREDICTED_LATE,
  );
});

test("a secret draw beside such a draw is an error that names both", () => {
  const errors = errorsOf(schemaOf(SECRET.map((update) => `this.hurt(); roll(this); ${update}`)));
  for (const index of SECRET.keys())
    expect(errors).toMatch(
      new RegExp(`index.ts:${index + 2}:.*could foresee this draw, because Hero${index} .* dice.ts:1`),
    );
  expect(errors).toContain("before the first read of `world.server`");
});
