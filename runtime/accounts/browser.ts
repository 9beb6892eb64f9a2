/** What a bundler for the browser gets as `netgen/accounts`. */
export { type Credentials, signIn } from "./sign-in.js";
export { visitorSecret } from "./visitor-secret.js";
