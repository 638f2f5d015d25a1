import pytest

from replay.checks.number_text import read_number
from replay.verdicts import CheckError


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("€1,190.50", 1190.5),
        ("1.190,50 €", 1190.5),
        ("1\u202f190,50 zł", 1190.5),
        ("CHF 1’190.50", 1190.5),
        ("1,234,567", 1234567),
        ("₹1,23,456", 123456),
        ("0.125", 0.125),
        ("1234.567", 1234.567),
        ("12,5", 12.5),
        ("$.99", 0.99),
        ("Rs.99", 99),
        ("Total: €180.", 180),
        ("-€5", -5),
        ("€-5", -5),
        ("−5", -5),
        ("Total - €5", 5),
        ("- €3,50", -3.5),
        ("Discount: – 3,50 €", -3.5),
        ("(3)", 3),
        ("Bag ($5)", 5),
        ("LO-281", 281),
        ("23kg", 23),
        ("Free", None),
        ("Check-in: 5", 5),
        ("- Apples 5", 5),
        ("5-star", 5),
        ("12,- €", 12),
        ("5 - sold out", 5),
        ("Balance: -R$ 12,50", -12.5),
        ("12345678901234567891", 12345678901234567891),
    ],
)
def test_numbers(text, number):
    assert read_number(text) == number


@pytest.mark.parametrize(
    "text",
    [
        "1,190",
        "€180 + €40",
        "10:30",
        "1.2k",
        "1.2.3",
        "12.04.2027",
        "1,19.5",
        "($5.00)",
        "$(5.00)",
        "9" * 400,
        "12.50-",
        "Balance: (CHF 5.00)",
        "1½",
        "▲500",
        "3 Millionen",
        "5 min",
    ],
)
def test_a_number_is_never_guessed(text):
    with pytest.raises(CheckError):
        read_number(text)


def test_an_english_page_means_minutes():
    assert read_number("5 min", english=True) == 5
