import json
import shlex
import subprocess
import sys

import pytest

from evalgate.files.write import to_json
from evalgate.pack.compile import compile_pack
from evalgate.pack.model import read_pack
from evalgate.pack.replay import replay
from evalgate.pack.results import pack_rows
from tests.pack.samples import failure, incident

AGENT = """
import os, sys, time

def replay(case):
    print("noise on standard output")
    if case.input == "raise":
        raise ValueError("no")
    if case.input == "die":
        os._exit(3)
    if case.input == "exit":
        sys.exit(0)
    if case.input == "hang":
        time.sleep(60)
    return case.input

async def later(case):
    return case.input
"""
COMMAND = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    print("starting", json.dumps({"level": "info"}), sep="\\n")
    if request["input"] != "silent":
        print(json.dumps({"output": request["recorded"][0]["output"], "steps": [request["entrypoint"]]}))
"""


def by_input(pack, rows):
    given = {case.case_id: case.given for case in pack.cases}
    return {given[row.id]: row for row in rows}


def test_a_crash_or_hang_fails_that_case_alone(write):
    write("agent.py", AGENT)
    pack = compile_pack([failure(word, expected=word) for word in ("a", "raise", "die", "b", "exit", "hang", "c")])
    rows = by_input(pack, replay(pack, "agent:replay", jobs=2, timeout=1.5))
    assert {word for word, row in rows.items() if row.passed} == {"a", "b", "c"}
    assert rows["raise"].error == "ValueError: no"
    assert "exit code 3" in rows["die"].error
    assert rows["hang"].error == "no answer within 1.5 seconds"


def test_trials_of_an_async_function_make_a_run_that_the_gate_reads(cli, write):
    write("code/agent.py", AGENT)
    cli("compile", write("incidents.jsonl", [incident(expected="hello", severity="critical")]), "-o", "pack.json")
    assert cli("gate", "pack.json").code == 20
    result = cli("replay", "pack.json", "--call", "code/agent.py:later", "--trials", 3, "--jobs", 2, "-o", "run.jsonl")
    assert (result.code, result.out) == (0, "")
    assert "1 of 1 case passed all 3 trials" in result.err
    with open("run.jsonl") as run:
        assert [json.loads(line)["trial"] for line in run] == [0, 1, 2]
    assert cli("gate", "pack.json", "--run", "run.jsonl").code == 0


def test_recorded_results_are_served_in_order_and_only_for_the_same_call(write):
    write(
        "agent.py",
        """
def attempt(case, *call, **live):
    try:
        return case.tool(*call, **live)
    except Exception as error:
        return type(error).__name__

def replay(case):
    if case.input == "gives up":
        return attempt(case, "lookup", {"n": 1})
    said = [attempt(case, "lookup", {"n": 1}) for _ in range(3)]
    return [*said, attempt(case, "lookup", {"n": 2}), attempt(case, "lookup", {"n": 2}, live=lambda n: n * 10)]
""",
    )
    steps = [{"op": "lookup", "input": {"n": 1}, "status": "error"}, {"op": "lookup", "input": {"n": 1}, "output": 5}]
    retries = failure("retries", steps=steps, expected=["RuntimeError", 5, 5, "LookupError", 20])
    pack = compile_pack([retries, failure("gives up", steps=steps[:1])])
    rows = by_input(pack, replay(pack, "agent:replay"))
    assert rows["retries"].passed
    assert len(rows["retries"].steps) == 5
    assert rows["gives up"].passed, "code that copes with a recorded outage has no error of its own"


def test_a_command_need_not_flush_or_keep_quiet(cli, write, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    write("my agent.py", COMMAND)
    stated = {"steps": [{"op": "a", "output": 5}], "expected": 5, "checks": [{"calls": "chat"}]}
    cli("compile", write("traces.jsonl", [failure("talks", **stated), failure("silent")]), "-o", "pack.json")
    result = cli("replay", "pack.json", "--command", shlex.join([sys.executable, "my agent.py"]), "--format", "json")
    rows = {row["input"]: row for row in result.json}
    assert rows["talks"]["passed"]
    assert "no line of JSON" in rows["silent"]["error"]


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_a_stream_is_read_to_its_end(write, kind):
    write("agent.py", f"{kind} replay(case):\n    yield 'a'\n    assert case.input == 'fine'\n    yield 'b'\n")
    pack = compile_pack([failure("fine", expected="ab"), failure("breaks")])
    rows = by_input(pack, replay(pack, "agent:replay"))
    assert (rows["fine"].passed, rows["breaks"].error) == (True, "AssertionError")


def test_an_answer_that_needs_no_tool_passes_never_calls(cli, write):
    write("agent.py", "def replay(case):\n    return 'No' if case.input == 'big' else case.tool('pay', live=str)")
    for words, passes, is_warned in ((["big", "small"], [True, False], False), (["big"], [True], True)):
        pack = compile_pack([failure(word, checks=[{"never_calls": "pay"}]) for word in words])
        result = cli("replay", write("pack.json", to_json(pack)), "--call", "agent:replay", "--format", "json")
        rows = sorted(result.json, key=lambda row: row["input"])
        assert [row["passed"] for row in rows] == passes
        assert (rows[0]["steps"], "error" in rows[0]) == ([], False)
        assert ("No trial reported a tool call" in result.err) is is_warned


ASYNC_TOOLS = """
import asyncio

