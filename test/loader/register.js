/** `node --import` this to run the repository's TypeScript. Unlike tsx it does not rename each closure that is made. */
import { register } from "node:module";
import process from "node:process";

process.setSourceMapsEnabled(true);
register("./hooks.js", import.meta.url);
