import { readFileSync } from "node:fs";
import type { Link, LinkReceiver } from "netgen";

export const vectors = JSON.parse(readFileSync(new URL("../../docs/wire-vectors.json", import.meta.url), "utf8"));

export const bytesOf = (hex: string) => new Uint8Array(Buffer.from(hex, "hex"));
export const hexOf = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");

/** The end of a stream, whose other end is the test. */
export class ScriptedLink implements Link {
  readonly datagramBytes = 0;
  readonly bufferedBytes = 0;
  readonly sent: Uint8Array[] = [];
  private receiver!: LinkReceiver;

  listen(receiver: LinkReceiver) {
    this.receiver = receiver;
  }

  send(bytes: Uint8Array) {
    this.sent.push(bytes.slice());
  }

  close() {}

  deliver({ hex }: { hex: string }) {
    this.receiver.receive(bytesOf(hex));
  }

  /** What has been sent since the last call, as hex. */
  take() {
    return this.sent.splice(0).map(hexOf);
  }
}
