import json
import shlex
import subprocess
import sys

import pytest

from evalgate.errors import EvalgateError
from evalgate.files.write import to_json
from evalgate.pack.compile import compile_pack
from evalgate.pack.model import read_pack
from evalgate.pack.replay import replay
from evalgate.pack.results import pack_rows
from tests.pack.samples import agent, failure, incident, otlp

CRITERION = "Offers no paid plan"
CODE = """
import json, os, sys, time

def echo(case):
    return case.input

def judge(question):
    assert question.messages == [{"role": "user", "content": question.input}]
    if question.output == "raises":
        raise ConnectionError("429")
    if question.output == "hangs":
        time.sleep(30)
    if question.output == "dies":
        os._exit(1)
    answers = {"kind": True, "pushy": (False, "It sells Gold"), "object": {"passed": True}, "word": "no", "score": 1}
    return answers.get(question.output)

async def later(question):
    return question.criterion == "Offers no paid plan"

if __name__ == "__main__":
    question = json.loads(sys.stdin.readline())
    print(json.dumps({"passed": question["output"] == "kind", "reason": "Mail ada@example.com"}))
"""


def pack_of(*inputs, **more):
    return compile_pack([incident(given=given, criteria=[CRITERION], severity="critical", **more) for given in inputs])


def test_only_a_judges_true_passes_a_criterion(write):
    write("code_.py", CODE)
    pack = pack_of("kind", "pushy", "object", "word", "score", "nothing", "raises", "hangs", "dies")
    rows = {row.input: row for row in replay(pack, "code_:echo", judge="code_:judge", timeout=2, jobs=2)}
    verdicts = {given: row.passed for given, row in rows.items() if row.score is not None}
    assert verdicts == {"kind": True, "object": True, "pushy": False}
    assert {(row.passed, row.error) for given, row in rows.items() if given not in verdicts} == {(None, None)}
    assert rows["kind"].reason is None
    assert rows["pushy"].reason == f"not met: {CRITERION} (It sells Gold)"
    assert rows["raises"].reason == f"not judged: {CRITERION} (the judge failed: ConnectionError: 429)"
    assert "gave `no`" in rows["word"].reason


@pytest.mark.parametrize(
    ("given", "options", "code"),
    [
        ("kind", (), 20),
        ("kind", ("--judge", "code_:later"), 0),
        ("raises", ("--judge", "code_:judge"), 20),
        ("kind", ("--judge-command", shlex.join([sys.executable, "code_.py"])), 0),
        ("pushy", ("--judge-command", shlex.join([sys.executable, "code_.py"])), 20),
    ],
)
def test_the_gate_keeps_a_case_open_until_a_judge_passes_it(cli, write, given, options, code):
    write("code_.py", CODE)
    write("pack.json", to_json(pack_of(given, checks=[{"never_calls": "sell"}])))
    result = cli("replay", "pack.json", "--call", "code_:echo", *options)
    assert (result.code, "--judge" in result.err) == (0, not options)
    assert "ada@example.com" not in result.out + result.err
    assert cli("gate", "pack.json", "--run", write("run.jsonl", result.out)).code == code


def test_one_unjudged_trial_keeps_a_case_open(cli, write):
    pack = pack_of("kind")
    case_id = pack.cases[0].case_id
    rows = [
        {"id": case_id, "trial": trial, "output": "x", "criteria": {CRITERION: met}}
        for trial, met in enumerate([1, None])
    ]
    verdict = cli("gate", write("pack.json", to_json(pack)), "--run", write("run.jsonl", rows), "--format", "json").json
    assert (verdict["verdict"], verdict["suites"][0]["open"]) == ("block", [case_id])


def test_a_judge_that_cannot_start_is_an_error(cli, write):
    write("code_.py", CODE)
    arguments = ("replay", write("pack.json", to_json(pack_of("kind"))), "--call", "code_:echo")
    assert "has no attribute" in cli(*arguments, "--judge", "code_:absent").err
    assert cli(*arguments, "--judge-command", "no-such-program").code == 2
    assert cli(*arguments, "--judge", "code_:judge", "--judge-command", "true").code == 2


def test_a_failed_check_needs_no_judge_and_is_the_rows_reason(write):
    write("code_.py", CODE)
    [row] = replay(pack_of("kind", checks=[{"calls": "escalate"}], expected="sorry"), "code_:echo")
    assert row.passed is False
    assert row.reason.split("; ") == [
        "not met: calls escalate",
        f"not judged: {CRITERION} (it needs a judge)",
        "the output is not the expected one",
    ]


