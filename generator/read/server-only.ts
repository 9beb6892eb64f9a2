import { ts } from "ts-morph";
import type { MarkerName } from "./options.js";
import type { Problems } from "./problems.js";
import { plainName } from "./symbols.js";

/** The hooks that every client calls, whatever it predicts. */
const CLIENT_HOOKS = ["onConstructed", "onLateConstructed", "onDestroy", "onHidden"];

interface Use {
  readonly subject: string;
  readonly isCalled: boolean;
  /** The member's other marker. */
  readonly marker: MarkerName | undefined;
}

/** Reports a `@serverOnly()` on something that a client needs. The model has no trace of this marker. */
export function checkServerOnly(decorator: ts.Decorator, { subject, isCalled, marker }: Use, problems: Problems): void {
  const { parent } = decorator;
  const guard = "Remove @serverOnly, and put the server's part under `if (this.world.server)`.";
  const refuse = (cause: string, cure: string): void => problems.report(decorator, cause, cure);
  if (!isCalled) {
    refuse(`@serverOnly on ${subject} is not called.`, "Write `@serverOnly()`.");
  } else if (!ts.isClassElement(parent)) {
    refuse(`${subject} has @serverOnly, which is for members.`, "Mark a field, a method or an accessor.");
  } else if (marker === "sync") {
    refuse(`${subject} has @serverOnly, but @sync sends it to clients.`, "Keep one of them. @saved() is never sent.");
  } else if (marker === "rpc" || (ts.isMethodDeclaration(parent) && CLIENT_HOOKS.includes(plainName(parent) ?? ""))) {
    refuse(`${subject} has @serverOnly, but clients run it.`, guard);
  }
}
