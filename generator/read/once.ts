import type { FieldModel } from "../model.js";
import type { MemberMark } from "./marks.js";
import type { Problems } from "./problems.js";

/** `members` are those of a class that is neither an input nor a base of one. */
export function refuseOnce(members: readonly MemberMark[], problems: Problems): void {
  for (const { options, optionsNode, subject } of members) {
    if (!options?.once) continue;
    const cause = `${subject} has the option once, but is not a field of an input.`;
    const cure =
      "Put once on a field of the struct that a HumanController takes. To tell clients of an event, use @rpc.";
    problems.report(optionsNode, cause, cure);
  }
}

/** Why a field cannot have `once: "sum"`, and the cure. Null if it can. */
export function faultOfSum({ type, initial }: Pick<FieldModel, "type" | "initial">): [string, string] | null {
  if (type.kind !== "integer" && type.kind !== "float" && type.kind !== "quantized")
    return ["its type is not a plain number", "Use a number field without angleBits for each axis, or use once: true."];
  const { min, max } = type.kind === "float" ? (type.range ?? { min: 0, max: 0 }) : type;
  const steps = type.kind === "quantized" ? min / type.step : 0;
  if (min > 0 || max < 0 || Math.abs(steps - Math.round(steps)) > 1e-6)
    return ["it cannot be 0", "Choose a range that holds 0, with a min that is a multiple of the step."];
  return initial === 0 ? null : ["it does not start at 0", "Give it the initializer 0."];
}
