"""Floating-point p-values against whole numbers and 60-digit arithmetic."""

import decimal
import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactstats as es
from exactstats.computing import large_counts
from exactstats.computing.binomial import Binomial, binomial_significance
from exactstats.computing.budget import Budget
from exactstats.computing.distributions import pvalue_of
from exactstats.computing.large_counts import (
    compare_exactly,
    log_cell_probability,
    rounding_margin,
)
from exactstats.computing.log_concave import (
    FEW_BITS,
    SMALL_TOTAL,
    Hypergeometric,
    log_tail,
    smallest_margin,
    two_by_two_pvalue,
)
from exactstats.core.null_distribution import Rule, exact_pvalue
from exactstats.interface.options import RULES
from exactstats.support.basics import TooLargeError
from exactstats.tables.binomial import binomial_counts
from exactstats.tables.enumeration import PROBABILITY_RULE
from exactstats.tables.hypergeometric import cell_counts, slide

rules = st.sampled_from(list(RULES.values()))
any_size = st.integers(0, 14).flatmap(lambda e: st.integers(0, 2 * 10**e))


def precise_log(a, b, c, d):
    """Return log P by the factorial form, with SymPy's log-gamma."""

    def logs(*sizes):
        return sum(sympy.loggamma(sympy.Float(n + 1, 60)) for n in sizes)

    return logs(a + b, c + d, a + c, b + d) - logs(a + b + c + d, a, b, c, d)


def floating_pvalue(a, b, c, d, rule):
    return pvalue_of(Hypergeometric(a, b, c, d), a, rule, Budget())


def two_by_two_fraction(a, b, c, d, rule):
    return es.fisher_exact([[a, b], [c, d]], **rule._asdict()).fraction


def far_tail(*cells):
    counted, in_full = Hypergeometric(*cells).opposite(cells[0])
    return counted.high - cells[0], in_full.high > counted.high


def assert_matches_definition(method, cells, rule):
    exact = exact_pvalue(cell_counts(*cells), cells[0], rule)
    expected = math.log(exact.numerator) - math.log(exact.denominator)
    found = method(*cells, rule)
    assert found.log_pvalue == pytest.approx(expected, rel=1e-13, abs=1e-11)
    assert math.isclose(found.pvalue, exact, rel_tol=1e-11, abs_tol=1e-307)
    assert 0 <= found.pvalue <= 1


@given(st.tuples(any_size, any_size, any_size, any_size))
def test_log_probability_is_well_inside_its_rounding_margin(cells):
    expected = float(precise_log(*cells))
    as_arrays = np.array([cells, (1, 2, 3, 4)]).T
    for found in (
        log_cell_probability(*cells),
        log_cell_probability(*as_arrays)[0],
    ):
        assert abs(found - expected) < rounding_margin(expected) / 20


@given(st.integers(2, 14), st.floats(-38, 38))
def test_log_probability_near_the_mean_of_a_huge_table(power, z):
    n = 10**power
    cells = slide(n, 2 * n + 1, 2 * n, 4 * n + 7, int(z * math.sqrt(n / 20)))
    assert abs(log_cell_probability(*cells) - precise_log(*cells)) < 1e-12


def test_floats_match_the_definition_on_every_tiny_table():
    for cells in product(range(4), repeat=4):
        if smallest_margin(*cells):
            for rule in RULES.values():
                assert_matches_definition(floating_pvalue, cells, rule)


@given(st.tuples(*[st.integers(1, 700)] * 4), rules)
def test_floats_match_the_definition(cells, rule):
    assert_matches_definition(floating_pvalue, cells, rule)


@given(st.integers(0, 80), st.integers(1, 80), any_size, any_size, rules)
def test_lopsided_tables_match_the_definition(a, b, c, d, rule):
    assert_matches_definition(two_by_two_pvalue, (a, b, c, d), rule)
    assert_matches_definition(two_by_two_pvalue, (d, b, c, a), rule)


