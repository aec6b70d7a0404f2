import math
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import contingency

import exactstats as es
from exactstats.computing import tilted_intervals
from exactstats.computing.log_concave import Hypergeometric
from exactstats.computing.significance import Procedure, significance
from exactstats.computing.tilted_intervals import odds_interval
from exactstats.core.null_distribution import Rule, exact_pvalue
from exactstats.tables.hypergeometric import cell_range, slide
from exactstats.tables.odds_ratio import noncentral_counts

ALPHA = Fraction(1, 20)
LIKELY = Rule(two_sided="probability")
PLAIN_RULES = [
    LIKELY,
    Rule(two_sided="distance"),
    Rule(two_sided="central"),
    Rule("less"),
    Rule("greater"),
]
RULES = PLAIN_RULES + [rule._replace(mid_p=True) for rule in PLAIN_RULES]
HOSPITAL, HOLED = (40, 13, 26, 21), (7, 30, 255, 464)


def odds_ratio_interval(a, b, c, d, alpha, rule):
    test = significance(Hypergeometric(a, b, c, d), a, Procedure(rule))
    return odds_interval(test, alpha)


def pvalue_at(odds_ratio, cells, rule):
    counts = noncentral_counts(cells, Fraction(odds_ratio))
    return exact_pvalue(counts, cells[0], rule)


@pytest.mark.parametrize(
    ("cells", "ends"),
    [  # R: exact2x2(x, tsmethod = "minlike", tol = 1e-10)
        (HOSPITAL, (1.002776841, 6.180411262)),
        (HOLED, (0.177257008, 1.013828237)),
        ((6, 12, 12, 5), (0.043552203, 0.917017672)),
        ((4, 0, 0, 4), (1.917452553, math.inf)),
        ((0, 9, 5, 3), (0, 0.490993912)),
        ((260, 240, 230, 270), (0.989031846, 1.632801299)),
    ],
)
def test_probability_rule_is_exact2x2s(cells, ends):
    found = odds_ratio_interval(*cells, ALPHA, LIKELY)
    assert tuple(found) == pytest.approx(ends, abs=2e-9)


@pytest.mark.parametrize(
    ("cells", "alternative", "ends"),
    [  # R: exact2x2(x, midp = TRUE), whose root finder keeps 3 or 4 digits
        (HOSPITAL, "two-sided", (1.053206303, 5.897611077)),
        (HOLED, "two-sided", (0.1707116163, 0.948095537)),
        ((4, 0, 0, 4), "two-sided", (2.003768058, math.inf)),
        (HOSPITAL, "greater", (1.205112079, math.inf)),
    ],
)
def test_mid_p_is_exact2x2s(cells, alternative, ends):
    found = odds_ratio_interval(*cells, ALPHA, Rule(alternative, mid_p=True))
    assert tuple(found) == pytest.approx(ends, rel=1e-3)


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
@pytest.mark.parametrize("cells", [HOSPITAL, (260, 240, 230, 270)])
def test_central_and_one_sided_are_scipys(cells, alternative):
    peer = contingency.odds_ratio([cells[:2], cells[2:]])
    wanted = tuple(peer.confidence_interval(0.95, alternative))
    found = odds_ratio_interval(*cells, ALPHA, Rule(alternative))
    assert tuple(found) == pytest.approx(wanted, rel=1e-9)


few = st.integers(0, 25)
levels = st.sampled_from(["0.5", "0.1", "0.05", "1e-6", "1e-16"]).map(Fraction)


@pytest.mark.parametrize("rule", RULES)
@settings(max_examples=30)
@given(st.tuples(few, few, few, few | st.integers(0, 10**9)), levels)
def test_each_end_is_the_last_accepted_value(rule, cells, alpha):
    low, high = odds_ratio_interval(*cells, alpha, rule)
    for end, outwards in [(low, -1), (high, 1)]:
        if 0 < end < math.inf:
            inside, *outside = (
                Fraction(end) * Fraction(factor) ** outwards
                for factor in ("0.999999999", "1.000000001", "1.02", "1.3")
            )
            assert pvalue_at(inside, cells, rule) > alpha
            assert all(pvalue_at(x, cells, rule) <= alpha for x in outside)


@pytest.mark.parametrize("rule", PLAIN_RULES)
@pytest.mark.parametrize("cells", [(3, 6, 1, 7), (6, 6, 6, 6), (2, 9, 8, 30)])
def test_coverage_by_enumeration(cells, rule):
    intervals = {
        k: odds_ratio_interval(*slide(*cells, k - cells[0]), ALPHA, rule)
        for k in cell_range(*cells)
    }
    # Coverage is least just outside the end of some interval.
    ends = {end for pair in intervals.values() for end in pair}
    for end, factor in product(ends - {0, math.inf}, (1 - 1e-9, 1 + 1e-9)):
        counts = noncentral_counts(cells, Fraction(end * factor))
        held = sum(counts[k] for k in counts if end * factor in intervals[k])
        assert Fraction(held, sum(counts.values())) >= 1 - ALPHA


