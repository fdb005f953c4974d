import numpy as np
import pytest

from evalgate.stats.prevalence import prediction_powered, rogan_gladen
from tests.benchmarks.qa_pass_rate import SCENARIOS, simulate

# Sensitivity 0.9 and specificity 0.7.
GOLD = np.repeat([1.0, 1, 0, 0], [18, 2, 6, 14])
JUDGED = np.repeat([1.0, 0, 1, 0], [18, 2, 6, 14])
REST = np.repeat([1.0, 0], [120, 40])


def test_rogan_gladen_undoes_known_error_rates():
    assert rogan_gladen(JUDGED, GOLD, REST)[0] == pytest.approx((0.75 + 0.7 - 1) / (0.9 + 0.7 - 1))


def test_a_judge_no_better_than_chance_cannot_be_corrected():
    assert rogan_gladen(1 - JUDGED, GOLD, REST) is None


def test_prediction_powered_weighs_each_verdict_by_how_often_it_was_right():
    assert prediction_powered(JUDGED, GOLD, REST)[0] == pytest.approx(144 / 200 * 18 / 24 + 56 / 200 * 2 / 16)


def test_a_judge_that_passes_everything_leaves_the_gold_mean():
    assert prediction_powered(np.ones(40), GOLD, np.ones(100))[0] == pytest.approx(0.5)


@pytest.mark.parametrize("scenario", [SCENARIOS[0], SCENARIOS[-1]])
def test_the_correction_beats_both_and_its_interval_holds(scenario):
    judge, human, corrected, coverage = simulate(scenario, 800)
    assert corrected < min(judge, human)
    assert 0.93 <= coverage <= 0.98
