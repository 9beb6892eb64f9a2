import { isLargeSnapshot } from "../../store/paged.js";
import { type Blob, type Rows, sameBlob } from "../../store/rows.js";
import type { EntityType, FieldInfo } from "../../world/schema/protocol.js";

/** Whether a `LargeField` can stand for a field. Its value must follow from its words and blobs alone. */
export function isLarge(type: EntityType, { words, exact }: FieldInfo, rows: Rows, row: number): boolean {
  const isInside = (word: number): boolean => word >= words[0] && word < words[1];
  return (
    type.codec.blobs.some((word) => isInside(word) && isLargeSnapshot(rows.blobs.get(row + word))) &&
    exact[0] === exact[1] &&
    !type.references.some(isInside) &&
    !type.plainReferences?.some(({ word }) => isInside(word))
  );
}

/** Stands for a copy of a large field. It holds the snapshot, and makes the copy only if game code is to get it. */
export class LargeField {
  constructor(
    /** The field's words, with each blob in the place of its word. */
    private readonly parts: readonly (number | Blob)[],
    readonly copy: () => unknown,
  ) {}

  equals(other: LargeField): boolean {
    return sameBlob(this.parts, other.parts, false);
  }
}

/** A field's value for game code. */
export function copyOf(value: unknown): unknown {
  return value instanceof LargeField ? value.copy() : value;
}
