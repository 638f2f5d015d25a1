// The recorded stylesheets, images and fonts, as data URLs. The page's policy blocks any other URL.
/* exported Assets, STATE_ATTRIBUTE */

const NOTHING = "data:,";
// A rebuilt page has neither the pointer nor the focus, so an attribute lists such pseudo-classes.
const STATE_ATTRIBUTE = "data-cdprecorder-state";
const MOST_HOPS = 8;
const CSS_STRING = String.raw`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`;
// Comments, escapes and strings are matched so that a `url(` inside them is passed over.
const CSS_REFERENCE = new RegExp(
  String.raw`/\*[^]*?\*/|\\.|(@import\s*)?(?:url\(\s*(${CSS_STRING}|(?:[^)\\\s]|\\.)*)\s*\)|(${CSS_STRING}))|:(defined|hover|focus(?:-visible|-within)?)(?![\w-])`, "gi");

class Assets {
  #urls = new Map();
  dark = false; // of the page being drawn

  constructor(run) {
    this.run = run;
  }

  static resolve(reference, base) {
    return URL.parse(reference, base)?.href ?? URL.parse(reference)?.href ?? "";
  }

  static dataUrl(mime, body) {
    const type = /^[\w.+-]+\/[\w.+-]+$/.test(mime) ? mime : "application/octet-stream";
    if (body.text === undefined) return `data:${type};base64,${body.base64}`;
    return `data:${type};charset=utf-8,${encodeURIComponent(body.text.toWellFormed())}`;
  }

  #find(address) {
    const { assets, redirects } = this.run;
    let url = address.split("#")[0];
    for (let hop = 0; hop < MOST_HOPS && !assets[url] && redirects[url]; hop++) url = redirects[url];
    const [number, mime] = assets[url] ?? [];
    const body = number && this.run.body(number);
    return body && { url, mime, body };
  }

  // Undefined if it was not recorded.
  url(reference, base) {
    if (/^(data:|#)/i.test(reference)) return reference;
    const address = Assets.resolve(reference, base);
    if (!this.#urls.has(address)) {
      const found = this.#find(address);
      this.#urls.set(address, found && Assets.dataUrl(found.mime, found.body) + new URL(address).hash);
    }
    return this.#urls.get(address);
  }

  // The candidates that were recorded, among which is the one that the browser chose. A URL may hold commas.
  srcset(text, base) {
    const candidates = [...text.matchAll(/[\s,]*(\S*[^\s,])(?:,+|\s+([^,]*)|$)/g)];
    return candidates.map(([, reference, size = ""]) => [this.url(reference, base), size])
      .filter(([url]) => url).map((candidate) => candidate.join(" ")).join(", ");
  }

  // `imported` keeps a sheet from being taken in twice, and so ends cycles.
  sheet(reference, base, imported = new Set()) {
    const found = this.#find(Assets.resolve(reference, base));
    if (!found || imported.has(found.url)) return "";
    return this.css(found.body.text ?? atob(found.body.base64), found.url, imported.add(found.url));
  }

  // Queries on the colour scheme get the answer that they had, whatever the reader's own is.
  media(text) {
    return text.replace(/\(\s*prefers-color-scheme\s*:\s*(dark|light)\s*\)/g, (_, scheme) => `(${(scheme === "dark") === this.dark ? "min" : "max"}-width: 0px)`);
  }

  css(text, base, imported = new Set()) {
    return this.media(text).replace(CSS_REFERENCE, (whole, isImport, inUrl, string, pseudo) => {
      if (pseudo === "defined") return ":is(*)"; // no script will define the page's custom elements
      if (pseudo) return `[${STATE_ATTRIBUTE}~=${pseudo.toLowerCase()}]`;
      if (inUrl === undefined && !isImport) return whole;
      const reference = (inUrl ?? string).replace(/^(["'])([^]*)\1$/, "$2").replace(/\\([^\da-f])/gi, "$1");
      if (/^(data:|#)/i.test(reference)) return whole;
      if (!isImport) return `url("${this.url(reference, base) ?? NOTHING}")`;
      return `@import url("${Assets.dataUrl("text/css", { text: this.sheet(reference, base, imported) })}")`;
    });
  }
}
