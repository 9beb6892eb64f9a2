import { netgen } from "netgen/vite";
import { defineConfig } from "vite";

export default defineConfig({ plugins: [netgen({ server: "src/server.ts", keepWorld: true })] });
