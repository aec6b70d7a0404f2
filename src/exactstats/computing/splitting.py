"""Pruning the network on arrays.

The network algorithm spends most of its time trying edges that lead
nowhere, one by one. This chapter builds the edges of thousands of nodes
together in NumPy, a cell at a time, and stops each as soon as a bound shows
whether it counts. The probability of what is sure to count is added up
directly, so that even a very small p-value keeps its digits. Pruning by
bounds is Mehta and Patel's idea; doing it cell by cell, on arrays, is this
book's.

Generated from book/computing/splitting.md: edit it there.
"""

from typing import NamedTuple

import numpy as np

from exactstats.computing.arrays import log_column_sums, log_group_sums
from exactstats.computing.budget import Budget
from exactstats.computing.log_concave import bernstein_reach
from exactstats.computing.network import BoundedColumns
from exactstats.support.basics import Booleans, Floats, Integers


class Nodes(NamedTuple):
    """Nodes, each with the range of S that is still undecided."""

    remaining: Integers  # one column for each node, largest sum last
    floor: Floats
    ceiling: Floats


def cell_windows(
    row: Integers, column: Integers, total: Integers, depth: float
) -> tuple[Integers, Integers]:
    """Return the first 2×2 table that matters, and how many do."""
    whole = np.maximum(total, 1)
    mean = row * (column / whole)
    variance = mean * (1 - np.maximum(row, column) / whole)
    reach = bernstein_reach(variance, depth)
    least = np.maximum(row - (total - column), 0)
    a = np.maximum(least, (mean - reach).astype(np.int64))
    last = np.minimum(np.minimum(row, column), (mean + reach).astype(np.int64))
    first = np.array([a, row - a, column - a, total - column - row + a])
    return first, last - a + 1


SLIDE = np.array([1, -1, -1, 1]).reshape(4, 1, 1)


def window_probabilities(
    first: Integers, width: int, odds: float
) -> tuple[Integers, Floats]:
    """Slide each table; return cells and log P, a row for each step."""
    steps = SLIDE[: len(first)] * np.arange(width)[:, np.newaxis]
    tables = first[:, np.newaxis] + steps
    np.maximum(tables[1:3], 0, out=tables[1:3])
    a, b, *below = tables
    ratios = np.ones(a.shape)
    ratios[1:] = below[0][:-1] / below[1][1:] if below else odds
    ratios[1:] *= b[:-1] / a[1:]
    with np.errstate(divide="ignore"):
        logs = np.log(ratios).cumsum(axis=0)
    return tables, logs - log_column_sums(logs)


SplitSides = tuple[BoundedColumns, BoundedColumns]
Choices = tuple[Integers, Integers, Floats, Floats]


def choose_in_tile(
    first: Integers, width: int, slack: Floats, sides: SplitSides
) -> Choices:
    """Return the table, value and log P of each choice, and the tails."""
    left, right = sides
    tables, logs = window_probabilities(first, width, left.total / right.total)
    least = left.least(tables[0::2]) + right.least(tables[1::2])
    followed = least - logs <= slack
    tails = log_column_sums(np.where(followed, -np.inf, logs))
    chosen = np.flatnonzero(followed)
    origin = chosen % len(slack)
    return origin, tables[0].take(chosen), logs.take(chosen), tails


TILE, FEW_COLUMNS = 2**14, 12
TRY_WORK, PASS_WORK = 28, 280_000


def choose_cells(
    first: Integers,
    widths: Integers,
    slack: Floats,
    sides: SplitSides,
    budget: Budget,
) -> Choices:
    """Make the choices for any number of tables, a tile at a time."""
    widest = int(widths.max(initial=1))
    budget.spend(PASS_WORK + TRY_WORK * widest * len(widths))
    size = TILE // widest + 1 if FEW_COLUMNS * widest < TILE else 1
    pieces = []
    for start in range(0, max(len(widths), 1), size):
        tile = slice(start, start + size)
        width = widths[tile].max(initial=1)
        origin, *rest = choose_in_tile(
            first[:, tile], width, slack[tile], sides
        )
        budget.spend(TRY_WORK * len(origin), entries=len(origin))
        pieces.append((origin + start, *rest))
    origin, values, logs, tails = map(np.concatenate, zip(*pieces))
    return origin, values, logs, tails


class Splits(NamedTuple):
    """Splits of nodes, with the left parts of the rows decided so far."""

    node: Integers
    cells: Integers  # one column for each split
    neg_log_prob: Floats

    def only(self, kept: Booleans) -> "Splits":
        """Return the splits that are marked to be kept."""
        cells = self.cells.compress(kept, axis=1)
        return Splits(self.node[kept], cells, self.neg_log_prob[kept])


def split_row(
    splits: Splits,
    nodes: Nodes,
    sides: SplitSides,
    depth: float,
    budget: Budget,
) -> tuple[Splits, Floats]:
    """Decide one more row; return the new splits and the nodes' tails."""
    node, cells, neg_log_prob = splits
    left, right = sides
    remaining = nodes.remaining.take(node, axis=1)
    done, undone = remaining[: len(cells)], remaining[len(cells) :]
    unfilled = left.total - cells.sum(axis=0)
    windows = cell_windows(undone[0], unfilled, undone.sum(axis=0), depth)
    finished = (left.small[cells] + right.small[done - cells]).sum(axis=0)
    slack = nodes.ceiling[node] - neg_log_prob - finished
    origin, values, logs, tails = choose_cells(*windows, slack, sides, budget)
    budget.spend(TRY_WORK * len(origin) * (len(cells) + 1))
    cells = np.concatenate([cells.take(origin, axis=1), values[np.newaxis]])
    grown = Splits(node[origin], cells, neg_log_prob[origin] - logs)
    return grown, log_group_sums(node, tails - neg_log_prob, len(nodes.floor))


def reaching_floor(splits: Splits, nodes: Nodes, sides: SplitSides) -> Splits:
    """Forget the splits whose every completion is below the floor."""
    floor = nodes.floor - sum(side.most(nodes.remaining) for side in sides)
    if floor.max(initial=0) <= 0:
        return splits
    node, cells, most = splits
    if len(cells) < len(nodes.remaining) - 1:
        c = sides[0].total - cells.sum(axis=0)
        d = nodes.remaining[len(cells) :].sum(axis=0)[node] - c
        most = most + c * np.log1p(d / c.clip(1)) + d * np.log1p(c / d.clip(1))
    return splits.only(most >= floor[node])


def split_nodes(
    nodes: Nodes, sides: SplitSides, depth: float, budget: Budget
) -> tuple[Splits, Floats]:
    """Return the undecided splits, and each node's log settled tail."""
    rows, count = nodes.remaining.shape
    splits = Splits(np.arange(count), nodes.remaining[:0], np.zeros(count))
    tails = np.full(count, -np.inf)
    for _ in range(rows - 1):
        splits, more = split_row(splits, nodes, sides, depth, budget)
        splits = reaching_floor(splits, nodes, sides)
        tails = np.logaddexp(tails, more)
    last = sides[0].total - splits.cells.sum(axis=0, keepdims=True)
    return splits._replace(cells=np.concatenate([splits.cells, last])), tails