async def stock(item):
    await asyncio.sleep(0)
    if item == "bell":
        raise TimeoutError("slow")
    return {"left": 7}

class Client:
    async def __call__(self, item):
        return await stock(item)

WAYS = {
    "function": lambda case, item: case.tool("stock", {"item": item}, live=stock),
    "object": lambda case, item: case.tool("stock", {"item": item}, live=Client()),
    "lambda": lambda case, item: case.async_tool("stock", {"item": item}, live=lambda item: stock(item)),
}

async def replay(case):
    calls = [WAYS[case.input](case, item) for item in ("bell", "pump", "lamp")]
    results = await asyncio.gather(*calls, return_exceptions=True)
    return [result["left"] for result in results[1:]]
"""


def test_async_tools_are_awaited_whether_recorded_or_live(write):
    write("agent.py", ASYNC_TOOLS)
    steps = [{"op": "stock", "input": {"item": "pump"}, "output": {"left": 2}}]
    pack = compile_pack([failure(way, steps=steps, expected=[2, 7]) for way in ("function", "object", "lambda")])
    rows = replay(pack, "agent:replay")
    assert [row.passed for row in rows] == [True] * 3
    for row in rows:
        assert [step.get("output") or step["detail"] for step in row.steps] == [
            "TimeoutError: slow",
            {"left": 2},
            {"left": 7},
        ]


@pytest.mark.parametrize(
    ("lines", "code", "passed"),
    [
        ([{"output": "half"}], 1, False),
        ([{"level": "info", "output": "of a tool"}, {"error": "boom"}], 0, False),
        ([{"level": "warn", "error": "retrying"}, {"output": "done"}], 0, True),
        ([{"error": "none"}], 0, False),
    ],
)
def test_a_commands_log_is_no_answer_and_its_crash_counts(lines, code, passed):
    script = f"import json\nfor line in {lines}: print(json.dumps(line))\nraise SystemExit({code})"
    [row] = replay(compile_pack([failure()]), [sys.executable, "-c", script])
    assert row.passed is passed


def test_the_users_process_does_not_load_pydantic(write):
    write("agent.py", "import sys\ndef replay(case):\n    return 'pydantic' in sys.modules")
    [row] = replay(compile_pack([failure()]), "agent:replay")
    assert row.output is False


def test_the_run_cannot_replace_the_pack(cli, write):
    cli("compile", write("traces.jsonl", [failure()]), "-o", "pack.json")
    assert cli("replay", "pack.json", "--call", "builtins:id", "-o", "./pack.json").code == 2
    assert read_pack("pack.json").cases


def test_an_incident_that_is_only_a_title_stays_open(write):
    write("agent.py", AGENT)
    [row] = replay(compile_pack([{"severity": "critical", "title": "It broke"}]), "agent:replay")
    assert row.passed is False


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--call", "nowhere:replay"), "No module named"),
        (("--call", "agent:missing"), "has no attribute"),
        (("--call", "agent"), "MODULE:FUNCTION"),
        (("--command", "no-such-program x"), "no program `no-such-program`"),
        ((), "either --call"),
    ],
)
def test_code_that_cannot_start_is_one_error_and_no_run(cli, write, options, message):
    write("agent.py", AGENT)
    cli("compile", write("traces.jsonl", [failure(1), failure(2)]), "-o", "pack.json")
    result = cli("replay", "pack.json", *options)
    assert (result.code, result.out) == (2, "")
    assert result.err.count(message) == 1


def test_a_pack_as_pytest_cases(cli, write):
    write("traces.jsonl", [failure("a", expected="a"), failure("b", checks=[{"calls": "escalate"}])])
    cli("compile", "traces.jsonl", "-o", "pack.json")
    write(
        "test_it.py",
        "from evalgate.pack.testing import pack_test\ntest_pack = pack_test('pack.json', lambda c: c.input)",
    )
    command = [sys.executable, "-m", "pytest", "-q", "--junitxml=junit.xml", "-p", "no:hypothesispytest", "test_it.py"]
    out = subprocess.run(command, capture_output=True, text=True).stdout
    assert "1 failed, 1 passed" in out
    assert "not met: calls escalate" in out
    pack = read_pack("pack.json")
    assert {given: row.passed for given, row in by_input(pack, pack_rows(pack, ["junit.xml"])).items()} == {
        "a": True,
        "b": False,
    }


def test_a_rerun_replays_only_the_wanted_cases_as_often_as_each_is_wanted(cli, write, monkeypatch):
    write("agent.py", AGENT)
    pack = compile_pack([failure(word, expected=word) for word in "abc"])
    first, _, last = (case.case_id for case in pack.cases)
    wanted = [{"id": first, "trials": 1}, {"id": "gone", "trials": 2}, {"id": last, "trials": 3}]
    monkeypatch.setenv("EVALGATE_CASES", str(write("cases.jsonl", wanted)))
    arguments = ("replay", write("pack.json", to_json(pack)), "--call", "agent:replay", "--trials", 5)
    result = cli(*arguments)
    assert [json.loads(line)["id"] for line in result.out.splitlines()] == [first, last, last, last]
    assert "2 of 2 cases passed every trial" in result.err

    write("cases.jsonl", wanted[1:2])
    assert cli(*arguments)[:2] == (0, "")
    write("cases.jsonl", [{"id": first, "trials": "many"}])
    result = cli(*arguments)
    assert (result.code, "cases.jsonl:1" in result.err) == (2, True)
