// Generated code that asks for another contract than this netgen's gets this module. A `throw` would come too late: Node
// and bundlers first refuse the names that such code imports. They report an import that they cannot find before that.
export * from "./Another version of netgen generated this code. Run `npx netgen codegen`.";
