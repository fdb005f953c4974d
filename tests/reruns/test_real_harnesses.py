"""Real Inspect and real pytest, each on a scripted flaky system, from a one-line command."""

import os
from collections import Counter
from pathlib import Path

import pytest

from tests.repos import commit, git, shell

# One question fails by bad luck, the first time that it is asked.
SYSTEM = """
import os

def answer(question):
    with open(os.environ["CALLS"], "a+") as log:
        log.write(question + "\\n")
        log.seek(0)
        is_unlucky = question == "q3x" and log.read().split().count("q3x") == 1
    return "no" if is_unlucky or question in BROKEN else "yes"
"""
PYTEST = """
import pytest
from system import answer

@pytest.mark.parametrize("question", [f"q{number}x" for number in range(20)])
def test_answer(question):
    assert answer(question) == "yes"
"""
INSPECT = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelAPI, ModelOutput, modelapi
from inspect_ai.scorer import includes
from system import answer

@modelapi("scripted")
class Scripted(ModelAPI):
    async def generate(self, input, tools, tool_choice, config):
        return ModelOutput.from_content(self.model_name, answer(input[-1].text))

@task
def support():
    samples = [Sample(f"q{number}x", target="yes") for number in range(20)]
    return Task(samples, scorer=includes(), model="scripted/system")
"""


@pytest.mark.parametrize(
    ("tool", "file", "content", "command"),
    [
        ("pytest", "test_answers.py", PYTEST, 'pytest --junitxml "$EVALGATE_OUTPUT/junit.xml"'),
        ("inspect", "support.py", INSPECT, 'inspect eval support.py --log-dir "$EVALGATE_OUTPUT"'),
    ],
    ids=["pytest", "inspect"],
)
def test_only_the_chosen_cases_are_rerun(project, program, tmp_path, tool, file, content, command):
    program(tool)
    unshare = [program("unshare"), "-n" if os.geteuid() == 0 else "-rn"]
    if not os.environ.get("EVALGATE_TEST_ALL") and shell(*unshare, "true", check=False).returncode:
        pytest.skip("network namespaces are not allowed here")
    project.write("evalgate.toml", f"[suites.support]\ncommand = '{command}'\n")
    project.write(file, content)
    project.write("system.py", "BROKEN = []" + SYSTEM)
    commit()
    git("checkout", "-b", "pr")
    project.write("system.py", "BROKEN = ['q7x']" + SYSTEM)

    done = shell(*unshare, "evalgate", "run", check=False, HOME=tmp_path)
    assert (done.returncode, "cleared 1 case as noise" in done.stdout) == (20, True), done.stdout
    assert "(base 6/6, this change 0/8)" in done.stdout
    asked = Counter(Path(project.log).read_text().split())
    assert (asked.pop("q7x"), asked.pop("q3x"), set(asked.values()), len(asked)) == (16, 4, {2}, 18)
