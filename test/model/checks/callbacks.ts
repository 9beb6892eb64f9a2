import { Entity, type SyncList, type SyncMap, type SyncSet } from "netgen";
import { type Member, kindOf } from "../rules/schema.js";
import { type Value, isSame, show, toValue } from "../rules/values.js";
import type { Check, Subject } from "./check.js";
import type { StampCheck } from "./stamps.js";

/** What a listener was given, and what that held at the time. */
interface Heard {
  readonly item: unknown;
  readonly value: Value;
}

type Hear = (item: unknown) => Heard;
type Complain = (text: string) => void;
/** Subscribes to one member, and returns the test of whether the copy equals it. */
type Follow<T> = (held: T, hear: Hear, complain: Complain) => () => boolean;

/** A copy that is kept only from callbacks equals the state, object identity included. */
export class CallbackCheck implements Check {
  private readonly copies = new Map<Entity, (() => boolean)[]>();

  constructor(
    private readonly subject: Subject,
    private readonly stamps: StampCheck,
  ) {
    const { client, disagree } = subject;
    client.onSpawn(Entity, (entity) => {
      if (this.copies.has(entity)) disagree(`onSpawn ran twice for ${show(entity)}`);
      const copy = kindOf(entity).members.map((member, index) => this.follow(entity, member, index));
      this.copies.set(entity, copy);
    });
    client.onDespawn(Entity, (entity) => {
      if (!this.copies.delete(entity)) disagree(`onDespawn ran for ${show(entity)} with no onSpawn`);
    });
  }

  has(entity: Entity): boolean {
    return this.copies.has(entity);
  }

  frame(): void {
    const { client, counts, disagree } = this.subject;
    const entities = client.entities(Entity);
    if (entities.length !== this.copies.size || !entities.every((entity) => this.copies.has(entity))) {
      return disagree(`the callbacks gave ${show([...this.copies.keys()])}, and the world has ${show(entities)}`);
    }
    for (const [entity, copy] of this.copies) {
      const index = copy.findIndex((isEqual) => !isEqual());
      if (index < 0) continue;
      const { name, get } = kindOf(entity).members[index]!;
      disagree(`the callbacks of ${show(entity)}.${name} do not add up to ${show(toValue(get(entity)))}`);
    }
    counts.add("checked: copies from callbacks", entities.length);
  }

  private follow(entity: Entity, member: Member, index: number): () => boolean {
    const { client, disagree } = this.subject;
    const hear: Hear = (item) => {
      const value = toValue(item);
      this.stamps.inspectValue(entity, index, value);
      return { item, value };
    };
    if (member.shape === "built by RPCs") return () => true;
    if (member.shape !== "field") {
      const complain: Complain = (text) => disagree(`a callback of ${show(entity)}.${member.name} gave ${text}`);
      return FOLLOWERS[member.shape](member.get(entity) as never, hear, complain);
    }
    const [field, inner] = member.name.split(".");
    let heard = hear(member.get(entity));
    client.onChange(entity, field as keyof Entity, (value) => (heard = hear(inner ? member.get(entity) : value)));
    return () => isCurrent(heard, member.get(entity));
  }
}

function isCurrent(heard: Heard | undefined, item: unknown): boolean {
  return heard !== undefined && heard.item === item && isSame(toValue(item), heard.value);
}

/** An item that has changed in place comes with a copy of how it was. */
function wasHeard(heard: Heard | undefined, item: unknown, old: unknown): boolean {
  return heard?.item === old || (heard?.item === item && isSame(toValue(old), heard!.value));
}

const followList: Follow<SyncList<unknown>> = (list, hear, complain) => {
  const copy = list.map(hear);
  list.onAdd((item, index) => copy.splice(index, 0, hear(item)));
  list.onChange((item, index, old) => {
    if (!wasHeard(copy[index], item, old)) complain("an old item that it had not given before");
    copy[index] = hear(item);
  });
  list.onRemove((item, index) => {
    if (copy.splice(index, 1)[0]?.item !== item) complain("a removed item that it had not given before");
  });
  return () => copy.length === list.length && copy.every((heard, index) => isCurrent(heard, list.get(index)));
};

const followMap: Follow<SyncMap<unknown, unknown>> = (map, hear, complain) => {
  const copy = new Map([...map].map(([key, item]) => [key, hear(item)]));
  map.onAdd((item, key) => {
    if (copy.has(key)) complain("a new key that it had given before");
    copy.set(key, hear(item));
  });
  map.onChange((item, key, old) => {
    if (!wasHeard(copy.get(key), item, old)) complain("an old item that it had not given before");
    copy.set(key, hear(item));
  });
  map.onRemove((item, key) => {
    if (copy.get(key)?.item !== item) complain("a removed item that it had not given before");
    copy.delete(key);
  });
  return () => {
    for (const [key, heard] of copy) if (!isCurrent(heard, map.get(key))) return false;
    return copy.size === map.size;
  };
};

const followSet: Follow<SyncSet<unknown>> = (set, _hear, complain) => {
  const copy = new Set(set);
  set.onAdd((item) => (copy.has(item) ? complain("a new member that it had given before") : copy.add(item)));
  set.onChange((item, old) =>
    copy.has(item) || copy.delete(old) ? copy.add(item) : complain("an old member that it had not given"),
  );
  set.onRemove((item) => copy.delete(item) || complain("a removed member that it had not given before"));
  return () => {
    for (const item of set) if (!copy.has(item)) return false;
    return copy.size === set.size;
  };
};

const FOLLOWERS = { list: followList, map: followMap, set: followSet };
