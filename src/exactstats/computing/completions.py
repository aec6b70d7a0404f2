"""Sorted lists of half tables.

A table is a left half and a right half, and there are far fewer halves than
wholes. This chapter makes sorted lists of halves, from which the next one
gets the p-value without forming the wholes. Halves that are equally likely
share one entry in a list, so we first need a way to recognise ties that
rounding cannot upset.

Generated from book/computing/completions.md: edit it there.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.arrays import (
    distinct_keys,
    group_maxima,
    log_group_sums,
    runs_of,
    sort_and_merge,
)
from exactstats.computing.budget import Budget, OverBudget
from exactstats.computing.large_counts import compare_exactly
from exactstats.computing.network import BoundedColumns
from exactstats.computing.splitting import (
    PASS_WORK,
    TILE,
    TRY_WORK,
    Nodes,
    Splits,
    split_nodes,
)
from exactstats.support.basics import Floats, Integers

Fingerprints = NDArray[np.uint64]


def product_fingerprints(factors: Integers) -> Fingerprints:
    """Return the fingerprints of the running products of some numbers."""
    return (factors // (factors & -factors)).astype(np.uint64).cumprod()


class Block(BoundedColumns):
    """Some columns, with what the lists of their completions need."""

    @cached_property
    def parts(self) -> tuple[Self, Self]:
        """The first column, and the rest."""
        return self.part(0, 1), self.part(1)

    def split(
        self, rest: Self, nodes: Nodes, depth: float, budget: Budget
    ) -> tuple[Splits, Floats]:
        """Divide the nodes between these columns and the rest."""
        return split_nodes(nodes, (self, rest), depth, budget)

    def fingerprints(self, cells: Integers) -> Fingerprints:
        """Return the fingerprints of fillings of a single column."""
        steps = np.arange(self.reach + 1, dtype=np.int64)
        small = product_fingerprints(np.maximum(steps, 1))
        last = product_fingerprints(np.maximum(self.total - steps[::-1], 1))
        from_end = cells[-1] - self.total - 1
        return np.asarray(small[cells[:-1]].prod(axis=0) * last[from_end])

    def compare(self, first: list[int], second: list[int]) -> int:
        """Return the sign of P(first) - P(second), for two fillings."""
        return compare_exactly(first, second)


class Entries(NamedTuple):
    """Parts of tables, with those that tie held as one."""

    node: Integers
    neg_log_prob: Floats
    fingerprints: Fingerprints
    number: Floats  # It can outgrow a 64-bit integer.

    def at(self, index: Integers) -> "Entries":
        """Return the entries at the given positions."""
        return Entries._make([field[index] for field in self])

    def log_probability(self) -> Floats:
        """Return the log probability of all that each entry stands for."""
        return np.asarray(np.log(self.number) - self.neg_log_prob)


TIE_TOLERANCE = 1e-6


def merge_ties(entries: Entries, depth: float) -> tuple[Entries, Integers]:
    """Sort and merge entries; also return where each one came from."""
    keys = entries.node * depth + entries.neg_log_prob
    kept, number = sort_and_merge(
        keys, entries.number, None, TIE_TOLERANCE, entries.fingerprints
    )
    return entries.at(kept)._replace(number=number), kept


class Completions:
    """For each of some nodes, the completions in order of S."""

    def __init__(self, entries: Entries, tails: Floats, depth: float) -> None:
        self.entries, self.depth = entries, depth
        self.keys = entries.node * depth + entries.neg_log_prob
        boundaries = np.arange(len(tails) + 1)
        self.starts = np.searchsorted(entries.node, boundaries)
        logs = entries.log_probability()
        self.totals = np.insert(logs, self.starts[1:], tails)
        for start, stop in pairwise((self.starts + boundaries).tolist()):
            backwards = self.totals[start:stop][::-1]
            np.logaddexp.accumulate(backwards, out=backwards)

    def find(self, node: Integers, neg_log_prob: Floats) -> Integers:
        """Return where each node's list reaches the given value of S."""
        within = np.minimum(np.maximum(neg_log_prob, -0.5), self.depth - 1)
        return np.asarray(self.keys.searchsorted(node * self.depth + within))

    def log_tail(self, node: Integers, entry: Integers) -> Floats:
        """Return the log probability of each entry and all that follow."""
        # Each earlier node has put its settled tail among the totals.
        return np.asarray(self.totals[entry + node])


Backpointers = list[tuple[Integers, Integers, Integers]]


def cells_behind(backpointers: Backpointers, entry: int) -> list[int]:
    """Return the cells of one of the completions that an entry stands for."""
    cells = []
    for fillings, begins_with, goes_on_with in backpointers:
        cells += fillings[:, begins_with[entry]].tolist()
        entry = goes_on_with[entry]
    return cells


def distinct_nodes(remaining: Integers) -> tuple[Integers, Integers]:
    """Return an example of each different node, and which each node is."""
    codes, possible = np.zeros(remaining.shape[1], dtype=np.int64), 1
    for digit in np.sort(remaining, axis=0)[: max(len(remaining) - 1, 1)]:
        base = int(digit.max(initial=0)) + 1
        codes, possible = codes * base + digit, possible * base
    if possible >= 2**63:
        raise OverBudget
    return distinct_keys(codes)


def shared_nodes(arrivals: Nodes) -> tuple[Nodes, Integers]:
    """Return the different nodes, and which of them each arrival is."""
    example, which = distinct_nodes(arrivals.remaining)
    remaining = np.sort(arrivals.remaining[:, example], axis=0)
    floor = -group_maxima(which, -arrivals.floor, len(example))
    ceiling = group_maxima(which, arrivals.ceiling, len(example))
    return Nodes(remaining, floor, ceiling), which


