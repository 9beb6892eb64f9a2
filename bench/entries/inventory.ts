import { measureInventory } from "../inventory/measure.js";

process.send!(measureInventory(), () => process.exit(0));
