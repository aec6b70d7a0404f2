"""Exponential tilting.

A small p-value lies far out in a tail, where approximations are at their
worst and rounding errors swamp the answer. This chapter brings the tail to
the centre. It replaces a random choice of observations by independent
Bernoulli variables, changes their probabilities until the observed result
is typical, and keeps an exact account of the change so that it can be
undone.

Generated from book/computing/tilting.md: edit it there.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from exactstats.computing.binomial import log_binomial_probability
from exactstats.computing.budget import Budget
from exactstats.computing.subset_sums import Urn
from exactstats.support.basics import Booleans, Floats, Integers


class Bernoullis(NamedTuple):
    """Groups of independent Bernoulli variables, and the event T <= k.

    A success adds its group's step to H and its score to S. The event is
    H = quota and S <= target.
    """

    steps: Integers
    scores: Integers
    sizes: Integers
    chances: Floats
    quota: int
    target: int
    tilt: float
    log_bound: float

    @property
    def variances(self) -> Floats:
        """The variance of the number of successes in each group."""
        return self.sizes * self.chances * (1 - self.chances)


def log_bernoulli_moment(
    chances: Floats, rest: Floats, powers: Floats
) -> Floats:
    """Return log(rest + chances e^powers), where rest = 1 - chances."""
    change = chances * np.expm1(powers)
    whole = rest + chances * np.exp(powers)
    return np.where(change > -0.5, np.log1p(change), np.log(whole))


def tilted_by(urn: Urn, k: int, intercept: float, tilt: float) -> Bernoullis:
    """Add intercept - tilt * score to the log odds of taking each item."""
    counted, quota = urn.draws is not None, urn.draws or 0
    origin = urn.scores[urn.sizes.cumsum().searchsorted(quota)] * counted
    scores = urn.scores - origin
    part, whole = urn.share.as_integer_ratio()
    taken, left = part / whole, (whole - part) / whole
    changes = intercept - tilt * scores
    log_odds = math.log(taken / left) + changes

    flipped = log_odds > 0  # here a success will mean that the item is left
    signs, in_advance = np.where(flipped, -1, 1), urn.sizes * flipped
    target = k - quota * int(origin) - int(in_advance @ scores)
    quota -= counted * int(in_advance.sum())
    untilted = np.where(flipped, left, taken), np.where(flipped, taken, left)
    moments = urn.sizes * log_bernoulli_moment(*untilted, signs * changes)
    odds = np.exp(-np.abs(log_odds))
    log_bound = float(moments.sum()) - intercept * quota + tilt * target
    groups = signs * counted, signs * scores, urn.sizes, odds / (1 + odds)
    return Bernoullis(*groups, quota, target, tilt, log_bound)


def spread_of(variables: Bernoullis) -> tuple[float, float, float]:
    """Return Var H, the slope of S on H, and the variance of S - slope * H."""
    weights = variables.variances
    steps, scores = variables.steps, variables.scores
    of_count = float(weights @ steps**2)
    slope = float(weights @ (steps * scores)) / (of_count or 1)
    return of_count, slope, float(weights @ (scores - slope * steps) ** 2)


def newton_step(parts: Sequence[Bernoullis]) -> tuple[Floats, float]:
    """Return the change of each intercept and of the tilt, and the fall."""
    rows = []
    for part in parts:
        spread, successes = spread_of(part), part.sizes * part.chances
        extra_count = successes @ part.steps - part.quota
        extra_sum = successes @ part.scores - part.target
        rows.append([extra_count, extra_sum, *spread])
    extra_counts, extra_sums, of_count, slopes, of_sum = np.array(rows).T
    unexplained = extra_sums.sum() - 0.5 - slopes @ extra_counts
    tilt = unexplained / of_sum.sum()
    levels = extra_counts / np.where(of_count > 0, of_count, 1)
    step = np.concatenate([slopes * tilt - levels, [tilt]])
    return step, float(levels @ extra_counts + tilt * unexplained)


def only(variables: Bernoullis, groups: Booleans | Integers) -> Bernoullis:
    """Keep some of the groups, given by marks or by positions."""
    steps, scores, sizes, chances, *_ = variables
    kept = steps[groups], scores[groups], sizes[groups], chances[groups]
    return Bernoullis(*kept, *variables[4:])


@lru_cache(maxsize=1)  # several algorithms may ask the same question in turn
def tilted_together(
    urns: tuple[Urn, ...], k: int, slack: float = 0.01
) -> list[Bernoullis]:
    """Tilt until the mean of the total is k + 1/2, if it was above that."""
    shares = [math.floor(urn.mean) for urn in urns]
    shares[0] += k - sum(shares)

    def tilt_to(point: Floats) -> tuple[list[Bernoullis], float]:
        *intercepts, tilt = point.tolist()
        questions = zip(urns, shares, intercepts)
        parts = [tilted_by(*question, tilt) for question in questions]
        return parts, sum(part.log_bound for part in parts) + tilt / 2

    point = np.zeros(len(urns) + 1)
    parts, height = tilt_to(point)
    if 2 * k + 1 >= 2 * sum(urn.mean for urn in urns):
        return parts
    step, fall = newton_step(parts)
    while fall > slack + 1e-11 * abs(height):
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            trial, lowered = tilt_to(point + step)
        if lowered <= height - fall / 4:
            point, parts, height = point + step, trial, lowered
            step, fall = newton_step(parts)
        else:
            step, fall = step / 2, fall / 2
    return [only(part, part.chances > 1e-50) for part in parts]


TILT_WORK, TILTED_GROUP_WORK = 400_000, 400  # with a plan made from the tilt
TILT_ARRAYS = 24  # for the present tilt and a trial one, with temporaries


def tilted_variables(
    urns: tuple[Urn, ...], k: int, budget: Budget
) -> list[Bernoullis]:
    """Pay for a few steps of Newton's method, and take them."""
    groups = sum(len(urn.sizes) for urn in urns)
    work = TILT_WORK * len(urns) + TILTED_GROUP_WORK * groups
    budget.spend(work, entries=TILT_ARRAYS * groups)
    return tilted_together(urns, k)


def log_untilted(urn: Urn, variables: Bernoullis, tail: float) -> float:
    """Turn a tilted tail into log P(T <= k)."""
    log_tail = variables.log_bound + math.log(tail)
    if urn.draws is not None:
        log_tail -= log_binomial_probability(urn.draws, urn.total, urn.share)
    return float(log_tail)
