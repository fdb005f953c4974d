"""The regression and evidence rules, through the library's `compare`."""

import random

import numpy as np
import pytest

import evalgate
from tests.benchmarks import detection
from tests.gate.designs import codes, rows


def test_an_unchanged_run_passes():
    verdict = evalgate.compare(rows("PP", "FF", "PF"), rows("P", "F", "F"))
    suite = verdict.suites[0]
    assert (verdict.verdict, suite.regressed, suite.flaky, suite.still_failing) == ("pass", [], ["c002"], ["c001"])


def test_three_stable_cases_block_where_three_flaky_ones_do_not():
    base = rows(*["PPPP"] * 90, *["PPFF"] * 10)
    stable = evalgate.compare(base, rows(*"F" * 3, *"P" * 87, *"PF" * 5))
    flaky = evalgate.compare(base, rows(*"P" * 90, *"F" * 8, *"PP"))
    assert (stable.verdict, stable.suites[0].regressed, flaky.verdict) == ("block", ["c000", "c001", "c002"], "pass")


def test_fixes_elsewhere_do_not_hide_broken_stable_cases():
    assert evalgate.compare(rows(*["PPPPP"] * 20, *["FFFFF"] * 4), rows(*"FFFF", *"P" * 20)).verdict == "block"


def test_thin_evidence_warns_and_says_what_would_settle_it():
    [reason] = evalgate.compare(rows(*"P" * 40), rows(*"FF", *"P" * 38)).reasons
    assert (reason.level, reason.code, reason.cases) == ("warn", "undecided", ["c000", "c001"])
    assert "both sides 10 trials" in reason.remedy
    assert "deterministic = true" in reason.remedy
    assert evalgate.compare(rows(*["PPPP"] * 40), rows(*"FF", *"P" * 38)).verdict == "block"


def test_any_regression_blocks_a_deterministic_suite():
    assert evalgate.compare(rows(*"PPP"), rows(*"FPP"), deterministic=True).verdict == "block"
    assert evalgate.compare([{"id": 1, "score": 0.7}], [{"id": 1, "score": 0.1}], deterministic=True).verdict == "block"


def test_a_clearly_better_suite_only_warns_about_what_it_broke():
    verdict = evalgate.compare(rows(*["PPPPPPPPP"] * 30, *["FFFFFFFFF"] * 14), rows(*"F" * 6, *"P" * 38))
    assert codes(verdict) == {("warn", "trade-off")}


def test_scores_that_sink_without_crossing_the_threshold_block():
    def run(level):
        return [{"id": case, "score": level + random.Random(f"{case}{level}").gauss(0, 0.01)} for case in range(40)]

    assert codes(evalgate.compare(run(0.92), run(0.89))) == {("block", "beyond-noise")}


def test_cases_of_one_group_count_once():
    base, head = rows(*"P" * 40), rows(*"F" * 10, *"P" * 30)
    assert evalgate.compare(base, head).verdict == "block"
    grouped = [[row | {"group": row["id"][:3]} for row in side] for side in (base, head)]
    assert evalgate.compare(*grouped).verdict == "warn"


def test_vanished_cases_block_unless_the_subset_is_deliberate():
    base = rows(*"P" * 40)
    verdict = evalgate.compare(base, rows("P"))
    assert (codes(verdict), len(verdict.suites[0].missing)) == ({("block", "missing")}, 39)
    assert evalgate.compare(base, rows("P"), allow_missing=True).verdict == "pass"


@pytest.mark.parametrize("head", [[], [{"id": "other", "score": 1}]])
def test_nothing_in_common_blocks_even_as_a_subset(head):
    assert evalgate.compare(rows("P"), head, allow_missing=True).verdict == "block"


def test_an_empty_baseline_is_no_pass():
    assert codes(evalgate.compare([], rows("F"))) == {("warn", "no-overlap")}


def test_ten_crashes_block_even_in_a_noisy_suite():
    base, head = rows(*"P" * 40, *"PF" * 30), rows(*"E" * 10, *"P" * 30, *"FP" * 30)
    assert ("block", "crashed") in codes(evalgate.compare(base, head))


def test_a_crash_that_the_baseline_has_too_is_no_news():
    verdict = evalgate.compare(rows("P", "E"), rows("P", "E"))
    assert (verdict.verdict, verdict.suites[0].errored) == ("pass", ["c001"])


