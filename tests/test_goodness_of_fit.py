"""The multinomial test, against listing, the binomial test and SciPy."""

import math
import pickle
from collections import Counter
from fractions import Fraction

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import exactstats as es
from exactstats.computing import halves
from exactstats.computing.budget import Budget
from exactstats.computing.multinomial import (
    CategoryBlock,
    MultinomialDistribution,
)
from exactstats.tables.enumeration import fillings, multinomial


def chance(counts, weights):
    sequences = multinomial(counts) * math.prod(map(pow, weights, counts))
    return Fraction(sequences, sum(weights) ** sum(counts))


def listed(counts, weights, mid_p=False):
    n, observed = sum(counts), chance(counts, weights)
    every = [chance(x, weights) for x in fillings(n, (n,) * len(counts))]
    tied = every.count(observed) * observed / (2 if mid_p else 1)
    return sum(p for p in every if p < observed) + tied


def by_halves(counts, weights, mid_p):
    null = MultinomialDistribution(counts, weights)
    return math.exp(halves.log_halves_pvalue(null.problem, mid_p, Budget()))


WEIGHTS = st.integers(1, 6) | st.sampled_from([10**20, 10**20 + 1])


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.integers(0, 4), WEIGHTS), min_size=2, max_size=5),
    st.booleans(),
)
def test_equals_listing(categories, mid_p):
    counts, weights = zip(*categories, (1, 2))
    counts, weights = counts[-5:], weights[-5:]
    exact, result = (
        listed(counts, weights, mid_p),
        es.goodness_of_fit(counts, weights, mid_p=mid_p),
    )
    assert result.fraction == exact
    assert result.pvalue == pytest.approx(exact, rel=1e-11)
    assert by_halves(counts, weights, mid_p) == pytest.approx(exact, rel=1e-11)


@pytest.mark.parametrize("counts", [(5, 0, 3, 1, 4), (0, 1, 2, 9, 1)])
def test_a_wide_gap_changes_nothing(counts, monkeypatch):
    # Many unequal outcomes are then near ties, and must be recovered in order.
    monkeypatch.setattr(halves, "rounding_gap", lambda *_: 0.3)
    weights = 7, 2, 3, 5, 2
    assert by_halves(counts, weights, True) == pytest.approx(
        listed(counts, weights, True), rel=1e-12
    )


def test_published_value():
    # From JASP's issue 2646.
    result = es.goodness_of_fit([28, 42, 80])
    assert result.pvalue == pytest.approx(8.467105323765161e-07, rel=1e-10)
    assert result.fraction == listed((28, 42, 80), (1, 1, 1))


def test_below_the_range_of_a_float():
    result = es.goodness_of_fit([2000, 0, 0, 0, 0])
    assert result.log_pvalue == pytest.approx(-1999 * math.log(5), rel=1e-13)


def test_probabilities_are_the_decimals_typed():
    exact = listed((2, 1, 9), (1, 2, 7))
    for form in list, np.array, pd.Series, pl.Series, np.float32:
        assert (
            es.goodness_of_fit([2, 1, 9], form([0.1, 0.2, 0.7])).fraction
            == exact
        )


@pytest.mark.parametrize("counts", [(7, 13), (0, 4), (200_300, 799_700)])
def test_two_categories_are_the_binomial_test(counts):
    wanted = stats.binomtest(counts[0], sum(counts), 0.2).pvalue
    assert es.goodness_of_fit(counts, [0.2, 0.8]).pvalue == pytest.approx(
        wanted, rel=1e-9
    )
    for mid_p in False, True:
        binomial = es.binomial_test(counts[0], sum(counts), 0.2, mid_p=mid_p)
        fit = es.goodness_of_fit(counts, [0.2, 0.8], mid_p=mid_p)
        assert fit.pvalue == pytest.approx(binomial.pvalue, rel=1e-12)
    assert by_halves(counts, (1, 4), False) == pytest.approx(wanted, rel=1e-9)


def test_zero_probabilities():
    padded = es.goodness_of_fit([3, 0, 1, 6], [1, 0, 2, 1])
    assert padded.fraction == listed((3, 1, 6), (1, 2, 1))
    assert padded.degrees_of_freedom == 2
    refuted = es.goodness_of_fit([3, 1, 1], [1, 0, 2])
    assert refuted.pvalue == refuted.fraction == 0
    assert refuted.reject()
    assert "refutes" in refuted.summary()


METHODS = "auto", "exact", "monte-carlo", "chi-square"


@pytest.mark.parametrize("method", METHODS)
def test_degenerate_data_give_one(method):
    for data in ([0, 0, 0],), ([0, 0],), ([5],), ([0, 4], [0, 1]):
        result = es.goodness_of_fit(*data, method=method)
        assert tuple(result) == (0, 1)
        assert "p = 1" in result.summary()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("data", [([9, 2, 4],), ([3, 9],), ([3, 1], [1, 0])])
