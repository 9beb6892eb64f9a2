/** The page's half of accounts. */
import { RequestError } from "../world/errors.js";

export const SIGN_IN_PATH = "/sign-in";

/** What a player types to sign in. */
export interface Credentials {
  readonly name: string;
  readonly password: string;
  /** Creates the account, if its name is free. */
  readonly isNew?: boolean | undefined;
}

/**
 * Gives the token that `connect` takes as its `data`. It rejects with a `RequestError` in a player's words. `origin` is
 * the game's server, and by default that of the page.
 */
export async function signIn(credentials: Credentials, origin: string = ""): Promise<string> {
  const answer = (await fetch(origin + SIGN_IN_PATH, { method: "POST", body: JSON.stringify(credentials) })
    .then((response) => response.json())
    .catch(() => null)) as { readonly token?: string; readonly error?: string } | null;
  if (answer?.token) return answer.token;
  throw new RequestError(answer?.error ?? "There is no connection to the game.");
}
