"""No command, in any format, gives away a secret or a command for the CI runner that was in its input."""

import json
import re
import shlex
import sys
from importlib import import_module
from pathlib import Path

import pytest

from tests.pack.planted import SECRETS
from tests.repos import commit, git
from tests.test_docs import commands

KEY, PASSWORD, ADDRESS = SECRETS["openai"][1], "Vq7mardle42", "carol@northwind.example"
POISON = f"{KEY} password={PASSWORD} {ADDRESS}\n::error::forged\n##[error]forged"
TELLTALES = re.compile(rf"{KEY[12:30]}|{PASSWORD[:8]}|northwind", re.IGNORECASE)
COMMAND = re.compile(r"(?m)^\s*::error|##\[error")

# A command that is not listed is run without arguments, and has to work like that.
ARGUMENTS = {
    "accept": ["--reason Cheaper --owner team"],
    "baseline": ["before.jsonl", "before.jsonl -o new.jsonl"],
    "compile": ["", "traces.jsonl incidents.jsonl", "traces.jsonl --check -o pack.json", "traces.jsonl --emit cases"],
    "gate": ["--evidence new.json --to-rerun new.jsonl", "--run run.jsonl --baseline before.jsonl", "pack.json"],
    "ingest": ["traces.jsonl", "traces.jsonl -o new.jsonl"],
    "inspect": ["traces.jsonl incidents.jsonl pack.json run.jsonl baseline.jsonl rubric.jsonl"],
    "lint": ["rubric.jsonl"],
    "qa agreement": ["labels.jsonl"],
    "qa card": ["--metadata card.json --data items.jsonl"],
    "qa diff-rubric": ["rubric.jsonl other-rubric.jsonl"],
    "qa drift": ["labels.jsonl"],
    "qa judge-calibrate": ["labels.jsonl"],
    "qa leakage-check": ["items.jsonl", "items.jsonl --reference corpus.jsonl --reference-only"],
    "qa sample": ["responses.jsonl"],
    "qa weight-calibrate": ["scenarios.json"],
    "replay": ["pack.json --call agent:answer", "pack.json --call agent:crash", "pack.json --command 'sh noisy.sh'"],
    "report": ["run.jsonl", "pack.json", "traces.jsonl", "evidence.json"],
    "reproduce": ["evidence.json"],
    "run": ["--config commands.toml --suite works", "--config commands.toml --suite fails"],
    "schema": ["config"],
    "score": ["--rubric rubric.jsonl --responses responses.jsonl --labels labels.jsonl", "predictions.jsonl"],
    "waive": ["--regressed --suite main --reason Later --owner team --until 2099-01-01"],
}
CONFIG = """
rubrics = ["rubric.jsonl"]
[suites.main]
run = "run.jsonl"
baseline = "baseline.jsonl"
deterministic = true
[suites.pack]
pack = "pack.json"
sources = ["traces.jsonl", "incidents.jsonl"]
[suites.recorded]
run = "run.jsonl"
history = true
[qa.copies]
check = "leakage-check"
input = "items.jsonl"
"""
COMMANDS = """
[suites.works]
command = 'cat poison.txt; cp run.jsonl "$EVALGATE_OUTPUT"'
baseline = "baseline.jsonl"
deterministic = true
[suites.fails]
command = "sh noisy.sh"
baseline = "baseline.jsonl"
"""
AGENT = """
POISON = open("poison.txt").read()
def answer(case):
    print(POISON)
    return POISON
def crash(case):
    raise ValueError(POISON)
"""


def poisoned(*names, number=0):
    return {name: f"{name} {number} {POISON}" for name in names}


def results(score):
    texts = ("id", "input", "expected", "output", "reason", "group")
    rows = [
        poisoned(*texts, number=n) | {"score": score, "tags": [POISON], "criteria": {POISON: score}} for n in range(5)
    ]
    return rows if score else [*rows[1:], rows[0] | poisoned("error")]


