"""A recurrence for several groups.

The Kruskal–Wallis and Friedman statistics both measure how far several rank
sums lie from their means. Three groups of fifteen can share their ranks in
more than $10^{19}$ arrangements, but those arrangements pass through far
fewer sets of partial sums. This chapter follows the sets instead of the
arrangements, and drops each as soon as it is certain to end inside the
extreme region or outside it.

Generated from book/computing/state_recurrence.md: edit it there.
"""

import math
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.approximations import ChiSquare
from exactstats.computing.arrays import sort_and_merge, tie_runs, whole_type
from exactstats.computing.budget import Budget, OverBudget
from exactstats.computing.distributions import (
    Distribution,
    PValue,
    Region,
    pvalue_of_ratio,
)
from exactstats.computing.random_tables import (
    CELL_WORK,
    NUMPY_POPULATION,
    THINNING_WORK,
    draw_tables,
)
from exactstats.core.null_distribution import Counts
from exactstats.ranks.statistic import doubled_midranks
from exactstats.support.basics import Floats, Integers, Numeric
from exactstats.tables.enumeration import multinomial

Sums = NDArray[np.int32]  # one state in each column
Weights = NDArray[Any]  # floats, or Python integers for a fraction


def merged_states(states: Sums, weights: Weights) -> tuple[Sums, Weights]:
    """Keep one of each set of equal states, with their total weight."""
    keys, bound = np.zeros(len(weights), np.int64), 1
    for row in states[:-1]:
        base = int(row.max()) + 1
        if bound * base >= 2**63:  # renumber, to make room for more digits
            keys, bound = np.unique(keys, return_inverse=True)[1], len(keys)
        keys, bound = keys * np.int64(base) + row, bound * base
    kept, totals = sort_and_merge(keys, weights)
    return states.take(kept, axis=1), totals


def sort_equal_groups(states: Sums, sizes: list[int]) -> None:
    """Within each state, put the groups of equal size in order."""
    for j in range(1, len(states)):
        for i in range(j, sizes.index(sizes[j]), -1):
            lower = np.minimum(states[i - 1], states[i])
            np.maximum(states[i - 1], states[i], out=states[i])
            states[i - 1] = lower


class Recurrence(NamedTuple):
    """How one test builds the groups' sums, stage by stage."""

    sizes: list[int]
    stages: int
    start: Sums
    moves: Callable[[int], int]
    outlook: Callable[[int, Sums], tuple[Floats, Numeric]]
    children: Callable[[int, Sums, Weights], tuple[Sums, Weights, int]]


STAGE_WORK = 100_000  # steps: about forty calls of NumPy
CHILD_WORK: dict[type, int] = {float: 20, object: 80}  # steps for each group
LOOK_AHEAD = 1 / 4  # of the remaining stages
SORT_ARRAYS = 4  # held beside the children while they are merged
SETTLING = 10  # an exact statistic costs as much as this many children


def sweep(
    recurrence: Recurrence, radius: float | None, dtype: type, budget: Budget
) -> tuple[Sums, Weights, Numeric, Numeric]:
    """Return the undecided sums, their weights, the tail and the total."""
    sizes, stages, states, moves, outlook, children = recurrence
    budget.spend(stages * STAGE_WORK)
    price = CHILD_WORK[dtype] * len(sizes)
    weights: Weights = np.ones(1, dtype)
    tail, total = 0 * weights[0], weights[0]
    for stage in range(stages):
        if radius is not None:
            distance, reach = outlook(stage, states)
            undecided = abs(distance - radius) <= reach + 1e-9 * (1 + distance)
            tail += weights[~undecided & (distance > radius)].sum()
            states, weights = states[:, undecided], weights[undecided]
        if not len(weights):
            break
        count = len(weights) * moves(stage)
        budget.require(price * count * (stages - stage) * LOOK_AHEAD)
        budget.spend(price * count, entries=count * (len(sizes) + SORT_ARRAYS))
        states, weights, choices = children(stage, states, weights)
        sort_equal_groups(states, sizes)
        states, weights = merged_states(states, weights)
        tail, total = tail * choices, total * choices
        if dtype is float and total > 2.0**100:
            weights, tail, total = (v / 2**100 for v in (weights, tail, total))
    budget.spend(SETTLING * price * len(weights))
    return states, weights, tail, total


