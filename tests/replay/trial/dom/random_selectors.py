"""Selectors, made at random, for the pages that `random_changes.js` builds."""

NAMES = [
    "*",
    "div",
    "P",
    "span",
    "li",
    "tr",
    "input",
    "option",
    "a",
    "svg",
    "linearGradient",
    "foreignobject",
]
TESTS = [
    ".a", ".A", ".b", ".c", "#one", "#One", r"#\31 st", "[data-x]", "[DATA-X=en]", "[data-x='en' i]",
    "[data-x|=en]", "[data-x~=b]", "[data-x^='']", "[data-x$=GB]", "[data-x*=' ']", "[data-x='é' i]",
    "[data-x='']", "[type=checkbox]", "[viewBox]", "[viewbox]", "[value=on]", ":root", ":scope", ":empty",
    ":first-child", ":last-child", ":only-child", ":first-of-type", ":last-of-type", ":only-of-type",
    ":link", ":any-link", ":checked", ":indeterminate", ":disabled", ":enabled", ":required", ":open",
    ":nth-child(2)", ":nth-child(odd)", ":NTH-last-child(-n+2)", ":nth-of-type(2n)",
    ":nth-last-of-type(n + 2)", ":nth-child(3n-1)",
]  # fmt: skip
COMBINATORS = [" ", " > ", "+", " ~ "]


def random_selector(random, depth=2, in_has=False):
    compounds = [_compound(random, depth, in_has) for _ in range(random.choice([1, 1, 2, 2, 3]))]
    selector = compounds[0] + "".join(random.choice(COMBINATORS) + compound for compound in compounds[1:])
    return f"{selector}, {random.choice(TESTS)}" if random.random() < 0.1 else selector


def _compound(random, depth, in_has):
    name = random.choice(NAMES) if random.random() < 0.4 else ""
    if depth and random.random() < 0.4:
        starts = [":is(", ":where(", ":not(", ":nth-child(even of ", ":nth-last-child(1 of "]
        start = random.choice(starts if in_has else [*starts, ":has(", ":has(> ", ":has(+ ", ":has(~ "])
        return f"{name}{start}{random_selector(random, depth - 1, in_has or 'has' in start)})"
    return name or random.choice(TESTS)
