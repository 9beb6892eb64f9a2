import type { AdmitContext } from "netgen";
import { createTestGame } from "netgen/testing";
import { createServer, protocol } from "./cards/generated/index.js";

export const isWanted = ({ signal }: AdmitContext): boolean => !signal.aborted;

// @ts-expect-error It would refuse everybody.
createServer({ admit() {} });
// @ts-expect-error So would this.
createTestGame(protocol, { admit: async () => undefined });
