"""Grids, selection, and the rank-sum estimate and interval."""

import datetime
import math
from decimal import Decimal
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactstats as es
from exactstats.computing.differences import all_sums
from exactstats.computing.rounding import on_grid
from exactstats.computing.shift_intervals import pairs
from exactstats.support.datasets import BLOOD_PRESSURE, PERMEABILITY

INF = math.inf
scores = st.lists(
    st.sampled_from([0, 0, 1, 1, 2, 3, 5, 8, INF, -INF]),
    min_size=1,
    max_size=8,
)
sides = st.sampled_from(["two-sided", "less", "greater"])
methods = st.sampled_from(
    [
        {},
        {"mid_p": True},
        {"two_sided": "distance"},
        {"two_sided": "distance", "mid_p": True},
        {"method": "normal"},
        {"method": "normal", "continuity": True},
    ]
)


@given(scores, scores, sides, methods, st.sampled_from([5, 10, 30]))
@settings(max_examples=30)
def test_interval_is_the_closure_of_the_shifts_kept(
    x, y, side, options, percent
):
    alpha = Fraction(percent, 100)
    result = es.rank_sum(x, y, side, **options)
    interval = result.confidence_interval(1 - alpha)
    shifts = np.arange(-8.5, 9, 0.5)
    tests = (es.rank_sum(x - shift, y, side, **options) for shift in shifts)
    kept = [s for s, test in zip(shifts, tests) if not test.reject(alpha)]
    assert all(shift in interval for shift in kept)
    assert result.estimate in interval or math.isnan(result.estimate)
    # The limits may be pushed out as far as the two middle differences.
    if all(map(math.isfinite, x + y)):
        differences = np.sort(np.subtract.outer(x, y), axis=None)
        middle = differences[
            [(len(differences) - 1) // 2, len(differences) // 2]
        ]
        span = [*kept, *middle]
        for gap in shifts[::2]:
            assert (gap in interval) == (min(span) <= gap <= max(span))


@pytest.mark.parametrize(
    "options", [{}, {"mid_p": True}, {"method": "normal"}]
)
def test_level_is_the_coverage_without_ties(options):
    pooled = np.array([0.1, 0.4, 0.5, 1.1, 1.7, 2.0, 3.3, 4.1])
    intervals = [
        es.rank_sum(
            pooled[i], np.delete(pooled, i), **options
        ).confidence_interval(0.9)
        for i in map(list, combinations(range(8), 4))
    ]
    coverage = np.mean([0 in interval for interval in intervals])
    assert [i.level for i in intervals] == pytest.approx([coverage] * 70)


@pytest.mark.parametrize("two_sided", ["central", "distance"])
def test_coverage_with_ties(two_sided):
    pooled = np.array([0, 0, 0, 1, 2, 2, 2, 5])
    intervals = [
        es.rank_sum(
            pooled[i] + 3, np.delete(pooled, i), two_sided=two_sided
        ).confidence_interval(0.8)
        for i in map(list, combinations(range(8), 3))
    ]
    assert 0.8 <= np.mean([3 in interval for interval in intervals]) < 1
    assert min(interval.level for interval in intervals) >= 0.8


@pytest.mark.parametrize(
    ("side", "ends", "level", "tied_ends"),
    [  # R 4.6, wilcox.test(conf.int = TRUE, exact = TRUE)
        ("two-sided", (-0.15, 0.76), 0.96003996003996, (0, 20)),
        ("less", (-INF, 0.72), 0.95038295038295, (-INF, 18)),
        ("greater", (-0.08, INF), 0.95038295038295, (0, INF)),
    ],
)
def test_against_r(side, ends, level, tied_ends):
    result = es.rank_sum(*PERMEABILITY, side)
    interval = result.confidence_interval()
    assert (result.shift, tuple(interval)) == (0.305, ends)
    assert interval.level == pytest.approx(level, rel=1e-11)
    tied = es.rank_sum(*BLOOD_PRESSURE, side)
    assert (tied.shift, tuple(tied.confidence_interval(0.9))) == (
        9.5,
        tied_ends,
    )


def test_unattainable_level_gives_the_whole_line():
    result = es.rank_sum([11, 12, 14], [1, 2, 3])
    whole, narrow = map(result.confidence_interval, (0.95, 0.9))
    assert (*whole, whole.level) == (-INF, INF, 1)
    assert (*narrow, narrow.level) == (8, 13, 0.9)


def test_degenerate_samples():
    equal = es.rank_sum([2.5] * 6, [2.5] * 7)
    assert (equal.shift, str(equal.confidence_interval())) == (0, "[0, 0]")
    binary = es.rank_sum([0] * 40 + [1] * 20, [0] * 54 + [1] * 6)
    assert str(binary.confidence_interval()) == "[0, 0]"
    assert "CI 0 to 0 " not in binary.summary()


def test_infinite_values():
    assert es.rank_sum([1, 2, INF], [0]).shift == 2
    assert es.rank_sum([1, INF, INF], [0]).shift == INF
    assert es.rank_sum([1, INF], [0, INF]).shift == 1
    assert math.isnan(es.rank_sum([INF], [INF]).shift)


@pytest.mark.parametrize("unit", [2.54, 1 / 3, 1e-3, 1e-30, 1e30])
def test_units_change_nothing(unit):
    x, y = np.array(BLOOD_PRESSURE[0]), np.array(BLOOD_PRESSURE[1])
    plain = es.rank_sum(x, y).confidence_interval()
    scaled = es.rank_sum(x * unit, y * unit).confidence_interval()
    assert np.divide(tuple(scaled), unit) == pytest.approx(tuple(plain))
    assert scaled.low_closed and scaled.high_closed


def test_shifts_of_exact_types():
    assert es.rank_sum([2**62 + 3], [2**62]).shift == 3
    assert es.rank_sum([2**63 - 1], [-(2**63)]).shift == 2.0**64
    assert es.rank_sum([Decimal("0.3")], [Fraction(1, 10)]).shift == 0.2
    assert es.rank_sum([1.5e308], [-1.5e308]).shift == INF
    assert es.rank_sum([3e-20, 4e-20, 1e9], [1e-20]).shift == 3e-20
    days = [datetime.date(2020, 1, day) for day in (1, 8)]
    assert es.rank_sum(days[1:], days[:1]).shift == 7


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=6))
def test_grid_keeps_values_order_and_ties(values):
    grid = on_grid(np.array(values, dtype=float))
    ranks = [np.unique(v, return_inverse=True)[1] for v in (values, grid[0])]
    assert np.array_equal(*ranks)
    for value, multiple in zip(values, grid.multiples.tolist()):
        error = abs(multiple * grid.step - Fraction(value))
        assert error <= max(map(abs, values)) * 1e-14 + 5e-324


