"""The public rank-sum test and its critical values."""

import dataclasses
import json
import pickle
from fractions import Fraction
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import exactstats as es
from exactstats.support.basics import TooLargeError
from exactstats.support.datasets import APGAR, BLOOD_PRESSURE, PERMEABILITY

samples = st.lists(st.integers(-6, 6), min_size=1, max_size=12)
sides = st.sampled_from(["two-sided", "less", "greater"])
methods = st.sampled_from(
    [
        {},
        {"mid_p": True},
        {"two_sided": "distance"},
        {"method": "normal"},
        {"method": "normal", "continuity": True},
    ]
)
OPPOSITE = {"two-sided": "two-sided", "less": "greater", "greater": "less"}


@given(samples.map(lambda s: s[:5]), samples.map(lambda s: s[:6]))
def test_against_listing_every_split(x, y):
    ranks = stats.rankdata(x + y)
    sums = np.array(list(map(sum, combinations(ranks, len(x)))))
    expected = Fraction(int(np.sum(sums >= sums[0])), len(sums))
    result = es.rank_sum(x, y, "greater")
    assert result.fraction == expected
    assert result.pvalue == pytest.approx(float(expected), rel=1e-10)


@given(samples, samples, sides, methods)
@settings(max_examples=30)
def test_swapping_changes_only_the_direction(x, y, side, options):
    one = es.rank_sum(x, y, side, **options)
    other = es.rank_sum(y, x, OPPOSITE[side], **options)
    assert 0 < one.pvalue <= 1
    assert one.pvalue == pytest.approx(other.pvalue, rel=1e-10)
    assert one.statistic + other.statistic == len(x) * len(y)
    assert (one.shift, one.z) == (-other.shift, -other.z)


@given(samples, samples, sides, methods)
def test_increasing_transforms_change_nothing(x, y, side, options):
    plain = es.rank_sum(x, y, side, **options)
    assert tuple(plain) == tuple(
        es.rank_sum(np.exp(x), np.exp(y), side, **options)
    )


@given(
    st.integers(0, 1000), st.sampled_from([1, 4, 30, 10**6]), sides, methods
)
@settings(max_examples=30)
def test_a_batch_equals_its_rows(seed, levels, side, options):
    rng = np.random.default_rng(seed)
    x, y = (
        rng.integers(levels, size=(2, 5, 3)),
        rng.integers(levels, size=(2, 7, 3)),
    )
    batch = es.rank_sum(x, y, side, axis=1, **options)
    for i, j in np.ndindex(2, 3):
        alone = es.rank_sum(x[i, :, j], y[i, :, j], side, **options)
        assert batch.statistic[i, j] == alone.statistic
        assert batch.pvalue[i, j] == pytest.approx(alone.pvalue, rel=1e-10)
        assert batch.z[i, j] == pytest.approx(alone.z, rel=1e-10)
        assert batch.superiority[i, j] == alone.superiority
        assert batch.method == alone.method


@given(st.lists(st.integers(1, 40), min_size=4, max_size=4), sides)
def test_two_levels_give_fishers_test(cells, side):
    a, b, c, d = cells
    ranked = es.rank_sum([1] * a + [0] * b, [1] * c + [0] * d, side)
    fisher = es.fisher_exact([[a, b], [c, d]], side, two_sided="central")
    assert ranked.pvalue == pytest.approx(fisher.pvalue, rel=1e-10)


@pytest.mark.parametrize(
    ("side", "exact", "normal", "corrected"),
    [  # R 4.6, wilcox.test with exact and correct set each way
        (
            "two-sided",
            0.108424908424908,
            0.0853497017656037,
            0.0980698227410961,
        ),
        ("less", 0.964835164835165, 0.957325149117198, 0.963001079776553),
        (
            "greater",
            0.0542124542124542,
            0.0426748508828019,
            0.0490349113705481,
        ),
    ],
)
def test_against_r(side, exact, normal, corrected):
    found = [
        es.rank_sum(*BLOOD_PRESSURE, side, method=method, continuity=on).pvalue
        for method, on in [
            ("exact", False),
            ("normal", False),
            ("normal", True),
        ]
    ]
    assert found == pytest.approx([exact, normal, corrected], rel=1e-11)


