import json

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import evalgate
from evalgate.stats.change import change_interval, percentile
from evalgate.stats.intervals import t95, wilson


@pytest.mark.parametrize("freedom", [1, 2, 3, 5, 10, 30, 1000])
def test_t95(freedom):
    assert t95(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=0.002)


@pytest.mark.parametrize(("successes", "trials"), [(0, 5), (3, 7), (99, 100)])
def test_wilson(successes, trials):
    assert wilson(successes, trials) == pytest.approx(proportion_confint(successes, trials, method="wilson"))


@pytest.mark.parametrize("cases", [5, 12, 40, 400])
@pytest.mark.parametrize(("gain", "loss"), [(0.0, 0.05), (0.1, 0.3), (0.4, 0.4)])
def test_the_interval_holds_for_few_cases_and_rare_changes(cases, gain, loss):
    drawn = np.random.default_rng(1).choice([1.0, -1.0, 0.0], (800, cases), p=[gain, loss, 1 - gain - loss])
    intervals = [change_interval(differences.tolist(), [1] * cases) for differences in drawn]
    assert np.mean([low <= gain - loss <= high for low, high in intervals]) >= 0.935


def test_the_interval_holds_for_clusters():
    random = np.random.default_rng(2)
    intervals = [change_interval((20 * random.uniform(-0.6, 0.6, 15)).tolist(), [20] * 15) for _ in range(1000)]
    assert 0.93 <= np.mean([low <= 0 <= high for low, high in intervals]) <= 0.98


def test_with_many_cases_it_is_the_t_interval():
    differences = np.random.default_rng(3).uniform(-0.5, 0.7, 5000)
    expected = stats.ttest_1samp(differences, 0).confidence_interval()
    assert change_interval(differences.tolist(), [1] * 5000) == pytest.approx(tuple(expected), abs=1e-4)


@pytest.mark.parametrize("percent", [1, 50, 95, 100])
@pytest.mark.parametrize("size", [1, 2, 37])
def test_percentile(size, percent):
    values = np.random.default_rng(size).random(size)
    assert percentile(values.tolist(), percent) == pytest.approx(np.percentile(values, percent))


def test_pass_hat_k_is_as_published(reference_data):
    name = "runs/taubench_airline_gpt-4o.jsonl"
    expected = json.loads((reference_data / "expected.json").read_text())["runs"][name]["pass_hat_k"]
    assert evalgate.compare(reference_data / name, reference_data / name).suites[0].pass_hat_k == expected
