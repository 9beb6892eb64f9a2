/**
 * Generated code adds a schema's sync groups and its `PlayerData` here, which types them inside entity code.
 * Each addition has a key of its own, so that several schemas can share one program.
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface Register {}

/** Private to netgen. */
type GroupOf<Key> = Key extends `group:${infer Name}` ? Name : never;
/** Private to netgen. */
type DataKey = Extract<keyof Register, `data:${string}`>;

/** The sync groups of every schema in the program. */
export type RegisteredGroup = GroupOf<keyof Register>;

/** What `admit` returns, where a schema exports it as `PlayerData`. */
export type RegisteredData = [DataKey] extends [never] ? unknown : Register[DataKey];

/** Private to netgen. */
type KeysOf<Union> = Union extends unknown ? keyof Union : never;

/** Private to netgen: the members that some type of `Others` has, and no type of `Own`. */
type Missing<Own, Others> = {
  [Name in Exclude<KeysOf<Others>, KeysOf<Own>>]: Others extends unknown ? Others[Name & keyof Others] : never;
};

/** Private to netgen. */
type WithAllMembers<Key extends DataKey> = Key extends unknown
  ? [DataKey] extends [Key]
    ? Register[Key]
    : Register[Key] & Missing<Register[Key], RegisteredData>
  : never;

/**
 * `player.data` inside entity code. An entity's type does not say which schema it is in, so where several schemas
 * share a program, this has the members of each one's `PlayerData`.
 */
export type WorldPlayerData = [DataKey] extends [never] ? unknown : WithAllMembers<DataKey>;
