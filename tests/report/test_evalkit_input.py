import hashlib
import json

import cmarkgfm
import pytest

INPUT = {
    "title": "Nightly",
    "source": {"name": "café"},
    "metadata": {"commit": 1234567, "run_id": None},
    "executive_summary": "Mostly fine.",
    "rubric_coverage": {"criteria_used": 4, "unknown": None},
    "score_breakdown": {"old": 0.78, "new": 0.42},
    "drift": [{"reviewer": "a", "shift": 0.2}],
    "gates": [{"status": "Not-Run"}, {"id": "floor", "status": "passed", "observed": 0.9}],
    "findings": [{"message": "Look at `tone`"}],
    "evidence": [{"href": "https://example.com/run"}],
    "limitations": ["One reviewer."],
}


@pytest.fixture
def report(cli, write):
    return lambda given, format="json": cli("report", write("in.json", given), "--format", format)


def test_defaults_follow_the_format(report):
    found = report(INPUT).json
    assert len(found) == 13
    assert found["decision"]["status"] == "review"
    assert found["summary"] == {
        "headline": "Mostly fine.",
        "metrics": [{"id": "coverage-criteria-used", "label": "Criteria Used", "value": 4, "detail": ""}],
    }
    assert [(gate["id"], gate["label"], gate["status"]) for gate in found["gates"]] == [
        ("gate-1", "Gate 1", "not_run"),
        ("floor", "floor", "passed"),
    ]
    assert (found["findings"][0]["severity"], found["findings"][0]["detail"]) == ("info", "Look at `tone`")
    assert (found["metadata"]["commit"], found["metadata"]["generated_at"]) == ("1234567", None)
    assert found["omitted_evidence"] == [
        "Unstable Criteria",
        "Reviewer Agreement",
        "Leakage Warnings",
        "Reproduction command",
        "Generation timestamp",
    ]


def test_the_file_is_sorted_ascii_and_carries_its_hash(report):
    result = report(INPUT)
    found = result.json
    assert result.out == json.dumps(found, sort_keys=True, indent=2) + "\n"
    claimed = found["metadata"].pop("input_sha256")
    assert claimed == hashlib.sha256(json.dumps(found, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def test_a_report_fed_back_is_unchanged(report):
    first = report(INPUT)
    assert first.json["sections"]["score_breakdown"] == INPUT["score_breakdown"]
    assert report(first.json).out == first.out


@pytest.mark.parametrize(
    ("statuses", "decision"),
    [([], "review"), (["passed"], "pass"), (["passed", "warning"], "review"), (["warning", "failed"], "fail")],
)
def test_gates_decide(report, statuses, decision):
    assert report({"gates": [{"status": status} for status in statuses]}).json["decision"]["status"] == decision


def test_a_supplied_pass_over_a_failed_gate_is_pointed_out(report):
    given = {"decision": {"status": "pass"}, "gates": [{"status": "failed"}]}
    assert report(given).json["decision"]["status"] == "pass"
    assert "At least one of its gates failed" in report(given, "text").out


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"gates": [{"status": "fail"}]}, "unknown status `fail`. Use `failed`"),
        ({"findings": [{"severity": "error"}]}, "unknown severity `error`"),
        ({"decision": {"status": "ship"}}, "unknown status `ship`"),
        ({"decision": {"label": "Fine"}}, "`status`"),
        ({"gates": {"a": "passed"}}, "gates"),
        ({"summary": {"average_score": 7}, "outputs": []}, "average_score"),
        ({"weather": "fine"}, "no format that a report can be made from"),
    ],
)
def test_nothing_is_repaired_in_silence(report, given, message):
    result = report(given)
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_a_dropped_link_is_listed(report):
    found = report({"evidence": [{"id": "log", "href": "javascript:run()"}]}).json
    assert found["evidence"][0]["href"] is None
    assert "`log`" in found["omitted_evidence"][-1]


def test_a_score_payload_without_figures_gets_none_invented(report):
    outputs = [{"output_id": "A b", "passed": False, "missing_criteria": ["tone"]}, {"output_id": "a-b"}]
    found = report({"summary": {}, "outputs": outputs}).json
    assert [gate["status"] for gate in found["gates"]] == ["not_run"] * 3
    assert [finding["id"] for finding in found["findings"]] == ["missing-labels-a-b", "failed-output-a-b"]
    assert [record["id"] for record in found["evidence"]] == ["output-a-b", "output-a-b--2"]
    assert found["summary"]["metrics"] == []


def test_an_authors_prose_is_whole_and_inert(report):
    prose = "Ask @octocat about #1, <img src=x> [link](https://example.com) and a ` tick. " + "More. " * 100 + "End."
    given = {"title": prose, "limitations": [prose], "drift": {prose: prose}, "findings": [{"title": prose}]}
    page = cmarkgfm.github_flavored_markdown_to_html(report(given, "markdown").out)
    assert page.count("End.") >= 3
    assert "<img" not in page
    assert "<a " not in page


def test_evalkits_tutorial(cli, reference_data):
    path = reference_data / "seeds/evalkit/reports/tutorial_input.json"
    given, found = json.loads(path.read_text()), cli("report", "--input", path, "--format", "json").json
    assert all(found[key] == given[key] for key in ("title", "source", "decision", "gates", "findings", "reproduce"))
    assert found["omitted_evidence"] == []
