"""The Brunner–Munzel test, through its public name."""

import pickle
from fractions import Fraction
from functools import partial
from itertools import combinations
from math import comb, inf, log, nan

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats

import exactstats as es
from exactstats.computing.budget import Budget
from exactstats.computing.student import log_t_tail
from exactstats.computing.studentized import StudentizedRanks

samples = st.lists(st.integers(0, 8), min_size=2, max_size=15)
alternatives = st.sampled_from(["two-sided", "less", "greater"])
classical = partial(es.brunner_munzel, method="t")
PAIN_N = [3, 3, 4, 3, 1, 2, 3, 1, 1, 5, 4]
PAIN_Y = [1, 2, 1, 1, 1, 1, 1, 1, 1, 1, 2, 4, 1, 1]


def test_pain_scores():
    # The example in the manual of R's lawstat::brunner.munzel.test.
    result = classical(PAIN_N, PAIN_Y)
    assert result.statistic == pytest.approx(3.1375, abs=5e-5)
    assert result.degrees_of_freedom == pytest.approx(17.683, abs=5e-4)
    assert result.pvalue == pytest.approx(0.005786, abs=5e-7)
    assert result.confidence_interval().low == pytest.approx(0.5952, abs=5e-5)


@given(samples, samples, alternatives)
def test_agrees_with_scipy(x, y, alternative):
    assume(min(x) <= max(y) and min(y) <= max(x) and len({*x, *y}) > 1)
    ours = classical(x, y, alternative)
    theirs = stats.brunnermunzel(x, y, alternative)
    floor = (1 + (alternative == "two-sided")) / comb(len(x + y), len(x))
    expected = max(theirs.pvalue, floor)
    assert ours.method == "t" or ours.pvalue == pytest.approx(floor)
    assert ours.statistic == pytest.approx(-theirs.statistic, abs=1e-12)
    assert ours.pvalue == pytest.approx(expected, rel=1e-10, abs=0)


@given(samples, samples, alternatives, st.sampled_from([0.03, 0.2, 0.45]))
def test_interval_inverts_the_test(x, y, alternative, alpha):
    result = classical(x, y, alternative)
    interval = result.confidence_interval(1 - alpha)
    assert result.reject(alpha) == (0.5 not in interval)
    assert 0 <= interval.low <= result.superiority <= interval.high <= 1


@given(samples, samples)
def test_swapping_and_rescaling_change_only_the_direction(x, y):
    result = es.brunner_munzel(x, y, "greater")
    swapped = es.brunner_munzel(np.exp(y), np.exp(x), "less")
    assert swapped.pvalue == pytest.approx(result.pvalue, rel=1e-12)
    assert swapped.superiority == pytest.approx(1 - result.superiority)


@pytest.mark.parametrize(
    ("alternative", "expected"),
    [("greater", Fraction(1, 16)), ("two-sided", Fraction(1, 8)), ("less", 1)],
)
def test_separation_is_four_heads_in_four_tosses(alternative, expected):
    result = classical([7, 8, 8, inf], [0] * 9, alternative)
    assert result.pvalue == expected
    assert (result.statistic, result.method) == (2, "bound")
    assert "do not overlap" in repr(result)


@pytest.mark.parametrize("k", [3, 10, 600])
def test_near_separation_p_stops_at_the_chance_of_one_division(k):
    x, y = [k, *range(k + 2, 2 * k + 1)], [*range(1, k), k + 1]
    result = classical(x, y, "greater")
    assert result.log_pvalue == pytest.approx(-log(comb(2 * k, k)), rel=1e-12)
    assert result.method == classical([x], y, "greater").method
    assert result.method == "floored t"
    assert result.reject(0.05)
    assert result.reject(0.04) == (0.5 not in result.confidence_interval(0.96))


def test_interval_under_separation_is_that_of_a_binomial():
    interval = classical(range(8), range(10, 30)).confidence_interval()
    binomial = stats.binomtest(0, 8).proportion_ci()
    assert tuple(interval) == pytest.approx(tuple(binomial))


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
def test_equal_values_give_p_one(alternative):
    result = es.brunner_munzel([0.1] * 7, [0.1] * 3, alternative)
    assert (*result, result.fraction, result.superiority) == (0, 1, 1, 0.5)
    assert 0.5 in result.confidence_interval()


@pytest.mark.parametrize(
    ("t", "freedom"),
    [(1e9, 20.5), (1e9, 30), (34, 2000), (36, 2000), (60, 2000), (40, 1e6)],
)
def test_log_tail_matches_the_incomplete_beta_function(t, freedom):
    with mpmath.workdps(40):
        nu = mpmath.mpf(freedom)
        x = nu / (nu + t**2)
        series = mpmath.hyp2f1(nu / 2, 0.5, nu / 2 + 1, x)
        tail = x ** (nu / 2) * series / (nu * mpmath.beta(nu / 2, 0.5))
        expected = float(mpmath.log(tail))
    found = log_t_tail(np.array(float(t)), np.array(float(freedom)))
    assert found == pytest.approx(expected, rel=1e-11)


