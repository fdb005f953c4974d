import gzip
import json
import random
import re
import shutil
from pathlib import Path

import pytest

from evalgate.errors import EvalgateError
from evalgate.redact import Redactor
from evalgate.report.evidence_report import build_report
from evalgate.report.output import render
from tests.conftest import ROOT
from tests.importers.result_files import FIXTURES, mangle

HEADINGS = ["Identity", "Decision", "Gates", "Findings", "Evidence", "Reproduction", "Limitations", "Omitted evidence"]
PAIR = ["--run", FIXTURES / "promptfoo.head.json", "--baseline", FIXTURES / "promptfoo.base.json"]
LABELS = ["--rubric", "rubric.jsonl", "--responses", "runs/responses.jsonl", "--labels", "runs/labels.jsonl"]
# Each saved result, with the command that writes it and the decision that it stands for.
SAVED = {
    "verdict": (["gate", *PAIR, "--deterministic"], "blocked"),
    "labels": (["score", *LABELS], "review"),
    "predictions": (["score", "predictions.jsonl", "--scorers", "exact,token_f1"], "review"),
    "pack": (["compile", "traces.jsonl", "incidents.json"], "blocked"),
    "agreement": (["qa", "agreement", "ratings.jsonl"], "review"),
    "drift": (["qa", "drift", "ratings.jsonl"], None),
    "judges": (["qa", "judge-calibrate", "ratings.jsonl", "--map", "judge_id=reviewer_id"], None),
    "leakage": (["qa", "leakage-check", "texts.jsonl"], "review"),
}


@pytest.fixture
def saved(cli, write):
    shutil.copytree(ROOT / "examples/support-agent/evals", ".", dirs_exist_ok=True)
    chance = random.Random(0)
    ratings = [
        {"item_id": item, "reviewer_id": who, "criterion_id": "tone", "batch_id": f"w{item // 10}"}
        | {"score": int(item % 2 or chance.random() < 0.2), "gold_score": item % 2}
        for item in range(40)
        for who in "abc"
    ]
    write("ratings.jsonl", ratings)
    write("predictions.jsonl", [{"id": "a", "prediction": "in Paris", "reference": "Paris"}])
    write("texts.jsonl", [{"item_id": id, "text": "How long do I have to return a kettle?"} for id in "ab"])

    def save(kind):
        assert cli(*SAVED[kind][0], "-o", f"{kind}.json").code != 2
        return f"{kind}.json"

    return save


@pytest.mark.parametrize("kind", SAVED)
def test_every_result_in_every_format(cli, saved, kind):
    path = saved(kind)
    outputs = {
        format: cli("report", path, "--format", format) for format in ("text", "markdown", "html", "json", "junit")
    }
    assert {result.code for result in outputs.values()} == {0}
    assert re.findall(r"(?m)^### (.*)", outputs["markdown"].out) == HEADINGS
    assert re.findall(r'<h2 id="\w+">(.*)</h2>', outputs["html"].out) == HEADINGS
    assert ("<svg" in outputs["html"].out) == (kind not in ("pack", "leakage"))
    assert SAVED[kind][1] in (None, outputs["json"].json["decision"]["status"])
    Path("again.json").write_text(outputs["json"].out)
    assert cli("report", "again.json", "--format", "json").out == outputs["json"].out
    assert cli("report", "again.json", "--format", "html").code == 0


@pytest.mark.parametrize("kind", [*SAVED, "report"])
def test_a_mangled_result_gives_a_report_or_a_message(cli, saved, kind):
    if kind == "report":
        text = cli("report", saved("verdict"), saved("leakage"), "--format", "json").out
    else:
        text = Path(saved(kind)).read_text()
    chance, refused = random.Random(kind), 0
    for _ in range(40):
        mangle(document := json.loads(text), chance)
        Path("mangled.json").write_text(json.dumps(document))
        try:
            built = build_report("mangled.json")
        except EvalgateError:
            refused += 1
        else:
            assert b"</html>" in render(built, "html", Redactor())
            assert render(built, "junit", Redactor()).startswith(b"<?xml")
            assert json.loads(render(built, "json", Redactor())) == built.report.model_dump(mode="json")
    assert 0 < refused < 40


def test_a_verdict_and_its_evidence_file_agree(cli):
    verdict = cli("gate", *PAIR, "--deterministic", "--evidence", "evidence.json.gz", "--format", "json").json
    found = cli("report", "evidence.json.gz", "--format", "json").json
    assert (found["decision"]["status"], found["metadata"]["run_id"]) == ("blocked", verdict["fingerprint"])
    assert [finding["title"] for finding in found["findings"]] == [reason["message"] for reason in verdict["reasons"]]
    assert found["evidence"][0]["value"]["regressed"] == ["refund-over-limit", "refund-window"]


