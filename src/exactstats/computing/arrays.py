"""Loops as array operations.

A loop in Python costs some tens of nanoseconds for each item, and the same
loop inside NumPy costs one or two. A few kinds of loop recur in the
algorithms of this part: running through ranges of unequal length, finding
and merging equal values, and adding probabilities that are held as
logarithms. This chapter writes each of them once as an operation on whole
arrays. All are standard techniques.

Generated from book/computing/arrays.md: edit it there.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from exactstats.support.basics import Floats, Integers


def whole_type(largest: float) -> type:
    """Return the fastest type that holds whole numbers up to this size."""
    return np.int64 if largest < 2**62 else object


def without_overflow(whole: NDArray[Any], terms: int) -> NDArray[Any]:
    """Hold whole numbers so that this many of them can safely be added."""
    largest = max(-int(whole.min(initial=0)), int(whole.max(initial=0)))
    return whole.astype(whole_type(largest * terms), copy=False)


def runs_of(
    lengths: Integers, first: Integers | int = 0
) -> tuple[Integers, Integers]:
    """Lay ranges end to end; return each item's run and its value."""
    run = np.arange(len(lengths)).repeat(lengths.astype(np.intp, copy=False))
    shifts = first + lengths - lengths.cumsum(dtype=np.int64)
    return run, np.arange(len(run)) + shifts[run]


def sort_and_merge(
    keys: NDArray[Any],
    weights: NDArray[Any],
    kind: Literal["stable"] | None = None,
    tolerance: float = 0,
    labels: NDArray[Any] | None = None,
) -> tuple[Integers, NDArray[Any]]:
    """Return a position for each key, in order, and the key's total weight."""
    order = keys.argsort(kind=kind)
    keys, is_new = keys[order], np.ones(len(order), dtype=bool)
    if labels is None:
        is_new[1:] = keys[1:] != keys[:-1]
    else:
        labels, apart = labels[order], keys[1:] - keys[:-1] > tolerance
        is_new[1:] = apart | (labels[1:] != labels[:-1])
    (starts,) = is_new.nonzero()
    return order[starts], np.add.reduceat(weights[order], starts)


def distinct_keys(keys: NDArray[Any]) -> tuple[Integers, Integers]:
    """Return one place for each key, and which of these serves each place."""
    if keys.ndim > 1:
        as_bytes = f"V{keys.shape[1] * keys.itemsize}"
        keys = np.ascontiguousarray(keys).view(as_bytes).ravel()
    order = keys.argsort()
    keys, is_new = keys[order], np.ones(len(order), dtype=bool)
    is_new[1:] = keys[1:] != keys[:-1]
    (starts,) = is_new.nonzero()
    lengths = np.diff(starts, append=len(order))
    serving = np.empty_like(order)
    serving[order] = np.arange(len(starts)).repeat(lengths)
    return order[starts], serving


def tie_runs(rows: NDArray[Any]) -> tuple[Integers, Integers]:
    """For each entry of sorted rows, give its tie group's start and size."""
    is_first = np.ones(rows.shape, dtype=bool)
    is_first[:, 1:] = rows[:, 1:] != rows[:, :-1]
    firsts = np.flatnonzero(is_first)
    sizes = np.diff(firsts, append=rows.size)
    both = np.array([firsts % rows.shape[1], sizes], np.int64)
    starts, sizes = both.repeat(sizes, axis=1).reshape(2, *rows.shape)
    return starts, sizes


LOWEST = -1e300


def log_column_sums(logs: Floats) -> Floats:
    """Add numbers down the first axis, all held as logarithms."""
    top = logs.max(axis=0, initial=LOWEST)
    with np.errstate(divide="ignore"):
        return np.asarray(top + np.log(np.exp(logs - top).sum(axis=0)))


def group_maxima(group: Integers, values: Floats, groups: int) -> Floats:
    """Return the largest value in each group, numbered from 0."""
    top = np.full(groups, LOWEST)
    np.maximum.at(top, group, values)
    return top


def log_group_sums(group: Integers, logs: Floats, groups: int) -> Floats:
    """Add the numbers in each group, all held as logarithms."""
    top = group_maxima(group, logs, groups)
    group = group.astype(np.intp, copy=False)
    sums = np.bincount(group, np.exp(logs - top[group]), groups)
    with np.errstate(divide="ignore"):
        return top + np.log(sums)
