/** Stands for a copy of a large field, which is made only if game code is to get it. `LargeFields` gives them out. */
export class LargeField {
  constructor(
    readonly copy: () => unknown,
    /** Gives undefined if only their copies can tell. */
    readonly equals: (other: LargeField) => boolean | undefined,
  ) {}
}

/** A field's value for game code. */
export function copyOf(value: unknown): unknown {
  return value instanceof LargeField ? value.copy() : value;
}
