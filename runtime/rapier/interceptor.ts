/** Stands in for a call of a method. `call` makes the real one. */
export type Around<T> = (target: T, method: string, call: () => unknown, args: readonly unknown[]) => unknown;

type Methods = Record<string, ((...args: unknown[]) => unknown) | undefined>;

/**
 * Hears of calls to some public methods of chosen objects. Rapier has no event for a change, and to ask it about each
 * body and each wall would cost every ray as much as a step. The objects share one more prototype, so a map of any size
 * needs no closures, and Rapier's own classes stay as they are.
 */
export class Interceptor<T extends object> {
  private prototype: Methods | null = null;

  /** A method that the objects lack is left out. */
  constructor(
    private readonly methods: readonly string[],
    private readonly around: Around<T>,
  ) {}

  /** All targets are of one class. */
  attach(target: T): void {
    Object.setPrototypeOf(target, (this.prototype ??= this.derive(Object.getPrototypeOf(target) as Methods)));
  }

  private derive(base: Methods): Methods {
    const { around } = this;
    const derived = Object.create(base) as Methods;
    for (const method of this.methods) {
      const real = base[method];
      if (!real) continue;
      derived[method] = function (this: T, ...args: unknown[]): unknown {
        return around(this, method, () => real.apply(this, args), args);
      };
    }
    return derived;
  }
}
