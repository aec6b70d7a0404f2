"""Lists of sums, and meeting in the middle.

A table of subset sums has a row for every whole number in the range of the
sums. Measurements with many digits would need billions of rows, nearly all
of them empty. This chapter keeps a sorted list of only the sums that occur,
counts them exactly in integers, and finds a tail from two such lists. It
reaches two samples of twenty, whatever the numbers are.

Generated from book/computing/sum_lists.md: edit it there.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.arrays import runs_of, sort_and_merge, whole_type
from exactstats.computing.budget import Budget, OverBudget
from exactstats.computing.log_concave import WORD_BITS
from exactstats.computing.subset_sums import (
    Urn,
    addition_work,
    count_bits,
    pay_for_table,
    simplest,
    table_entries,
    tabulated,
)
from exactstats.ranks.ties import binomial_run
from exactstats.support.basics import Floats, Integers


class Listing(NamedTuple):
    """Distinct whole numbers in increasing order, each with its count."""

    keys: NDArray[Any]
    counts: NDArray[Any]


def nothing_drawn(largest_key: int, bits: float) -> Listing:
    """Start a list, in types that will hold all its keys and counts."""
    counts: NDArray[Any] = np.ones(1, whole_type(2 ** min(bits, 64)))
    return Listing(np.zeros(1, whole_type(largest_key)), counts)


SHORT_ENTRY_WORK, LONG_KEY_WORK, LONG_COUNT_WORK = 25, 120, 100


def entry_work(listing: Listing, bits: float = 0) -> float:
    """Price one entry of a list, whose counts may grow to so many bits."""
    work: float = SHORT_ENTRY_WORK
    if listing.keys.dtype == object:
        work += LONG_KEY_WORK
    if listing.counts.dtype == object:
        bits = max(bits, int(listing.counts.max()).bit_length())
        work += LONG_COUNT_WORK + (bits / WORD_BITS) ** 2 / 2
    return work


CONVOLUTION_WORK = 40_000  # the calls of NumPy, however short the lists
CONVOLUTION_ARRAYS = 7  # keys, counts, their order and their sorted copies
WORK_PER_ENTRY_HELD = 10  # a long integer's memory grows with its price


def convolved(
    first: Listing, second: Listing, wanted: range, budget: Budget
) -> Listing:
    """List the wanted sums of a key from each list, in the first's types."""
    offsets = second.keys.astype(first.keys.dtype)
    factors = second.counts.astype(first.counts.dtype)
    starts = first.keys.searchsorted(wanted.start - offsets)
    lengths = first.keys.searchsorted(wanted.stop - offsets) - starts
    price, entries = entry_work(first), int(lengths.sum(dtype=np.int64))
    arrays = CONVOLUTION_ARRAYS + price / WORK_PER_ENTRY_HELD
    budget.spend(CONVOLUTION_WORK + price * entries, entries * arrays)
    copy, place = runs_of(lengths, starts)
    keys = first.keys[place] + offsets[copy]
    counts = first.counts[place] * factors[copy]
    del copy, place  # to make room for the sort
    kept, totals = sort_and_merge(keys, counts, "stable")
    return Listing(keys[kept], totals)


def by_size(listing: Listing, stride: int, draws: int) -> list[Listing]:
    """Cut a list into the subsets of each size from 0 to `draws`."""
    keys, counts = listing
    cuts = keys.searchsorted(np.arange(draws + 2).astype(keys.dtype) * stride)
    return [Listing(keys[a:b], counts[a:b]) for a, b in pairwise(cuts)]


HOPELESS_BITS = 100  # no list is so long, and 2**100 is still a float


