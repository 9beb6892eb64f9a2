/** Ends a subscription. */
export type Unsubscribe = () => void;

/** A list of listeners that is safe to change while it is walked. */
export class Listeners<T> {
  all: readonly T[] = [];

  add(listener: T): Unsubscribe {
    let subscribed = true;
    this.all = [...this.all, listener];
    return () => {
      if (subscribed) this.all = this.all.toSpliced(this.all.indexOf(listener), 1);
      subscribed = false;
    };
  }
}

/** Listeners by the name of an event. */
export class Emitter<Events extends Record<keyof Events, unknown[]>> {
  private readonly byName: Map<keyof Events, Listeners<(...args: never) => void>> = new Map();

  constructor(
    names: readonly (keyof Events)[],
    private readonly onThrow: (error: unknown, name: keyof Events, args: readonly unknown[]) => void,
  ) {
    for (const name of names) this.byName.set(name, new Listeners());
  }

  on<Name extends keyof Events>(name: Name, listener: (...args: Events[Name]) => void): Unsubscribe {
    const listeners = this.byName.get(name);
    if (listeners) return listeners.add(listener);
    throw new Error(`There is no event "${String(name)}". The events are ${[...this.byName.keys()].join(", ")}.`);
  }

  has(name: keyof Events): boolean {
    return this.byName.get(name)!.all.length > 0;
  }

  /** For a caller that must know how each listener ends. */
  listenersOf<Name extends keyof Events>(name: Name): readonly ((...args: Events[Name]) => unknown)[] {
    return this.byName.get(name)!.all as readonly ((...args: Events[Name]) => unknown)[];
  }

  emit<Name extends keyof Events>(name: Name, ...args: Events[Name]): void {
    for (const listener of this.listenersOf(name)) {
      try {
        const result = listener(...args);
        if (result instanceof Promise) result.catch((error: unknown) => this.onThrow(error, name, args));
      } catch (error) {
        this.onThrow(error, name, args);
      }
    }
  }
}
