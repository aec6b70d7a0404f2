"""An interval from the permutation test of means.

The permutation test of means gives a confidence interval for a shift, by
collecting the shifts that it does not reject. Trying them one by one would
take a whole test for each. This chapter shows that the ends of the interval
are two order statistics, finds them exactly in small samples, and otherwise
finds them from random relabellings without losing any coverage.

Generated from book/computing/mean_shift.md: edit it there.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactstats.computing.arrays import whole_type
from exactstats.computing.budget import SECOND, Budget, OverBudget
from exactstats.computing.confidence import tail_level
from exactstats.computing.drawing import Sampler
from exactstats.computing.random_tables import draw_column
from exactstats.computing.rounding import nearest_float
from exactstats.computing.saddlepoint import rounded_urn
from exactstats.computing.significance import Procedure
from exactstats.computing.subset_sums import Urn
from exactstats.computing.sum_lists import (
    Listing,
    entry_work,
    pairs_at_most,
    sums_by_size,
)
from exactstats.support.interval import Interval


class Crossings(NamedTuple):
    """The shifts at which relabellings overtake the observed labelling."""

    outcomes: int  # the relabellings, including those that change nothing
    crossing: int  # those that cross
    ranked: Callable[[int], Fraction]  # the crossing of each rank, from 1
    method: str


SIZE_WORK = 1e6  # the least that a search spends on each j
COUNT_WORK = 10_000  # the calls that one list adds to each count


def exact_crossings(urns: Sequence[Urn], budget: Budget) -> Crossings:
    """Find crossings by bisection, counting those below each guess."""
    most, total = min(u.total for u in urns), sum(u.total for u in urns)
    budget.require(SIZE_WORK * most)
    outcomes = math.comb(total, most) if len(urns) == 2 else 2**most
    lists, kind = [], whole_type(outcomes)
    for urn in urns:
        found = sums_by_size(Urn(urn.scores, urn.sizes, most), budget)[1:]
        lists.append([Listing(k, counts.astype(kind)) for k, counts in found])
    if len(urns) == 1:  # every B is 0
        lists.append([Listing(*np.array([[0], [1]], np.int64))] * most)
    fine, sizes = most**2, range(1, most + 1)
    bottom = fine * sum(int(urn.scores[0]) for urn in urns)
    top = fine * sum(int(urn.scores[-1]) for urn in urns)
    # Searching a list costs about a third as much as making it.
    work = (len(p.keys) * entry_work(p) / 3 for p in lists[0] + lists[1])
    guesses = 2 * (top - bottom).bit_length()  # for the two limits
    budget.spend(guesses * (2 * most * COUNT_WORK + sum(work)))

    def ranked(rank: int) -> Fraction:
        low, high = bottom - 1, top
        while high - low > 1:
            guess = (low + high) // 2
            limits = [j * guess // fine for j in sizes]
            below = sum(map(pairs_at_most, *lists, limits))
            low, high = (low, guess) if below >= rank else (guess, high)
        return max(Fraction(j * high // fine, j) for j in sizes)

    return Crossings(outcomes, outcomes - 1, ranked, "exact")


FEWEST_THOUSANDS, MOST_THOUSANDS = 2, 20  # of draws, within about a second


def random_crossings(urns: Sequence[Urn], seed: int) -> Crossings:
    """Find the crossings of some random relabellings."""
    rng, m, n = np.random.default_rng(seed), urns[0].total, urns[-1].total
    usual = m * n // (m + n) + 1  # the number that is exchanged
    samplers = [Sampler(Urn(u.scores, u.sizes, usual)) for u in urns]
    thousands = int(SECOND / sum(s.work for s in samplers) / 1000)
    outcomes = 1000 * min(max(thousands, FEWEST_THOUSANDS), MOST_THOUSANDS)
    draws = np.full(outcomes - 1, m, np.int64)
    if len(urns) == 1:
        swapped = rng.binomial(draws, 0.5)
    else:
        totals = np.array([[m], [n]], np.int64).repeat(len(draws), axis=1)
        swapped = draw_column(totals, draws, rng)[1]
    swapped = swapped[swapped > 0]
    sums = np.sum([s.sums(swapped, rng) for s in samplers], axis=0)
    order = (sums / swapped).argsort()

    def ranked(rank: int) -> Fraction:
        place = order[rank - 1]
        return Fraction(int(sums[place]), int(swapped[place]))

    return Crossings(outcomes, len(order), ranked, "monte-carlo")


SEARCH_SHARE = 1 / 4  # of a test's work, so that there is time left to draw
KEPT_BITS = 48  # fourteen digits


def mean_interval(
    urns: Sequence[Urn], step: Fraction, how: Procedure, alpha: Fraction
) -> Interval:
    """Invert the test of means, for scores that count steps of some size."""
    largest = max(abs(int(u.scores[end])) for u in urns for end in (0, -1))
    unit = (largest >> KEPT_BITS) + 1
    urns = [rounded_urn(urn, unit) for urn in urns]
    kind = whole_type(2 * largest // unit * sum(urn.total for urn in urns))
    urns = [Urn(u.scores.astype(kind), u.sizes, None) for u in urns]
    found, side = None, how.rule.alternative
    if how.method.exact:
        budget = Budget(how.method.work * SEARCH_SHARE)
        with suppress(OverBudget):
            found = exact_crossings(urns, budget)
    found = found or random_crossings(urns, how.seed)
    outcomes, crossing, ranked, method = found
    rejected = math.floor(tail_level(side, alpha) * outcomes)
    rank = rejected - (outcomes - 1 - crossing)
    low, high, slack = -math.inf, math.inf, int(unit > 1)
    if rank > 0 and side != "less":
        low = nearest_float(ranked(rank) - slack, unit * step)
    if rank > 0 and side != "greater":
        high = nearest_float(ranked(crossing + 1 - rank) + slack, unit * step)
    wrong = 2 * rejected if side == "two-sided" else rejected
    return Interval(low, high, (outcomes - wrong) / outcomes, method=method)
