import { randomBytes } from "node:crypto";
import type { IncomingMessage, Server } from "node:http";
import { json } from "node:stream/consumers";
import type { AtomicStore } from "../saves/stores/store.js";
import { senderOf } from "../transports/addresses.js";
import { answerJson, routeRequests } from "../transports/requests.js";
import { RequestError } from "../world/errors.js";
import { Register } from "./register.js";
import { type Credentials, SIGN_IN_PATH } from "./sign-in.js";
import { type Account, readToken, writeToken } from "./tokens.js";

/** Options of {@link accounts}. */
export interface AccountsOptions {
  /** It answers `POST /sign-in` there. */
  readonly httpServer: Server;
  /** Any of the built-in stores. Processes that share it share their accounts. */
  readonly store: Pick<AtomicStore, "get" | "swap">;
  /** For one address, in one process. A local proxy gives it in `X-Forwarded-For` or `X-Real-IP`. The default is 10. */
  readonly maxSignUpsPerMinute?: number | undefined;
}

/** Two options of `createServer`. */
export interface Accounts {
  /** Takes a token from `signIn`. For anything else it throws a `RequestError`. */
  readonly admit: (token: unknown) => Account;
  readonly identify: (account: Account) => string;
}

const SECRET_KEY = "netgen.secret";
const TOKEN_MS = 30 * 24 * 3_600_000;
const MAX_BODY_BYTES = 2048;

/** Accounts with a name and a password. A page gets a token from `signIn`, and `admit` takes that for 30 days. */
export async function accounts({ httpServer, store, maxSignUpsPerMinute = 10 }: AccountsOptions): Promise<Accounts> {
  if (!(maxSignUpsPerMinute >= 0)) {
    throw new RangeError(`accounts: maxSignUpsPerMinute must be at least 0, but is ${maxSignUpsPerMinute}.`);
  }
  if (typeof store?.swap !== "function") {
    throw new TypeError("accounts: the store needs `swap`, or two people could get one name. Use a built-in store.");
  }
  const secret = await secretOf(store);
  const register = new Register(store, maxSignUpsPerMinute);

  async function tokenFor(request: IncomingMessage): Promise<string> {
    const sender = senderOf({
      address: request.socket.remoteAddress,
      header: (name) => request.headers[name]?.toString(),
    });
    const { name, password, isNew } = await readCredentials(request);
    const account = await (isNew === true ? register.create(name, password, sender) : register.check(name, password));
    return writeToken(account, Date.now() + TOKEN_MS, secret);
  }

  routeRequests(httpServer, SIGN_IN_PATH, (request, response) => {
    // A page of any site may ask, since the answer depends on no cookie.
    response.setHeader("Access-Control-Allow-Origin", "*");
    tokenFor(request).then(
      (token) => answerJson(response, 200, { token }),
      (error: unknown) => {
        if (error instanceof RequestError) return answerJson(response, 400, { error: error.message });
        console.error("A sign-in has failed:", error);
        answerJson(response, 500, { error: "The game could not sign you in. Try again in a moment." });
      },
    );
  });
  return {
    admit(token): Account {
      const account = readToken(token, Date.now(), secret);
      if (!account) throw new RequestError("Your sign-in is no longer valid. Sign in again.");
      return account;
    },
    identify: ({ id }) => id,
  };
}

/** The first process makes it, so no game starts with a secret that others know. */
async function secretOf(store: AccountsOptions["store"]): Promise<string> {
  const made = JSON.stringify({ netgen: "account", format: 1, secret: randomBytes(32).toString("base64url") });
  await store.swap(SECRET_KEY, null, made);
  const secret = await store.get(SECRET_KEY);
  if (typeof secret === "string" && secret.length >= made.length) return secret;
  throw new Error(`accounts: the store's key "${SECRET_KEY}" is damaged. Remove it. Players must then sign in again.`);
}

async function readCredentials(request: IncomingMessage): Promise<Credentials> {
  // Node reads no more of a body than its stated length.
  const isSmall = request.method === "POST" && Number(request.headers["content-length"]) <= MAX_BODY_BYTES;
  const body = (isSmall ? await json(request).catch(() => null) : null) as Partial<Credentials> | null;
  if (typeof body?.name === "string" && typeof body.password === "string") return body as Credentials;
  throw new RequestError("Give a name and a password.");
}
