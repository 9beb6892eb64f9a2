import { writeFileSync } from "node:fs";
import { Session } from "node:inspector";
import type { Job, Phase } from "../jobs.js";

const SAMPLE_MICROSECONDS = 200;

/**
 * Starts a timed part, which the returned function ends. If the job asks for a profile of it, the profile holds no
 * set-up, warm-up or checking.
 */
export function startTimedPart(phase: Phase, { profile }: Job): () => void {
  gc!();
  return profile?.phase === phase ? startProfile(profile.file) : () => {};
}

/** The returned function writes the profile. */
export function startProfile(file: string): () => void {
  const session = new Session();
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.setSamplingInterval", { interval: SAMPLE_MICROSECONDS });
  session.post("Profiler.start");
  return () => {
    session.post("Profiler.stop", (error, result) => {
      if (error) throw error;
      writeFileSync(file, JSON.stringify(result.profile));
    });
    session.disconnect();
  };
}
