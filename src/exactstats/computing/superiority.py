"""A score interval for the superiority.

The probability of superiority suits any ordered data, but the usual
interval for it, the estimate plus or minus two standard errors, fails on
exactly the data for which it is most wanted: grades, rare events and
samples that hardly overlap. This chapter derives an interval in the manner
of Wilson's for a proportion, and measures how often it covers.

Generated from book/computing/superiority.md: edit it there.
"""

import math
from typing import NamedTuple

import numpy as np

from exactstats.computing.confidence import normal_quantile
from exactstats.ranks.statistic import doubled_placements
from exactstats.support.basics import Integers, Numeric


def share_moments(
    counts: Integers, others: Integers, size: int, other_size: int
) -> tuple[Numeric, Numeric]:
    """Return the mean and the variance of one sample's shares of wins."""
    placements = doubled_placements(others)
    points = np.vecdot(counts, placements)
    gaps = placements - points[..., np.newaxis] / size
    squares = np.vecdot(counts * gaps, gaps) / (2.0 * other_size) ** 2
    return points / (2.0 * size * other_size), squares / max(size - 1, 1)


class Superiority(NamedTuple):
    """U / mn and the variances of the shares, for one test or for many."""

    estimate: Numeric
    x_variance: Numeric
    y_variance: Numeric
    m: int
    n: int

    @staticmethod
    def of(x: Integers, y: Integers, m: int, n: int) -> "Superiority":
        """Work from the two samples' counts at each distinct value."""
        estimate, x_variance = share_moments(x, y, m, n)
        _, y_variance = share_moments(y, x, n, m)
        return Superiority(estimate, x_variance, y_variance, m, n)

    @property
    def variance(self) -> Numeric:
        """The square of the estimate's standard error."""
        return self.x_variance / self.m + self.y_variance / self.n


def distance_to_limit(found: Superiority, room: float, tail: float) -> float:
    """Return how far a limit, wrong with probability `tail`, lies out."""
    if room == 0 or tail >= 0.5:
        return 0.0
    z = normal_quantile(tail)
    distance = room * (1 - tail ** (1 / min(found.m, found.n)))
    for variance, k in (
        (found.x_variance, found.m),
        (found.y_variance, found.n),
    ):
        w = z * z / k
        linear = w * (room - variance / room)
        root = math.sqrt(linear**2 + 4 * (1 + w) * z * z * found.variance)
        distance = max(distance, (linear + root) / (2 * (1 + w)))
    return float(min(distance, room))


def superiority_limits(found: Superiority, tail: float) -> tuple[float, float]:
    """Return lower and upper limits, each wrong with probability `tail`."""
    estimate = float(found.estimate)
    return (
        estimate - distance_to_limit(found, estimate, tail),
        estimate + distance_to_limit(found, 1 - estimate, tail),
    )
