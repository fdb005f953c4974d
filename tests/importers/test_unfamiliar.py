"""Result files in people's own shapes: read rightly, or refused with a command that works."""

import json
import re
import shlex
import tomllib

import pytest

from evalgate.errors import EvalgateError
from evalgate.files.source import FieldMap, Source
from evalgate.importers.results.advice import likely_reading
from evalgate.importers.results.read import read_run
from tests.importers.result_files import outcomes, read

TWO = [{"id": "a", "score": 1}, {"id": "b", "score": 0}]
RAGAS = b"user_input,faithfulness,context_recall\nOpen late?,1.0,0.9\nFree?,,-0.002\nFar?,0.0,1.0000002\n"


def counts(result):
    assert result.code == 0, result.err
    return tuple(result.json["files"][0]["counts"][name] for name in ("cases", "passed", "failed", "unscored"))


def follow(cli, *arguments):
    """Run the command that the first error gives."""
    refused = cli(*arguments)
    assert refused.code == 2, refused.out
    [command] = re.findall(r"run `evalgate (.*?)` \(in a suite", refused.err)
    return cli(*shlex.split(command))


@pytest.mark.parametrize(
    "document",
    [
        {"id": "nightly", "score": 0.5, "results": TWO},
        {"model": "m", "errors": [{"text": "slow"}], "run": {"details": TWO}},
        {"columns": ["id", "score"], "data": [["a", 1], ["b", 0]]},
        {"total": 2, "resolved_ids": ["a"], "unresolved_ids": ["b"], "submitted_ids": ["a", "b"]},
        {"passed": [{"id": "a"}], "failed": [{"id": "b"}]},
        [{"id": "a", "passed": True, "criteria": [{"type": "x"}]}, {"id": "b", "passed": False, "cost": {"usd": 1}}],
        [{"id": "a", "score": "PASS", "latency": float("nan")}, {"id": "b", "score": "incorrect"}],
        [{"id": "a", "score": 1.0000001192}, {"id": "b", "score": -0.002}],
        b"id,score,error,cost,latency\na,4/5,OK,$0.012,250ms\nb,20%,no error,$1,2s\n",
    ],
)
def test_read_untouched(document):
    assert outcomes(read(document)) == {"a": "P", "b": "F"}


def test_amounts_with_their_units():
    [row] = read(b"id,score,cost,latency\na,1,$0.012,250ms\n")
    assert (row.cost, row.latency) == (0.012, 0.25)


def test_every_list_of_outcomes_counts():
    document = {"resolved_ids": ["a"], "unresolved_ids": [], "empty_patch_ids": ["b"], "error_ids": ["c"]}
    assert outcomes(read(document)) == {"a": "P", "b": "F", "c": "E"}


def test_a_case_with_its_own_checks_is_one_case():
    assert outcomes(read({"id": "a", "score": 1, "checks": TWO, "steps": TWO})) == {"a": "P"}


def test_several_lists_of_results_need_a_choice():
    document = {"before": TWO, "after": TWO[:1]}
    with pytest.raises(EvalgateError, match="`before`, `after`"):
        read(document)
    assert outcomes(read(document, rows="after")) == {"a": "P"}


