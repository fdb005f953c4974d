import os
import re
from pathlib import Path

import pytest

from evalgate.harness.wanted import Wanted, command_environment, read_wanted
from tests.harness.calls import call, trial_counts
from tests.repos import ROOT, shell
from tests.test_docs import blocks


def rerun(*names, tool=None, **environment):
    wanted = [Wanted(id=name, trials=2) for name in names]
    return command_environment(environment, "out", wanted, tool, "scratch")


def test_a_full_run_inherits_no_choice_of_cases():
    variables = command_environment(rerun("a", tool="junit", HOME="/home"), "other", None, "junit", "scratch")
    ours = {name: value for name, value in variables.items() if name.startswith("EVALGATE_")}
    assert ours == {"EVALGATE_OUTPUT": "other", "EVALGATE_PATTERN": "", "EVALGATE_TRIALS": "1"}
    assert variables["HOME"] == "/home"


def test_a_rerun_lists_every_case_and_gives_the_smallest_count():
    wanted = [Wanted(id="a [x]", trials=3, name="a"), Wanted(id="a [y]", trials=4, name="a"), Wanted(id="b", trials=2)]
    variables = command_environment({}, "out", wanted, None, "scratch")
    assert read_wanted(variables["EVALGATE_CASES"]) == wanted
    assert Path(variables["EVALGATE_CASES"]).read_text().endswith('{"id":"b","trials":2}\n')
    assert (variables["EVALGATE_PATTERN"], variables["EVALGATE_TRIALS"]) == ("^(a|b)$", "2")


def test_the_pattern_finds_the_names_alone_in_python_and_in_grep(write):
    names = ["a.b", "x|y", "why? (really)", "[1]*", "c:\\d+", "$HOME `id` ^{2}", "é - #&~"]
    others = ["aXb", "x", "a.b.c", "wh really", "1", ""]
    pattern = rerun(*names)["EVALGATE_PATTERN"]
    assert [name for name in names + others if re.search(pattern, name)] == names
    write("names", "\n".join(names + others))
    assert shell("sh", "-c", 'grep -E "$PATTERN" names', PATTERN=pattern).stdout.splitlines() == names


@pytest.mark.parametrize("names", [["a\0b"], [f"case-{number:020}" for number in range(6000)]], ids=["nul", "many"])
def test_names_that_no_variable_can_hold_set_no_filter(names):
    variables = rerun(*names, tool="inspect")
    assert (variables["EVALGATE_PATTERN"], variables.get("INSPECT_EVAL_SAMPLE_ID")) == ("", None)
    assert len(read_wanted(variables["EVALGATE_CASES"])) == len(names)
    assert shell("true", **variables).returncode == 0


def test_a_cache_is_off_unless_the_user_says_otherwise():
    assert command_environment({}, "out", None, None, "scratch")["PROMPTFOO_CACHE_ENABLED"] == "false"
    assert rerun("a", PROMPTFOO_CACHE_ENABLED="true")["PROMPTFOO_CACHE_ENABLED"] == "true"


def test_a_tool_gets_only_its_own_variables():
    assert rerun("a", tool="junit", PYTHONPATH="src")["PYTHONPATH"].split(os.pathsep)[0] == "src"
    assert "PYTHONPATH" not in rerun("a", tool="inspect")
    assert "INSPECT_EVAL_SAMPLE_ID" not in rerun("a", tool="junit")


def test_the_manuals_recipe_for_a_harness_of_your_own(write):
    setting = """
import json, os, re
from pathlib import Path
from types import SimpleNamespace
cases = [SimpleNamespace(id=name) for name in ("a", "a+b", "ab")]
passes = bool
"""
    write("harness.py", setting + blocks(ROOT / "docs/harnesses.md", "python")[-1])
    assert trial_counts(call("python harness.py")) == {"a": 1, "a+b": 1, "ab": 1}
    assert trial_counts(call("python harness.py", [Wanted(id="a+b", trials=3)])) == {"a+b": 3}
