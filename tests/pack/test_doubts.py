from pathlib import Path

import pytest

from tests.pack.samples import failure, incident

PAID = {"actual": "I have paid it.", "steps": ["lookup", "issue_refund"]}


@pytest.mark.parametrize(
    ("records", "advice"),
    [
        ([incident(checks={"never_calls": "issue_refunds"}, **PAID)], "It calls `issue_refund`"),
        ([incident(checks={"never_calls": "issueRefund"}, steps=PAID["steps"])], "It calls `issue_refund`"),
        ([incident(checks={"never_calls": "pay_out"}), failure(**PAID)], "Add a check"),
        ([incident(trace_id="t", expected="I have paid it."), failure(trace_id="t", **PAID)], "Add a check"),
    ],
)
def test_an_incident_that_its_own_failure_would_close_is_refused(cli, write, records, advice):
    result = cli("compile", write("sources.jsonl", records), "-o", "pack.json")
    assert (result.code, Path("pack.json").exists()) == (2, False)
    assert "sources.jsonl:1: the recorded failure of `INC-1` passes its own checks" in result.err
    assert advice in result.err
    assert cli("compile", "sources.jsonl", "-o", "pack.json", "--check").code == 1


@pytest.mark.parametrize(
    ("record", "warning"),
    [
        (failure(checks={"calls": "lookup"}, **PAID), "passes its own checks"),
        (incident(checks={"never_calls": "pay_out"}, steps=["lookup"]), "passes its own checks"),
        (incident(checks={"scorer": "regex", "reference": "^[^@]*$"}, actual="ada@example.com"), "passes its own"),
        (incident(checks=[{"calls": "escalate"}, {"never_calls": "isue_refund"}], **PAID), "It calls `issue_refund`"),
    ],
)
def test_a_lesser_doubt_is_a_warning(cli, write, record, warning):
    result = cli("compile", write("sources.jsonl", [record]), "-o", "pack.json")
    assert (result.code, warning in result.err) == (0, True)


@pytest.mark.parametrize(
    "record",
    [
        incident(checks={"never_calls": "issue_refund"}, **PAID),
        incident(checks={"never_calls": "issue_refund"}),
        incident(checks={"calls": "lookup"}, criteria="Is kind", **PAID),
        incident(checks={"calls": "lookup"}, error="Timeout", **PAID),
        failure(checks={"calls": "lookup"}, outcome="passed", tags=["golden"], **PAID),
    ],
)
def test_a_sound_case_raises_no_doubt(cli, write, record):
    result = cli("compile", write("sources.jsonl", [record]), "-o", "pack.json")
    assert (result.code, "warning" in result.err) == (0, False)
