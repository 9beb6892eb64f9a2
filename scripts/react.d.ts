/** As much of React as the samples in the docs use, so that check-docs.ts can compile them without it. */
declare module "react" {
  export function useSyncExternalStore<T>(subscribe: (onChange: () => void) => () => void, read: () => T): T;
}

declare namespace JSX {
  type IntrinsicElements = Record<keyof HTMLElementTagNameMap, object>;
}
