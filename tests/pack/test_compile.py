import json
import random
import shlex
from pathlib import Path

import pytest

from evalgate.errors import EvalgateError
from evalgate.files.source import Source
from evalgate.files.write import to_json
from evalgate.importers.detect import detect
from evalgate.pack.compile import compile_pack
from evalgate.pack.model import read_pack
from evalgate.rubric.lint import lint_rubrics
from tests.pack.planted import PASSWORD, SECRETS
from tests.pack.samples import failure, incident

STEPS = [{"index": 0, "op": "load", "input": {"cart": "c-1"}, "output": 3, "status": "ok"}]
CONFIG = '[suites.incidents]\npack = "pack.json"\nsources = ["traces.jsonl"]\n'


def test_failures_incidents_and_golden_traces_become_cases():
    pack = compile_pack(
        [
            {"entrypoint": "chat", "outcome": "passed", "input": "ordinary"},
            {"entrypoint": "chat", "outcome": "passed", "input": "pinned", "actual": "yes", "tags": ["golden"]},
            failure("broken", actual="no"),
            incident(1, "reported", expected="sorry"),
            {"severity": "critical", "trace": {"entrypoint": "cart", "expected": 4, "steps": STEPS}},
        ]
    )
    assert sorted((case.severity, case.origin, str(case.given), case.expect) for case in pack.cases) == [
        ("critical", "incident", "{'cart': 'c-1'}", 4),
        ("high", "trace-failure", "broken", None),
        ("medium", "golden-path", "pinned", "yes"),
        ("medium", "incident:INC-1", "reported", "sorry"),
    ]
    assert [case.given for case in pack.cases if case.needs_expectation] == ["broken"]
    assert (pack.gate.verdict, pack.gate.risk_score) == ("block", 0.625)


def test_rubrics_follow_what_the_cases_exercise():
    records = [incident(entrypoint="a"), incident(entrypoint="b", steps=STEPS), failure(entrypoint="c", steps=STEPS)]
    weights = [[criterion.weight for criterion in rubric.criteria] for rubric in compile_pack(records).rubrics]
    assert weights == [[0.6, 0.4], [0.5, 0.333333, 0.166667], [0.375, 0.25, 0.125, 0.25]]


def test_repeats_are_one_case_with_the_highest_severity_and_every_incident():
    repeats = [failure(expected="hi", trace_id=f"t{n}", actual=n) for n in range(1000)]
    reports = [incident(1, expected="hi", severity="low"), incident(2, expected="hi", severity="critical", title="Bad")]
    [case] = compile_pack(repeats + reports).cases
    assert (case.severity, case.incidents, case.title) == ("critical", ("INC-1", "INC-2"), "Bad")


def test_a_whole_number_is_the_same_with_or_without_its_point():
    assert len(compile_pack([failure({"n": 1}, expected=[2.0]), failure({"n": 1.0}, expected=[2])]).cases) == 1


def test_different_failures_stay_different():
    records = [failure(1, trace_id="same"), failure(2, trace_id="same"), failure(2, expected=0), failure(True)]
    records += [failure(None, error="a"), failure(None, error="b"), incident(1, None), incident(2, None)]
    assert len(compile_pack(records).cases) == len(records)


def test_an_incident_gives_its_expectation_to_the_failures_with_its_input():
    repeats = [failure(trace_id=name, steps=STEPS) for name in "abc"]
    pack = compile_pack([*repeats, {"incident_id": "INC-1", "trace_id": "b", "checks": {"calls": "save"}}])
    [case] = pack.cases
    assert (case.given, case.severity, case.needs_expectation, case.steps) == ("hello", "high", False, 1)


def test_an_incident_whose_trace_is_absent_is_an_error():
    with pytest.raises(EvalgateError, match="evalgate ingest"):
        compile_pack([{"incident_id": "INC-1", "trace_id": "gone"}])


def test_every_trace_that_an_incident_names_must_be_there():
    with pytest.raises(EvalgateError, match="the trace `gone`, which"):
        compile_pack([failure(trace_id="here"), {"incident_id": "INC-1", "trace_ids": ["here", "gone"]}])


def test_an_incident_can_name_its_trace_by_id_and_entrypoint():
    report = {"incident_id": "INC-1", "trace": {"trace_id": "a", "entrypoint": "chat"}, "expected": "hi"}
    [case] = compile_pack([failure(trace_id="a"), report]).cases
    assert (case.given, case.expect) == ("hello", "hi")


