"""The risk difference and ratio, against a fit of every table."""

import math
from bisect import bisect_left
from decimal import Context, Decimal, localcontext

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.stats import binom, norm

import exactstats as es
from exactstats.computing.risks import precise_score, safe_approximation
from exactstats.tables.risks import Line


def fitted_scores(a, c, m, n, shift, factor):
    low, high = max(0, -shift), min(1, (1 - shift) / factor)
    for _ in range(43):
        q = (low + high) / 2
        p = shift + factor * q
        rising = factor * (a / p - (m - a) / (1 - p)) + c / q > (n - c) / (
            1 - q
        )
        low, high = np.where(rising, q, low), np.where(rising, high, q)
    variance = p * (1 - p) / m + factor**2 * q * (1 - q) / n
    return (a / m - shift - factor * c / n) / np.sqrt(variance)


def upper_pvalue(table, test, null, polish=False):
    (a, b), (c, d) = table
    m, n = a + b, c + d
    shift, factor = (null, 1) if test is es.risk_difference else (0, null)
    z = fitted_scores(*np.indices((m + 1, n + 1)), m, n, shift, factor)
    region = z >= z[a, c] - 1e-9

    def rows(size, risk):
        k, risk = np.arange(size + 1), np.clip(risk, 0, 1)[..., np.newaxis]
        choices = np.array([math.comb(size, j) for j in k], float)
        return choices * risk**k * (1 - risk) ** (size - k)

    def chance(q):
        return (rows(m, shift + factor * q) @ region * rows(n, q)).sum(axis=-1)

    grid = np.linspace(max(0, -shift), min(1, (1 - shift) / factor), 301)
    y = chance(grid)
    if not polish:
        return y.max()
    bounds = grid[max(y.argmax() - 1, 0)], grid[min(y.argmax() + 1, 300)]
    best = minimize_scalar(
        lambda q: -chance(q), bounds=bounds, options={"xatol": 1e-11}
    )
    return max(y.max(), -best.fun)


def random_table(rng):
    m, n = rng.integers(1, 16, 2).tolist()
    n = m if rng.random() < 0.4 else n
    a, c = rng.integers([m + 1, n + 1]).tolist()
    return [[a, m - a], [c, n - c]]


@pytest.mark.parametrize(
    ("test", "table", "limits", "within"),
    [
        (es.risk_difference, [[20, 30], [10, 40]], (0.0146, 0.3748), 0.001),
        (es.risk_difference, [[0, 10], [4, 8]], (-0.6524, 0.0166), 0.001),
        (es.risk_ratio, [[7, 8], [12, 3]], (0.261, 1.037), 0.01),
    ],
)
def test_intervals_from_r(test, table, limits, within):
    interval = test(table).confidence_interval()
    assert tuple(interval) == pytest.approx(limits, abs=within)
    assert interval.method == "exact"


def test_pvalue_from_r():
    pvalue = es.risk_difference([[20, 30], [10, 40]]).pvalue
    assert pvalue == pytest.approx(0.0352020023, abs=2e-10)


@pytest.mark.parametrize("seed", range(30))
def test_pvalues_agree_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    table = random_table(rng)
    difference, ratio = (
        rng.integers(-9, 10) / 10,
        rng.choice([0.25, 0.5, 1.5, 2]),
    )
    for test, null, opposite in [
        (es.risk_difference, difference, -difference),
        (es.risk_ratio, ratio, 1 / ratio),
    ]:
        greater = upper_pvalue(table, test, null, polish=True)
        less = upper_pvalue(table[::-1], test, opposite, polish=True)
        found = [
            test(table, side, null=null).pvalue
            for side in ("greater", "less", "two-sided")
        ]
        expected = [greater, less, min(2 * greater, 2 * less, 1)]
        assert found == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("test", [es.risk_difference, es.risk_ratio])
