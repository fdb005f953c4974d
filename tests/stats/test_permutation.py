from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats

from evalgate.stats.permutation import upper_tail


def tail(blocks, drawn):
    """The first `drawn` values of each block are the chosen ones."""
    chosen = [position < drawn for block in blocks for position in range(len(block))]
    numbers = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
    return upper_tail(np.concatenate(blocks).astype(float), numbers, np.array(chosen))


@pytest.mark.parametrize(("broke", "mended"), [(5, 0), (12, 5), (3, 9), (140, 110), (560, 500), (2100, 1950)])
def test_one_trial_a_side_is_mcnemars_exact_test(broke, mended):
    expected = stats.binomtest(broke, broke + mended, alternative="greater").pvalue
    assert tail([[1, 0]] * broke + [[0, 1]] * mended + [[1, 1]] * 7, 1) == pytest.approx(expected, rel=0.005)


def test_one_block_is_fishers_exact_test():
    expected = stats.fisher_exact([[7, 3], [2, 13]], alternative="greater").pvalue
    assert tail([[1] * 7 + [0] * 3 + [1] * 2 + [0] * 13], 10) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(20))
def test_whole_numbers_match_a_count_of_every_arrangement(seed):
    random = np.random.default_rng(seed)
    drawn = int(random.integers(1, 4))
    blocks = [random.integers(0, 9, random.integers(4, 6)).tolist() for _ in range(4)]
    totals = [sum(choice) for choice in product(*([sum(c) for c in combinations(b, drawn)] for b in blocks))]
    observed = sum(sum(block[:drawn]) for block in blocks)
    assert tail(blocks, drawn) == pytest.approx(np.mean(np.array(totals) >= observed))


@pytest.mark.parametrize("cases", [12, 600])
def test_continuous_values_match_scipys_permutation_test(cases):
    random = np.random.default_rng(cases)
    before = random.random(cases)
    after = before + random.standard_t(3, cases) * 0.05 + 0.12 / cases**0.5
    options = {"permutation_type": "samples", "alternative": "greater", "n_resamples": 20_000, "rng": 1}
    expected = stats.permutation_test((after - before,), np.sum, **options).pvalue
    assert tail(np.column_stack([after, before]).tolist(), 1) == pytest.approx(expected, abs=0.008)


def test_many_small_drops_are_not_lost_beside_one_large_gain():
    assert tail([[0.0, 1.0]] + [[0.505, 0.5]] * 500, 1) == pytest.approx(stats.binom.sf(299, 500, 0.5) / 2, rel=0.25)


def test_identical_sides_give_one():
    assert tail([[0.3, 0.3]] * 9, 1) == 1


@pytest.mark.parametrize("seed", range(10))
def test_discounted_shortfalls_match_a_count_of_every_arrangement(seed):
    blocks = np.random.default_rng(seed).random((4, 5))

    def bent(block, chosen):
        excess = sum(chosen) - 2 * block.mean()
        return max(excess, 0.3 * excess)

    totals = [sum(choice) for choice in product(*([bent(b, c) for c in combinations(b, 2)] for b in blocks))]
    expected = np.mean(np.array(totals) >= sum(bent(block, block[:2]) for block in blocks))
    found = upper_tail(blocks.ravel(), np.repeat(np.arange(4), 5), np.tile(np.arange(5) < 2, 4), 0.3)
    assert found == pytest.approx(expected, abs=0.003)
