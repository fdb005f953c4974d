"""Labels as people keep them. Each layout must give the figures of the same labels written a row each."""

import csv
import io
import json
import random
import re
import shlex

import krippendorff
import pytest

from evalgate.errors import EvalgateError
from evalgate.files.write import to_csv
from evalgate.qa.agreement import agreement
from evalgate.qa.drift import drift
from evalgate.qa.judges import judge_calibrate
from evalgate.score.labels import score_labels

ITEMS, PEOPLE, CRITERIA = range(12), ("ana", "bo", "cy"), ("facts", "tone")
RUBRIC = [{"id": name, "text": f"Has the right {name}.", "scoring_type": "likert"} for name in CRITERIA]


def label(item, who, criterion):
    return min(5, 1 + item % 4 + random.Random(f"{item}{who}{criterion}").randint(0, 2))


def marks(item, who):
    return {criterion: label(item, who, criterion) for criterion in CRITERIA}


def ratings(item, criterion):
    return [label(item, who, criterion) for who in PEOPLE]


def alpha(criterion):
    matrix = [[label(item, who, criterion) for item in ITEMS] for who in PEOPLE]
    return pytest.approx(krippendorff.alpha(matrix, level_of_measurement="interval"))


def studio_annotation(item, who):
    result = [{"from_name": name, "type": "rating", "value": {"rating": n}} for name, n in marks(item, who).items()]
    result.append({"from_name": "why", "type": "textarea", "value": {"text": ["Hm."]}})
    result.append({"from_name": "span", "type": "choices", "value": {"start": 0, "end": 2, "choices": ["x"]}})
    return {"id": 7, "completed_by": {"id": 1, "email": who}, "was_cancelled": False, "result": result}


def studio_task(item):
    cancelled = studio_annotation(0, "dee") | {"was_cancelled": True}
    annotations = [*(studio_annotation(item, who) for who in PEOPLE), cancelled]
    return {"id": item, "data": {"reply": f"Reply {item}", "label": 1}, "annotations": annotations, "project": 1}


def argilla_record(item):
    responses = {name: [{"value": label(item, who, name), "user_id": who} for who in PEOPLE] for name in CRITERIA}
    responses["tone"].append({"value": 1, "user_id": "dee", "status": "draft"})
    responses["remark"] = [{"value": f"Remark {item} of {who}", "user_id": who} for who in PEOPLE]
    return {"id": item, "fields": {"reply": f"Reply {item}"}, "responses": responses, "status": "completed"}


def old_argilla_record(item):
    responses = [{"user_id": who, "values": {k: {"value": n} for k, n in marks(item, who).items()}} for who in PEOPLE]
    return {"external_id": item, "fields": {"reply": "Hi"}, "responses": responses}


def flat_argilla_record(item):
    record = {"id": item, "status": "completed", "tone.suggestion": 3}
    for name in CRITERIA:
        record[f"{name}.responses"] = [*ratings(item, name), 1]
        record[f"{name}.responses.users"] = [*PEOPLE, "dee"]
        record[f"{name}.responses.status"] = ["submitted"] * 3 + ["discarded"]
    return record


NAMED = {
    "column for each criterion": [{"id": i, "annotator_name": who, **marks(i, who)} for i in ITEMS for who in PEOPLE],
    "label studio": [studio_task(item) for item in ITEMS],
    "label studio, minimal": [
        {"id": i, "annotator": who, "annotation_id": f"{i}{who}", "lead_time": 2.5}
        | {name: [{"rating": n}] for name, n in marks(i, who).items()}
        for i in ITEMS
        for who in PEOPLE
    ],
    "argilla": [argilla_record(item) for item in ITEMS],
    "argilla 1": [old_argilla_record(item) for item in ITEMS],
    "argilla, flat": [flat_argilla_record(item) for item in ITEMS],
}
LAYOUTS = NAMED | {
    "lists": [{"id": i, "facts_ratings": ratings(i, "facts"), "tone_ratings": ratings(i, "tone")} for i in ITEMS],
    "lists in a wrapper": [
        {
            "expert_annotator": True,
            "annotations": [{"metric": name} for name in CRITERIA],
            "instances": [
                {"id": i, "annotations": {c: {"mean_human": 2, "human_scores": ratings(i, c)} for c in CRITERIA}}
                for i in ITEMS
            ],
        }
    ],
    "objects": [{"id": i, "annotations": [{"id": n, **marks(i, who)} for n, who in enumerate(PEOPLE)]} for i in ITEMS],
    "grid": [
        {"id": i} | {f"{c}_rater{n}": label(i, who, c) for n, who in enumerate(PEOPLE) for c in CRITERIA} for i in ITEMS
    ],
}