def test_a_runs_totals_do_not_hide_its_cases(cli, write):
    for name, broken in (("base.json", 0), ("head.json", 10)):
        cases = [{"id": f"c{number}", "score": int(number >= broken)} for number in range(50)]
        write(name, {"id": "nightly", "score": 1 - broken / 50, "results": cases})
    assert cli("gate", "--run", "head.json", "--baseline", "base.json").code == 20


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("question,answer,overall\nOpen late?,Yes,5\nFree?,Eh,1\n", (2, 1, 1, 0)),
        ("name,answer,score\nOpen late?,Yes,pass\nFree?,Eh,fail\n", (2, 1, 1, 0)),
        ("id,score\na,85\nb,40\n", (2, 1, 1, 0)),
        (RAGAS, (3, 1, 1, 1)),
        ("name,model,correct\na,x,true\na,y,false\nb,x,true\nb,y,true\n", (4, 3, 1, 0)),
        ("name,correct\na,1\na,0\nb,1\nb,1\n", (2, 3, 1, 0)),
        (
            {"columns": ["inputs", "outputs", "match/v1/score"], "data": [["1+1", "2", 1], ["2+2", "5", 0]]},
            (2, 1, 1, 0),
        ),
        ({"results": [{"test_id": 1, "status": "PASS", "steps": 3}, {"test_id": 2, "status": "FAIL"}]}, (2, 1, 1, 0)),
        ({"id": "run", "score": 0.5, "cases": [{"name": "a", "ok": True}, {"name": "b", "ok": False}]}, (2, 1, 1, 0)),
        ({"refund": {"judge": {"score": 1}}, "invoice": {"judge": {"score": 0}}}, (2, 1, 1, 0)),
        ({"models": [{"model": name, "runs": TWO} for name in "xy"]}, (4, 2, 2, 0)),
        ([{"id": "a", "error": None, "correct": True}, {"id": "b", "error": None, "correct": False}], (2, 1, 1, 0)),
        ([{"id": "a", "passed": 3, "score": 1}, {"id": "b", "passed": 2, "score": 0.5}], (2, 1, 1, 0)),
        ([{"name": "a", "score": 1, "trial": "first"}, {"name": "b", "score": 0, "trial": "first"}], (2, 1, 1, 0)),
        ("q,style,correct\na,terse,1\na,warm,0\nb,terse,1\nb,warm,1\n", (4, 3, 1, 0)),
        ([{"summary": {"model": name}, "rows": TWO} for name in "xy"], (4, 2, 2, 0)),
        ([{"q": "a", "failures": []}, {"q": "b", "failures": ["no source"]}], (2, 1, 1, 0)),
    ],
    ids=range(17),
)
def test_the_first_error_gives_a_command_that_works(cli, write, content, expected):
    write("results", content)
    assert counts(follow(cli, "inspect", "results", "--format", "json")) == expected
    assert follow(cli, "baseline", "results", "-o", "baseline.jsonl").code == 0


def test_inspect_does_not_call_a_file_healthy_whose_results_it_missed(cli, write):
    talk = [{"role": "user", "content": "Move it"}, {"role": "assistant", "content": "Done"}]
    rows = [{"id": f"u{n}", "task_id": f"t{n}", "trial": 0, "verdict": {"reward": n}, "messages": talk} for n in (0, 1)]
    write("talks.jsonl", rows)
    assert counts(follow(cli, "inspect", "talks.jsonl", "--format", "json")) == (2, 1, 1, 0)
    assert likely_reading(Source.of("talks.jsonl")).map == {"id": "task_id", "score": "verdict.reward"}


def test_scored_traces_without_ids_are_still_traces(cli, write):
    write("traces.jsonl", [{"input": "a", "output": "x", "score": 1}, {"input": "b", "output": "y", "score": 0}])
    assert cli("inspect", "traces.jsonl", "--format", "json").json["failing"] == 1


def test_the_columns_come_from_the_whole_file(write):
    rows = [{"question": f"q{number}"} for number in range(600)] + [{"question": "last", "rating": 90}]
    reading = likely_reading(Source.of(write("results.jsonl", rows)))
    assert tomllib.loads("\n".join(reading.settings())) == {
        "map": {"id": "question", "score": "rating"},
        "scale": [0, 100],
    }


@pytest.mark.parametrize(
    "content",
    [
        {"accuracy": 0.9, "f1": 0.8, "name": "nightly"},
        [{"model": "x", "accuracy": 0.9}, {"model": "y", "accuracy": 0.7}],
        [{"question": "a", "answer": "b", "status": "success"}, {"question": "c", "answer": "d", "status": "success"}],
        [{"id": "a", "score": 0.5}, {"id": "b", "score": 0.7}, {"id": "c", "score": 1.5}],
        {"answers": {"accuracy": 1.0}, "guards": {"blocked": 12, "total": 12}},
        [{"run_at": f"2030-01-0{day}", "results": TWO} for day in (1, 2)],
        TWO,
    ],
)
def test_nothing_is_offered_for_totals_ungraded_answers_mistakes_or_what_is_read_already(write, content):
    assert likely_reading(Source.of(write("results", content))) is None


