"""Kruskal–Wallis, Jonckheere and Friedman, against listing and SciPy."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import exactstats as es
from exactstats.core.null_distribution import Rule, exact_pvalue

IRIS = (
    [3.4, 3.0, 3.4, 3.2, 3.5, 3.1],
    [2.7, 2.9, 2.7, 2.6, 2.5, 2.5],
    [3.0, 3.0, 3.1, 3.8, 2.7, 3.3],
)
DRUGS = (
    [4, 6, 3, 4, 3, 2, 2, 7, 6, 5],
    [5, 6, 8, 7, 7, 8, 4, 6, 4, 5],
    [2, 4, 4, 3, 2, 2, 1, 4, 3, 2],
)


def divisions(values, sizes):
    if not sizes:
        yield ()
        return
    for chosen in combinations(range(len(values)), sizes[0]):
        rest = [v for i, v in enumerate(values) if i not in chosen]
        for others in divisions(rest, sizes[1:]):
            yield [values[i] for i in chosen], *others


def random_groups(seed):
    rng = np.random.default_rng(seed)
    sizes = [(2, 2, 3), (1, 3, 3), (2, 2, 2, 1), (3, 4), (3, 2, 3)][seed % 5]
    return [rng.integers(2 + seed % 7 * 2, size=n).tolist() for n in sizes]


def listed(statistic, groups, rule):
    every = divisions(sum(groups, []), list(map(len, groups)))  # noqa: RUF017
    return exact_pvalue(
        Counter(map(statistic, every)), statistic(groups), rule
    )


def rank_squares(groups):
    pooled = [v for group in groups for v in group]
    sums = [
        sum(2 * (w < v) + (w == v) for v in g for w in pooled) for g in groups
    ]
    return sum(12 * r * r // len(g) for r, g in zip(sums, groups))


def doubled_j(groups):
    pairs = (p for a, b in combinations(groups, 2) for p in product(a, b))
    return sum(2 * (v < w) + (v == w) for v, w in pairs)


def test_published_cases():
    # Anderson's irises and hospital stays, as in the CAMIS comparison.
    assert es.kruskal_wallis(*IRIS).fraction == Fraction(15, 18326)
    stays = [7, 1, 2, 6, 11, 8], [4, 7, 16, 11, 21], [20, 25, 13, 9, 14, 11]
    rising = es.jonckheere(*stays, alternative="greater")
    assert rising.fraction == Fraction(12763, 2858856)
    one = es.jonckheere(
        [1, 2, 3, 4] * 3 + [1, 2, 3], [4], alternative="greater"
    )
    assert one.fraction == Fraction(1, 4)
    assert es.friedman(*DRUGS).fraction == Fraction(467, 1259712)


@pytest.mark.parametrize("seed", range(25))
def test_kruskal_wallis_agrees_with_listing(seed):
    groups, mid_p = random_groups(seed), seed % 3 == 0
    expected = listed(rank_squares, groups, Rule("greater", mid_p=mid_p))
    result = es.kruskal_wallis(*groups, mid_p=mid_p)
    assert result.fraction == expected
    assert result.pvalue == pytest.approx(float(expected), rel=1e-12)


@pytest.mark.parametrize("seed", range(25))
def test_jonckheere_agrees_with_listing(seed):
    groups = random_groups(seed)
    rule = Rule(
        ["less", "greater", "two-sided", "two-sided"][seed % 4],
        ["central", "distance"][seed % 2],
        seed % 3 == 0,
    )
    result = es.jonckheere(*groups, **rule._asdict())
    assert result.statistic == doubled_j(groups) / 2
    assert result.fraction == listed(doubled_j, groups, rule)


@pytest.mark.parametrize("seed", range(12))
def test_friedman_agrees_with_listing(seed):
    shape = [(5, 3), (3, 4), (7, 2), (2, 5)][seed % 4]
    values = np.random.default_rng(seed).integers(2 + seed, size=shape)
    ranks = stats.rankdata(values, axis=1)
    sums = np.sum(list(product(*map(permutations, ranks))), axis=1)
    as_extreme = (sums**2).sum(axis=1) >= sum(ranks.sum(axis=0) ** 2)
    expected = Fraction(int(as_extreme.sum()), len(sums))
    assert es.friedman(*values.T).fraction == expected


def test_statistics_and_chi_square_match_scipy():
    for ours, theirs, data in [
        (es.kruskal_wallis, stats.kruskal, IRIS),
        (es.friedman, stats.friedmanchisquare, DRUGS),
    ]:
        found = tuple(ours(*data, method="chi-square"))
        assert found == pytest.approx(tuple(theirs(*data)), rel=1e-12)


def test_two_samples_get_their_own_tests():
    x, y = np.random.default_rng(0).integers(6, size=(2, 60))
    by_distance = es.rank_sum(x, y, two_sided="distance")
    assert es.kruskal_wallis(x, y).pvalue == by_distance.pvalue
    rising = es.jonckheere(x, y, alternative="greater")
    assert rising.pvalue == pytest.approx(
        es.rank_sum(x, y, "less").pvalue, 1e-10
    )
    assert es.friedman(x, y).fraction == es.sign_test(x, y).fraction


def test_separated_groups_have_the_least_pvalue():
    # Only the 3! orders of the groups are as extreme.
    groups = np.arange(45).reshape(3, 15)
    arrangements = math.comb(45, 15) * math.comb(30, 15)
    assert es.kruskal_wallis(*groups).pvalue == pytest.approx(
        6 / arrangements, 1e-9
    )
    assert es.jonckheere(*groups).pvalue == pytest.approx(
        2 / arrangements, 1e-9
    )


@pytest.mark.parametrize(
    "test", [es.kruskal_wallis, es.jonckheere, es.friedman]
)
@pytest.mark.parametrize("levels", [3, 1000])
def test_simulation_agrees_with_the_exact_answer(test, levels):
    groups = np.random.default_rng(levels).integers(levels, size=(3, 9))
    simulated = test(*groups, method="monte-carlo")
    gap = abs(simulated.pvalue - test(*groups).pvalue)
    assert gap < 4 * simulated.standard_error


def test_large_groups_are_approximated_unless_their_events_are_rare():
    rng = np.random.default_rng(0)
    groups = rng.normal(size=(5, 10_000))
    result = es.kruskal_wallis(*groups)
    assert result.method == "chi-square"
    assert result.pvalue == pytest.approx(stats.kruskal(*groups).pvalue, 1e-9)
    assert es.jonckheere(*groups).method == "wilson-hilferty"
    assert es.kruskal_wallis(*(groups > 3.3)).method in (
        "exact",
        "monte-carlo",
    )


def test_weights_are_not_written_out():
    counts = [2, 1, 0, 1, 2, 1, 0, 1, 3]
    values, by = [1, 2, 3] * 3, np.repeat(list("abc"), 3)
    for test in es.kruskal_wallis, es.jonckheere:
        plain = test(es.groups(np.repeat(values, counts), by.repeat(counts)))
        assert (
            test(es.groups(values, by, weights=counts)).fraction
            == plain.fraction
        )
        huge = es.groups(values, by, weights=np.array(counts) + 10**9)
        assert test(huge).pvalue > 0.999


def test_pairwise_is_holm_on_the_two_sample_tests():
    table = es.kruskal_wallis(dict(zip("abc", IRIS))).pairwise()
    p = [es.rank_sum(*pair).pvalue for pair in combinations(IRIS, 2)]
    assert p[0] < p[2] < p[1]
    assert table["adjusted"] == pytest.approx([3 * p[0], p[1], 2 * p[2]])
    assert pd.DataFrame(table)["second"].tolist() == ["b", "c", "c"]
    assert pl.DataFrame(table)["pvalue"].to_list() == p
    signs = [es.sign_test(*pair).pvalue for pair in combinations(DRUGS, 2)]
    assert es.friedman(*DRUGS).pairwise()["pvalue"] == signs


def test_pairwise_labels_stay_text():
    table = es.kruskal_wallis(dict(zip(["<b>", "b", "c"], IRIS))).pairwise()
    assert "&lt;b&gt;" in table._repr_html_()


def test_jonckheeres_interval_is_wilsons_for_one_against_many():
    # One value can decide every pair, so the data count as a single trial.
    result = es.jonckheere([0], range(1, 50))
    assert result.estimate == result.rising == 1
    wilson = stats.binomtest(1, 1).proportion_ci(method="wilsoncc")
    assert tuple(result.confidence_interval()) == pytest.approx(tuple(wilson))


@pytest.mark.parametrize("sizes", [(1, 2, 2), (2, 2, 2), (1, 1, 3)])
@pytest.mark.parametrize("risks", [(0.5, 0.5, 0.5), (0.02, 0.1, 0.9)])
def test_jonckheeres_interval_covers_on_every_binary_outcome(sizes, risks):
    pairs = list(combinations(zip(sizes, risks), 2))
    truth = np.average(
        [(1 + q - p) / 2 for (_, p), (_, q) in pairs],
        weights=[m * n for (m, _), (n, _) in pairs],
    )
    coverage = 0
    for events in product(*(range(n + 1) for n in sizes)):
        groups = [np.arange(n) < k for n, k in zip(sizes, events)]
        covers = truth in es.jonckheere(*groups).confidence_interval(0.8)
        coverage += covers * stats.binom.pmf(events, sizes, risks).prod()
    assert coverage >= 0.8


def test_two_groups_whose_u_passes_64_bits():
    weights = 10**10 + np.array([0, 0, 0, -(10**5), 0, 2 * 10**5])
    data = es.groups([1, 2, 3] * 2, list("aaabbb"), weights=weights)
    limit = es.kruskal_wallis(data, method="chi-square").pvalue
    for test in es.kruskal_wallis, es.jonckheere:
        assert test(data).pvalue == pytest.approx(limit, rel=0.01)


def test_jonckheeres_sentence_gives_the_interval():
    # Wilson's corrected interval for 1 of 1 starts at 0.055.
    summary = es.jonckheere([0], range(1, 50)).summary()
    assert "was 1.000, approximate 95% CI 0.055 to 1.000 (" in summary
    assert "contains 0.5 although the test rejects it" in summary
