import itertools
import math
import random

import pytest
from scipy import stats

from evalgate.stats.betting import Purse, log_payout
from evalgate.stats.rates import Beta


@pytest.mark.parametrize(("base", "head"), [((1, 1, 1), (0, 0, 0)), ((1, 1, 0, 1, 1), (0, 1)), ((0, 1), (1, 1, 1, 0))])
@pytest.mark.parametrize("stake", [0.3, 5])
def test_for_passes_it_is_the_ratio_of_fishers_noncentral_distribution(base, head, stake):
    shape = (len(base) + len(head), sum(base) + sum(head), len(head))
    ratio = stats.nchypergeom_fisher.pmf(sum(head), *shape, math.exp(-stake)) / stats.hypergeom.pmf(sum(head), *shape)
    assert math.exp(log_payout(base, head, stake)) == pytest.approx(ratio)


@pytest.mark.parametrize("seed", range(20))
def test_a_bet_is_fair_and_a_lower_value_never_pays_less(seed):
    draw = random.Random(seed)
    values = [round(draw.random(), 1) for _ in range(draw.randint(2, 7))]
    on_head, stake = draw.randint(1, len(values) - 1), draw.choice([0.5, 4, 300])
    payouts = []
    for dealt in itertools.combinations(range(len(values)), on_head):
        head = [values[index] for index in dealt]
        base = [value for index, value in enumerate(values) if index not in dealt]
        payouts.append(math.exp(log_payout(base, head, stake)))
        assert log_payout(base, [head[0] - 0.2, *head[1:]], stake) >= log_payout(base, head, stake) - 1e-9
    assert sum(payouts) / len(payouts) == pytest.approx(1)


def test_a_side_with_no_values_is_no_bet():
    assert (log_payout([], [0, 1], 2), log_payout([0, 1], [], 2)) == pytest.approx((0, 0))


def test_a_purse_is_shared_by_past_winnings():
    purse = Purse()
    purse.collect({"a": math.log(3), "b": math.log(1)})
    purse.collect({"a": math.log(2), "b": math.log(0.5)})
    purse.collect({"b": math.log(2)})
    assert math.exp(purse.log_wealth) == pytest.approx((3 * 2 + 0.5) / 2 * 2)


def test_the_beta_distribution_agrees_with_scipy():
    assert math.exp(Beta(0.8, 0.3).log_chance(3, 2)) * math.comb(5, 2) == pytest.approx(
        stats.betabinom.pmf(3, 5, 0.8, 0.3)
    )
    passes = stats.betabinom.rvs(5, 0.8, 0.3, size=20_000, random_state=1).tolist()
    assert Beta.fitted([(each, 5 - each) for each in passes]) == pytest.approx((0.8, 0.3), rel=0.05)
