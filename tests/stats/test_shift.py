import numpy as np
import pytest

from evalgate.stats.shift import find_shift

BATCHES = np.repeat(np.arange(10), 20)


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
    assert np.mean([find_shift(draw(random), BATCHES, False).p_value < 0.05 for _ in range(300)]) <= 0.05


@pytest.mark.parametrize(("start", "stop"), [(6, 9), (9, 9), (3, 4)])
def test_a_shift_is_placed(start, stop):
    values = np.random.RandomState(0).randn(200) + 2 * np.isin(BATCHES, range(start, stop + 1))
    shift = find_shift(values, BATCHES, False)
    assert (shift.start, shift.stop) == (start, stop)
    assert shift.p_value < 1e-4


def test_a_fall_is_no_rise():
    assert find_shift(1.0 * (BATCHES < 5), BATCHES, True).p_value == 1
