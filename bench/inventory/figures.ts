import { type Table, figure, ratio } from "../report/format.js";

export interface InventoryFigures {
  /** For one pass over all bags. */
  readonly idle: { readonly compareMs: number; readonly stringifyMs: number; readonly allocatedBytes: number };
  readonly oneNumber: Readonly<Record<string, number>>;
  readonly bytes: Readonly<Record<"all" | "owner", { readonly netgen: number; readonly colyseus: number }>>;
}

export function inventoryTables({ idle, oneNumber, bytes }: InventoryFigures): Table[] {
  const compared = (name: string, { netgen, colyseus }: InventoryFigures["bytes"]["all"]): string[] => [
    name,
    figure(netgen),
    figure(colyseus),
    ratio(netgen / colyseus),
  ];
  const { compareMs, stringifyMs, allocatedBytes } = idle;
  return [
    {
      title: "Inventory: bytes for each player and tick, with one edit to each bag",
      rows: [
        ["A bag is seen by", "netgen", "Colyseus", "Ratio"],
        compared("Everybody", bytes.all),
        compared("Its owner", bytes.owner),
      ],
    },
    {
      title: "Inventory: the most that one changed number adds to a state",
      rows: [["Number", "Bytes"], ...Object.entries(oneNumber).map(([name, cost]) => [name, String(cost)])],
    },
    {
      title: "Inventory: one pass over all idle bags",
      rows: [
        ["Work", "ms", "JSON.stringify, ms", "Ratio", "Bytes allocated"],
        [
          "Comparing",
          figure(compareMs),
          figure(stringifyMs),
          ratio(compareMs / stringifyMs),
          String(Math.round(allocatedBytes)),
        ],
      ],
    },
  ].map((table) => ({ ...table, nameColumns: 1 }));
}