def table(rows):
    return to_csv(list(rows[0]), rows)


def offered(error):
    return shlex.split(re.findall(r"`(--[^`]+)`", error)[0])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_reference_alpha(layout, write):
    result = agreement(write("labels.json", json.dumps(LAYOUTS[layout])))
    assert {name: figures.krippendorff_alpha for name, figures in result.per_criterion.items()} == {
        name: alpha(name) for name in CRITERIA
    }
    assert (result.item_count, result.reviewer_count) == (12, 3)
    assert result.limitations[0].startswith("Read ")


@pytest.mark.parametrize("layout", ["column for each criterion", "argilla, flat", "lists", "label studio, minimal"])
def test_a_table_may_hold_lists_as_pandas_writes_them(layout, write):
    rows = [{key: str(cell) for key, cell in row.items()} for row in LAYOUTS[layout]]
    assert agreement(write("labels.csv", table(rows))).per_criterion["tone"].krippendorff_alpha == alpha("tone")


@pytest.mark.parametrize("layout", [*NAMED, "nested"])
def test_score_reads_the_same_layouts(layout):
    nested = [{"id": i, "rater": who, "scores": marks(i, who), "old": {"tone": 1}} for i in ITEMS for who in PEOPLE]
    scores = {
        output.output_id: output.score for output in score_labels(RUBRIC, None, NAMED.get(layout, nested)).outputs
    }
    expected = {str(i): (sum(ratings(i, "facts") + ratings(i, "tone")) / 6 - 1) / 4 for i in ITEMS}
    assert scores == pytest.approx(expected, abs=1e-6)


