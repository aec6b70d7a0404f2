"""Inverting a test for an interval.

An exact confidence interval is the set of values that an exact test does
not reject. This chapter finds its ends for any tilted log-concave
distribution: for an odds ratio, a proportion, a ratio of rates or the odds
ratio of matched pairs. It treats every rule, and shows how to be certain of
enclosing a set that has a hole.

Generated from book/computing/tilted_intervals.md: edit it there.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cache
from statistics import NormalDist
from typing import NamedTuple, cast

import numpy as np

from exactstats.computing.budget import Budget, OverBudget
from exactstats.computing.confidence import holding
from exactstats.computing.log_concave import LogConcave, Walk
from exactstats.computing.noncentral import WINDOW_DEPTH, Tilted, tilted_window
from exactstats.computing.roots import RealFunction, falling_root, root_between
from exactstats.computing.significance import AUTO, Significance
from exactstats.core.null_distribution import Alternative, Rule
from exactstats.support.interval import Interval

Excess = Callable[[float, float], float]


def excess_over(level: Fraction, window: Tilted, mid_p: bool) -> Excess:
    """Return the excess, as a function of the tilt and the opposite point."""
    observed, log_odds = window.observed, math.log(level / (1 - level))

    @cache
    def excess(tilt: float, opposite: float) -> float:
        weights = window.weights(tilt)
        far = observed + math.ceil(opposite)
        past = observed + math.floor(opposite) + 1
        beyond = weights[:observed].sum() + weights[past:].sum()
        boundary = weights[observed] + (weights[far] if far < past else 0.0)
        halved = boundary / 2 if mid_p else 0.0
        # The floor keeps a logarithm finite when a sum is empty.
        counted = max(beyond + boundary - halved, 1e-300)
        spared = max(weights[observed + 1 : far].sum() + halved, 1e-300)
        return math.log(counted / spared) - log_odds

    return excess


EXCESS_NOISE = 1e-13


class Limit(NamedTuple):
    """The upper end of a set, and whether it belongs to the set."""

    value: float
    closed: bool = False


def one_tail_limit(window: Tilted, excess: Excess) -> Limit:
    """Return the tilt at which the lower tail falls to the level."""
    nowhere = window.offsets[-1] + 0.5

    def margin(tilt: float) -> float:
        return excess(tilt, nowhere) - EXCESS_NOISE

    return Limit(falling_root(margin, window.scale))


def opposite_point(window: Tilted, rule: Rule) -> RealFunction:
    """Return the offset at which the upper tail starts, for any tilt."""
    offsets = window.offsets[window.observed :]
    nowhere = float(offsets[-1]) + 0.5
    if rule.two_sided == "distance":
        return lambda tilt: min(2 * window.mean_offset(tilt), nowhere)
    jumps = -window.log_weights[window.observed :] / np.maximum(offsets, 1)
    jumps = np.append(jumps, jumps[-1] + window.scale)
    offsets = np.append(offsets, nowhere)
    return lambda tilt: float(np.interp(tilt, jumps, offsets))


class Probe(NamedTuple):
    """A tilt, and the opposite point at that tilt."""

    tilt: float
    opposite: float


def split_range(opposite: RealFunction, low: Probe, high: Probe) -> Probe:
    """Cut a range at its only jump, or else in the middle."""
    table = math.floor(low.opposite) + 1
    if high.opposite <= table + 1:
        jump = root_between(lambda t: opposite(t) - table, low.tilt, high.tilt)
        return Probe(jump, table)
    middle = (low.tilt + high.tilt) / 2
    return Probe(middle, opposite(middle))


def limit_in_piece(excess: Excess, low: Probe, high: Probe) -> Limit:
    """Return the last accepted tilt of a piece that is known to have one."""
    frozen = math.floor(low.opposite) + 0.5

    def margin(tilt: float) -> float:
        return excess(tilt, frozen) - EXCESS_NOISE

    at_jump = margin(high.tilt)
    if at_jump > 0:
        return Limit(high.tilt, excess(*high) > EXCESS_NOISE)
    crossing = root_between(margin, low.tilt, high.tilt)
    touching = at_jump > -2 * EXCESS_NOISE and high.tilt - crossing < 1e-5
    return Limit(high.tilt if touching else crossing)


def last_accepted(
    excess: Excess, opposite: RealFunction, low: Probe, high: Probe
) -> Limit | None:
    """Return the last accepted tilt in a range, if there is any."""
    frozen = math.floor(low.opposite) + 0.5
    if all(excess(end.tilt, frozen) <= EXCESS_NOISE for end in (low, high)):
        return None
    if high.opposite <= math.ceil(frozen):
        return limit_in_piece(excess, low, high)
    middle = split_range(opposite, low, high)
    above = last_accepted(excess, opposite, middle, high)
    return above or last_accepted(excess, opposite, low, middle)


def two_tail_limit(window: Tilted, excess: Excess, rule: Rule) -> Limit:
    """Return the last tilt accepted by the probability or distance rule."""
    opposite = opposite_point(window, rule)
    bottom = falling_root(lambda tilt: 0.5 - opposite(tilt), window.scale)
    top = Probe(bottom, 0.5)
    while top.opposite <= window.offsets[-1] or excess(*top) > 0:
        tilt = max(2 * top.tilt, window.scale)
        top = Probe(tilt, opposite(tilt))
    found = last_accepted(excess, opposite, Probe(bottom, 0.5), top)
    return found or Limit(bottom, closed=True)


def upper_limit(window: Tilted, alpha: Fraction, rule: Rule) -> Limit:
    """Return the upper end of the odds that the test accepts."""
    if window.offsets[-1] == 0:
        return Limit(math.inf)
    two_sided = rule.alternative == "two-sided"
    central = two_sided and rule.two_sided == "central"
    excess = excess_over(alpha / 2 if central else alpha, window, rule.mid_p)
    if two_sided and not central:
        tilt, closed = two_tail_limit(window, excess, rule)
    else:
        tilt, closed = one_tail_limit(window, excess)
    return Limit(window.base * math.exp(tilt), closed)


def check_confidence(alpha: Fraction, rule: Rule) -> None:
    """Refuse the levels at which the search has no meaning."""
    if rule.mid_p and 2 * alpha > 1:
        raise ValueError(
            "a mid-p interval needs a confidence_level of at least 0.5, "
            "since a lower one may be empty; raise it or leave out mid_p"
        )
    if float(min(alpha, 1 - alpha)) < 1e-100:
        raise ValueError(
            "confidence_level must be 1e-100 or more from 0 and 1"
        )


def reciprocal(value: float) -> float:
    """Return 1 / value, which is infinite at 0."""
    return 1 / value if value else math.inf


def accepted_odds(window: Tilted, alpha: Fraction, rule: Rule) -> Interval:
    """Return the smallest interval around the odds that are accepted."""
    check_confidence(alpha, rule)
    inverse = high = Limit(math.inf)
    if rule.alternative != "less":
        inverse = upper_limit(window.mirrored(), alpha, rule)
    if rule.alternative != "greater":
        high = upper_limit(window, alpha, rule)
    low, level = reciprocal(inverse.value), float(1 - alpha)
    low_closed = inverse.closed or low == 0
    return Interval(low, high.value, level, low_closed, high.closed)


def wald_interval(
    walk: Walk, alpha: Fraction, alternative: Alternative = "two-sided"
) -> Interval:
    """Return the large-sample interval, unbounded if a cell is zero."""
    cells, level = walk.growing + walk.shrinking, float(1 - alpha)
    if 0 in cells:
        return Interval(-math.inf, math.inf, level, False, False, "Wald")
    tail = float(alpha) / (2 if alternative == "two-sided" else 1)
    z = (
        -NormalDist().inv_cdf(tail)
        if tail < 1
        else NormalDist().inv_cdf(level)
    )
    factor = math.exp(z * math.sqrt(sum([1 / cell for cell in cells])))
    odds = math.prod(walk.growing) / math.prod(walk.shrinking)
    low = 0.0 if alternative == "less" else odds / factor
    high = math.inf if alternative == "greater" else odds * factor
    return Interval(low, high, level, method="Wald")


def agreeing(interval: Interval, null: float, accepted: bool) -> Interval:
    """Make the ends of an interval agree with the test of the null value."""
    if math.isclose(interval.low, null, rel_tol=1e-12):
        interval = replace(interval, low=null, low_closed=accepted)
    if math.isclose(interval.high, null, rel_tol=1e-12):
        interval = replace(interval, high=null, high_closed=accepted)
    return holding(interval, null) if accepted else interval


def odds_interval(
    test: Significance, alpha: Fraction, work: float = AUTO.work
) -> Interval:
    """Invert the exact test of a log-concave count."""
    null, observed, rule = (
        cast(LogConcave, test.null),
        test.observed,
        test.rule,
    )
    check_confidence(alpha, rule)
    walk, depth = null.walk(observed, 1), WINDOW_DEPTH - math.log(alpha)
    try:
        window = tilted_window(null, observed, depth, Budget(work))
        found = accepted_odds(window, alpha, rule)
    except OverBudget:
        found = wald_interval(walk, alpha, rule.alternative)
    return agreeing(found, float(walk.odds), not test.rejects(alpha))