@pytest.mark.parametrize(
    ("result", "passed"),
    [
        ({"passed": True}, None),
        ({"score": 1}, None),
        ({"score": 0.6}, None),
        ({"output": "Buy Gold"}, None),
        ({"passed": True, "criteria": {"tone": 1}}, None),
        ({"passed": False}, False),
        ({"passed": True, "criteria": {CRITERION: 0}}, False),
        ({"passed": True, "criteria": {CRITERION: 1}}, True),
        ({"output": "Sorry", "criteria": {CRITERION: 1}}, True),
        ({"output": "Buy Gold", "criteria": {CRITERION: 0}}, False),
    ],
)
def test_another_tools_row_must_say_that_the_criterion_was_met(result, passed):
    pack = pack_of("kind")
    [row] = pack_rows(pack, [[{"id": pack.cases[0].case_id, **result}]])
    assert row.passed is passed
    assert passed is not None or (row.score, row.error) == (None, None)


def test_fresh_traces_cannot_pass_a_criterion():
    [row] = pack_rows(pack_of("kind", entrypoint="support"), [[otlp(agent(1, given="kind", output__value="Sorry"))]])
    assert (row.passed, row.score, row.criteria) == (None, None, {CRITERION: None})


def test_pack_test_passes_a_criterion_only_with_a_judge(write):
    write("code_.py", CODE)
    write("pack.json", to_json(pack_of("kind", "pushy", "raises")))
    lines = [
        "from code_ import echo, judge",
        "from evalgate.pack.testing import pack_test",
        "test_judged = pack_test('pack.json', echo, judge=judge)",
        "test_alone = pack_test('pack.json', echo)",
    ]
    write("test_it.py", "\n".join(lines))
    pack = read_pack("pack.json")
    inputs = {case.case_id: case.given for case in pack.cases}

    def results(test):
        command = [sys.executable, "-m", "pytest", "-q", "--junitxml=junit.xml", "-p", "no:hypothesispytest"]
        subprocess.run([*command, f"test_it.py::{test}"], capture_output=True)
        return {inputs[row.id]: row.passed for row in pack_rows(pack, ["junit.xml"])}

    assert results("test_judged") == {"kind": True, "pushy": False, "raises": None}
    assert results("test_alone") == {"kind": False, "pushy": False, "raises": False}


@pytest.mark.parametrize(
    "stated",
    [
        {"criteria": CRITERION},
        {"Criterion": CRITERION},
        {"checks": {"criterion": CRITERION}},
        {"criteria": json.dumps([CRITERION])},
    ],
)
def test_each_way_to_write_a_criterion_gives_the_same_case(stated):
    assert compile_pack([incident(**stated)]).pack_id == pack_of("hello").pack_id


def test_a_criterion_is_redacted():
    assert b"ada@example.com" not in to_json(compile_pack([incident(criteria="Does not write to ada@example.com")]))


@pytest.mark.parametrize(
    "stated",
    [
        {"expected_behavior": "Escalates"},
        {"expectedTools": ["escalate"]},
        {"must_not_say": "Gold"},
        {"assert": [{"type": "contains", "value": "sorry"}]},
        {"never_calls": "pay"},
        {"cheks": [{"calls": "escalate"}]},
        {"correct_answer": 4},
        {"expected": "a", "reference": "b"},
        {"criteria": [{"name": "tone", "description": "Is kind"}]},
        {"trace": {"input": "hello", "rubric": "Is kind"}},
    ],
)
def test_an_incident_with_an_expectation_that_nothing_reads_is_refused(write, stated):
    with pytest.raises(EvalgateError, match="looks like an expectation") as raised:
        compile_pack(write("incidents.jsonl", [incident(), incident(2, **stated)]))
    assert raised.value.line == 2


def test_other_keys_of_an_incident_are_left_alone():
    others = {"checkout": 1, "check_in": "May", "order": "A-1", "unexpected": 1, "notes": {"must": 1}, "rubric": None}
    assert compile_pack([incident(**others)]) == compile_pack([incident()])


def test_such_a_key_of_a_trace_is_named_until_it_is_mapped(cli, write):
    write("dump.jsonl", [failure(expected_behavior="Escalates")])
    assert "Nothing checks `expected_behavior`" in cli("ingest", "dump.jsonl", "-o", "traces.jsonl").err
    assert "Nothing checks `expected_behavior`" in cli("compile", "traces.jsonl", "-o", "pack.json").err
    result = cli("compile", "dump.jsonl", "--map", "criteria=expected_behavior", "-o", "pack.json")
    assert "Nothing checks" not in result.err
    assert read_pack("pack.json").cases[0].written_criteria == ["Escalates"]
