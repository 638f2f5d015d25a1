"""`python -m tests.support.number_words` writes the words that `Intl.NumberFormat` puts around numbers.

Chromium leaves out the data of rarer locales, so Node's is added.
"""

import json
import subprocess

from playwright.sync_api import sync_playwright

from tests.support.browsers import RunningBrowser
from tests.support.paths import ROOT

LOCALES = """(() => {
  const letters = [..."abcdefghijklmnopqrstuvwxyz"];
  const pairs = letters.flatMap((a) => letters.map((b) => a + b));
  const codes = [...pairs, ...pairs.flatMap((pair) => letters.map((last) => pair + last))];
  const languages = [...new Set(Intl.NumberFormat.supportedLocalesOf(codes).map((tag) => tag.split("-")[0]))];
  const variants = ["Latn", "Cyrl", "Arab", "Hant", "Deva", "419", "150", ...pairs];
  const spread = ["ar", "bn", "de", "en", "es", "fa", "fr", "it", "ms", "nl", "pt", "sv", "sw", "ta", "ur", "zh"];
  const tags = languages.flatMap((language) => [
    language, ...variants.slice(0, spread.includes(language) ? undefined : 5).map((each) => `${language}-${each}`),
  ]);
  return [...new Set(tags.map((tag) => new Intl.NumberFormat(tag).resolvedOptions().locale))];
})()"""

_WORDS = r"""(() => {
  const found = {before: new Set(), after: new Set(), currencies: new Set(Intl.supportedValuesOf("currency"))};
  const codes = [...found.currencies];
  const bare = (text) => text.replace(/\p{Cf}/gu, "").replace(/\s+/g, " ").trim();
  for (const locale of LOCALES) {
    for (const options of [{compactDisplay: "short"}, {compactDisplay: "long"}, {style: "currency", currency: "EUR"}]) {
      const format = new Intl.NumberFormat(locale, {notation: "compact", ...options});
      for (let power = 3; power < 21; power++) for (const times of [1, 1.2, 2, 2.1, 2.2, 3, 5, 6, -1, -2, -5]) {
        const parts = format.formatToParts(times * 10 ** power);
        const digits = parts.findIndex(({type}) => type === "integer");
        parts.forEach(({type, value}, at) => {
          if (type === "compact") found[at < digits ? "before" : "after"].add(bare(value));
        });
      }
    }
    if (locale.includes("-") && !/^(de|en|es|fr|nl|pt|it)-/.test(locale)) continue;
    for (const currency of codes) for (const currencyDisplay of ["symbol", "narrowSymbol"]) {
      const parts = new Intl.NumberFormat(locale, {style: "currency", currency, currencyDisplay}).formatToParts(1);
      const symbol = bare(parts.find(({type}) => type === "currency")?.value ?? "");
      if (symbol && !/\p{Sc}/u.test(symbol)) found.currencies.add(symbol);
    }
  }
  return JSON.stringify(Object.fromEntries(Object.entries(found).map(([name, words]) => [name, [...words]])));
})()""".replace("LOCALES", LOCALES)


def main():
    node = subprocess.run(["node", "-p", _WORDS], capture_output=True, check=True).stdout
    with RunningBrowser() as browser, sync_playwright() as playwright:
        chromium = playwright.chromium.connect_over_cdp(browser.url).new_page().evaluate(_WORDS)
    first, second = json.loads(node), json.loads(chromium)
    lines = [
        f"{json.dumps(name)}: {json.dumps(sorted({*first[name], *second[name]} - {''}), ensure_ascii=False)}"
        for name in first
    ]
    source = '"source": "Unicode CLDR, through Intl.NumberFormat; written by tests/support/number_words.py"'
    (ROOT / "replay/checks/number_words.json").write_text(
        "{\n" + ",\n".join([source, *lines]) + "\n}\n", "utf-8"
    )


if __name__ == "__main__":
    main()
