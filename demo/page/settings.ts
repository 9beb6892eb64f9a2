import type { Conditions } from "../net/lane.js";
import { byId, showReading } from "./dom.js";

/** What the sliders and switches say now. */
export interface Settings extends Conditions {
  prediction: boolean;
  interpolation: boolean;
  lagCompensation: boolean;
}

/** Returns an object that follows the arena's sliders and switches. */
export function watchSettings(): Readonly<Settings> {
  return watch(() => ({
    ...readConditions(),
    prediction: byId("prediction", HTMLInputElement).checked,
    interpolation: byId("interpolation", HTMLInputElement).checked,
    lagCompensation: byId("compensation", HTMLInputElement).checked,
  }));
}

/** Returns an object that follows the three sliders, which both games have. */
export function watchConditions(): Readonly<Conditions> {
  return watch(readConditions);
}

function watch<Values extends object>(read: () => Values): Values {
  const values = read();
  // After Back, the browser puts the old values into the controls just before "pageshow", and fires no "input".
  for (const type of ["input", "pageshow"]) addEventListener(type, () => Object.assign(values, read()));
  return values;
}

function readConditions(): Conditions {
  return {
    latencyMs: readSlider("latency", " ms"),
    jitterMs: readSlider("jitter", " ms"),
    loss: readSlider("loss", "%") / 100,
  };
}

function readSlider(id: string, unit: string): number {
  const slider = byId(id, HTMLInputElement);
  showReading(slider, slider.value + unit);
  return slider.valueAsNumber;
}
