/** Small enough for the allocator to reuse its memory, where a larger one would get fresh pages each time. */
const SLAB_BYTES = 64 * 1024;

/** Cuts messages from larger buffers, since a buffer for each costs more. None is reused, because a link may keep it. */
export class Slab {
  private buffer: ArrayBuffer = new ArrayBuffer(0);
  private room: number = 0;
  private used: number = 0;

  copy(bytes: Uint8Array): Uint8Array {
    const copy = this.take(bytes.length);
    copy.set(bytes);
    return copy;
  }

  /** Returns zeros. */
  readonly take = (bytes: number): Uint8Array => {
    if (bytes > this.room - this.used) {
      this.buffer = new ArrayBuffer((this.room = Math.max(bytes, SLAB_BYTES)));
      this.used = 0;
    }
    this.used += bytes;
    return new Uint8Array(this.buffer, this.used - bytes, bytes);
  };
}
