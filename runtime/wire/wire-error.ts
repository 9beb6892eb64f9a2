/** Bytes that no honest peer sends. Whoever catches it drops the connection that they came from. */
export class WireError extends Error {
  override readonly name: string = "WireError";
}
