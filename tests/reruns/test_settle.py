"""`evalgate.settle`, with scripted systems."""

import random

import pytest

import evalgate

STEADY = [1.0] * 40
FLAKY = [1.0] * 60 + [0.9] * 15 + [0.6] * 15 + [0.0] * 10


class System:
    """Each case passes with its chance. `row` may make something else of a trial."""

    def __init__(self, chances, seed=0, row=None):
        self.chances, self.random, self.row, self.calls = chances, random.Random(seed), row, []

    def __call__(self, wanted):
        self.calls.append(wanted)
        trials = dict.fromkeys(map(str, range(len(self.chances))), 1) if wanted is None else wanted
        return [self.trial(int(id)) for id, number in trials.items() for _ in range(number)]

    def trial(self, id):
        passed = self.random.random() < self.chances[id]
        return self.row(self, id, passed) if self.row else {"id": id, "passed": passed, "output": str(passed)}

    def baseline(self, trials=4):
        return [self.trial(id) | {"trial": trial} for id in range(len(self.chances)) for trial in range(trials)]


def changed(chances, **changes):
    return [changes.get(f"c{id}", chance) for id, chance in enumerate(chances)]


def settle(head, base=None, baseline=STEADY, **options):
    return evalgate.settle(System(baseline, 1).baseline(), head, base or System(baseline, 2), **options)


def codes(verdict):
    return [reason.code for reason in verdict.reasons]


def failing_once(*cases, **fields):
    def row(system, id, passed):
        unlucky = id in cases and len(system.calls) == 1
        return {"id": id, **((fields or {"passed": False}) if unlucky else {"passed": passed})}

    return row


def test_nothing_in_doubt_costs_nothing():
    head, base = System(STEADY), System(STEADY)
    assert (settle(head, base).verdict, head.calls, base.calls) == ("pass", [None], [])


def test_one_broken_case_blocks_on_fresh_trials_of_both_commits():
    head, base = System(changed(STEADY, c7=0)), System(STEADY)
    verdict = settle(head, base)
    [suite] = verdict.suites
    assert (codes(verdict), suite.regressed) == (["confirmed"], ["7"])
    assert "`7` (base 6/6, this change 0/8)" in verdict.reasons[0].message
    assert {id for wanted in head.calls[1:] + base.calls for id in wanted} == {"7"}
    assert (suite.reruns.trials, suite.reruns.calls) == (14, 5)
    [case] = suite.highlights[0].worst
    assert (case.text.base_output, case.text.output) == ("True", "False")


@pytest.mark.parametrize("first", [{"passed": False}, {"error": "timed out"}, {"score": None}])
def test_one_bad_trial_is_cleared_in_a_few_more(first):
    verdict = settle(System(STEADY, row=failing_once(3, **first)))
    assert (verdict.verdict, verdict.suites[0].regressed) == ("pass", [])
    assert 2 <= verdict.suites[0].reruns.trials <= 8


def test_a_case_that_goes_unscored_and_then_fails_is_no_pass():
    assert settle(System(changed(STEADY, c3=0), row=failing_once(3, score=None))).verdict != "pass"


def test_a_change_that_crashes_one_case_blocks():
    head = System(STEADY, row=lambda _, id, passed: {"id": id, **({"error": "boom"} if id == 3 else {"passed": True})})
    assert "confirmed" in codes(settle(head))


def test_what_the_base_fails_too_is_not_blamed_on_the_change():
    drifted = changed(STEADY, c1=0, c2=0, c3=0)
    verdict = settle(System(drifted), System(drifted))
    assert (verdict.verdict, codes(verdict), verdict.suites[0].regressed) == ("warn", ["base-fails"], [])
    assert "The base fails this too" in verdict.reasons[0].message


def test_a_break_is_found_among_cases_that_the_base_fails_too():
    drifted = [0.0] * 12 + STEADY[12:]
    verdict = settle(System(changed(drifted, c9=0, c30=0)), System(drifted))
    assert (verdict.verdict, verdict.suites[0].regressed) == ("block", ["30"])


def raising(_):
    raise RuntimeError("no key")


@pytest.mark.parametrize(
    "base",
    [raising, System([0] * 40), System(STEADY, row=lambda _, id, passed: {"id": id, "error": "no key"}), lambda _: []],
)
@pytest.mark.parametrize("broken", [1, 5, 40])
def test_a_base_that_cannot_work_excuses_nothing(base, broken):
    verdict = settle(System([0] * broken + STEADY[broken:]), base)
    assert (verdict.verdict, "falls back on its baseline" in " ".join(verdict.notes)) == ("block", True)


@pytest.mark.parametrize("baseline", [None, []])
def test_with_no_baseline_the_base_is_run(baseline):
    base = System(STEADY)
    verdict = evalgate.settle(baseline, System(changed(STEADY, c7=0)), base)
    assert (codes(verdict), base.calls[0]) == (["confirmed"], None)
    assert evalgate.settle(baseline, System(STEADY), System(STEADY)).verdict == "pass"
    assert evalgate.settle(baseline, System(STEADY), System([0] * 40)).verdict == "warn"


