import { readFileSync } from "node:fs";
import type { Body, Field, Scenario, Stage } from "./scenario.js";

export const TRACE_RANGE_CM = 10_000;
export const TRACE_CREDIT =
  "The corridor trace is run bot-360-250-250 of the HERMES experiments, Forschungszentrum Jülich, Civil Safety " +
  "Research (https://ped.fz-juelich.de/database), as collected in crowdbotp/OpenTraj.";

interface Sample {
  readonly person: number;
  readonly x: number;
  readonly y: number;
  isLast: boolean;
}

export type Frames = readonly (readonly Sample[])[];

/** Reads lines of id, frame, x and y in centimetres. Further columns are ignored. */
export function readTrace(path: string): Frames {
  const rows = readFileSync(path, "utf8")
    .split("\n")
    .flatMap((line, index) => (line.trim() ? [parseRow(line, `${path}:${index + 1}`)] : []))
    .sort((a, b) => a.frame - b.frame);
  if (rows.length === 0) throw new Error(`${path} has no rows.`);
  const frames = new Map<number, Sample[]>();
  const lastOf = new Map<number, Sample>();
  for (const { frame, sample } of rows) {
    if (!frames.has(frame)) frames.set(frame, []);
    frames.get(frame)!.push(sample);
    lastOf.set(sample.person, sample);
  }
  for (const sample of lastOf.values()) sample.isLast = true;
  return [...frames.values()];
}

function parseRow(line: string, place: string): { frame: number; sample: Sample } {
  const [person = NaN, frame = NaN, x = NaN, y = NaN] = line.trim().split(/\s+/).map(Number);
  if (
    !Number.isInteger(person) ||
    !Number.isInteger(frame) ||
    !(Math.max(Math.abs(x), Math.abs(y)) <= TRACE_RANGE_CM)
  ) {
    throw new Error(`${place}: expected an id, a frame, and x and y within ${TRACE_RANGE_CM} cm of 0.`);
  }
  return { frame, sample: { person, x: Math.round(x), y: Math.round(y), isLast: false } };
}

/** Plays a frame a tick. A person exists from their first row to their last. */
export class Trace implements Scenario {
  readonly fields: readonly Field[] = ["x", "y"];
  private readonly present: Map<number, Body> = new Map();
  private leaving: number[] = [];
  private frame: number = 0;

  constructor(
    private readonly frames: Frames,
    private readonly stage: Stage,
  ) {}

  get bodies(): Body[] {
    return [...this.present.values()];
  }

  move(): void {
    const { present, stage } = this;
    for (const person of this.leaving) {
      stage.destroy(present.get(person)!.unit);
      present.delete(person);
    }
    this.leaving = [];
    for (const { person, x, y, isLast } of this.frames[this.frame++]!) {
      const body = present.get(person);
      if (body) {
        body.unit.x = body.x = x;
        body.unit.y = body.y = y;
      } else present.set(person, { x, y, unit: stage.spawn(0, { x, y }) });
      if (isLast) this.leaving.push(person);
    }
  }
}