def test_a_grader_outage_is_not_a_zero():
    verdict = evalgate.compare(rows(*"P" * 40), rows(*"U" * 10, *"P" * 30))
    assert (codes(verdict), verdict.suites[0].mean.head) == ({("warn", "unscored")}, 1)
    assert evalgate.compare(rows(*"P" * 40), rows(*"U" * 39, "P")).verdict == "block"


def test_a_number_pairs_with_its_text_and_leading_zeros_count():
    suite = evalgate.compare([{"id": 7, "score": 1}], [{"id": "7", "score": 1}, {"id": "007", "score": 1}]).suites[0]
    assert (suite.missing, suite.new) == ([], ["007"])


def test_slices_by_tag_and_criterion():
    base = [{"id": n, "score": 1, "tags": ["even" if n % 2 == 0 else "odd"], "criteria": {"tone": 1}} for n in range(8)]
    head = [row | {"score": row["id"] % 2, "criteria": {"tone": 0.75}} for row in base]
    slices = [(s.by, s.name, s.mean.change) for s in evalgate.compare(base, head).suites[0].slices]
    assert slices == [("tag", "even", -1), ("criterion", "tone", -0.25), ("tag", "odd", 0)]


def drawn(seed, head_trials):
    generator = np.random.default_rng(seed)
    groups = 5 if seed % 4 == 3 else None
    base, head = detection.unchanged(generator, 30, int(generator.integers(1, 6)), head_trials, seed % 2, groups)
    return detection.rows(base, groups), detection.rows(head, groups)


@pytest.mark.parametrize("seed", range(12))
def test_the_order_of_rows_changes_nothing(seed):
    base, head = drawn(seed, 2)
    shuffle = random.Random(seed).sample
    assert evalgate.compare(base, head) == evalgate.compare(shuffle(base, len(base)), shuffle(head, len(head)))


def test_a_case_that_passes_49_of_50_trials_is_flaky_and_no_more():
    verdict = evalgate.compare(rows(*["PPPP"] * 20), rows("F" + "P" * 49, *["P" * 50] * 19))
    assert (verdict.verdict, verdict.suites[0].regressed, verdict.suites[0].flaky) == ("pass", [], ["c000"])


def test_noise_rarely_blocks_with_many_tags_and_criteria():
    generator = np.random.default_rng(5)
    verdicts = []
    for _ in range(100):
        criteria = detection.noisy_criteria(generator, 60, 4)
        verdicts.append(detection.verdict(*detection.unchanged(generator, 60, 3, 1), None, criteria))
    assert verdicts.count("block") <= 8


@pytest.mark.parametrize("shape", [(40, 3, 1, False, None), (40, 2, 2, True, None), (60, 3, 1, False, 6)])
def test_noise_rarely_blocks(shape):
    generator = np.random.default_rng(5)
    assert (
        np.mean([detection.gate_blocks(*detection.unchanged(generator, *shape), shape[4]) for _ in range(200)]) < 0.08
    )


def test_real_systems(reference_data):
    weak, strong = (reference_data / "runs" / "nq_exact_match" / f"{name}.jsonl" for name in ("DPR", "FiD-KD"))
    assert evalgate.compare(strong, weak).verdict == "block"
    assert codes(evalgate.compare(weak, strong)) == {("warn", "trade-off")}


@pytest.mark.parametrize("head_trials", [2, 3, 5, 10])
def test_fixes_do_not_cancel_breakage_whatever_the_trials(head_trials):
    base = rows(*["PPPPP"] * 50, *["FFFFF"] * 5, *["PPPFF"] * 4)
    head = rows(*(letters[:head_trials] for letters in [*["F" * 10] * 5, *["P" * 10] * 50, *["PF" * 5] * 4]))
    assert evalgate.compare(base, head).verdict == "block"


def test_groups_that_only_the_change_has_do_not_weaken_the_test():
    assert evalgate.compare(rows(*"P" * 40), [row | {"group": "all"} for row in rows(*"F" * 40)]).verdict == "block"


def test_new_failing_cases_are_shown_as_new():
    suite = evalgate.compare(rows("P"), rows("P", "F")).suites[0]
    assert (suite.new, suite.still_failing, suite.highlights[0].kind) == (["c001"], [], "new_failing")