def test_members():
    result = es.rank_sum(*PERMEABILITY)
    assert (result.statistic, result.w, result.superiority) == (35, 30, 0.7)
    assert result.z == pytest.approx(10 / (50 * 16 / 12) ** 0.5)
    assert pickle.loads(pickle.dumps(result)).summary() == result.summary()
    assert json.loads(json.dumps(result.to_dict()))["w"] == 30
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.pvalue = 0


def test_reports_use_the_names_and_count_the_missing():
    drug = pd.Series([5, 7, None, 9], name="<drug>", dtype="Int64")
    placebo = pd.Series([1, 2, 6], name="placebo")
    with pytest.raises(ValueError, match="nan_policy"):
        es.rank_sum(drug, placebo)
    result = es.rank_sum(drug, placebo, "greater", nan_policy="omit")
    assert result.dropped == 1
    assert "<drug> was above placebo in 88.9%" in result.summary()
    assert "<drug> tends to be above placebo" in repr(result)
    assert "<drug>" not in result._repr_html_()


def test_missing_values_in_a_batch():
    x = np.array([[1, 2, np.nan], [4, 5, 6]])
    batch = es.rank_sum(x, [0, 3], nan_policy="omit")
    assert batch.statistic.tolist() == [2, 6]
    assert batch.dropped.tolist() == [1, 0]


