"""The permutation test of means, and its interval."""

import math
import pickle
from collections import Counter
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats

import exactstats as es
from exactstats.core.null_distribution import Rule, exact_pvalue


def typed(values):
    return [Fraction(str(value)) for value in values]


def by_definition(x, y, paired, rule):
    if paired:
        d = [a - b for a, b in zip(x, y)]
        sums = map(sum, product(*((each, -each) for each in d)))
        observed = sum(d)
    else:
        sums, observed = map(sum, combinations(x + y, len(x))), sum(x)
    common = math.lcm(*(value.denominator for value in x + y))
    counts = Counter(int(total * common) for total in sums)
    return exact_pvalue(counts, int(observed * common), rule)


def samples(seed, paired):
    rng = np.random.default_rng(seed)
    m = rng.integers(1, 8)
    x, y = (
        rng.normal(0.7, 1, m),
        rng.normal(size=m if paired else rng.integers(1, 6)),
    )
    places = (0, 1, 3, 20)[seed % 4]
    return x.round(places).tolist(), y.round(places).tolist()


def test_a_reported_case():
    # From issue 469 of the JavaScript library simple-statistics.
    result = es.permutation_test(
        [2, 5, 3, 6, 7, 2, 5], [20, 5, 13, 12, 7, 2, 2]
    )
    assert (result.fraction, result.pvalue) == (Fraction(115, 858), 115 / 858)
    assert result.statistic == result.estimate == -31 / 7


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("seed", range(36))
def test_the_pvalue_is_that_of_all_relabellings(seed, paired):
    x, y = samples(seed, paired)
    alternative = ("less", "greater", "two-sided")[seed % 3]
    rule = Rule(
        alternative, ("central", "distance")[seed // 3 % 2], seed % 5 == 0
    )
    result = es.permutation_test(x, y, paired=paired, **rule._asdict())
    expected = by_definition(typed(x), typed(y), paired, rule)
    assert (result.fraction, result.pvalue) == (expected, float(expected))


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("seed", range(24))
def test_the_interval_holds_the_shifts_that_are_not_rejected(seed, paired):
    x, y = samples(seed, paired)
    rule = Rule(("less", "greater", "two-sided")[seed % 3])
    result = es.permutation_test(x, y, rule.alternative, paired=paired)
    interval = result.confidence_interval(0.8)
    assert interval.method == "exact" and result.estimate in interval
    assert interval.level >= 0.8

    def is_kept(shift):
        moved = [value - Fraction(shift) for value in typed(x)]
        return by_definition(moved, typed(y), paired, rule) > Fraction(1, 5)

    for end, side in zip(interval, (-1, 1)):
        if math.isinf(end):
            assert is_kept(side * 100)
        else:
            assert not is_kept(end + side * 1e-9)
            assert interval.low == interval.high or is_kept(end - side * 1e-9)


@pytest.mark.parametrize("paired", [False, True])
def test_a_simulated_interval_is_near_the_exact_one(paired):
    x, y = np.random.default_rng(1).poisson([[3], [2]], (2, 16))
    exact, drawn = (
        es.permutation_test(x, y, paired=paired, method=method)
        for method in ("exact", "monte-carlo")
    )
    assert abs(drawn.pvalue - exact.pvalue) < 4 * drawn.standard_error
    interval = drawn.confidence_interval()
    assert (interval.method, interval.level) == ("monte-carlo", 0.95)
    assert [*interval] == pytest.approx(
        [*exact.confidence_interval()], abs=0.15
    )


def test_decimals_keep_the_ties_that_floats_break():
    assert es.permutation_test([0.1, 0.2], [0.3, 0.0], "less").pvalue == 2 / 3


def test_numbers_of_very_different_sizes_are_not_rounded():
    x, y = [1e-200, 3e-200, 1e100], [2e-200, 0.0, 1e100]
    expected = by_definition(typed(x), typed(y), False, Rule("greater"))
    assert es.permutation_test(x, y, "greater").fraction == expected


def test_twenty_long_floats_against_twenty_are_exact():
    # Only the observed split, and the swap of its two closest, reach its sum.
    values = np.sort(np.random.default_rng(0).normal(size=40))
    values[[19, 20]] = values[[20, 19]]
    result = es.permutation_test(values[:20], values[20:], "less")
    assert (result.method, result.pvalue) == ("exact", 2 / math.comb(40, 20))


def test_rounded_scores_are_never_called_exact():
    x, y = np.random.default_rng(0).normal(size=(2, 30_000))
    result = es.permutation_test(x, y)
    z = (x.mean() - y.mean()) / np.r_[x, y].std() * math.sqrt(15_000)
    assert result.method == "saddlepoint"
    assert result.pvalue == pytest.approx(math.erfc(abs(z) / 2**0.5), rel=1e-3)
    assert result.estimate == pytest.approx(x.mean() - y.mean(), rel=1e-9)
    with pytest.raises(es.TooLargeError):
        es.permutation_test(x, y, method="exact")


def test_an_outlier_is_not_smoothed_over():
    x, y = np.random.default_rng(0).normal(size=(2, 60))
    x[0] = 1000
    assert es.permutation_test(x, y).method == "monte-carlo"


def test_weights_equal_the_records_that_they_stand_for():
    values, arms, weights = (
        [1, 2, 5, 1, 2, 5],
        list("aaabbb"),
        [9, 4, 0, 3, 6, 7],
    )
    weighted = es.permutation_test(es.groups(values, arms, weights=weights))
    records = es.groups(np.repeat(values, weights), np.repeat(arms, weights))
    plain = es.permutation_test(records)
    assert weighted.fraction == plain.fraction
    assert weighted.summary() == plain.summary()


def test_a_batch_equals_its_rows():
    x, y = np.random.default_rng(0).normal(size=(2, 4, 6)).round(1)
    x[1, 2] = np.nan
    batch = pickle.loads(
        pickle.dumps(es.permutation_test(x, y, nan_policy="omit"))
    )
    for row in range(4):
        alone = es.permutation_test(x[row], y[row], nan_policy="omit")
        assert (batch.pvalue[row], batch.estimate[row]) == (
            alone.pvalue,
            alone.estimate,
        )


@pytest.mark.parametrize("paired", [False, True])
def test_equal_values_give_one(paired):
    result = es.permutation_test([2.5] * 9, [2.5] * 9, paired=paired)
    assert result.pvalue == 1 and [*result.confidence_interval()] == [0, 0]


def test_an_infinite_value_is_refused():
    with pytest.raises(ValueError, match="rank_sum"):
        es.permutation_test([1, math.inf], [2, 3])


def test_long_scores_on_few_levels_stay_exact():
    assert (
        es.permutation_test([2**59 - 1, 2**58, 5], [1 - 2**59]).pvalue == 0.5
    )
    x, y = np.random.default_rng(0).integers(1, 3, (2, 30))
    x[0] = 3
    logged = es.permutation_test(np.log(x), np.log(y), "greater")
    twos, drawn = int(np.sum(np.append(x, y) == 2)), int(np.sum(x == 2))
    with_three = stats.hypergeom.sf(drawn - 1, 59, twos, 29)
    without = stats.hypergeom.sf(drawn + 1, 59, twos, 30)  # log 3 < 2 log 2
    assert logged.method == "exact"
    assert logged.pvalue == pytest.approx(
        (with_three + without) / 2, rel=1e-10
    )
