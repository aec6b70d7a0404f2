"""Spearman, Kendall and Kolmogorov–Smirnov, against listing and SciPy."""

import math
import tracemalloc
from collections import Counter
from fractions import Fraction
from itertools import combinations, permutations

import numpy as np
import pytest
from scipy import stats

import exactstats as es
from exactstats.computing.budget import SECOND, Budget, OverBudget
from exactstats.computing.lattice_paths import Smirnov
from exactstats.computing.rank_correlation import Kendall
from exactstats.core.null_distribution import Rule, exact_pvalue

SIDES = ["less", "greater", "two-sided", "two-sided"]


def products(x, rows):
    a, b = (2 * stats.rankdata(v, axis=-1) for v in (x, rows))
    return (b @ a).astype(int).tolist()


def concordant_less_discordant(x, rows):
    i, j = np.triu_indices(len(x), 1)
    return (np.sign(rows[:, i] - rows[:, j]) @ np.sign(x[i] - x[j])).tolist()


PAIRS = [
    (es.spearman, products, stats.spearmanr),
    (es.kendall, concordant_less_discordant, stats.kendalltau),
]


@pytest.mark.parametrize("test", [es.spearman, es.kendall])
def test_reported_cases(test):
    # HypothesisTests.jl pull request 53, and SciPy issue 5755.
    assert test([10, 10, 20, 30, 30], [1, 2, 3, 4, 5]).fraction == Fraction(
        1, 15
    )
    assert test([1, 0, 0], [0, 0, 1]).pvalue == 1


@pytest.mark.parametrize(("test", "statistic", "peer"), PAIRS)
@pytest.mark.parametrize("seed", range(24))
def test_correlation_agrees_with_listing(test, statistic, peer, seed):
    rng = np.random.default_rng(seed)
    x, y = (
        np.append(rng.integers(k, size=5), [0, 1])
        for k in rng.choice([2, 4, 99], 2)
    )
    rule = Rule(
        SIDES[seed % 4], ["central", "distance"][seed % 2], seed % 3 == 0
    )
    values = statistic(x, np.array(list(permutations(y))))
    result = test(x, y, **rule._asdict())
    assert result.fraction == exact_pvalue(Counter(values), values[0], rule)
    assert result.estimate == pytest.approx(peer(x, y)[0], abs=1e-14)


def test_kendall_without_ties_matches_scipy():
    x, noise = np.random.default_rng(0).normal(size=(2, 150))
    for slope in 0, 0.3, 5:
        y = slope * x + noise
        expected = stats.kendalltau(x, y, method="exact").pvalue
        assert es.kendall(x, y).pvalue == pytest.approx(expected, rel=1e-10)


def test_perfect_agreement_is_one_pairing():
    result = es.kendall(range(1000), range(1000), "greater")
    assert result.log_pvalue == pytest.approx(-math.lgamma(1001), rel=1e-12)
    tied = [0, 0, *range(1, 13)]
    found = es.spearman(tied, tied, "greater").fraction
    assert found == Fraction(2, math.factorial(14))


@pytest.mark.parametrize(("test", "_", "peer"), PAIRS)
def test_large_samples_match_scipys_approximation(test, _, peer):
    x, y = np.random.default_rng(1).normal(size=(2, 20_000)).round(1)
    result, expected = test(x, y), peer(x, y)
    assert result.method == "wilson-hilferty"
    assert result.estimate == pytest.approx(expected[0], rel=1e-9)
    assert result.pvalue == pytest.approx(expected[1], rel=1e-3)


@pytest.mark.parametrize("alternative", SIDES[:3])
@pytest.mark.parametrize("seed", range(8))
def test_smirnov_agrees_with_listing(alternative, seed):
    pooled = np.random.default_rng(seed).integers(2 + 2 * seed, size=10)
    below, m = pooled[:, None] <= pooled, 2 + seed % 4

    def gap(chosen):
        gaps = 10 * below[list(chosen)].sum(axis=0) - m * below.sum(axis=0)
        sides = {"greater": gaps, "less": -gaps, "two-sided": abs(gaps)}
        return int(sides[alternative].max())

    values = list(map(gap, combinations(range(10), m)))
    result = es.kolmogorov_smirnov(pooled[:m], pooled[m:], alternative)
    assert result.statistic == values[0] / (m * (10 - m))
    assert result.fraction == exact_pvalue(
        Counter(values), values[0], Rule("greater")
    )


