import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, inject, test } from "vitest";
import { npx, run } from "../projects.js";

const { scratch, clone } = inject("packed");
const managers = join(scratch, "managers");
const program = (name: string) => join(managers, "node_modules/.bin", name);

beforeAll(async () => {
  mkdirSync(managers);
  writeFileSync(join(managers, "package.json"), "{}");
  await run(managers, "npm", "install", "pnpm@12", "@yarnpkg/cli-dist@4");
});

async function init(name: string): Promise<string> {
  await npx(clone, "netgen", "init", join(scratch, name));
  return join(scratch, name);
}

test("pnpm installs the game from init, which type-checks and passes its test", async () => {
  const game = await init("by-pnpm");
  await run(game, program("pnpm"), "install");
  expect(await run(game, program("pnpm"), "run", "typecheck")).toContain("Updated generated");
  expect(await run(game, program("pnpm"), "test")).toMatch(/Tests +1 passed/);
});

test("under Yarn's Plug'n'Play it does too, with a constant from a workspace", async () => {
  const game = await init("by-yarn");
  const edit = (name: string, change: (text: string) => string) =>
    writeFileSync(join(game, name), change(readFileSync(join(game, name), "utf8")));
  mkdirSync(join(game, "rules"));
  writeFileSync(
    join(game, "rules/package.json"),
    JSON.stringify({ name: "@game/rules", type: "module", types: "index.ts", main: "index.ts" }),
  );
  writeFileSync(join(game, "rules/index.ts"), "export const MAX_LIVES = 4321;");
  edit("package.json", (text) => {
    const manifest = JSON.parse(text);
    manifest.dependencies["@game/rules"] = "workspace:*";
    return JSON.stringify({ ...manifest, workspaces: ["rules"] });
  });
  edit("schema/avatar.ts", (text) => {
    const field = "  @sync({ min: 0, max: MAX_LIVES, step: 1 }) lives = 3;\n";
    return `import { MAX_LIVES } from "@game/rules";\n${text.replace("  move(", `${field}  move(`)}`;
  });
  const registry = (await run(game, "npm", "config", "get", "registry")).trim();
  const settings = { npmRegistryServer: registry, enableTelemetry: false, enableImmutableInstalls: false };
  writeFileSync(join(game, ".yarnrc.yml"), JSON.stringify(settings));

  await run(game, program("yarn"), "install");
  expect(existsSync(join(game, "node_modules/netgen"))).toBe(false);
  expect(await run(game, program("yarn"), "run", "typecheck")).toContain("Updated generated");
  expect(readFileSync(join(game, "generated/avatar.ts"), "utf8")).toContain("4321");
  expect(await run(game, program("yarn"), "test")).toMatch(/Tests +1 passed/);
});
