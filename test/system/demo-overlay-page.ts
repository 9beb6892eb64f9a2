/** A page that shows the overlay for a stand-in client, whose corrections the test makes up. */
import type { Correction } from "netgen";
import { showOverlay } from "netgen/overlay";
import { createClient } from "../../generated/index.js";
import { REPLICA } from "../../runtime/world/identity.js";

const sign = { [REPLICA]: () => ({ kind: { type: { name: "Sign", schema: { description: { entities: [] } } } } }) };

const listeners = new Set<(correction: Correction) => void>();
const client = Object.assign(createClient(), {
  on(_name: string, listener: (correction: Correction) => void) {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  },
});

const overlay = {
  remove: showOverlay(client, { corner: "bottom-left" }),
  listenerCount: () => listeners.size,
  correct(field: string, predicted: unknown, server: unknown) {
    for (const listener of listeners) listener({ entity: sign as never, field, tick: 1, predicted, server });
  },
};

declare global {
  interface Window {
    overlay: typeof overlay;
  }
}

Object.defineProperty(window, "overlay", { value: overlay });
