"""The distribution of a sum of scores.

The last chapters gave several exact algorithms, each fast on some data and
hopeless on others, with an approximation and a sampler for when they all
fail. This one puts them behind the common type of distribution. Every test
on a sum of scores then gets its p-value, its fraction and its plot from one
class.

Generated from book/computing/tails.md: edit it there.
"""

import math
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.arrays import whole_type, without_overflow
from exactstats.computing.budget import Budget, OverBudget
from exactstats.computing.distributions import (
    Curve,
    Distribution,
    Region,
    Tails,
    pvalue_of_ratio,
)
from exactstats.computing.drawing import Sampler, numbers_drawn
from exactstats.computing.few_draws import log_tail_of_few_draws
from exactstats.computing.few_levels import (
    TAIL_WORK,
    UrnTail,
    log_tail_by_conditioning,
    log_tail_by_enumeration,
)
from exactstats.computing.inversion import log_tail_by_inversion
from exactstats.computing.long_products import log_untied_tail
from exactstats.computing.quadrature import condensed_transform
from exactstats.computing.saddlepoint import (
    Urns,
    approximate_log_tail,
    smoothed_curve,
    variance_of,
)
from exactstats.computing.subset_sums import (
    Urn,
    addition_work,
    count_bits,
    counts_by_halves,
    log_tail_by_halves,
    mirrored,
    outcome_count,
    simplest,
    tabulated,
)
from exactstats.computing.sum_lists import (
    cheapest,
    counts_at_most,
    start_for,
    total_counts,
)
from exactstats.core.null_distribution import Counts
from exactstats.ranks.statistic import doubled_midranks
from exactstats.ranks.ties import tied_counts
from exactstats.support.basics import Integers


