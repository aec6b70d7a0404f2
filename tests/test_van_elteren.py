"""Van Elteren's test, against enumeration and coin."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats

import exactstats as es
from benchmarks.scenes import Scene
from exactstats.core.null_distribution import Rule, exact_pvalue


@pytest.mark.parametrize("seed", range(30))
def test_tied_unequal_strata_agree_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 4, (1 + seed % 3, 2))
    strata = [
        [rng.integers(2 + seed % 5, size=n) for n in pair] for pair in sizes
    ]
    sums = []
    for x, y in strata:
        ranks = stats.rankdata([*x, *y])
        scores = [int(2 * rank) * 420 // (len(ranks) + 1) for rank in ranks]
        sums.append(list(map(sum, combinations(scores, len(x)))))
    counts, observed = (
        Counter(map(sum, product(*sums))),
        sum(s[0] for s in sums),
    )
    for rule in (
        Rule(),
        Rule("less"),
        Rule("greater", mid_p=True),
        Rule(two_sided="distance"),
    ):
        result = es.van_elteren(strata, **rule._asdict())
        p = exact_pvalue(counts, observed, rule)
        assert result.fraction == p
        assert tuple(result) == pytest.approx([observed / 840, p], rel=1e-10)


def test_two_strata_agree_with_coin():
    # independence_test(rank within stratum ~ group | stratum), exact
    tenths = [
        [
            [-6, 2, -8, 16, 3, -8, 5, 7, 6, -3],
            [15, 4, -6, -22, 11, 0, 0, 9, 8, 6],
        ],
        [
            [9, 8, 1, -20, 6, -1, -2, -15, -5, 4],
            [14, -1, 4, -1, -14, -4, -4, -1, 11, 8],
        ],
    ]
    result = es.van_elteren(tenths, two_sided="distance")
    assert result.pvalue == pytest.approx(0.387693726278, rel=1e-10)


def test_one_stratum_is_the_rank_sum_test():
    x, y = np.random.default_rng(0).poisson([[3], [4]], (2, 60))
    result, alone = es.van_elteren([(x, y)]), es.rank_sum(x, y)
    assert result.pvalue == pytest.approx(alone.pvalue, rel=1e-10)
    assert result.superiority == pytest.approx(alone.superiority)


def test_many_unequal_strata_get_an_answer():
    rng = np.random.default_rng(1)
    # The divisors are primes, whose product has over 150 digits.
    primes = [n for n in range(5, 420) if all(n % k for k in range(2, n))]
    strata = [
        (rng.normal(0.04, 1, n // 2), rng.normal(0, 1, n // 2)) for n in primes
    ]
    gap = sum(
        (stats.mannwhitneyu(x, y).statistic - len(x) ** 2 / 2)
        / (2 * len(x) + 1)
        for x, y in strata
    )
    variance = sum(len(x) ** 2 / (12 * (2 * len(x) + 1)) for x, _ in strata)
    p = 2 * stats.norm.sf(abs(gap) / math.sqrt(variance))
    assert es.van_elteren(strata).pvalue == pytest.approx(p, rel=0.01)
    assert es.van_elteren(strata, method="normal").pvalue == pytest.approx(p)


def test_an_exact_answer_is_refused_when_the_weights_must_be_rounded():
    strata = [([0], range(n)) for n in range(2, 200)]
    with pytest.raises(es.TooLargeError, match='method="auto"'):
        es.van_elteren(strata, method="exact")


def test_groups_may_lack_a_sample_in_a_stratum():
    values = [3, 4, 1, 2, 6, 8, 5, 7, 9, math.nan]
    data = es.groups(
        values,
        list("aabbaabbab"),
        strata=list("uuuuvvvvww"),
        nan_policy="omit",
    )
    result = es.van_elteren(data)
    assert (result.fraction, result.strata, result.dropped) == (
        Fraction(1, 6),
        2,
        1,
    )
    assert "leaving out 1 with only one group" in result.summary()
    with pytest.raises(ValueError, match="no stratum holds both"):
        es.van_elteren(es.groups([1, 2], ["a", "b"], strata=["u", "v"]))


def test_weights_that_just_outgrow_64_bits_are_approximated():
    (strata,) = Scene("van_elteren", 2, 2).strata()
    found = es.van_elteren(strata)
    normal = es.van_elteren(strata, method="normal")
    assert found.method == "saddlepoint"
    assert found.log_pvalue == pytest.approx(normal.log_pvalue, rel=0.05)


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
def test_single_pairs_get_wilsons_interval(alternative):
    strata = [([1], [0])] * 13 + [([0], [1])] * 7
    result = es.van_elteren(strata, alternative)
    peer = stats.binomtest(13, 20, alternative=alternative)
    assert result.estimate == result.superiority == 0.65
    assert tuple(result.confidence_interval()) == pytest.approx(
        tuple(peer.proportion_ci(method="wilsoncc"))
    )


def test_the_sentence_gives_the_interval():
    # Wilson's corrected interval for 13 of 20 is 0.409 to 0.837.
    summary = es.van_elteren([([1], [0])] * 13 + [([0], [1])] * 7).summary()
    assert "was 0.650, approximate 95% CI 0.409 to 0.837 (" in summary
    assert "although" not in summary
    rare = [([1] * 6 + [0] * 44, [0] * 50)]
    assert "contains 0.5 although" in es.van_elteren(rare).summary()


def test_rounded_weights_leave_no_trace_in_the_effect():
    strata = [([0] * size, [1] * (size + 1)) for size in range(1, 250)]
    assert es.van_elteren(strata, method="normal").superiority == 0
