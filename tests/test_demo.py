import re

from tests.repos import ROOT, git, shell


def test_the_demo_passes_blocks_and_settles():
    shown = shell("python", ROOT / "examples/demo.py").stdout
    assert re.findall(r"(?m)^evalgate: (\w+)", shown) == ["pass", "block", "pass", "pass", "block"]
    assert re.search(r"(?s)cleared \d cases? as noise.*Reruns confirm that 1 case got worse", shown)


def test_the_examples_committed_results_are_what_its_agent_gives(example):
    shell("python", "run_evals.py")
    assert git("status", "--short") == ""
