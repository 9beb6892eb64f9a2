import { Lease, LeaseLost } from "../lease.js";
import { type HeldCharacter, type Holder, type WorldRecord, parseWorldRecord } from "../records.js";
import { SaveSlot } from "../save-slot.js";
import { freeCharacter, isBehind, isClaimed, nextText, readCharacter } from "./character-key.js";

/** How long another world's lease is remembered after the last login that waited for it. */
const MEMORY_MS = 600_000;

/** Another world, in which characters are that this one wants. */
interface OtherWorld {
  /** Kept from try to try, since a lease is over only when it has been seen to stand still. */
  readonly lease: Lease;
  readonly wanted: Set<string>;
  askedMs: number;
  rescue: Promise<boolean> | null;
}

/**
 * Gets characters for one world. A character's key names the world that holds it. The character is then what that
 * world's record says, or, if the record does not list it, what the key says.
 */
export class Claims {
  private readonly others: Map<string, OtherWorld> = new Map();

  constructor(
    private readonly slot: SaveSlot,
    /** Repeats an action until it succeeds or the world closes. */
    private readonly persevere: <T>(action: () => Promise<T>) => Promise<T>,
  ) {}

  /** Null if a world that may be running has the character. Call it only for one that this world does not list. */
  async tryClaim(account: string): Promise<HeldCharacter | null> {
    const { store, key, lease } = this.slot;
    let stored = await readCharacter(store, account);
    const { heldBy } = stored;
    if (heldBy && !(await this.isForgotten(heldBy, account, stored.revision))) {
      if (heldBy.world === key || !(await this.rescue(heldBy, account))) return null;
      stored = await readCharacter(store, account);
      if (stored.heldBy && !(await this.isForgotten(stored.heldBy, account, stored.revision))) return null;
    }
    const text = nextText(stored, stored.save, { world: key, writer: lease.id, isTemporary: lease.isTemporary });
    // A claim that landed unknown to this world would lock the character in, so this goes on until the store answers.
    const swap = async (): Promise<boolean> =>
      (await store.swap(stored.key, stored.text, text)) || (await store.get(stored.key)) === text;
    const isMine = await this.persevere(swap);
    return isMine ? { account, claim: stored.revision + 1, save: stored.save } : null;
  }

  /**
   * For a record that is being loaded: marks as departed those whose keys have moved on, as they have if the record
   * comes from a backup.
   */
  review(characters: readonly HeldCharacter[]): Promise<HeldCharacter[]> {
    const { store, key } = this.slot;
    const check = async (character: HeldCharacter): Promise<HeldCharacter> => {
      const stored = await readCharacter(store, character.account);
      if (isClaimed(stored, key, character) || (isBehind(stored, key, character) && !character.departed))
        return character;
      // With this claim, no key is behind. One that was deleted since stays deleted.
      return { ...character, claim: 0, departed: true };
    };
    return Promise.all(characters.map(check));
  }

  /** Whether the holder never saved the character, and never can, because another writer has followed it. */
  private async isForgotten({ world, writer }: Holder, account: string, claim: number): Promise<boolean> {
    if (writer === this.slot.lease.id) return true;
    const text = await this.slot.store.get(world);
    if (text === null) return true;
    const record = parseWorldRecord(text, world);
    return (
      record.writer !== writer && !record.characters!.some((each) => each.account === account && each.claim === claim)
    );
  }

  /** When a world dies, its players all come at once. One write of its record serves all who wait. */
  private rescue({ world, isTemporary }: Holder, account: string): Promise<boolean> {
    const { store, lease } = this.slot;
    const askedMs = store.machine.now();
    const other = this.others.get(world) ?? {
      lease: new Lease(store, world, lease.leaseMs, isTemporary),
      wanted: new Set(),
      askedMs,
      rescue: null,
    };
    this.others.set(world, Object.assign(other, { askedMs }));
    for (const [key, each] of this.others) if (askedMs - each.askedMs > MEMORY_MS) this.others.delete(key);
    other.wanted.add(account);
    return (other.rescue ??= this.actFor(other).finally(() => {
      other.rescue = null;
      other.wanted.clear();
    }));
  }

  /** Takes the lease of a world that does not run, and lets the characters leave it as it would have done itself. */
  private async actFor({ lease, wanted }: OtherWorld): Promise<boolean> {
    const { store } = this.slot;
    if (!(await lease.tryTake())) return false;
    try {
      const slot = new SaveSlot(store, lease);
      const record: WorldRecord = (await slot.read()) ?? { netgen: "characters" };
      const goes = ({ account }: HeldCharacter): boolean => lease.isTemporary || wanted.has(account);
      const characters = (record.characters ?? []).map((each) =>
        goes(each) ? { ...each, departed: true as const } : each,
      );
      const leaving = characters.filter(goes);
      await slot.write({ ...record, characters });
      await Promise.all(leaving.map((each) => freeCharacter(store, lease.key, each)));
      if (lease.isTemporary) await slot.delete();
      return true;
    } catch (error) {
      if (error instanceof LeaseLost) return false;
      throw error;
    } finally {
      await lease.release();
    }
  }
}
