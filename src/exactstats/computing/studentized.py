"""Permuting a studentized statistic.

The Brunner–Munzel statistic divides by a standard error that changes from
one permutation to the next, so it is not a sum of scores, and the
algorithms for the rank sum do not apply. This chapter lists its permutation
distribution when that is affordable, and draws from it when it is not.

Generated from book/computing/studentized.md: edit it there.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.arrays import (
    log_column_sums,
    log_group_sums,
    runs_of,
    sort_and_merge,
    tie_runs,
    whole_type,
)
from exactstats.computing.budget import Budget
from exactstats.computing.distributions import (
    Curve,
    Distribution,
    Tails,
)
from exactstats.computing.large_counts import log_cell_probability
from exactstats.computing.log_concave import WORD_BITS
from exactstats.computing.random_tables import NUMPY_POPULATION, draw_column
from exactstats.computing.subset_sums import count_bits
from exactstats.core.null_distribution import Counts
from exactstats.support.basics import Floats, Integers, Numeric


def needs_long_integers(m: int, n: int) -> bool:
    """Say whether the ratio's terms can be too long for a float."""
    return (m + n) * (m * n) ** 2 >= 2**53


def studentized(sums: NDArray[Any], m: int, n: int) -> Floats:
    """Return T from A, S_x and S_y, which lie along the first axis."""
    if needs_long_integers(m, n):
        sums = sums.astype(object)
    a, x_squares, y_squares = sums
    excess, b, scale = a - m * n, 2 * m * n - a, (m - 1) * (n - 1)
    scaled_v = (n - 1) * (m * x_squares - a * a)
    scaled_v += (m - 1) * (n * y_squares - b * b)
    ratio = (excess * excess / np.maximum(scaled_v, scale)).astype(float)
    return np.asarray(np.sign(excess.astype(float)) * np.sqrt(scale * ratio))


def terms_of_each_x(
    a: Numeric, c: Numeric, size: Numeric, start: Numeric, n: int
) -> NDArray[Any]:
    """Return what each x of a group adds to the three sums.

    The group has `size` values, and `start` values of both samples below it.
    """
    b, y_below = size - a, start - c
    placement, y_above = 2 * y_below + b, n - y_below - b
    raised = b * (4 * c + a) + y_above * (8 * c + 4 * a)
    return np.stack([placement, placement * placement, raised])


GROUP_WORK = 250_000  # steps for the hundred or so calls of NumPy in a group
MOVE_WORK, TABLE_WORK = 500, 100  # for a move; for a partial table
TABLE_ENTRIES = 14  # its sums and weight, their copies, and the indices
LONG_INTEGER_WORK = 1500  # for one T in Python's integers
LONG_INTEGER_ENTRIES = 100


class Moves(NamedTuple):
    """The choices for one group: take a[i] of it, having taken c[i]."""

    size: int
    start: int
    c: Integers
    a: Integers
    choices: Integers  # how many moves there are for each c, from the least


def plan_moves(sizes: Integers, m: int, budget: Budget) -> list[Moves]:
    """List the moves for every group, and pay for the tables to come."""
    plan, start, above, work = [], 0, int(sizes.sum()), 0.0
    price, entries = TABLE_WORK, TABLE_ENTRIES
    if needs_long_integers(m, above - m):
        price, entries = LONG_INTEGER_WORK, LONG_INTEGER_ENTRIES
    taken = np.zeros(1, np.int64)
    tables: NDArray[Any] = np.ones(1)
    for size in map(int, sizes):
        above -= size
        least = np.maximum(m - taken - above, 0)
        choices = np.minimum(m - taken, size) - least + 1
        count = float(tables @ choices)
        work += GROUP_WORK + MOVE_WORK * float(choices.sum()) + price * count
        budget.require(work, entries * count)
        run, a = runs_of(choices, least)
        plan.append(Moves(size, start, taken[run], a, choices))
        after = taken[run] + a
        tables = np.bincount((after - after[0]).astype(np.intp), tables[run])
        taken, start = after[0] + np.arange(len(tables)), start + size
    budget.spend(work)
    return plan


def log_chances(moves: Moves, m: int, n: int) -> Floats:
    """Return the log probability of each move, given the groups below."""
    size, start, c, a, _ = moves
    b, y_left = size - a, n - (start - c)
    return np.asarray(log_cell_probability(a, m - c - a, b, y_left - b))


def arrangements(moves: Moves) -> NDArray[Any]:
    """Count the choices of a group's members that make each move."""
    counts = [math.comb(moves.size, a) for a in moves.a.tolist()]
    return np.array(counts, object)


def sum_type(m: int, n: int) -> type:
    """Return an integer type that can hold the three sums."""
    return whole_type(6 * m * n * (m + n))


