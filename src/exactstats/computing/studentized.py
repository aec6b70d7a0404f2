"""Permuting a studentized statistic.

The Brunner–Munzel statistic divides by a standard error that changes from
one permutation to the next, so it is not a sum of scores, and the
algorithms for the rank sum do not apply. This chapter lists its permutation
distribution when that is affordable, draws from it when it is not, and
measures when Student's t distribution can take its place.

Generated from book/computing/studentized.md: edit it there.
"""

import math
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.arrays import log_group_sums, runs_of, sort_and_merge
from exactstats.computing.budget import Budget
from exactstats.computing.distributions import (
    Curve,
    Distribution,
    PValue,
    Region,
    pvalue_of_ratio,
)
from exactstats.computing.drawing import random_counts
from exactstats.computing.large_counts import log_cell_probability
from exactstats.computing.significance import (
    Method,
    Procedure,
    Significance,
    attempt,
    significance,
)
from exactstats.computing.superiority import Superiority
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


MOVE_WORK, TABLE_WORK = 500, 100  # steps for a move; for a partial table
ENTRIES_PER_TABLE = 14  # its sums and weight, their copies, and the indices
LONG_INTEGER_WORK, LONG_INTEGER_ENTRIES = (
    1500,
    100,
)  # for one T in long integers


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
    price, entries = TABLE_WORK, ENTRIES_PER_TABLE
    if needs_long_integers(m, above - m):
        price, entries = LONG_INTEGER_WORK, LONG_INTEGER_ENTRIES
    taken = np.zeros(1, np.int64)
    tables: NDArray[Any] = np.ones(1)
    for size in map(int, sizes):
        above -= size
        least = np.maximum(m - taken - above, 0)
        choices = np.minimum(m - taken, size) - least + 1
        count = float(tables @ choices)
        work += MOVE_WORK * (float(choices.sum()) + 500) + price * count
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
    return np.array(
        [math.comb(moves.size, a) for a in moves.a.tolist()], object
    )


def whole_type(m: int, n: int) -> type:
    """Return an integer type that can hold the three sums."""
    return np.int64 if 12 * m * n * (m + n) < 2**63 else object


def list_tables(
    plan: list[Moves], m: int, n: int, counting: bool
) -> tuple[Floats, NDArray[Any]]:
    """Return each table's T, with its count or else its log probability."""
    sums: NDArray[Any] = np.zeros((3, 1), whole_type(m, n))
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


def random_positions(
    total: int, m: int, count: int, rng: np.random.Generator
) -> Integers:
    """Return rows of m different positions below `total`, in order."""
    positions = np.sort(rng.integers(total, size=(count, m)))
    while (repeats := positions[:, 1:] == positions[:, :-1]).any():
        positions[:, 1:][repeats] = rng.integers(total, size=repeats.sum())
        positions.sort()
    return positions


def runs_in_rows(groups: Integers) -> tuple[Integers, Integers]:
    """Return the length and the first column of each entry's run."""
    is_first = np.diff(groups, prepend=-1) != 0
    starts = np.flatnonzero(is_first).astype(np.int64)
    run = is_first.cumsum().reshape(groups.shape) - 1
    lengths = np.diff(starts, append=groups.size)
    return lengths[run], (starts % groups.shape[1])[run]


@cache
def legendre_rule() -> tuple[Floats, Floats]:
    """Return 64 points in (0, 1), and weights that integrate over it."""
    points, weights = np.polynomial.legendre.leggauss(64)
    return (points + 1) / 2, weights / 2


def log_cosh_integral(t: Floats, freedom: Floats) -> Floats:
    """Return the log of the integral of cosh(u)**-freedom beyond t >= 0."""
    points, weights = legendre_rule()
    level = np.log1p(t * t / freedom)  # this is 2 log cosh u
    start = np.arcsinh(t / np.sqrt(freedom))
    width = np.arcsinh(np.sqrt(np.expm1(level + 72 / freedom))) - start
    u = start[..., None] + width[..., None] * points
    fall = (np.log1p(np.sinh(u) ** 2) - level[..., None]) * freedom[..., None]
    area = width * (np.exp(-fall / 2) @ weights)
    return np.asarray(np.log(area) - freedom * level / 2)


