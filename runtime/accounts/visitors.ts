import { createHash } from "node:crypto";
import { RequestError } from "../world/errors.js";
import { isVisitorSecret } from "./visitor-secret.js";

/** Someone who plays with no name and no password. */
export interface Visitor {
  /** The same for each visit with the same secret. The secret cannot be found from it, so it may be stored and shown. */
  readonly id: string;
}

/** An `admit` that lets in every page that brings a {@link visitorSecret}. Use it with `identify: (visitor) => visitor.id`. */
export function admitVisitor(data: unknown): Visitor {
  if (!isVisitorSecret(data)) throw new RequestError("Connect with `data: visitorSecret(sessionStorage)`.");
  return { id: `visitor-${createHash("sha256").update(data).digest("hex").slice(0, 32)}` };
}
