/** record: header, the visible fields whole, and for the owner the exact values against zero */
import { type Access, STRANGER } from "../access.js";
import type { BitReader } from "../bits/bit-reader.js";
import type { BitWriter } from "../bits/bit-writer.js";

/** What a record says before the entity's fields. */
export interface RecordHeader {
  readonly typeIndex: number;
  readonly access: Access;
  readonly ownerId: number;
  readonly parentId: number;
  /** For the owner, the key of a spawn that could be predicted. Otherwise 0. */
  readonly spawnKey: number;
}

/** What both sides need to know to code a record's header. */
export interface RecordContext {
  readonly typeBits: number;
  /** The access of a stranger for whom no sync group has been switched. */
  readonly plainAccess: Access;
}

export function recordContext(typeCount: number, groups: readonly boolean[]): RecordContext {
  return { typeBits: 32 - Math.clz32(Math.max(typeCount - 1, 0)), plainAccess: { role: STRANGER, groups } };
}

export function writeRecordHeader(out: BitWriter, header: RecordHeader, context: RecordContext): void {
  const { access } = header;
  const plain = access === context.plainAccess && header.ownerId === 0 && header.parentId === 0;
  out.writeBits(header.typeIndex, context.typeBits);
  out.writeBoolean(plain);
  if (plain) return;
  out.writeCount(header.ownerId);
  out.writeCount(header.parentId);
  out.writeBoolean(access === context.plainAccess);
  if (access === context.plainAccess) return;
  out.writeBits(access.role, 3);
  for (const on of access.groups) out.writeBoolean(on);
  out.writeBoolean(header.spawnKey !== 0);
  if (header.spawnKey !== 0) out.writeBits(header.spawnKey, 32);
}

export function readRecordHeader(input: BitReader, context: RecordContext): RecordHeader {
  const typeIndex = input.readBits(context.typeBits);
  const plain = input.readBoolean();
  const ownerId = plain ? 0 : input.readCount();
  const parentId = plain ? 0 : input.readCount();
  if (plain || input.readBoolean()) return { typeIndex, access: context.plainAccess, ownerId, parentId, spawnKey: 0 };
  const access = { role: input.readBits(3), groups: context.plainAccess.groups.map(() => input.readBoolean()) };
  return { typeIndex, access, ownerId, parentId, spawnKey: input.readBoolean() ? input.readBits(32) : 0 };
}
