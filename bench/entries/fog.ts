import { measureFogTimes } from "../fog/measure.js";
import type { Plan } from "../plan.js";

process.send!(await measureFogTimes(JSON.parse(process.argv[2]!) as Plan), () => process.exit(0));
