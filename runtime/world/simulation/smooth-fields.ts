import { type Access, type Audience, admits } from "../../wire/access.js";
import type { EntityType } from "../schema/protocol.js";

type Drawn = Pick<EntityType, "view"> & { readonly fields: readonly { readonly audience: Audience }[] };

/** A view must not blend between a hidden field's default and its value, and so neither must a rewind. */
export function revealsSmoothField({ view, fields }: Drawn, before: Access, after: Access): boolean {
  const audiences = view?.parts.map(([, field]) => fields[field]!.audience) ?? [];
  return audiences.some((audience) => admits(audience, before) !== admits(audience, after));
}
