"""Random tables and simulated p-values, against the exact distribution."""

import math
from collections import Counter

import numpy as np
import pytest
import scipy.stats

from exactstats.computing.budget import SECOND, Budget
from exactstats.computing.large_tables import TableDistribution
from exactstats.computing.random_tables import draw_cells, draw_tables
from exactstats.computing.significance import (
    MONTE_CARLO,
    Procedure,
    significance,
)
from exactstats.computing.simulation import simulate
from exactstats.core.null_distribution import Rule
from exactstats.tables.enumeration import (
    fisher_pvalue,
    margins,
    table_probability,
    tables_with_margins,
)

OINTMENTS = np.array([[4, 2, 0], [1, 3, 2], [0, 1, 5]])


def random_tables(table, draws, rng):
    return draw_tables(table.sum(axis=1), table.sum(axis=0), draws, rng)


def as_tuples(stack):
    return [tuple(map(tuple, t)) for t in np.moveaxis(stack, -1, 0).tolist()]


@pytest.mark.parametrize(
    "table",
    [
        [[2, 1, 0], [0, 1, 1], [1, 0, 2]],
        [[2, 1, 1], [10**12, 2 * 10**12, 3 * 10**12]],
        [[2 * 10**18, 10**18], [1, 2], [1, 0]],
    ],
)
def test_random_tables_follow_the_null_distribution(table):
    stack = random_tables(np.array(table), 8000, np.random.default_rng(1))
    drawn = Counter(as_tuples(stack))
    every = list(tables_with_margins(*margins(table)))
    assert set(drawn) <= set(every)
    expected = [8000 * float(table_probability(t)) for t in every]
    fit = scipy.stats.chisquare([drawn[t] for t in every], expected)
    assert fit.pvalue > 0.001


def test_huge_cells_are_normal_with_the_hypergeometric_variance():
    good, bad, sample = (np.full(4000, n * 10**12) for n in (1, 3, 2))
    drawn = draw_cells(good, bad, sample, np.random.default_rng(2))
    scores = (drawn - 5 * 10**11) / math.sqrt(2e12 * (3 / 16) / 2)
    assert scipy.stats.kstest(scores, "norm").pvalue > 0.001


def simulated(table, seed=0, mid_p=False):
    null, rule = (
        TableDistribution(table),
        Rule("two-sided", "probability", mid_p),
    )
    return significance(
        null, null.observed, Procedure(rule, MONTE_CARLO, seed)
    ).p


def test_no_binomial_probability_is_too_small_for_an_older_numpy():
    class Watched(np.random.Generator):
        def binomial(self, n, p):
            shares.append(p.min())
            return super().binomial(n, p)

    shares, table = [], np.array([[2 * 10**18, 10**18], [1, 2], [1, 0]])
    random_tables(table, 100, Watched(np.random.PCG64(0)))
    assert min(shares) > 1e-6


@pytest.mark.parametrize(
    "table",
    [
        OINTMENTS,
        [[2, 2, 0], [10**17, 10**17 + 1, 10**17]],
        [[1, 0], [4, 1], [10**15, 10**15]],
    ],
)
def test_ties_are_counted_as_in_exact_arithmetic(table):
    null = TableDistribution(np.array(table))
    stack = random_tables(null.table, 2000, np.random.default_rng(3))
    observed = table_probability(null.table.tolist())
    chances = map(table_probability, as_tuples(stack))
    signs = [(p < observed) - (p > observed) for p in chances]
    assert set(signs) == {-1, 0, 1}
    values = null.draw(2000, np.random.default_rng(3))
    assert np.sign(values - null.observed).tolist() == signs


SPARSE = np.array([[2, 0, 0, 0], [0, 2, 0, 0], [0, 0, 1, 1], [0, 1, 0, 1]])


@pytest.mark.parametrize("mid_p", [False, True])
@pytest.mark.parametrize("table", [OINTMENTS, SPARSE])
def test_estimate_is_within_its_error_of_the_exact_value(table, mid_p):
    exact = fisher_pvalue(table, Rule("two-sided", "probability", mid_p))
    p = simulated(table, 4, mid_p)
    assert p.method == "monte-carlo"
    assert abs(p.pvalue - exact) < 4 * p.standard_error
    if not mid_p:
        error = math.sqrt(exact * (1 - exact) / 1e5)
        assert p.standard_error == pytest.approx(error, 0.1)


def test_huge_tables_agree_with_pearson():
    table = 10**17 + 10**8 * np.array([[5, -5, 0], [-2, 0, 2], [-3, 5, -2]])
    null = TableDistribution(table)
    values = null.draw(10_000, np.random.default_rng(1))
    wanted = scipy.stats.chi2.sf(9.6, 4)
    assert np.mean(values >= null.observed) == pytest.approx(wanted, abs=0.008)


def test_a_small_cell_beside_huge_ones():
    table = np.array([[1, 10**17, 10**17], [10**17, 10**17, 10**17]])
    null = TableDistribution(table)
    # Stirling's formula: S is the sum of n log(n / e), to 15 digits.
    wanted = 1e17 * (math.log(5 / 3) + 2 * math.log(5 / 4 * 5 / 6))
    assert null.observed == pytest.approx(wanted, rel=1e-12)
    assert null.draw(100, np.random.default_rng(1)).max() < null.observed


def test_a_seed_gives_the_same_answer():
    null = TableDistribution(OINTMENTS)
    one, same, other = (
        simulate(null, null.observed, seed, work=1e7).weights.tolist()
        for seed in (5, 5, 6)
    )
    assert one == same != other


def test_never_zero_and_never_free_of_error():
    apart, level = (
        simulated(40 * np.eye(3, dtype=int)),
        simulated(np.full((3, 3), 40)),
    )
    assert apart.pvalue == 1 / 100_001
    assert apart.standard_error > 0
    assert apart.log_bound == pytest.approx(math.log(1e-4))
    assert level.pvalue == 1


def test_a_single_possible_table_gives_one():
    table = np.array([[0, 0, 0], [1, 2, 3]])
    assert simulated(table, mid_p=True).pvalue == 1
    assert TableDistribution(table).curve(Budget()).heights.tolist() == [1]


@pytest.mark.parametrize(
    ("table", "expected", "tolerance"),
    [
        (OINTMENTS, float(fisher_pvalue(OINTMENTS)), 1e-12),
        # Agresti's job satisfaction table; p from R's fisher.test.
        (
            [[1, 3, 10, 6], [2, 3, 10, 7], [1, 6, 14, 12], [0, 1, 9, 11]],
            0.7827,
            0.012,
        ),
    ],
)
def test_the_curve_holds_the_pvalue(table, expected, tolerance):
    null = TableDistribution(np.array(table))
    values, heights, _ = null.curve(Budget(SECOND / 50))
    assert np.all(np.diff(values) > 0)
    assert heights.sum() == pytest.approx(1)
    shaded = heights[values >= null.observed].sum()
    assert shaded == pytest.approx(expected, abs=tolerance)
