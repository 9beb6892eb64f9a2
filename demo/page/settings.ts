import type { Conditions } from "../net/lane.js";
import { byId, showReading } from "./dom.js";

/** What the sliders and switches say now. */
export interface Settings extends Conditions {
  prediction: boolean;
  interpolation: boolean;
  lagCompensation: boolean;
}

/** Returns an object that follows the page's sliders and switches. */
export function watchSettings(): Readonly<Settings> {
  const settings = read();
  addEventListener("input", () => Object.assign(settings, read()));
  return settings;
}

/** What the three sliders say now. */
export function readConditions(): Conditions {
  return {
    latencyMs: readSlider("latency", " ms"),
    jitterMs: readSlider("jitter", " ms"),
    loss: readSlider("loss", "%") / 100,
  };
}

function read(): Settings {
  return {
    ...readConditions(),
    prediction: byId("prediction", HTMLInputElement).checked,
    interpolation: byId("interpolation", HTMLInputElement).checked,
    lagCompensation: byId("compensation", HTMLInputElement).checked,
  };
}

function readSlider(id: string, unit: string): number {
  const slider = byId(id, HTMLInputElement);
  showReading(slider, slider.value + unit);
  return slider.valueAsNumber;
}