def test_smirnov_with_ties_as_in_r():
    result = es.kolmogorov_smirnov([1, 2, 2, 3, 5, 7], [2, 3, 3, 5, 8, 9, 9])
    assert result.fraction == Fraction(40, 143)


@pytest.mark.parametrize("alternative", SIDES[:3])
def test_smirnov_without_ties_matches_scipy(alternative):
    rng = np.random.default_rng(2)
    x, y = rng.normal(size=300), rng.normal(0.3, 2, size=170)
    expected = stats.ks_2samp(x, y, alternative, method="exact")
    found = es.kolmogorov_smirnov(x, y, alternative)
    assert tuple(found) == pytest.approx(tuple(expected), rel=1e-9)


def test_smirnov_below_the_range_of_a_float():
    result = es.kolmogorov_smirnov(range(700), range(700, 1500))
    expected = math.log(2) - math.log(math.comb(1500, 700))
    assert result.log_pvalue == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("alternative", SIDES[:3])
@pytest.mark.parametrize(("m", "n", "levels"), [(30, 50, 4)])
def test_smirnov_simulation_agrees(alternative, m, n, levels):
    x, y = np.split(np.random.default_rng(3).integers(levels, size=m + n), [m])
    simulated = es.kolmogorov_smirnov(x, y, alternative, method="monte-carlo")
    exact = es.kolmogorov_smirnov(x, y, alternative)
    assert abs(simulated.pvalue - exact.pvalue) <= 4 * simulated.standard_error


@pytest.mark.parametrize("alternative", SIDES[:3])
@pytest.mark.parametrize("m", [5, 595])
def test_smirnov_draws_from_a_small_samples_places(alternative, m):
    null = Smirnov(np.tile([1, 2], 200), m, alternative)
    drawn = null.draw(4000, np.random.default_rng(0))
    t = int(np.median(drawn))
    exact = math.exp(null.log_at_least(t, Budget()))
    assert abs(np.mean(drawn >= t) - exact) < 0.03


@pytest.mark.parametrize("n", [3000, 20_000])
def test_kendall_keeps_its_digits_near_perfect_agreement(n):
    # The sorted order, and n - 1 exchanges of neighbours.
    x = np.arange(n)
    for y, count in (x, 1), (np.r_[1, 0, 2:n], n):
        expected = math.log(count) - math.lgamma(n + 1)
        found = es.kendall(x, y, "greater").log_pvalue
        assert found == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("test", [es.spearman, es.kendall])
@pytest.mark.parametrize("method", ["auto", "normal", "monte-carlo"])
@pytest.mark.parametrize("y", [[7], [7, 7], [7, 8], [7, 8, 9], range(100)])
def test_a_constant_variable_has_no_correlation(test, method, y):
    for pair in permutations([[0] * len(y), y]):
        result = test(*pair, method=method)
        assert result.pvalue == 1
        assert math.isnan(result.estimate)
        assert tuple(result.confidence_interval()) == (-1, 1)


def test_smirnov_with_gaps_past_64_bits():
    weights = np.array([10, 1, 1, 10]) * 10**10
    data = es.groups([1, 2, 1, 2], list("aabb"), weights=weights)
    result = es.kolmogorov_smirnov(data)
    assert result.statistic == 9 / 11
    assert result.pvalue < 1e-4


def test_smirnov_keeps_only_the_points_of_exit():
    # Keeping the whole band at every step would take about 20 MB.
    x, y = np.random.default_rng(0).normal([[0], [0.1]], size=(2, 5000))
    tracemalloc.start()
    es.kolmogorov_smirnov(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8e6


def test_too_many_links_are_refused_before_they_are_held():
    # Three groups of 130 have tens of millions of links in the second stage.
    null = Kendall(*np.full((2, 3), 130))
    tracemalloc.start()
    with pytest.raises(OverBudget):
        null.tally(float, Budget(5 * SECOND))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4e8


@pytest.mark.parametrize("test", [es.spearman, es.kendall])
def test_perfect_agreement_with_ties_is_exactly_one(test):
    for n in range(2, 40):
        x = np.arange(n) % 7 == 1
        assert (test(x, x).estimate, test(x, ~x).estimate) == (1, -1)
