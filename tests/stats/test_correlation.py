import numpy as np
import pytest
from scipy import stats

from evalgate.stats import correlation


@pytest.mark.parametrize("digits", [0, 1, 6])
def test_correlations_match_scipy_with_and_without_ties(digits):
    random = np.random.RandomState(digits)
    first, second = np.round(random.randn(300) + random.randn(2, 300), digits)
    items = np.arange(300)
    assert correlation.pearson(first, second, items).value == pytest.approx(stats.pearsonr(first, second)[0])
    assert correlation.spearman(first, second, items).value == pytest.approx(stats.spearmanr(first, second)[0])
    assert correlation.kendall_tau_b(first, second) == pytest.approx(stats.kendalltau(first, second)[0])


def test_a_constant_has_no_correlation():
    constant, varied = np.full(5, 0.1), np.arange(5.0)
    assert np.isnan(correlation.pearson(constant, varied, np.arange(5)).value)
    assert np.isnan(correlation.kendall_tau_b(constant, varied))
