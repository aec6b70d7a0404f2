"""The exact methods for r×c tables, against listing and one another."""

import math
from fractions import Fraction

import numpy as np
import pytest
import scipy.stats
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from exactstats.computing import halves
from exactstats.computing.budget import SECOND, Budget, OverBudget
from exactstats.computing.distributions import pvalue_of_log
from exactstats.computing.large_tables import TableDistribution
from exactstats.computing.network import (
    BoundedColumns,
    compact_table,
    neg_log_prob_of,
)
from exactstats.computing.significance import (
    AUTO,
    EXACT,
    Procedure,
    Significance,
    significance,
)
from exactstats.core.null_distribution import Rule
from exactstats.support.basics import TooLargeError
from exactstats.tables.enumeration import (
    fisher_pvalue,
    margins,
    multinomial,
    table_probability,
    tables_with_margins,
)

JOB = np.array([[1, 3, 10, 6], [2, 3, 10, 7], [1, 6, 14, 12], [0, 1, 9, 11]])


def tables(*shapes, most):
    cells = st.integers(0, most)
    return arrays(
        np.int64, st.sampled_from(shapes), elements=cells, fill=st.nothing()
    )


LISTABLE = tables((2, 3), (2, 5), (3, 3), (4, 2), (1, 3), most=3)
MODERATE = tables((2, 9), (3, 5), (4, 4), most=2) | tables((2, 4), most=14)


def listed(table, mid_p=False):
    return fisher_pvalue(table, Rule("two-sided", "probability", mid_p))


def procedure(mid_p, method):
    return Procedure(Rule("two-sided", "probability", mid_p), method)


def network_pvalue(table, mid_p=False, method=EXACT):
    null = TableDistribution(table)
    return significance(null, null.observed, procedure(mid_p, method)).p


def network_fraction(table, mid_p=False):
    null, rule = TableDistribution(table), procedure(mid_p, EXACT).rule
    return Significance(pvalue_of_log(0), rule, null, null.observed).fraction()


def halves_pvalue(table, mid_p, budget=None):
    problem = TableDistribution(table).problem
    return pvalue_of_log(
        halves.log_halves_pvalue(problem, mid_p, budget or Budget())
    )


def assert_equals(result, fraction):
    exact = math.log(fraction.numerator) - math.log(fraction.denominator)
    assert result.log_pvalue == pytest.approx(exact, rel=1e-13, abs=2e-11)
    assert result.pvalue == pytest.approx(float(fraction), rel=1e-10, abs=0)


@given(LISTABLE, st.booleans())
def test_network_equals_listing(table, mid_p):
    exact = listed(table, mid_p)
    assert network_fraction(table, mid_p) == exact
    assert_equals(network_pvalue(table, mid_p), exact)


@given(LISTABLE | MODERATE, st.booleans())
def test_halves_equal_the_integer_network(table, mid_p):
    compact = compact_table(table)
    assume(len(compact) > 1)
    exact = network_fraction(table, mid_p)
    assert_equals(halves_pvalue(compact, mid_p), exact)


@settings(max_examples=25)
@given(MODERATE, st.randoms(use_true_random=False))
def test_transposing_and_reordering_change_nothing(table, random):
    order = random.sample(range(len(table)), len(table))
    moved = network_pvalue(table[order, ::-1].T).pvalue
    assert 0 < moved <= 1
    assert moved == pytest.approx(network_pvalue(table).pvalue, rel=1e-12)


@given(LISTABLE)
def test_bounds_enclose_every_table(table):
    table = compact_table(table)
    assume(len(table) > 1)
    rows, columns = margins(table.tolist())
    bounds = BoundedColumns.of(table)
    chances = list(map(table_probability, tables_with_margins(rows, columns)))
    assert bounds.least(np.array(rows)) <= 1e-12 - math.log(max(chances))
    assert bounds.most(np.array(rows)) >= -math.log(min(chances)) - 1e-12


@given(LISTABLE, st.sampled_from([1, 100]))
def test_log_probability_equals_the_fraction(table, multiple):
    exact = table_probability((multiple * table).tolist())
    wanted = math.log(exact.denominator) - math.log(exact.numerator)
    found = neg_log_prob_of(multiple * table)
    assert found == pytest.approx(wanted, rel=1e-13, abs=1e-12)


