/** Why a file cannot be played or inspected. */
export class RecordingError extends Error {
  override readonly name: string = "RecordingError";

  constructor(
    /**
     * `foreign`: not a recording. `damaged`: a checksum or the structure is wrong. `version`: of a format or wire
     * version that this netgen does not have. `schema`: of a schema that does not fit the client's. `empty`: it ends
     * before its first state.
     */
    readonly code: "foreign" | "damaged" | "version" | "schema" | "empty",
    message: string,
  ) {
    super(message);
  }
}

export function damaged(cause: string): RecordingError {
  return new RecordingError("damaged", `The recording is damaged: ${cause}.`);
}

/** Text from a file, without the characters that would steer a terminal or reorder a line. */
export function printable(text: string): string {
  return text.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, "\ufffd");
}
