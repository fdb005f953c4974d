import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from evalgate.stats.shift import BatchMeans, find_shifts, t_tail

BATCHES = np.repeat(np.arange(10), 20)


def shift_of(values, batches=BATCHES, rises_only=False):
    series = np.zeros(len(values), int)
    return find_shifts(values, series, batches, large_change=2, rises_only=rises_only, relative=False)[0]


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 7, 30, 1001, 20_000])
def test_the_tail_of_t_matches_scipy(freedom):
    points = [-3, 0, 0.4, 2, 4.5, 6, 1e6]
    assert [t_tail(t, freedom) for t in points] == pytest.approx(stats.t.sf(points, freedom), abs=1e-11)


def test_one_series_gets_students_t_on_its_batch_means():
    random = np.random.RandomState(0)
    values = random.randn(200) + 0.5 * random.randn(10)[BATCHES] + 2 * (BATCHES >= 6)
    means = values.reshape(10, 20).mean(axis=1)
    shift = shift_of(values)
    assert (shift.first_batch, shift.last_batch) == (6, 9)
    # Nine starts share 70% of the chance of a false alarm.
    assert shift.p_value == pytest.approx(stats.ttest_ind(means[6:], means[:6]).pvalue * 9 / 0.7)


@pytest.mark.parametrize("relative", [False, True])
def test_pooled_series_get_the_t_of_weighted_least_squares(relative):
    random = np.random.RandomState(1)
    series, batches = random.choice(4, 150, p=[0.5, 0.3, 0.1, 0.1]), random.randint(0, 7, 150)
    # The first series varies least, so the pooled variance is the one that counts.
    values = random.randn(150) * np.where(series == 0, 0.1, 1) + ((series == 0) & (batches >= 4))
    table = BatchMeans(values, series, batches, relative)
    rows, columns = np.nonzero(table.weights)
    assert len(rows) < table.weights.size
    means = [values[(series == row) & (batches == column)].mean() for row, column in zip(rows, columns, strict=True)]
    terms = [(rows == 0) & (columns >= 4), np.eye(4)[rows], np.eye(7)[columns][:, 1 : 7 if relative else 1]]
    fit = sm.WLS(means, np.column_stack(terms), weights=table.weights[rows, columns]).fit()
    assert (table.test(0, 4, 6)[0], table.freedom) == pytest.approx((fit.tvalues[0], fit.df_resid))


@pytest.mark.parametrize(
    "draw",
    [
        lambda random: random.randn(200),
        lambda random: 1.0 * (random.rand(200) < 0.02),
        lambda random: random.exponential(size=200) ** 2,
        lambda random: random.randn(200) * np.where(BATCHES == 9, 4, 1),
    ],
    ids=["normal", "rare", "skewed", "noisy last batch"],
)
def test_a_steady_mean_is_seldom_a_shift(draw):
    random = np.random.RandomState(0)
    assert np.mean([shift_of(draw(random)).p_value < 0.05 for _ in range(300)]) <= 0.05


def test_false_alarms_stay_near_their_rate_when_batches_vary():
    random = np.random.RandomState(0)
    p_values = [shift_of(random.randn(200) + random.randn(10)[BATCHES]).p_value for _ in range(2000)]
    assert np.mean(np.less(p_values, 0.05)) == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize(("first", "last"), [(6, 9), (9, 9), (3, 4), (2, 4)])
def test_a_shift_is_placed(first, last):
    shift = shift_of(np.random.RandomState(0).randn(200) + 3 * np.isin(BATCHES, range(first, last + 1)))
    assert (shift.first_batch, shift.last_batch) == (first, last)
    assert shift.p_value < 1e-3


def test_a_fall_is_no_rise():
    assert shift_of(1.0 * (BATCHES < 5), rises_only=True).p_value >= 1


def test_two_batches_of_one_series_cannot_show_a_shift():
    shift = shift_of(np.repeat([0.0, 5.0], 100), np.repeat([0, 1], 100))
    assert shift.naive_p_value < 1e-6
    assert min(shift.p_value, shift.large_change_p_value) >= 1
