import random
from decimal import Decimal

import pytest

from evalgate.score.numbers import last_number, same_number

SPELLINGS = {
    "1.5": [
        "1,5",
        "1 1/2",
        "1½",
        r"1\frac{1}{2}",
        r"\boxed{\dfrac{3}{2}}",
        "15e-1",
        "1.5 m^2",
        "1.5 m s^{-1}",
        "1.5 m²",
    ],
    "-0.5": [r"-\frac{1}{2}", r"x = \frac{-1}{2}", "−0,5", "-2^-1"],
    "1000": ["1 000", "1\u202f000", r"1{,}000", r"1,\!000", "10^3", "10³", "10^{3}", "1 thousand"],
    "1250.5": ["1,250.5", "1 250,5", "1.250,5"],
    "2500000": ["25,00,000", "2.5 million", "2.5 × 10^6", r"2.5 \times 10^{6}", "2.5x10⁶"],
    "100": ["In 2019 100 came", "from 5-100", "1, 2, 100", "100%"],
}


@pytest.mark.parametrize("number", SPELLINGS)
def test_a_number_is_read_whole(number):
    assert {text: last_number(text) for text in SPELLINGS[number]} == dict.fromkeys(SPELLINGS[number], Decimal(number))


@pytest.mark.parametrize("text", ["10:30", "2024-01-05", "1/5/2024", "3.11.7", "1,2,3"])
def test_a_time_or_date_equals_only_itself(text):
    assert same_number(last_number(f"It is {text}."), last_number(text))
    assert not same_number(last_number("9" + text), last_number(text))


def test_any_run_of_digits_and_marks_can_be_compared():
    chance = random.Random(0)
    pieces = [*"0019 ,./:^-e½²٣", "000", "9999", " million", "x10^", r"\frac{1}{0}"]
    for _ in range(5000):
        number = last_number("".join(chance.choices(pieces, k=8)))
        assert number is None or same_number(number, number)
