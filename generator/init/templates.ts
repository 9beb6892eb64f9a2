/** A game that `netgen init` can write. */
export interface Template {
  /** Beside this file. */
  readonly folder: string;
  /** What `npm start` needs besides netgen. */
  readonly libraries: readonly string[];
  /** What only development and the build need. */
  readonly tools: readonly string[];
  /** For each package that has an install script, whether pnpm may run it. */
  readonly installScripts: readonly string[];
}

const starter: Template = {
  folder: "template",
  libraries: ["sirv", "tsx"],
  tools: ["@types/node", "typescript", "vite", "vitest"],
  installScripts: ["esbuild: true"],
};

const COLYSEUS = ["core", "redis-driver", "redis-presence", "schema", "ws-transport"].map(
  (name) => `@colyseus/${name}`,
);

const matches: Template = {
  folder: "template-matches",
  libraries: [...COLYSEUS, "redis", ...starter.libraries],
  tools: ["@colyseus/sdk", "@types/react", "@types/react-dom", "react", "react-dom", ...starter.tools].sort(),
  installScripts: [...starter.installScripts, "msgpackr-extract: false"],
};

export const TEMPLATES = { starter, matches };
export type TemplateName = keyof typeof TEMPLATES;
