"""An interval from the permutation test of means.

The permutation test of means gives a confidence interval for a shift, by
collecting the shifts that it does not reject. Trying them one by one would
take a whole test for each. This chapter shows that the ends of the interval
are two order statistics, finds them exactly in small samples, and otherwise
finds them from random relabellings without losing any coverage.

Generated from book/computing/mean_shift.md: edit it there.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactstats.computing.budget import SECOND, Budget, OverBudget
from exactstats.computing.drawing import Sampler, random_counts
from exactstats.computing.saddlepoint import rounded_urn
from exactstats.computing.significance import Procedure
from exactstats.computing.subset_sums import Urn, count_bits, mirrored
from exactstats.computing.sum_lists import (
    Listing,
    by_size,
    entry_work,
    list_length,
    nothing_drawn,
    pairs_at_most,
    subsets_of,
)
from exactstats.support.basics import Numeric


class Crossings(NamedTuple):
    """The shifts at which relabellings overtake the observed labelling."""

    outcomes: int  # the relabellings, including those that change nothing
    crossing: int  # those that cross
    ranked: Callable[[int], Numeric]  # the crossing of each rank, from 1
    method: str


def sums_by_size(
    urn: Urn, most: int, bits: float, budget: Budget
) -> list[Listing]:
    """List the sums of 1 to `most` items, measured from the least score."""
    lowered = Urn(urn.scores - urn.scores[0], urn.sizes, most)
    stride = most * int(lowered.scores[-1]) + 1
    start = nothing_drawn((most + 1) * stride, bits)
    budget.require(list_length(lowered) * entry_work(start) * 10)
    lists = by_size(subsets_of(lowered, stride, start, budget), stride, most)
    return [Listing(k % stride, counts) for k, counts in lists[1:]]


def exact_crossings(x: Urn, y: Urn | None, budget: Budget) -> Crossings:
    """Find crossings by bisection, counting those below each guess."""
    most = min(x.total, y.total) if y else x.total
    budget.require(1e6 * most)
    bits = count_bits(x.total + y.total, most) if y else most
    given, lowest = sums_by_size(x, most, bits, budget), int(x.scores[0])
    taken = [nothing_drawn(0, bits)] * most
    span, outcomes = int(x.scores[-1]) - lowest, 2**most
    if y:
        taken = sums_by_size(mirrored(y), most, bits, budget)
        lowest, span = lowest - int(y.scores[-1]), span + int(np.ptp(y.scores))
        outcomes = math.comb(x.total + y.total, most)
    fine, sizes = most**2, range(1, most + 1)
    probe = sum(
        10_000 + len(part.keys) * entry_work(part) / 3
        for part in given + taken
    )
    budget.spend(2 * (span * fine).bit_length() * probe)

    def ranked(rank: int) -> Fraction:
        low, high = -1, span * fine
        while high - low > 1:
            guess = (low + high) // 2
            limits = [j * guess // fine for j in sizes]
            if sum(map(pairs_at_most, given, taken, limits)) >= rank:
                high = guess
            else:
                low = guess
        return lowest + max(Fraction(j * high // fine, j) for j in sizes)

    return Crossings(outcomes, outcomes - 1, ranked, "exact")


def random_crossings(x: Urn, y: Urn | None, seed: int) -> Crossings:
    """Find the crossings of some random relabellings."""
    rng, urns = np.random.default_rng(seed), [x, y] if y else [x]
    usual = x.total * y.total // (x.total + y.total) if y else x.total // 2
    samplers = [Sampler(Urn(u.scores, u.sizes, usual + 1)) for u in urns]
    work = sum(sampler.work for sampler in samplers)
    outcomes = 1000 * min(max(int(SECOND / work / 1000), 2), 20)
    if y:
        totals, draws = (
            [x.total, y.total],
            np.full(outcomes - 1, x.total, np.int64),
        )
        swapped = random_counts(np.array(totals, np.int64), draws, rng)[:, 1]
    else:
        swapped = rng.binomial(np.full(outcomes - 1, x.total, np.int64), 0.5)
    swapped = swapped[swapped > 0]
    sums = [sampler.sums(swapped, rng) for sampler in samplers]
    gaps = sums[0] - sums[1] if y else sums[0]
    order = (gaps / swapped).argsort()

    def ranked(rank: int) -> Fraction:
        place = order[rank - 1]
        return Fraction(int(gaps[place]), int(swapped[place]))

    return Crossings(outcomes, len(order), ranked, "monte-carlo")


def crossings_of(x: Urn, y: Urn | None, how: Procedure) -> Crossings:
    """Use every relabelling if that is affordable, and otherwise a sample."""
    if how.method.exact:
        with suppress(OverBudget):
            return exact_crossings(x, y, Budget(how.method.work / 4))
    return random_crossings(x, y, how.seed)


class ShiftLimits(NamedTuple):
    """The ends of an interval, its level and the method that found it."""

    low: Numeric
    high: Numeric
    level: Fraction
    method: str


def shift_limits(
    x: Urn, y: Urn | None, how: Procedure, alpha: Fraction
) -> ShiftLimits:
    """Invert the test of means; without y, x holds paired differences."""
    urns = [x, y] if y else [x]
    largest = max(abs(int(u.scores[end])) for u in urns for end in (0, -1))
    unit = (largest >> 48) + 1  # fourteen digits are kept
    short = [rounded_urn(urn, unit) for urn in urns]
    if largest // unit * sum(urn.total for urn in urns) > 2**61:
        short = [Urn(u.scores.astype(object), u.sizes, None) for u in short]
    found = crossings_of(short[0], short[1] if y else None, how)
    sides = 2 if how.rule.alternative == "two-sided" else 1
    rejected = math.floor(alpha / sides * found.outcomes)
    rank = rejected - (found.outcomes - 1 - found.crossing)
    low, high, slack = -math.inf, math.inf, unit * (unit > 1)
    if rank > 0 and how.rule.alternative != "less":
        low = unit * found.ranked(rank) - slack
    if rank > 0 and how.rule.alternative != "greater":
        high = unit * found.ranked(found.crossing + 1 - rank) + slack
    level = 1 - Fraction(sides * rejected, found.outcomes)
    return ShiftLimits(low, high, level, found.method)
