"""What a reviewer is shown of the cases that broke."""

import random

import pytest

import evalgate
from evalgate.redact import Redactor
from evalgate.report.difference import excerpts, whole
from evalgate.report.output import joined, render

GREETING = "Thank you for writing to us, and I am sorry to hear about the trouble with your order. " * 12


def shown(format, head, base=None, cases=12):
    before = {"score": 1, "output": f"{GREETING}A supervisor will review it. {GREETING}"} | (base or {})
    baseline = [{"id": f"c{id}", "trial": trial, **before} for id in range(cases) for trial in range(4)]
    run = [{"id": f"c{id}", **before, **(head(id) or {})} for id in range(cases)]
    return joined(render(evalgate.compare(baseline, run), format, Redactor())).decode()


def broken(id):
    reasons = [f"Promises a refund of {id} dollars", "Is rude"]
    if id < 8:
        return {"score": 0, "output": f"{GREETING}I will refund you now. {GREETING}", "reason": reasons[id in (1, 6)]}
    return None


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_the_reason_and_the_sentence_that_changed_come_before_the_figures(format):
    page = shown(format, broken).partition("Regressed")[2]
    assert max(
        page.index(text) for text in ("Promises a refund", "I will refund you now", "A supervisor")
    ) < page.index("Passing")


def test_only_the_page_has_whole_replies():
    assert GREETING not in shown("markdown", broken)
    assert f"{GREETING}<ins>I will refund you now. </ins>{GREETING.strip()}" in shown("html", broken)


def test_cases_with_one_reason_stand_together_and_do_not_bury_the_next():
    opening = shown("markdown", broken).partition("<details>")[0]
    assert opening.index("6 cases for one reason") < opening.index("2 cases for one reason: `Is rude`")
    assert (opening.count("→"), opening.count("Is rude")) == (6, 1)


def test_tool_calls_are_shown_only_where_they_changed():
    lookup = {"name": "lookup", "arguments": {"order": 7}}
    page = shown("markdown", lambda id: {"score": 0, "steps": [lookup, "refund"][: 1 + id]}, {"steps": [lookup]}, 2)
    assert (page.count("Tool calls now"), 'Tool calls now: `lookup({"order":7})` **`refund()`**' in page) == (1, True)


def test_a_slice_of_few_cases_is_left_out():
    page = shown("html", lambda id: (broken(id) or {}) | {"tags": ["many" if id else "lone"]})
    assert ("many" in page.partition("Slices")[2], "lone" in page.partition("Slices")[2]) == (True, False)


@pytest.mark.parametrize("seed", range(40))
def test_a_difference_loses_nothing_and_its_excerpt_is_short_and_has_a_change(seed):
    draw = random.Random(seed)
    words = ["the ", "order ", "is\n", "late. ", "返品", " ", "x" * 90]
    before = "".join(draw.choices(words, k=draw.choice([0, 3, 400])))
    cut = draw.randint(0, len(before))
    after = before[:cut] + " NEW " + before[cut + draw.choice([0, 9, 2000]) :]
    assert ["".join(piece.text for piece in side) for side in whole(before, after)] == [before, after]
    old, new = excerpts(before, after, 200)
    assert any(piece.is_changed for piece in old + new)
    assert all(len(piece.text) < 800 for piece in old + new)
