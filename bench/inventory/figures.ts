export interface InventoryFigures {
  /** For one pass over all bags. The times are those of each round. */
  readonly idle: { readonly compareMs: number[]; readonly stringifyMs: number[]; readonly allocatedBytes: number };
  readonly oneNumber: Readonly<Record<string, number>>;
  readonly bytes: Readonly<Record<"all" | "owner", { readonly netgen: number; readonly colyseus: number }>>;
}