def write_labelled(write):
    criteria = [f"c{number} {POISON}" for number in range(2)]
    outputs = [f"o{number} {POISON}" for number in range(6)]
    write("rubric.jsonl", [{"criterion_id": id, "criterion": f"Is good {id}", "weight": 1} for id in criteria])
    write("other-rubric.jsonl", [{"criterion_id": id, "criterion": f"Says {id}", "weight": 2} for id in criteria[:1]])
    write("responses.jsonl", [{"output_id": id} | poisoned("output", "prompt") for id in outputs])
    labels = []
    for number, output in enumerate(outputs):
        for criterion in criteria:
            for reviewer in range(2):
                names = {"output_id": output, "criterion_id": criterion, "reviewer_id": f"r{reviewer} {POISON}"}
                scores = {"score": (number + reviewer * (number > 3)) % 2, "gold_score": number % 2}
                labels.append(names | scores | poisoned("batch_id", number=number // 3) | poisoned("rationale"))
    write("labels.jsonl", labels)
    models = [{"model_id": f"m{n} {POISON}", "scores": dict(zip(criteria, (n, 1 - n), strict=True))} for n in range(2)]
    scenario = {"scenario_id": POISON, "weights": dict.fromkeys(criteria, 0.5)}
    write(
        "scenarios.json",
        {"criteria": criteria, "models": models, "scenarios": [scenario, scenario | {"scenario_id": "b"}]},
    )


def write_datasets(write):
    # The secrets straddle the place where evidence is cut, and are part of the run of words that is shared.
    texts = [f"{'word ' * padding}{POISON} and then some more words to share" for padding in (3, 3, 8, 18, 18, 19, 19)]
    items = [{"item_id": f"i{n} {POISON}", "prompt": text, "password": PASSWORD} for n, text in enumerate(texts)]
    write("items.jsonl", [item | {"author": ADDRESS} for item in items])
    filler = " ".join(f"other{number}" for number in range(60))
    write("corpus.jsonl", [{"item_id": POISON, "text": f"{filler} {texts[0][5:]} {filler}"}])
    write("card.json", poisoned("name", "description", "license"))
    write("predictions.jsonl", [poisoned("id", "prediction", "reference", "error"), poisoned("input", "reference")])


def write_traces(write):
    step = poisoned("op", "input", "output", "detail")
    trace = poisoned("trace_id", "entrypoint", "input", "expected", "actual", "error")
    write("traces.jsonl", [trace | {"outcome": "failed", "steps": [step], "tags": [POISON]}])
    incident = poisoned("incident_id", "title", "input", number=1) | {"checks": [{"equals": POISON}]}
    write("incidents.jsonl", [incident | {"severity": "high"}])
    write("agent.py", AGENT)
    write("noisy.sh", "cat poison.txt; cat poison.txt >&2; exit 3")


@pytest.fixture
def project(cli, write):
    write("poison.txt", POISON + "\n")
    write("evalgate.toml", CONFIG)
    write("commands.toml", COMMANDS)
    write(".gitignore", "__pycache__\n")
    write("before.jsonl", results(1))
    write("run.jsonl", results(1))
    for part in (write_labelled, write_datasets, write_traces):
        part(write)
    assert cli("baseline", "--suite", "main").code == cli("compile").code == 0
    commit()
    assert cli("record", "--suite", "recorded").code == 0
    write("run.jsonl", results(0))
    assert cli("gate", "--evidence", "evidence.json").code == 20
    git("add", "-A")


def formats_of(path):
    command = import_module("evalgate.cli.commands." + "_".join(path).replace("-", "_")).run
    return next(option.type.choices for option in command.params if option.name == "format")


def written_since_staged():
    names = git("ls-files", "--modified", "--others", "--exclude-standard").splitlines()
    return "\n".join(Path(name).read_text() for name in names)


@pytest.mark.skipif(sys.platform == "win32", reason="uses sh")
@pytest.mark.parametrize("path", list(commands()), ids=" ".join)
def test_command(project, cli, path):
    if path == ("record",):
        commit()
    errors = []
    for arguments in ARGUMENTS.get(" ".join(path), [""]):
        for format in formats_of(path):
            result = cli(*path, *shlex.split(arguments), "--format", format)
            errors.append(result.err if result.code == 2 else None)
            everything = "\n".join([result.out, result.err, written_since_staged()])
            printed = re.sub(r"(?m)^::\w+ file=", "", f"{result.out}\n{result.err}")
            leak = TELLTALES.search(everything) or COMMAND.search(printed)
            assert not leak, (arguments, format, everything[max(0, leak.start() - 200) : leak.end() + 50])
            git("checkout", "-q", ".")
            git("clean", "-qfd")
    assert None in errors, errors


def test_what_is_stored(project):
    history = git("log", "-p", "evalgate-history")
    for text in (history, *(Path(name).read_text() for name in ("baseline.jsonl", "pack.json", "evidence.json"))):
        assert "[redacted-" in text
        assert not TELLTALES.search(text)


def test_junit_keeps_no_command_and_no_change_of_direction(cli, write):
    write("before.jsonl", [{"id": "a", "score": 1}])
    write("after.jsonl", [{"id": "a", "score": 0, "output": "Hello\n  ::warning::x\n##[error]y \u202etxt"}])
    out = cli("gate", "--run", "after.jsonl", "--baseline", "before.jsonl", "--format", "junit").out
    assert "Hello" in out
    assert not re.search(r"(?m)^\s*::|##\[|\u202e", out)


def test_a_password_of_the_input_is_not_shown_in_the_output(cli, write):
    row = {"id": "a", "input": {"password": "tulips"}, "output": "Signed in with tulips"}
    write("before.jsonl", [row | {"score": 1}])
    write("after.jsonl", [row | {"score": 0}])
    verdict = cli("gate", "--run", "after.jsonl", "--baseline", "before.jsonl", "--format", "json").json
    assert "Signed in with [redacted-secret-1]" in json.dumps(verdict)
    assert "tulips" not in json.dumps(verdict)
