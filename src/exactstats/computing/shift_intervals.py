"""Searching for the limits of a shift.

The course defines the interval for a shift by testing every shift and
keeping those that are not rejected. This chapter finds the same interval
from a handful of tests. One search serves two samples and pairs, the
interval for a median, and the table of critical values.

Generated from book/computing/shift_intervals.md: edit it there.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Context, Decimal
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from exactstats.computing.arrays import sort_and_merge
from exactstats.computing.budget import SECOND, Budget, OverBudget
from exactstats.computing.confidence import normal_quantile, tail_level
from exactstats.computing.differences import (
    Band,
    SortedSums,
    all_sums,
    running_totals,
)
from exactstats.computing.distributions import Distribution, pvalue_of
from exactstats.computing.rounding import (
    LEAST_DOUBT,
    ValueGrid,
    halfway,
    nearest_float,
    on_grid,
)
from exactstats.computing.significance import (
    EXACT,
    Method,
    Procedure,
    Significance,
    sources,
)
from exactstats.computing.simulation import Simulated
from exactstats.computing.tails import rank_sum_null, signed_sum_null
from exactstats.core.null_distribution import Rule
from exactstats.ranks.statistic import doubled_midranks, doubled_u
from exactstats.support.basics import (
    Booleans,
    Integers,
    Numbers,
    TooLargeError,
)
from exactstats.support.interval import Interval


class Gap(NamedTuple):
    """The test between two crossings, and the places of the lower one."""

    null: Distribution
    statistic: int
    start: int
    stop: int

    @property
    def middle(self) -> int:
        """The number of places after which the statistic is at its mean."""
        return self.stop + self.statistic - int(self.null.mean)


EXACT_WORK, SEARCH_WORK = 1.2 * SECOND, 2 * SECOND  # for each limit
QUICK = Method(approximate=True, simulated=True, work=SECOND / 5)


def stages_of(method: Method) -> list[tuple[Method, Budget]]:
    """List the methods to use in turn; the last has the whole budget."""
    if not method.simulated:
        work = method.work / 2 if method.exact else math.inf  # two limits
        return [(method, Budget(work))]
    budget = Budget(SEARCH_WORK)
    return [(EXACT, budget.part(EXACT_WORK)), (QUICK, budget)]


def gap_test(gap: Gap, how: Procedure, budget: Budget) -> Significance:
    """Test a gap, and charge the work to a budget that others share."""
    for source in sources(gap.null, gap.statistic, how):
        with suppress(OverBudget):
            budget.spend(QUICK.work * isinstance(source, Simulated))
            p = pvalue_of(source, gap.statistic, how.rule, budget)
            return Significance(p, how.rule, source, gap.statistic)
    raise OverBudget


def half_of(rule: Rule, side: int, alpha: Fraction) -> tuple[Rule, Fraction]:
    """Return the rule and the level by which one side rejects."""
    if rule.alternative == "two-sided" and rule.two_sided == "distance":
        return rule, alpha
    one_sided = Rule("greater" if side > 0 else "less", mid_p=rule.mid_p)
    return one_sided, tail_level(rule.alternative, alpha)


def verdict(
    gap: Gap, side: int, how: Procedure, alpha: Fraction, budget: Budget
) -> tuple[bool, float, str | None]:
    """Say if one side rejects, by about how much, and by what method."""
    tails = 2 if how.rule.alternative == "two-sided" else 1
    deviation = side * float(gap.statistic - gap.null.mean)
    spread, level = math.sqrt(gap.null.variance), float(alpha)
    needed = spread * normal_quantile(level / tails)
    # The extra 1% keeps rounding error from deciding a verdict.
    far_out = deviation**2 * min(level, 1 - level) > 1.01 * spread**2
    wrong_side = tails == 2 and deviation <= 0
    if wrong_side or (far_out and not how.method.asymptotic):
        return deviation > 0, deviation - needed, None
    test = gap_test(gap, how, budget)
    reached = spread * normal_quantile(test.p.pvalue / tails)
    return test.rejects(alpha), reached - needed, test.p.method


def start_of(
    first: Gap, size: int, side: int, tail: Fraction
) -> tuple[int, int, int]:
    """Return the least and the greatest place for a limit, and a guess."""
    reach = round(normal_quantile(tail) * math.sqrt(first.null.variance))
    if side > 0:
        return -1, min(first.middle - 1, size), first.middle - 1 - reach
    return max(first.middle, -1), size, first.middle - 1 + reach


CORRECTIONS = 3


def next_place(guess: int, tests: int, low: int, high: int, down: bool) -> int:
    """Choose the place to test, in range(low, high)."""
    if tests <= CORRECTIONS:
        return min(max(guess, low), high - 1)
    stride = min(2 ** (tests - CORRECTIONS), high - low + 1) // 2
    return high - stride if down else low + stride - 1


class Limit(NamedTuple):
    """One end of an interval, as a place in the list of crossings."""

    outside: int  # the places that lie beyond it
    method: str
    error: float = math.nan  # the chance that it is wrong, if that is known


GAP_WORK = SECOND / 200  # the least that a gap is charged, so as to stop


def find_limit(
    gap_above: Callable[[int], Gap],
    size: int,
    side: int,
    how: Procedure,
    alpha: Fraction,
    work: float = GAP_WORK,
) -> Limit:
    """Find the lower limit for side 1, or the upper for side -1."""
    tail = tail_level(how.rule.alternative, alpha)
    low, high, guess = start_of(gap_above(-1), size, side, tail)
    rule, level = half_of(how.rule, side, alpha)
    name = "normal" if how.method.asymptotic else "exact"
    stages, tests, down = stages_of(how.method), 0, False
    for method, budget in stages:
        half = how._replace(rule=rule, method=method)
        with suppress(OverBudget):
            while low < high:
                stages[-1][1].spend(work)  # from the whole budget
                gap = gap_above(next_place(guess, tests, low, high, down))
                rejects, excess, by = verdict(gap, side, half, level, budget)
                down = not rejects if side > 0 else rejects
                low, high = (low, gap.start) if down else (gap.stop, high)
                guess = gap.stop - 1 + round(side * excess)
                name, tests = by or name, tests + 1
    if low < high and not how.method.simulated:
        raise TooLargeError(
            "the exact limits for these data are past the limit on work; "
            'with method="auto", an interval is approximated and says so'
        )
    place = min(max(guess, low), high)
    outside = place if side > 0 else size - 1 - place
    return Limit(outside, "normal" if low < high and name == "exact" else name)


def interval_from(
    limit_of: Callable[[int], Limit],
    value_at: Callable[[int], float],
    size: int,
    rule: Rule,
    alpha: Fraction,
) -> Interval:
    """Cut a sorted list at the limit of each side that the rule tests."""
    ends, error = {1: -math.inf, -1: math.inf}, 0.0
    method = "mid-p" if rule.mid_p else "exact"
    for side, unbounded in (1, "less"), (-1, "greater"):
        if rule.alternative != unbounded:
            outside, name, chance = limit_of(side)
            place = outside if side > 0 else size - 1 - outside
            off_list = math.copysign(math.inf, place)
            ends[side] = value_at(place) if 0 <= place < size else off_list
            method = method if name == "exact" else name
            error += chance
    level = float(1 - alpha) if math.isnan(error) else round(1 - error, 12)
    return Interval(ends[1], ends[-1], level, method=method)


Untied = tuple[Callable[..., Distribution], tuple[int, ...]]


def untied_rank_sum(m: int, n: int) -> Distribution:
    """Return the distribution of 2U for samples without ties."""
    return rank_sum_null(np.ones(m + n, np.int64), m)


def untied_signed_sum(n: int) -> Distribution:
    """Return the distribution of twice the sum of the positive ranks."""
    ones = np.ones(n, np.int64)
    return signed_sum_null(doubled_midranks(ones), ones)


@lru_cache(maxsize=256)
def untied_limit(untied: Untied, how: Procedure, alpha: Fraction) -> Limit:
    """Find the lower limit, given a kind of distribution and its sizes."""
    null_of, sizes = untied
    null = null_of(*sizes)
    top = int(null.support[1])

    def gap_above(place: int) -> Gap:
        return Gap(null, top - place - 1, place, place + 1)

    place, name, error = find_limit(gap_above, top, 1, how, alpha)
    with suppress(OverBudget):
        budget = Budget(EXACT_WORK)
        error = pvalue_of(null, top - place, Rule("greater"), budget).pvalue
    return Limit(place, name, error)


FEW_PAIRS = 2500
DECIMALS = Context(prec=40)  # so that the user's own precision has no effect


def listed_interval(
    x: Numbers, y: Numbers, how: Procedure, alpha: Fraction
) -> Interval | None:
    """Return the interval for a few finite floats without ties, else None."""
    m, n = len(x), len(y)
    if m * n > FEW_PAIRS or x.dtype != float:
        return None
    xs, ys = x.tolist(), y.tolist()
    if len({*xs}) + len({*ys}) < m + n or max(map(abs, xs + ys)) > 1e300:
        return None
    order = np.subtract.outer(x, y).argsort(axis=None)

    def value_at(place: int) -> float:
        i, j = divmod(order.item(place // 2), n)
        typed = Decimal(str(xs[i])), Decimal(str(ys[j]))
        return float(DECIMALS.subtract(*typed))

    limit = untied_limit((untied_rank_sum, (m, n)), how, alpha)
    return interval_from(lambda _: limit, value_at, 2 * m * n, how.rule, alpha)


def in_quarters(
    values: Numbers, step: Fraction | int
) -> tuple[ValueGrid, Booleans]:
    """Return the values as whole numbers, and which of them were finite."""
    finite = abs(values) != math.inf
    grid = on_grid(values[finite])
    far = 16 * (int(np.abs(grid.multiples).max(initial=0)) + 1)
    whole = np.where(values > 0, 1, -1).astype(grid.multiples.dtype) * far
    whole[finite] = 4 * grid.multiples
    return grid._replace(multiples=whole, step=grid.step * step / 4), finite


def marked_groups(
    values: Numbers, counts: Integers, marked: Booleans
) -> Integers:
    """Return the sizes of the tie groups, and their marked members."""
    both = np.column_stack([counts, counts * marked])
    return sort_and_merge(values, both, "stable")[1].T.copy()


def rank_sum_of(
    values: Numbers, counts: Integers, from_x: Booleans
) -> tuple[Distribution, int]:
    """Return the null distribution of 2U, and its value."""
    sizes, x_counts = marked_groups(values, counts, from_x)
    null = rank_sum_null(sizes, int(x_counts.sum()))
    return null, doubled_u(sizes, x_counts)


def signed_sum_of(d: Numbers, counts: Integers) -> tuple[Distribution, int]:
    """Do the same for twice the sum of the positive ranks."""
    sizes, positive = marked_groups(abs(d), counts, d > 0)
    scores = doubled_midranks(sizes)
    return signed_sum_null(scores, sizes), int(scores @ positive)


@dataclass
class ShiftProblem:
    """Data that can be tested after any shift, counted in steps of a grid."""

    grid: ValueGrid
    moves: Booleans
    crossings: SortedSums
    test: Callable[[Numbers], tuple[Distribution, int]]
    untied: Untied | None

    def gap_at(self, shift: int, start: int, stop: int) -> Gap:
        """Test a shift, which lies above the crossing at these places."""
        values = self.grid.multiples
        shifted = np.where(self.moves, values - shift, values)
        return Gap(*self.test(shifted), start, stop)

    @cached_property
    def first_gap(self) -> Gap:
        """The test of a shift below every crossing."""
        a, b = self.crossings.band[:2]
        return self.gap_at(int(a.min(initial=0) + b.min(initial=0)) - 1, -1, 0)

    def gap_above(self, place: int) -> Gap:
        """Test the gap above the crossing at a place."""
        if place < 0:
            return self.first_gap
        crossing, start, stop = self.crossings.run_at(place)
        return self.gap_at(crossing + 1, start, stop)


def shift_estimate(problem: ShiftProblem) -> float:
    """Return the Hodges–Lehmann estimate, or nan if any shift would do."""
    size, run_at = problem.crossings.size, problem.crossings.run_at
    middle = size // 2 if problem.untied else problem.first_gap.middle
    low, high = (
        run_at(k)[0] if 0 <= k < size else math.copysign(math.inf, k)
        for k in (middle - 1, middle)
    )
    if problem.grid.computed and abs(low + high) < LEAST_DOUBT * high:
        return 0.0
    return halfway(low, high, problem.grid.step)


Tally = tuple[Numbers, Integers]  # increasing values, and their counts


def two_samples(x: Tally, y: Tally, step: Fraction | int = 1) -> ShiftProblem:
    """Set up the shift of x from y, where a difference of 1 means `step`."""
    values, counts = map(np.concatenate, zip(x, y))
    grid, finite = in_quarters(values, step)
    from_x = np.arange(len(values)) < len(x[0])
    in_x, in_y = finite & from_x, finite & ~from_x
    a, b = grid.multiples[in_x], -grid.multiples[in_y][::-1]
    crossings = all_sums(a, 2 * counts[in_x], b, counts[in_y][::-1])
    test = partial(rank_sum_of, counts=counts, from_x=from_x)
    plain = (finite & (counts == 1)).all()
    untied = (untied_rank_sum, (len(a), len(b))) if plain else None
    return ShiftProblem(grid, in_x, crossings, test, untied)


def pairs(d: Numbers, step: Fraction | int = 1) -> ShiftProblem:
    """Set up the centre of some differences, under the signed-rank test."""
    values, counts = np.unique(d, return_counts=True)
    grid, finite = in_quarters(values, step)
    counts = counts.astype(np.int64)
    halves = grid.multiples[finite] // 2
    kept, repeats = sort_and_merge(halves, counts[finite], "stable")
    halves = halves[kept]  # an inexact grid may have made some equal
    k, diagonal = len(halves), np.arange(len(halves))
    rows = np.concatenate([halves, halves])
    left = np.concatenate([diagonal + 1, diagonal])
    right = np.concatenate([np.full(k, k), diagonal + 1])
    weights = np.concatenate([2 * repeats, repeats + 1])
    band = Band(rows, halves, left, right, weights, running_totals(repeats))
    test = partial(signed_sum_of, counts=counts)
    untied = (untied_signed_sum, (k,)) if k == len(d) else None
    return ShiftProblem(grid, finite, SortedSums(band), test, untied)


VALUE_WORK = 300  # steps for each distinct value, to select and regroup


def shift_interval(
    problem: ShiftProblem, how: Procedure, alpha: Fraction
) -> Interval:
    """Return the closure of the shifts that the test does not reject."""
    size, grid = problem.crossings.size, problem.grid

    def limit_of(side: int) -> Limit:
        if problem.untied:
            return untied_limit(problem.untied, how, alpha)
        work = GAP_WORK + VALUE_WORK * len(grid.multiples)
        return find_limit(problem.gap_above, size, side, how, alpha, work)

    def value_at(place: int) -> float:
        return nearest_float(problem.crossings.run_at(place)[0], grid.step)

    found = interval_from(limit_of, value_at, size, how.rule, alpha)
    if grid.exact:
        return found
    return replace(found, level=float(1 - alpha), method="rounded")
