import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from evalgate.stats import agreement
from evalgate.stats.groups import group_by


def long_form(table):
    table = table[(~np.isnan(table)).sum(axis=1) > 1]
    units, raters = np.nonzero(~np.isnan(table))
    return table[units, raters], units, raters


def ratings(seed, missing=0.0, items=25):
    random = np.random.RandomState(seed)
    table = np.clip(np.round(2 + random.randn(items, 1) + 0.7 * random.randn(items, 4), seed % 2), 0, 5)
    return np.where(random.rand(*table.shape) < missing, np.nan, table)


def alpha(values, units, level="interval"):
    return agreement.krippendorff_alpha(values, units, *agreement.disagreements(values, units, level))


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
@pytest.mark.parametrize("seed", range(4))
def test_alpha_matches_the_krippendorff_package(level, seed):
    table = ratings(seed, missing=0.3)
    expected = krippendorff.alpha(table.T, level_of_measurement=level)
    assert alpha(*long_form(table)[:2], level).value == pytest.approx(expected, abs=1e-8)


def test_ratio_alpha_holds_over_many_orders_of_magnitude():
    table = np.exp(5 * ratings(1) - 10)
    expected = krippendorff.alpha(table.T, level_of_measurement="ratio")
    assert alpha(*long_form(table)[:2], "ratio").value == pytest.approx(expected, abs=1e-8)


def test_a_large_offset_costs_no_precision():
    values, units, _ = long_form(ratings(0))
    assert alpha(values + 1e9, units).value == pytest.approx(alpha(values, units).value, abs=1e-7)


def test_fleiss_matches_statsmodels():
    table = ratings(2)
    expected = fleiss_kappa(aggregate_raters(table.astype(int))[0])
    assert agreement.categorical(*long_form(table)[:2])[1].value == pytest.approx(expected)


@pytest.mark.parametrize(("level", "weights"), [("nominal", None), ("linear", "linear"), ("interval", "quadratic")])
def test_kappas_of_many_pairs_match_scikit_learn(level, weights):
    random = np.random.RandomState(0)
    first, pairs = random.choice([1, 2, 5], 300), random.randint(0, 6, 300)
    second = np.where(random.rand(300) < 0.6, first, random.choice([1, 2, 5], 300))
    expected = [
        cohen_kappa_score(first[pairs == pair], second[pairs == pair], weights=weights, labels=range(1, 6))
        for pair in range(6)
    ]
    assert agreement.cohen_kappas(first * 1.0, second * 1.0, pairs, level).values == pytest.approx(expected)


@pytest.mark.parametrize(
    "statistic",
    [
        lambda values, units, raters: alpha(values, units),
        lambda values, units, raters: agreement.categorical(values, units)[1],
        lambda values, units, raters: agreement.intraclass(values, units, raters)["1"],
        lambda values, units, raters: agreement.intraclass(values, units, raters)["A"],
        lambda values, units, raters: agreement.cohen_kappa(values[::4], values[1::4], units[::4], "linear"),
    ],
)
def test_shifts_are_what_leaving_each_item_out_gives(statistic):
    values, units, raters = long_form(ratings(0, items=12))
    whole = statistic(values, units, raters)
    without = [statistic(values[keep := units != u], group_by(units[keep]), raters[keep]).value for u in range(12)]
    assert whole.value + whole.shifts == pytest.approx(without)
