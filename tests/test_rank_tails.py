"""Tails of sums of scores: each algorithm, the choice, and the limits."""

import math
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactstats.computing.budget import Budget, OverBudget
from exactstats.computing.drawing import Sampler
from exactstats.computing.few_draws import log_tail_of_few_draws
from exactstats.computing.few_levels import (
    log_tail_by_conditioning,
    log_tail_by_enumeration,
)
from exactstats.computing.inversion import (
    every_frequency,
    least_decay,
    log_tail_by_inversion,
    log_transform,
    plan_grid,
    points_for,
    screen,
    strong_frequencies,
)
from exactstats.computing.log_concave import two_by_two_pvalue
from exactstats.computing.long_products import (
    log_tail_by_product,
    log_untied_tail,
)
from exactstats.computing.quadrature import condensed_transform
from exactstats.computing.saddlepoint import (
    approximate_log_tail,
    saddlepoint_scores,
    trusted_log_tail,
)
from exactstats.computing.significance import (
    AUTO,
    EXACT,
    Procedure,
    significance,
)
from exactstats.computing.subset_sums import (
    Urn,
    log_tail_by_halves,
    simplest,
    urn_of,
)
from exactstats.computing.sum_lists import sums_by_size
from exactstats.computing.tails import (
    UntiedRankSum,
    algorithms_for,
    fraction_by_lists,
    log_urn_tail,
    rank_sum_null,
    score_sum_null,
    signed_sum_null,
    simplified,
)
from exactstats.computing.tilting import tilted_together
from exactstats.core.null_distribution import Rule, exact_pvalue, variance
from exactstats.ranks.normal import log_normal_tail, u_variance
from exactstats.ranks.statistic import doubled_midranks, doubled_u, tie_groups
from exactstats.ranks.ties import tied_counts
from exactstats.ranks.wilcoxon import lower_half
from exactstats.support.basics import TooLargeError

SIDES = [
    ("less", "central"),
    ("greater", "central"),
    ("two-sided", "central"),
    ("two-sided", "distance"),
]
RULES = [Rule(*side, mid_p) for side, mid_p in product(SIDES, (False, True))]
rules = st.sampled_from(RULES)
group_sizes = st.lists(
    st.integers(1, 3) | st.integers(1, 25), min_size=2, max_size=7
).map(np.array)


def rank_urn(sizes, draws):
    return Urn(doubled_midranks(np.array(sizes)), np.array(sizes), draws)


def inverted(urn, k, budget):
    return log_tail_by_inversion((urn,), k, budget)


def condensed(urn, k, budget):
    return log_tail_by_inversion((urn,), k, budget, condensed_transform)


def u_test(sizes, m, twice_u, rule, method=AUTO):
    null = rank_sum_null(sizes, m)
    return significance(null, twice_u, Procedure(rule, method))


def u_pvalue(*question):
    return u_test(*question).p


def u_fraction(sizes, m, twice_u, rule):
    counts = tied_counts(sizes, m)
    return exact_pvalue({twice_u: 0} | counts, twice_u, rule)


def rank_sum_pvalue(sizes, x_counts, rule, method=AUTO):
    m, twice_u = int(x_counts.sum()), doubled_u(sizes, x_counts)
    return u_pvalue(sizes, m, twice_u, rule, method)


def signed_sum_pvalue(scores, repeats, observed, rule):
    null = signed_sum_null(scores, repeats)
    return significance(null, observed, Procedure(rule)).p


def counts_of(urn):
    """Count the sums in integers, one group at a time."""
    states, step = Counter({(0, 0): 1}), urn.draws is not None
    for score, size in zip(urn.scores.tolist(), urn.sizes.tolist()):
        before, states = states, Counter()
        for ((count, total), w), j in product(before.items(), range(size + 1)):
            states[count + step * j, total + j * score] += w * math.comb(
                size, j
            )
    return {t: w for (c, t), w in states.items() if c == (urn.draws or 0)}


def log_tail_of(counts, k):
    favourable = sum(count for value, count in counts.items() if value <= k)
    return math.log(favourable) - math.log(sum(counts.values()))


def deviations_below(sizes, m, z):
    centre = m * (int(sizes.sum()) - m)
    return int(centre - 2 * z * math.sqrt(u_variance(sizes, m)))


def close(expected):
    return pytest.approx(expected, abs=1e-11, rel=1e-13)


