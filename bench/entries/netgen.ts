import { measureCapacity } from "../measure/capacity.js";
import { measureFrame } from "../measure/frame.js";
import { measureInputs } from "../measure/inputs.js";
import { runSteps } from "../measure/steps.js";
import { measureValueCost } from "../measure/value-cost.js";
import { netgen } from "../sides/netgen.js";
import { serve } from "./serve.js";

await serve(netgen, {
  frame: (job) => runSteps(measureFrame(job))[0]!,
  valueCost: measureValueCost,
  capacity: measureCapacity,
  inputs: measureInputs,
});
