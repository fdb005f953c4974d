import json
import os
import random
import subprocess

import pytest

from evalgate.files.write import to_json
from evalgate.model.severity import SEVERITIES
from evalgate.pack.compile import compile_pack
from evalgate.pack.risk import RiskPolicy, assess
from tests.conftest import ROOT
from tests.pack.samples import incident


def verdict(opened, passing=0, **policy):
    severities = {str(number): name for number, name in enumerate([*opened, *["critical"] * passing])}
    return assess(severities, list(severities)[: len(opened)], RiskPolicy(**policy))


@pytest.mark.parametrize(
    ("opened", "passing", "expected", "risk"),
    [
        ([], 3, "pass", 0),
        (["critical"], 99, "block", 0.01),
        (["high"], 99, "warn", 0.007),
        (["medium"], 0, "warn", 0.4),
        (["low", "info"], 0, "pass", 0.125),
        (["medium"] * 7, 1, "warn", 0.35),
        (["high"] * 13, 1, "block", 0.65),
        ([], 0, "block", 0),
    ],
)
def test_the_pack_rule(opened, passing, expected, risk):
    assessment = verdict(opened, passing)
    assert (assessment.verdict, assessment.risk_score) == (expected, risk)


def test_a_threshold_is_met_exactly():
    assert sum([0.7] * 3) / 3 < 0.7
    assert verdict(["high"] * 3, block_threshold=0.7).verdict == "block"
    assert verdict(["high"] * 3, block_threshold=0.7000000001).verdict == "warn"


def test_an_open_critical_case_that_does_not_block_still_warns():
    assessment = verdict(["critical"], 99, block_severities=())
    assert (assessment.verdict, assessment.blocking, assessment.serious) == ("warn", [], ["0"])


@pytest.fixture(scope="module")
def go_gate(program, tmp_path_factory):
    binary = tmp_path_factory.mktemp("go") / "go-gate"
    environment = os.environ | {"GOTOOLCHAIN": "local", "GOFLAGS": "-buildvcs=false"}
    subprocess.run(
        [program("go"), "build", "-o", binary, "."], cwd=ROOT / "examples/go-gate", env=environment, check=True
    )
    return lambda *words: subprocess.run([binary, *words], capture_output=True, text=True)


def generated_pack(rng):
    choices = rng.sample(SEVERITIES, rng.randint(1, 4))
    pack = compile_pack([incident(n, n, severity=rng.choice(choices)) for n in range(rng.randint(1, 16))])
    if rng.random() < 0.3:
        pack.policy = RiskPolicy(
            weights={name: round(rng.random(), 2) for name in SEVERITIES},
            block_severities=("low",),
            warn_threshold=0.2,
            block_threshold=0.5,
        )
    return pack


def test_go_agrees_with_python(cli, write, go_gate):
    rng, codes = random.Random(6), set()
    for _ in range(120):
        pack = generated_pack(rng)
        write("pack.json", to_json(pack))
        # A threshold at the risk itself is where floats would disagree.
        thresholds = [pack.without_run().risk_score, round(rng.random(), 2)]
        warn, block = rng.choices(thresholds, k=2)
        flags = rng.choice([[], ["--warn-threshold", str(warn), f"--block-threshold={block}"]])
        flags += rng.choice([[], ["--block-severities", ",".join(rng.sample(SEVERITIES, rng.randrange(3)))]])
        python, go = (
            cli("gate", "pack.json", "--format", "json", *flags),
            go_gate("pack.json", "--format", "json", *flags),
        )
        assert go.returncode == python.code, (flags, python.err)
        assert [json.loads(go.stdout)[key] for key in ("verdict", "risk_score")] == [
            python.json["verdict"],
            python.json["risk_score"],
        ]
        codes.add(python.code)
    assert codes == {0, 10, 20}


@pytest.mark.parametrize(
    ("change", "flags"),
    [
        ({"cases": []}, []),
        ({"schema": "evalgate/pack/v2"}, []),
        ({}, ["--block-severities", "urgent"]),
        ({}, ["--warn-threshold", "1.5"]),
        ({}, ["--block-threshold", "nan"]),
    ],
)
def test_go_refuses_what_python_refuses(cli, write, go_gate, change, flags):
    write("pack.json", json.loads(to_json(compile_pack([incident()]))) | change)
    assert go_gate("pack.json", *flags).returncode == cli("gate", "pack.json", *flags).code == 2
