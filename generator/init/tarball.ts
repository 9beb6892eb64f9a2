import { gzipSync } from "node:zlib";

const BLOCK_BYTES = 512;

/** A ustar header. Times and owners are zero, so that the same files always give the same archive. */
function header(path: string, size: number): Buffer {
  const block = Buffer.alloc(BLOCK_BYTES);
  const octal = (value: number, offset: number, width: number): void =>
    void block.write(value.toString(8).padStart(width - 1, "0"), offset);
  const slash = path.lastIndexOf("/");
  block.write(path.slice(slash + 1), 0, 100);
  octal(0o644, 100, 8);
  octal(0, 108, 8);
  octal(0, 116, 8);
  octal(size, 124, 12);
  octal(0, 136, 12);
  block.write("0", 156);
  block.write("ustar\x0000", 257);
  block.write(path.slice(0, slash), 345, 155);
  // The checksum counts its own field as spaces.
  block.fill(" ", 148, 156);
  const checksum = block.reduce((sum, byte) => sum + byte, 0);
  block[154] = 0;
  octal(checksum, 148, 7);
  return block;
}

/** An archive that npm can install. Paths are relative to the package, with forward slashes. */
export function createTarball(files: ReadonlyMap<string, Uint8Array>): Uint8Array {
  const entries = [...files].flatMap(([path, bytes]) => [
    header(`package/${path}`, bytes.length),
    bytes,
    Buffer.alloc(-bytes.length & (BLOCK_BYTES - 1)),
  ]);
  return gzipSync(Buffer.concat([...entries, Buffer.alloc(2 * BLOCK_BYTES)]));
}
