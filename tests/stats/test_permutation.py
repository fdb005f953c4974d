from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats

from evalgate.stats.failures import Counts, binomial_tail, fisher_p_value, greatest_surprise, harm_term
from evalgate.stats.permutation import p_value_of_higher


def tail(blocks, drawn):
    """The first `drawn` values of each block are the head's."""
    return p_value_of_higher([(tuple(block[drawn:]), tuple(block[:drawn])) for block in blocks])


@pytest.mark.parametrize(("broke", "mended"), [(5, 0), (12, 5), (140, 110), (560, 500), (2100, 1950), (51_000, 50_000)])
def test_one_trial_a_side_is_mcnemars_exact_test(broke, mended):
    expected = stats.binomtest(broke, broke + mended, alternative="greater").pvalue
    assert tail([[1, 0]] * broke + [[0, 1]] * mended + [[1, 1]] * 7, 1) == pytest.approx(expected, abs=2e-9)


def test_one_block_is_fishers_exact_test():
    expected = stats.fisher_exact([[7, 3], [2, 13]], alternative="greater").pvalue
    assert tail([[1] * 7 + [0] * 3 + [1] * 2 + [0] * 13], 10) == pytest.approx(expected, abs=1e-9)
    assert fisher_p_value(Counts(15, 2, 10, 7)) == pytest.approx(expected)


@pytest.mark.parametrize("largest", [9, 3000])
@pytest.mark.parametrize("seed", range(20))
def test_it_matches_a_count_of_every_arrangement(seed, largest):
    random = np.random.default_rng(seed)
    drawn = int(random.integers(1, 4))
    blocks = [random.integers(0, largest, random.integers(4, 6)).tolist() for _ in range(4)]
    totals = np.array([sum(choice) for choice in product(*([sum(c) for c in combinations(b, drawn)] for b in blocks))])
    observed = sum(sum(block[:drawn]) for block in blocks)
    expected = np.mean(totals >= observed) if observed > totals.mean() + 1e-9 else 1
    assert tail(blocks, drawn) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("cases", [12, 600])
def test_many_values_match_scipys_permutation_test(cases):
    random = np.random.default_rng(cases)
    before = random.integers(0, 300, cases)
    after = before + np.rint(random.standard_t(3, cases) * 15 + 50 / cases**0.5).astype(int)
    options = {"permutation_type": "samples", "alternative": "greater", "n_resamples": 20_000, "rng": 1}
    expected = stats.permutation_test((after - before,), np.sum, **options).pvalue
    assert tail(np.column_stack([after, before]).tolist(), 1) == pytest.approx(expected, abs=0.008)


def test_many_small_drops_are_not_lost_beside_one_large_gain():
    assert tail([[0, 200]] + [[101, 100]] * 500, 1) == pytest.approx(stats.binom.sf(299, 500, 0.5) / 2, abs=1e-9)


def test_identical_sides_give_one():
    assert tail([[3, 3]] * 9, 1) == 1


@pytest.mark.parametrize(
    ("at_least", "trials", "chance"), [(4, 4, 0.5), (3, 50, 0.02), (0, 5, 0), (1, 5, 0), (5, 5, 1)]
)
def test_binomial_tail(at_least, trials, chance):
    assert binomial_tail(at_least, trials, chance) == pytest.approx(stats.binom.sf(at_least - 1, trials, chance))


@pytest.mark.parametrize(("base", "head"), list(product(range(1, 7), repeat=2)))
def test_one_more_failure_lowers_every_chance_of_a_cases_term(base, head):
    def reaches(term, least):
        return sum(chance for value, chance in term if value >= least)

    top = greatest_surprise(base, head)
    for failures, new in product(range(base + 1), range(head)):
        better, worse = (harm_term(Counts(base, failures, head, count), top) for count in (new, new + 1))
        assert reaches(better, -np.inf) == pytest.approx(1)
        assert all(reaches(worse, value) <= reaches(better, value) + 1e-12 for value, _ in worse)
