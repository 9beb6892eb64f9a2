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
