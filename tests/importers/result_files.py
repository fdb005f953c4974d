"""Helpers for the tests of result importers."""

import json
from pathlib import Path

from evalgate.files.source import FieldMap, Source
from evalgate.importers.detect import detect
from evalgate.importers.results.read import read_run

FIXTURES = Path(__file__).parent.parent / "fixtures" / "results"


def load(name):
    text = (FIXTURES / name).read_text()
    return list(map(json.loads, text.splitlines())) if name.endswith(".jsonl") else json.loads(text)


def read(content, **paths):
    """The rows of a fixture, of bytes, of a JSON document or of a list of records, under `--map`."""
    if isinstance(content, str):
        content = (FIXTURES / content).read_bytes()
    elif not isinstance(content, bytes):
        content = json.dumps(content).encode()
    return read_run(Source.of_bytes("results", content, FieldMap(paths)))


def outcomes(rows):
    """Each id's trials as letters: Pass, Fail, Error, Unscored."""
    found = {}
    for row in rows:
        passed = row.score >= 0.75 if row.passed is None and row.score is not None else row.passed
        found[row.id] = found.get(row.id, "") + ("E" if row.error else {True: "P", False: "F", None: "U"}[passed])
    return found


def mangle(value, chance):
    """Replace or drop one part, at any depth."""
    while True:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if not (isinstance(value[key], dict | list) and value[key] and chance.random() < 0.8):
            break
        value = value[key]
    if chance.random() < 0.2:
        del value[key]
    else:
        value[key] = chance.choice([None, True, -1, 7.5, 10**400, float("nan"), "", "x", [], [None], {}, {"a": [{}]}])


def run_format(path):
    """None for a file that is no run."""
    kind, format = detect(Source.of(path))
    return format if kind == "run" else None
