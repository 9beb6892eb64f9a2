import type { ConnectionContext, ServerOptions } from "netgen";

export const options: ServerOptions = { admit: (_data, { signal }) => !signal?.aborted };

/** Version 0.1.0 allowed this. */
export function admitByHand(context: ConnectionContext): unknown {
  return options.admit?.("token", context);
}