def test_tiny_pvalue_keeps_its_logarithm():
    result = es.brunner_munzel(np.arange(3000) + 2000, np.arange(3000))
    assert result.pvalue == 0
    assert -(result.statistic**2) / 2 < result.log_pvalue < -745


@pytest.mark.parametrize("alternative", ["two-sided", "less"])
@pytest.mark.parametrize("gap", [1.0, nan])
@pytest.mark.parametrize("method", ["auto", "t"])
def test_a_batch_equals_its_rows(alternative, gap, method):
    test = partial(es.brunner_munzel, method=method)
    x, y = np.random.default_rng(1).integers(4, size=(2, 5, 6)).astype(float)
    x[:, 0], y[:, 0], x[:, 1], x[2, 3] = 1, 1, -9, gap
    batch = test(x, y, alternative, nan_policy="omit", axis=0)
    batch = pickle.loads(pickle.dumps(batch))
    for i, (row_x, row_y) in enumerate(zip(x.T, y.T)):
        alone = test(row_x, row_y, alternative, nan_policy="omit")
        assert np.broadcast_to(batch.method, 6)[i] == alone.method
        assert batch[i].dropped == np.isnan(row_x).sum()
        for name in "statistic", "pvalue", "superiority", "degrees_of_freedom":
            expected = pytest.approx(getattr(alone, name), rel=1e-12)
            assert getattr(batch, name)[i] == expected


@pytest.mark.parametrize("x", [PAIN_N, [5, 6, 7], [1, 1]])
@pytest.mark.parametrize("y", [PAIN_Y, [1, 1, 1]])
@pytest.mark.parametrize("method", ["auto", "t"])
def test_every_kind_of_result_reports_itself(x, y, method):
    result = es.brunner_munzel(pd.Series(x, name="<new>"), y, method=method)
    assert "<new> exceeds y" in result.summary()
    assert f" {result.method}, " in result.summary()
    assert "<new>" not in result._repr_html_()
    assert result.to_dict()["m"] == len(x)
    assert "Munzel" in result.plot(Figure().add_subplot()).get_title()


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([1], {}, "at least two"),
        ([[1], [2]], {"axis": 1}, "at least two"),
        ([1, nan], {"nan_policy": "omit"}, "at least two"),
        ([1, 2, nan], {}, "nan_policy"),
        ([1, 2], {"alternative": "both"}, "two-sided"),
    ],
)
def test_bad_input_names_its_cause(x, options, message):
    with pytest.raises(ValueError, match=message):
        es.brunner_munzel(x, [1, 2, 3], **options)


def test_a_batch_of_several_blocks_agrees_with_scipy():
    rng = np.random.default_rng(2)
    x, y = rng.normal(size=(3, 400, 25)).round(1), rng.normal(size=20).round(1)
    expected = stats.brunnermunzel(x, y, axis=-1).pvalue
    assert classical(x, y).pvalue == pytest.approx(expected, rel=1e-10)


def signed_square(x, y):
    """T |T| in fractions, from the shares; separation is the most extreme."""
    halves = np.sign(np.subtract.outer(x, y)) + 1
    shares = [halves.sum(i) * Fraction(1, 2 * halves.shape[i]) for i in (0, 1)]
    excess = shares[0].mean() - Fraction(1, 2)
    variance = sum(((s - s.mean()) ** 2).mean() / (len(s) - 1) for s in shares)
    return excess * abs(excess) / (variance or Fraction(1, 10**9))


@given(
    samples.map(lambda s: s[:4]), samples.map(lambda s: s[:4]), alternatives
)
def test_against_listing_every_division(x, y, alternative):
    pooled = np.array(x + y)
    divisions = map(list, combinations(range(len(pooled)), len(x)))
    t = [signed_square(pooled[i], np.delete(pooled, i)) for i in divisions]
    less = Fraction(sum(each <= t[0] for each in t), len(t))
    greater = Fraction(sum(each >= t[0] for each in t), len(t))
    both = min(2 * less, 2 * greater, 1)
    expected = {"less": less, "greater": greater, "two-sided": both}
    result = es.brunner_munzel(x, y, alternative)
    assert result.fraction == expected[alternative]
    assert result.pvalue == float(result.fraction)


def test_default_on_separated_and_on_rare_data():
    assert es.brunner_munzel([1, 2, 3], [4, 5, 6]).pvalue == 0.1
    rare = es.brunner_munzel([0] * 10, [1] * 10 + [0] * 90)
    assert rare.fraction == 2 * Fraction(comb(100, 10), comb(110, 10))
    assert rare.pvalue == pytest.approx(rare.fraction, rel=1e-11)
    assert 0.5 in rare.confidence_interval()


