export { type Accounts, type AccountsOptions, accounts } from "./accounts.js";
export * from "./browser.js";
export type { Account } from "./tokens.js";
export { type Visitor, admitVisitor } from "./visitors.js";
