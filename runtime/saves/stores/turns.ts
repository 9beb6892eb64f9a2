/** Runs the actions of one key one after the other, in the order of the calls. */
export class Turns {
  private readonly last: Map<string, Promise<unknown>> = new Map();

  take<T>(key: string, action: () => Promise<T>): Promise<T> {
    const result = (this.last.get(key) ?? Promise.resolve()).then(action);
    const forget = (): unknown => this.last.get(key) === over && this.last.delete(key);
    const over: Promise<unknown> = result.then(forget, forget);
    this.last.set(key, over);
    return result;
  }
}
