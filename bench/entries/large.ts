import type { LargeJob } from "../large/figures.js";
import { measureLarge } from "../large/measure.js";

process.send!(measureLarge(JSON.parse(process.argv[2]!) as LargeJob), () => process.exit(0));
