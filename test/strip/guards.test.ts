import { beforeAll, expect, test } from "vitest";
import { NETGEN, createGame, run } from "./project.js";

/** Bodies of a method. A client must lose each S, and log each P exactly as it does without the plugin. */
const GUARDED = [
  "if (this.world.server) log(S); else log(P);",
  "if (!this.world.server) log(P); else if (yes) log(S);",
  "log(P); if (!this.world.server) return; log(S);",
  "if (this.world.server === null) { log(P); return; } log(S);",
  "if (this.world.server != null) log(S);",
  "if (no || !this.world.server) return log(P); log(S);",
  "if (!this.world.server) throw new Error(P); log(S);",
  "if (log(P) && this.world.server && log(S)) log(S);",
  "this.world.server && log(S); !this.world.server || log(S); log(this.world.server ?? P);",
  "log(this.world.server ? S : P); log(!this.world.server ? P : S);",
  "log(this.world.server?.entity(S.length)?.toString().concat(S));",
  "this.world.server!.entity(S.length);",
  "for (const each of [1, 2]) { log(P); if (!this.world.server) continue; log(S); }",
  "switch (yes) { case true: if (!this.world.server) break; log(S); default: log(P); }",
  "while (this.world.server) log(S);",
  "const { server } = this.world; if (server !== null) log(S);",
  "const { world: { server: host } } = this; if (host) log(S);",
  "const { world } = this; const isServer = Boolean(world.server); if (isServer) log(S);",
  "let isClient = !this.world.server; if (isClient) return; log(S);",
  'if (this.world["server"]) log(S);',
  "if (this.isServer) log(S); if (this.hasAuthority()) log(S); if (this.cached) log(S);",
  "if (isServer(this.world)) log(S);",
  "((server: Authority | null) => server && log(S))(this.world.server);",
  "if (this.world.sender) log(S); if (this.world.isLoading) log(S);",
  "for (const other of [this]) if (other.parent?.world.server) log(S);",
  "log(early()); if (!this.world.server) return; log(late()); function early() { return P; } function late() { return S; }",
  "if (this.world.server) { var hoisted: unknown = S; } log(hoisted);",
  "if (yes) if (this.world.server) log(S); else log(P); else log(0);",
  "log(P)\nif (this.world.server) log(S)\n;[1].forEach(log)",
];

/** These only look like guards. */
const UNGUARDED = [
  "if (this.world.server || yes) log(P);",
  "if (!this.world.server && no) return; log(P);",
  "if (this.world.server !== undefined) log(P);",
  "if (this.parent?.world.server !== null) log(P);",
  'const world = { server: "eu" }; if (world.server) log(P);',
  "const isServer = yes; if (isServer) log(P);",
  "let isServer = !!this.world.server; isServer ||= yes; if (isServer) log(P);",
  "let isServer = !!this.world.server; [isServer] = [yes]; if (isServer) log(P);",
  "const { server = 1 } = { ...this.world, server: undefined }; if (server) log(P);",
  "if (this.decides) log(P);",
  "if (later(this.world) as unknown) log(P);",
  "if (no) { if (!this.world.server) return; } log(P);",
  "found: { if (!this.world.server) break found; } log(P);",
  "try { if (!this.world.server) throw 1; } catch {} log(P);",
  "[1].forEach(() => { if (!this.world.server) return; }); log(P);",
  "log(this.world.server ?? P); log((this.world.server?.tick ?? 1) && P);",
];

const BODIES = [...GUARDED, ...UNGUARDED];
const plant = (body: string, index: number) =>
  body.replace(/\bS\b/g, `"SECRET_${index}_"`).replace(/\bP\b/g, `"PUBLIC_${index}_"`);

const FILES = {
  "schema/probe.ts": `${NETGEN}
    import { isServer, later, log, no, yes } from "../src/tools.js";
    export abstract class Base extends Entity {
      private readonly cached = !!this.world.server;
      get isServer() { return this.world.server !== null; }
      get decides() { return this.world.server !== null; }
      hasAuthority() { return !!this.world.server; }
      ${BODIES.map((body, index) => `case${index}(): unknown { ${plant(body, index)} }`).join("\n")}
    }
    @entity() export class Probe extends Base { override get decides() { return yes; } }`,
  "src/tools.ts": `import type { World } from "netgen";
    export const lines: unknown[] = [];
    export const log = (line: unknown) => lines.push(line);
    export const [yes, no] = [lines.length === 0, lines.length > 0];
    export function isServer(world: World) { return world.server !== null; }
    export const later = async (world: World) => world.server !== null;`,
  "src/page.ts": `export { createClient } from "../generated/index.js";
    export { Probe } from "../schema/probe.js";
    export { lines } from "./tools.js";`,
};

let stripped: Awaited<ReturnType<typeof run>>;
let whole: typeof stripped;

beforeAll(async () => {
  const root = createGame(FILES);
  [stripped, whole] = [await run(root), await run(root, { plugins: [] })];
});

function outcome({ exports: { Probe, createClient, lines } }: typeof stripped, index: number) {
  const probe = Object.create(Probe.prototype, { world: { value: createClient() }, parent: { value: null } });
  try {
    probe[`case${index}`]();
  } catch (error) {
    lines.push(String(error));
  }
  return lines.splice(0);
}

test.each(GUARDED.map((body, index) => [body, index] as const))(
  "a page loses the server's side of `%s`",
  (_body, index) => {
    expect(whole.text).toContain(`SECRET_${index}_`);
    expect(stripped.text.includes(`SECRET_${index}_`)).toBe(false);
    expect(outcome(stripped, index)).toEqual(outcome(whole, index));
  },
);

test.each(UNGUARDED.map((body, index) => [body, GUARDED.length + index] as const))(
  "a client still runs `%s`",
  (_body, index) => {
    expect(outcome(stripped, index)).toContain(`PUBLIC_${index}_`);
  },
);
