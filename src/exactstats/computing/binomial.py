"""Binomial probabilities.

The binomial test, the sign test, McNemar's test, the comparison of two
rates and every calculation of power rest on the binomial distribution. This
chapter makes it the second member of the log-concave family, which then
supplies its tails, its two-sided rules and its fractions for any number of
trials.

Generated from book/computing/binomial.md: edit it there.
"""

import math
from fractions import Fraction

import numpy as np

from exactstats.computing.budget import Budget
from exactstats.computing.distributions import pvalue_of
from exactstats.computing.large_counts import deviance, stirling_remainder
from exactstats.computing.log_concave import (
    LogConcave,
    Walk,
    bernstein_window,
    listed_pvalue,
    pascal_row,
)
from exactstats.computing.significance import Significance
from exactstats.core.null_distribution import Rule
from exactstats.support.basics import Floats, Integers, Numeric


def log_binomial_probability(k: Numeric, n: Numeric, p: Fraction) -> Numeric:
    """Return log P(T = k), for two ints or two like arrays of them."""
    successes, whole = p.as_integer_ratio()
    gap = (k * whole - n * successes) / whole
    return (
        stirling_remainder(n)
        - stirling_remainder(k)
        - stirling_remainder(n - k)
        - deviance(k, n * (successes / whole), gap)
        - deviance(n - k, n * ((whole - successes) / whole), -gap)
    )


HALF = Fraction(1, 2)


class Binomial(LogConcave):
    """The number of successes in n trials, each with probability p."""

    draw_work = 100

    def __init__(self, n: int, p: Fraction = HALF) -> None:
        successes, whole = p.as_integer_ratio()
        self.n, self.p, self.shares = n, p, (successes, whole - successes)
        self.support = n * (successes == whole), n * (successes > 0)
        self.symmetric, self.bits = whole == 2, n * math.log2(whole) + 1
        self.variance = n * math.prod(self.shares) / whole**2
        self.known = {}

    @property
    def mean(self) -> Fraction:  # type: ignore[override]
        return self.n * self.p

    def walk(self, k: int, side: int) -> Walk:
        grows, shrinks = (k, self.n - k)[::side]
        above, below = self.shares[::side]
        odds = Fraction(above, below) if 0 != below != above else 1
        return Walk([grows], [shrinks], odds)

    def loaders_log(self, k: int) -> float:
        return float(log_binomial_probability(k, self.n, self.p))

    def count(self, k: int) -> int:
        successes, failures = self.shares
        sequences = math.comb(self.n, k)
        return int(sequences * successes**k * failures ** (self.n - k))

    def total(self) -> int:
        return int(self.p.denominator**self.n)

    def draw(self, count: int, rng: np.random.Generator) -> Integers:
        return rng.binomial(self.n, float(self.p), count)


FEW_TRIALS = 200


def binomial_significance(
    k: int, n: int, rule: Rule, p: Fraction = HALF
) -> Significance:
    """Test k successes in n trials exactly."""
    null = Binomial(n, p)
    if null.symmetric and n <= FEW_TRIALS:
        alike = Rule(rule.alternative, "probability")
        found = listed_pvalue(pascal_row(n), k, rule if rule.mid_p else alike)
    else:
        found = pvalue_of(null, k, rule, Budget())
    return Significance(found, rule, null, k)


Likely = tuple[Integers, Floats]


def likely_counts(n: int, p: Fraction, depth: float) -> Likely:
    """Return the values that matter, and their probabilities."""
    null, centre = Binomial(n, p), round(n * p)
    window = bernstein_window(centre, null.variance, depth, *null.support)
    below = null.walk(centre, -1).ratios(centre - window[0]).cumprod()
    above = null.walk(centre, 1).ratios(window[-1] - centre).cumprod()
    weights = np.concatenate([below[::-1], [1.0], above])
    values = np.arange(window.start, window.stop, dtype=np.int64)
    return values, weights / weights.sum()
