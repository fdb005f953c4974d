from xml.etree import ElementTree

from tests.importers.result_files import FIXTURES, outcomes, read


def results(xml):
    root = ElementTree.fromstring(xml)
    for element in (root, *root):
        counts = [len(element.findall(f".//{tag}")) for tag in ("testcase", "failure", "error", "skipped")]
        assert counts == [int(element.get(name)) for name in ("tests", "failures", "errors", "skipped")]
    return {case.get("name"): [(each.tag, each.get("type")) for each in case] for case in root.iter("testcase")}


def test_only_what_the_verdict_objects_to_fails(cli):
    files = ["--run", FIXTURES / "promptfoo.head.json", "--baseline", FIXTURES / "promptfoo.base.json"]
    xml = cli("gate", *files, "--deterministic", "--format", "junit").out
    found = results(xml)
    for name in ("verdict", "suite verdict", "refund-window", "refund-over-limit"):
        assert found.pop(name) == [("failure", "block")]
    assert found.pop("shipping-canada") == []
    assert found == {name: [("skipped", None)] for name in ("price-match", "invoice-copy", "gift-card-expiry")}
    assert "After: 0/3 pass You can return it within 90 days" in xml
    cli("gate", *files, "--deterministic", "-o", "verdict.json")
    assert cli("report", "verdict.json", "--format", "junit").out == xml


def test_a_warning_is_a_failure_of_its_own_type(cli, write):
    base, head = (write(f"{score}.jsonl", [{"id": "a", "score": score}]) for score in (1, 0))
    assert results(cli("gate", "--run", head, "--baseline", base, "--format", "junit").out)["a"] == [
        ("failure", "warn")
    ]


def test_a_pass_has_no_failure(cli, write):
    rows = [{"id": "a", "score": 1}, {"id": "old", "score": 0}]
    result = cli("gate", "--run", write("a.jsonl", rows), "--baseline", write("b.jsonl", rows), "--format", "junit")
    assert results(result.out) == {"verdict": [], "suite verdict": [], "old": [("skipped", None)]}


def test_a_run_becomes_a_test_for_each_case(cli, write):
    rows = [
        {"id": "good", "score": 1},
        {"id": "<bad>\x1b", "score": 0, "output": "]]> \x00\uffff mail jo@example.com"},
        {"id": "crash", "error": "boom"},
        {"id": "unscored", "score": None},
    ]
    xml = cli("report", write("run.jsonl", rows), "--format", "junit").out
    assert outcomes(read(xml.encode())) == {
        "run::good": "P",
        "run::<bad>": "F",
        "run::crash": "E",
        "run::unscored": "U",
    }
    assert "jo@example.com" not in xml


def test_a_report_becomes_a_test_for_each_gate(cli, write):
    gates = [{"id": status, "status": status} for status in ("passed", "warning", "failed", "not_run")]
    assert results(cli("report", write("in.json", {"gates": gates}), "--format", "junit").out) == {
        "decision": [("failure", "fail")],
        "passed": [],
        "warning": [("failure", "warning")],
        "failed": [("failure", "failed")],
        "not_run": [("skipped", None)],
    }
