"""What users of EvalKit, EvalOrigin and eval_harness expect to find."""

import pytest

import evalgate


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("validate-rubric", "lint --schema-only"),
        ("dataset-card", "qa card"),
        ("drift", "qa drift"),
        ("cases", "compile --emit cases"),
    ],
)
def test_an_old_command_points_to_the_new_one(cli, old, new):
    result = cli(old, "file.json")
    assert result.code == 2
    assert f"`evalgate {new}`" in result.err
    assert cli(*new.split(), "--help").code == 0


def test_validation_has_evalkits_keys(cli, write):
    row = {"criterion_id": "a", "criterion": "Names the refund deadline.", "weight": 1}
    sound = cli("lint", "--schema-only", write("a.jsonl", [row]), "--format", "json").json
    assert (sound["valid"], sound["issues"]) == (True, [])
    broken = write("b.jsonl", [row | {"domain": "shop", "task_type": "chat", "severity": "grave"}])
    result = cli("lint", "--schema-only", broken, "--format", "json").json
    issue = next(issue for issue in result["issues"] if issue["field"] == "severity")
    assert (result["valid"], issue["path"], issue["row_number"]) == (False, "b.jsonl", 1)
    assert issue.keys() == {"path", "row_number", "field", "error", "suggested_fix"}


def test_a_report_takes_the_packs_name(cli, example):
    assert "spring-release" in cli("report", "evals/traces.jsonl", "--name", "spring-release").out


def test_normalize():
    assert evalgate.normalize("  Ｐaris,\tFRANCE! ") == "paris france"
