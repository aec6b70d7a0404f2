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
from functools import cache, partial
from typing import NamedTuple, cast

from exactstats.computing.budget import Budget, OverBudget
from exactstats.computing.confidence import holding, tail_level, wald_interval
from exactstats.computing.log_concave import LogConcave
from exactstats.computing.noncentral import WINDOW_DEPTH, Tilted, tilted_window
from exactstats.computing.roots import falling_root, root_between
from exactstats.computing.significance import AUTO, Significance
from exactstats.core.null_distribution import Rule
from exactstats.support.interval import Interval

Excess = Callable[[float, float], float]
EXCESS_NOISE = 1e-13


def excess_over(level: Fraction, window: Tilted, mid_p: bool) -> Excess:
    """Return the excess, as a function of the opposite point and the tilt."""
    observed, log_odds = window.observed, math.log(level / (1 - level))

    @cache
    def excess(opposite: float, tilt: float) -> float:
        weights = window.weights(tilt)
        far = observed + math.ceil(opposite)
        past = observed + math.floor(opposite) + 1
        beyond = weights[:observed].sum() + weights[past:].sum()
        boundary = weights[observed] + (weights[far] if far < past else 0.0)
        halved = boundary / 2 if mid_p else 0.0
        # The floor keeps a logarithm finite when a sum is empty.
        counted = max(beyond + boundary - halved, 1e-300)
        spared = max(weights[observed + 1 : far].sum() + halved, 1e-300)
        return math.log(counted / spared) - log_odds - EXCESS_NOISE

    return excess


class Limit(NamedTuple):
    """The upper end of a set, and whether it belongs to the set."""

    value: float
    closed: bool = False


def one_tail_limit(window: Tilted, excess: Excess) -> Limit:
    """Return the tilt at which the lower tail falls to the level."""
    nowhere = window.offsets[-1] + 0.5
    return Limit(falling_root(partial(excess, nowhere), window.scale))


def jump_tilt(window: Tilted, rule: Rule, j: int) -> float:
    """Return the last tilt at which the table at offset j is counted."""
    if rule.two_sided == "probability":
        return -window.log_weights.item(window.observed + j) / j
    guess = min(j * window.scale**2, 1.0)  # twice the normal approximation
    return falling_root(
        cache(lambda tilt: j / 2 - window.mean_offset(tilt)), guess
    )


def last_accepted(
    excess: Excess, jump: Callable[[int], float], first: int, stop: int
) -> Limit | None:
    """Return the last accepted tilt in a range of pieces, if there is any."""
    frozen, low, high = partial(excess, first + 0.5), jump(first), jump(stop)
    if first == stop or (frozen(low) <= 0 and frozen(high) <= 0):
        return None
    if stop > first + 1:
        middle = (first + stop) // 2
        above = last_accepted(excess, jump, middle, stop)
        return above or last_accepted(excess, jump, first, middle)
    if frozen(high) > 0:
        return Limit(high, closed=excess(stop, high) > 0)
    crossing = root_between(frozen, low, high)
    touching = frozen(high) > -2 * EXCESS_NOISE and high - crossing < 1e-5
    return Limit(high if touching else crossing)


def two_tail_limit(window: Tilted, excess: Excess, rule: Rule) -> Limit:
    """Return the last tilt accepted by the probability or distance rule."""
    jump = cache(partial(jump_tilt, window, rule))
    last = int(window.offsets[-1])
    if excess(last + 0.5, jump(last)) > 0:
        return one_tail_limit(window, excess)
    found = last_accepted(excess, jump, 1, last)
    return found or Limit(jump(1), closed=excess(1, jump(1)) > 0)


def upper_limit(window: Tilted, alpha: Fraction, rule: Rule) -> Limit:
    """Return the upper end of the odds that the test accepts."""
    if window.offsets[-1] == 0:
        return Limit(math.inf)
    if rule.alternative == "two-sided" and rule.two_sided != "central":
        excess = excess_over(alpha, window, rule.mid_p)
        tilt, closed = two_tail_limit(window, excess, rule)
    else:
        level = tail_level(rule.alternative, alpha)
        excess = excess_over(level, window, rule.mid_p)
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


def agreeing(
    interval: Interval, null: float, accepted: bool, error: float = 1e-12
) -> Interval:
    """Make the ends of an interval agree with the test of the null value."""
    if abs(interval.low - null) <= error:
        interval = replace(interval, low=null, low_closed=accepted)
    if abs(interval.high - null) <= error:
        interval = replace(interval, high=null, high_closed=accepted)
    return holding(interval, null) if accepted else interval


def odds_interval(
    test: Significance, alpha: Fraction, work: float = AUTO.work
) -> Interval:
    """Invert the exact test of a log-concave count."""
    check_confidence(alpha, test.rule)
    null, depth = cast(LogConcave, test.null), WINDOW_DEPTH - math.log(alpha)
    walk = null.walk(test.observed, 1)
    try:
        window = tilted_window(null, test.observed, depth, Budget(work))
        found = accepted_odds(window, alpha, test.rule)
    except OverBudget:
        odds = math.prod(walk.growing) / math.prod(walk.shrinking)
        variance = sum(1 / cell for cell in walk.growing + walk.shrinking)
        found = wald_interval(odds, variance, test.rule.alternative, alpha)
    null_odds, accepted = float(walk.odds), not test.rejects(alpha)
    return agreeing(found, null_odds, accepted, 1e-12 * null_odds)
