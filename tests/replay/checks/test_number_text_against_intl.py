"""`number` gives what Chromium's `Intl.NumberFormat` wrote, or an error. It never gives another number."""

import os

import pytest

from replay.checks.number_text import read_number
from replay.verdicts import CheckError
from tests.support.number_words import LOCALES

SAMPLES = int(os.environ.get("NUMBER_SAMPLES", "8000"))

# Each gives [text, the number shown, its decimal mark, how it was made].
SHOWN = """const shown = (locale, options, value) => {
  const format = new Intl.NumberFormat(locale, options);
  const parts = format.formatToParts(value);
  const {notation, style, minimumFractionDigits, maximumFractionDigits} = format.resolvedOptions();
  const plain = new Intl.NumberFormat("en", {useGrouping: false, minimumFractionDigits, maximumFractionDigits});
  const number = notation === "standard" ? +plain.format(style === "percent" ? value * 100 : value) : value;
  const mark = new Intl.NumberFormat(locale, {...options, notation: "standard", minimumFractionDigits: 1,
    maximumFractionDigits: 1}).formatToParts(1.5).find(({type}) => type === "decimal")?.value;
  const rounded = notation === "compact" && !parts.some(({type}) => type === "compact");
  return [format.format(value), rounded ? null : number, mark, JSON.stringify([locale, options])];
};"""
RANDOM = """(samples) => {
  SHOWN
  let seed = 1;
  const pick = (list) => list[(seed = seed * 48271 % 2147483647) % list.length];
  const [locales, systems, currencies, units] =
    [LOCALES, ...["numberingSystem", "currency", "unit"].map((key) => Intl.supportedValuesOf(key))];
  const money = () => ({
    style: "currency", currency: pick([pick(currencies), "USD", "EUR"]), currencySign: pick(["standard", "accounting"]),
    currencyDisplay: pick(["symbol", "narrowSymbol", "code", "name"]),
  });
  const compact = () => ({notation: "compact", compactDisplay: pick(["short", "long"])});
  const styles = [
    () => ({}), money, money, money, () => ({style: "percent"}), compact, () => ({...money(), ...compact()}),
    () => ({style: "unit", unit: pick(units), unitDisplay: pick(["short", "narrow", "long"])}),
    () => ({style: "unit", unit: pick(units), ...compact()}), () => ({notation: pick(["scientific", "engineering"])}),
  ];
  return Array.from({length: samples}, () => shown(pick(locales), {
    ...pick(styles)(), signDisplay: pick(["auto", "auto", "always", "exceptZero", "negative"]),
    ...pick([{}, {}, {}, {numberingSystem: pick(systems)}, {numberingSystem: pick(["arab", "arabext", "latn"])}]),
  }, pick([1, -1]) * pick([0.25, 5, 12.25, 190, 1190, 1234.25, 56789, 1234567.25, 3e9, 4.5e12])));
}"""
COMMON = """() => {
  SHOWN
  const local = {
    "en-US": "USD", "en-GB": "GBP", "en-IN": "INR", "de-DE": "EUR", "de-CH": "CHF", "de-AT": "EUR", "fr-FR": "EUR",
    "fr-CA": "CAD", "es-ES": "EUR", "es-MX": "MXN", "pt-BR": "BRL", "it-IT": "EUR", "nl-NL": "EUR", "pl-PL": "PLN",
    "sv-SE": "SEK", "nb-NO": "NOK", "da-DK": "DKK", "fi-FI": "EUR", "cs-CZ": "CZK", "hu-HU": "HUF", "ro-RO": "RON",
    "ru-RU": "RUB", "uk-UA": "UAH", "tr-TR": "TRY", "ja-JP": "JPY", "zh-CN": "CNY", "ko-KR": "KRW", "hi-IN": "INR",
    "he-IL": "ILS", "ar-EG": "EGP", "ar-SA": "SAR", "fa-IR": "IRR", "id-ID": "IDR", "th-TH": "THB", "vi-VN": "VND",
  };
  return Object.entries(local).flatMap(([locale, own]) =>
    [{}, ...[own, "USD", "EUR"].map((currency) => ({style: "currency", currency}))].flatMap((options) =>
      [12.25, -12.25, 1234567.25, -1190].map((value) => shown(locale, options, value))));
}"""


@pytest.fixture
def written(playwright, shared_browser):
    browser = playwright.chromium.connect_over_cdp(shared_browser.url)
    page = browser.new_page()
    yield lambda script: page.evaluate(script.replace("SHOWN", SHOWN).replace("LOCALES", LOCALES), SAMPLES)
    browser.close()


def read(text, decimal):
    try:
        return read_number(text, decimal if decimal in (".", ",") else None)
    except CheckError:
        return None


def test_no_form_is_read_as_another_number(written):
    wrong, right = [], 0
    for text, number, mark, how in written(RANDOM):
        for decimal in (None, mark):
            # A compact form with no word is the number itself, rounded.
            if (found := read(text, decimal)) is not None and number is not None:
                right += found == number
                wrong += [(text, found, number, how)] * (found != number)
    assert wrong == []
    assert right > SAMPLES * 0.8


def test_the_plain_forms_of_common_locales_are_read(written):
    assert [(text, how) for text, number, mark, how in written(COMMON) if read(text, mark) != number] == []