@pytest.mark.parametrize("rule", RULES)
def test_agrees_with_the_test_when_p_is_alpha(rule):
    holes_possible = rule.two_sided != "central"
    for cells in product(range(4), repeat=4):
        p = pvalue_at(1, cells, rule)
        if p <= 0.5:
            just_below = p - Fraction(1, 10**30)
            assert 1 in odds_ratio_interval(*cells, just_below, rule)
            at_p = odds_ratio_interval(*cells, p, rule)
            assert 1 not in at_p or (holes_possible and 1 not in tuple(at_p))


def test_a_symmetric_table_at_its_own_p_ends_at_one_and_is_open():
    found = odds_ratio_interval(5, 1, 1, 5, Fraction(37, 462), LIKELY)
    assert (found.low, found.low_closed) == (1, False)


def test_an_island_of_any_thinness_is_enclosed():
    ways = noncentral_counts(HOLED, Fraction(1))
    jump = (ways[7] / ways[19]) ** (1 / 12)
    height = pvalue_at(jump * (1 - 1e-12), HOLED, LIKELY)
    above, below = (height * Fraction(1 + gap) for gap in (1e-10, -1e-10))
    assert odds_ratio_interval(*HOLED, above, LIKELY).high < 0.99
    found = odds_ratio_interval(*HOLED, below, LIKELY)
    assert found.high == pytest.approx(jump, rel=1e-12) and found.high_closed


@pytest.mark.parametrize("rule", RULES)
def test_zero_cells_and_empty_margins(rule):
    assert odds_ratio_interval(0, 9, 5, 3, ALPHA, rule).low == 0
    assert odds_ratio_interval(9, 0, 3, 5, ALPHA, rule).high == math.inf
    assert odds_ratio_interval(9, 0, 3, 5, Fraction(1, 2), rule)[1] == math.inf
    for cells in [(5, 0, 5, 0), (0, 0, 0, 0)]:
        assert tuple(odds_ratio_interval(*cells, ALPHA, rule)) == (0, math.inf)


@pytest.mark.parametrize("rule", PLAIN_RULES)
@pytest.mark.parametrize("alpha", [ALPHA, Fraction(1, 10**16)])
@pytest.mark.parametrize("cells", [(900, 700, 800, 950), (2, 900, 800, 10**6)])
def test_the_window_changes_nothing(monkeypatch, cells, alpha, rule):
    windowed = odds_ratio_interval(*cells, alpha, rule)
    monkeypatch.setattr(tilted_intervals, "WINDOW_DEPTH", 1e6)
    whole = odds_ratio_interval(*cells, alpha, rule)
    assert tuple(windowed) == pytest.approx(tuple(whole), rel=1e-12)


@pytest.mark.parametrize("rule", PLAIN_RULES[:3])
def test_a_huge_table_has_the_wald_interval(rule):
    # The two differ by a term of the order of 1/N, here about 1e-8.
    cells = (3 * 10**8, 10**8, 2 * 10**8, 4 * 10**8)
    found = odds_ratio_interval(*cells, ALPHA, rule)
    wanted = es.fishertest([cells[:2], cells[2:]])[2].confidence_interval
    assert tuple(found) == pytest.approx(tuple(wanted), rel=5e-8)


@pytest.mark.parametrize("n", [10**13, 10**15, 10**18])
def test_past_the_window_the_interval_is_labelled(n):
    table, z = [[n, 2 * n], [n, n]], 1.959963984540054
    for test, variance in (es.fisher_exact, 3.5 / n), (es.mcnemar, 1.5 / n):
        result = test(table)
        found = result.confidence_interval()
        logs = [math.log(end / result.estimate) for end in found]
        half = z * math.sqrt(variance)
        assert logs == pytest.approx([-half, half], rel=1e-6)
        assert found.method == "Wald" and "Wald" in result.summary()


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("level", [0.5, 0.95])
def test_an_interval_holds_its_estimate(rule, level):
    options = rule._asdict()
    for a, b, c in product((0, 1, 7), repeat=3):
        for result in (
            es.fisher_exact([[a, b], [c, 2]], **options),
            es.binomial_test(a, a + b * 10 ** (2 * c + 3), 0.3, **options),
            es.poisson_test([a, b], [c + 1, 2.5], **options),
        ):
            found = result.confidence_interval(level)
            assert math.isnan(result.estimate) or result.estimate in found


def test_refusals_name_their_cause():
    with pytest.raises(ValueError, match="mid_p"):
        odds_ratio_interval(*HOSPITAL, Fraction(9, 10), Rule(mid_p=True))
    with pytest.raises(ValueError, match="confidence_level"):
        odds_ratio_interval(*HOSPITAL, Fraction(1, 10**400), LIKELY)
