import { measureBridge } from "../releases/measure.js";

process.send!(measureBridge(Number(process.argv[2])), () => process.exit(0));
