/** The objects that a client has made for its collections. No field may write its own values into one. */
export const collectionItems: WeakSet<object> = /* @__PURE__ */ new WeakSet();
