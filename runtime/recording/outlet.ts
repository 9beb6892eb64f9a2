/** Where a recording goes: a Node write stream, the writer of a web stream, or any object like them. */
export interface RecordingSink {
  /**
   * Takes the next bytes, and may keep them. It fails by throwing. If it returns a promise, the bytes count as waiting
   * until that settles. It is called again without waiting, so a slow sink must keep the order itself.
   */
  write(bytes: Uint8Array): unknown;
}

interface NodeStream {
  readonly writableLength: number;
  write(bytes: Uint8Array, done: (error?: Error | null) => void): unknown;
  on(event: "error", listener: (error: Error) => void): unknown;
}

function isNodeStream(sink: object): sink is NodeStream {
  return "writableLength" in sink && "on" in sink;
}

/** Writes to a sink, and watches it for failure and for a backlog. */
export class Outlet {
  bytesWritten: number = 0;
  private promisedBytes: number = 0;

  constructor(
    private readonly sink: RecordingSink,
    private readonly maxBufferedBytes: number,
    /** Takes the failures that come later than their `write`. */
    private readonly fail: (error: unknown) => void,
  ) {
    // With no listener, a full disk would end the process.
    if (isNodeStream(sink)) sink.on("error", fail);
  }

  /** Only what waits already counts against the limit, so a state that is larger than the limit can still go. */
  write(bytes: Uint8Array): void {
    const { sink, fail } = this;
    const waiting = isNodeStream(sink) ? sink.writableLength : this.promisedBytes;
    if (waiting > this.maxBufferedBytes) {
      throw new Error(`the sink has stalled with ${waiting} bytes waiting (maxBufferedBytes)`);
    }
    // A stream that has been destroyed tells the callback alone.
    const result = isNodeStream(sink) ? sink.write(bytes, (error) => error && fail(error)) : sink.write(bytes);
    const { length } = bytes;
    this.bytesWritten += length;
    if (typeof (result as PromiseLike<unknown> | undefined)?.then !== "function") return;
    this.promisedBytes += length;
    (result as PromiseLike<unknown>).then(() => (this.promisedBytes -= length), fail);
  }
}
