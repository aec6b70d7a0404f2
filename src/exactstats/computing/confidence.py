"""From limits to an interval.

Every method for a confidence interval ends in the same way. It shares the
chance of error between the limits that the test asks for, and sees to it
that the interval does not contradict the estimate or the test. This chapter
writes those steps once, together with the simplest of all limits, which are
Wald's.

Generated from book/computing/confidence.md: edit it there.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from statistics import NormalDist

from exactstats.computing.significance import Significance
from exactstats.core.null_distribution import Alternative
from exactstats.support.interval import Interval


def tail_level(alternative: Alternative, alpha: Fraction) -> Fraction:
    """Return the chance of error that each limit is allowed."""
    return alpha / 2 if alternative == "two-sided" else alpha


def sided_interval(
    limits: Callable[[float], tuple[float, float]],
    span: tuple[float, float],
    alternative: Alternative,
    alpha: Fraction,
    method: str,
) -> Interval:
    """Bound an effect within its span, on the sides that are asked for."""
    low, high = limits(float(tail_level(alternative, alpha)))
    low = span[0] if alternative == "less" else low
    high = span[1] if alternative == "greater" else high
    return Interval(low, high, float(1 - alpha), method=method)


def normal_quantile(tail: float | Fraction) -> float:
    """Return the z that a standard normal variable exceeds this often."""
    return -NormalDist().inv_cdf(min(max(float(tail), 1e-300), 1 - 2**-53))


def wald_interval(
    ratio: float, variance: float, alternative: Alternative, alpha: Fraction
) -> Interval:
    """Return the interval for a ratio, given the variance of its log."""

    def limits(tail: float) -> tuple[float, float]:
        factor = math.exp(normal_quantile(tail) * math.sqrt(variance))
        return ratio / factor, ratio * factor

    return sided_interval(limits, (0.0, math.inf), alternative, alpha, "Wald")


def holding(interval: Interval, value: float) -> Interval:
    """Stretch an interval, if need be, so that it holds a value."""
    if value <= interval.low:
        interval = replace(interval, low=value, low_closed=True)
    if value >= interval.high:
        interval = replace(interval, high=value, high_closed=True)
    return interval


def admitting(
    interval: Interval, null: float, test: Significance, alpha: Fraction
) -> Interval:
    """Widen an interval to hold the null value, unless the test rejects it."""
    if null in interval or test.rejects(alpha):
        return interval
    return holding(interval, float(null))