@pytest.mark.parametrize("past", [0, 1])
@pytest.mark.parametrize("rule", RULES.values())
def test_both_sides_of_each_switch(past, rule):
    by_total = 90, 110, 104, SMALL_TOTAL - 304 + past
    by_bits = 1, 3, 500, 3357 + past
    assert (Hypergeometric(*by_bits).bits > FEW_BITS) == past
    for cells in by_total, by_bits, (10, 30 + past, 500, 700):
        assert_matches_definition(two_by_two_pvalue, cells, rule)


@pytest.mark.parametrize(
    "cells",
    [
        (594, 668, 58, 56),  # A likelier table lies within R's tolerance.
        (621, 639, 674, 683),
        (538, 514, 501, 473),
        (299, 300, 300, 299),  # Twin modes.
        (480, 520, 520, 480),  # A mirror image.
        (149, 450, 200, 599),  # Twin modes without symmetry.
    ],
)
@pytest.mark.parametrize("mid_p", [False, True])
def test_ties_and_near_ties(cells, mid_p):
    rule = PROBABILITY_RULE._replace(mid_p=mid_p)
    assert_matches_definition(two_by_two_pvalue, cells, rule)


@pytest.mark.parametrize("n", [10**6, 25 * 10**10, 2 * 10**14])
@pytest.mark.parametrize("k", [3, 900, 500_000])
@pytest.mark.parametrize("nudge", [(2, 0, 0, 0), (0, 2, 0, 0), (3, 0, 1, 0)])
def test_far_tail_starts_where_sixty_digits_say(n, k, nudge):
    cells = tuple(x + y for x, y in zip((n - k, n + k, n + k, n - k), nudge))
    steps, tied = far_tail(*cells)
    level = precise_log(*cells)
    assert not tied
    assert precise_log(*slide(*cells, steps)) < level
    assert precise_log(*slide(*cells, steps - 1)) > level


def test_a_mirror_image_ties_at_any_size():
    n, k = 2 * 10**11, 10**11
    assert far_tail(n - k, n + k, n + k, n - k) == (2 * k, True)


@given(st.integers(250, 1500), st.integers(0, 40))
def test_long_comparisons_match_whole_numbers(steps, extra):
    cells = 100, 2000, 1900 + extra, 700
    counts = cell_counts(*cells)
    difference = counts[100 + steps] - counts[100]
    # The caller's decimal settings must not reach the comparison.
    with decimal.localcontext(prec=2, traps=[decimal.Inexact]):
        sign = compare_exactly(slide(*cells, steps), cells)
    assert sign == (difference > 0) - (difference < 0)


def test_a_tail_of_millions_of_terms():
    # By symmetry the tail below the centre is (1 - P(centre)) / 2.
    centre = (25 * 10**10,) * 4
    expected = math.log((1 - float(sympy.exp(precise_log(*centre)))) / 2)
    for side in -1, 1:
        found = log_tail(Hypergeometric(*centre), centre[0] + side, side)
        assert abs(found - expected) < 1e-12


def test_complete_separation_of_a_million_million():
    n = 5 * 10**11
    expected = float(precise_log(n, 0, 0, n)) + math.log(2)
    found = two_by_two_pvalue(n, 0, 0, n, PROBABILITY_RULE)
    assert found.pvalue == 0
    assert found.log_pvalue == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize("cells", [(0, 0, 0, 0), (0, 0, 10**17, 10**18)])
def test_an_empty_margin_gives_one(cells):
    for rule in RULES.values():
        assert two_by_two_pvalue(*cells, rule)[:2] == (1, 0)
        assert two_by_two_fraction(*cells, rule) == 1


def test_a_tiny_margin_has_a_fraction_at_any_total():
    # Both of two subjects land in a group of r: r(r - 1) / (N(N - 1)).
    r, total = 10**17, 10**18
    found = two_by_two_fraction(2, r - 2, 0, total - r, Rule("greater"))
    assert found == Fraction(r * (r - 1), total * (total - 1))