def require_list(
    urn: Urn, groups: Integers, price: float, budget: Budget
) -> None:
    """Refuse to list the subsets of some groups if that is hopeless."""
    items, count = int(urn.sizes[groups].sum()), len(groups)
    most = min(urn.draws or items, items)
    scores = urn.scores[groups].tolist() or [0]
    span = max(scores) - min(scores)
    cells = (most + 1) * (min(most, items // 2) * span // 6 + 1)
    cells = min(cells, ((urn.draws or 0) + 1) * (urn.support[1] + 1))
    choices = np.log2(np.minimum(urn.sizes[groups], most) + 1).sum()
    bits = min(choices, count_bits(count + most, most), math.log2(cells))
    bits = min(bits, HOPELESS_BITS)
    passes = max(2 * (count - bits) / 3, 2)
    budget.require(price * passes * 2**bits, entries=2**bits)


def subsets_for_draw(urn: Urn, groups: Integers, budget: Budget) -> Listing:
    """List what these groups of a simplified urn may give to a draw."""
    budget.require(CONVOLUTION_WORK * len(groups))
    stride, draws = urn.support[1] + 1, urn.draws or 0
    bits = min(urn.bits, int(urn.sizes[groups].sum()))
    listing = nothing_drawn(2 * (draws + 1) * stride, bits)
    price = entry_work(listing, bits)
    groups = groups[urn.sizes[groups].argsort(kind="stable")]
    costly = groups[: len(urn.sizes) - 1] if draws else groups
    require_list(urn, costly, price, budget)
    to_come, step = urn.total, stride if draws else 0
    for group in groups:
        score, size = int(urn.scores[group]), int(urn.sizes[group])
        fewest = max(draws + size - urn.total, 0)
        most = min(size, draws or size)
        to_come -= size
        budget.spend(price * (most - fewest))  # the binomial coefficients
        choices = binomial_run(size, fewest, most).items()
        taken, counts = np.array(list(choices), object).T
        own = Listing(taken * (step + score), counts)
        wanted = range(max(draws - to_come, 0) * stride, (draws + 1) * stride)
        listing = convolved(listing, own, wanted, budget)
    return listing


def sums_by_size(urn: Urn, budget: Budget) -> list[Listing]:
    """List the sums of the subsets with 0, 1, ..., urn.draws items."""
    most, lowest = urn.draws or 0, int(urn.scores[0])
    scores = np.append(0, urn.scores - lowest)
    padded = Urn(scores, np.append(most, urn.sizes), most)
    keys, counts = subsets_for_draw(padded, np.arange(1, len(scores)), budget)
    stride = padded.support[1] + 1
    listing = Listing(keys, counts.astype(whole_type(int(counts.sum()))))
    return [
        Listing((keys % stride).astype(scores.dtype) + size * lowest, counts)
        for size, (keys, counts) in enumerate(by_size(listing, stride, most))
    ]


MOST_TABULATED = 10**6  # items, each of which is a step in Python


def counts_by_list(urn: Urn, budget: Budget) -> Listing:
    """List the sums of a simplified urn, one group at a time."""
    keys, counts = subsets_for_draw(urn, np.arange(len(urn.sizes)), budget)
    return Listing(keys % (urn.support[1] + 1), counts)


LOPSIDED = 8  # items for each draw


def counts_by_table(urn: Urn, budget: Budget) -> Listing:
    """List the sums of a simplified urn, from the table of all its items."""
    if urn.scores.dtype == object or urn.total > MOST_TABULATED:
        raise OverBudget
    entries = table_entries(urn.items, urn.draws)
    # With few draws the table is half full on average, and not a quarter.
    is_lopsided = 0 < LOPSIDED * (urn.draws or 0) < urn.total
    passes = urn.total * (2 if is_lopsided else 1)
    pay_for_table(passes, entries, addition_work(urn.bits), budget)
    number_type = whole_type(2 ** min(urn.bits, 64))
    counts, first, unit = tabulated(urn.items.tolist(), urn.draws, number_type)
    places = counts.nonzero()[0].astype(np.int64)
    return Listing(first + unit * places, counts[places])


Found = TypeVar("Found")
FIRST_GUESS = 300_000  # steps


def cheapest(
    algorithms: Sequence[Callable[[Budget], Found]],
    budget: Budget,
    first_guess: float = FIRST_GUESS,
) -> Found:
    """Run whichever algorithm looks cheapest, until one of them finishes."""
    prices = [first_guess] * len(algorithms)
    while True:
        lowest, second = sorted([*prices, math.inf])[:2]
        if lowest == math.inf:
            raise OverBudget
        budget.require(lowest)
        best = prices.index(lowest)
        try:
            return algorithms[best](budget.part(max(3 * lowest, second)))
        except OverBudget as refusal:
            prices[best] = max(refusal.needed, 2 * lowest)


def start_for(urns: Sequence[Urn]) -> Listing:
    """Start a list that can hold the total over these simplified urns."""
    greatest = sum(urn.support[1] for urn in urns)
    return nothing_drawn(2 * greatest, sum(urn.bits for urn in urns))


def total_counts(
    urns: Sequence[Urn], start: Listing, budget: Budget
) -> Listing:
    """List the values of the total over some simplified urns."""
    listing, methods = start, (counts_by_table, counts_by_list)
    for urn in urns:
        simple, _, unit = simplest(urn)
        keys, counts = cheapest([partial(f, simple) for f in methods], budget)
        keys = unit * keys.astype(start.keys.dtype)
        own = Listing(keys, counts.astype(start.counts.dtype))
        every = range(int(listing.keys[-1] + keys[-1]) + 1)
        if listing is not start:
            own = convolved(listing, own, every, budget)
        listing = own
    return listing


def pairs_at_most(left: Listing, right: Listing, limit: int) -> int:
    """Count the pairs, one from each list, with a sum at most the limit."""
    running = np.concatenate([[0], right.counts.cumsum()])
    if int(left.counts.sum()) * int(running[-1]) >= 2**63:
        running = running.astype(object)
    places = right.keys.searchsorted(limit - left.keys[::-1], "right")
    return int(left.counts[::-1] @ running[places])


def middle_cut(weights: Sequence[float] | Floats) -> tuple[slice, slice]:
    """Cut a sequence in two so that the heavier side is lightest."""
    before = np.append(0, np.cumsum(weights))
    cut = int(np.maximum(before, before[-1] - before).argmin())
    return slice(cut), slice(cut, None)


def halves_of_total(urns: Sequence[Urn], budget: Budget) -> list[Listing]:
    """List the totals over two parts of some simplified urns."""
    budget.require(2 * CONVOLUTION_WORK * len(urns))
    start, spans, bits = start_for(urns), [], []
    for urn in urns:
        spans.append(urn.support[1] - urn.support[0])
        values = spans[-1] // int(np.gcd.reduce(urn.scores)) + 1
        bits.append(min(math.log2(values), urn.bits))
    sides = middle_cut(bits)
    for side in sides:
        length = min(
            2 ** min(sum(bits[side]), HOPELESS_BITS), sum(spans[side])
        )
        length /= 4  # about a quarter of the possible sums occur
        budget.require(length * entry_work(start), entries=length)
    return [total_counts(urns[side], start, budget) for side in sides]


MATCHING_WORK = 20_000  # the calls of NumPy for one size


def counts_at_most(
    urns: Sequence[Urn], limits: Sequence[int], budget: Budget
) -> list[int]:
    """Count the outcomes of simplified urns with T at most each limit."""
    if len(urns) > 1:
        left, right = halves_of_total(urns, budget)
        return [pairs_at_most(left, right, k) for k in limits]
    urn, groups = urns[0], np.arange(len(urns[0].sizes))
    stride, draws = urn.support[1] + 1, urn.draws or 0
    sides = middle_cut(np.log1p(urn.sizes))
    left, right = (
        subsets_for_draw(urn, groups[side], budget) for side in sides
    )
    searches = 2 * len(left.keys) * entry_work(left)
    budget.spend(searches + MATCHING_WORK * draws)
    lower, upper = by_size(left, stride, draws), by_size(right, stride, draws)
    matched = list(zip(lower, reversed(upper)))
    return [
        sum(pairs_at_most(*pair, draws * stride + k) for pair in matched)
        for k in limits
    ]