def test_endless_denominators_are_rounded():
    result = es.rank_sum([Fraction(1, k) for k in range(1, 1000)], [0])
    assert result.shift == pytest.approx(1 / 500, rel=1e-12)
    assert "rounded 95% CI" in result.summary()


def test_an_outlier_among_many_computed_values():
    x = np.append(np.random.default_rng(0).normal(size=60_000), 1e300)
    result = es.rank_sum(x, [0.0], method="normal")
    assert result.shift == pytest.approx(np.median(x), abs=1e-11)
    assert result.shift in result.confidence_interval()


@pytest.mark.parametrize("spread", [3, 2000, 10**12])
@pytest.mark.parametrize("dtype", [np.int64, object])
def test_selection_among_walsh_averages(spread, dtype):
    a = np.random.default_rng(0).integers(spread, size=700)
    listed = np.sort(np.add.outer(a, a)[np.triu_indices(700)])
    a = a.astype(dtype) * (1 if dtype is np.int64 else 10**20)
    sums = pairs(a).crossings
    for rank in 0, 1, 100_000, len(listed) - 1:
        value = int(listed[rank])
        places = 2 * (listed < value).sum(), 2 * (listed <= value).sum()
        quarters = 2 * value * (1 if dtype is np.int64 else 10**20)
        assert sums.run_at(2 * rank) == (quarters, *places)


def test_large_samples():
    x, y = np.random.default_rng(1).normal(size=(2, 600))
    listed = np.sort(np.subtract.outer(x, y), axis=None)
    result = es.rank_sum(x, y)
    assert result.shift == pytest.approx(np.median(listed), rel=1e-13)
    k = es.rank_sum_bounds(600, 600)[0] - 600 * 601 // 2
    ends = listed[k - 1], listed[-k]
    assert tuple(result.confidence_interval()) == pytest.approx(
        ends, rel=1e-13
    )


