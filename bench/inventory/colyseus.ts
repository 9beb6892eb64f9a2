import type { Client } from "@colyseus/core";
import { ClientState } from "@colyseus/core/Transport";
import { SchemaSerializer } from "@colyseus/core/serializer/SchemaSerializer";
import { Decoder, Encoder, StateView, schema, t } from "@colyseus/schema";
import type { Gem, Item } from "../schema/inventory/hero.js";
import { type Audience, COLOURS, type Inventories, PLAYERS } from "./edits.js";

Encoder.BUFFER_SIZE = 16 * 1024 * 1024;

// A variant is a subclass and a colour is a number, so that no name is sent. "number" sends a small integer in one byte.
const GemSchema = schema({ colour: t.uint8(), power: t.uint8() }, "Gem");
const ItemSchema = schema({ model: t.uint16() }, "Item");
const Sword = ItemSchema.extend({ durability: t.uint16(), weight: t.number(), gems: t.array(GemSchema) }, "Sword");
const Potion = ItemSchema.extend({ count: t.uint8(), effects: t.array("uint8") }, "Potion");

function gem({ colour, power }: Gem): Gem {
  return new GemSchema({ colour: COLOURS.indexOf(colour), power }) as unknown as Gem;
}

/** `kind` is for the edits, and is not synced. */
function item(given: Item): Item {
  const { kind, model } = given;
  if (given.kind === "potion") {
    const potion = Object.assign(new Potion(), { kind, model, count: given.count });
    potion.effects.push(...given.effects);
    return potion as unknown as Item;
  }
  const sword = Object.assign(new Sword(), { kind, model, durability: given.durability, weight: given.weight });
  sword.gems.push(...(given.gems.map(gem) as never[]));
  return sword as unknown as Item;
}

function plain(decoded: Record<string, unknown>): unknown {
  if (!("gems" in decoded)) return { kind: "potion", ...decoded };
  const gems = (decoded.gems as { colour: number }[]).map((each) => ({ ...each, colour: COLOURS[each.colour] }));
  return { kind: "sword", ...decoded, gems };
}

export function colyseusInventories(audience: Audience): Inventories {
  // A view of the field takes fewer bytes than a view of the whole hero.
  const Hero = schema({ bag: audience === "all" ? t.array(ItemSchema) : t.array(ItemSchema).view() }, "Hero");
  const State = schema({ heroes: t.map(Hero) }, "State");
  const state = new State();
  const serializer = new SchemaSerializer<typeof state>();
  serializer.reset(state);
  const decoder = new Decoder(new State());
  const heroes = Array.from({ length: PLAYERS }, () => new Hero());
  for (const [index, hero] of heroes.entries()) state.heroes.set(String(index), hero);
  let bytes = 0;
  const shown = new WeakSet<object>();
  const clients = heroes.map((hero, index) => {
    const view = audience === "owner" ? new StateView() : undefined;
    view?.add(hero);
    const raw = (packet: Uint8Array): void => {
      bytes += packet.length;
      // The first byte is the room's message type.
      if (index === 0) decoder.decode(packet, { offset: 1 });
    };
    return { state: ClientState.JOINED, view, raw } as Client;
  });
  return {
    bags: heroes.map(({ bag }) => bag as unknown as Item[]),
    item,
    gem,
    tick() {
      bytes = 0;
      for (const [index, { view }] of clients.entries()) {
        for (const each of view ? heroes[index]!.bag : []) if (!shown.has(each) && shown.add(each)) view!.add(each);
      }
      serializer.applyPatches(clients);
      return bytes;
    },
    decoded: () => [...decoder.state.heroes.values()].map(({ bag }) => ((bag?.toJSON() ?? []) as never[]).map(plain)),
  };
}
