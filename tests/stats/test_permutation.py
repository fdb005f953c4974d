from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats

from evalgate.stats.permutation import permutation_tails


def tail(blocks, drawn, offset=1):
    """The first `drawn` values of each block are the chosen ones."""
    return permutation_tails([(tuple(block[drawn:]), tuple(block[:drawn])) for block in blocks], offset).upper


@pytest.mark.parametrize("cases", [10, 900])
def test_the_lower_tail_is_the_upper_tail_of_the_negated_values(cases):
    blocks = np.random.default_rng(cases).integers(0, 4, (cases, 3)).tolist()
    lower = permutation_tails([(tuple(block[1:]), (block[0],)) for block in blocks]).lower
    assert lower == pytest.approx(tail([[-value for value in block] for block in blocks], 1))


@pytest.mark.parametrize(("broke", "mended"), [(5, 0), (12, 5), (3, 9), (140, 110), (560, 500), (2100, 1950)])
def test_one_trial_a_side_is_mcnemars_exact_test(broke, mended):
    expected = stats.binomtest(broke, broke + mended, alternative="greater").pvalue
    assert tail([[1, 0]] * broke + [[0, 1]] * mended + [[1, 1]] * 7, 1) == pytest.approx(expected, rel=0.005)


def test_one_block_is_fishers_exact_test():
    expected = stats.fisher_exact([[7, 3], [2, 13]], alternative="greater").pvalue
    assert tail([[1] * 7 + [0] * 3 + [1] * 2 + [0] * 13], 10) == pytest.approx(expected)


@pytest.mark.parametrize("parts", [1, 3, 4, 10])
@pytest.mark.parametrize("seed", range(10))
def test_simple_fractions_match_a_count_of_every_arrangement(seed, parts):
    random = np.random.default_rng(seed)
    drawn = int(random.integers(1, 4))
    blocks = [random.integers(0, 9, random.integers(4, 6)).tolist() for _ in range(4)]
    totals = [sum(choice) for choice in product(*([sum(c) for c in combinations(b, drawn)] for b in blocks))]
    observed = sum(sum(block[:drawn]) for block in blocks)
    scores = [[round(value / parts, 6) for value in block] for block in blocks]
    assert tail(scores, drawn) == pytest.approx(np.mean(np.array(totals) >= observed))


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
    found = tail(blocks.tolist(), 2, 0.3)
    assert found == pytest.approx(expected, abs=0.003)