def between_groups(
    sums: Numeric, sizes: list[int], factor: Fraction
) -> Floats:
    """Return factor * B for each column of sums, rounded only once."""
    sums, n, common = sums.astype(object), sum(sizes), math.lcm(*sizes)
    shares = np.array([n * common // size for size in sizes], object)
    whole = shares @ (sums * sums) - common * sums[:, :1].sum() ** 2
    top, bottom = (factor / (n * common)).as_integer_ratio()
    return np.asarray(whole * top / bottom, float)


def extreme_share(
    null: "GroupSums", region: Region, dtype: type, budget: Budget
) -> tuple[Numeric, Numeric]:
    """Return the p-value's numerator and denominator."""
    if not null.factor:  # all the values are tied
        return 1, 1
    recurrence = null.recurrence()
    radius = math.sqrt(region.counted.high / null.factor)
    sums, weights, tail, total = sweep(recurrence, radius, dtype, budget)
    values = between_groups(sums, null.sizes, null.factor)
    halves = 2 * tail + (region.halves(values) * weights).sum()
    return min(halves, 2 * total), 2 * total


LEAST_TAIL = 1e-250  # below it, weights may have underflowed
LEAST_EFFECTIVE_GROUP = 100


class GroupSums(Distribution):
    """The distribution of scale * B / spread."""

    upper_tail_only = True
    recurrence: Callable[..., Recurrence]
    effective_size: float

    def __init__(self, sizes: list[int], scale: int, spread: Numeric) -> None:
        self.sizes = sizes
        self.factor = Fraction(scale, spread) if spread else Fraction(0)
        self.mean, self.variance = len(sizes) - 1, 2 * len(sizes) - 2
        self.support = 0, math.inf if spread else 0

    def pvalue(self, region: Region, budget: Budget) -> PValue:
        part, whole = extreme_share(self, region, float, budget)
        if part / whole >= LEAST_TAIL:
            return pvalue_of_ratio(float(part), float(whole))
        return pvalue_of_ratio(*extreme_share(self, region, object, budget))

    def fraction(self, region: Region, budget: Budget) -> Fraction:
        return Fraction(*extreme_share(self, region, object, budget))

    def counts(self, budget: Budget) -> Counts:
        sums, weights, _, _ = sweep(self.recurrence(), None, object, budget)
        values = between_groups(sums, self.sizes, self.factor)
        kept, totals = sort_and_merge(values, weights)
        return dict(zip(values[kept], totals))

    def asymptotic(self) -> Distribution:
        return ChiSquare(len(self.sizes) - 1 if self.factor else 0)

    def approximation(self, t: Numeric) -> Distribution | None:
        is_large = self.effective_size >= LEAST_EFFECTIVE_GROUP
        return self.asymptotic() if is_large else None


class RankScores(NamedTuple):
    """The least whole numbers from 0 that are spaced as the midranks are."""

    values: Integers  # one for each tie group
    step: int
    mean: Fraction
    spread: Fraction  # V
    skewness: float
    kurtosis: float


def rank_scores(ties: Integers) -> RankScores:
    """Score the tie groups of these sizes."""
    n, gaps = int(ties.sum()), doubled_midranks(ties) - (ties[0] + 1)
    step = int(np.gcd.reduce(gaps)) or 1
    cubes = (ties.astype(whole_type(n * int(ties.max()) ** 2)) ** 3).sum()
    spread = Fraction(n**3 - int(cubes), 3 * step**2)
    values, mean = gaps // step, Fraction(n - int(ties[0]), step)
    z = (values - float(mean)) / math.sqrt(spread / n or 1)
    shares = ties * z * z / n
    return RankScores(values, step, mean, spread, shares @ z, shares @ (z * z))


def rank_by_rank(
    sizes: list[int], ties: Integers, scores: RankScores
) -> Recurrence:
    """Give each score in turn to one of the free places in the groups."""
    bits = (sizes[-1] * int(scores.values[-1])).bit_length()
    if sizes[-1] << bits >= 2**30:
        raise OverBudget  # the places and the sum must fit in 32 bits
    order = np.argsort(2 * ties > sum(sizes), kind="stable")
    queue = scores.values[order].repeat(ties[order].astype(np.intp))
    n, k = np.array(sizes, np.int32)[:, None], len(sizes)

    def outlook(stage: int, states: Sums) -> tuple[Floats, Numeric]:
        rest = queue[stage:]
        free, sums = states >> bits, states & (1 << bits) - 1
        gaps = sums + free * rest.mean() - n * float(scores.mean)
        reach = np.sqrt((free / n).max(axis=0) * (rest.var() * len(rest)))
        return np.sqrt((gaps * gaps / n).sum(axis=0)), reach

    def children(stage: int, states: Sums, weights: Weights) -> Any:
        found, shares = [], []
        for group, free in enumerate(states >> bits):
            found.append(states.compress(free > 0, axis=1))
            found[-1][group] += int(queue[stage]) - (1 << bits)
            shares.append((weights * free)[free > 0])
        return np.hstack(found), np.hstack(shares), len(queue) - stage

    start = n << bits
    return Recurrence(sizes, len(queue), start, lambda _: k, outlook, children)


SHUFFLE_WORK = 20  # steps to move one value


class TableStatistic(Distribution):
    """A statistic of a table with fixed margins, which can be simulated."""

    of_tables: Callable[..., Numeric]  # stacked on the last axis
    of_lists: Callable[..., Numeric]  # one list in each row

    def __init__(
        self, rows: Integers, columns: Integers, list_work: float
    ) -> None:
        self.margins, self.list_work = (rows, columns), list_work
        each = CELL_WORK + THINNING_WORK * int(rows.sum() >= NUMPY_POPULATION)
        self.draw_work = min(each * len(rows) * len(columns), list_work)

    def random_lists(self, count: int, rng: np.random.Generator) -> Integers:
        """List each subject's column, taking the rows of the table in turn."""
        sizes = self.margins[1].astype(np.intp)
        columns = np.arange(len(sizes), dtype=np.int64).repeat(sizes)
        return rng.permuted(np.tile(columns, (count, 1)), axis=1)

    def draw(self, count: int, rng: np.random.Generator) -> Numeric:
        if self.draw_work < self.list_work:
            return self.of_tables(draw_tables(*self.margins, count, rng))
        return self.of_lists(self.random_lists(count, rng))


class KruskalWallis(GroupSums, TableStatistic):
    """The distribution of H, for a table of groups by tie groups."""

    def __init__(self, table: Integers) -> None:
        table = table[table.sum(axis=1).argsort()]
        sizes, ties, n = table.sum(axis=1), table.sum(axis=0), int(table.sum())
        self.scores = scores = rank_scores(ties)
        GroupSums.__init__(self, sizes.tolist(), n - 1, scores.spread)
        TableStatistic.__init__(self, sizes, ties, SHUFFLE_WORK * n)
        self.effective_size = sizes[0] / (scores.kurtosis or math.inf)
        self.observed = self.of_tables(table[..., None]).item()

    def recurrence(self) -> Recurrence:
        return rank_by_rank(self.sizes, self.margins[1], self.scores)

    def of_tables(self, tables: Integers) -> Floats:
        whole = whole_type(float(self.scores.mean) * sum(self.sizes))
        sums = self.scores.values.astype(whole) @ tables
        return between_groups(sums, self.sizes, self.factor)

    def of_lists(self, lists: Integers) -> Floats:
        starts = np.cumsum([0, *self.sizes[:-1]])
        sums = np.add.reduceat(self.scores.values[lists], starts, axis=1)
        return between_groups(sums.T, self.sizes, self.factor)


def block_ranks(values: NDArray[Any]) -> Integers:
    """Return twice the midranks within each row, counted from 0."""
    starts, sizes = tie_runs(np.sort(values, axis=1))
    places = values.argsort(axis=1).argsort(axis=1)
    return np.take_along_axis(2 * starts + sizes - 1, places, axis=1)


@cache
def orderings(ranks: tuple[int, ...]) -> Sums:
    """Return each different ordering of some sorted ranks, as a column."""
    if len(ranks) == 1:
        return np.array([ranks], np.int32)
    columns = []
    for i in map(ranks.index, set(ranks)):
        rest = orderings(ranks[:i] + ranks[i + 1 :])
        columns.append(np.insert(rest, 0, ranks[i], axis=0))
    return np.hstack(columns)


def block_by_block(ranks: Integers) -> Recurrence:
    """Give each block's ranks in turn to the treatments."""
    blocks, k = ranks.shape
    distances = np.linalg.norm(ranks - (k - 1), axis=1)
    reaches = distances[::-1].cumsum()[::-1]

    def moves(stage: int) -> int:
        ties = Counter(ranks[stage].tolist()).values()
        return min(multinomial(ties), 2**63)  # a price must fit in a float

    def outlook(stage: int, states: Sums) -> tuple[Floats, Numeric]:
        gaps = states - stage * (k - 1.0)
        return np.sqrt((gaps * gaps).sum(axis=0)), reaches[stage]

    def children(stage: int, states: Sums, weights: Weights) -> Any:
        added = orderings(tuple(sorted(ranks[stage].tolist())))
        found = (added[:, :, None] + states[:, None]).reshape(k, -1)
        return found, np.tile(weights, added.shape[1]), added.shape[1]

    start = np.zeros((k, 1), np.int32)
    return Recurrence([1] * k, blocks, start, moves, outlook, children)


class Friedman(GroupSums):
    """The distribution of Friedman's statistic, given each block's ranks."""

    def __init__(self, ranks: Integers) -> None:
        k = ranks.shape[1]
        squares = (ranks - (k - 1)) ** 2
        spreads, spread = squares.sum(axis=1), int(squares.sum())
        self.ranks = ranks[np.argsort(-spreads)[: np.count_nonzero(spreads)]]
        super().__init__([1] * k, k - 1, spread)
        fourth_powers = np.square(squares, dtype=float).sum()
        self.effective_size = spread**2 / (k * fourth_powers or 1)
        self.draw_work = SHUFFLE_WORK * (self.ranks.size + 1)
        sums = self.ranks.sum(axis=0)[:, None]
        self.observed = between_groups(sums, self.sizes, self.factor).item()

    def recurrence(self) -> Recurrence:
        return block_by_block(self.ranks)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        shuffled = rng.permuted(np.tile(self.ranks, (count, 1, 1)), axis=2)
        return between_groups(shuffled.sum(axis=1).T, self.sizes, self.factor)
