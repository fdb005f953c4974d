"""What users stored opens whole in every later release. Never regenerate these fixtures; add the next version's."""

import json

import msgspec

from evalgate import reproduce
from evalgate.files.source import Source
from evalgate.gate.baseline import baseline_bytes, read_baseline
from evalgate.gate.config import load_config
from evalgate.pack.model import read_pack
from tests.repos import ROOT

STORED = ROOT / "tests/fixtures/stored"


def test_pack():
    path = STORED / "pack-v1.json"
    assert json.loads(msgspec.json.encode(read_pack(path))) == json.loads(path.read_bytes())


def test_baseline():
    path = STORED / "baseline-v1.jsonl"
    assert baseline_bytes(read_baseline(Source.of(path))) == path.read_bytes()


def test_config():
    config = load_config(STORED / "config-v1.toml")
    assert (list(config.suites), config.waivers[0].case) == (["support", "incidents"], "return-window")


def test_evidence():
    verdict, differences = reproduce(STORED / "evidence-v1.json.gz")
    assert (verdict.verdict, differences) == ("block", [])
