"""`evalgate trend`."""

import itertools
import re

import numpy as np
import pytest

from evalgate.stats import states
from tests.repos import commit, git


@pytest.fixture
def story(team):
    """c00 breaks at the fourth commit, c01 is mended at the sixth, and c02 turns flaky at the fifth."""
    team.start()
    commits = []
    for at in range(12):
        if at == 3:
            team.accept("--max-drop", "0.1")
        failing = [0] * (at >= 3) + [1] * (at < 5) + [2] * (at >= 4 and at % 2 == 0)
        team.merge(failing=failing, latency=1 + at, cost=0.5, model="<b>m</b>")
        commits.append(team.commit)
    return commits


def test_figures_events_and_acceptances(team, story):
    [suite] = team.cli("trend", "--format", "json").json["suites"]
    assert [point["commit"] for point in suite["points"]] == story
    assert {key: suite["points"][4][key] for key in ("cases", "pass_rate", "mean", "cost", "latency")} == {
        "cases": 40,
        "pass_rate": 37 / 40,
        "mean": 37 / 40,
        "cost": 0.5,
        "latency": 5,
    }
    events = [(event["case"], event["kind"], story.index(event["commit"]), event["after"]) for event in suite["events"]]
    assert [event for event in events if event[0] != "c02"] == [
        ("c01", "mended", 5, [7, 7]),
        ("c00", "broke", 3, [0, 9]),
    ]
    assert [(each["commit"], each["entry"]["reason"]) for each in suite["accepted"]] == [(story[3], "A cheaper model")]
    assert suite["grid"] == {"c02": "PPPPFPFPFPFP", "c01": "FFFFFPPPPPPP", "c00": "PPPFFFFFFFFF"}

    for format in ("text", "markdown", "html"):
        page = team.cli("trend", "--format", format).out
        assert all(word in page for word in ("broke", "mended", "A cheaper model", story[3][:7]))
    assert (page.count('<svg class="columns"'), len(re.findall('class="markF" title', page))) == (3, 18)
    assert "<b>" not in page


def test_a_case_turns_flaky(team):
    team.start()
    commits = []
    for at in range(30):
        team.merge(failing=[0] * (at >= 20 and at % 2 == 0))
        commits.append(team.commit)
    [event] = team.cli("trend", "--format", "json").json["suites"][0]["events"]
    assert (event["kind"], event["commit"], event["before"], event["after"]) == (
        "turned flaky",
        commits[20],
        [20, 20],
        [5, 10],
    )


def test_a_short_history_shows_its_newest_break(team):
    team.start(records=2).merge(failing=[7])
    assert [event["case"] for event in team.cli("trend", "--format", "json").json["suites"][0]["events"]] == ["c07"]


def test_with_no_record_and_with_those_of_other_branches(team):
    assert "no record yet" in team.start().cli("trend").out
    git("checkout", "-b", "other")
    commit()
    team.run()
    team.record()
    git("checkout", "main")
    assert "1 record of other commits" in team.cli("trend").out
    assert "Over 1 record" in team.cli("trend", "--ref", "other").out
    assert team.cli("trend", "--suite", "mian").code == 2


@pytest.mark.parametrize("seed", range(5))
def test_the_states_are_the_likeliest_of_all_paths(seed):
    random = np.random.default_rng(seed)
    passes = random.binomial(3, random.choice([0, 0.5, 1], size=5))
    fluke = states._LEAST_FLUKE + 0.1 / 5
    chances, kinds = [1 - fluke, 0.85, 0.5, 0.15, fluke], [0, 1, 1, 1, 2]

    def likelihood(path):
        chance = 0.1 / 3 if kinds[path[0]] == 1 else 1
        for before, after in itertools.pairwise(path):
            chance *= 1 if before == after else 0.004 if kinds[before] == kinds[after] else 0.002
        return chance * np.prod(
            [chances[at] ** k * (1 - chances[at]) ** (3 - k) for at, k in zip(path, passes, strict=True)]
        )

    best = max(itertools.product(range(5), repeat=5), key=likelihood)
    assert states.likeliest_states(passes[None], 3 - passes[None], 0.1).tolist() == [[kinds[at] for at in best]]
