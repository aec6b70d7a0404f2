"""Pairings with ties in both variables.

Spearman's and Kendall's statistics are distributed over all the pairings of
the values of $x$ with the values of $y$, and sixteen subjects have twenty
million million of them. This chapter counts them by a recurrence whose
state is the set of values used so far, which works with any ties in both
variables.

Generated from book/computing/pairings.md: edit it there.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from exactstats.computing.budget import Budget, OverBudget
from exactstats.core.null_distribution import Counts
from exactstats.support.basics import Integers, Numeric
from exactstats.tables.enumeration import fillings, multinomial


class PartialSums(NamedTuple):
    """The states after some groups, each with its counts of partial sums."""

    used: Integers  # one row for each state
    least: Integers
    counts: NDArray[Any]  # of the sums from `least` upwards


LINK_WORK = 200  # steps to follow one move from one state, without its counts


def transitions(
    used: Integers, moves: Integers, levels: Integers, budget: Budget
) -> tuple[Integers, list[Integers], list[Integers]]:
    """Return the new states, and the sources and targets of each move."""
    digits = np.cumprod(np.append(1, levels[:-1] + 1))
    codes, used = used @ digits, np.asfortranarray(used)  # a level at a time
    sources, links = [], 0
    for room in levels - moves:
        sources.append((used <= room).all(axis=1).nonzero()[0])
        links += len(sources[-1])
        budget.require(LINK_WORK * links)
    reached = [codes[s] + step for s, step in zip(sources, moves @ digits)]
    codes = np.unique(np.concatenate(reached))
    targets = [codes.searchsorted(each) for each in reached]
    return codes[:, None] // digits % (levels + 1), sources, targets


SHIFT_WORK: dict[type, int] = {float: 6, object: 80}  # steps to move a count


def after_group(
    old: PartialSums,
    moves: Integers,
    gain: Callable[[Integers, Integers], Numeric],
    levels: Integers,
    budget: Budget,
) -> PartialSums:
    """Make every possible move from every state."""
    used, sources, targets = transitions(old.used, moves, levels, budget)
    least, starts = np.full(len(used), 2**62), []
    for source, target, move in zip(sources, targets, moves):
        starts.append(old.least[source] + gain(old.used[source], move))
        least[target] = np.minimum(least[target], starts[-1])
    for target, start in zip(targets, starts):
        start -= least[target]
    before, dtype = old.counts.shape[1], old.counts.dtype
    width = before + int(max(start.max(initial=0) for start in starts))
    moved, held = before * sum(map(len, sources)), width * len(used)
    price = SHIFT_WORK[object if dtype.hasobject else float]
    budget.spend(price * (moved + held), entries=held + 3 * old.counts.size)
    counts = np.zeros((len(used), width), dtype)
    windows = sliding_window_view(counts, before, axis=1, writeable=True)
    for source, target, start, move in zip(sources, targets, starts, moves):
        arrivals = old.counts[source] * multinomial(move.tolist())
        windows[target, start] += arrivals
    last = np.flatnonzero(counts.any(axis=0))[-1]
    return PartialSums(used, least, counts[:, : last + 1])


MOST_PAIRED = 1000  # subjects
MOVE_WORK = 60_000  # steps of overhead for each move
TYPICAL_ROW = 1 / 15  # of the range of the statistic


def forecast(
    groups: Integers, levels: Integers, span: float, dtype: type
) -> float:
    """Guess the work, for a statistic whose range is about `span`."""
    n, size = int(levels.sum()), int(groups.max())
    if n > MOST_PAIRED or multinomial(levels.tolist()) > 1e300:
        raise OverBudget  # the counts could pass the range of a float
    states = math.prod((levels + 1).tolist()) * len(groups) / n
    row_work = LINK_WORK + SHIFT_WORK[dtype] * span * TYPICAL_ROW
    moves = min(math.comb(size + len(levels) - 1, size), states * n)
    return max(states * len(levels) / 2 * row_work, MOVE_WORK * moves)


ROOM_WORK = 5  # steps to see whether one level has room for a move


def pairing_counts(
    groups: Integers,
    levels: Integers,
    gain: Callable[[int, Integers, Integers], Numeric],
    dtype: type,
    budget: Budget,
) -> Counts:
    """Count the pairings by the total of gain(group, states, move)."""
    room, zero = tuple(levels.tolist()), np.zeros(1, np.int64)
    sums = PartialSums(0 * levels[None], zero, np.ones((1, 1), dtype))
    for group, size in enumerate(groups.tolist()):
        moves = np.array(list(fillings(size, room)), np.int64)
        budget.spend(len(moves) * (MOVE_WORK + ROOM_WORK * sums.used.size))
        before = budget.spent
        sums = after_group(sums, moves, partial(gain, group), levels, budget)
        budget.require((budget.spent - before) / 2 * (len(groups) - group - 1))
    totals = enumerate(sums.counts[0].tolist(), start=int(sums.least[0]))
    return {total: int(count) for total, count in totals if count}
