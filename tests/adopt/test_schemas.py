import json
import tomllib
from pathlib import Path

import jsonschema
import pytest


def test_the_examples_files_are_valid(example, cli):
    def lines(path):
        return [json.loads(line) for line in Path(path).read_text().splitlines()]

    cli("gate", "-o", "verdict.json", "--evidence", "evidence.json")
    documents = {
        "config": [tomllib.loads(Path("evalgate.toml").read_text())],
        "run": lines("evals/runs/replay.jsonl"),
        "trace": lines("evals/traces.jsonl"),
        "baseline": lines("evals/baselines/support.jsonl"),
        **{Path(path).stem: [json.loads(Path(path).read_text())] for path in ("evals/pack.json", "verdict.json")},
        "evidence": lines("evidence.json"),
    }
    for name, found in documents.items():
        validator = jsonschema.Draft202012Validator(cli("schema", name).json)
        for document in found:
            validator.validate(document)
        with pytest.raises(jsonschema.ValidationError):
            validator.validate({"unknown": 1, "cases": 1})