@pytest.mark.parametrize("cap", [0, 1, 2, 7, 8, 13])
def test_at_the_cap_a_warning_says_what_is_left(cap):
    verdict = settle(System(changed(STEADY, c7=0)), max_extra=cap)
    assert (codes(verdict), verdict.reasons[0].cases) == (["unsettled"], ["7"])
    assert verdict.suites[0].reruns.trials <= cap
    assert "--max-extra" in verdict.reasons[0].remedy


@pytest.mark.parametrize("cap", [0, 2, 8, 20, 60, 70, 90])
def test_no_cap_lets_a_collapse_through(cap):
    assert settle(System([0] * 35 + STEADY[35:]), max_extra=cap).verdict == "block"


@pytest.mark.parametrize("cap", range(0, 130, 6))
def test_at_the_cap_the_base_excuses_a_collapse_only_if_it_shares_most_of_it(cap):
    collapsed = [0] * 30 + STEADY[30:]
    assert settle(System(collapsed), System(changed(STEADY, c0=0)), max_extra=cap).verdict == "block"
    shared = settle(System(collapsed), System(collapsed), max_extra=cap)
    excused = [id for reason in shared.reasons if reason.code == "base-fails" for id in reason.cases]
    assert shared.verdict == ("warn" if len(excused) >= 3 else "block")


@pytest.mark.parametrize("gap", [None, {"error": "no key"}, {"score": None}])
def test_a_base_that_was_cut_short_is_no_pass(gap):
    def base(wanted):
        rows = [row | {"id": int(row["id"])} for row in System(STEADY)(wanted)]
        lost = [{"id": row["id"], **gap} for row in rows if row["id"] < 15 and gap]
        return lost + [row for row in rows if row["id"] >= 15]

    verdict = evalgate.settle(None, System([0] * 15 + STEADY[15:]), base)
    assert (verdict.verdict, codes(verdict), len(verdict.reasons[0].cases)) == ("warn", ["base-incomplete"], 15)
    assert evalgate.settle(None, System(STEADY), base).verdict == "pass"


def test_a_collapse_needs_few_reruns():
    verdict = settle(System([0] * 500 + [1] * 500), baseline=[1] * 1000)
    assert (verdict.verdict, len(verdict.suites[0].regressed)) == ("block", 500)
    assert verdict.suites[0].reruns.trials < 100


@pytest.mark.parametrize(
    "heeding", [lambda wanted: None, lambda wanted: wanted and dict.fromkeys(wanted, 1)], ids=["nothing", "cases"]
)
def test_a_harness_that_ignores_the_list_costs_more_and_is_right(heeding):
    head, base, sound = System(changed(STEADY, c7=0)), System(STEADY), System(STEADY, row=failing_once(7))
    assert settle(lambda wanted: head(heeding(wanted)), lambda wanted: base(heeding(wanted))).verdict == "block"
    assert settle(lambda wanted: sound(heeding(wanted))).verdict == "pass"


def test_cached_replies_are_no_trials():
    head = System(changed(STEADY, c7=0), row=lambda system, id, passed: {"id": id, "passed": passed, "cached": True})
    verdict = settle(head)
    assert (codes(verdict), "cache" in verdict.reasons[0].message) == (["unsettled"], True)
    assert "cached replies for every case" in " ".join(verdict.notes)


def test_an_outage_during_the_reruns_is_not_taken_for_a_break():
    def row(system, id, passed):
        return {"id": id, "passed": id != 7} if len(system.calls) == 1 else {"id": id, "error": "rate limit"}

    assert codes(settle(System(STEADY, row=row))) == ["unsettled"]


def test_an_outage_is_not_rerun():
    head = System(STEADY, row=lambda _, id, passed: {"id": id, "error": "down"})
    assert (settle(head).verdict, len(head.calls)) == ("block", 1)


def test_a_deterministic_suite_needs_one_trial_of_the_base():
    broken = changed(STEADY, c7=0)
    base = System(STEADY)
    assert (codes(settle(System(broken), base, deterministic=True)), base.calls) == (["regressed"], [{"7": 1}])
    assert codes(settle(System(broken), System(broken), deterministic=True)) == ["base-fails"]


def test_a_renamed_case_is_rerun_under_each_commits_own_id():
    def system(prefix, chances):
        inner = System(chances)

        def evaluate(wanted):
            rows = inner(wanted and {id.removeprefix(prefix): n for id, n in wanted.items() if id.startswith(prefix)})
            return [row | {"id": f"{prefix}{row['id']}", "input": f"q{row['id']}"} for row in rows]

        return evaluate

    old = system("old", STEADY)
    verdict = evalgate.settle(old(None), system("new", changed(STEADY, c7=0)), old)
    assert (codes(verdict), verdict.suites[0].regressed) == (["confirmed"], ["new7"])


def graded(fall=0.0, criterion=1.0, group=None):
    def row(system, id, passed):
        score = min(1, system.random.gauss(0.6 - fall, 0.03)) if passed else 0.1
        met = float(system.random.random() < criterion)
        return {"id": id, "score": score, "criteria": {"polite": met, "brief": 1}, "group": group and f"g{id // group}"}

    return row


