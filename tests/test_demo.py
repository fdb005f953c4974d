import re

from tests.repos import ROOT, git, shell


def test_the_demo_passes_blocks_and_passes():
    shown = shell("python", ROOT / "examples/demo.py").stdout
    assert re.findall(r"(?m)^evalgate: (\w+)", shown) == ["pass", "block", "pass"]


def test_the_examples_committed_results_are_what_its_agent_gives(example):
    shell("python", "run_evals.py")
    assert git("status", "--short") == ""