def test_evidence_that_does_not_give_its_verdict_is_no_pass(cli, write):
    run = write("run.jsonl", [{"id": "a", "score": 1}])
    assert cli("gate", "--run", run, "--baseline", run, "--evidence", "evidence.json.gz").code == 0
    stored = gzip.decompress(Path("evidence.json.gz").read_bytes())
    write("edited.json", stored.replace(b'"verdict":"pass"', b'"verdict":"block"'))
    assert cli("report", "evidence.json.gz", "--format", "json").json["decision"]["status"] == "pass"
    assert cli("report", "edited.json", "--format", "json").json["decision"]["status"] == "review"


def test_a_runs_figures(cli):
    found = cli("report", FIXTURES / "promptfoo.head.json", "--format", "json").json
    metrics = {metric["id"]: metric["value"] for metric in found["summary"]["metrics"]}
    assert found["summary"]["headline"] == "2 of 7 cases passed; 1 crashed, 3 failed, 1 flaky."
    assert (metrics["cases"], metrics["trials"]) == (7, 21)
    assert metrics["average-score"] == pytest.approx((2 * 1 + 3 * 0.5 + 2.5 / 3) / 7, abs=1e-6)
    assert (found["gates"], found["decision"]["label"]) == ([], "No decision")


def test_row_order_changes_no_byte(cli, write):
    rows = [
        {
            "id": f"c{at % 9}",
            "trial": at,
            "score": at % 4 / 3,
            "output": f"o{at}",
            "tags": [f"t{at % 2}"],
            "cost": at / 7,
        }
        for at in range(45)
    ]
    outputs = set()
    for seed in range(3):
        random.Random(seed).shuffle(rows)
        path = write("run.jsonl", rows)
        outputs.add(tuple(cli("report", path, "--format", format).out for format in ("json", "html", "junit")))
    assert len(outputs) == 1


def test_result_files_are_one_run_at_the_given_threshold(cli, write):
    files = [write(f"{id}.jsonl", [{"id": id, "score": 0.6}]) for id in "ab"]
    assert "0 of 2 cases passed" in cli("report", *files).out
    assert "2 of 2 cases passed" in cli("report", *files, "--pass-threshold", 0.5).out


def test_a_pack_follows_the_config_as_the_gate_does(cli, saved, write):
    write("evalgate.toml", "[gate]\nblock_severities = []\n")
    assert cli("gate", saved("pack"), "--format", "json").json["verdict"] == "warn"
    from_pack = cli("report", "pack.json", "--format", "json").json
    from_sources = cli("report", "traces.jsonl", "incidents.json", "--format", "json").json
    assert from_pack["decision"]["status"] == "review"
    assert from_sources["gates"] == from_pack["gates"]


def test_several_inputs_take_the_worst_decision(cli, saved, write):
    passing = write("pass.json", {"gates": [{"id": "floor", "status": "passed"}]})
    assert cli("report", passing, saved("agreement"), "--format", "json").json["decision"]["status"] == "pass"
    found = cli("report", passing, "agreement.json", saved("verdict"), passing, "--format", "json").json
    assert found["decision"]["status"] == "blocked"
    assert [gate["id"] for gate in found["gates"]] == ["floor", "3-suite-run", "4-floor"]
    assert set(found["findings"][0]["evidence_refs"]) <= {record["id"] for record in found["evidence"]}
    assert "Reviewer Agreement" not in found["omitted_evidence"]


@pytest.mark.parametrize("format", ["text", "markdown", "html", "json", "junit"])
def test_every_format_is_redacted(cli, write, format):
    write("evalgate.toml", '[redact]\npatterns = ["ACME-\\\\d+"]\n')
    run = write(
        "run.jsonl", [{"id": "jo@example.com", "score": 0, "output": {"password": "hunter2-x", "o": "ACME-77"}}]
    )
    supplied = write("in.json", {"title": "ACME-77", "gates": [{"status": "failed", "observed": "jo@example.com"}]})
    result = cli("report", run, supplied, "--format", format)
    assert result.code == 0
    assert not re.search(r"example\.com|hunter2|ACME-77", result.out)


def test_evalkits_options(cli, saved):
    result = cli("report", "--score", saved("labels"), "--out", "out/report.html", "--quiet")
    assert result == (0, "", "")
    assert Path("out/report.html").read_text(encoding="utf-8").startswith("<!doctype html>")


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "has no results"), ("{broken", "not valid JSON"), ('{"format": "evalgate/verdict/v9"}', "Upgrade")],
)
def test_bad_input_writes_nothing(cli, write, content, message):
    result = cli("report", write("in.json", content), "-o", "report.md", "--quiet")
    assert (result.code, Path("report.md").exists()) == (2, False)
    assert message in result.err