def list_tables(
    plan: list[Moves], m: int, n: int, counting: bool
) -> tuple[Floats, NDArray[Any]]:
    """Return each table's T, with its count or else its log probability."""
    sums: NDArray[Any] = np.zeros((3, 1), sum_type(m, n))
    weights = np.ones(1, object) if counting else np.zeros(1)
    taken = np.zeros(1, np.int64)
    for moves in plan:
        size, start, c, a, choices = moves
        firsts, row = choices.cumsum() - choices, taken - c[0]
        table, move = runs_of(choices[row], firsts[row])
        terms = a * terms_of_each_x(a.astype(sums.dtype), c, size, start, n)
        sums = sums.take(table, axis=1) + terms.take(move, axis=1)
        if counting:
            weights = weights[table] * arrangements(moves)[move]
        else:
            weights = weights[table] + log_chances(moves, m, n)[move]
        taken = (c + a)[move]
    return studentized(sums, m, n), weights


SHUFFLED_GROUP = 5  # values, which cost as much to shuffle as a group to draw


def random_positions(
    total: int, m: int, count: int, rng: np.random.Generator
) -> Integers:
    """Return rows of m different positions below `total`, in order."""
    positions = np.sort(rng.integers(total, size=(count, m)))
    while (repeats := positions[:, 1:] == positions[:, :-1]).any():
        positions[:, 1:][repeats] = rng.integers(total, size=repeats.sum())
        positions.sort()
    return positions


def random_counts(
    sizes: Integers, m: int, count: int, rng: np.random.Generator
) -> Integers:
    """Return rows that say how many of m values come from each group."""
    total = int(sizes.sum())
    if total >= NUMPY_POPULATION:
        groups = np.tile(sizes[:, np.newaxis], count)
        return draw_column(groups, np.full(count, m, np.int64), rng).T
    are_small = total < SHUFFLED_GROUP * len(sizes)
    method: Any = "count" if are_small else "marginals"
    return rng.multivariate_hypergeometric(sizes, m, count, method)


GROUP_DRAW_WORK, POSITION_DRAW_WORK = 150, 120  # steps for each one drawn


class StudentizedDraws(Distribution):
    """The permutation distribution of T, as far as a simulation needs it."""

    mean, variance = 0.0, 1.0

    def __init__(self, sizes: Integers, m: int, n: int) -> None:
        self.sizes, self.starts = sizes, sizes.cumsum() - sizes
        self.m, self.n = sorted((m, n))
        self.sign, self.whole = 1 if m <= n else -1, sum_type(m, n)
        self.support = (-math.inf, math.inf) if len(sizes) > 1 else (0.0, 0.0)
        slow = LONG_INTEGER_WORK * (self.whole is object)
        by_groups = (GROUP_DRAW_WORK + slow) * len(sizes)
        by_positions = (POSITION_DRAW_WORK + slow) * self.m
        self.is_sparse = by_positions < by_groups and 3 * self.m < self.n
        each = by_positions if self.is_sparse else by_groups
        self.draw_work = each + LONG_INTEGER_WORK

    def of_tables(self, a: Integers) -> Floats:
        """Return T for rows that count the smaller sample in each group."""
        c, a = a.cumsum(axis=-1) - a, a.astype(self.whole, copy=False)
        terms = a * terms_of_each_x(a, c, self.sizes, self.starts, self.n)
        return self.sign * studentized(terms.sum(axis=-1), self.m, self.n)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        m, n, sizes, starts = self.m, self.n, self.sizes, self.starts
        if not self.is_sparse:
            return self.of_tables(random_counts(sizes, m, count, rng))
        positions = random_positions(m + n, m, count, rng)
        group = starts.searchsorted(positions, "right") - 1
        c, a = tie_runs(group)
        a = a.astype(self.whole, copy=False)
        terms = terms_of_each_x(a, c, sizes[group], starts[group], n)
        return self.sign * studentized(terms.sum(axis=-1), m, n)


FEW_POOLED, QUICKLY_MULTIPLIED = 36, 20  # values; words


class StudentizedRanks(StudentizedDraws):
    """The permutation distribution of T, given the tie groups."""

    def __init__(self, sizes: Integers, m: int, n: int) -> None:
        super().__init__(sizes, m, n)
        if m + n <= FEW_POOLED:
            self.few_outcomes = math.comb(m + n, m)

    def listing(self, budget: Budget) -> tuple[Floats, Floats]:
        """Return the distinct values of T and their log probabilities."""
        plan = plan_moves(self.sizes, self.m, budget)
        t, logs = list_tables(plan, self.m, self.n, counting=False)
        values, group = np.unique(self.sign * t, return_inverse=True)
        return values, log_group_sums(group, logs, len(values))

    def log_probability(self, tails: Tails, budget: Budget) -> float:
        values, logs = self.recalled("listing", lambda: self.listing(budget))
        return float(log_column_sums(logs[tails.hold(values) > 0]))

    def counts(self, budget: Budget) -> Counts:
        words = 1 + count_bits(self.m + self.n, self.m) / WORD_BITS
        slower = words * max(words / QUICKLY_MULTIPLIED, 1)
        plan = plan_moves(self.sizes, self.m, Budget(budget.left / slower))
        t, counts = list_tables(plan, self.m, self.n, counting=True)
        kept, totals = sort_and_merge(t, counts)
        return dict(zip((self.sign * t[kept]).tolist(), totals.tolist()))

    def curve(self, budget: Budget) -> Curve:
        values, logs = self.recalled("listing", lambda: self.listing(budget))
        return Curve(values, np.exp(logs))