@pytest.mark.parametrize("mid_p", [False, True])
@pytest.mark.parametrize(
    "table",
    [
        [[1, 1, 1, 2], [116141684946, 11587973, 50714896977529032, 5373]],
        [[2, 0, 1], [1, 3, 0], [10**12, 10**12, 10**12 + 1]],
        [[3, 1, 0, 0], [10**9, 10**9, 10**9, 3]],
    ],
)
def test_rare_events_in_huge_populations(table, mid_p):
    exact, compact = listed(table, mid_p), compact_table(np.array(table))
    assert network_fraction(compact, mid_p) == exact
    assert_equals(halves_pvalue(compact, mid_p), exact)


def balanced_pvalue(size, shifts, mid_p):
    """Sum the likelier tables of a 2×3 with equal margins, in integers."""
    span = 2 * max(map(abs, shifts))
    # Binomial coefficients (2 size, size + d), over a common factor.
    weight = {
        d: math.perm(size, abs(d))
        * math.perm(size + 2 * span, 2 * span - abs(d))
        for d in range(-2 * span, 2 * span + 1)
    }
    observed = math.prod(weight[d] for d in shifts)
    near = range(-span, span + 1)
    ways = [weight[a] * weight[b] * weight[a + b] for a in near for b in near]
    likelier = sum(w for w in ways if w > observed)
    likelier += Fraction(ways.count(observed) * observed * mid_p, 2)
    mode = Fraction(
        math.comb(2 * size, size) ** 3, math.comb(6 * size, 3 * size)
    )
    return 1 - mode * likelier / weight[0] ** 3


@pytest.mark.parametrize("mid_p", [False, True])
@pytest.mark.parametrize("shifts", [(7, -7, 0), (3, 5, -8)])
def test_probabilities_that_agree_to_sixteen_digits(shifts, mid_p):
    table = 8000 + np.outer([1, -1], shifts)
    exact = balanced_pvalue(8000, shifts, mid_p)
    assert_equals(network_pvalue(table, mid_p), exact)


@pytest.mark.parametrize(
    "table",
    [
        [[3, 1, 0, 4, 2, 2, 5], [1, 4, 4, 0, 2, 3, 1]],
        [[3, 1, 0, 4, 2], [1, 4, 2, 0, 2], [0, 2, 3, 1, 1]],
    ],
)
def test_a_wide_gap_changes_nothing(table, monkeypatch):
    # Many unequal tables are then close, and must be recovered and compared.
    monkeypatch.setattr(halves, "rounding_gap", lambda *_: 0.3)
    compact = compact_table(np.array(table))
    exact = network_fraction(compact, mid_p=True)
    assert_equals(halves_pvalue(compact, mid_p=True), exact)


def test_integers_where_a_tolerance_fails():
    # From integer arithmetic; R's fisher.test gives 0.1062769925.
    table = [
        [31, 22, 40, 18, 25, 30, 12, 27],
        [20, 30, 28, 25, 19, 41, 20, 22],
    ]
    p = network_pvalue(np.array(table)).pvalue
    assert p == pytest.approx(0.10627683698779837, rel=1e-12)


def test_far_tail_agrees_with_r():
    table = np.array([[120, 10, 5], [8, 110, 12], [6, 9, 130]])
    p = network_pvalue(table).pvalue
    assert p == pytest.approx(1.19482526831e-114, rel=1e-9, abs=0)


@pytest.mark.parametrize(("size", "count"), [(3, 300), (4, 150)])
def test_complete_separation_below_the_range_of_a_float(size, count):
    # Only the orders of the rows have a single way.
    exact = Fraction(math.factorial(size), multinomial([count] * size))
    assert_equals(network_pvalue(count * np.eye(size, dtype=int)), exact)


