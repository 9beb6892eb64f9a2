import { netgen } from "netgen/vite";

// A page that imports a `serverOnly` module fails the build.
export default { plugins: [netgen({ server: "src/server/host.ts", serverOnly: ["src/server/**", "src/start.ts"] })] };