def test_refusals_name_the_remedy():
    with pytest.raises(TooLargeError, match="log_pvalue"):
        two_by_two_fraction(99_000, *[10**5] * 3, PROBABILITY_RULE)


@pytest.mark.parametrize("d", [10**15 - 150, 10**15, 9 * 10**18])
def test_no_total_is_too_large(d):
    assert_matches_definition(
        two_by_two_pvalue, (50, 50, 50, d), PROBABILITY_RULE
    )


@pytest.mark.parametrize("z", [0.3, 2, 30])
def test_a_vast_skewed_table_has_a_normal_tail(z):
    n = 7 * 10**17  # Skewness changes the tail by about z**3 / 1e10.
    spread = math.sqrt(n * 4 / 9)
    cells = slide(n, 2 * n, 2 * n, 4 * n, round(z * spread))
    found = two_by_two_pvalue(*cells, PROBABILITY_RULE).pvalue
    assert found == pytest.approx(math.erfc(z / math.sqrt(2)), rel=1e-6)


@pytest.mark.parametrize("z", [0, 1, 4, 9, 40])
def test_the_integral_is_the_sum_where_it_takes_over(z):
    null = Binomial(10**8, Fraction(3, 10))
    k = int(null.mean) + round(z * math.sqrt(null.variance))
    terms = null.walk(k, 1).ratios(80_000).cumprod()
    wanted = null.log_point(k) + math.log1p(terms.sum())
    assert log_tail(null, k, 1) == pytest.approx(wanted, abs=2e-11)


@given(
    st.integers(0, 400),
    st.integers(0, 400),
    st.sampled_from(["1/2", "1/3", "0.15", "0.999", "1e-30"]),
    rules,
)
def test_binomial_tests_match_the_definition(k, rest, p, rule):
    exact = exact_pvalue(binomial_counts(k + rest, Fraction(p)), k, rule)
    test = binomial_significance(k, k + rest, rule, Fraction(p))
    wanted = math.log(exact.numerator) - math.log(exact.denominator)
    assert test.p.log_pvalue == pytest.approx(wanted, rel=1e-13, abs=2e-11)
    assert test.fraction() == exact


@pytest.mark.parametrize("k", [0, 1, 5, 10**6, 10**17, 10**18 - 10**9])
def test_a_binomial_probability_among_vast_numbers(k):
    n = 2 * 10**18
    top, *rest = (
        sympy.loggamma(sympy.Float(x + 1, 60)) for x in (n, k, n - k)
    )
    wanted = top - sum(rest) - n * sympy.log(sympy.Float(2, 60))
    assert Binomial(n).log_point(k) == pytest.approx(float(wanted), rel=1e-13)


def test_a_tie_that_logarithms_cannot_settle(monkeypatch):
    # No real table is known to get this far, so the limits are lowered.
    twins = (2, 3, 0, 2), (1, 4, 1, 1)  # 2! 3! 0! 2! = 1! 4! 1! 1!
    monkeypatch.setattr(large_counts, "FEW_FACTORS", 0)
    assert compare_exactly(*twins) == 0
    monkeypatch.setattr(large_counts, "MOST_FACTORS", 0)
    with pytest.raises(TooLargeError, match="agree to 33 digits"):
        compare_exactly(*twins)


def test_the_fraction_of_every_small_table_matches_the_definition():
    for cells, rule in product(product(range(4), repeat=4), RULES.values()):
        wanted = exact_pvalue(cell_counts(*cells), cells[0], rule)
        assert two_by_two_fraction(*cells, rule) == wanted


def test_half_of_a_symmetric_distribution_has_a_fraction_at_any_size():
    n, half = 10**9, Fraction(1, 2)
    assert two_by_two_fraction(n, n + 1, n + 1, n, Rule("less")) == half
    assert (
        two_by_two_fraction(n + 1, n, 2 * n, 2 * n + 1, Rule("greater"))
        == half
    )
    assert two_by_two_fraction(n, n, n, n, Rule("less", mid_p=True)) == half
