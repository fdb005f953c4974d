import copy
import gzip
import json
import random
import shutil
from pathlib import Path

import pytest

from tests.repos import change_agent, edit


@pytest.fixture
def recorded(example, cli):
    change_agent("RETURN_DAYS = 30", "RETURN_DAYS = 90")
    edit("evals/rubric.jsonl", '"weight": 0.5', '"weight": 0.45')
    edit("evals/rubric.jsonl", '"weight": 0.3', '"weight": 0.35')
    return cli("gate", "--format", "json", "--evidence", "evidence.json.gz").json


def stored():
    return json.loads(gzip.decompress(Path("evidence.json.gz").read_bytes()))


def test_one_file_gives_the_whole_verdict_with_no_repository(recorded, cli):
    shutil.rmtree(".git")
    shutil.rmtree("evals")
    result = cli("reproduce", "evidence.json.gz", "--format", "json")
    assert (result.code, result.json | {"command": ""}) == (20, recorded | {"command": ""})


def test_an_edited_file_is_told_from_the_recorded_one(recorded, cli, write):
    document = stored()
    outcomes = document["evidence"]["suites"]["incidents"]["run"]["outcomes"]
    outcomes[min(outcomes)] = "F"
    result = cli("reproduce", write("edited.json", document))
    assert (result.code, "the run of incidents" in result.err, "run of support" in result.err) == (1, True, False)


def test_here_names_the_cases_in_which_a_laptop_differs(recorded, cli):
    assert "matches" in cli("reproduce", "evidence.json.gz", "--here").err
    change_agent("Gift cards never expire", "Gift cards expire")
    result = cli("reproduce", "evidence.json.gz", "--here")
    assert (result.code, "`gift-card-expiry`" in result.err) == (1, True)


def test_it_holds_no_secret(cli, write):
    key = "sk-" + "a1B2c3D4" * 5
    write("evalgate.toml", f'[[waivers]]\ncase = "x"\nreason = "{key}"\nowner = "me@example.com"\nuntil = 2099-01-01\n')
    write("run.jsonl", [{"id": "for you@example.com", "score": 0, "output": f"{'x ' * 190}{key}", "tags": [key]}])
    write("base.jsonl", [{"id": "for you@example.com", "score": 1, "input": {"password": "hunter2hunter2"}}])
    shown = cli("gate", "--run", "run.jsonl", "--baseline", "base.jsonl", "--evidence", "e.json", "--format", "json")
    for text in (shown.out, Path("e.json").read_text()):
        assert not [secret for secret in (key[:14], "@example.com", "hunter2") if secret in text]
    assert "matches" in cli("reproduce", "e.json").err


def test_a_mangled_file_never_crashes_and_never_passes(recorded, cli, write):
    original, generator = stored(), random.Random(0)
    for _ in range(150):
        holder = document = copy.deepcopy(original)
        key = "evidence"
        while isinstance(holder[key], dict | list) and holder[key] and generator.random() < 0.85:
            holder = holder[key]
            key = generator.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        holder[key] = generator.choice([None, [], {}, "", "é", "PPPPPPP", -1, 0, 1e308, True, [None]])
        assert cli("reproduce", write("mangled.json", document)).code in (1, 2, 20)


def test_a_rubric_whose_groups_go_in_a_circle_is_refused(recorded, cli, write):
    document = stored()
    first, second, third, _ = document["evidence"]["suites"]["support"]["rubric"]["criteria"]
    first["parent"], second["parent"], third["parent"] = second["id"], first["id"], first["id"]
    assert "is damaged" in cli("reproduce", write("circle.json", document)).err


def test_it_holds_none_of_a_rubrics_free_fields(example, cli):
    fields = '"weight": 0.45, "check": "ask rider@example.com", "password": "hunter2hunter2"'
    edit("evals/rubric.jsonl", '"weight": 0.5', fields)
    cli("gate", "--evidence", "e.json")
    text = Path("e.json").read_text()
    assert ('"base_rubric"' in text, "rider@" in text, "hunter2" in text) == (True, False, False)
    assert "matches" in cli("reproduce", "e.json").err
