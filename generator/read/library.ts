import { ts } from "ts-morph";
import { classSymbol, exportsOf } from "./symbols.js";

const NUMBER_BRANDS = ["u8", "u16", "u32", "i8", "i16", "i32", "f32", "f64"] as const;
export type NumberBrand = (typeof NUMBER_BRANDS)[number];

/** Tells netgen's own declarations from a game's by identity, so that neither names nor file layout matter. */
export class Library {
  private readonly names = new Map<ts.Symbol, string>();
  private readonly brands = new Map<ts.Type, NumberBrand>();
  /** The type of `sync()` and its kin. */
  readonly markerType: ts.Type | undefined;

  constructor(
    private readonly checker: ts.TypeChecker,
    entry: ts.SourceFile,
  ) {
    const exported = exportsOf(checker, entry);
    for (const [name, symbol] of exported) this.names.set(symbol, name);
    for (const brand of NUMBER_BRANDS) {
      const symbol = exported.get(brand);
      const type = symbol && checker.getDeclaredTypeOfSymbol(symbol);
      const tag = type?.isIntersection() ? type.types.find((part) => part !== checker.getNumberType()) : undefined;
      if (tag) this.brands.set(tag, brand);
    }
    const sync = exported.get("sync");
    this.markerType = sync && checker.getTypeOfSymbol(sync).getCallSignatures()[0]?.getReturnType();
  }

  /** The name under which netgen exports a symbol, if it does. */
  nameOf(symbol: ts.Symbol | undefined): string | undefined {
    return symbol && this.names.get(symbol);
  }

  /** The same, or for a member of such a class both names, as in `World.server`. */
  qualifiedNameOf(symbol: ts.Symbol | undefined): string | undefined {
    const owner = symbol?.valueDeclaration?.parent;
    if (!owner || !ts.isClassDeclaration(owner)) return this.nameOf(symbol);
    const name = this.nameOf(classSymbol(this.checker, owner));
    return name && `${name}.${symbol.name}`;
  }

  brandsOf(type: ts.Type): NumberBrand[] {
    return type.isIntersection() ? type.types.flatMap((part) => this.brands.get(part) ?? []) : [];
  }
}
