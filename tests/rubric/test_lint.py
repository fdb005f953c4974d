import json

import pytest

from evalgate.rubric.lint import lint_rubrics
from evalgate.rubric.rules import RULES
from tests.conftest import ROOT

EVALKIT = {
    "criterion_id": "cites",
    "domain": "support",
    "task_type": "reply",
    "criterion": "Cites the clause that applies.",
    "weight": 1,
    "severity": "error",
    "scoring_type": "binary",
    "examples": [{"positive": "See clause 4.", "negative": "Trust me."}],
    "edge_cases": ["No clause applies."],
    "disagreement_risk": {"level": "low", "notes": "It is there or not."},
}
SPEC = {
    "version": "auraone-rubric-v1",
    "rubric_id": "support",
    "judge_prompt_contract": {"instruction": "Grade it.", "output_format": "json"},
    "provenance": {"source": "test", "created_by": "test", "created_at": "2027-01-01", "synthetic": True},
    "criteria": [
        {
            "criterion_id": "cites",
            "label": "Cites a clause",
            "scale_type": "binary",
            "weight": 1,
            "anchors": [{"value": 0, "label": "no"}, {"value": 1, "label": "yes"}],
            "examples": [{"input": "x", "score": 1}],
        }
    ],
}


def found(rubric, **options):
    return [(f.rule_id[:4], f.severity) for f in lint_rubrics([rubric], **options).findings if f.severity != "info"]


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_each_rule_finds_its_bad_example_and_not_its_good_one(write, rule):
    assert rule.id in {f.rule_id for f in lint_rubrics(write("bad.jsonl", rule.bad)).findings}
    good = lint_rubrics(write("good.jsonl", rule.good))
    assert good.ok
    assert rule.id not in {f.rule_id for f in good.findings}


def test_the_manual_holds_every_rule_as_the_code_has_it():
    manual = (ROOT / "docs" / "rubrics.md").read_text(encoding="utf-8")
    for rule in RULES.values():
        assert f"| `{rule.id}` | {rule.severity} | {rule.rationale} |" in manual
        bad, good = ("<br>".join(f"`{line}`" for line in example.splitlines()) for example in (rule.bad, rule.good))
        assert f"| `{rule.id}` | {bad} | {good} |" in manual


def test_sound_files_in_the_strict_formats_have_no_findings(write):
    assert lint_rubrics([write("a.jsonl", [EVALKIT]), write("b.json", SPEC)]).findings == []


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        ({"severity": None}, "R000"),
        ({"severity": "urgent"}, "R000"),
        ({"criterion_id": "Cites"}, "R000"),
        ({"criterion": "Cites."}, "R000"),
        ({"scoring_type": "stars"}, "R000"),
        ({"edge_cases": []}, "R000"),
        ({"score_level": {}}, "R000"),
        ({"examples": []}, "R003"),
        ({"weight": None}, "R004"),
        ({"weight": "heavy"}, "R004"),
    ],
)
def test_evalkit_rows_are_held_to_evalkits_schema_once(change, rule):
    assert [id for id, severity in found([EVALKIT | change]) if severity == "error"] == [rule]


def test_rubric_spec_is_held_to_its_schema_with_lines(write):
    broken = {**SPEC, "provenance": {}, "criteria": [SPEC["criteria"][0] | {"anchors": [{"value": 0, "label": "no"}]}]}
    errors = lint_rubrics(write("r.json", broken), schema_only=True).findings
    line = json.dumps(broken, indent=2).splitlines().index('  "criteria": [') + 2
    assert [(f.message.split("`")[1], f.line) for f in errors] == [("provenance", None), ("anchors", line)]


def test_a_minimal_rubric_gets_notes_only():
    result = lint_rubrics([[{"id": "a", "text": "Cites a source.", "weight": 2}]], fail_on="warning")
    assert result.ok
    assert {f.rule_id for f in result.findings} == {"R003_MISSING_EXAMPLES", "R014_EVALKIT_FIELDS"}


def test_repeats_count_only_among_siblings():
    rows = [{"item_id": item, "id": "a", "text": "Cites a source."} for item in "pq"]
    assert found(rows) == []


@pytest.mark.parametrize(
    ("other", "near"),
    [
        ("Mentions the refund deadline for sale items bought online by members.", True),
        ("States the exact refund deadline for sale items bought online by members.", True),
        ("Never states the refund deadline for sale items bought online by members.", False),
        ("States the exchange deadline for sale items bought online by members.", False),
    ],
)
def test_near_duplicates(other, near):
    texts = ("States the refund deadline for sale items bought online by members.", other)
    assert found([{"text": text, "weight": 1} for text in texts]) == [("R012", "warning")] * near