@settings(max_examples=40)
@given(group_sizes, st.booleans(), st.data())
def test_every_algorithm_agrees_with_counting(sizes, counted, data):
    draws = data.draw(st.integers(1, int(sizes.sum()) - 1))
    urn = rank_urn(sizes, draws if counted else None)
    counts = counts_of(urn)
    assert urn.support == (min(counts), max(counts))
    k = data.draw(st.integers(min(counts), max(counts) - 1))
    methods = [
        log_tail_by_enumeration,
        inverted,
        condensed,
    ]
    for log_tail in methods + [log_tail_by_halves] * counted:
        assert log_tail(urn, k, Budget()) == close(log_tail_of(counts, k))


@pytest.mark.parametrize("draws", [1, 2, 5, 9])
def test_few_draws_agree_with_counting_or_decline(draws):
    sizes = np.array([90, 1, 40, 7, 131, 2, 66])
    urn, offset = rank_urn(sizes, draws), draws * (draws + 1)
    counts, answered = tied_counts(sizes, draws), 0
    for k in np.linspace(min(counts), max(counts) - 1, 8).astype(int).tolist():
        with suppress(OverBudget):
            found = log_tail_of_few_draws(urn, k + offset, Budget())
            assert found == close(log_tail_of(counts, k))
            answered += 1
    assert answered >= 6


@pytest.mark.parametrize("total, draws", [(47, 20), (65, 26), (199, 99)])
def test_an_even_chance_near_its_zero_keeps_its_digits(total, draws):
    urn = Urn(np.array([0, 1]), np.array([1, total - 1]), draws)
    found = inverted(urn, draws - 1, Budget())
    assert found == close(math.log(draws / total))


def test_a_target_in_a_wide_gap_is_not_trusted_to_inversion():
    urn = Urn(np.array([0, 10**4]), np.array([1, 10**6 - 1]), 1)
    with pytest.raises(OverBudget):
        inverted(urn, 9999, Budget())
    assert log_urn_tail(urn, 9999, Budget()) == close(math.log(1e-6))


@pytest.mark.parametrize("draws", [None, 2500])
@pytest.mark.parametrize("sizes", [[1003, 2100, 37, 1900], [3] + [2] * 2500])
def test_the_coarse_search_misses_no_frequency(sizes, draws):
    urn = rank_urn(sizes, draws)
    k = int(urn.mean) - 100_000
    (variables,) = tilted_together((urn,), k)
    grid = plan_grid([urn], k, [variables])
    assert grid.stride > 1
    every = every_frequency(grid.period)
    strong = least_decay(variables, every, Budget()) <= grid.cutoff
    found = strong_frequencies([variables], grid, Budget())
    assert found.numbers.tolist() == every.numbers[strong].tolist()


@pytest.mark.parametrize(
    "m, n",
    [(1, 9), (12, 7000), (13, 5917), (13, 5918), (100, 100), (100, 101)],
)
def test_untied_tails_on_both_sides_of_each_switch(m, n):
    count = np.cumsum(lower_half(m, n, object))
    for k in 0, 3, m * n // 40, m * n // 4, m * n // 2:
        expected = math.log(count[k]) - math.log(math.comb(m + n, m))
        assert log_untied_tail(m, n, k, Budget()) == close(expected)
        assert log_tail_by_product(m, n, k, Budget()) == close(expected)


