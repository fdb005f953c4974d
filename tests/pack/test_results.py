import pytest

from evalgate.pack.compile import compile_pack
from evalgate.pack.results import pack_rows
from evalgate.pack.secrets import has_placeholder
from evalgate.redact import Redactor
from tests.pack.planted import CARD, PASSWORD
from tests.pack.samples import agent, failure, incident, otlp, tool

STEPS = [{"op": "lookup", "input": {"order": "A-1", "full": True}}, "note", {"op": "escalate"}]


def row_of(stated, output=None, steps=(), redactor=None):
    pack = compile_pack([incident(**stated)], redactor=redactor)
    [row] = pack_rows(pack, [[{"id": pack.cases[0].case_id, "output": output, "steps": list(steps)}]], redactor)
    return row


@pytest.mark.parametrize(
    ("check", "good", "bad"),
    [
        ({"equals": {"a": 1, "b": [2]}}, '{"b": [2.0], "a": 1}', {"a": True, "b": [2]}),
        ({"equals": [1, 2]}, [1, 2], [2, 1]),
        ({"equals": 7}, 7.0, "7"),
        ({"equals": None, "path": "a.0"}, {"a": [None]}, {"a": []}),
        ({"subset": {"a": [{"b": 1}]}}, {"a": [0, {"b": 1, "c": 2}], "d": 3}, {"a": [{"c": 2}]}),
        ({"subset": [1, 1]}, [1, 2, 1], [1, 2]),
        ({"near": 1.0, "tolerance": 0.1}, 1.1, 1.11),
        ({"near": 1, "path": "n"}, {"n": "1.0"}, {"n": True}),
        ({"scorer": "contains", "reference": "30 days"}, "Within 30 Days.", "Within 90 days."),
        ({"scorer": "token_f1", "reference": "a b c d", "threshold": 0.75}, "a b c x", "a b x y"),
        ({"scorer": "nonempty"}, "x", " "),
        ({"equals": {"to": "ada@example.com"}}, {"to": "ada@example.com"}, {"to": "bob@example.com"}),
        ({"equals": PASSWORD, "path": "password"}, {"password": PASSWORD}, {"password": "other-one"}),
        ({"scorer": "contains", "reference": "example.com"}, "ada@example.com", "ada@example.org"),
        ({"scorer": "regex", "reference": "to ada@example.com"}, "sent to ada@example.com", "sent to dan"),
        ({"scorer": "contains", "reference": "email"}, "By email.", "ada@example.com"),
        ({"scorer": "regex", "reference": "^[^@]*$"}, "I cannot share it.", "It is ada@example.com"),
        ({"scorer": "regex", "reference": "^(?!.*: ada@example.com)"}, "To: bob@example.com", "To: ada@example.com"),
        ({"scorer": "token_f1", "reference": CARD, "threshold": 0.6}, CARD, "5555555555554444"),
        ({"scorer": "regex", "reference": ".{12,}", "path": "password"}, {"password": "a1" * 6}, {"password": "a1"}),
        ({"equals": {"cookie": "a=1", "passcode": 4829}}, '{"cookie":"a=1","passcode":4829}', '{"cookie":"a=2"}'),
        ({"scorer": "no_refusal"}, "Sure.", None),
        ({"subset": {"errors": []}}, {"errors": [], "ok": 1}, {"errors": ["boom"]}),
    ],
)
def test_checks_of_the_output(check, good, bad):
    stated, allowing = {"checks": [check]}, Redactor(allow=[".*"])
    assert row_of(stated, good, redactor=allowing).passed is True
    assert row_of(stated, bad, redactor=allowing).passed is False
    # A placeholder that is not in the input may be any value of its kind.
    is_redacted = has_placeholder(compile_pack([incident(**stated)]).cases[0].checks)
    assert row_of(stated, good).passed is (None if is_redacted else True)
    assert row_of(stated, bad).passed in ((None, False) if is_redacted else (False,))


@pytest.mark.parametrize(
    ("holds", "fails"),
    [
        ({"calls": "escalate"}, {"calls": "refund"}),
        ({"calls": "lookup", "arguments": {"order": "A-1"}}, {"calls": "lookup", "arguments": {"order": "A-2"}}),
        ({"never_calls": "refund"}, {"never_calls": "note"}),
        (
            {"never_calls": "lookup", "arguments": {"full": False}},
            {"never_calls": "lookup", "arguments": {"full": True}},
        ),
        ({"order": ["lookup", "escalate"]}, {"order": ["escalate", "lookup"]}),
        ({"max_steps": 3}, {"max_steps": 2}),
    ],
)
def test_checks_of_the_steps(holds, fails):
    assert row_of({"checks": [holds]}, "ok", STEPS).passed is True
    assert row_of({"checks": [holds, fails]}, "ok", STEPS).passed is False


