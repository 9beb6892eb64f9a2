/** Why a save cannot be loaded. The world is as it was before the attempt. */
export class SaveError extends Error {
  override readonly name: string = "SaveError";

  constructor(
    /** Where in the save, as in `Hero#3.bag[2].kind` or `entities[7].id`. */
    readonly path: string,
    problem: string,
    options?: { readonly cause?: unknown },
  ) {
    super(`${path} ${problem}`, options);
  }
}

/** A value of a save, short enough for a message. */
export function excerpt(value: unknown): string {
  if (value === undefined) return "missing";
  if (Array.isArray(value)) return "a list";
  if (typeof value !== "object" || value === null) {
    const text = typeof value === "string" ? JSON.stringify(value) : String(value);
    return text.length > 60 ? `${text.slice(0, 57)}...` : text;
  }
  const [first] = Object.entries(value);
  if (first?.[0] === "$enum") return String(first[1]).slice(0, 60);
  return first && /^\$[a-z]+$/.test(first[0]) && !["$class", "$names"].includes(first[0])
    ? `{ ${first[0]}: ${excerpt(first[1])} }`
    : "an object";
}