def test_a_check_for_null_survives_the_pack_file(write):
    checks = [{"calls": "a"}, {"equals": None, "path": "a"}]
    path = write("pack.json", to_json(compile_pack([incident(checks=checks)]), sort_keys=True))
    assert read_pack(path).model_dump(mode="json")["cases"][0]["checks"] == checks


def test_an_evalorigin_case_that_expects_nothing_says_so():
    cases = [{"case_id": "a", "severity": "high"}, {"case_id": "b", "severity": "high", "expect": 0}]
    pack = read_pack([{"schema": "evalorigin/pack/v1", "cases": cases}])
    assert [case.needs_expectation for case in pack.cases] == [True, False]


def test_order_split_key_order_and_line_ends_change_no_byte(write):
    rng = random.Random(5)

    def record():
        fields = {"expected": rng.choice([None, {"a": 1, "b": 2}]), "actual": rng.random(), "tags": [rng.choice("xy")]}
        fields |= {
            "steps": STEPS * rng.randrange(3),
            "checks": rng.sample([{"calls": "a"}, {"max_steps": 1}], rng.choice([0, 2])),
        }
        given = {"q": rng.randrange(4), "lang": "é"}
        report = incident(rng.randrange(9), given, severity=rng.choice(["low", "high"]), **fields)
        return rng.choice(
            [
                report,
                failure(given, **fields),
                failure(given, **fields),
                failure(given, outcome="ok", **fields | {"tags": ["golden"]}),
            ]
        )

    records = [record() for _ in range(80)]
    expected = to_json(compile_pack(records), sort_keys=True)
    for _ in range(10):
        rng.shuffle(records)
        cut = rng.randrange(80)
        first = write("a.jsonl", "".join(json.dumps(one, sort_keys=True) + "\r\n" for one in records[:cut]))
        second = write("b.json", json.dumps(records[cut:], indent=1))
        assert to_json(compile_pack([second, first]), sort_keys=True) == expected


def test_one_new_trace_makes_a_small_diff():
    records = [failure(n) for n in range(50)]
    before, after = (to_json(compile_pack(given)).splitlines() for given in (records, [*records, failure("new")]))
    assert len(set(before) - set(after)) == 1
    assert len(after) - len(before) < 20


def test_evalorigin_files_give_its_cases(reference_data):
    folder = reference_data / "seeds" / "evalorigin"
    theirs = read_pack(folder / "pack.closed.json")
    ours = compile_pack([folder / "incidents.first_only.json", folder / "traces.partial.jsonl"])

    def facts(case):
        return case.entrypoint, case.given, case.expect, case.origin, case.severity, case.steps, case.incidents

    assert [facts(case) for case in ours.cases] == [facts(theirs.cases[0]), facts(theirs.cases[2])]
    assert [(c.key, c.weight, c.check) for c in ours.rubrics[0].criteria] == [
        (c.key, c.weight, c.check) for c in theirs.rubrics[1].criteria
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda pack: pack.update(schema="evalgate/pack/v2"), "Upgrade evalgate"),
        (lambda pack: pack.update(cases=[]), "has no cases"),
        (lambda pack: pack.update(cases=pack["cases"] * 2), "more than once"),
        (lambda pack: pack["cases"][0].update(severity="urgent"), "severity"),
        (lambda pack: pack["policy"]["weights"].pop("low"), "a weight for each"),
    ],
)
def test_a_pack_that_cannot_be_trusted_is_refused(write, change, message):
    pack = json.loads(to_json(compile_pack([failure()])))
    change(pack)
    assert detect(Source.of(write("pack.json", json.dumps(pack, sort_keys=True)))).kind == "pack"
    with pytest.raises(EvalgateError, match=message):
        read_pack("pack.json")