class Prefixes(NamedTuple):
    """For each arrival, the part of its node's list that is undecided."""

    lists: Completions
    backpointers: Backpointers
    node: Integers
    stop: Integers

    def lengths(self) -> Integers:
        """Return the number of entries in each prefix."""
        return np.asarray(self.stop - self.lists.starts[self.node])

    def log_beyond(self) -> Floats:
        """Return the log probability of all that follows each prefix."""
        return self.lists.log_tail(self.node, self.stop)


LIST_WORK = 4 * TRY_WORK


def first_edges(
    nodes: Nodes, block: Block, depth: float, budget: Budget
) -> tuple[Entries, Integers, Floats, Nodes]:
    """Return the undecided edges, their cells, the tails and the arrivals."""
    first, rest = block.parts
    (node, cells, used), tails = first.split(rest, nodes, depth, budget)
    budget.spend(LIST_WORK * len(node))
    edges = Entries(node, used, first.fingerprints(cells), np.ones(len(node)))
    remaining = nodes.remaining.take(node, axis=1) - cells
    limits = nodes.floor[node] - used, nodes.ceiling[node] - used
    return edges, cells, tails, Nodes(remaining, *limits)


def last_lists(
    nodes: Nodes, block: Block, depth: float, budget: Budget
) -> tuple[Completions, Backpointers]:
    """List the undecided completions of one column or two."""
    if len(block.sizes) == 2:
        found, cells, tails, last = first_edges(nodes, block, depth, budget)
        found.fingerprints[:] *= block.parts[1].fingerprints(last.remaining)
        cells = np.concatenate([cells, last.remaining])
    else:
        cells, count = nodes.remaining, len(nodes.floor)
        certain = np.zeros(count), block.fingerprints(cells), np.ones(count)
        found = Entries(np.arange(count), *certain)
        tails = np.full(count, -np.inf)
    merged, kept = merge_ties(found, depth)
    return Completions(merged, tails, depth), [(cells, kept, kept)]


def pair_up(
    edges: Entries, later: Prefixes, budget: Budget
) -> Iterator[tuple[Entries, Integers, Integers]]:
    """Yield tiles of pairs, with the edge and the entry in each pair."""
    lengths, starts = later.lengths(), later.lists.starts[later.node]
    budget.spend(TRY_WORK * int(lengths.sum(dtype=np.int64)))
    tile_of_node = np.bincount(edges.node, lengths).cumsum() // TILE
    cuts = np.flatnonzero(np.diff(tile_of_node[edges.node])) + 1
    _, neg_log_prob, fingerprints, number = later.lists.entries
    for low, high in pairwise([0, *cuts.tolist(), len(lengths)]):
        edge, entry = runs_of(lengths[low:high], starts[low:high])
        edge += low
        pairs = edges.at(edge)
        pairs.neg_log_prob[:] += neg_log_prob[entry]
        pairs.fingerprints[:] *= fingerprints[entry]
        pairs.number[:] *= number[entry]
        yield pairs, edge, entry


MOST_NUMBER = 1e250  # Any more would soon be too many for a float.


def longer_lists(
    edges: Entries, tails: Floats, later: Prefixes, budget: Budget
) -> tuple[Completions, Integers, Integers]:
    """Put a column before the lists; return them with their backpointers."""
    beyond = edges.log_probability() + later.log_beyond()
    tails = np.logaddexp(tails, log_group_sums(edges.node, beyond, len(tails)))
    tiles, depth = [], later.lists.depth
    for pairs, edge, entry in pair_up(edges, later, budget):
        merged, kept = merge_ties(pairs, depth)
        budget.spend(LIST_WORK * len(kept), entries=len(kept))
        tiles.append((*merged, edge[kept], entry[kept]))
    *fields, edge, entry = map(np.concatenate, zip(*tiles))
    entries = Entries(*fields)
    if entries.number.max(initial=0) > MOST_NUMBER:
        raise OverBudget
    return Completions(entries, tails, depth), edge, entry


def merge_edges(
    edges: Entries, later: Prefixes
) -> tuple[Entries, Prefixes, Integers]:
    """Keep one of each set of edges that have the same ends and tie."""
    ends = edges.node * np.int64(len(later.lists.starts)) + later.node
    _, ranks = distinct_keys(ends)  # Small keys keep the digits of S.
    merged, kept = merge_ties(edges._replace(node=ranks), later.lists.depth)
    later = later._replace(node=later.node[kept], stop=later.stop[kept])
    return merged._replace(node=edges.node[kept]), later, kept


NODE_WORK = 100 * TRY_WORK


def complete(
    arrivals: Nodes, block: Block, depth: float, budget: Budget
) -> Prefixes:
    """List each arrival's undecided completions of a block."""
    crossed = []
    while True:
        nodes, which = shared_nodes(arrivals)
        budget.spend(PASS_WORK + NODE_WORK * len(nodes.floor))
        ceiling = arrivals.ceiling
        if len(block.sizes) <= 2:
            break
        edges, cells, tails, arrivals = first_edges(
            nodes, block, depth, budget
        )
        budget.spend(TRY_WORK * cells.size)
        crossed.append((edges, cells, tails, which, ceiling))
        block = block.parts[1]
    lists, pointers = last_lists(nodes, block, depth, budget)
    later = Prefixes(lists, pointers, which, lists.find(which, ceiling))
    for edges, cells, tails, which, ceiling in reversed(crossed):
        edges, later, kept = merge_edges(edges, later)
        lists, edge, entry = longer_lists(edges, tails, later, budget)
        pointers = [(cells, kept[edge], entry), *pointers]
        later = Prefixes(lists, pointers, which, lists.find(which, ceiling))
    return later
