"""The network algorithm for r×c tables.

A table with several rows and columns can share its margins with millions of
others, too many to list. Mehta and Patel's network algorithm builds them
all at once, as paths through a small network, and abandons the paths that
cannot affect the answer. This chapter runs it in whole numbers, so that the
p-value is still an exact fraction.

Generated from book/computing/network.md: edit it there.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache, cached_property, partial
from operator import sub
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.arrays import runs_of, whole_type
from exactstats.computing.budget import Budget
from exactstats.computing.large_counts import deviance, stirling_remainder
from exactstats.support.basics import Floats, Integers
from exactstats.tables.enumeration import (
    Line,
    fillings,
    multinomial,
    table_ways,
)


class ColumnSums:
    """Some columns to fill. All rows but the last total at most `minority`."""

    def __init__(self, sizes: Line, minority: int) -> None:
        self.sizes, self.minority, self.total = sizes, minority, sum(sizes)
        self.reach = min(minority, self.total)  # the most of them that fit

    @classmethod
    def of(cls, table: Integers) -> Self:
        """Return all the columns of a table."""
        return cls(tuple(table.sum(axis=0).tolist()), int(table[:-1].sum()))

    def part(self, start: int, stop: int | None = None) -> Self:
        """Return a slice of these columns."""
        return type(self)(self.sizes[start:stop], self.minority)

    def edges(self, node: Line) -> Iterator[tuple[Line, int]]:
        """Yield the end and the count of each edge across the first column."""
        for cells in fillings(self.sizes[0], node):
            yield tuple(sorted(map(sub, node, cells))), multinomial(cells)

    def arrangements(self, table: Integers) -> int:
        """Count the arrangements that give one table."""
        return table_ways(table.tolist())

    def all_ways(self, node: Line) -> int:
        """Count the arrangements of all the tables with these row sums."""
        return multinomial(node)


Paths = dict[Line, dict[int, int]]  # node -> arrangements -> number of paths


def cross_column(
    paths: Paths,
    columns: ColumnSums,
    needed: Callable[[Line], float],
    price: float,
    budget: Budget,
) -> Paths:
    """Extend the paths by each filling of the first of these columns."""
    arrivals: Paths = defaultdict(partial(defaultdict, int))
    for node, tally in paths.items():
        best_first = sorted(tally.items(), reverse=True)
        for child, factor in columns.edges(node):
            shortfall = needed(child) - math.log(factor)
            operations = len(node)
            for arrangements, number in best_first:
                if math.log(arrangements) < shortfall:
                    break
                arrivals[child][arrangements * factor] += number
                operations += 1
            budget.spend(price * operations)
    return arrivals


def occupied_part(counts: Integers) -> Integers:
    """Return the table without its empty rows and columns."""
    if counts.all():
        return counts
    return np.asarray(counts[counts.any(axis=1)][:, counts.any(axis=0)])


def log_node_count(sums: Integers) -> float:
    """Bound the log of the number of nodes that these row sums allow."""
    return sum(map(math.log1p, sorted(sums.tolist())[:-1]))


def compact_table(counts: Integers) -> Integers:
    """Drop empty lines, turn to have few nodes, and sort both margins."""
    table = occupied_part(counts)
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    table = table.take(rows.argsort(), axis=0).take(columns.argsort(), axis=1)
    turn = log_node_count(rows) > log_node_count(columns)
    return np.asarray(table.T if turn else table)


def means_and_deviations(table: Integers) -> tuple[Floats, Floats]:
    """Return each cell's expected count, and its excess over that."""
    total = max(int(table.sum()), 1)
    whole: NDArray[Any] = table.astype(whole_type(total**2), copy=False)
    products = whole.sum(axis=1, keepdims=True) * whole.sum(axis=0)
    excess = total * whole - products
    return products.astype(float) / total, excess.astype(float) / total


LARGEST_FACTORIAL = 150  # Up to here, N! is within the range of a float.


