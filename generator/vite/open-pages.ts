import { stripVTControlCharacters } from "node:util";
import type { Connect, ErrorPayload, ViteDevServer } from "vite";
import { isOnThisMachine } from "../../runtime/transports/addresses.js";
import { NOTE_EVENT, PAGE_STATE_EVENT, type PageState } from "./page-script.js";
import type { Problem } from "./problem.js";

/** An error's text may quote a secret, and with `--host` or a tunnel the pages are other people's. */
const HIDDEN_PROBLEM = { message: "The game's server has thrown an error. Its terminal has the details.", stack: "" };

/** What the pages are to show. */
export interface Notices {
  readonly problem: Problem | undefined;
  /** For what does not stop the game. */
  readonly note: string | undefined;
}

/** The pages that are open on a dev server: what they are told, and which of them an error keeps from playing. */
export class OpenPages {
  /** Both hold sockets. These are of the pages on this machine. */
  private readonly own: WeakSet<object> = new WeakSet();
  private readonly broken: WeakSet<object> = new WeakSet();
  /** Why Vite has last failed to serve a module. */
  private loadError: ErrorPayload["err"] | undefined;

  constructor(
    private readonly ws: ViteDevServer["ws"],
    private readonly notices: () => Notices,
  ) {
    ws.on("connection", (socket, { headers, socket: { remoteAddress } }) => {
      if (isOnThisMachine({ address: remoteAddress, header: (name) => headers[name]?.toString() }))
        this.own.add(socket);
      this.showNotices();
    });
    ws.on(PAGE_STATE_EVENT, (state: PageState, page) => {
      if (state === "mended") this.broken.delete(page.socket);
      else this.broken.add(page.socket);
      if (state !== "failed to load") return;
      if (notices().problem) this.showNotices();
      else if (this.loadError) page.send({ type: "error", err: this.loadError });
    });
  }

  get isAnyBroken(): boolean {
    return [...this.ws.clients].some(({ socket }) => this.broken.has(socket));
  }

  /** It must follow Vite's own middlewares. */
  readonly noteLoadError: Connect.ErrorHandleFunction = (error: Partial<ErrorPayload["err"]>, _in, _out, next) => {
    const { message = "", frame = "", id = "", plugin = "", loc } = error;
    const texts = { message: stripVTControlCharacters(message), frame: stripVTControlCharacters(frame), stack: "" };
    this.loadError = { ...texts, id, plugin, ...(loc && { loc }) };
    next(error);
  };

  /** After a change to any file. A page that still fails brings the error back. */
  forgetLoadError(): void {
    this.loadError = undefined;
  }

  showNotices(): void {
    const { problem, note } = this.notices();
    // To each page in turn. With no page open, Vite would keep a broadcast for the next one, which may come after the cure.
    for (const page of this.ws.clients) {
      const isOwn = this.own.has(page.socket);
      if (problem) page.send({ type: "error", err: { ...(isOwn ? problem : HIDDEN_PROBLEM), plugin: "netgen" } });
      if (note && isOwn) page.send(NOTE_EVENT, note);
    }
  }
}