def test_the_limit_is_the_least_value_not_rejected(test, seed):
    table = random_table(np.random.default_rng(100 + seed))
    table[0][0] += 1
    low = test(table, "greater").confidence_interval(0.975).low
    least = -1 if test is es.risk_difference else 0
    below = low - (low - least) * np.geomspace(1e-6, 0.9, 40)
    assert max(upper_pvalue(table, test, null) for null in below) <= 0.025
    assert upper_pvalue(table, test, low + (low - least) * 1e-6, True) > 0.025


def test_the_hull_reaches_past_a_gap():
    table, test = [[40, 38], [5, 12]], es.risk_difference
    assert upper_pvalue(table, test, -0.0779) > 0.025
    assert upper_pvalue(table, test, -0.074) < 0.025
    assert -0.078 < test(table).confidence_interval().low < -0.0779
    assert "hole" in test(table, null=-0.074).summary()


@pytest.mark.parametrize(
    ("test", "effect"),
    [(es.risk_difference, np.subtract), (es.risk_ratio, np.divide)],
)
def test_coverage_by_enumeration(test, effect):
    m, n = 2, 6
    a, c = np.indices((m + 1, n + 1))
    batch = test(
        np.stack([a, m - a, c, n - c], -1).reshape(m + 1, n + 1, 2, 2)
    )
    low, high = batch.confidence_interval(0.9)
    null = effect(1, 1)
    assert (batch.reject(0.1) == ((null < low) | (high < null))).all()
    assert not ((batch.estimate < low) | (high < batch.estimate)).any()
    risks = np.linspace(0.005, 0.995, 100)
    truth = effect.outer(risks, risks)[..., np.newaxis, np.newaxis]
    first, second = (
        binom.pmf(range(k + 1), k, risks[:, None]) for k in (m, n)
    )
    for misses in truth < low, high < truth:
        assert (
            0.04
            < np.einsum("pa,qc,pqac->pq", first, second, misses).max()
            <= 0.05
        )


def default_size(m, n, first, second, line, alpha):
    """Sum the tables that the default approximation rejects upwards."""
    least, greatest = (
        binom.ppf([1e-6, 1 - 1e-6], n, second).astype(int).tolist()
    )
    critical, edge = norm.isf(alpha), []
    start, stop = binom.ppf([1e-9, 1 - 1e-9], m, first).astype(int).tolist()
    for c in range(least, greatest + 1):

        def rejects(a, c=c):
            cells = a, m - a, c, n - c
            return safe_approximation(cells).statistic(cells, line) >= critical

        start = bisect_left(range(m + 1), True, start, stop + 1, key=rejects)
        edge.append(start)
    tails = binom.sf(np.array(edge) - 1, m, first)
    return binom.pmf(range(least, greatest + 1), n, second) @ tails


@pytest.mark.parametrize("seed", range(40))
def test_few_events_among_millions_keep_the_level(seed):
    rng = np.random.default_rng(seed)
    m, n = rng.permutation([int(10 ** rng.uniform(1, 7)), 3 * 10**6]).tolist()
    first, second = np.minimum(10 ** rng.uniform(-1.5, 1.5, 2) / [m, n], 0.6)
    if seed % 4 == 0:
        first, second = 1 - first, 1 - second
    line = Line(first - second) if seed % 3 else Line(0, first / second)
    assert default_size(m, n, first, second, line, 0.025) <= 0.025


def test_the_size_where_the_score_takes_over():
    size = default_size(10**6, 10**6, 1.2e-4, 1.2e-4, Line(), 0.025)
    assert 0.02 < size < 0.0255


@pytest.mark.parametrize("test", [es.risk_difference, es.risk_ratio])
def test_a_large_study_gets_the_score_interval(test):
    a, c, m, n = 51_000, 50_000, 10**6, 1_010_000
    result = test([[a, m - a], [c, n - c]])
    interval = result.confidence_interval()
    assert result.method == interval.method == "score"
    for limit, z in zip(interval, norm.isf([0.025, 0.975])):
        line = (limit, 1) if test is es.risk_difference else (0, limit)
        found = fitted_scores(a, c, m, n, *line) * math.sqrt(1 - 1 / (m + n))
        assert found == pytest.approx(z, rel=1e-8)


