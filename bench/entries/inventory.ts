import { measureInventory } from "../inventory/measure.js";

process.send!(measureInventory(Number(process.argv[2])), () => process.exit(0));
