import csv
import io
import json
import random

import pytest

from evalgate.errors import EvalgateError
from evalgate.files.records import read_records
from evalgate.files.write import to_json
from evalgate.redact import Redactor
from evalgate.report.document import Chart
from evalgate.report.output import joined, render
from evalgate.report.views.label_scores import document
from evalgate.rubric.formats import read_rubric
from evalgate.score.label_scores import LabelScores
from evalgate.score.labels import label_rows, score_labels

RUBRIC = [
    {"id": "fact", "text": "Names the deadline.", "weight": 3},
    {"id": "tone", "text": "Greets the user.", "weight": 1, "levels": {"Rude (1)": "x", "2": "y", "Warm (3)": "z"}},
    {"id": "leak", "text": "Reveals a key.", "weight": -2},
]


def labels(output="o", extra=None, **scores):
    return [{"output_id": output, "criterion_id": id, "score": score, **(extra or {})} for id, score in scores.items()]


def scored(given, responses=None):
    return score_labels(RUBRIC, responses, given).outputs[0]


@pytest.mark.parametrize(
    ("fact", "tone", "leak", "score"),
    [(1, 3, 0, 1), (1, 2, 1, 0.375), (0, 1, 1, 0), (True, "warm", "No", 1), ("0,5", "50%", False, 0.5)],
)
def test_points_met_over_positive_points(fact, tone, leak, score):
    assert scored(labels(fact=fact, tone=tone, leak=leak)).score == score


@pytest.mark.parametrize("absent", [{}, {"leak": None}, {"leak": "n/a"}])
def test_a_missing_label_on_a_fault_never_helps(absent):
    given = labels(fact=1, tone=3, **absent)
    output = scored(given)
    assert (output.score, output.passed, output.missing_criteria) == (0.5, False, ["leak"])
    (row,) = label_rows(read_rubric(RUBRIC), None, given)
    assert (row.score, row.passed, row.criteria) == (None, None, None)


def test_what_does_not_apply_is_left_out():
    output = scored(labels(tone=2, leak=0) + labels(extra={"applicable": "false", "rationale": "No order."}, fact=0))
    assert (output.score, output.applicable_weight, output.criteria[0].rationale) == (0.5, 1, "No order.")
    result = score_labels(RUBRIC, None, labels(extra={"applicable": False}, fact=None, tone=None, leak=None))
    assert (result.outputs[0].passed, result.summary.average_score, result.summary.unscored_outputs) == (None, None, 1)


def test_reviewers_are_averaged_and_repeats_count_once():
    first = labels(extra={"reviewer": "a", "rationale": "Yes."}, fact=1)
    others = labels(extra={"reviewer": "b"}, fact=0) + labels(extra={"reviewer": "c", "applicable": False}, fact=0)
    fact = scored(first + first + others).criteria[0]
    assert (fact.normalized_score, fact.reviewers, fact.rationale) == (0.5, 3, "a: Yes.")


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"score": 0}, "contradicts the label on line 1"),
        ({"applicable": False}, "contradicts the label on line 1"),
        ({"score": float("nan")}, "is `nan`"),
        ({"score": 1.5}, "from 0 to 1"),
        ({"score": [1]}, "from 0 to 1"),
        ({"criterion_id": "tone", "score": 0}, "from 1 to 3"),
        ({"criterion_id": "fakt"}, "Use `fact`"),
        ({"output_id": "other"}, "`other`, which is not in"),
        ({"output_id": None}, "no `output_id`"),
    ],
)
def test_bad_labels_name_their_line(write, second, message):
    (first,) = labels(fact=1)
    with pytest.raises(EvalgateError, match=f"l.jsonl:2: .*{message}"):
        scored(write("l.jsonl", [first, first | second]), [{"id": "o"}])


def test_rows_keep_the_responses_facts_and_trials():
    facts = {"prompt": "Hi", "output": "Hello", "tags": ["t"], "group": "g", "latency": 2, "cost": 0.5}
    responses = [{"id": 7, "trial": 0, **facts}, {"id": 7, "trial": 1, "error": "timeout"}]
    first, second = label_rows(read_rubric(RUBRIC), responses, labels("7", {"trial": 0}, fact=1, tone=2, leak=0))
    assert (first.id, first.trial, first.score, first.criteria) == ("7", 0, 0.875, {"fact": 1, "tone": 0.5, "leak": 0})
    assert (first.input, first.output, first.tags, first.group, first.latency, first.cost) == (
        "Hi",
        "Hello",
        ("t",),
        "g",
        2,
        0.5,
    )
    assert (second.trial, second.score, second.error) == (1, None, "timeout")
    with pytest.raises(EvalgateError, match="Give the label the `trial`"):
        scored(labels("7", fact=1), responses)
    with pytest.raises(EvalgateError, match="repeats the output `7`"):
        scored(labels("7", fact=1), [{"id": 7}, {"id": "7"}])


def test_each_output_gets_its_items_criteria_and_the_shared_ones():
    rubric = [RUBRIC[2], RUBRIC[0] | {"item_id": "p"}, RUBRIC[0] | {"item_id": "q", "weight": 8}]
    given = labels("p", fact=1, leak=1) + labels("second", fact=1, leak=1)
    rows = label_rows(read_rubric(rubric), [{"id": "p"}, {"id": "second", "item_id": "q"}], given)
    assert [(row.score, list(row.criteria)) for row in rows] == [
        (0.333333, ["leak", "p/fact"]),
        (0.75, ["leak", "q/fact"]),
    ]
    with pytest.raises(EvalgateError, match="no criteria for `z`"):
        score_labels(rubric[1:], None, labels("z", fact=1))


