import { Entity, SyncList, entity, sync } from "netgen";
import type { u16 } from "netgen";

export const TILES = 256 * 256;
export const KEYS = 10_000;

@entity()
export class ByteMap extends Entity {
  @sync() tiles: Uint8Array = new Uint8Array(TILES);
}

@entity()
export class WordMap extends Entity {
  @sync() tiles: Uint16Array = new Uint16Array(TILES);
}

@entity()
export class Floors extends Entity {
  @sync() readonly floors: SyncList<Uint8Array> = new SyncList<Uint8Array>();
}

@entity()
export class Ledger extends Entity {
  @sync() stock: Record<string, u16> = {};
  @sync() prices: Map<string, u16> = new Map<string, u16>();
  @sync() units: { hp: u16; speed: number }[] = [];
}