def simplified(urns: Sequence[Urn], side: int = 1) -> tuple[Urns, int, int]:
    """Write the total, times a side of 1 or -1, as base + unit * T'."""
    urns = urns if side > 0 else [mirrored(urn) for urn in urns]
    simple, bases, units = zip(*map(simplest, urns))
    common, items = math.gcd(*units), sum(urn.total for urn in urns)
    if len(urns) == 1:
        return simple, bases[0], common
    rescaled = []
    for urn, unit in zip(simple, units):
        scores = urn.scores.astype(object) * (unit // common)
        scores = without_overflow(scores, items)
        rescaled.append(Urn(scores, urn.sizes, urn.draws))
    return tuple(rescaled), sum(bases), common


def log_tail_by_lists(urns: Urns, k: int, budget: Budget) -> float:
    """Return log P(T <= k) by meeting in the middle, in integers."""
    (count,) = counts_at_most(urns, [k], budget)
    return pvalue_of_ratio(count, outcome_count(*urns)).log_pvalue


MANY_ITEMS, SHORT_RANGE = 200, 5000  # the first exception
FEW_LEVELS, FEW_HUNDRED = 5, 600  # the second
LONG_RANGE = 2**40


def algorithms_for(urns: Urns, k: int) -> list[Callable[[Budget], float]]:
    """List the exact algorithms that apply, in the order to try them."""
    by_lists, urn = partial(log_tail_by_lists, urns, k), urns[0]
    if any(urn.scores.dtype == object for urn in urns):
        return [by_lists]
    invert = partial(log_tail_by_inversion, transform=condensed_transform)
    by_inversion = partial(invert, urns, k)
    if len(urns) > 1:
        return [by_lists, by_inversion]
    methods: list[UrnTail] = [log_tail_by_enumeration, log_tail_of_few_draws]
    if urn.draws is not None:
        by_pieces = partial(log_tail_by_conditioning, log_urn_tail)
        methods = [log_tail_by_halves, by_pieces, *methods]
    found = [partial(method, urn, k) for method in methods]
    if urn.total > MANY_ITEMS and urn.support[1] < SHORT_RANGE:
        return [by_inversion, *found]
    if urn.support[1] > LONG_RANGE:
        return [*found, by_lists, by_inversion]
    if len(urn.sizes) <= FEW_LEVELS and urn.total <= FEW_HUNDRED:
        return [*found]
    if urn.bits < 62:  # Longer counts make the lists slow.
        return [*found, by_lists, by_inversion]
    return [*found, by_inversion]


def exact_log_tail(urns: Urns, k: int, budget: Budget) -> float:
    """Return log P(T <= k), for simplified urns and a k in their range."""
    urn, m = urns[0], urns[0].draws
    is_untied = urn.scores[-1] + 1 == len(urn.sizes) == urn.total
    if m and is_untied and len(urns) == 1:
        return log_untied_tail(m, urn.total - m, k - m * (m - 1) // 2, budget)
    return cheapest(algorithms_for(urns, k), budget, TAIL_WORK)


def log_urn_tail(urn: Urn, k: int, budget: Budget) -> float:
    """Return log P(T <= k) for one urn that is not yet simplified."""
    simple, base, unit = simplest(urn)
    return exact_log_tail((simple,), (k - base) // unit, budget)


FEW_ITEMS, SMALL_TABLE, SMALL_HALVES = 250, 200_000, 530_000
remembered_table = lru_cache(maxsize=32)(tabulated)


def quick_log_tail(urn: Urn, k: int, side: int) -> float | None:
    """Return log P(side * T <= k), if the urn is small; side is 1 or -1."""
    largest = max(-urn.scores.item(0), urn.scores.item(-1))
    entries = urn.total * largest * ((urn.draws or 0) + 1)
    if urn.total <= FEW_ITEMS and entries <= SMALL_TABLE:
        items = tuple(urn.items.tolist())
        counts, first, unit = remembered_table(items, urn.draws, float)
        end = first if side > 0 else first + unit * (len(counts) - 1)
        tail = counts[::side][: (k - side * end) // unit + 1]
        return math.log(np.add.reduce(tail) / outcome_count(urn))
    if urn.draws and urn.total <= FEW_ITEMS and entries <= SMALL_HALVES:
        row = side * urn.items[None, ::side].astype(np.int64)
        question = np.array([[0], [urn.draws], [k]], np.int64)
        (count,) = counts_by_halves(row, *question)
        return math.log(count / outcome_count(urn))
    return None


def fraction_by_lists(
    null: "ScoreSum", region: Region, budget: Budget
) -> Fraction:
    """Count a region without listing the whole distribution."""
    urns, base, unit = simplified(null.urns)
    least, greatest = null.support
    edges = {edge for low, high in region[:2] for edge in (low, high - 1)}
    tops = sorted(edge for edge in edges if least <= edge < greatest)
    limits = [(top - null.offset - base) // unit for top in tops]
    at_most = counts_at_most(urns, limits, budget)
    counts = np.diff(np.array([0, *at_most, outcome_count(*urns)], object))
    return Fraction(*region.ratio(np.array([*tops, greatest], object), counts))


class ScoreDraws(Distribution):
    """The distribution of `offset` plus the scores drawn from some urns."""

    def __init__(self, urns: Sequence[Urn], offset: int = 0) -> None:
        self.urns, self.offset = [], offset
        least = greatest = 0
        for urn in urns:
            low, high = urn.support
            if low == high:
                self.offset += low
            else:
                self.urns.append(urn)
                least, greatest = least + low, greatest + high
        self.support = self.offset + least, self.offset + greatest
        self.mean = sum([urn.mean for urn in self.urns], self.offset)

    @cached_property
    def variance(self) -> float:  # type: ignore[override]
        return float(min(sum(map(variance_of, self.urns)), sys.float_info.max))

    @cached_property
    def samplers(self) -> list[Sampler]:
        """A source of random sums for each urn."""
        return [Sampler(urn) for urn in self.urns]

    @cached_property
    def draw_work(self) -> float:  # type: ignore[override]
        return sum(sampler.work for sampler in self.samplers) or 1

    def draw(self, count: int, rng: np.random.Generator) -> NDArray[Any]:
        kind = whole_type(abs(self.offset))
        sums: NDArray[Any] = np.full(count, self.offset, kind)
        for urn, sampler in zip(self.urns, self.samplers):
            sums = sums + sampler.sums(numbers_drawn(urn, count, rng), rng)
        return sums


VALUE_WORK = 400  # putting one value and its count in a dictionary
SIMPLIFYING_WORK = 50  # for each group


class ScoreSum(ScoreDraws):
    """The same distribution, with its exact tails and counts."""

    @cached_property
    def few_outcomes(self) -> int | None:  # type: ignore[override]
        bits = sum([urn.bits for urn in self.urns])
        return outcome_count(*self.urns) if bits < 48 else None

    def log_tail(self, t: int, side: int, budget: Budget) -> float:
        """Return log P(side * T <= side * t), where the side is 1 or -1."""
        urns, k = self.urns, side * (t - self.offset)
        quick = quick_log_tail(urns[0], k, side) if len(urns) == 1 else None
        if quick is not None:
            return quick
        groups = sum(len(urn.sizes) for urn in urns)
        budget.spend(SIMPLIFYING_WORK * groups, entries=16 * groups)
        simple, base, unit = simplified(urns, side)
        return exact_log_tail(simple, (k - base) // unit, budget)

    def log_at_most(self, t: int, budget: Budget) -> float:
        return self.log_tail(t, 1, budget)

    def log_at_least(self, t: int, budget: Budget) -> float:
        return self.log_tail(t, -1, budget)

    def approximation(self, t: int) -> Distribution | None:
        saddlepoint = Saddlepoint(self.urns, self.offset)
        nearer = Tails(high=t) if t > self.mean else Tails(low=t)
        with suppress(OverBudget):
            saddlepoint.log_probability(nearer, Budget())
            return saddlepoint
        return None

    def counts(self, budget: Budget) -> Counts:
        if not self.urns:
            return {self.offset: 1}
        urns, base, unit = simplified(self.urns)
        keys, counts = total_counts(urns, start_for(urns), budget)
        budget.spend(VALUE_WORK * len(keys), 20 * len(keys))
        values = (self.offset + base + unit * key for key in keys.tolist())
        return dict(zip(values, counts.tolist()))

    def fraction(self, region: Region, budget: Budget) -> Fraction:
        methods = super().fraction, partial(fraction_by_lists, self)
        return cheapest([partial(f, region) for f in methods], budget)

    def curve(self, budget: Budget) -> Curve:
        with suppress(OverBudget):
            return super().curve(budget.part(budget.left / 2))
        urns, base, unit = simplified(self.urns)
        values, density, _ = smoothed_curve(urns, budget)
        values = float(self.offset + base) + float(unit) * values
        return Curve(values, density / float(unit), continuous=True)


SADDLEPOINT_WORK = 5e6


class Saddlepoint(ScoreSum):
    """The same sum, with its tails approximated."""

    method, few_outcomes = "saddlepoint", None

    def log_tail(self, t: int, side: int, budget: Budget) -> float:
        groups = sum(len(urn.sizes) for urn in self.urns)
        budget.spend(SADDLEPOINT_WORK + SIMPLIFYING_WORK * groups)
        simple, base, unit = simplified(self.urns, side)
        k = side * (t - self.offset)
        return approximate_log_tail(simple, (k - base) // unit)


def score_sum_null(urns: Sequence[Urn]) -> Distribution:
    """Return the distribution of the sum of the scores drawn from all urns."""
    items, checked = sum(urn.total for urn in urns), []
    for urn in urns:
        if urn.total:
            scores = without_overflow(urn.scores[urn.sizes > 0], items)
            sizes = urn.sizes[urn.sizes > 0].astype(np.int64)
            checked.append(Urn(scores, sizes, urn.draws))
    return ScoreSum(checked)


def signed_sum_null(scores: NDArray[Any], repeats: Integers) -> Distribution:
    """Return the distribution of the sum of the scores with a plus sign."""
    most = scores.item(-1) * int(np.add.reduce(repeats)) if len(scores) else 0
    scores = scores.astype(whole_type(2 * most), copy=False)
    return ScoreSum([Urn(scores, repeats, None)])


class UntiedRankSum(ScoreSum):
    """The distribution of 2U without ties, which needs only the two sizes."""

    def __init__(self, m: int, n: int) -> None:
        self.few, self.many = sorted((m, n))
        self.offset = -self.few * (self.few + 1)
        self.mean, self.support = m * n, (0, 2 * m * n)
        self.variance = m * n * (m + n + 1) / 3
        is_few = count_bits(m + n, m) < 48
        self.few_outcomes = math.comb(m + n, m) if is_few else None

    @cached_property
    def urns(self) -> list[Urn]:  # type: ignore[override]
        sizes = np.ones(self.few + self.many, np.int64)
        return [Urn(doubled_midranks(sizes), sizes, self.few)]

    def log_at_most(self, t: int, budget: Budget) -> float:
        return log_untied_tail(self.few, self.many, t // 2, budget)

    def log_at_least(self, t: int, budget: Budget) -> float:
        return self.log_at_most(self.support[1] - t, budget)

    def counts(self, budget: Budget) -> Counts:
        m, n = self.few, self.many
        addition = addition_work(max(count_bits(m + n, m), 62))
        budget.spend(m * n * (m * addition + 2 * VALUE_WORK), 30 * m * n)
        return tied_counts(self.urns[0].sizes, m)


def rank_sum_null(sizes: Integers, m: int) -> Distribution:
    """Return the distribution of 2U, given the sizes of the tie groups."""
    total = int(sizes.sum())
    if len(sizes) == total:
        return UntiedRankSum(m, total - m)
    sizes = sizes.astype(np.int64, copy=False)
    scores: NDArray[Any] = doubled_midranks(sizes)
    scores = scores.astype(whole_type(2 * total**2), copy=False)
    return ScoreSum([Urn(scores, sizes, m)], offset=-m * (m + 1))