def test_many_columns_match_a_sum_over_split_pairs():
    # 150 columns of two subjects; ways are 2**(split pairs).
    table = np.array([[1] * 60 + [2, 0] * 45, [1] * 60 + [0, 2] * 45])
    counted = sum(
        2**split * multinomial([split, 75 - split // 2, 75 - split // 2])
        for split in range(0, 61, 2)
    )
    exact = Fraction(counted, math.comb(300, 150))
    assert_equals(network_pvalue(table), exact)


def test_more_columns_than_python_can_recurse_through():
    # Two events, among 1,000 single subjects and 10 pairs. A table has one
    # way unless it splits a pair.
    table = np.array([[1, 1] + [0] * 1008, [0, 0] + [1] * 998 + [2] * 10])
    exact = Fraction(math.comb(1000, 2) + 10, math.comb(1020, 2))
    assert_equals(network_pvalue(table), exact)
    assert_equals(halves_pvalue(table, False), exact)


def test_a_few_large_columns_among_many_small_ones():
    # From R 4.6's fisher.test, with a workspace of 2e7.
    table = [
        [3, 0, 1, 0, 0, 2, 0, 0, 0],
        [1, 5, 0, 3, 0, 0, 2, 0, 0],
        [9, 0, 0, 0, 3, 0, 0, 0, 1],
        [10, 9, 7, 2, 1, 1, 0, 2, 0],
    ]
    p = network_pvalue(np.array(table)).pvalue
    assert p == pytest.approx(8.13643277956e-05, rel=1e-8)


def test_empty_rows_and_columns_are_ignored():
    padded = np.insert(np.insert(JOB, 2, 0, axis=0), 0, 0, axis=1)
    assert network_pvalue(padded) == network_pvalue(JOB)


@pytest.mark.parametrize("table", [[[0, 0, 0]] * 3, [[0, 0, 0], [4, 5, 6]]])
def test_a_single_possible_table_gives_one(table):
    assert network_pvalue(np.array(table), mid_p=True).pvalue == 1
    assert network_fraction(np.array(table), mid_p=True) == 1


@pytest.mark.parametrize("limit", [math.inf, SECOND / 10])
def test_batches_add_up(monkeypatch, limit):
    sizes, run_batch = [], halves.run_batch

    def recorded(first, batch, budget):
        sizes.append(len(batch))
        return run_batch(first, batch, budget)

    monkeypatch.setattr(halves, "run_batch", recorded)
    monkeypatch.setattr(halves, "ATTEMPT_WORK", 3_400_000)
    monkeypatch.setattr(halves, "MOST_ENTRIES", 20_000)
    monkeypatch.setattr("exactstats.computing.budget.MOST_ENTRIES", 20_000)
    # Agresti's job satisfaction table, in exact integers.
    expected = 1891897544909270831780312 / 2417189153285216140078999
    found = halves_pvalue(compact_table(JOB), False, Budget(limit))
    assert found.pvalue == pytest.approx(expected, rel=1e-12)
    assert len(sizes) > 2


def test_the_pilot_stops_a_job_that_would_overrun_its_budget():
    table = np.array([[119, 18, 242, 43], [62, 15, 486, 69], [30, 28, 40, 46]])
    budget = Budget(5 * SECOND)
    with pytest.raises(OverBudget):
        TableDistribution(table).log_pvalue(False, budget)
    assert budget.spent < 1.5 * SECOND


def test_cells_of_a_million_are_within_reach():
    # Every cell is its expected count, so no table is likelier.
    found = network_pvalue(np.full((2, 3), 1_010_000), method=AUTO)
    assert found.method == "exact"
    assert found.pvalue == pytest.approx(1, rel=1e-10)


def test_a_table_out_of_reach_is_simulated():
    # A public table on which R's FEXACT fails; 0.1995 is by simulation.
    table = [
        [14, 22, 18, 23, 17, 17, 14, 16, 17, 16, 11, 18, 9, 0],
        [9, 16, 12, 9, 17, 17, 11, 20, 16, 24, 15, 14, 18, 1],
        [21, 17, 16, 9, 9, 16, 14, 18, 20, 11, 15, 12, 11, 0],
    ]
    p = network_pvalue(np.array(table), method=AUTO)
    assert p.method == "monte-carlo"
    assert p.pvalue == pytest.approx(0.1995, abs=0.006)


@pytest.mark.parametrize("shape", [(7, 7), (2, 20_000), (200, 200)])
def test_tables_out_of_reach_are_refused(shape):
    table = scipy.stats.poisson(30).rvs(shape, random_state=1)
    with pytest.raises(TooLargeError, match="auto"):
        network_pvalue(table)


def test_long_fractions_are_refused():
    assert network_fraction(10**5 * JOB) is None
