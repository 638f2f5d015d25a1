// The text of CSS rules. Chrome cannot write out a shorthand with `var()` of which a later declaration
// overrides a part, so such a rule is given as the page wrote it.

const LOST_VALUE = /[\w-]: (?: ?!important)?;/;
const MOST_SOURCES = 20_000;
const asWritten = new Map(); // Chrome's text of a rule → the page's
let sources = []; // CSS that the page gave to a sheet, not yet searched for such rules

function noteSource(css) {
  if (css.includes("var(") && sources.length < MOST_SOURCES) sources.push(css.toWellFormed());
}

function* topLevelRules(css) {
  let [start, depth] = [0, 0];
  for (const { 0: mark, index } of css.matchAll(/\/\*[^]*?\*\/|\\.|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[{};]/g)) {
    depth += (mark === "{") - (mark === "}");
    if (depth || (mark !== "}" && mark !== ";")) continue;
    yield css.slice(start, index + 1);
    start = index + 1;
  }
}

function searchSources() {
  const sheet = new CSSStyleSheet();
  for (const written of sources.flatMap((css) => [...topLevelRules(css)])) {
    if (!written.includes("var(")) continue;
    sheet.replaceSync(written);
    const text = sheet.cssRules[0]?.cssText ?? "";
    if (LOST_VALUE.test(text)) asWritten.set(text, written.trim());
  }
  sources = [];
}

function ruleText({ cssText }) {
  if (!LOST_VALUE.test(cssText)) return cssText;
  if (sources.length) searchSources();
  return asWritten.get(cssText) ?? cssText;
}