def test_drift_reads_a_sheet():
    rows = [row | {"week": row["id"] // 4} for row in NAMED["column for each criterion"]]
    assert [*drift(rows).criterion_instability] == list(CRITERIA)


def test_an_exports_questions_can_be_chosen_and_its_damage_is_named():
    assert [*agreement(NAMED["argilla"], criteria=["tone"]).per_criterion] == ["tone"]
    with pytest.raises(EvalgateError, match=":2: has a record that is not as Label Studio writes it"):
        agreement([studio_task(0), studio_task(1) | {"annotations": [3]}])


UNCLEAR = {
    "names": [{"id": i, **dict(zip(PEOPLE, ratings(i, "tone"), strict=True))} for i in ITEMS],
    "list": [{"id": i, "labels": ratings(i, "tone")} for i in ITEMS],
    "who": [{"id": i, "who": who, "score": label(i, who, "tone")} for i in ITEMS for who in PEOPLE],
    "id": [{"Clip ID": i, "rater": who, "tone": label(i, who, "tone")} for i in ITEMS for who in PEOPLE],
    "topic": [{"id": i, "rater": w, "topic": i % 3, "tone": label(i, w, "tone")} for i in ITEMS for w in PEOPLE],
    "the item's own label": [
        {"id": i, "rater": who, "label": i % 2, "rating": label(i, who, "tone")} for i in ITEMS for who in PEOPLE
    ],
    "names beside labels": [
        {"id": i}
        | {f"annotator{n}": PEOPLE[(i + n) % 3] for n in range(3)}
        | {f"label{n}": rating for n, rating in enumerate(ratings(i, "tone"))}
        for i in ITEMS
    ],
    "two panels": [
        {"id": i, "expert_annotations": [{"tone": n} for n in ratings(i, "tone")], "worker_annotations": [{"tone": 1}]}
        for i in ITEMS
    ],
}


@pytest.mark.parametrize("name", UNCLEAR)
def test_what_could_be_read_two_ways_is_refused_with_an_option_that_works(name, write, cli):
    path = write("labels.jsonl", UNCLEAR[name])
    refusal = cli("qa", "agreement", path)
    assert refusal.code == 2
    result = cli("qa", "agreement", path, "--format", "json", *offered(refusal.err))
    assert result.json["krippendorff_alpha"] == alpha("tone")


@pytest.mark.parametrize("names", [("fluency", "coherence"), ("human_fluency", "human_coherence"), ("q1", "q2")])
def test_criteria_are_never_taken_for_reviewers(names):
    with pytest.raises(EvalgateError, match="does not say who gave each label"):
        agreement([{"id": item} | dict.fromkeys(names, item % 5) for item in ITEMS])


def test_gold_is_no_reviewer():
    rows = [{"id": i, "rater": who, "score": label(i, who, "tone")} for i in ITEMS for who in (*PEOPLE, "Gold")]
    assert agreement(rows).krippendorff_alpha == alpha("tone")


def test_all_disputes_are_exported_with_their_text(write, cli):
    rows = [
        {"id": i, "question": f"Why {i}?", "response": "=1+1,\nso", "rater_a": 1, "rater_b": i % 3} for i in range(120)
    ]
    cli("qa", "agreement", write("sheet.csv", table(rows)), "-o", "disputes.csv")
    with open("disputes.csv", newline="") as file:
        disputes = {row["item_id"]: row for row in csv.DictReader(file)}
    assert disputes.keys() == {str(i) for i in range(120) if i % 3 != 1}
    assert [disputes["5"][key] for key in ("input", "output", "labels")] == [
        "Why 5?",
        "'=1+1,\nso",
        "rater_a: 1, rater_b: 2",
    ]
    exported = cli("qa", "agreement", write("tasks.jsonl", NAMED["label studio"]), "--format", "csv").out
    assert all(
        row["output"] == f"reply: Reply {row['item_id']}\nlabel: 1" for row in csv.DictReader(io.StringIO(exported))
    )


ALWAYS_WRONG = [{"id": item, "label": item % 2, "prediction": 1 - item % 2} for item in ITEMS]


def test_one_column_never_plays_two_roles(write, cli):
    command = "qa", "judge-calibrate", write("verdicts.csv", table(ALWAYS_WRONG)), "--map", "gold_score=label"
    refusal = cli(*command)
    assert refusal.code == 2
    assert cli(*command, *offered(refusal.err), "--format", "json").json["against_gold"][0]["accuracy"] == 0
    assert "both `score` and `gold_score`" in cli(*command, "--map", "score=label").err
    assert "compared with itself" in cli(*command[:3], "--gold", "verdicts.csv").err


def test_a_mapped_score_outranks_every_other_name(write, cli):
    rows = [{"id": i, "rater": who, "value": i, "mine": label(i, who, "tone")} for i in ITEMS for who in PEOPLE]
    result = cli("qa", "agreement", write("labels.jsonl", rows), "--map", "score=mine", "--format", "json")
    assert result.json["krippendorff_alpha"] == alpha("tone")


def test_a_judges_and_a_humans_columns_are_offered_as_a_pair(write, cli):
    rows = [{"id": i, "human_expected_route": "a", "judge_total_score": 1, "human_total_score": i % 2} for i in ITEMS]
    refusal = cli("qa", "judge-calibrate", write("verdicts.jsonl", rows)).err
    assert offered(refusal) == ["--map", "score=judge_total_score", "--map", "gold_score=human_total_score"]
    command = "qa", "judge-calibrate", write("plain.jsonl", [{"id": i, "human": i % 2, "judge": 1} for i in ITEMS])
    assert cli(*command, *offered(cli(*command).err), "--format", "json").json["against_gold"][0]["accuracy"] == 0.5


VERDICTS = [{"id": item, "score": int(item > 2)} for item in ITEMS]


@pytest.mark.parametrize(
    ("verdicts", "gold"),
    [
        (VERDICTS + [{"id": item, "gold_score": 1} for item in ITEMS], None),
        ([row | {"judge": "j"} for row in VERDICTS] + [{"id": item, "gold": "pass"} for item in ITEMS], None),
        ([row | {"rater": "j"} for row in VERDICTS] + [{"id": i, "rater": "gold", "score": 1} for i in ITEMS], None),
        (VERDICTS, [{"id": item, "label": "yes"} for item in range(14)]),
        (VERDICTS, [{"id": item, "score": n, "adjudicated": bool(n)} for item in ITEMS for n in (0, 1)]),
    ],
)
def test_gold_may_stand_in_rows_or_a_file_of_its_own(verdicts, gold):
    (judge,) = judge_calibrate(verdicts, gold=gold).against_gold
    assert (judge.accuracy, judge.gold_count, judge.null_count) == (0.75, 12, 0)


def test_a_null_verdict_beside_its_gold_is_still_wrong():
    rows = [{"id": item, "score": score, "gold_score": 1} for item in ITEMS for score in (1, None)]
    assert judge_calibrate(rows).against_gold[0].accuracy == 0.5


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        ([{"id": "other", "score": 1}], "labels nothing that"),
        ([{"id": 1, "score": 1}, {"id": 1, "score": 0}], ":2: `1` has two different gold labels"),
        ([{"id": 1, "score": 0, "label": 1}], "may hold the judge's scores too"),
        ([{"id": 1, "human": [1, 1, 0]}], "has a list of labels as gold"),
        ([{"id": 1}], "has no `gold_score`"),
    ],
)
def test_unsound_gold_is_refused(gold, message):
    with pytest.raises(EvalgateError, match=message):
        judge_calibrate(VERDICTS, gold=gold)
