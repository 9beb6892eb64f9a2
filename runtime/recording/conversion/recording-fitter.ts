import { Fitter } from "../../releases/fitter.js";

/** A recording declares no types, so a timer is an object like any other, whose members match by name. */
export class RecordingFitter extends Fitter {
  override areApart(): boolean {
    return false;
  }
}