def test_a_level_outside_the_scale_is_an_error():
    assert found([{"id": "a", "text": "Cites.", "scale": "0-1", "levels": {"0": "no", "3": "yes"}}]) == [
        ("R013", "error")
    ]


def test_rules_are_disabled_for_one_criterion_or_for_all(write):
    rubric = write("r.csv", "id,text,weight,disable\na,The tone is good.,1,vague-wording\nb,The plan is good.,1,\n")
    assert [f.line for f in lint_rubrics(rubric).findings if f.rule_id.startswith("R002")] == [3]
    assert found(rubric, disable=["r002"]) == []
    assert found([{"text": "Cites a source.", "disable": ["R099"]}]) == [("R000", "error")]


def test_one_bad_file_hides_no_other(cli, write):
    write("broken.jsonl", '{"id": "a", "text": "Cites."}\n{"id": }\n')
    result = cli("lint", "broken.jsonl", "absent.md", write("r.md", "# R\n\n- The tone is good\n"), "--format", "json")
    assert result.code == 1
    assert [
        (f["file"], f["line"], f["rule_id"][:4], f["words"]) for f in result.json["findings"] if f["severity"] != "info"
    ] == [
        ("broken.jsonl", 2, "R000", ""),
        ("absent.md", None, "R000", ""),
        ("r.md", 3, "R002", "good"),
    ]
    assert list(result.json) == ["kind", "files", "findings", "ok"]
    assert all(list(finding) == sorted(finding) for finding in result.json["findings"])


def test_text_output(cli, write):
    result = cli("lint", write("r.jsonl", [EVALKIT | {"criterion": "The length of the reply is reasonable."}]))
    assert result == (
        0,
        "Lint: 1 warning in 1 file\n\n"
        "`r.jsonl:1`: warning R002_VAGUE_WORDING in `cites`\n"
        "  `reasonable` sets no standard that a grader can observe. "
        "Say what the output must contain, or give a limit or an example.\n",
        "",
    )
    assert cli("lint", "r.jsonl", "--fail-on", "warning").code == 1


def test_the_config_names_rubrics_and_disabled_rules(cli, write):
    assert cli("lint").code == 2
    write("sub/r.jsonl", [EVALKIT | {"examples": []}])
    write("sub/evalgate.toml", 'rubrics = ["r.jsonl"]\n[lint]\ndisable = ["R003"]\n')
    result = cli("lint", "--config", "sub/evalgate.toml", "--format", "jsonl")
    assert (result.code, result.json) == (0, {"ok": True, "path": "sub/r.jsonl"})
    assert "R003_MISSING_EXAMPLES" in cli("lint", "sub/r.jsonl", "--disable-rule", "R003_MISSING").err


def test_sarif_and_annotations_point_at_the_line_from_the_workspace(cli, write, tmp_path, monkeypatch):
    write("my evals/r.jsonl", [EVALKIT | {"severity": "[a](b){0}\n::stop-commands::x ##[group]"}])
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    monkeypatch.chdir("my evals")
    (run,) = cli("lint", "r.jsonl", "--format", "sarif").json["runs"]
    (result,) = run["results"]
    place = {"artifactLocation": {"uri": "my%20evals/r.jsonl"}, "region": {"startLine": 1}}
    assert result["locations"] == [{"physicalLocation": place}]
    assert result["ruleId"] in {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    assert r"\[a\](b){{0}}" in result["message"]["text"]
    (line,) = cli("lint", "r.jsonl", "--format", "github").out.splitlines()
    assert line.startswith("::error file=my evals/r.jsonl,line=1,title=R000_SCHEMA::`severity` is")
    assert "##[" not in line


def test_evalkits_rubric_option_names_a_file(cli, write):
    assert cli("lint", "--rubric", write("r.jsonl", [EVALKIT]), "--format", "json").json["files"] == ["r.jsonl"]


def test_the_configs_rubric_is_not_written_over(cli, example):
    result = cli("lint", "-o", "evals/rubric.jsonl")
    assert result.code == 2
    assert "both an input and the output" in result.err


@pytest.mark.parametrize("format", ["text", "json", "jsonl", "sarif", "github"])
def test_findings_are_redacted_in_every_format(cli, write, format):
    out = cli("lint", write("r.jsonl", [EVALKIT | {"severity": "bob@example.com"}]), "--format", format).out
    assert "bob@" not in out
    assert "redacted-email" in out
