"""Counting subsets by their sums.

The rank-sum test, the signed-rank test, the test for trend and the
permutation test of means all ask one question: if some items are chosen at
random, how is the sum of their scores distributed? This chapter states that
question once, and answers it for small samples with a table that is filled
one item at a time. It then cuts the items into two halves, which gives a
tail for a fraction of the work.

Generated from book/computing/subset_sums.md: edit it there.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.arrays import sort_and_merge, without_overflow
from exactstats.computing.binomial import HALF
from exactstats.computing.budget import Budget
from exactstats.computing.log_concave import pascal_row
from exactstats.support.basics import Floats, Integers


class Urn:
    """Items with increasing whole scores, `sizes[j]` with `scores[j]`.

    T is the sum of the scores of `draws` items taken at random. If `draws`
    is None, each item is taken independently with probability 1/2.
    """

    def __init__(
        self, scores: NDArray[Any], sizes: Integers, draws: int | None
    ) -> None:
        self.scores, self.sizes, self.draws = scores, sizes, draws
        self.total = int(np.add.reduce(sizes))  # the number of items

    @property
    def items(self) -> NDArray[Any]:
        """The score of each item."""
        return self.scores.repeat(self.sizes.astype(np.intp))

    @property
    def bits(self) -> float:
        """The length in bits of the number of outcomes."""
        return count_bits(self.total, self.draws)

    @property
    def share(self) -> Fraction:
        """The probability that a given item is taken."""
        if self.draws is None:
            return HALF
        return Fraction(self.draws, self.total or 1)

    @cached_property
    def mean(self) -> Fraction:
        """The mean of T."""
        taken, of = self.share.as_integer_ratio()
        return Fraction(taken * int(self.sizes.dot(self.scores)), of)

    @cached_property
    def support(self) -> tuple[int, int]:
        """The least and the greatest value of T."""
        whole = int(self.sizes.dot(self.scores))
        if self.draws is None:
            negative = int(self.sizes.dot(np.minimum(self.scores, 0)))
            return negative, whole - negative
        both = np.array([self.draws, self.total - self.draws], np.int64)
        taken, left = least_sums(self, both).tolist()
        return taken, whole - left


def least_sums(urn: Urn, items: Integers) -> NDArray[Any]:
    """Add up the lowest scores, for each of several numbers of items."""
    ends, totals = urn.sizes.cumsum(), (urn.sizes * urn.scores).cumsum()
    last = ends.searchsorted(items)
    return np.asarray(totals[last] - (ends[last] - items) * urn.scores[last])


def urn_of(
    scores: NDArray[Any], weights: Integers | None, draws: int | None
) -> Urn:
    """Tally whole scores, leaving out any that have no weight."""
    weights = np.ones(len(scores), np.int64) if weights is None else weights
    scores = without_overflow(scores, 2 * int(weights.sum()))
    places, sizes = sort_and_merge(scores, weights.astype(np.int64))
    return Urn(scores[places[sizes > 0]], sizes[sizes > 0], draws)


def mirrored(urn: Urn) -> Urn:
    """Return the urn whose sum is distributed as -T."""
    return Urn(-urn.scores[::-1], urn.sizes[::-1], urn.draws)


def simplest(urn: Urn) -> tuple[Urn, int, int]:
    """Write T as base + unit * T', with few draws and the smallest scores."""
    scores, sizes, draws = urn.scores, urn.sizes, urn.draws
    if draws is None:
        base, scores = urn.support[0], np.abs(scores)
        order = scores.argsort(kind="stable")
        order = order[scores[order] > 0]
        scores, sizes = scores[order], sizes[order]
    else:
        base = 0
        if 2 * draws > urn.total:
            base, draws = int(sizes @ scores), urn.total - draws
            scores, sizes = -scores[::-1], sizes[::-1]
        base, scores = base + draws * int(scores[0]), scores - scores[0]
    unit = int(np.gcd.reduce(scores)) or 1
    scores = without_overflow(scores // unit, urn.total)
    return Urn(scores, sizes, draws), base, unit


def outcome_count(*urns: Urn) -> int:
    """Count the draws that could be made from these urns together."""
    signs = sum([urn.total for urn in urns if urn.draws is None])
    return math.prod([math.comb(u.total, u.draws or 0) for u in urns]) << signs


def count_bits(total: int, draws: int | None) -> float:
    """Return the length in bits of the number of outcomes."""
    if draws is None:
        return total
    fewer = math.lgamma(draws + 1) + math.lgamma(total - draws + 1)
    return (math.lgamma(total + 1) - fewer) / math.log(2)


def counts_of_any_size(scores: list[int], number_type: type) -> NDArray[Any]:
    """Count the subsets with the sums 0, 1, ...; no score is negative."""
    counts: NDArray[Any] = np.zeros(sum(scores) + 1, number_type)
    counts[0] = length = 1
    for score in scores:
        counts[score : score + length] += counts[:length].copy()
        length += score
    return counts


def sum_reaches(shifts: Integers, most: int) -> Integers:
    """Bound how far the sums reach, down and up, after each item."""
    moves = np.maximum(np.array([-shifts, shifts]), 0)
    largest = np.maximum.accumulate(moves, axis=-1)
    reaches = np.minimum(moves.cumsum(axis=-1), most * largest)
    return np.asarray(reaches.max(axis=1))


def windows_of(lines: NDArray[Any], length: int) -> NDArray[Any]:
    """View every stretch of this length, by [line, start], without copying."""
    shape = len(lines), lines.shape[1] - length + 1, length
    strides = *lines.strides, lines.itemsize
    return np.ndarray(shape, lines.dtype, lines, 0, strides)


def subset_counts(
    scores: Integers, most: int, number_type: type
) -> tuple[NDArray[Any], int]:
    """Count subsets by [urn, sum, size], and say where the sum 0 lies."""
    urns, alone = np.arange(len(scores)), len(scores) == 1
    shifts = scores[urns[:, None], np.abs(scores).argsort()]
    downs, ups = sum_reaches(shifts, most).tolist()
    width, margin = most + 1, max(map(abs, shifts[:, -1].tolist())) + 1
    zero, sums = margin + downs[-1], downs[-1] + ups[-1] + 1
    length = (sums + 2 * margin) * width
    old = np.zeros(length if alone else (len(urns), length), number_type)
    new = np.zeros(length, number_type) if alone else old
    old[..., zero * width] = 1
    jumps = shifts * width + 1
    steps = zip(jumps[0].tolist() if alone else jumps.T, downs, ups)
    for done, (jump, down, up) in enumerate(steps):
        first, end = (zero - down) * width, (zero + up + 1) * width
        if alone:
            moved = old[first - jump : end - jump]
        else:
            moved = windows_of(old, end - first)[urns, first - jump]
        np.add(old[..., first:end], moved, new[..., first:end])
        if done >= most:  # Only the empty subset has size 0.
            new[..., first:end:width] = 0
            new[..., zero * width] = 1
        old, new = new, old
    table = old.reshape(len(urns), -1, width)
    return table[:, margin : margin + sums], downs[-1]


def tabulated(
    items: Sequence[int], draws: int | None, number_type: type
) -> tuple[NDArray[Any], int, int]:
    """Count the outcomes with the sums first + unit * i, from sorted items."""
    middle = items[len(items) // 2] if draws else 0
    unit = math.gcd(*[item - middle for item in items]) or 1
    shifts = [(item - middle) // unit for item in items]
    if draws is None:
        counts = counts_of_any_size(list(map(abs, shifts)), number_type)
        return counts, sum([item for item in items if item < 0]), unit
    row = np.array([shifts], np.int64)
    table, zero = subset_counts(row, draws, number_type)
    return table[0, :, draws], draws * middle - unit * zero, unit


ITEM_WORK = 2000
FINISHING_PASSES = 10  # to make a table and to read it


def addition_work(bits: float) -> float:
    """Price the exact addition of two counts that are held in arrays."""
    return 1 if bits < 62 else 20 + bits / 25


def table_entries(items: Integers, most: int | None) -> float:
    """Bound the size of the table for these sorted items."""
    if most is None:
        return float(np.abs(items).sum())
    sums = float(np.abs(items - items[len(items) // 2]).sum())
    span = items.item(-1) - items.item(0)
    return (min(sums, most * span) + 1) * (most + 1)


def pay_for_table(
    items: int, entries: float, addition: float, budget: Budget
) -> None:
    """Pay for passes over a table that is a quarter full on average."""
    work = (items / 4 + FINISHING_PASSES) * entries * addition
    budget.spend(items * ITEM_WORK + work, entries * (3 + addition // 4))


class HalfTable:
    """The subsets of one half of each urn's items, by size and by sum."""

    def __init__(self, scores: Integers, most: int) -> None:
        self.items = items = scores.shape[1]
        self.least = np.zeros((len(scores), items + 1), np.int64)
        scores.cumsum(axis=1, out=self.least[:, 1:])
        self.greatest = self.least[:, -1:] - self.least[:, ::-1]
        self.subsets = np.array(pascal_row(items), float)
        self.most = min(most, items // 2)
        self.middle = scores[:, items // 2]
        short = count_bits(items, self.most) < 30.9
        shifts = scores - self.middle[:, None]
        is_new = np.ones(len(scores), bool)
        is_new[1:] = (shifts[1:] != shifts[:-1]).any(axis=1)
        self.serving = is_new.cumsum() - 1  # equal neighbours share a table
        self.table, self.zero = subset_counts(
            shifts[is_new], self.most, np.int32 if short else float
        )

    def columns(self, urns: Integers, sizes: Integers) -> tuple[Any, Integers]:
        """Return the counts for each urn and size, and the first one's sum."""
        complemented = sizes > self.most
        sizes = np.where(complemented, self.items - sizes, sizes)
        counts = self.table[self.serving[urns], :, sizes]
        counts[complemented] = counts[complemented, ::-1]
        first = sizes * self.middle[urns] - self.zero
        last = first + counts.shape[1] - 1
        rest = self.least[urns, -1] - last
        return counts, np.where(complemented, rest, first)


CACHED_ENTRIES = 2**17  # so many fit in a processor's cache


def pairs_within(lower: Any, upper: Any, rooms: Integers) -> Any:
    """Add lower[r, d] * upper[r, e] over d + e <= rooms[r], for each r."""
    (rows, width), end = lower.shape, lower.shape[1] + upper.shape[1]
    running = np.zeros((rows, end + width), upper.dtype)
    upper.cumsum(axis=1, dtype=upper.dtype, out=running[:, width:end])
    running[:, end:] = running[:, end - 1 : end]
    facing = windows_of(running, width)[np.arange(rows), rooms + 1]
    return np.einsum("rd,rd->r", lower[:, ::-1], facing, dtype=float)


def counts_by_halves(
    scores: Integers, urns: Integers, draws: Integers, limits: Integers
) -> Floats:
    """Count the draws with sums at most each limit, from rows of scores."""
    total = scores.shape[1]
    most = int(np.minimum(draws, total - draws).max())
    lower = HalfTable(scores[:, : total // 2], most)
    upper = HalfTable(scores[:, total // 2 :], most)

    others = draws[:, None] - np.arange(lower.items + 1)
    asked, low = ((others >= 0) & (others <= upper.items)).nonzero()
    urn, high, limit = urns[asked], others[asked, low], limits[asked]
    all_in = lower.greatest[urn, low] + upper.greatest[urn, high] <= limit
    some_in = lower.least[urn, low] + upper.least[urn, high] <= limit
    counts = all_in * lower.subsets[low] * upper.subsets[high]

    (straddling,) = (some_in & ~all_in).nonzero()
    block = CACHED_ENTRIES // (lower.table.shape[1] + upper.table.shape[1]) + 1
    for start in range(0, len(straddling), block):
        pairs = straddling[start : start + block]
        below, below_first = lower.columns(urn[pairs], low[pairs])
        above, above_first = upper.columns(urn[pairs], high[pairs])
        rooms = limit[pairs] - below_first - above_first
        counts[pairs] = pairs_within(below, above, rooms)
    return np.bincount(asked, counts, len(urns))  # type: ignore[return-value]


MOST_ITEMS = 1000  # 2**1000 is near the largest float


def log_tails_by_halves(
    urn: Urn, draws: Integers, limits: Integers, budget: Budget
) -> Floats:
    """Return log P(T <= limit) for each of several numbers of draws."""
    total, cut = urn.total, urn.total // 2
    budget.require(0 if 2 <= total <= MOST_ITEMS else math.inf)
    most = min(int(np.minimum(draws, total - draws).max()), (cut + 1) // 2)
    items = urn.items
    halves = items[:cut], items[cut:]
    entries = sum(table_entries(half, most) for half in halves)
    # Each further question reads the tables once more, like six items.
    pay_for_table(cut + 6 * len(draws), entries, 1, budget)
    counts = counts_by_halves(items[None], 0 * draws, draws, limits)
    outcomes = [float(math.comb(total, m)) for m in draws.tolist()]
    return np.log(counts / outcomes)


def log_tail_by_halves(urn: Urn, k: int, budget: Budget) -> float:
    """Return log P(T <= k), for a fixed number of draws."""
    draws, limits = np.array([[urn.draws], [k]], np.int64)
    return float(log_tails_by_halves(urn, draws, limits, budget)[0])
