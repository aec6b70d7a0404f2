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
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.budget import Budget, OverBudget
from exactstats.computing.distributions import (
    Curve,
    Distribution,
    Region,
    Tails,
    pvalue_of_ratio,
)
from exactstats.computing.drawing import Sampler, numbers_drawn
from exactstats.computing.few_levels import (
    log_tail_by_conditioning,
    log_tail_by_enumeration,
)
from exactstats.computing.inversion import log_total_tail
from exactstats.computing.long_products import (
    condensed_transform,
    log_tail_of_few_draws,
    log_untied_tail,
)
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
    log_tail_by_halves,
    mirrored,
    outcome_count,
    simplest,
    subset_counts,
    without_overflow,
)
from exactstats.computing.sum_lists import (
    cheapest,
    product_counts,
    start_for,
    tail_counter,
)
from exactstats.core.null_distribution import Counts
from exactstats.ranks.normal import u_variance
from exactstats.ranks.statistic import doubled_midranks
from exactstats.ranks.ties import tied_counts
from exactstats.support.basics import Floats, Integers


def simplified(urns: Sequence[Urn]) -> tuple[Urns, int, int]:
    """Write the total as base + unit * T', leaving out constant urns."""
    varying = [urn for urn in urns if urn.support[0] < urn.support[1]]
    fixed = sum(u.support[0] for u in urns if u.support[0] == u.support[1])
    found = [simplest(urn) for urn in varying]
    common = math.gcd(*(unit for _, _, unit in found)) or 1
    items, simple = sum(urn.total for urn in varying), []
    for urn, _, unit in found:
        if len(found) > 1:
            scores = urn.scores.astype(object) * (unit // common)
            urn = Urn(without_overflow(scores, items), urn.sizes, urn.draws)
        simple.append(urn)
    return tuple(simple), fixed + sum(base for _, base, _ in found), common


def log_tail_by_lists(urns: Urns, k: int, budget: Budget) -> float:
    """Return log P(T <= k) by meeting in the middle, in integers."""
    count = tail_counter(urns, budget)(k)
    outcomes = math.prod(map(outcome_count, urns))
    return pvalue_of_ratio(count, outcomes).log_pvalue


def algorithms_for(urns: Urns, k: int) -> list[Callable[[Budget], float]]:
    """List the exact algorithms that apply, in the order to try them."""
    by_lists = partial(log_tail_by_lists, urns, k)
    if any(urn.scores.dtype == object for urn in urns):
        return [by_lists]
    by_inversion = partial(log_total_tail, urns, k, condensed_transform)
    if len(urns) > 1:
        return [by_lists, by_inversion]
    urn, methods = urns[0], [log_tail_by_enumeration]
    has_few_states = len(urn.sizes) <= 5 and 150 < urn.total <= 600
    if urn.draws is not None:
        if not has_few_states:
            methods = [log_tail_by_halves, *methods, log_tail_of_few_draws]
        methods.insert(0, partial(log_tail_by_conditioning, log_urn_tail))
    found = [partial(method, urn, k) for method in methods]
    if urn.total > 200 and urn.support[1] < 5000:
        return [by_inversion, *found]
    if has_few_states and urn.draws is not None:
        return [*found]
    is_small = count_bits(urn.total, urn.draws) < 62
    return [*found, *[by_lists] * is_small, by_inversion]


TAIL_WORK = 1.5e6  # shopping around for a cheaper tail costs about this much


def exact_log_tail(urns: Urns, k: int, budget: Budget) -> float:
    """Return log P(T <= k), for simplified urns and a k in their range."""
    urn, m = urns[0], urns[0].draws
    if (
        len(urns) == 1
        and m
        and urn.scores[-1] + 1 == len(urn.sizes) == urn.total
    ):
        return log_untied_tail(m, urn.total - m, k - m * (m - 1) // 2, budget)
    return cheapest(algorithms_for(urns, k), budget, TAIL_WORK)


def log_urn_tail(urn: Urn, k: int, budget: Budget) -> float:
    """Return log P(T <= k) for one urn that is not yet simplified."""
    simple, base, unit = simplest(urn)
    return exact_log_tail((simple,), (k - base) // unit, budget)


VALUE_WORK = 400  # putting one value and its count in a dictionary


class ScoreSum(Distribution):
    """The distribution of `offset` plus the scores drawn from some urns."""

    def __init__(self, urns: Sequence[Urn], offset: int = 0) -> None:
        self.urns, self.offset = urns, offset
        self.mean = sum((urn.mean for urn in urns), Fraction(offset))
        least = sum(urn.support[0] for urn in urns)
        greatest = sum(urn.support[1] for urn in urns)
        self.support = offset + least, offset + greatest

    @cached_property
    def variance(self) -> float:  # type: ignore[override]
        return float(min(sum(map(variance_of, self.urns)), sys.float_info.max))

    def log_tail(self, urns: Iterable[Urn], k: int, budget: Budget) -> float:
        """Return log P(T <= k) for our urns or for their mirror images."""
        groups = sum(len(urn.sizes) for urn in self.urns)
        budget.spend(50 * groups, entries=16 * groups)
        simple, base, unit = simplified(list(urns))
        return exact_log_tail(simple, (k - base) // unit, budget)

    def log_at_most(self, t: int, budget: Budget) -> float:
        return self.log_tail(self.urns, t - self.offset, budget)

    def log_at_least(self, t: int, budget: Budget) -> float:
        return self.log_tail(map(mirrored, self.urns), self.offset - t, budget)

    @cached_property
    def few_outcomes(self) -> int | None:  # type: ignore[override]
        """The number of outcomes, if a p-value can be rounded to one."""
        bits = sum(count_bits(urn.total, urn.draws) for urn in self.urns)
        return math.prod(map(outcome_count, self.urns)) if bits < 48 else None

    def approximation(self, t: int) -> Distribution | None:
        saddlepoint = Saddlepoint(self.urns, self.offset)
        nearer = Tails(high=t) if t > self.mean else Tails(low=t)
        with suppress(OverBudget):
            saddlepoint.log_probability(nearer, Budget())
            return saddlepoint
        return None

    def counts(self, budget: Budget) -> Counts:
        urns, base, unit = simplified(self.urns)
        keys, counts = product_counts(urns, start_for(urns), budget)
        budget.spend(VALUE_WORK * len(keys), 20 * len(keys))
        values = (self.offset + base + unit * key for key in keys.tolist())
        return dict(zip(values, counts.tolist()))

    def fraction_by_lists(self, region: Region, budget: Budget) -> Fraction:
        """Count a region without listing the whole distribution."""
        urns, base, unit = simplified(self.urns)
        counter, (least, greatest) = tail_counter(urns, budget), self.support
        outcomes = math.prod(map(outcome_count, urns))

        @lru_cache
        def at_most(t: int) -> int:
            if not least <= t < greatest:
                return 0 if t < least else outcomes
            return counter((t - self.offset - base) // unit)

        halves = sum(
            min(at_most(low) + outcomes - at_most(high - 1), outcomes)
            for low, high in (region.counted, region.in_full)
        )
        return min(Fraction(region.factor * halves, 2 * outcomes), Fraction(1))

    def fraction(self, region: Region, budget: Budget) -> Fraction:
        methods = super().fraction, self.fraction_by_lists
        return cheapest([partial(f, region) for f in methods], budget)

    def curve(self, budget: Budget) -> Curve:
        with suppress(OverBudget):
            return super().curve(budget.part(budget.left / 2))
        urns, base, unit = simplified(self.urns)
        values, density, _ = smoothed_curve(urns, budget)
        values = float(self.offset + base) + float(unit) * values
        return Curve(values, density / float(unit), continuous=True)

    @cached_property
    def samplers(self) -> list[Sampler]:
        """A source of random sums for each urn."""
        return [Sampler(urn) for urn in self.urns]

    @cached_property
    def draw_work(self) -> float:  # type: ignore[override]
        return sum(sampler.work for sampler in self.samplers)

    def draw(self, count: int, rng: np.random.Generator) -> NDArray[Any]:
        sums = sum(
            sampler.sums(numbers_drawn(urn, count, rng), rng)
            for urn, sampler in zip(self.urns, self.samplers)
        )
        return np.zeros(count, np.int64) + sums + self.offset


SADDLEPOINT_WORK = 5e6


class Saddlepoint(ScoreSum):
    """The same sum, with its tails approximated."""

    method, few_outcomes = "saddlepoint", None

    def log_tail(self, urns: Iterable[Urn], k: int, budget: Budget) -> float:
        simple, base, unit = simplified(list(urns))
        return approximate_log_tail(simple, (k - base) // unit)

    def log_probability(self, tails: Tails, budget: Budget) -> float:
        groups = sum(len(urn.sizes) for urn in self.urns)
        budget.spend(SADDLEPOINT_WORK + 10 * groups)
        return super().log_probability(tails, budget)


def score_sum_null(urns: Sequence[Urn]) -> Distribution:
    """Return the distribution of the sum of the scores drawn from all urns."""
    items, checked = sum(urn.total for urn in urns), []
    for urn in urns:
        if urn.total:
            scores = without_overflow(urn.scores[urn.sizes > 0], items)
            sizes = urn.sizes[urn.sizes > 0].astype(np.int64)
            checked.append(Urn(scores, sizes, urn.draws))
    return ScoreSum(checked)


@lru_cache(maxsize=32)
def tabulated_tails(
    scores: tuple[int, ...], draws: int | None
) -> tuple[Floats, Floats, int]:
    """Count the outcomes up to and from each sum; also say where 0 lies."""
    table, zero = subset_counts(np.array([scores], np.int64), draws, float)
    counts = table[0, :, draws or 0]
    return counts.cumsum(), counts[::-1].cumsum()[::-1], zero


class TabulatedSum(ScoreSum):
    """A sum from one urn so small that its whole table is quickest."""

    def __init__(self, urn: Urn, offset: int = 0) -> None:
        self.urns, self.offset, self.draws = [urn], offset, urn.draws
        scores = urn.scores.repeat(urn.sizes.astype(np.intp)).tolist()
        self.unit, total = math.gcd(*scores) or 1, sum(scores)
        self.scores = tuple(score // self.unit for score in scores)
        if urn.draws is None:
            least, greatest, self.mean = 0, total, Fraction(total, 2)
        else:
            least = sum(scores[: urn.draws])
            greatest = sum(scores[len(scores) - urn.draws :])
            self.mean = Fraction(urn.draws * total, len(scores)) + offset
        self.support = least + offset, greatest + offset

    def log_at_most(self, t: int, budget: Budget) -> float:
        below, _, zero = tabulated_tails(self.scores, self.draws)
        return math.log(
            below[zero + (t - self.offset) // self.unit] / below[-1]
        )

    def log_at_least(self, t: int, budget: Budget) -> float:
        _, above, zero = tabulated_tails(self.scores, self.draws)
        return math.log(
            above[zero - (self.offset - t) // self.unit] / above[0]
        )


def signed_sum_null(scores: NDArray[Any], repeats: Integers) -> Distribution:
    """Return the distribution of the sum of the scores with a plus sign."""
    pairs = int(repeats.sum())
    if 0 < pairs <= 250 and 0 <= scores.min() <= scores.max() <= 2e5 / pairs:
        return TabulatedSum(Urn(scores.astype(np.int64), repeats, None))
    order = scores.argsort(kind="stable")
    return score_sum_null([Urn(scores[order], repeats[order], None)])


FEW_RANKS = 80


class TiedRankSum(ScoreSum):
    """The distribution of 2U, given the sizes of the tie groups."""

    def __init__(self, sizes: Integers, m: int) -> None:
        total = int(sizes.sum())
        scores = without_overflow(doubled_midranks(sizes), total)
        self.urn, self.offset = Urn(scores, sizes, m), -m * (m + 1)
        self.urns, self.mean = [self.urn], m * (total - m)
        least, greatest = self.urn.support
        self.support = least + self.offset, greatest + self.offset

    @cached_property
    def variance(self) -> float:  # type: ignore[override]
        return 4 * u_variance(self.urn.sizes, self.urn.draws or 0)

    def log_at_most(self, t: int, budget: Budget) -> float:
        if self.urn.total <= FEW_RANKS:
            return log_tail_by_halves(self.urn, t - self.offset, budget)
        return super().log_at_most(t, budget)

    def log_at_least(self, t: int, budget: Budget) -> float:
        if self.urn.total <= FEW_RANKS:
            urn = mirrored(self.urn)
            return log_tail_by_halves(urn, self.offset - t, budget)
        return super().log_at_least(t, budget)


class SmallRankSum(TabulatedSum, TiedRankSum):
    """The same for a few dozen observations, with the course's counts."""

    def __init__(self, sizes: Integers, m: int) -> None:
        total = int(sizes.sum())
        self.urn = Urn(doubled_midranks(sizes) - (total + 1), sizes, m)
        super().__init__(self.urn, m * (total - m))

    def counts(self, budget: Budget) -> Counts:
        return tied_counts(self.urn.sizes, self.draws or 0)


class UntiedRankSum(ScoreSum):
    """The distribution of 2U without ties, which needs only the two sizes."""

    def __init__(self, m: int, n: int) -> None:
        self.few, self.many = sorted((m, n))
        self.offset = -self.few * (self.few + 1)
        self.mean, self.support = m * n, (0, 2 * m * n)
        self.variance = m * n * (m + n + 1) / 3
        is_small = m + n <= 50 or count_bits(m + n, m) < 48
        self.few_outcomes = math.comb(m + n, m) if is_small else None

    @cached_property
    def urns(self) -> Sequence[Urn]:  # type: ignore[override]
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
    kind = SmallRankSum if total <= FEW_RANKS // 2 else TiedRankSum
    return kind(sizes.astype(np.int64, copy=False), m)
