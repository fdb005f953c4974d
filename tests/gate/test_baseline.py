import json
import random
from pathlib import Path

import pytest

import evalgate
from evalgate.files.source import Source
from evalgate.model.baseline import read_baseline
from evalgate.model.collect import collect
from evalgate.model.row import Row


def random_rows(seed):
    pick = random.Random(seed).choice
    return [
        {
            "id": f"c{case}",
            "trial": trial,
            "score": pick([0, 1, 0.8, 0.3, 0.9, None]),
            "error": pick([None] * 5 + ["boom"]),
            "group": f"g{case // 3}" if case < 6 else None,
            "criteria": pick([None, {"a": 0.5, "b": None}]),
            "latency": pick([0.25, 2]),
            "output": "model text",
        }
        for case in range(10)
        for trial in range(pick([2, 3]))
    ]


@pytest.mark.parametrize("seed", range(10))
def test_order_and_splitting_change_no_case_and_nothing_is_lost(seed):
    rows = random_rows(seed)
    assert evalgate.record_baseline([rows], "one.jsonl").cases == 10
    random.Random(seed).shuffle(rows)
    evalgate.record_baseline([rows[7:], rows[:7]], "two.jsonl")
    evalgate.record_baseline([rows], "three.jsonl")
    assert Path("one.jsonl").read_bytes() == Path("three.jsonl").read_bytes()
    assert Path("one.jsonl").read_bytes().splitlines()[1:] == Path("two.jsonl").read_bytes().splitlines()[1:]
    assert read_baseline(Source.of("one.jsonl")) == collect([evalgate.read_run(rows)], 0.75)
    assert "model text" not in Path("one.jsonl").read_text()


def test_the_first_format_still_opens(write):
    write(
        "b.jsonl",
        '{"format":"evalgate/baseline/v1","pass_threshold":0.75,"ruler":null}\n{"id":"a","trials":"PF","scores":[0.8,0.6]}\n',
    )
    expected = collect([[Row(id="a", trial=0, score=0.8), Row(id="a", trial=1, score=0.6)]], 0.75)
    assert read_baseline(Source.of("b.jsonl")) == expected
    assert evalgate.compare("b.jsonl", "b.jsonl", pass_threshold=0.5).suites[0].pass_rate.base == 1


def test_append_adds_trials(cli, write):
    cli("baseline", write("a.jsonl", [{"id": "x", "score": 1}]), "-o", "b.jsonl")
    cli("baseline", write("a.jsonl", [{"id": "x", "score": 0}]), "-o", "b.jsonl", "--append")
    assert json.loads(Path("b.jsonl").read_text().splitlines()[1]) == {"id": "x", "trials": "PF"}


def test_a_run_is_never_overwritten_and_an_empty_one_never_recorded(cli, write):
    run = write("a.jsonl", [{"id": "x", "score": 1}])
    assert "would be overwritten" in cli("baseline", run, "-o", run).err
    assert cli("baseline", write("empty.jsonl", ""), "-o", "b.jsonl").code == 2
    assert not Path("b.jsonl").exists()


def test_a_secret_in_an_id_is_not_stored_and_still_pairs(cli, write):
    run = write("a.jsonl", [{"id": "reset for rider@example.com", "score": 1}])
    cli("baseline", run, "-o", "b.jsonl")
    assert "rider@" not in Path("b.jsonl").read_text()
    assert cli("gate", "--run", run, "--baseline", "b.jsonl").code == 0


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ('{"id":"a","trials":"P"}\n{"id":"a","trials":"F"}', "b.jsonl:3: has the case `a` twice"),
        ('{"id":"a","trials":"PXP"}', "do not fit"),
        ('{"id":"a","trials":"PP","scores":[1]}', "do not fit"),
        ('{"id":"a","trials":"P","scores":[null]}', "do not fit"),
    ],
)
def test_a_damaged_baseline_is_refused(cli, write, lines, said):
    write("b.jsonl", '{"format":"evalgate/baseline/v1"}\n' + lines)
    result = cli("gate", "--run", write("a.jsonl", [{"id": "a", "score": 1}]), "--baseline", "b.jsonl")
    assert (result.code, said in result.err) == (2, True)


def test_a_baseline_that_was_cut_to_nothing_is_an_error(cli, write):
    result = cli("gate", "--run", write("run.jsonl", [{"id": "a", "score": 0}]), "--baseline", write("base.jsonl", ""))
    assert (result.code, "is empty" in result.err) == (2, True)
