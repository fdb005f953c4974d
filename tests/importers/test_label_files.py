"""One vocabulary of labels, for `score` and all of `qa`."""

import random

import pytest

from evalgate.errors import EvalgateError
from evalgate.files.source import Source
from evalgate.files.write import to_csv
from evalgate.importers.detect import detect
from evalgate.model.label import FIELD_NAMES, ITEM_NAMES, Label
from evalgate.qa.agreement import agreement
from evalgate.qa.drift import drift
from evalgate.qa.judges import judge_calibrate
from evalgate.score.labels import score_labels

RUBRIC = [{"id": "facts", "text": "Names the deadline."}, {"id": "tone", "text": "Greets the user."}]
NAMES = {
    "output_id": [*ITEM_NAMES, "prompt_id", "Output ID", "outputId"],
    **{field: FIELD_NAMES[field] for field in ("criterion_id", "reviewer_id", "score", "gold_score")},
    # `trial` is also which run of an output was labelled, and so changes what `score` gives.
    "batch_id": [name for name in FIELD_NAMES["batch_id"] if name != "trial"],
}
VERDICTS = [
    (False, True),
    ("no", "yes"),
    ("N", "Y"),
    ("Fail.", "Pass."),
    ("incorrect", "correct"),
    ("reject", "accept"),
    ("not met", "met"),
    ("UNMET", "MET"),
    ("0", "1.0"),
]


def study():
    chance, rows = random.Random(0), []
    for output in range(24):
        for criterion in ("facts", "tone"):
            gold = chance.randint(0, 1)
            shared = {"output_id": f"o{output}", "criterion_id": criterion, "batch_id": f"week {output // 6}"}
            for reviewer in ("ana", "bo", "cy"):
                score = gold if chance.random() < 0.8 else 1 - gold
                rows.append({**shared, "reviewer_id": reviewer, "score": score, "gold_score": gold})
    return rows


def results(labels):
    """What each command finds, apart from its notes and the labels that it quotes as they were written."""
    computed = [score_labels(RUBRIC, None, labels), agreement(labels), judge_calibrate(labels), drift(labels)]
    return [result.model_dump(exclude={"limitations", "needs_adjudication"}) for result in computed]


def renamed(rows, **names):
    return [{names.get(field, field): value for field, value in row.items()} for row in rows]


@pytest.fixture(scope="module")
def expected():
    return results(study())


def test_every_field_has_names():
    assert FIELD_NAMES.keys() == Label.model_fields.keys()


@pytest.mark.parametrize(("field", "name"), [(field, name) for field in NAMES for name in NAMES[field]])
def test_every_command_reads_every_name(expected, field, name):
    assert results(renamed(study(), **{field: name})) == expected


@pytest.mark.parametrize("words", VERDICTS, ids=str)
def test_every_command_reads_every_verdict(expected, write, words):
    rows = [row | {"score": words[row["score"]], "gold_score": words[row["gold_score"]]} for row in study()]
    assert results(rows) == expected
    assert results(write("labels.csv", to_csv(list(rows[0]), rows))) == expected


@pytest.mark.parametrize("name", ["criterion_id", "reviewer_id", "annotator_id", "worker_id", "judge_id"])
def test_a_file_of_labels_is_recognised(name):
    assert detect(Source.of([{"item_id": "a", name: "x", "score": 1}])).kind == "labels"


def test_a_field_that_a_command_does_not_read_cannot_fail_it():
    rows = study()
    assert score_labels(RUBRIC, None, [row | {"batch": [], "date": {}} for row in rows])
    assert agreement([row | {"applicable": "partly", "explanation": ["a"], "trial": "b"} for row in rows])


def test_another_commands_name_for_the_score_fills_no_blank():
    blanked = [row | {"score": None} for row in study()[:3]] + study()[3:]
    assert score_labels(RUBRIC, None, [row | {"label": 1} for row in blanked]).summary.missing_label_count == 1
    assert agreement([row | {"judge_score": 1} for row in blanked]) == agreement(blanked)


def test_each_command_prefers_its_own_name_for_the_score():
    rows = [row | {"value": 1 - row["gold_score"], "judge_score": row["gold_score"]} for row in study()]
    assert agreement(rows).percent_agreement == 1
    assert score_labels(RUBRIC, None, rows) == score_labels(RUBRIC, None, study())
    assert judge_calibrate(renamed(rows, score="other")).against_gold[0].accuracy == 1


@pytest.mark.parametrize("name", ["id", "response_id"])
def test_an_id_for_each_label_splits_no_item(name):
    rows = renamed(study(), output_id="item_id")
    numbered = [row | {name: number} for number, row in enumerate(rows)]
    assert [command(numbered) == command(rows) for command in (agreement, judge_calibrate, drift)] == [True] * 3


@pytest.mark.parametrize("name", ["item_id", "prompt_id", "case_id"])
def test_the_outputs_of_one_item_are_labelled_apart(expected, name):
    rows = [row | {name: row["output_id"][:2]} for row in study()]
    assert results(rows) == expected
    assert ("several outputs" in agreement(rows).limitations[0]) == (name == "item_id")


def test_a_trial_is_a_run_to_score_and_a_round_to_agreement():
    rows = [row | {"trial": trial} for row in renamed(study(), batch_id="other") for trial in (1, 2)]
    assert score_labels(RUBRIC, None, rows).summary.scored_outputs == 48
    assert (agreement(rows).item_count, agreement(rows).per_reviewer["ana"].consistency) == (24, 1)


def test_the_author_of_the_gold_is_no_judge():
    rows = [{"id": item, "score": 1, "human_label": item % 2, "annotator": f"p{item % 3}"} for item in range(6)]
    assert [judge.judge_id for judge in judge_calibrate(rows).against_gold] == ["judge"]


def test_a_column_named_judge_may_hold_labels():
    sheet = [{"id": item, "judge": item % 2, "human": item % 2, "label": 1} for item in range(6)]
    assert [*agreement(sheet).per_reviewer] == ["human", "judge"]


def test_rows_may_stand_in_a_wrapper(expected, write):
    assert results(write("labels.json", {"exported_by": "ana", "data": study()})) == expected


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"criterion_id": ["tone"]}, "`criterion_id` is `.*`. Write text"),
        ({"applicable": "partly"}, "`applicable` is `partly`. Write true or false"),
        ({"criterion_id": None}, "a row has no `criterion_id` .* `--map criterion_id=FIELD`"),
    ],
)
def test_a_bad_value_names_its_line(write, second, message):
    first = study()[0]
    with pytest.raises(EvalgateError, match=f"labels.jsonl:2: {message}"):
        score_labels(RUBRIC, None, write("labels.jsonl", [first, first | second]))
