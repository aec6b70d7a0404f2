"""Selecting among all differences.

To say how far apart two samples lie, we subtract every value of one from
every value of the other and look at the middle of the list. That list can
be far too long to write down. This chapter finds any entry of the sorted
list without making the list.

Generated from book/computing/differences.md: edit it there.
"""

from typing import NamedTuple

import numpy as np

from exactstats.computing.arrays import runs_of, sort_and_merge
from exactstats.support.basics import Integers, Numbers


def running_totals(weights: Integers) -> Integers:
    """Return 0, and then the total of the weights up to each in turn."""
    totals = np.zeros(len(weights) + 1, np.int64)
    weights.cumsum(out=totals[1:])
    return totals


class Band(NamedTuple):
    """The sums a[i] + b[j] with left[i] <= j < right[i]; b is sorted."""

    a: Numbers
    b: Numbers  # no two are equal
    left: Integers
    right: Integers
    weights: Integers  # of the rows
    totals: Integers  # totals[j] is the weight of the columns before j

    def row_sizes(self, staircase: Integers) -> Integers:
        """Count the entries of each row to the left of a staircase."""
        return self.weights * (self.totals[staircase] - self.totals[self.left])


SAMPLE_SIZE, MARGIN = 128**2, 192


def sample_of(band: Band, size: int) -> Numbers:
    """Draw random entries from a band of this size, and sort them."""
    drawn = np.random.default_rng(size).integers(size, size=SAMPLE_SIZE)
    drawn.sort()  # searches are quicker in order
    starts = running_totals(band.row_sizes(band.right))
    rows = starts.searchsorted(drawn, "right") - 1
    along = (drawn - starts[rows]) // band.weights[rows]
    along += band.totals[band.left[rows]]
    columns = band.totals.searchsorted(along, "right") - 1
    return np.sort(band.a[rows] + band.b[columns])


def narrowed(band: Band, rank: int) -> tuple[Band, int]:
    """Shrink a band round the sum of some rank, and give its new rank."""
    size = int(band.row_sizes(band.right).sum())
    expected = rank * SAMPLE_SIZE // size
    places = [expected - MARGIN, expected + MARGIN]
    low, high = sample_of(band, size).take(places, mode="clip")
    for pivot in low + 1, high:
        columns = band.b.searchsorted(pivot - band.a)
        staircase = columns.clip(band.left, band.right)
        below = int(band.row_sizes(staircase).sum())
        if rank < below:
            band = band._replace(right=staircase)
        else:
            band, rank = band._replace(left=staircase), rank - below
    return band, rank


SHORT_LIST = 2**16


def listed_near(band: Band, rank: int) -> tuple[Numbers, Integers]:
    """Sort the cells round a rank; also give the rank at which each starts."""
    rank_in_band, most = rank, max(SHORT_LIST, len(band.a))
    while (band.right - band.left).sum(dtype=np.int64) > most:
        band, rank_in_band = narrowed(band, rank_in_band)
    rows, columns = runs_of(band.right - band.left, band.left)
    sums = band.a[rows] + band.b[columns]
    column_weights = band.totals[1:] - band.totals[:-1]
    weights = band.weights[rows] * column_weights[columns]
    order = sums.argsort()
    return sums[order], running_totals(weights[order]) + (rank - rank_in_band)


class SortedSums:
    """The sums of a band in increasing order, found only when asked for."""

    def __init__(self, band: Band) -> None:
        self.band, self.size = band, int(band.row_sizes(band.right).sum())
        self.known, self.starts = band.a[:0], band.totals[:1]

    def run_at(self, rank: int) -> tuple[int, int, int]:
        """Return the sum of some rank, and the start and stop of its run."""
        if not self.starts[0] <= rank < self.starts[-1]:
            self.known, self.starts = listed_near(self.band, rank)
        value = int(self.known[self.starts.searchsorted(rank, "right") - 1])
        # The sums are whole numbers, so the run ends where value + 1 begins.
        first, end = self.known.searchsorted([value, value + 1])
        return value, int(self.starts[first]), int(self.starts[end])


def all_sums(
    a: Numbers, a_counts: Integers, b: Numbers, b_counts: Integers
) -> SortedSums:
    """Return every a[i] + b[j], for sorted whole numbers with counts."""
    if len(a) > len(b):  # few rows, few searches
        return all_sums(b, b_counts, a, a_counts)
    kept, b_counts = sort_and_merge(b, b_counts, "stable")
    left, totals = np.zeros(len(a), np.int64), running_totals(b_counts)
    right = left + len(kept)
    return SortedSums(Band(a, b[kept], left, right, a_counts, totals))