def log_t_tail(t: Numeric, freedom: Numeric) -> Floats:
    """Return log P(T >= t) for Student's T, however small it is."""
    ends = np.multiply.outer([1.0, 0.0], np.abs(t))
    beyond, half = log_cosh_integral(ends, np.asarray(freedom, float))
    tail = beyond - half - math.log(2)
    return np.asarray(np.where(t < 0, np.log1p(-np.exp(tail)), tail))


def degrees_of_freedom(found: Superiority) -> Floats:
    """Return Satterthwaite's degrees of freedom, or else the fewest."""
    _, x_variance, y_variance, m, n = found
    noise = (x_variance / m) ** 2 / (m - 1) + (y_variance / n) ** 2 / (n - 1)
    freedom = np.full_like(noise, min(m, n) - 1)
    np.divide(found.variance**2, noise, out=freedom, where=noise > 0)
    return np.asarray(freedom)


def log_divisions(m: int, n: int) -> float:
    """Return the log of the number of divisions of the pooled values."""
    if min(m, n) <= 100:
        return math.log(math.comb(m + n, m))
    return math.lgamma(m + n + 1) - math.lgamma(m + 1) - math.lgamma(n + 1)


FAR_OUT = 6


def discounted(t: Numeric, skewness: Numeric) -> Numeric:
    """Shrink a statistic that lies far out in a skewed distribution."""
    return t / (1 + 0.75 * skewness * t * (t >= FAR_OUT))


class Student(Distribution):
    """Student's distribution, floored at the chance of one division."""

    method, mean, support = "t", 0.0, (-math.inf, math.inf)

    def __init__(
        self, freedom: float, m: int, n: int, skewness: float = 0
    ) -> None:
        self.freedom, self.log_floor = freedom, -log_divisions(m, n)
        self.m, self.n, self.skewness = m, n, skewness
        self.variance = freedom / (freedom - 2) if freedom > 2 else math.inf

    def log_at_most(self, t: float, budget: Budget) -> float:
        return self.log_at_least(-t, budget)

    def log_at_least(self, t: float, budget: Budget) -> float:
        tail = log_t_tail(discounted(t, self.skewness), self.freedom)
        return max(float(tail), self.log_floor)

    def pvalue(self, region: Region, budget: Budget) -> PValue:
        p = super().pvalue(region, budget)
        if self.log_probability(region.counted, budget) > self.log_floor:
            return p
        if self.log_floor > -700:  # so that 1/20 is the float 0.05
            divisions = math.comb(self.m + self.n, self.m)
            p = pvalue_of_ratio(region.factor, divisions)
        return p._replace(method="floored t")

    def curve(self, budget: Budget) -> Curve:
        nu, t = self.freedom, np.linspace(-8, 8, 3201)
        log_half = log_cosh_integral(np.array(0.0), np.array(nu))
        logs = -(nu + 1) / 2 * np.log1p(t * t / nu) - log_half
        return Curve(t, np.exp(logs) / (2 * math.sqrt(nu)), True)


def safety_of_t(
    sizes: Integers, m: int, n: int, t: Numeric
) -> tuple[Numeric, Numeric]:
    """Say whether Student's tail will do at t, and return the skewness."""
    shares, t = sizes / (m + n), np.abs(t)
    centred = shares.cumsum(axis=-1) - (shares + 1) / 2
    squares = shares * centred * centred
    variance = np.maximum(squares.sum(axis=-1), 1e-30)
    spread = np.sqrt(variance * m * n * (m + n))
    skewness = abs(np.vecdot(squares, centred) * (n - m)) / (variance * spread)
    step = 1.5 * (m + n) * np.vecdot(shares**2, shares**2) / spread
    h = np.maximum(min(m, n) * (1 - shares.max(axis=-1)), 1)
    error = skewness * (1 + t**3) + t**4 / (12 * h) + step * (1 + t)
    far_out = (t >= FAR_OUT) & (h >= 100) & (skewness <= 0.1)
    return ((h >= 20) & (error <= 0.1)) | far_out, skewness


GROUP_DRAW_WORK, POSITION_DRAW_WORK = 150, 120  # steps for each one drawn


