"""Scales that only their anchors state, and rubrics inside a promptfoo config."""

import pytest

from evalgate.rubric.formats import read_rubric
from evalgate.rubric.lint import lint_rubrics
from evalgate.score.labels import score_labels

ANCHORS = {"1": "Wrong.", "2": "Partly right.", "3": "Right."}
CRITERION = {"id": "facts", "text": "States the facts."}


@pytest.mark.parametrize(
    "rubric",
    [
        CRITERION | {"Scoring": ANCHORS},
        CRITERION | {"rating_guide": "1: Wrong; 2: Partly right; 3: Right"},
        CRITERION | {"grades": [{"score": score, "description": text} for score, text in ANCHORS.items()]},
        {"scoring": ANCHORS, "criteria": [CRITERION]},
    ],
)
def test_numbered_anchors_set_the_scale(rubric):
    labels = [{"output_id": score, "criterion_id": "facts", "score": score} for score in ANCHORS]
    assert [output.score for output in score_labels([rubric], None, labels).outputs] == [0, 0.5, 1]


def test_numbered_steps_are_no_scale():
    assert read_rubric([CRITERION | {"steps": ANCHORS}]).criteria[0].high == 1


@pytest.mark.parametrize(
    ("bullets", "criteria"),
    [
        (["Outstanding (4): all", "Fair (2): some", "Needs improvement (1): none"], 1),
        (["Exact (2): the day", "Vague (0): soon"], 1),
        (["Correct date (2): the day", "No jargon (1): plain words"], 3),
    ],
)
def test_grades_below_a_markdown_criterion_are_its_levels(write, bullets, criteria):
    page = "- **Facts** (2): States the facts.\n" + "".join(f"  - {bullet}\n" for bullet in bullets)
    assert len(read_rubric(write("rubric.md", page)).criteria) == criteria


CONFIG = """description: A good bot
prompts: [Hi]
providers: [echo]
defaultTest:
  assert:
    - {type: llm-rubric, value: The tone is appropriate}
tests:
  - assert:
      - {type: contains, value: is good}
      - {type: llm-rubric, value: Cites a source}
      - {type: llm-rubric, value: "file://rubric.txt"}
  - assert:
      - {type: llm-rubric, value: Cites a source}
      - type: assert-set
        assert:
          - {type: llm-rubric, value: Names the price and gives the address}
"""


def warnings(rubric):
    return [(found.line, found.rule_id[:4]) for found in lint_rubrics([rubric]).findings if found.severity != "info"]


def test_lint_reads_the_rubrics_of_a_promptfoo_config(write):
    assert warnings(write("promptfooconfig.yaml", CONFIG)) == [(6, "R002"), (16, "R001")]
    assert warnings(write("tests.yaml", "- assert: [{type: llm-rubric, value: Is good}]")) == [(1, "R002")]


def test_words_that_are_a_criterions_topic_are_no_finding():
    texts = [
        "Should give the opening hours of other branches as well.",
        "Tells genuine silk from rayon.",
        "Summarises a paper on machine understanding.",
        "Describes the internal memory layout of the chip.",
        "Gives one reason for caching while building web servers.",
        "Lists the risks and benefits known for statins.",
    ]
    assert warnings([{"id": number, "text": text, "weight": 1} for number, text in enumerate(texts)]) == []
