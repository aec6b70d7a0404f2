"""The record of the samples.

However the samples arrive, a test receives them as one object. This
appendix defines it, and shows how a row of a batch is taken out of it.

Generated from book/interface/samples.md: edit it there.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactstats.interface.columns import dense
from exactstats.interface.numbers import Scale, exact_value
from exactstats.support.basics import Booleans, Integers, TooLargeError
from exactstats.support.table import label_text


def tally(array: NDArray[Any], weights: Any) -> tuple[NDArray[Any], Any]:
    """Return a sample's distinct values, and how many subjects have each."""
    if weights is None:
        values, counts = np.unique(array, return_counts=True)
        return values, counts.astype(np.int64, copy=False)
    values, places = np.unique(array, return_inverse=True)
    counts = np.zeros(len(values), np.int64)
    np.add.at(counts, places, weights)
    return values, counts


def quartiles(array: Any, weights: Any, scale: Scale) -> Iterator[str]:
    """Write the lower quartile, the median and the upper quartile."""
    values, counts = tally(array, weights)
    totals = counts.cumsum()
    for quarters in 1, 2, 3:
        position = Fraction(quarters, 4) * (int(totals[-1]) - 1)
        ends = math.floor(position), math.ceil(position)
        found = values[totals.searchsorted(ends, "right")]
        low, high = map(exact_value, found)
        if scale.levels is None and -math.inf < low < high:
            share = position % 1
            low = high if high == math.inf else low + (high - low) * share
        yield scale.text(low)


def take_rows(array: Any, places: NDArray[Any]) -> Any:
    """Return the rows at these places in the flat order, as a matrix."""
    if isinstance(array, np.ndarray) and not any(array.strides[:-1]):
        shared = array[(0,) * (array.ndim - 1)]
        return np.broadcast_to(shared, (len(places), len(shared)))
    if array.ndim == 2 and np.all(np.diff(places) == 1):
        return dense(array[places[0] : places[-1] + 1])  # a view, not a copy
    return dense(array[np.unravel_index(places, array.shape[:-1])])


def closed(row: "Samples", where: str = "") -> "Samples":
    """Drop the missing values of a single test, and count them."""
    if row.gaps is None or row.shape:
        return row
    masks = [~gaps for gaps in row.gaps]
    records = tuple(map(np.extract, masks, row.records))
    weights = row.weights and tuple(map(np.extract, masks, row.weights))
    kept = replace(row, records=records, gaps=None, weights=weights)
    if 0 in kept.sizes:
        name = kept.names[kept.sizes.index(0)]
        raise empty(("the set of pairs" if row.paired else name) + where)
    lost = [before - after for before, after in zip(row.sizes, kept.sizes)]
    kept.dropped += lost[0] if row.paired else sum(lost)
    return kept


def empty(name: str) -> ValueError:
    """Make the error for a sample with nothing in it."""
    return ValueError(
        f"{name} is empty, or all of it is missing; a test needs at least "
        "one complete observation"
    )


BLOCK_VALUES = 2**20
MOST_WRITTEN_OUT = 20_000_000


@dataclass(eq=False)
class Samples:
    """Samples of one exact type, with observations on the last axis."""

    records: tuple[Any, ...]  # arrays, or sparse matrices
    names: tuple[str, ...] = ("x", "y")
    dropped: int = 0
    scale: Scale = Scale()  # noqa: RUF009 (a named tuple cannot change)
    gaps: tuple[Any, ...] | None = None  # shaped like the records
    paired: bool = False
    weights: tuple[Integers, ...] | None = None  # the same for every row
    labels: tuple[Any, ...] = ()  # of the rows of a batch
    outcome: str = ""  # what was measured, if that is known
    constant: Any = None  # the number that stood for the second sample

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the batch, which is () for a single test."""
        return tuple(self.records[0].shape[:-1])

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of subjects in each sample, counting a batch's gaps."""
        if self.weights is None:
            return tuple([array.shape[-1] for array in self.records])
        return tuple(int(weights.sum()) for weights in self.weights)

    @property
    def values(self) -> tuple[NDArray[Any], ...]:
        """An array for each sample, with an entry for every subject."""
        if self.weights is None:
            return self.records
        if math.prod(self.shape) * sum(self.sizes) > MOST_WRITTEN_OUT:
            raise TooLargeError(
                "this needs a value for every subject, and cannot write out "
                f"more than {MOST_WRITTEN_OUT:,}; rank_sum takes any weights"
            )
        repeats = (weights.astype(np.intp) for weights in self.weights)
        arrays = map(dense, self.records)
        return tuple(a.repeat(n, -1) for a, n in zip(arrays, repeats))

    @property
    def missing(self) -> Booleans:
        """For each row of a batch, whether a sample has nothing left."""
        emptied = np.zeros(self.shape, bool)
        for gaps in self.gaps or ():
            emptied |= gaps.sum(axis=-1) == gaps.shape[-1]
        return emptied

    def chosen(self, numbers: Sequence[int]) -> "Samples":
        """Return some of the samples, in the order given."""
        changes: Any = {
            field: tuple(parts[number] for number in numbers)
            for field in ("records", "names", "gaps", "weights")
            if (parts := getattr(self, field))
        }
        return replace(self, **changes)

    def blocks(self, places: NDArray[Any]) -> Iterator["Samples"]:
        """Yield the rows at these places, a few megabytes at a time."""
        width = sum(array.shape[-1] for array in self.records)
        height = max(BLOCK_VALUES // width, 1)
        for start in range(0, len(places), height):
            rows = places[start : start + height]
            records = tuple(take_rows(array, rows) for array in self.records)
            gaps = self.gaps and tuple(take_rows(g, rows) for g in self.gaps)
            yield replace(self, records=records, gaps=gaps, labels=())

    def row(self, index: tuple[int, ...]) -> "Samples":
        """Return one row, without its missing values."""
        records = tuple(dense(array[index]).ravel() for array in self.records)
        gaps = self.gaps and tuple(dense(g[index]).ravel() for g in self.gaps)
        outcome = label_text(self.labels[index[0]]) if self.labels else ""
        row = replace(self, records=records, gaps=gaps, labels=())
        row.outcome = outcome or self.outcome
        where = outcome or ", ".join(map(str, index))
        return closed(row, f" in row {where}")

    def tie_table(self) -> tuple[NDArray[Any], Integers]:
        """Return the distinct values, and each sample's count of each."""
        levels = np.unique(np.concatenate(self.records))
        counts = np.zeros((len(self.records), len(levels)), np.int64)
        for number, array in enumerate(self.records):
            weights = self.weights and self.weights[number]
            values, repeats = tally(array, weights)
            counts[number, levels.searchsorted(values)] = repeats
        return levels, counts

    def describe(self, number: int) -> str:
        """Name one sample, with its size, median and quartiles."""
        name, size = self.names[number], self.sizes[number]
        weights = self.weights and self.weights[number]
        array = self.records[number]
        low, median, high = quartiles(array, weights, self.scale)
        middle = f"median {median}, quartiles {low} to {high}"
        return f"{name} (n = {size:,}, {middle})"
