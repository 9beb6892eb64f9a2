/**
 * Generated code adds a schema's sync groups and its `PlayerData` here, which types them inside entity code.
 * Each addition has a key of its own, so that several schemas can share one program.
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface Register {}

type GroupOf<Key> = Key extends `group:${infer Name}` ? Name : never;
type DataKey = Extract<keyof Register, `data:${string}`>;

/** The sync groups of every schema in the program. */
export type RegisteredGroup = GroupOf<keyof Register>;

/** What `admit` returns, where a schema exports it as `PlayerData`. */
export type RegisteredData = [DataKey] extends [never] ? unknown : Register[DataKey];