def test_size_on_rare_events_by_enumeration():
    size = 0
    for i, j in np.ndindex(7, 25):
        if es.brunner_munzel(np.arange(10) < i, np.arange(100) < j).reject():
            size += stats.binom.pmf(i, 10, 0.1) * stats.binom.pmf(j, 100, 0.1)
    assert 0 < size <= 0.05


def test_long_integers_keep_the_order_of_two_levels():
    x, y = np.arange(4000) < 430, np.arange(4000) < 370
    result = es.brunner_munzel(x, y, "greater")
    assert result.method == "exact"
    expected = stats.hypergeom.sf(429, 8000, 800, 4000)
    assert result.pvalue == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize(
    ("sizes", "m"),
    [([3, 1, 9, 2, 1, 1, 4], 3), ([3, 1, 9, 2, 1, 1, 4], 18), ([4, 5, 3], 6)],
)
def test_draws_follow_the_listed_distribution(sizes, m):
    null = StudentizedRanks(np.array(sizes), m, sum(sizes) - m)
    counts, drawn = (
        null.counts(Budget()),
        null.draw(40_000, np.random.default_rng(0)),
    )
    values = sorted(counts)
    assert set(drawn) <= set(values)
    expected = np.cumsum([counts[t] for t in values]) / comb(sum(sizes), m)
    found = np.sort(drawn).searchsorted(values, "right") / len(drawn)
    assert found == pytest.approx(expected, abs=0.01)


def test_simulation_has_its_own_error():
    exact = es.brunner_munzel(PAIN_N, PAIN_Y)
    drawn = es.brunner_munzel(PAIN_N, PAIN_Y, method="monte-carlo", rng=3)
    assert abs(drawn.pvalue - exact.pvalue) < 4 * drawn.simulation_error
    assert (
        drawn.standard_error
        == exact.standard_error
        > exact.simulation_error
        == 0
    )


@given(st.integers(0, 1000), alternatives, st.sampled_from([3, 10]))
def test_default_interval_matches_the_test(seed, alternative, m):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(1, 4, size=m), rng.integers(3, size=12)
    result = es.brunner_munzel(x, y, alternative)
    interval = result.confidence_interval()
    assert result.estimate in interval
    assert result.reject() or 0.5 in interval
    disagree = result.reject() and 0.5 in interval
    assert ("although the test rejects" in result.summary()) == disagree


def test_large_samples_go_straight_to_t():
    x, y = np.random.default_rng(4).normal(size=(2, 30, 400))
    batch = es.brunner_munzel(x, y)
    assert batch.method == batch[0].method == "t"
    expected = stats.brunnermunzel(x, y, axis=-1).pvalue
    assert batch.pvalue == pytest.approx(expected, rel=1e-10)


def test_a_skewed_far_tail_is_not_overstated():
    x = np.append(np.zeros(19_980), np.arange(1, 21) * 100)
    y = np.append(np.zeros(178_020), np.arange(1, 1981))
    result = es.brunner_munzel(x, y, "less")
    events_alone = stats.hypergeom.logcdf(20, 200_000, 2000, 20_000)
    assert result.method == "t"
    assert 0.5 < result.log_pvalue / events_alone < 1
    batch = es.brunner_munzel([x], y, "less")
    assert batch.log_pvalue[0] == pytest.approx(result.log_pvalue, rel=1e-10)


def test_simulation_past_a_billion_subjects():
    counts = [9 * 10**8, 50, 30, 9 * 10**8, 60, 40]
    data = es.groups([0, 1, 2] * 2, np.repeat(["a", "b"], 3), weights=counts)
    drawn = es.brunner_munzel(data, method="monte-carlo")
    exact = es.rank_sum(data).pvalue  # equal sizes: nearly the same ordering
    assert drawn.pvalue == pytest.approx(exact, abs=0.03)


@pytest.mark.parametrize(("m", "n"), [(10, 100), (20, 200), (10, 50)])
@pytest.mark.parametrize("off", [0.1, 0.15, 0.25])
@pytest.mark.parametrize("alternative", ["two-sided", "less"])
def test_level_holds_for_unlike_lopsided_grades(m, n, off, alternative):
    # Both populations are symmetric about the middle grade.
    size = 0
    for low, high in np.ndindex(m + 1, m + 1):
        grades = [low, m - low - high, high]
        if grades[1] >= 0:
            x = np.repeat([1, 2, 3], grades)
            if es.brunner_munzel(x, [2] * n, alternative).reject():
                chances = [off, 1 - 2 * off, off]
                size += stats.multinomial.pmf(grades, m, chances)
    assert 0 < size < 0.06


def test_the_safeguard_leaves_the_exact_method_alone():
    x, y = [2] * 8 + [3] * 2, [2] * 100
    exact = es.brunner_munzel(x, y, method="exact")
    assert exact.fraction == 2 * Fraction(comb(10, 2), comb(110, 2))
    expected = stats.brunnermunzel(x, y).pvalue
    assert es.brunner_munzel(x, y).pvalue == pytest.approx(expected, rel=1e-10)
