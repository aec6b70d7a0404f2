"""Enumeration for few levels and many zeros.

Fourier inversion is at its best when a distribution is smooth. Short rating
scales and data that are mostly zeros have distributions that are not, and
for the same reason they have few likely outcomes. This chapter lists only
the outcomes that are likely under the tilt, and then shows how to set aside
one huge group of ties by conditioning on it.

Generated from book/computing/few_levels.md: edit it there.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from exactstats.computing.binomial import likely_counts
from exactstats.computing.budget import Budget, OverBudget
from exactstats.computing.large_counts import log_cell_probability
from exactstats.computing.subset_sums import (
    Urn,
    least_sums,
    log_tails_by_halves,
    mirrored,
)
from exactstats.computing.sum_lists import Listing, cheapest, convolved
from exactstats.computing.tilting import (
    Bernoullis,
    log_untilted,
    only,
    spread_of,
    tilted_variables,
)
from exactstats.support.basics import Floats, Integers


class States(NamedTuple):
    """Values of (H, S) in increasing order, and a bound on those left out."""

    counts: Integers
    sums: Integers
    chances: Floats
    lost: float


def group_states(variables: Bernoullis, group: int, floor: float) -> States:
    """Return the likely states of one group on its own."""
    step, score, size, chance = (part[group].item() for part in variables[:4])
    taken, chances = likely_counts(size, Fraction(chance), -math.log(floor))
    likely = chances >= floor
    lost = 2 * floor + float(chances[~likely].sum())
    taken = taken[likely]
    return States(step * taken, score * taken, chances[likely], lost)


def joined(
    variables: Bernoullis, most: int, floor: float, budget: Budget
) -> States:
    """Return the likely states of all the groups, with H at most `most`."""
    places = range(len(variables.sizes))
    groups = [group_states(variables, j, floor) for j in places]
    stride = 1 + sum(int(np.ptp(group.sums)) for group in groups)
    top = sum(int(np.ptp(group.counts)) for group in groups)
    if (top + 1) * stride >= 2**62:
        raise OverBudget  # the keys would overflow
    keys, chances = np.zeros(1, np.int64), np.ones(1)
    least_count, least_sum, lost = 0, 0, 0.0
    for counts, sums, weights, left_out in groups:
        least_count += int(counts.min())
        least_sum += int(sums.min())
        moves = (counts - counts.min()) * stride + sums - sums.min()
        so_far, own = Listing(keys, chances), Listing(moves, weights)
        wanted = range((min(most - least_count, top) + 1) * stride)
        keys, chances = convolved(so_far, own, wanted, budget)
        likely = chances >= floor
        lost += left_out + float(chances[~likely].sum())
        keys, chances = keys[likely], chances[likely]
    counts, sums = np.divmod(keys, stride)
    return States(least_count + counts, least_sum + sums, chances, lost)


LIKELY_WIDTH = 15  # standard deviations


def list_lengths(variables: Bernoullis, most: int) -> Floats:
    """Estimate the number of likely states after 0, 1, 2, ... groups."""
    steps, scores, sizes, *_ = variables
    weights = variables.variances
    widths = 1 + np.minimum(sizes, 3 + LIKELY_WIDTH * np.sqrt(weights))
    shares = 1 + (most or math.inf) / np.arange(1, len(sizes) + 1)
    logs = np.log([widths, shares]).cumsum(axis=1).min(axis=0)
    of_count = (weights * steps**2).cumsum()
    explained = (weights * steps * scores).cumsum() ** 2 / (of_count + 1e-300)
    of_sum = np.abs((weights * scores * scores).cumsum() - explained)
    box = (1 + LIKELY_WIDTH * np.sqrt([of_count, of_sum])).prod(axis=0)
    return np.append(1, np.exp(np.minimum(logs, np.log(box))))


JOINING_WORK, MAKING_WORK, LOOKUP_WORK = 120_000, 50, 15


def three_parts(
    variables: Bernoullis, most: int, budget: Budget
) -> list[Bernoullis]:
    """Set the pivot aside, and cut the rest where the larger side is least."""
    places = np.arange(len(variables.sizes))
    pivot = (places == variables.variances.argmax()) & (variables.steps != 0)
    rest = places[~pivot]
    lower = list_lengths(only(variables, rest), most)
    upper = list_lengths(only(variables, rest[::-1]), most)[::-1]
    cut = int(np.maximum(lower, upper).argmin())
    parts = [only(variables, each) for each in (pivot, rest[:cut], rest[cut:])]
    longer = parts[1] if lower[cut] > upper[cut] else parts[2]
    rows = min(1 + LIKELY_WIDTH * math.sqrt(spread_of(longer)[0]), most + 1)
    making = MAKING_WORK * (lower[: cut + 1].sum() + upper[cut:].sum())
    meeting = LOOKUP_WORK * rows * min(lower[cut], upper[cut])
    budget.require(making + meeting + JOINING_WORK * len(places))
    return parts


def meet(
    left: States, pivot: States, right: States, variables: Bernoullis
) -> float:
    """Return the tilted tail, letting the pivot make up the count."""
    tail, rooms = 0.0, variables.target - left.sums
    places = (variables.quota - pivot.counts[0] - left.counts).astype(np.intp)
    counts, starts = np.unique(right.counts, return_index=True)
    wanted = variables.quota - counts[:, None] - pivot.counts[[-1, 0]]
    stretches = left.counts.searchsorted(wanted + np.array([0, 1])).tolist()
    rows = pairwise([*starts.tolist(), len(right.counts)])
    for count, (start, stop), ends in zip(counts.tolist(), rows, stretches):
        row, fits = slice(start, stop), slice(*ends)
        sums, first = right.sums[row], right.sums[start]
        logs = np.log(right.chances[row]) + variables.tilt * (sums - first)
        running = np.logaddexp.accumulate(logs)
        middle = places[fits] - count
        room = rooms[fits] - pivot.sums[middle]
        last = sums.searchsorted(room, side="right") - 1
        logs = running[last] - variables.tilt * (room - first)
        weights = np.exp(np.where(last >= 0, logs, -np.inf))
        tail += float(left.chances[fits] * pivot.chances[middle] @ weights)
    return tail


ROW_WORK = 20_000  # the calls of NumPy for one count
MANY_GROUPS = 200  # a steep tilt may leave only so many of them in doubt
GROUP_ARRAYS = 100  # entries for each standard deviation of one group


def log_tail_by_enumeration(urn: Urn, k: int, budget: Budget) -> float:
    """Return log P(T <= k) by listing the likely states of the variables."""
    budget.require(JOINING_WORK * min(len(urn.sizes), MANY_GROUPS))
    (variables,) = tilted_variables((urn,), k, budget)
    budget.require(0, GROUP_ARRAYS * math.sqrt(variables.variances.max()))
    most = variables.quota + int(variables.sizes[variables.steps < 0].sum())
    parts = three_parts(variables, most, budget)
    floor = 1e-19
    while floor > 1e-250:
        pivot, *sides = (joined(part, most, floor, budget) for part in parts)
        short, long = sorted(sides, key=lambda side: len(side.sums))
        rows = int(np.ptp(long.counts)) + 1
        budget.spend(rows * (LOOKUP_WORK * len(short.sums) + ROW_WORK))
        tail = meet(short, pivot, long, variables)
        if short.lost + pivot.lost + long.lost <= 1e-11 * tail:
            return log_untilted(urn, variables, tail)
        floor *= 1e-5
    raise OverBudget


class Pieces(NamedTuple):
    """Some values of j, each with its limit on T_j and log P(J = j)."""

    draws: Integers
    limits: Integers
    logs: Floats


def pieces(urn: Urn, k: int) -> tuple[Urn, Pieces]:
    """Set the largest group aside, and return the rest with every piece."""
    top, draws = urn.sizes.argmax(), urn.draws or 0
    size = int(urn.sizes[top])
    others = urn.total - size
    rest = Urn(np.delete(urn.scores, top), np.delete(urn.sizes, top), None)
    j = np.arange(max(draws - size, 0), min(draws, others) + 1, dtype=np.int64)
    logs = log_cell_probability(j, draws - j, others - j, size - draws + j)
    return rest, Pieces(j, k - (draws - j) * urn.scores[top], logs)


TAIL_WORK = 1.5e6  # about the least that choosing and running a method takes


def shared(
    work: Callable[[Budget], float], jobs: int, budget: Budget
) -> float:
    """Do one of several like jobs, or refuse with the price of them all."""
    budget.require(jobs * TAIL_WORK)
    try:
        return work(budget.part(budget.left / jobs))
    except OverBudget as refusal:
        raise OverBudget(budget.spent + jobs * refusal.needed) from None


UrnTail = Callable[[Urn, int, Budget], float]
NEGLIGIBLE_DEPTH, ALIKE_DEPTH = 32, 20


def all_at_once(
    rest: Urn, wanted: Pieces, whole: float, budget: Budget
) -> float:
    """Add some pieces to the log probability `whole`, from half tables."""
    given = log_tails_by_halves(rest, wanted.draws, wanted.limits, budget)
    return float(np.logaddexp.reduce(wanted.logs + given, initial=whole))


def one_by_one(
    log_tail: UrnTail, rest: Urn, wanted: Pieces, whole: float, budget: Budget
) -> float:
    """Add the same pieces in turn, until the others are negligible."""
    found, order = whole, np.argsort(-wanted.logs)
    for place, j in enumerate(order):
        draws, limit, log = (column[j].item() for column in wanted)
        if log <= found - NEGLIGIBLE_DEPTH:
            break
        alike = int((wanted.logs[order[place:]] > log - ALIKE_DEPTH).sum())
        job = partial(log_tail, Urn(rest.scores, rest.sizes, draws), limit)
        found = float(np.logaddexp(found, log + shared(job, alike, budget)))
    return found


SPLITTING_WORK, PIECE_WORK = 150_000, 200  # to weigh them all, and each
PIECE_ARRAYS = 20  # mostly the temporaries of their probabilities


def log_tail_by_conditioning(
    log_tail: UrnTail, urn: Urn, k: int, budget: Budget
) -> float:
    """Return log P(T <= k), conditioning on the largest group's draws."""
    others = urn.total - int(urn.sizes.max())
    if 2 * others > urn.total:
        raise OverBudget  # no group holds most of the items
    count = min(urn.draws or 0, others)
    budget.spend(SPLITTING_WORK + PIECE_WORK * count, PIECE_ARRAYS * count)
    rest, (draws, limits, logs) = pieces(urn, k)
    is_whole = limits >= -least_sums(mirrored(rest), draws)
    whole = float(np.logaddexp.reduce(logs[is_whole]))
    matters = ~is_whole & (limits >= least_sums(rest, draws))
    matters &= logs > whole - NEGLIGIBLE_DEPTH
    if not matters.any():
        return whole
    wanted = Pieces(draws[matters], limits[matters], logs[matters])
    together = partial(all_at_once, rest, wanted, whole)
    in_turn = partial(one_by_one, log_tail, rest, wanted, whole)
    return cheapest([together, in_turn], budget)
