const ROUNDS = 16;
/** The last word of a block keeps the two uses of the key apart. */
const FOR_DRAWS = 0;
const FOR_CLIENTS = 1;

/**
 * The 128 bits behind the random numbers that no client predicts. They are never sent, saved or recorded: a world that
 * is loaded after a crash would otherwise draw again what its players have already seen.
 */
export class SecretSeed {
  /** The seed of predicted draws, which clients are told. It says nothing about the key. */
  readonly publicSeed: number;
  private readonly key: Int32Array<ArrayBuffer> = new Int32Array(4);

  constructor(seed: number | undefined) {
    if (seed === undefined) crypto.getRandomValues(this.key);
    else new Float64Array(this.key.buffer)[0] = seed;
    this.publicSeed = chaskey(this.key, 0, 0, 0, FOR_CLIENTS);
  }

  word(tick: number, asker: number, draw: number): number {
    return chaskey(this.key, tick, asker, draw, FOR_DRAWS);
  }
}

/**
 * The first word of a block, enciphered with Chaskey-LTS. Every entity may draw in every tick, and a library's hash takes
 * about 30 times as long. Web Crypto is asynchronous, and a server may run in a page.
 */
export function chaskey(key: Int32Array, a: number, b: number, c: number, d: number): number {
  a ^= key[0]!;
  b ^= key[1]!;
  c ^= key[2]!;
  d ^= key[3]!;
  for (let round = 0; round < ROUNDS; round++) {
    a = (a + b) | 0;
    c = (c + d) | 0;
    b = rotate(b, 5) ^ a;
    d = rotate(d, 8) ^ c;
    a = (rotate(a, 16) + d) | 0;
    c = (c + b) | 0;
    d = rotate(d, 13) ^ a;
    b = rotate(b, 7) ^ c;
    c = rotate(c, 16);
  }
  return a ^ key[0]!;
}

function rotate(word: number, bits: number): number {
  return (word << bits) | (word >>> (32 - bits));
}