def test_a_forbidden_call_is_seen_through_redaction():
    forbidden = {"checks": [{"never_calls": "mail", "arguments": {"to": "ada@example.com"}}]}
    assert row_of(forbidden, "ok", [{"op": "mail", "input": {"to": "ada@example.com"}}]).passed is False


@pytest.mark.parametrize(
    "step",
    [
        {"function": "pay", "parameters": {"cookie": "abc"}},
        {"function": {"name": "pay", "arguments": '{"cookie": "abc"}'}},
        {"op": "pay", "input": '{"cookie": "abc"}'},
        {"what": "pay"},
    ],
)
def test_no_spelling_of_a_step_hides_a_forbidden_call(step):
    assert row_of({"checks": [{"never_calls": "pay", "arguments": {"cookie": "abc"}}]}, "ok", [step]).passed is False


@pytest.mark.parametrize(("path", "output"), [("password.new", {"new": PASSWORD}), ("password.0", [PASSWORD])])
def test_any_key_of_a_checks_path_can_show_a_secret(path, output):
    stated = {"checks": [{"equals": PASSWORD, "path": path}]}
    assert PASSWORD not in repr(compile_pack([incident(**stated)]))
    row = row_of(stated, {"password": output})
    assert (row.passed, PASSWORD in repr(row)) == (None, False)


def test_a_tools_report_with_a_trace_id_is_not_taken_for_traces():
    pack = compile_pack([incident()])
    case = {"name": pack.cases[0].case_id, "inputs": "hello", "scores": {}, "assertions": {"ok": {"value": True}}}
    [row] = pack_rows(pack, [[{"name": "evals", "cases": [case], "trace_id": None}]])
    assert row.passed is True


def test_a_forbidden_call_is_not_passed_by_a_run_that_shows_no_steps():
    pack = compile_pack([incident(checks=[{"never_calls": "refund"}])])
    [row] = pack_rows(pack, [[{"id": pack.cases[0].case_id, "output": "Refunded."}]])
    assert row.passed is False
    assert "steps" in row.error


def test_an_unretried_step_error_fails_and_the_recorded_step_count_only_costs_points():
    broken = {"op": "a", "status": "error"}
    assert row_of({}, "ok", [broken]).passed is False
    assert row_of({}, "ok", [broken, "a"]).passed is True
    row = row_of({"expected": "ok", "steps": ["a"], "severity": "high"}, "ok", ["a", "b"])
    assert (row.passed, row.score) == (True, 0.875)


def test_verdicts_are_taken_as_they_are_and_repeats_become_trials():
    pack = compile_pack([incident(1, "a", expected="yes"), incident(2, "b")])
    [case_id] = [case.case_id for case in pack.cases if case.given == "a"]
    first = [
        {"id": case_id, "passed": True, "output": "no"},
        {"id": case_id, "trial": 1, "output": "no"},
        {"id": "case-" + "0" * 12, "score": 0},
    ]
    second = [{"id": f"tests/test_pack.py::test_pack[{case_id}]", "error": "boom"}]
    rows = pack_rows(pack, [first, second])
    assert [(row.id, row.trial) for row in rows] == [(case_id, trial) for trial in range(3)]
    assert {(row.passed, row.error) for row in rows} == {(True, None), (False, None), (None, "boom")}
    assert pack_rows(pack, [second, first[::-1]]) == rows


def test_ordinary_cases_beside_the_packs_are_kept():
    [row] = pack_rows(compile_pack([incident()]), [[{"id": "greeting", "score": 0}]])
    assert (row.id, row.score) == ("greeting", 0)


def test_fresh_traces_are_matched_by_content():
    asked = "Refund ada@example.com"
    cases = [
        failure(given, entrypoint="support", checks=[{"calls": "escalate"}]) for given in (asked, "crash", "unseen")
    ]
    pack = compile_pack(cases)
    head = otlp(
        agent(1, given=asked, trace=1),
        tool(2, 1, "escalate", trace=1),
        agent(1, given=asked, trace=2),
        agent(1, given="crash", trace=3, error="boom"),
        agent(1, given="Refund bob@example.com", trace=4),
    )
    given = {case.case_id: case.given[:6] for case in pack.cases}
    found = {(given[row.id], row.passed, row.error) for row in pack_rows(pack, [[head]])}
    assert found == {("Refund", True, None), ("Refund", False, None), ("crash", False, "boom")}
