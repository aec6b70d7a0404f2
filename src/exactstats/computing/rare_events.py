"""Meeting in the middle for rare events.

When a handful of events fall among hundreds of groups, the table has one
row of nearly all zeros, and the network has far too many paths. This
chapter cuts every such table at its middle event. At most half the events
lie on either side of the cut, so the two sides can be listed, and the lists
are joined by searching. It is the simplest case of the technique called
meeting in the middle, and every comparison is in whole numbers.

Generated from book/computing/rare_events.md: edit it there.
"""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.arrays import sort_and_merge, whole_type
from exactstats.computing.budget import SECOND
from exactstats.support.basics import Floats, Integers
from exactstats.tables.enumeration import Line, multinomial, table_ways


class Parts(NamedTuple):
    """Parts of tables: the arrangements of one, and of all that are alike."""

    arrangements: NDArray[Any]
    weights: Floats


def tallied(parts: Parts) -> Parts:
    """Sort the parts, and give those that are equally likely one entry."""
    kept, weights = sort_and_merge(*parts, kind="stable")
    return Parts(parts.arrangements[kept], weights)


def combined(kept: list[Parts], added: list[Parts], events: int) -> Parts:
    """Pair the parts of two sets of columns that hold this many events."""
    shares = range(min(events + 1, len(kept)))
    pairs = [(added[events - share], kept[share]) for share in shares]
    counts = [
        (a.arrangements[:, None] * b.arrangements).ravel() for a, b in pairs
    ]
    weights = [(a.weights[:, None] * b.weights).ravel() for a, b in pairs]
    return Parts(np.concatenate(counts), np.concatenate(weights))


def extended(kept: list[Parts], added: list[Parts]) -> list[Parts]:
    """Add some more columns to a set, keeping as many lists as it had."""
    return [tallied(combined(kept, added, e)) for e in range(len(kept))]


@cache
def patterns(events: int, largest: int) -> list[Line]:
    """List the partitions of a number, largest terms first."""
    if events == 0:
        return [()]
    firsts = range(1, min(events, largest) + 1)
    return [(x, *rest) for x in firsts for rest in patterns(events - x, x)]


def class_parts(size: int, columns: int, events: int, dtype: type) -> Parts:
    """List the parts that put events into some columns of one size."""
    counts, weights = [], []
    for pattern in patterns(events, min(size, events)):
        if len(pattern) <= columns:
            alike = [*map(pattern.count, set(pattern)), columns - len(pattern)]
            counts.append(math.prod([math.comb(size, x) for x in pattern]))
            weights.append(counts[-1] * multinomial(alike))
    return Parts(np.array(counts, dtype), np.array(weights, float))


def fronts_and_backs(
    sizes: list[int], events: int, dtype: type
) -> Iterator[tuple[Parts, Parts]]:
    """Yield lists of fronts and of backs, whose pairs are all the tables."""
    no_columns, *classes = [
        [class_parts(size, columns, e, dtype) for e in range(events + 1)]
        for size, columns in [(0, 0), *Counter(sizes).items()]
    ]
    half = (events + 1) // 2
    befores = accumulate(classes[:-1], extended, initial=no_columns[:half])
    backs = no_columns[: events - half + 1]
    for pivot, before in reversed(list(zip(classes, befores))):
        for in_front in range(half, events + 1):
            fronts = combined(before, pivot, in_front)
            yield fronts, backs[events - in_front]
        backs = extended(backs, pivot)


def weight_up_to(limit: int, fronts: Parts, backs: Parts) -> float:
    """Total the pairs that have at most `limit` arrangements."""
    running = np.zeros(len(backs.weights) + 1)
    backs.weights.cumsum(out=running[1:])
    allowed = limit // fronts.arrangements
    partners = backs.arrangements.searchsorted(allowed, side="right")
    return float(fronts.weights @ running[partners])


def count_type(table: Integers) -> type:
    """Return the fastest integer type that holds any table's count."""
    return whole_type(int(table.sum(axis=0).max()) ** int(table[0].sum()) // 2)


def rare_events_pvalue(table: Integers, mid_p: bool = False) -> float:
    """Return Fisher's p-value for two rows, with few events in the first."""
    sizes, events = table.sum(axis=0).tolist(), int(table[0].sum())
    observed = table_ways(table[:, table[0] > 0].tolist())
    limits = [observed, observed - 1] if mid_p else [observed]
    counted = math.fsum(
        weight_up_to(limit, fronts, backs)
        for fronts, backs in fronts_and_backs(sizes, events, count_type(table))
        for limit in limits
    )
    whole = len(limits) * math.comb(int(table.sum()), events)
    return min(counted / whole, 1.0)


PART_WORK: dict[type, int] = {np.int64: 15, object: 150}
EVENT_WORK, ODD_EVENTS_FACTOR = 22_500, 3
MOST_EVENTS, MOST_SWEEP_WORK = 16, 3 * SECOND


def rare_events_work(table: Integers) -> float:
    """Estimate the work, or return infinity if the method does not suit."""
    events = int(table[0].sum())
    if len(table) > 2 or events > min(table.shape[1] / 2, MOST_EVENTS):
        return math.inf
    classes, half = len(np.unique(table.sum(axis=0))), events // 2
    entries = math.comb(classes + 2 * half, half) / (half + 1)
    price = PART_WORK[count_type(table)] * ODD_EVENTS_FACTOR ** (events % 2)
    work = classes * (EVENT_WORK * events + price * entries)
    return work if work <= MOST_SWEEP_WORK else math.inf
