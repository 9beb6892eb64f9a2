import { Entity, type Protocol, type World } from "netgen";
import { protocol as jerky } from "../generated/jerky/index.js";
import { protocol as owned } from "../generated/owned/index.js";
import { protocol as trace } from "../generated/trace/index.js";
import { protocol as units } from "../generated/units/index.js";
import { protocol as wide } from "../generated/wide/index.js";
import * as jerkyClasses from "../schema/jerky/classes.js";
import { OwnedUnit } from "../schema/owned/owned-unit.js";
import { Person } from "../schema/trace/person.js";
import { Unit as PlainUnit } from "../schema/units/unit.js";
import { WideUnit } from "../schema/wide/wide-unit.js";
import type { SchemaName } from "../workloads/definitions.js";
import type { Stage, Unit } from "../workloads/scenario.js";

type UnitClass = new () => Entity;

export const SCHEMAS: Record<SchemaName, { readonly protocol: Protocol; readonly classes: readonly UnitClass[] }> = {
  units: { protocol: units, classes: [PlainUnit] },
  wide: { protocol: wide, classes: [WideUnit] },
  owned: { protocol: owned, classes: [OwnedUnit] },
  trace: { protocol: trace, classes: [Person] },
  jerky: { protocol: jerky, classes: Object.values(jerkyClasses) },
};

export function entityOf(unit: Unit): Entity {
  return unit as Unit & Entity;
}

export function unitsIn(world: World, type: abstract new () => Entity = Entity): Map<number, Unit> {
  return new Map(world.entities(type).map((entity) => [entity.id, entity as Entity & Unit]));
}

/** Lets a scenario play in a netgen world. */
export class NetgenStage<W extends World = World> implements Stage {
  constructor(
    protected readonly world: W,
    private readonly classes: readonly UnitClass[],
  ) {}

  spawn(classIndex: number, values: Partial<Unit>): Unit {
    return this.world.spawn(this.classes[classIndex]!, (entity) => Object.assign(entity, values)) as Entity & Unit;
  }

  destroy(unit: Unit): void {
    entityOf(unit).destroy();
  }

  sleep(unit: Unit): void {
    entityOf(unit).sleep();
  }

  wake(unit: Unit): void {
    entityOf(unit).wake();
  }

  idOf(unit: Unit): number {
    return entityOf(unit).id;
  }
}