def test_check_names_what_drifted_and_ends_in_the_command_that_fixes_it(cli, write):
    write("my traces.jsonl", [failure("kept"), failure("gone"), incident(1, "edited")])
    assert cli("compile", "my traces.jsonl", "--name", "shop", "-o", "pack.json").code == 0
    Path("pack.json").write_bytes(Path("pack.json").read_bytes().replace(b"\n", b"\r\n"))
    check = ("compile", "my traces.jsonl", "-o", "pack.json", "--check")
    assert cli(*check).code == 0

    ids = {case.given: case.case_id for case in read_pack("pack.json").cases}
    write("my traces.jsonl", [failure("kept"), failure("new"), incident(1, "edited", severity="low")])
    drift = cli(*check, "--format", "json").json
    assert (drift["ok"], len(drift["added"]), drift["removed"], drift["changed"]) == (
        False,
        1,
        [ids["gone"]],
        [ids["edited"]],
    )
    refused = cli(*check)
    assert refused.code == 1
    assert cli(*shlex.split(refused.out.splitlines()[-1])[1:]).code == 0
    assert cli(*check).code == 0
    assert read_pack("pack.json").name == "shop"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"severity": "high"', '"severity": "low"'),
        ('"high": 0.7', '"high": 0.1'),
        ('"block_threshold": 0.65', '"block_threshold": 0.95'),
        ('"weight": 0.375', '"weight": 0.3'),
        ('"verdict": "block"', '"verdict": "pass"'),
        ('"output": 3', '"output": 4'),
    ],
)
def test_an_edit_by_hand_is_drift(cli, write, old, new):
    write("evalgate.toml", CONFIG)
    write("traces.jsonl", [failure(steps=STEPS)])
    assert cli("compile", "--check").code == 1
    assert cli("compile").code == 0
    write("pack.json", Path("pack.json").read_text().replace(old, new))
    result = cli("compile", "--check")
    assert (result.code, result.out.splitlines()[-1].strip()) == (1, "evalgate compile")


def test_a_suite_is_compiled_with_its_own_map(cli, write):
    write("evalgate.toml", CONFIG + 'map = { score = "review.ok" }\n')
    write("traces.jsonl", [{"input": n, "review": {"ok": n > 0}} for n in range(3)])
    assert cli("compile").code == 0
    assert [case.given for case in read_pack("pack.json").cases] == [0]


def test_a_mistyped_map_nothing_to_compile_and_an_input_as_output_are_errors(cli, write):
    write("traces.jsonl", [failure()])
    write("healthy.jsonl", [failure(outcome="passed")])
    assert "no input has a field `ratng`" in cli("compile", "traces.jsonl", "--map", "score=ratng", "-o", "p.json").err
    assert cli("compile", "healthy.jsonl", "-o", "p.json").code == 2
    assert cli("compile", "traces.jsonl", "-o", "traces.jsonl").code == 2
    assert not Path("p.json").exists()


def test_parts_can_be_emitted_and_the_rubrics_lint_clean(cli, write):
    write("traces.jsonl", [failure(entrypoint="a", steps=STEPS), incident(entrypoint="b")])
    assert [
        case["entrypoint"] for case in cli("compile", "traces.jsonl", "--emit", "cases", "--entrypoint", "b").json
    ] == ["b"]
    assert cli("compile", "traces.jsonl", "--emit", "fixtures").json[0]["steps"][0]["op"] == "load"
    assert "Use one of a, b" in cli("compile", "traces.jsonl", "--entrypoint", "zzz").err
    for name in ("rubrics.json", "rubrics.jsonl"):
        assert cli("compile", "traces.jsonl", "--emit", "rubrics", "-o", name).code == 0
        assert lint_rubrics([name]).findings == []


def test_the_release_report_keeps_users_text_inert(cli, write):
    write("incidents.jsonl", [incident(title="@team <img src=x> | `x`", severity="critical"), failure("other")])
    assert cli("compile", "incidents.jsonl", "-o", "report.md").code == 0
    report = Path("report.md").read_text(encoding="utf-8")
    assert "block without a run" in report
    assert "`@team <img src=x> \\| ˋxˋ`" in report
    assert "2 cases have no expectation" in report


def test_planted_secrets_are_in_no_output(cli, write):
    texts = [text for text, _ in SECRETS.values()]
    steps = [{"op": "login", "input": {"password": PASSWORD}, "output": texts, "detail": " ".join(texts)}]
    checks = [{"equals": PASSWORD, "path": "user.password"}, {"scorer": "contains", "reference": texts}]
    records = [
        failure(text, trace_id=f"of {text}", expected={text: 1}, actual=text, error=text, tags=[text]) for text in texts
    ]
    write("dump.jsonl", [*records, incident(title=" ".join(texts), steps=steps, checks=checks)])
    write("echo.py", f"def replay(case):\n    case.steps += {steps!r}\n    return {texts!r}\n")
    results = [cli("compile", "dump.jsonl", "--format", name) for name in ("text", "json", "markdown", "html")]
    results += [
        cli("ingest", "dump.jsonl"),
        cli("inspect", "dump.jsonl"),
        cli("inspect", "dump.jsonl", "--format", "json"),
    ]
    results += [cli("compile", "dump.jsonl", "-o", "pack.json"), cli("replay", "pack.json", "--call", "echo:replay")]
    assert {result.code for result in results} == {0}
    shown = "".join(result.out + result.err for result in results)
    assert [kind for kind, (_, secret) in SECRETS.items() if max(secret.splitlines(), key=len) in shown] == []