@pytest.mark.parametrize("method", ["exact", "normal"])
@pytest.mark.parametrize("data", [PERMEABILITY, ([1, 1], [1])])
def test_plot(method, data):
    ax = es.rank_sum(*data, method=method).plot()
    assert method in ax.get_title() and ax.get_xlabel() == "U of x"
    plt.close(ax.figure)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"continuity": True}, "does not apply"),
        ({"method": "exact", "continuity": True}, "does not apply"),
        ({"method": "normal", "mid_p": True}, "does not apply"),
        ({"two_sided": "probability"}, "'central', 'distance'"),
        ({"method": "asymptotic"}, "'auto', 'exact', .*'normal'"),
        ({"continuity": "no"}, "True or False"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        es.rank_sum([1, 2], [3], **options)


@given(st.integers(1, 6), st.integers(0, 4), st.integers(1, 60))
def test_bounds_are_where_p_passes_alpha(m, extra, percent):
    n, alpha = m + extra, Fraction(percent, 100)
    sums = np.array(list(map(sum, combinations(range(1, m + n + 1), m))))
    kept = [
        w
        for w in set(sums.tolist())
        if 2 * int(min((sums <= w).sum(), (sums >= w).sum()))
        > alpha * len(sums)
    ]
    assert es.rank_sum_bounds(n, m, alpha) == (min(kept), max(kept))


def test_bounds_at_an_exact_level():
    assert es.rank_sum_bounds(3, 3, 0.1) == (7, 14)
    assert es.rank_sum_bounds(3, 3, 0.09999999999999999) == (6, 15)
    assert es.rank_sum_bounds(1, 39_999) == (1001, 39_000)


@pytest.mark.parametrize(
    ("m", "n", "alpha", "u"),  # R 4.6, qwilcox(alpha / 2, m, n)
    [
        (50, 60, 0.05, 1174),
        (50, 60, 0.01, 1073),
        (200, 200, 0.05, 17735),
        (2, 1000, 0.05, 222),
    ],
)
def test_bounds_against_r(m, n, alpha, u):
    least = m * (m + 1) // 2
    assert es.rank_sum_bounds(m, n, alpha) == (least + u, least + m * n - u)


def test_bad_bounds():
    for arguments in (0, 3), (2.5, 3), (3, 3, 5):
        with pytest.raises(ValueError, match="must"):
            es.rank_sum_bounds(*arguments)
    with pytest.raises(TooLargeError):
        es.rank_sum_bounds(10**9, 10**9)


@given(samples, samples, sides, st.sampled_from([0.3, 0.8, 0.95]))
def test_superiority_interval_holds_its_estimate(x, y, side, level):
    result = es.rank_sum(x, y, side)
    interval = result.superiority_interval(level)
    assert 0 <= interval.low <= result.superiority <= interval.high <= 1
    assert 0.5 in interval or result.reject(1 - Fraction(str(level)))
    low, high = es.rank_sum(y, x, OPPOSITE[side]).superiority_interval(level)
    assert (1 - high, 1 - low) == pytest.approx(tuple(interval), abs=1e-12)


def test_superiority_of_separated_samples_has_the_binomial_limit():
    interval = es.rank_sum(range(8), range(10, 30)).superiority_interval()
    binomial = stats.binomtest(0, 8).proportion_ci()
    assert tuple(interval) == pytest.approx(tuple(binomial))


@pytest.mark.parametrize(("p", "q"), [(0.1, 0.1), (0.25, 0.02), (0.5, 0.03)])
def test_superiority_interval_covers_rare_events(p, q):
    coverage = 0
    for i, j in np.ndindex(11, 25):
        x, y = np.arange(10) < i, np.arange(100) < j
        if 0.5 + (p - q) / 2 in es.rank_sum(x, y).superiority_interval():
            coverage += stats.binom.pmf(i, 10, p) * stats.binom.pmf(j, 100, q)
    assert coverage >= 0.95


def test_a_short_scale_reports_the_superiority():
    control, treated = (np.repeat(range(11), row) for row in APGAR.counts)
    sentence = es.rank_sum(treated, control).summary()
    assert "probability that x exceeds y" in sentence
    assert "Hodges" not in sentence and "median 9" in sentence
    assert "Hodges" in es.rank_sum(*PERMEABILITY).summary()


@pytest.mark.parametrize("test", [es.rank_sum, es.brunner_munzel])
def test_weights_are_not_written_out(test):
    shares = np.array([[10, 20, 40, 20, 10], [10, 20, 40, 20, 10]])
    counts = 10**6 * shares + [[-9000, 0, 0, 0, 9000], [0] * 5]
    ratings, arm = np.tile(range(1, 6), 2), np.repeat(["a", "b"], 5)
    result = test(es.groups(ratings, arm, weights=counts.ravel()))
    # Each of 9,000 answers moves from a share of 0.05 to one of 0.95.
    assert result.superiority == pytest.approx(0.5 + 9000 * 0.9 / 10**8)
    variance = (1 - ((shares[0] / 100) ** 3).sum()) / 6 / 10**8
    z = (result.superiority - 0.5) / variance**0.5
    assert result.pvalue == pytest.approx(2 * stats.norm.sf(z), rel=0.01)
    assert "n = 100,000,000" in result.summary()
    assert result.estimate in result.confidence_interval()


@pytest.mark.parametrize("mid_p", [False, True])
@pytest.mark.parametrize(
    ("side", "two_sided"),
    [
        ("less", "central"),
        ("greater", "central"),
        ("two-sided", "central"),
        ("two-sided", "distance"),
    ],
)
@pytest.mark.parametrize("levels", [1, 2, 60, 10**9])
@pytest.mark.parametrize(("m", "n"), [(4, 7), (33, 30), (3, 150)])
def test_rows_counted_together_equal_single_tests(
    side, two_sided, mid_p, levels, m, n
):
    rng = np.random.default_rng(levels)
    x, y = (rng.integers(0, levels, (12 if m == 4 else 3, k)) for k in (m, n))
    options = {"alternative": side, "two_sided": two_sided, "mid_p": mid_p}
    for first, second in (x, y), (x, y[0]), (x[0], y):
        batch = es.rank_sum(first, second, **options)
        for row, pvalue in enumerate(batch.pvalue):
            alone = batch[row]  # computed afresh, as a single test
            rel = 0 if m == 4 else 1e-12
            assert pvalue == pytest.approx(alone.pvalue, rel=rel)
            assert batch.statistic[row] == alone.statistic
            assert batch.z[row] == pytest.approx(alone.z)
