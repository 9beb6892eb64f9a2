import { netgen } from "netgen/vite";
import { defineConfig } from "vite";

export default defineConfig({
  // The plugin keeps server code out of the page. A page that imports a `serverOnly` module fails the build.
  plugins: [netgen({ server: "src/server.ts", keepWorld: true, serverOnly: ["src/{server,rules,start}.ts"] })],
});
