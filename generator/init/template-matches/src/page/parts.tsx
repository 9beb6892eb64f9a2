import { useState } from "react";
import type { Treasure } from "../../schema/profile.js";

export const TREASURE_COLORS: Record<Treasure, string> = {
  amber: "#ffb347",
  jade: "#3ddc97",
  sapphire: "#5c9dff",
  amethyst: "#b784ff",
  ruby: "#ff5470",
  diamond: "#d9f6ff",
};

export function Jewel({ treasure }: { treasure: Treasure }) {
  return (
    <svg className="jewel" viewBox="0 0 24 22" role="img" aria-label={treasure}>
      <path d="M6 1h12l5 7-11 13L1 8z" fill={TREASURE_COLORS[treasure]} />
      <path d="M6 1h12l-2 7H8zM1 8h7l4 13z" fill="#fff" opacity="0.4" />
      <path d="M16 8h7L12 21z" opacity="0.2" />
    </svg>
  );
}

export function Title() {
  return (
    <h1>
      <Jewel treasure="jade" /> Gem Run
    </h1>
  );
}

/** Runs what a button asks for, and keeps the words of its failure. */
export function useAction() {
  const [state, setState] = useState({ isBusy: false, error: "" });
  const fail = (error: string) => setState({ isBusy: false, error });
  function run(action: () => Promise<unknown>) {
    setState({ isBusy: true, error: "" });
    action().then(
      () => setState(({ error }) => ({ isBusy: false, error })),
      (error: Error) => fail(error.message),
    );
  }
  return { ...state, run, fail };
}