def neg_log_prob_of(table: Integers) -> float:
    """Return -log P for a table, given its margins."""
    if (total := int(table.sum())) <= LARGEST_FACTORIAL:
        rows = table.tolist()
        return math.log(multinomial(map(sum, rows)) / table_ways(rows))
    cells = deviance(table, *means_and_deviations(table))
    cells += stirling_remainder(table)
    sums = np.append(table.sum(axis=1), table.sum(axis=0))
    lines = stirling_remainder(sums).sum() - stirling_remainder(total)
    return max(0.0, float(cells.sum() - lines))


def likeliest_samples(sizes: Line, count: int, leaving: bool) -> Floats:
    """Return h(n), or if `leaving` h(K - n) - h(K), for n up to `count`."""
    logs, total = np.zeros(count + 1), sum(sizes)
    if len(sizes) > 1:  # With one column, every sample is certain.
        shares = np.array([size / total for size in sizes])
        lengths = (shares * (count + len(sizes))).astype(np.int64) + 1
        column, m = runs_of(lengths, first=0 if leaving else 1)
        u, n = np.sort(m / shares[column])[:count], np.arange(float(count))
        steps = (total - n) / (total - u) if leaving else u / (n + 1)
        np.log(steps).cumsum(out=logs[1:])
    return logs


class BoundedColumns(ColumnSums):
    """Columns, with limits on S for any table that fills them."""

    @cached_property
    def small(self) -> Floats:
        """The bound's term for any row but the last, by its sum."""
        return likeliest_samples(self.sizes, self.reach, leaving=False)

    @cached_property
    def large(self) -> Floats:
        """The bound's term for the last row, by the sum of the others."""
        return likeliest_samples(self.sizes, self.reach, leaving=True)

    def least(self, remaining: Integers) -> Floats:
        """Bound S below, for a table with these row sums."""
        others = self.small.take(remaining[:-1], mode="clip").sum(axis=0)
        last = self.large.take(self.total - remaining[-1], mode="clip")
        return np.asarray(others + last)

    def most(self, remaining: Integers) -> Floats | float:
        """Bound S above, for a table with at most these row sums."""
        below = sum(math.lgamma(size + 1) for size in self.sizes)
        return math.lgamma(self.total + 1) - below


SAFETY = 1e-3


def log_count_needed(goal: int, rest: BoundedColumns, node: Line) -> float:
    """Return the least log count with which a path can reach the goal."""
    if not goal:
        return -math.inf
    least = float(rest.least(np.array(node, np.int64)))
    best = math.log(rest.all_ways(node)) - least
    return math.log(goal) - best - SAFETY


class PathTally(NamedTuple):
    """Outcomes by their arrangements, with the observed count and the sum."""

    outcomes: dict[int, int]
    observed: int
    whole: int

    def pvalue(self, mid_p: bool) -> Fraction:
        """Subtract from 1 the outcomes that are likelier than the observed."""
        outcomes, observed, whole = self
        likelier = sum(w * n for w, n in outcomes.items() if w > observed)
        tied = observed * outcomes[observed] if mid_p else 0
        return Fraction(2 * (whole - likelier) - tied, 2 * whole)


OPERATION_WORK, LONG_COUNT, SETUP_OPERATIONS = 900, 2000, 50


def tally_paths(
    columns: BoundedColumns, table: Integers, prune: bool, budget: Budget
) -> PathTally:
    """Tally the tables, or if `prune`, at least the likely ones."""
    log_count = columns.minority * math.log(columns.total)
    price = OPERATION_WORK * (1 + log_count / LONG_COUNT) ** 2
    crossings = len(columns.sizes) - 1
    budget.spend(price * crossings * (SETUP_OPERATIONS + crossings / 4))
    start, observed = (
        tuple(table.sum(axis=1).tolist()),
        columns.arrangements(table),
    )
    paths, whole = {start: {1: 1}}, columns.all_ways(start)
    goal = observed if prune else 0
    for _ in range(crossings):
        rest = columns.part(1)
        needed = cache(partial(log_count_needed, goal, rest))
        paths = cross_column(paths, columns, needed, price, budget)
        columns = rest
    outcomes: dict[int, int] = defaultdict(int)
    for node, tally in paths.items():
        budget.spend(price * len(tally))
        factor = columns.all_ways(node)
        for arrangements, number in tally.items():
            outcomes[arrangements * factor] += number
    return PathTally(outcomes, observed, whole)
