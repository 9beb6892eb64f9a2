export { type Diagnostic, formatDiagnostics } from "./diagnostics.js";
export { type GenerateOptions, type GenerateResult, generate } from "./generate.js";
