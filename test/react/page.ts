/** A page with real React in happy-dom, whose frames come from a test game's virtual clock. */
import { Window } from "happy-dom";
import { type ConnectOptions, createTestGame } from "netgen/testing";
import { Fragment, type ReactNode, StrictMode, act, createElement } from "react";
import { createRoot, hydrateRoot } from "react-dom/client";
import { expect, onTestFinished, vi } from "vitest";
import { type Schema, protocol } from "../fixtures/react/generated/index.js";
import { Hero, Match, Pilot } from "../fixtures/react/schema/index.js";
import { copyIn } from "../game.js";

export function startGame(options: ConnectOptions<Schema> = {}) {
  const game = createTestGame(protocol);
  const { server } = game;
  const [match, hero, rival] = [server.spawn(Match), server.spawn(Hero), server.spawn(Hero)];
  const { client, player, link } = game.connect(options);
  server.spawnController(Pilot, player).possess(hero);
  game.settle();
  const seen = { match: copyIn(client, match)!, hero: copyIn(client, hero)!, rival: copyIn(client, rival)! };
  return { game, server, client, player, link, match, hero, rival, seen };
}

export function openPage({ strict = false } = {}) {
  const window = new Window();
  const frames = new Map<number, () => void>();
  let requests = 0;
  vi.stubGlobal("window", window);
  vi.stubGlobal("IS_REACT_ACT_ENVIRONMENT", true);
  vi.stubGlobal("requestAnimationFrame", (callback: () => void) => (frames.set(++requests, callback), requests));
  vi.stubGlobal("cancelAnimationFrame", (request: number) => frames.delete(request));
  const complaints = vi.spyOn(console, "error").mockImplementation(() => {});
  const roots = [];
  const newElement = () => window.document.createElement("div") as unknown as HTMLElement;
  const unmount = () => act(() => roots.splice(0).forEach((root) => root.unmount()));
  onTestFinished(() => {
    unmount();
    const { calls } = complaints.mock;
    const found = [...calls];
    complaints.mockRestore();
    vi.unstubAllGlobals();
    expect(found).toEqual([]);
  });

  function show(node: ReactNode) {
    const element = newElement();
    const root = createRoot(element);
    roots.push(root);
    const render = (next: ReactNode) => act(() => root.render(createElement(strict ? StrictMode : Fragment, {}, next)));
    render(node);
    return { element, render };
  }

  return {
    frames,
    complaints,
    show,
    unmount,
    hydrate(html: string, node: ReactNode) {
      const element = Object.assign(newElement(), { innerHTML: html });
      act(() => void roots.push(hydrateRoot(element, node)));
      return element;
    },
    /** Shows a component that calls a hook. `values` has its result at each render. */
    watch<T>(useValue: () => T) {
      const values: T[] = [];
      const Probe = () => (values.push(useValue()), null);
      const { render } = show(createElement(Probe));
      return Object.defineProperty(values, "again", { value: () => render(createElement(Probe)) }) as T[] & {
        again(): void;
      };
    },
    /** React renders after each tick, so no render is hidden by batching. */
    play(game: { step(): void }, ticks = 15) {
      for (let i = 0; i < ticks; i++) {
        act(() => {
          game.step();
          const due = [...frames.values()];
          frames.clear();
          for (const callback of due) callback();
        });
      }
    },
  };
}