@pytest.mark.parametrize("m", [2000, 2001])
@pytest.mark.parametrize("share", [0.49, 0.3, 0.01])
def test_the_untied_series_agree_with_inversion(m, share):
    k = int(share * m * 2100)
    urn = Urn(np.arange(m + 2100), np.ones(m + 2100, dtype=int), m)
    expected = condensed(urn, k + m * (m - 1) // 2, Budget())
    assert log_untied_tail(m, 2100, k, Budget()) == close(expected)


@given(group_sizes, rules, st.data())
def test_pvalues_equal_their_fractions_and_swap(sizes, rule, data):
    x_counts = np.array([data.draw(st.integers(0, t)) for t in sizes.tolist()])
    x_counts[0], x_counts[-1] = max(x_counts[0], 1), x_counts[-1] % sizes[-1]
    m, twice_u = int(x_counts.sum()), doubled_u(sizes, x_counts)
    exact = u_fraction(sizes, m, twice_u, rule)
    assert u_test(sizes, m, twice_u, rule).fraction() == exact
    expected = float(exact)
    found = rank_sum_pvalue(sizes, x_counts, rule)
    assert found.method == "exact" and 0 < found.pvalue <= 1
    assert found.pvalue == pytest.approx(expected, rel=1e-12, abs=0)
    opposite = {"less": "greater", "greater": "less"}
    rule = rule._replace(
        alternative=opposite.get(rule.alternative, "two-sided")
    )
    swapped = rank_sum_pvalue(sizes, sizes - x_counts, rule)
    assert swapped.log_pvalue == close(found.log_pvalue)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("sizes", [[1] * 7, [3, 1, 3]])
def test_small_pvalues_are_rounded_fractions_at_any_value(sizes, rule):
    sizes = np.array(sizes)
    for twice_u in range(-2, 27):
        expected = float(u_fraction(sizes, 3, twice_u, rule))
        assert u_pvalue(sizes, 3, twice_u, rule).pvalue == expected


@settings(max_examples=30)
@given(st.tuples(*[st.integers(1, 30) | st.integers(1, 10**6)] * 4), rules)
def test_two_levels_give_fishers_test(cells, rule):
    a, b, c, d = cells
    found = rank_sum_pvalue(np.array([b + d, a + c]), np.array([b, a]), rule)
    expected = two_by_two_pvalue(a, b, c, d, rule).log_pvalue
    assert found.method == "exact" and found.log_pvalue == close(expected)


INDEX = np.arange(150)


# From R 4.6: wilcox.test(x, y, alternative = "less", exact = TRUE).
@pytest.mark.parametrize(
    "x, y, expected",
    [
        (INDEX**2 % 23, INDEX**3 % 31, 1.223049270477011e-06),
        (7 * INDEX % 5, np.r_[INDEX**2 % 5, [4] * 20], 6.631531405331985e-02),
        (
            np.maximum(37 * INDEX % 101 - 90, 0),
            np.maximum(41 * INDEX % 103 - 80, 0),
            4.947165938282042e-04,
        ),
        (9 * np.arange(8), 13 * np.arange(600) % 150, 1.923067913593825e-03),
        (np.r_[0:400:2], np.r_[41:441:2], 3.692421933612347e-04),
    ],
)
def test_rank_sums_agree_with_r(x, y, expected):
    found = rank_sum_pvalue(*tie_groups(x, y), Rule("less"), EXACT)
    assert found.log_pvalue == close(math.log(expected))


def test_signed_ranks_agree_with_r():
    differences = 29 * np.arange(400) % 61 - 33
    sizes, positive = tie_groups(
        differences[differences > 0], -differences[differences < 0]
    )
    scores = doubled_midranks(sizes)
    found = signed_sum_pvalue(
        scores, sizes, int(scores @ positive), Rule("less")
    )
    assert found.log_pvalue == close(math.log(9.780848019759342e-04))


@given(group_sizes, st.sampled_from([0, 40, 10**6]), rules, st.data())
def test_signed_sums_with_pratt_scores(sizes, zeros, rule, data):
    sizes = np.minimum(sizes, 4)
    urn = Urn(doubled_midranks(sizes) + 2 * zeros, sizes, None)
    counts = counts_of(urn)
    observed = data.draw(st.sampled_from(sorted(counts)))
    found = signed_sum_pvalue(urn.scores, sizes, observed, rule)
    assert found.log_pvalue == close(
        math.log(exact_pvalue(counts, observed, rule))
    )


@pytest.mark.parametrize("rule", RULES)
def test_one_possible_value_gives_one(rule):
    nothing, one = np.array([], dtype=int), np.array([1])
    assert signed_sum_pvalue(nothing, nothing, 0, rule).pvalue == 1
    assert signed_sum_pvalue(0 * one, 5 * one, 0, rule).pvalue == 1
    assert rank_sum_pvalue(9 * one, 4 * one, rule).pvalue == 1
    assert u_test(10**6 * one, 500, 500 * 999_500, rule).fraction() == 1


@pytest.mark.parametrize(
    "sizes",
    [
        np.ones(200_000, dtype=int),
        np.r_[2, np.ones(4996, dtype=int), 2],
        np.array([400_000, 600_000, 1, 999_999]),
    ],
)
def test_complete_separation_has_one_outcome(sizes):
    m = int(sizes.sum()) // 2
    found = u_pvalue(sizes, m, 0, Rule("less"), EXACT)
    expected = 2 * math.lgamma(m + 1) - math.lgamma(2 * m + 1)
    assert found.pvalue == 0
    assert found.log_pvalue == pytest.approx(expected, rel=1e-12)


def test_all_five_thousand_signs_alike():
    ranks = np.arange(1, 5001)
    found = signed_sum_pvalue(ranks, np.ones_like(ranks), 0, Rule())
    assert found.log_pvalue == pytest.approx(-4999 * math.log(2), rel=1e-13)


def test_two_against_a_million_has_a_closed_form():
    # For k <= n, the pairs 0 <= i <= j with i + j <= k number (k + 2)^2 // 4.
    n, k = 10**6, 123_456
    expected = Fraction((k + 2) ** 2 // 4, math.comb(n + 2, 2))
    found = u_pvalue(np.ones(n + 2, int), 2, 2 * k, Rule("less"))
    assert found.log_pvalue == close(math.log(expected))


@pytest.mark.parametrize(
    "sizes, m, tolerance",
    [
        (np.ones(2 * 10**6, dtype=int), 10**6, 1e-9),
        (
            np.r_[np.ones(4999, dtype=int), 2, np.ones(4999, dtype=int)],
            5000,
            1e-5,
        ),
        (np.array([1900, 2103, 2400, 1750, 1847]), 5000, 1e-3),
        (np.ones(10**6 + 20, dtype=int), 20, 1e-2),
        (np.r_[1700, np.ones(60, dtype=int), 1740], 1750, 1e-1),
    ],
)
def test_large_samples_are_exact_and_near_the_saddlepoint(sizes, m, tolerance):
    twice_u = deviations_below(sizes, m, 3) // 2 * 2
    found = u_pvalue(sizes, m, twice_u, Rule("less"), EXACT)
    urn, base, unit = simplest(rank_urn(sizes, m))
    k = (twice_u + m * (m + 1) - base) // unit
    parts = tilted_together((urn,), k, slack=1e-11)
    approximate = log_normal_tail(sum(saddlepoint_scores((urn,), parts)))
    assert found.log_pvalue == pytest.approx(approximate, abs=tolerance)


@pytest.mark.parametrize("z", [-8, -1, -1e-3, 0, 1e-3, 0.02, 1, 8])
def test_the_saddlepoint_is_offered_for_a_smooth_distribution(z):
    sizes = np.arange(30, 90)
    null, twice_u = (
        rank_sum_null(sizes, 1500),
        deviations_below(sizes, 1500, z),
    )
    exact, approximate = (
        significance(each, twice_u, Procedure(Rule("less"))).p
        for each in (null, null.approximation(twice_u))
    )
    assert (exact.method, approximate.method) == ("exact", "saddlepoint")
    assert approximate.log_pvalue == pytest.approx(exact.log_pvalue, abs=1e-5)


@settings(max_examples=40)
@given(group_sizes, st.data())
def test_pieces_agree_with_counting(sizes, data):
    sizes = np.minimum(sizes, data.draw(st.sampled_from([1, 4])))
    sizes[data.draw(st.integers(0, len(sizes) - 1))] = 30
    urn = rank_urn(sizes, data.draw(st.integers(1, int(sizes.sum()) - 1)))
    counts = counts_of(urn)
    k = data.draw(st.integers(min(counts), max(counts) - 1))
    found = log_tail_by_conditioning(log_urn_tail, urn, k, Budget())
    assert found == close(log_tail_of(counts, k))


def test_mostly_zeros_against_a_large_reference_are_exact():
    # The lowest ten that are not zero: any ten or more are as extreme.
    sizes = np.r_[95_000, np.ones(5000, dtype=int)]
    x_counts = np.r_[90, np.ones(10, dtype=int), np.zeros(4990, dtype=int)]
    found = rank_sum_pvalue(sizes, x_counts, Rule("greater"))
    expected = two_by_two_pvalue(10, 90, 4990, 94_910, Rule("greater"))
    assert found.method == "exact"
    assert found.log_pvalue == close(expected.log_pvalue)


@pytest.mark.parametrize(
    "sizes, m",
    [
        (np.r_[[2] * 30, 2000, [2] * 30], 100),
        (np.r_[3000, [3] * 50], 1500),
        (np.arange(30, 90), 3),
    ],
)
def test_a_rough_distribution_is_not_approximated(sizes, m):
    null = rank_sum_null(sizes, m)
    assert null.approximation(deviations_below(sizes, m, 2)) is None


@pytest.mark.parametrize("z", [0.5, 6, 40])
def test_rounding_many_scores_hardly_moves_the_saddlepoint(z):
    sizes = np.random.default_rng(0).integers(1, 3, 110_000)
    urns = (simplest(rank_urn(sizes, 50_000))[0],)
    k = int(urns[0].mean - 2 * z * math.sqrt(u_variance(sizes, 50_000)))
    expected = trusted_log_tail(urns, k)
    assert approximate_log_tail(urns, k) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("size", [10**8, 10**11])
def test_huge_groups_are_nearly_normal(size):
    sizes, m = size * np.array([3, 1, 4, 2, 5]) + np.arange(5) ** 3, 6 * size
    found = u_pvalue(sizes, m, deviations_below(sizes, m, 2), Rule())
    assert found.method == "saddlepoint"
    assert found.pvalue == pytest.approx(math.erfc(2**0.5), rel=1e-3)


def test_refusals_name_the_remedy():
    sizes = np.arange(500, 1500)
    twice_u = deviations_below(sizes, 20, 2)
    with pytest.raises(TooLargeError, match='method="auto"'):
        u_pvalue(sizes, 20, twice_u, Rule(), EXACT)
    with pytest.raises(OverBudget):
        rank_sum_null(sizes, 20).counts(Budget(2e9))
    with pytest.raises(TooLargeError):
        huge = UntiedRankSum(10**10, 10**10)
        significance(huge, 10**20, Procedure(Rule(), EXACT))


@pytest.mark.parametrize(
    "sizes, m",
    [
        (np.array([3, 1, 4]), 3),
        (np.ones(100_000, dtype=int), 30_000),
        (np.r_[5000, np.ones(300, dtype=int)], 200),
    ],
)
def test_a_curve_has_the_right_moments_and_tail(sizes, m):
    x_counts = np.random.default_rng(m).multivariate_hypergeometric(sizes, m)
    values, heights, _ = rank_sum_null(sizes, m).curve(Budget(5e8))
    shares, gaps = heights / heights.sum(), values - m * (sizes.sum() - m)
    expected = 4 * u_variance(sizes, m)
    assert abs(shares @ gaps) < 0.01 * math.sqrt(expected)
    assert shares @ gaps**2 == pytest.approx(expected, rel=0.01)
    tail = rank_sum_pvalue(sizes, x_counts, Rule("greater")).pvalue
    above = values >= doubled_u(sizes, x_counts)
    assert shares @ above == pytest.approx(tail, abs=0.02)


@pytest.mark.parametrize(
    "sizes", [[20, 61, 90, 87, 67, 40, 23, 9, 3], [240] + [1] * 150 + [2] * 5]
)
@pytest.mark.parametrize("z", [0, 2, 9])
def test_the_sharper_bound_drops_only_negligible_points(sizes, z):
    urn = rank_urn(sizes, 200)
    k = deviations_below(urn.sizes, 200, z) + 200 * 201
    (variables,) = tilted_together((urn,), k)
    grid = plan_grid([urn], k, [variables])
    frequencies = strong_frequencies([variables], grid, Budget())
    points = points_for(variables, frequencies, grid.cutoff, Budget())
    screen(variables, points, Budget())
    row, column = (index[::97] for index in (~points.strong).nonzero())
    omegas = points.centres[row] + points.offsets[column]
    assert (
        log_transform(variables, omegas, frequencies.thetas(row)).real.max()
        < -28
    )
    if z == 2:
        expected = log_tail_by_halves(urn, k, Budget())
        assert condensed(urn, k, Budget()) == close(expected)


def random_urn(rng, unit):
    groups = rng.integers(1, 5)
    scores = np.sort(rng.choice(30, groups, replace=False) - 8).astype(object)
    sizes = rng.integers(0, 6, groups)
    draws = None if rng.random() < 0.3 else int(rng.integers(sizes.sum() + 1))
    return Urn(scores * unit + np.arange(groups) % 2, sizes, draws)


@pytest.mark.parametrize("seed", range(48))
def test_totals_over_urns_agree_with_counting(seed):
    rng, rule = np.random.default_rng(seed), RULES[seed % 8]
    unit = 10**30 if seed % 5 == 0 else 2
    urns = [random_urn(rng, unit) for _ in range(1 + seed % 3)]
    counts = Counter({0: 1})
    for urn in urns:
        before, counts = counts, Counter()
        for (s, a), (t, b) in product(before.items(), counts_of(urn).items()):
            counts[s + t] += a * b
    null, observed = (
        score_sum_null(urns),
        sorted(counts)[rng.integers(len(counts))],
    )
    test = significance(null, observed, Procedure(rule))
    exact = exact_pvalue(counts, observed, rule)
    assert (test.fraction(), test.p.pvalue) == (exact, float(exact))
    assert null.variance == pytest.approx(float(variance(counts)))
    assert set(null.draw(50, rng).tolist()) <= set(counts)
    if observed < max(counts):
        assert fraction_by_lists(null, test.region(), Budget()) == exact
        simple, base, unit = simplified(null.urns)
        for algorithm in algorithms_for(
            simple, (observed - null.offset - base) // unit
        ):
            with suppress(OverBudget):
                assert algorithm(Budget()) == close(
                    log_tail_of(counts, observed)
                )


@pytest.mark.parametrize("z", [0, 3, 20])
def test_ten_strata_of_a_hundred_are_exact(z):
    lower = lower_half(50, 50, object)
    one = np.r_[lower, lower[-2::-1]].astype(float) / math.comb(100, 50)
    total = one
    for _ in range(9):
        total = np.convolve(total, one)
    null = score_sum_null([Urn(np.arange(100), np.ones(100, int), 50)] * 10)
    observed = int(null.mean - z * math.sqrt(null.variance))
    found = significance(null, observed, Procedure(Rule("less"))).p
    expected = math.log(total[: observed - null.support[0] + 1].sum())
    assert found.method == "exact" and found.log_pvalue == close(expected)


@pytest.mark.parametrize(
    "sizes, m",
    [
        (np.r_[700_000, np.full(1000, 300)], 20),
        (np.array([3, 1, 4]) * 10**10, 2 * 10**10),
        (np.full(20_000, 2), 15_000),
    ],
)
def test_random_sums_have_the_right_moments(sizes, m):
    null = rank_sum_null(sizes, m)
    drawn = null.draw(2000, np.random.default_rng(0)) - null.mean
    z = drawn.astype(float) / math.sqrt(null.variance)
    assert abs(z.mean()) < 0.09 and abs(z.std() - 1) < 0.07


def test_random_sums_make_up_the_draws():
    urn = Urn(np.ones(4, np.int64), np.array([0, 5, 10**12, 1]), 10**9)
    draws = np.array([0, 1, 10**9, 10**12 + 6])
    sums = Sampler(urn).sums(draws, np.random.default_rng(0))
    assert sums.tolist() == draws.tolist()


@given(
    st.lists(st.integers(-9, 9), min_size=1, max_size=8),
    st.sampled_from([1, 10**30]),
    st.integers(1, 8),
)
def test_sums_by_size_agree_with_listing(items, unit, most):
    items, most = [unit * item for item in items], min(most, len(items))
    urn = urn_of(np.array(items, object), None, most)
    lists = sums_by_size(urn, Budget())
    assert len(lists) == most + 1
    for size, listing in enumerate(lists):
        expected = Counter(map(sum, combinations(items, size)))
        assert dict(zip(*listing)) == expected


@pytest.mark.parametrize("zeros", [0, 200, 400])
def test_the_bulk_of_very_long_scores_has_the_right_moments(zeros):
    unit, total = 10**zeros, 20_000
    scores = np.arange(total).astype(object) * unit
    urn = urn_of(scores, None, total // 2)
    draws = np.full(500, urn.draws, np.int64)
    sums = Sampler(urn).sums(draws, np.random.default_rng(0))
    excess = np.array([(s - int(urn.mean)) / unit for s in sums.tolist()])
    z = excess / math.sqrt(urn.draws**2 * (total + 1) / 12)
    assert abs(z.mean()) < 0.15 and abs(z.std() - 1) < 0.12


def test_the_subsets_of_sixty_one_items_are_counted_in_short_integers():
    urn = Urn(np.arange(61), np.ones(61, np.int64), 61)
    lists = sums_by_size(urn, Budget(5e7))
    totals = [int(listing.counts.sum()) for listing in lists]
    assert totals == [math.comb(61, size) for size in range(62)]