def test_rare_events_are_close_to_the_conditional_poisson_interval():
    result = es.risk_ratio([[0, 10**9], [12, 10**9]])
    share = 1 - 0.025 ** (1 / 12)
    assert result.method == "likelihood-ratio"
    low, high = result.confidence_interval()
    assert low == 0
    assert share / (1 - share) <= high < 1.05 * share / (1 - share)


def test_a_thousand_in_each_group_are_exact():
    result = es.risk_difference([[400, 600], [350, 650]], "greater", null=0.01)
    assert result.method == result.confidence_interval().method == "exact"


def test_a_tiny_pvalue_keeps_its_logarithm():
    result = es.risk_difference([[500, 0], [0, 500]], "greater", null=-0.5)
    assert result.log_pvalue == pytest.approx(1000 * math.log(0.25), rel=1e-12)


def test_precise_scores_find_a_tie():
    with localcontext(Context(prec=60)):
        one, other, third = (
            precise_score(cells, Line(Decimal("0.1"))) ** 2
            for cells in [(7, 3, 2, 8), (8, 2, 3, 7), (6, 4, 1, 9)]
        )
        assert abs(one - other) < 1e-35 < abs(one - third)
    expected = fitted_scores(7, 2, 10, 10, 0.1, 1) ** 2
    assert float(one) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("null", [-1e-10, 1e-10])
def test_a_null_near_no_effect_breaks_ties_as_a_farther_one_does(null):
    table = [[2, 4], [3, 6]]  # At no effect, four tables have z = 0.
    near = es.risk_difference(table, "greater", null=null).pvalue
    farther = upper_pvalue(table, es.risk_difference, 10**7 * null, True)
    # Counting one of the four wrongly would change p by 0.015 or more.
    assert near == pytest.approx(farther, abs=0.007)


def test_empty_groups_and_no_events():
    for test, table, limits in [
        (es.risk_difference, [[0, 0], [3, 4]], (-1, 1)),
        (es.risk_ratio, [[3, 10**7], [0, 0]], (0, math.inf)),
        (es.risk_ratio, [[0, 5], [0, 7]], (0, math.inf)),
    ]:
        result = test(table)
        assert result.pvalue == 1
        assert math.isnan(result.estimate)
        assert tuple(result.confidence_interval()) == limits
        assert "undefined" in result.summary()


def test_the_number_needed_to_treat():
    result = es.risk_difference([[10, 40], [20, 30]])
    needed = result.number_needed_to_treat()
    assert needed[:3] == pytest.approx(
        (-5, -1 / 0.3748, -1 / 0.0146), rel=0.003
    )
    assert (
        str(needed)
        == "5 for one fewer event (95% CI 2.67 to 68.4 for one fewer event)"
    )
    none = es.risk_difference([[3, 3], [3, 3]]).number_needed_to_treat(0.9)
    assert str(none).startswith("infinity (90% CI")
    assert "one fewer event, through infinity, to" in str(none)


def test_event_and_reference():
    table = es.Table([[27, 7], [33, 1]], ("old", "new"), (False, True))
    with pytest.raises(ValueError, match="event=True"):
        es.risk_ratio(table)
    result = es.risk_ratio(table, event=True, reference="old")
    assert result.estimate == 1 / 7
    assert (
        "1 of 34 (2.9%) for new and 7 of 34 (20.6%) for old"
        in result.summary()
    )


@pytest.mark.parametrize(
    ("test", "null"),
    [
        (es.risk_difference, 1),
        (es.risk_difference, -10),
        (es.risk_difference, "0.1"),
        (es.risk_ratio, 0),
        (es.risk_ratio, math.inf),
    ],
)
def test_an_impossible_null_is_refused(test, null):
    with pytest.raises(ValueError, match="null must"):
        test([[1, 2], [3, 4]], null=null)
