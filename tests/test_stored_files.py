"""What users stored opens whole in every later release. Never regenerate these fixtures; add the next version's."""

import gzip
import json

import pytest

from evalgate import __version__, reproduce
from evalgate.config.load import load_config
from evalgate.files.source import Source
from evalgate.files.write import to_json
from evalgate.gate.evidence_file import read_evidence
from evalgate.gate.history.record import Entry, case_list_path, files_of, read_case_list, read_record
from evalgate.model.baseline import baseline_bytes, read_baseline
from evalgate.pack.model import read_pack
from tests.repos import ROOT

STORED = ROOT / "tests/fixtures/stored"
# Every input hashes as it did.
OTHER_REASONS = [
    "The gate's rules have changed since it was recorded, and this verdict is by today's.",
    f"It was recorded by evalgate `0.1.0`, and this is `{__version__}`.",
    "What differs: `the outcome`.",
]


def without_defaults(members):
    return {
        key: value for key, value in members.items() if value != {} and (key, value) not in (("low", 0), ("high", 1))
    }


def test_pack():
    path = STORED / "pack-v1.json"
    assert json.loads(to_json(read_pack(path))) == json.loads(path.read_bytes())


@pytest.mark.parametrize("name", ["baseline-v1.jsonl", "baseline-v1-groups.jsonl"])
def test_baseline(name):
    path = STORED / name
    with_end = path.read_bytes().replace(b"}\n", b',"has_end":true}\n', 1) + b'{"end":"baseline"}\n'
    assert baseline_bytes(read_baseline(Source.of(path))) == with_end


def test_history():
    branch = STORED / "history-v1"
    written = {}
    for path in branch.glob("records/support/*/*.json"):
        name = f"{path.parent.name}/{path.name}"
        record = read_record(Source.of(path), name)
        cases = read_case_list(Source.of(branch / case_list_path(record.cases)), record.cases)
        written |= files_of(Entry(name, record, cases), "records/support")
    assert len(written) == 3
    assert written == {path.relative_to(branch).as_posix(): path.read_bytes() for path in branch.rglob("*.json")}


def test_config():
    config = load_config(STORED / "config-v1.toml")
    assert (list(config.suites), config.waivers[0].case) == (["support", "incidents"], "return-window")


@pytest.mark.parametrize(
    ("name", "differences"), [("evidence-v1.json.gz", OTHER_REASONS), ("evidence-v1-full.json.gz", [])]
)
def test_evidence(name, differences):
    stored = read_evidence(STORED / name)
    recorded = json.loads(gzip.decompress((STORED / name).read_bytes()), object_hook=without_defaults)
    assert json.loads(to_json(stored.evidence), object_hook=without_defaults) == recorded["evidence"]

    again = reproduce(STORED / name)
    assert again.verdict.verdict == stored.verdict == "block"
    assert again.differences[1:] == differences


def test_verdict(cli):
    report = cli("report", STORED / "verdict-v1.json", "--format", "json").json
    recorded = json.loads((STORED / "verdict-v1.json").read_bytes())
    suites = [record["value"] for record in report["evidence"] if record["kind"] == "suite"]
    for suite, stored in zip(suites, recorded["suites"], strict=True):
        assert stored.items() <= suite.items()


def test_ingested_traces(cli):
    path = STORED / "traces-v1.jsonl"
    assert cli("inspect", path, "--format", "json").json["traces"] == len(path.read_text().splitlines())
    assert cli("ingest", path).out == path.read_text()
