// The recorded stylesheets, images and fonts, as data URLs. The page's policy blocks any other URL.
/* exported Assets */

const NOTHING = "data:,";
const MOST_HOPS = 8;
const CSS_STRING = String.raw`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`;
// Comments and strings are matched so that a `url(` inside them is passed over.
const CSS_REFERENCE = new RegExp(
  String.raw`/\*[^]*?\*/|(@import\s*)?(?:url\(\s*(${CSS_STRING}|(?:[^)\\\s]|\\.)*)\s*\)|(${CSS_STRING}))|:defined\b`, "gi");

class Assets {
  #urls = new Map();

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

  // `imported` keeps a sheet from being taken in twice, and so ends cycles.
  sheet(reference, base, imported = new Set()) {
    const found = this.#find(Assets.resolve(reference, base));
    if (!found || imported.has(found.url)) return "";
    return this.css(found.body.text ?? atob(found.body.base64), found.url, imported.add(found.url));
  }

  css(text, base, imported = new Set()) {
    return text.replace(CSS_REFERENCE, (whole, isImport, inUrl, string) => {
      if (whole === ":defined") return ":is(*)"; // no script will define the page's custom elements
      if (inUrl === undefined && !isImport) return whole;
      const reference = (inUrl ?? string).replace(/^(["'])([^]*)\1$/, "$2").replace(/\\([^\da-f])/gi, "$1");
      if (/^(data:|#)/i.test(reference)) return whole;
      if (!isImport) return `url("${this.url(reference, base) ?? NOTHING}")`;
      return `@import url("${Assets.dataUrl("text/css", { text: this.sheet(reference, base, imported) })}")`;
    });
  }
}