def test_success_beside_a_grade_needs_a_choice():
    rows = [{"id": "a", "success": True, "correct": False}]
    with pytest.raises(EvalgateError, match="--map passed=correct"):
        read(rows)
    assert outcomes(read(rows, passed="correct")) == {"a": "F"}


def test_nan_and_blanks_are_unscored():
    assert list(outcomes(read(RAGAS, id="user_input", score="faithfulness")).values()) == ["P", "U", "F"]
    assert outcomes(read([{"q": "a", "f": float("nan")}], id="q", score="f")) == {"a": "U"}


def test_a_mapped_column_may_be_wholly_blank(cli, write):
    write("blank.csv", "question,faithfulness\na,\nb,\n")
    result = cli("inspect", "blank.csv", "--map", "id=question", "--map", "score=faithfulness", "--format", "json")
    assert counts(result) == (2, 0, 0, 2)


def test_metric_columns_as_criteria():
    rows = read(b"q,fit,toxicity\na,0.8,0.4\n", id="q", criteria="fit+toxicity")
    assert (rows[0].criteria, rows[0].score) == ({"fit": 0.8, "toxicity": 0.4}, pytest.approx(0.7))


def test_a_composite_id_needs_every_part():
    assert read(b"set,n,score\nmath,1,1\n", id="set+n")[0].id == "math/1"
    with pytest.raises(EvalgateError, match="no `id`"):
        read(b"set,n,score\nmath,1,1\n", id="set+number")


@pytest.mark.parametrize(("written", "score"), [(1, 0), (4, 0.75), ("5", 1), (True, 1), ("fail", 0), ("50%", 0.5)])
def test_only_numbers_are_on_the_scale(written, score):
    assert read_run(Source.of([{"id": "a", "score": written}], FieldMap(scale=(1, 5))))[0].score == score


def test_overall_is_the_score_of_rows_that_have_no_other_result():
    source = Source.of([{"q": "a", "overall": 5}, {"q": "b", "overall": 1}], FieldMap({"id": "q"}, scale=(1, 5)))
    assert outcomes(read_run(source)) == {"a": "P", "b": "F"}
    assert read([{"id": "a", "passed": True, "overall": "fine"}])[0].score is None


def test_a_score_off_its_scale_is_refused():
    with pytest.raises(EvalgateError, match="`score` is `0`, which is outside the scale of 1 to 5"):
        read_run(Source.of([{"id": "a", "score": 0}], FieldMap(scale=(1, 5))))


@pytest.mark.parametrize("scale", ["5,1", "5", "1,1", "low,high"])
def test_a_scale_has_two_ends(cli, write, scale):
    assert "lowest score" in cli("inspect", write("run.jsonl", TWO), "--scale", scale).err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"id,output,score\na,yes,1\nb\n", ":3: ends in a row that is cut off after `b`"),
        (b"id,output,score\na,yes,1\nb,it was", ":3: ends in a row that is cut off"),
        (b"id,score\na,1\nb,0\nOVERALL,0.5\n", ":4: ends in a row named `OVERALL`"),
        (json.dumps([*TWO, {"id": "average", "score": 0.5}]).encode(), "ends in a row named `average`"),
        (b"id,score,output\na,1,caf\xe9\n", "Save it as UTF-8"),
        (b'{"id": "a", "score": 4}\n', "--scale=1,5"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"city,[bot] Say {{city}}\nOslo,[PASS] Hi\n", "promptfoo eval -o results.json"),
        (b'{"testRunLink": "https://example.invalid"}', "test_run_"),
    ],
)
def test_refused_with_the_cause_and_the_cure(cli, write, content, message):
    for command in ("baseline", "inspect"):
        refused = cli(command, write("results", content))
        assert (refused.code, message in refused.err) == (2, True), refused.err


def test_a_closing_note_and_a_case_called_mean_are_no_trouble():
    assert outcomes(read(b"id,score\na,1\nmean,0\n\nSource")) == {"a": "P", "mean": "F"}
