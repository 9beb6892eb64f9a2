/** One call of the game's `join`. It listens in on the SDK's matchmaking requests, for which the SDK has no hook. */
import type { Room } from "@colyseus/sdk";
import type { Caller } from "../wire/link.js";
import { BUILD_OPTION, type Build } from "./colyseus-frames.js";

/** What is used of the SDK's `http`. */
interface Http {
  readonly authToken?: string | undefined;
  post(path: string, options?: { readonly body?: object }): unknown;
}

const running: WeakMap<Http, JoinCall[]> = new WeakMap();

export class JoinCall {
  /** A digest of the request's options, if `onAuth` may tell who the person is from those. */
  login: number | undefined;
  private readonly http: Http | undefined;
  private room: Promise<Room> | undefined;
  private hasAsked: boolean = false;
  /** Set while the request is held back. */
  private hold: { readonly over: Promise<void>; end(): void; noteRequest(): void } | undefined;

  constructor(
    http: object | undefined,
    private readonly caller: Caller,
    private readonly join: () => Promise<Room>,
  ) {
    this.http = http as Http | undefined;
  }

  /** Runs `join` as far as its request, which only `finish` sends. Tells whether it has these options. */
  async hasLogin(login: number): Promise<boolean> {
    let end!: () => void;
    const over = new Promise<void>((resolve) => (end = resolve));
    await new Promise<unknown>((resolve) => {
      this.hold = { over, end, noteRequest: () => resolve(null) };
      this.start().then(resolve, resolve);
    });
    this.stopListening();
    return this.login === login;
  }

  /** The request names the client's build, so that it gets a room that it can play in. */
  finish(): Promise<Room> {
    const { hold } = this;
    this.hold = undefined;
    if (hold && this.hasAsked) this.listen();
    hold?.end();
    return (this.room ?? this.start()).finally(() => this.stopListening());
  }

  private start(): Promise<Room> {
    this.listen();
    return (this.room = new Promise((resolve) => resolve(this.join())));
  }

  private listen(): void {
    const { http } = this;
    if (!http) return;
    if (!running.has(http)) {
      const post = http.post.bind(http);
      http.post = (path, options) => {
        const calls = /^\/matchmake\/(?!reconnect)/.test(path) ? running.get(http)! : [];
        const call = calls.filter(({ hasAsked }) => !hasAsked).at(-1) ?? calls.at(-1);
        return call ? call.request(options?.body, (body) => post(path, { ...options, body })) : post(path, options);
      };
    }
    running.set(http, [...(running.get(http) ?? []), this]);
  }

  private stopListening(): void {
    const { http } = this;
    if (http)
      running.set(
        http,
        running.get(http)!.filter((call) => call !== this),
      );
  }

  private request(options: object | undefined, post: (body: object) => unknown): unknown {
    const { schemaHash, hasBridge } = this.caller.build;
    const body = { ...options, [BUILD_OPTION]: { schemaHash, hasBridge: !!hasBridge } satisfies Build };
    const text = JSON.stringify(options ?? {});
    // The room checks a token itself, at each reconnection.
    this.login = text === "{}" || this.http!.authToken ? undefined : digestOf(text);
    this.hasAsked = true;
    this.hold?.noteRequest();
    return this.hold ? this.hold.over.then(() => post(body)) : post(body);
  }
}

/** FNV-1a. The options may hold a secret, which must not be stored, and a page without TLS has no `crypto.subtle`. */
function digestOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return hash;
}
