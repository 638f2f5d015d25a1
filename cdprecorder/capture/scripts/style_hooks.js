// Tells dom/ which sheets a script has reached into, and hands it the CSS that Chrome may not give back.
/* global apply, firstRun, getterOf, hook */

if (firstRun && globalThis.document) {
  // Taken now, since the page may replace them.
  const { CustomEvent } = globalThis;
  const dispatch = EventTarget.prototype.dispatchEvent.bind(globalThis);
  const dispatchAt = EventTarget.prototype.dispatchEvent;
  const ownerOf = getterOf(StyleSheet.prototype, "ownerNode");
  const reached = new WeakSet();
  // No rule can change but through one of these, so the other sheets never need to be read.
  for (const name of ["cssRules", "rules", "insertRule", "deleteRule", "addRule", "removeRule"]) {
    hook(CSSStyleSheet.prototype, name, (proceed, sheet, args) => {
      const owner = !reached.has(sheet) && apply(ownerOf, sheet, []);
      if (owner) apply(dispatchAt, owner, [new CustomEvent("cdprecorder:sheet", { composed: true })]);
      reached.add(sheet);
      return proceed(...args);
    });
  }
  for (const name of ["insertRule", "replace", "replaceSync"]) {
    hook(CSSStyleSheet.prototype, name, (proceed, _, args) => {
      const [detail] = args;
      if (typeof detail === "string" && detail.includes("var(")) dispatch(new CustomEvent("cdprecorder:css", { detail }));
      return proceed(...args);
    });
  }
}
