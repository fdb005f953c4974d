"""Real Inspect with a scripted model, from a one-line command."""

import os

import pytest

from tests.harness.calls import asking, call, trial_counts
from tests.repos import shell

TASKS = """
from inspect_ai import Epochs, Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelAPI, ModelOutput, modelapi
from inspect_ai.scorer import exact, includes
from inspect_ai.solver import generate

@modelapi("scripted")
class Scripted(ModelAPI):
    def __init__(self, model_name, base_url=None, api_key=None, config=None):
        super().__init__(model_name, base_url, api_key, [], config)

    async def generate(self, input, tools, tool_choice, config):
        return ModelOutput.from_content(self.model_name, "yes")

def scripted(samples, **options):
    return Task(samples, generate(cache=True), model="scripted/yes", **options)

@task
def named():
    names = ["plain", "a, b", "a", "x[0]", "x0", "any*", "anything", "numbered:1", " padded "]
    samples = [Sample(f"Is it {name}?", target="yes", id=name) for name in names]
    return scripted(samples, scorer=includes(), epochs=Epochs(3, "pass_at_3"))

@task
def numbered():
    samples = [Sample(f"Is {number} small?", target="yes") for number in range(4)]
    return scripted(samples, scorer=[includes(), exact()])
"""


@pytest.fixture
def inspect(program, write, tmp_path):
    """Call `inspect eval`, where it can reach no other host."""
    unshare = [program("unshare"), "-n" if os.geteuid() == 0 else "-rn"]
    if not os.environ.get("EVALGATE_TEST_ALL") and shell(*unshare, "true", check=False).returncode:
        pytest.skip("network namespaces are not allowed here")
    command = f'"{program("inspect")}" eval tasks.py --log-dir "$EVALGATE_OUTPUT"'
    write("tasks.py", TASKS)
    return lambda wanted=None, **variables: call(command, wanted, "inspect", unshare, HOME=str(tmp_path), **variables)


def test_only_the_chosen_samples_run_and_keep_their_ids(inspect, write):
    full = inspect()
    assert len(trial_counts(full)) == 9 + 4
    named = [row for row in full if row.id in ("a, b", "x[0]", "any*", "numbered:1", "padded")]
    numbered = [row for row in full if row.input == "Is 2 small?"]
    assert (len(asking(named)), len(asking(numbered))) == (5, 1)

    write(".env", "INSPECT_EVAL_LIMIT=9\nINSPECT_EVAL_SAMPLE_SHUFFLE=7\n")
    for chosen in (named, numbered):
        rows = inspect(asking(chosen, trials=2))
        assert trial_counts(rows) == dict.fromkeys(trial_counts(chosen), 2)
        assert {(row.score, row.is_cached) for row in rows} == {(1, False)}


def test_replies_from_a_cache_that_the_user_keeps_are_known(inspect, tmp_path):
    cache = str(tmp_path / "cache")
    full = inspect(INSPECT_CACHE_DIR=cache)
    assert not any(row.is_cached for row in full)
    chosen = [row for row in full if row.id == "plain"]
    # The full run left three epochs of it in the cache.
    rows = inspect(asking(chosen, trials=4), INSPECT_CACHE_DIR=cache)
    assert [row.is_cached for row in rows] == [True, True, True, False]