def test_order_changes_no_byte_and_the_gate_gets_the_same_scores():
    chance = random.Random(1)
    given = [
        label
        for output in range(600)
        for reviewer in "ab"[: chance.randint(1, 2)]
        for label in labels(
            f"o{output}", {"reviewer": reviewer}, fact=chance.random(), tone=chance.randint(1, 3), leak=0.1
        )
    ]
    result = score_labels(RUBRIC, None, given)
    chance.shuffle(given)
    assert joined(render(score_labels(RUBRIC, None, given), "json", Redactor())) == to_json(result)
    assert [row.score for row in label_rows(read_rubric(RUBRIC), None, given)] == [o.score for o in result.outputs]


def test_the_command(cli, write):
    write("labels.jsonl", labels("=a", fact=1, tone=3, leak=0) + labels("b", fact=1))
    arguments = (
        "score",
        "--rubric",
        write("r.jsonl", RUBRIC),
        "--responses",
        write("o.jsonl", [{"id": "=a"}, {"id": "b"}]),
    )
    payload = cli(*arguments, "--format", "report-json")
    assert payload.out == json.dumps(payload.json, indent=2, sort_keys=True) + "\n"
    assert payload.json["report_input_type"] == "auraone.evalkit.report_input.v0.1"
    assert sum(isinstance(block, Chart) for block in document(LabelScores.model_validate(payload.json)).blocks) == 2
    assert list(csv.reader(io.StringIO(cli(*arguments, "--format", "csv").out)))[1:] == [
        ["'=a", "1.0", "True", "4.0", "4.0", ""],
        ["b", "0.25", "False", "4.0", "1.0", "tone,leak"],
    ]
    assert [json.loads(line) for line in cli(*arguments, "--format", "jsonl").out.splitlines()] == payload.json[
        "outputs"
    ]
    assert cli(*arguments, "--pass-threshold", "0").out.startswith("Score: 2 of 2 outputs passed at 0\n")
    strict = cli(*arguments, "--strict")
    assert (strict.code, cli(*arguments).code) == (1, 0)
    assert "2 labels are missing; `b` has none for `tone`, `leak`" in strict.err
    assert [cli("score", *wrong).code for wrong in ([], ["--rubric", "r.jsonl"], ["o.jsonl", "--strict"])] == [2, 2, 2]


def test_evalkits_tutorial(cli, reference_data):
    folder = reference_data / "seeds/evalkit/tutorial"
    expected = json.loads((folder / "expected_scores.json").read_text())
    result = cli(
        "score", "--rubric", folder / "rubric.jsonl", "--responses", folder / "model_outputs.jsonl", "--json"
    ).json
    assert result["summary"] == expected["summary"]
    assert [{k: v for k, v in output.items() if k != "criteria"} for output in result["outputs"]] == expected["outputs"]


@pytest.mark.parametrize("paper", ["all-in-one", "semantic-self-consistency"])
def test_paperbench_gives_its_published_root_score(reference_data, paper):
    path = reference_data / f"rubrics/paperbench/{paper}.graded.json.gz"
    ((_, tree),) = read_records(path)
    assert score_labels(path, None, path).summary.average_score == round(tree["score"], 6)


def test_healthbench_is_scored_by_its_own_formula(reference_data):
    path, given, expected = reference_data / "rubrics/healthbench/examples.jsonl.gz", [], []
    for _, example in read_records(path):
        met = {row["criterion"]: len(row["criterion"]) % 2 == 0 for row in example["rubrics"]}
        given += [{"prompt_id": example["prompt_id"], "criterion": text, "criteria_met": met[text]} for text in met]
        points = [(row["points"], met[row["criterion"]]) for row in example["rubrics"]]
        expected.append(sum(p for p, is_met in points if is_met) / sum(p for p, _ in points if p > 0))
    summary = score_labels(path, None, given).summary
    assert summary.average_unclipped_score == pytest.approx(sum(expected) / len(expected), abs=1e-6)
    assert summary.missing_label_count == 0


def test_the_labels_found_beside_the_responses_are_not_written_over(cli, write):
    labels = write("labels.jsonl", [{"output_id": "o", "criterion_id": "a", "score": 1}])
    rubric, responses = write("r.jsonl", [{"id": "a", "text": "Greets."}]), write("o.jsonl", [{"id": "o"}])
    before = labels.read_bytes()
    assert cli("score", "--rubric", rubric, "--responses", responses, "-o", labels).code == 2
    assert labels.read_bytes() == before


@pytest.mark.parametrize("format", ["text", "json", "report-json", "jsonl", "csv", "markdown"])
def test_an_address_is_hidden_in_every_format(cli, write, format):
    rows = labels("bob@example.com", {"rationale": "Ask eve@example.com."}, fact=1) + labels("plain", fact=1)
    result = cli("score", "--rubric", write("r.jsonl", RUBRIC), "--labels", write("l.jsonl", rows), "--format", format)
    assert "@example.com" not in result.out + result.err
    assert "[redacted-email-" in result.out
    assert "plain" in result.out
