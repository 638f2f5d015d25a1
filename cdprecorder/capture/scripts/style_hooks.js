// Hands dom/rules.js the CSS that a script gives to a sheet, where Chrome may not give it back.
/* global firstRun, hook */

if (firstRun && globalThis.document) {
  // Taken now, since the page may replace them.
  const { CustomEvent } = globalThis;
  const dispatch = EventTarget.prototype.dispatchEvent.bind(globalThis);
  for (const name of ["insertRule", "replace", "replaceSync"]) {
    hook(CSSStyleSheet.prototype, name, (proceed, _, args) => {
      const [detail] = args;
      if (typeof detail === "string" && detail.includes("var(")) dispatch(new CustomEvent("cdprecorder:css", { detail }));
      return proceed(...args);
    });
  }
}