class StudentizedRanks(Distribution):
    """The permutation distribution of T, given the tie groups."""

    mean, variance = 0.0, 1.0

    def __init__(self, sizes: Integers, m: int, n: int) -> None:
        self.sizes, self.starts = sizes, sizes.cumsum() - sizes
        self.sign, (self.m, self.n) = 1 if m <= n else -1, sorted((m, n))
        reach = math.inf if len(sizes) > 1 else 0.0
        self.support, self.whole = (-reach, reach), whole_type(m, n)
        slow = LONG_INTEGER_WORK * (self.whole is object)
        by_groups = (GROUP_DRAW_WORK + slow) * len(sizes)
        by_positions = (POSITION_DRAW_WORK + slow) * self.m
        self.is_sparse = by_positions < by_groups and 3 * self.m < self.n
        each = by_positions if self.is_sparse else by_groups
        self.draw_work = each + LONG_INTEGER_WORK
        self.listed: tuple[Floats, Floats, Floats, Floats] | None = None

    def of_tables(self, a: Integers) -> Floats:
        """Return T for rows that count the smaller sample in each group."""
        c, a = a.cumsum(axis=-1) - a, a.astype(self.whole, copy=False)
        terms = terms_of_each_x(a, c, self.sizes, self.starts, self.n)
        sums = (a * terms).sum(axis=-1)
        return self.sign * studentized(sums, self.m, self.n)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        m, n, sizes, starts = self.m, self.n, self.sizes, self.starts
        if not self.is_sparse and m + n >= 10**9:  # past NumPy's limit
            return self.of_tables(
                random_counts(sizes, np.full(count, m, np.int64), rng)
            )
        if not self.is_sparse:
            how: Any = "count" if m + n < 5 * len(sizes) else "marginals"
            tables = rng.multivariate_hypergeometric(sizes, m, count, how)
            return self.of_tables(tables)
        positions = random_positions(m + n, m, count, rng)
        group = starts.searchsorted(positions, "right").astype(np.int64) - 1
        a, c = runs_in_rows(group)
        a = a.astype(self.whole, copy=False)
        terms = terms_of_each_x(a, c, sizes[group], starts[group], n)
        return self.sign * studentized(terms.sum(axis=-1), m, n)

    def listing(self, budget: Budget) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the values, their log probabilities, and both log tails."""
        if self.listed is None:
            plan = plan_moves(self.sizes, self.m, budget)
            t, logs = list_tables(plan, self.m, self.n, counting=False)
            values, group = np.unique(self.sign * t, return_inverse=True)
            logs = log_group_sums(group, logs, len(values))
            total = np.logaddexp.accumulate
            self.listed = values, logs, total(logs), total(logs[::-1])[::-1]
        return self.listed

    def log_at_most(self, t: float, budget: Budget) -> float:
        values, _, at_most, _ = self.listing(budget)
        place = values.searchsorted(t, "right")
        return float(at_most[place - 1]) if place else -math.inf

    def log_at_least(self, t: float, budget: Budget) -> float:
        values, _, _, at_least = self.listing(budget)
        place = values.searchsorted(t)
        return float(at_least[place]) if place < len(values) else -math.inf

    def pvalue(self, region: Region, budget: Budget) -> PValue:
        p = super().pvalue(region, budget)
        if self.m + self.n > 36:
            return p
        halves = 2 * math.comb(self.m + self.n, self.m)  # few enough to round
        return pvalue_of_ratio(round(p.pvalue * halves), halves)

    def counts(self, budget: Budget) -> Counts:
        words = 1 + log_divisions(self.m, self.n) / 20  # in the longest count
        cheaper = Budget(budget.left / words / max(words / 20, 1))
        plan = plan_moves(self.sizes, self.m, cheaper)
        t, counts = list_tables(plan, self.m, self.n, counting=True)
        kept, totals = sort_and_merge(t, counts)
        return dict(zip((self.sign * t[kept]).tolist(), totals.tolist()))

    def curve(self, budget: Budget) -> Curve:
        values, logs, _, _ = self.listing(budget)
        return Curve(values, np.exp(logs))


@lru_cache(maxsize=4)
def remembered(
    sizes: bytes, m: int, n: int, how: Procedure
) -> StudentizedRanks:
    """Return the one distribution for these tie groups and options."""
    return StudentizedRanks(np.frombuffer(sizes, np.int64), m, n)


def permutation_significance(
    x: Integers, y: Integers, how: Procedure, safe: Student | None = None
) -> Significance:
    """Test T, given each sample's counts and any safe approximation."""
    m, n = int(x.sum()), int(y.sum())
    null = remembered((x + y).astype(np.int64).tobytes(), m, n, how)
    observed = null.of_tables((x if m <= n else y)[np.newaxis]).item()
    if safe is None:
        return significance(null, observed, how)
    listed = attempt(null, observed, how._replace(method=Method(exact=True)))
    return listed or significance(safe, observed, how)