def test_ten_billion_sums_are_not_formed():
    n = 100_000  # 0, ..., n - 1 twice: v arises v + 1 times
    sample = np.arange(n), np.ones(n, np.int64)
    run = all_sums(*sample, *sample).run_at(5000 * 5001 // 2)
    assert run == (5000, 5000 * 5001 // 2, 5001 * 5002 // 2)


def test_level_achieved_by_large_untied_samples():
    x, y = np.random.default_rng(2).normal(size=(2, 1000))
    # Outside the bounds lie the two tails that the interval leaves out.
    u = es.rank_sum_bounds(1000, 1000)[0] - 1000 * 1001 // 2 - 1
    wins = np.diff(np.minimum(np.arange(1001) * 1000, u))
    risk = es.rank_sum(wins - np.linspace(0.1, 0.9, 1000), range(1000)).pvalue
    level = es.rank_sum(x, y).confidence_interval().level
    assert 0.95 < level == pytest.approx(1 - risk, abs=1e-10)


def test_level_with_ties_is_the_one_asked_for():
    x, y = np.repeat([0, 1], [4980, 20]), np.repeat([0, 1], [4980, 20])
    interval = es.rank_sum(x, y).confidence_interval()
    assert (*interval, interval.level, interval.method) == (
        0,
        0,
        0.95,
        "exact",
    )


@pytest.mark.parametrize("m", [2, 3])
def test_coverage_of_mostly_zero_data(m):
    pooled = np.array([0] * 7 + [1, 1, 4, 90])
    intervals = [
        es.rank_sum(pooled[i] + 2, np.delete(pooled, i)).confidence_interval(
            0.8
        )
        for i in map(list, combinations(range(11), m))
    ]
    assert np.mean([2 in interval for interval in intervals]) >= 0.8


def test_weights_give_the_interval_of_the_values_written_out():
    rng = np.random.default_rng(3)
    values, arm = rng.integers(400, size=40), np.repeat(["a", "b"], 20)
    weights = rng.integers(1, 4, size=40)
    short = es.rank_sum(es.groups(values, arm, weights=weights))
    long = es.rank_sum(es.groups(values.repeat(weights), arm.repeat(weights)))
    assert short.confidence_interval() == long.confidence_interval()
    assert short.summary() == long.summary()


def test_a_search_out_of_budget_names_its_method(monkeypatch):
    rng = np.random.default_rng(4)
    x, y = rng.integers(300, size=(2, 150))
    exact = es.rank_sum(x, y).confidence_interval()
    for name in "EXACT_WORK", "SEARCH_WORK":
        monkeypatch.setattr(f"exactstats.computing.shift_intervals.{name}", 0)
        rough = es.rank_sum(x, y).confidence_interval()
        assert rough.method != "exact" == exact.method
        assert tuple(rough) == pytest.approx(tuple(exact), abs=1)


@pytest.mark.parametrize("test", [es.rank_sum, es.signed_rank, es.sign_test])
@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([INF] * 8, [INF] * 8),
        ([INF] * 7 + [1], range(8)),
        ([INF, -INF], [0, 1]),
        (np.linspace(1, 1.7, 8) * 1e308, np.linspace(1, 1.7, 8) * -1e308),
        (np.linspace(-1, 1, 8) * 1.7e308, np.arange(8.0)),
        (np.arange(8) * 5e-324, np.arange(8) * -5e-324),
        ([10**400 + k for k in range(8)], range(8)),
        ([1], [2]),
    ],
)
def test_a_summary_is_always_written(test, x, y):
    result = test(x, y)
    assert "95% CI" in result.summary()
    assert result.estimate in result.confidence_interval() or math.isnan(
        result.estimate
    )


def test_a_rejected_zero_at_the_end_is_explained():
    x, y = [*range(14), 6], [*range(-6, 8), 1]
    results = (es.rank_sum(np.subtract(x, k), y) for k in range(6))
    (result,) = (r for r in results if r.confidence_interval().low == 0)
    assert (
        "ties put an end at exactly 0" in result.summary()
    ) == result.reject()
    assert "hole" not in result.summary()


@pytest.mark.parametrize("test", [es.rank_sum, es.signed_rank])
@pytest.mark.parametrize("side", ["less", "greater"])
@pytest.mark.parametrize("seed", range(10))
def test_an_interval_of_low_level_holds_its_estimate(test, side, seed):
    result = test(*np.random.default_rng(seed).integers(4, size=(2, 7)), side)
    assert result.estimate in result.confidence_interval(0.05)


def test_weights_of_zero_do_not_hide_ties():
    values, arms = [1, 4, 9, 16, 0, 2, 5, 7], list("aaaabbbb")
    weights = [2, 0, 0, 2, 1, 1, 1, 1]
    short = es.rank_sum(es.groups(values, arms, weights=weights))
    long = es.rank_sum([1, 1, 16, 16], values[4:])
    assert short.fraction == long.fraction
    assert short.confidence_interval(0.8) == long.confidence_interval(0.8)


@pytest.mark.parametrize("test", [es.rank_sum, es.signed_rank])
def test_many_values_that_round_to_one_step(test):
    x, y = np.random.default_rng(0).normal(size=(2, 90_000))
    x[:70_000] *= 1e-40
    y[:70_000] *= 1e-40
    assert test(x, y, method="normal").shift == pytest.approx(0, abs=1e-15)


def test_thirds_keep_their_digits():
    x, y = np.array([[3, 5, 4, 9, 7, 6], [2, 4, 2, 5, 6, 4]])
    thirds = es.signed_rank(100 + x / 3, 100 + y / 3)
    assert 3 * thirds.shift == pytest.approx(es.signed_rank(x, y).shift, 1e-12)


def test_middle_differences_that_cancel_give_zero():
    x, y = np.array([1, 1, 3, 3]), np.array([2, 2, 2])
    assert es.rank_sum(x / 3 + 1, y / 3 + 1).shift == 0
    assert es.rank_sum([10**12 + 1, -(10**12)], [0]).shift == 0.5


@pytest.mark.parametrize("test", [es.rank_sum, es.signed_rank, es.sign_test])
def test_an_infinite_middle_beside_a_very_long_number(test):
    assert test([10**400, np.inf], [0, 0]).shift == np.inf
