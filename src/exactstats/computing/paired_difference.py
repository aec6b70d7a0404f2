"""The melded interval for a paired difference.

McNemar's test yields an interval for the paired odds ratio, but a paper
usually wants the difference between the two proportions. That depends on
how many pairs are discordant, which the test conditions away. This chapter
computes the interval of {cite:t}`fay2021pairs`, which combines two exact
binomial intervals and agrees with McNemar's test, and measures its coverage
by enumeration.

Generated from book/computing/paired_difference.md: edit it there.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactstats.computing.binomial import log_binomial_probability
from exactstats.computing.confidence import normal_quantile, tail_level
from exactstats.computing.log_concave import bernstein_reach, gauss_legendre
from exactstats.computing.roots import falling_root
from exactstats.core.null_distribution import Alternative
from exactstats.support.basics import Floats, Numeric
from exactstats.support.interval import Interval


class Beta(NamedTuple):
    """The beta variable whose quantiles are the lower limits for k of n."""

    k: int
    n: int
    depth: float

    def window(self) -> tuple[float, float]:
        """Return the range outside which the density is negligible."""
        k, n, depth = self
        reach = bernstein_reach(k * (n - k) / n + 1, depth, 3)
        return max((k - reach) / n, 0.0), min((k + reach) / n, 1.0)

    def nodes(self, start: Numeric, stop: Numeric) -> tuple[Floats, Floats]:
        """Return quadrature points and weights, with a row for each range."""
        k, n, _ = self
        points, weights = gauss_legendre()
        width, centre = np.c_[stop - start], (k - 0.5) / n
        x = (np.c_[start] + width * points).clip(1e-300, 1 - 2**-53)
        logs = (k - 1) * np.log(x / centre)
        logs += (n - k) * (np.log1p(-x) - math.log1p(-centre))
        logs += log_binomial_probability(k - 1, n - 1, Fraction(centre))
        return x, width * weights * n * np.exp(logs)

    def tail(self, x: Numeric, below: bool = True) -> Floats:
        """Return the probability below each x, or else above it."""
        low, high = self.window()
        x = np.clip(x, low, high)
        is_low = x < (self.k - 0.5) / self.n
        ends = np.where(is_low, low, x), np.where(is_low, x, high)
        areas: Floats = self.nodes(*ends)[1].sum(axis=1)
        return np.where(is_low == below, areas, 1.0 - areas)


def melded_at_most(
    delta: float, b: int, c: int, n: int, depth: float
) -> float:
    """Return P(T (2B - 1) <= delta)."""
    sign, share = Beta(b, b + c, depth), Beta(b + c + (delta < 0), n, depth)
    if abs(delta) >= 1 or (b == 0 and delta >= 0):
        return float(delta >= 0)
    if share.k > n or delta == 0:
        return sign.tail((1 + delta) / 2).item() if b else 1.0
    if b == 0:
        return share.tail(-delta, below=False).item()
    inverses = [(2 * x - 1) / delta for x in sign.window()]
    ends = sorted(1 / x if x > 0 else math.inf for x in inverses)
    start, stop = np.clip(ends, *share.window())
    edges = start * (stop / start) ** np.linspace(0, 1, 5)
    t, weights = map(np.ravel, share.nodes(edges[:-1], edges[1:]))
    certain = share.tail(start if delta > 0 else stop, below=delta > 0).item()
    return certain + float(weights @ sign.tail((1 + delta / t) / 2))


MOST_MELDED_PAIRS = 10**7


def least_difference(b: int, c: int, n: int, tail: float) -> float:
    """Return the lower confidence limit of the difference of proportions."""
    variance = ((b + c) * n - (b - c) ** 2) / n
    if b + c > MOST_MELDED_PAIRS:
        z = max(normal_quantile(tail), 0)
        distance = 1 + z * z + z * math.sqrt(z * z + variance)
    else:
        unit, depth = math.sqrt(variance) + 1, 30 - math.log(tail)

        def excess(units: float) -> float:
            delta = (b - c - units * unit) / n
            return melded_at_most(delta, b, c, n, depth) - tail

        distance = unit * falling_root(excess, 2)
    return max((b - c - distance) / n, -1.0)


def paired_difference_interval(
    b: int, c: int, n: int, alpha: Fraction, alternative: Alternative
) -> Interval:
    """Return the interval for the difference of two paired proportions."""
    tail = min(max(float(tail_level(alternative, alpha)), 1e-100), 1 - 1e-12)
    low, high = -1.0, 1.0
    if alternative != "less" and c < n:
        low = least_difference(b, c, n, tail)
    if alternative != "greater" and b < n:
        high = -least_difference(c, b, n, tail)
    method = "score" if b + c > MOST_MELDED_PAIRS else "melded"
    return Interval(low, high, float(1 - alpha), method=method)