def test_a_result_can_be_shown_drawn_and_pickled(data, method):
    result = pickle.loads(
        pickle.dumps(es.goodness_of_fit(*data, method=method))
    )
    assert result.method in repr(result)
    assert result.to_dict()["total"] == sum(data[0])
    plt.close(result.plot().figure)


def test_chi_square_is_scipys():
    result = es.goodness_of_fit(
        [31, 10, 12, 1], [9, 3, 3, 1], method="chi-square"
    )
    wanted = stats.chisquare([31, 10, 12, 1], result.expected)
    assert tuple(result) == pytest.approx(tuple(wanted), rel=1e-12)
    assert "1 is below 5" in result.summary()


def test_a_simulation_settles_ties():
    counts, weights = (4, 0, 2, 2), (1, 1, 2, 4)
    result = es.goodness_of_fit(
        counts, weights, method="monte-carlo", mid_p=True
    )
    assert (
        abs(result.pvalue - listed(counts, weights, True))
        < 4 * result.standard_error
    )


def test_distant_outcomes_are_compared_exactly():
    # With weights 1 and 2, the two modes of 3m - 1 trials tie.
    compare = CategoryBlock((1, 2), 9000).compare
    assert compare([2999, 6000], [3000, 5999]) == 0
    for first, second in [
        ([0, 9000], [7000, 2000]),
        ([500, 8500], [5000, 4000]),
    ]:
        gap = chance(first, (1, 2)) - chance(second, (1, 2))
        assert compare(first, second) == (gap > 0) - (gap < 0)


def test_past_reach_the_approximation_is_used_only_for_large_counts():
    weights = np.arange(10, 30)
    rng = np.random.default_rng(2)
    large, small = (rng.multinomial(n, weights / 390) for n in (10**9, 2000))
    result = es.goodness_of_fit(large, weights)
    drawn = es.goodness_of_fit(large, weights, method="monte-carlo")
    assert result.method == "chi-square"
    assert abs(result.pvalue - drawn.pvalue) < 4 * drawn.standard_error
    assert es.goodness_of_fit(small, weights).method == "monte-carlo"


def test_a_rare_category_among_very_many_subjects_is_simulated():
    # The rare count is Poisson with mean 2. Given it, the others add a
    # chi-square variable on one degree of freedom to twice S.
    half = 2 * 10**14
    result = es.goodness_of_fit([5, half, half], [2, half, half])
    rare = stats.poisson(2).logpmf(np.arange(40))
    wanted = np.exp(rare) @ stats.chi2.sf(2 * (rare - rare[5]), 1)
    assert result.method == "monte-carlo"
    assert abs(result.pvalue - wanted) < 4 * result.standard_error


def test_labels_are_matched():
    hypothesis, exact = {"a": 1, "b": 2, "c": 5}, listed((1, 0, 3), (1, 2, 5))
    tally = pd.Series(list("cacc")).value_counts()
    for counts in (
        Counter("cacc"),
        tally,
        tally.to_frame(),
        pd.DataFrame([tally]),
    ):
        result = es.goodness_of_fit(counts, hypothesis)
        assert result.fraction == exact
        assert "0 for b (expected 1)" in result.summary()


def test_a_batch_equals_its_rows():
    frame = pd.DataFrame([[1, 5, 2], [7, 0, 1]], ["x", "y"], ["c", "a", "b"])
    wanted = [listed(row, (3, 1, 2)) for row in frame.to_numpy().tolist()]
    for counts, axis in (frame, 1), (frame.T, 0):
        batch = es.goodness_of_fit(counts, {"a": 1, "b": 2, "c": 3}, axis=axis)
        assert batch.pvalue.tolist() == pytest.approx(wanted)
        assert batch.labels == ("x", "y")
    plain = es.goodness_of_fit(frame.to_numpy(), [3, 1, 2], axis=-1)
    assert plain.pvalue.tolist() == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (([1, 2], [1, 2, 3]), "each of the 2 categories"),
        (([1, 2], [1, -1]), "negative"),
        (([1, 2], [0, 0]), "positive"),
        (([1, 2], [1, math.nan]), "finite"),
        (([1, 2], [1, 1e-300]), "merge"),
        (([0.2, 0.8],), "whole"),
        (([],), "one number for each"),
        (([[1, 2], [3, 4]],), "axis=1.*fisher_exact"),
        (({"a": 1, "z": 2}, {"a": 1, "b": 1}), "'z' has a count"),
        ((pd.Series([1, 2], ["a", "a"]),), "repeated"),
        (([10**15, 1, 1],), "limit"),
    ],
)
def test_errors_name_their_cause(data, message):
    with pytest.raises(ValueError, match=message):
        es.goodness_of_fit(*data)