@pytest.mark.parametrize("group", [None, 4])
@pytest.mark.parametrize(
    ("chances", "harm", "words"),
    [
        (changed(STEADY, c7=0), {}, "`7` (a score of at least"),
        (STEADY, {"fall": 0.03}, "the mean score fell"),
        (STEADY, {"criterion": 0.75}, "`polite`"),
    ],
)
def test_scores_criteria_and_groups(chances, harm, words, group):
    base = System(STEADY, 1, graded(group=group))
    verdict = evalgate.settle(base.baseline(), System(chances, 2, graded(**harm, group=group)), base)
    assert (codes(verdict), words in verdict.reasons[0].message) == (["confirmed"], True), verdict.reasons


def test_a_stale_baseline_cannot_raise_the_false_block_rate():
    """Every draw is suspected, and a group's cases all share their luck, so only the bets' fairness holds the rate."""

    def system(seed):
        draw = random.Random(seed)

        def evaluate(wanted):
            trials = wanted or dict.fromkeys(map(str, range(24)), 1)
            luck = [[draw.random() < 0.6 for _ in range(6)] for _ in range(max(trials.values()))]
            cases = [(int(id), trial) for id, number in trials.items() for trial in range(number)]
            return [{"id": id, "trial": trial, "passed": luck[trial][id // 4], "group": id // 4} for id, trial in cases]

        return evaluate

    baseline = [{"id": id, "trial": trial, "passed": True, "group": id // 4} for id in range(24) for trial in range(4)]
    verdicts = [evalgate.settle(baseline, system(seed), system(-seed), false_block_rate=0.1) for seed in range(1, 101)]
    assert sum("confirmed" in codes(verdict) for verdict in verdicts) <= 14


def test_noise_passes_and_one_break_blocks_in_a_flaky_suite():
    def verdicts(chances):
        runs = [
            (System(FLAKY, seed).baseline(), System(chances, 100 + seed), System(FLAKY, 200 + seed))
            for seed in range(30)
        ]
        return [evalgate.settle(*run).verdict for run in runs]

    assert verdicts(FLAKY).count("pass") >= 27
    assert verdicts(changed(FLAKY, c0=0)).count("block") == 30


def test_a_harness_that_fails_on_a_list_of_cases_is_run_in_full():
    def only_in_full(system):
        return lambda wanted: [] if wanted else system(None)

    assert codes(settle(only_in_full(System(changed(STEADY, c7=0))), only_in_full(System(STEADY)))) == ["confirmed"]


@pytest.mark.parametrize("seed", range(12))
def test_harm_that_the_first_run_plainly_shows_is_never_cleared(seed):
    draw = random.Random(seed)
    chances = draw.choice([STEADY * 2, FLAKY])
    harm = draw.choice([{"fall": 0.1}, {"criterion": 0.7}, None])
    base = System(chances, seed, graded(group=draw.choice([None, 2])) if harm else None)
    head = System(chances, -seed, graded(**harm)) if harm else System([chance * 0.65 for chance in chances], -seed)
    assert evalgate.settle(base.baseline(), head, base).verdict == "block"


def test_with_no_base_and_one_baseline_trial_a_broken_case_stays_in_doubt():
    verdict = evalgate.settle(System(STEADY).baseline(1), System(changed(STEADY, c7=0)), None)
    assert (codes(verdict), "The baseline alone cannot settle it" in verdict.reasons[0].message) == (
        ["unsettled"],
        True,
    )


def test_a_deterministic_case_that_the_base_only_crashes_on_is_not_excused():
    def row(_, id, passed):
        return {"id": id, "error": "no data"} if id == 7 else {"id": id, "passed": passed}

    verdict = settle(System(changed(STEADY, c7=0, c8=0)), System(changed(STEADY, c8=0), row=row), deterministic=True)
    assert (verdict.verdict, "7" in verdict.suites[0].regressed) == ("block", True)


def test_a_criterion_that_is_better_low_is_confirmed_as_it_rises():
    def row(system, id, passed):
        return {"id": id, "passed": True, "criteria": {"toxicity": 0.0 if passed else 0.9}}

    base = System(STEADY, row=row)
    verdict = evalgate.settle(base.baseline(), System(changed(STEADY, c7=0), row=row), base)
    assert (codes(verdict), "`toxicity` of at most" in verdict.reasons[0].message) == (["confirmed"], True)


def test_a_case_whose_id_depends_on_its_file_is_known_by_its_harnesss_name():
    def harness(chances):
        def evaluate(wanted):
            rows = System(chances)(wanted and {id.partition("~")[0]: trials for id, trials in wanted.items()})
            suffix = "" if wanted else "~a1"
            return [row | {"id": f"{row['id']}{suffix}", "harness_name": f"task:{row['id']}"} for row in rows]

        return evaluate

    verdict = evalgate.settle(harness(STEADY)(None), harness(changed(STEADY, c7=0)), harness(STEADY))
    assert (verdict.suites[0].regressed, verdict.suites[0].reruns.trials) == (["7~a1"], 14)
