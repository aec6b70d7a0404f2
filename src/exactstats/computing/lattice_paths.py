"""Lattice paths that leave a band.

The Kolmogorov–Smirnov p-value is the share of lattice paths that stray too
far from the diagonal. Counting the paths that stay near it, and subtracting
from 1, would lose every digit of a small p-value. This chapter adds up the
paths at the point where each first strays, one tie group at a time, and
says what to do when the samples are too large even for that.

Generated from book/computing/lattice_paths.md: edit it there.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from exactstats.computing.arrays import log_column_sums, runs_of, whole_type
from exactstats.computing.binomial import log_binomial_probability
from exactstats.computing.budget import Budget
from exactstats.computing.distributions import Curve, Distribution, Region
from exactstats.computing.large_counts import log_cell_probability
from exactstats.computing.state_recurrence import LEAST_TAIL, TableStatistic
from exactstats.core.null_distribution import Alternative, Counts
from exactstats.support.basics import Floats, Integers, Numeric


def extreme_gaps(levels: Integers, ties: Integers) -> Integers:
    """Return the extremes of Ni - ms, for each row of x's sorted levels."""
    total, m = int(ties.sum()), levels.shape[1]
    i, ends = np.arange(1, m + 1, dtype=np.int64), ties.cumsum()[levels]
    after = total * i - m * ends
    before = total * (i - 1) - m * (ends - ties[levels])
    return np.column_stack([after.max(axis=1), before.min(axis=1)])


CHOICE_WORK = 20_000  # steps to call for one random sample of places
PLACE_WORK = 100  # and for each place in it


class GreatestGap(TableStatistic):
    """The statistic T of two samples, given the sizes of the tie groups."""

    def __init__(
        self, ties: Integers, m: int, alternative: Alternative
    ) -> None:
        self.ties, self.alternative = ties, alternative
        self.m, self.n = m, int(ties.sum()) - m
        list_work = CHOICE_WORK + PLACE_WORK * min(m, self.n)
        super().__init__(np.array([m, self.n], np.int64), ties, list_work)
        self.support = 0, m * self.n if len(ties) > 1 else 0
        if m + self.n <= 40:  # so that a p-value is rounded to its fraction
            self.few_outcomes = math.comb(m + self.n, m)

    def greatest(self, gaps: Integers) -> Numeric:
        """Return the statistic, given Ni - ms along the last axis."""
        sides = {"greater": gaps, "less": -gaps, "two-sided": abs(gaps)}
        return sides[self.alternative].max(axis=-1, initial=0)

    def of_tables(self, tables: Integers) -> Numeric:
        x, y = tables.cumsum(axis=1).astype(whole_type(self.m * self.n))
        return self.greatest((self.n * x - self.m * y).T)

    def random_lists(self, count: int, rng: np.random.Generator) -> Integers:
        total, few = self.m + self.n, min(self.m, self.n)
        places = [rng.choice(total, few, replace=False) for _ in range(count)]
        return self.ties.cumsum().searchsorted(np.sort(places), side="right")

    def of_lists(self, lists: Integers) -> Numeric:
        gaps = extreme_gaps(lists, self.ties)
        return self.greatest(gaps if self.m <= self.n else -gaps)


def band_below(null: GreatestGap, t: int) -> tuple[Integers, Integers]:
    """Return the least and the greatest i allowed after each tie group."""
    m, total, s = null.m, null.m + null.n, null.ties.cumsum()
    lows, highs = np.maximum(s - null.n, 0), np.minimum(s, m)
    if null.alternative != "greater":
        lows = np.maximum(lows, (m * s - t) // total + 1)
    if null.alternative != "less":
        highs = np.minimum(highs, (m * s + t - 1) // total)
    return lows, highs


EXIT_WORK = 300  # steps to weigh a point of exit
CROSSING_WORK = 3000  # steps of overhead for each tie group


def pay_for_band(
    null: GreatestGap, t: int, product_work: float, budget: Budget
) -> None:
    """Pay for following the paths through the band."""
    total = null.m + null.n
    budget.spend(EXIT_WORK * total, entries=10 * total)
    lows, highs = band_below(null, t)
    products = (null.ties[1:] + 3.0) @ (highs - lows + 1).clip(0)[:-1]
    budget.spend(CROSSING_WORK * len(lows) + product_work * products)


def first_exits(
    null: GreatestGap, t: int, row: Callable[[int], Numeric], convolve: Any
) -> tuple[Integers, Integers, Numeric]:
    """Return s, i and the weight for every first exit from the band."""
    weights, first, end = row(0), 0, 0
    exits = [(end, first, weights[:0].tolist())]  # runs of consecutive i
    lows, highs = (edge.tolist() for edge in band_below(null, t))
    for size, low, high in zip(null.ties.tolist(), lows, highs):
        weights, end = convolve(weights, row(size)), end + size
        if first < low:
            exits.append((end, first, weights[: low - first].tolist()))
            weights, first = weights[low - first :], low
        inside = max(high + 1 - first, 0)
        if inside < len(weights):
            exits.append((end, first + inside, weights[inside:].tolist()))
            weights = weights[:inside]
        if not len(weights):
            break
    ends, firsts, parts = zip(*exits)
    run, i = runs_of(np.array(list(map(len, parts))), np.array(firsts))
    s = np.array(ends, np.int64)[run]
    found = np.fromiter(chain(*parts), weights.dtype)
    possible = (i <= null.m) & (s - i <= null.n)
    return s[possible], i[possible], found[possible]


INTEGER_PRODUCT_WORK = 100
BINOMIALS_WORK = 1 / 20  # times N**3, for N coefficients of up to N bits


def paths_reaching(null: GreatestGap, t: Numeric, budget: Budget) -> int:
    """Count the paths whose statistic is at least t."""
    m, total = null.m, null.m + null.n
    budget.spend(BINOMIALS_WORK * total**3)
    if t <= 0:
        return math.comb(total, m)
    pay_for_band(null, t, INTEGER_PRODUCT_WORK, budget)

    @cache
    def row(u: int) -> Numeric:
        return np.array([math.comb(u, k) for k in range(u + 1)], object)

    exits = zip(*(a.tolist() for a in first_exits(null, t, row, np.convolve)))
    return sum(int(w) * math.comb(total - s, m - i) for s, i, w in exits)


LOG_PRODUCT_WORK = 40  # beside one step for a product in floats


def log_convolve(first: Floats, second: Floats) -> Floats:
    """Convolve two sequences that are held as logarithms."""
    short, long = sorted((first, second), key=len)
    total = np.full(len(long) + len(short) - 1, -np.inf)
    for shift, term in enumerate(short):
        part = total[shift : shift + len(long)]
        np.logaddexp(part, long + term, out=part)
    return total


def log_chance_of_reaching(null: GreatestGap, t: int, budget: Budget) -> float:
    """Return log P(T >= t)."""
    m, n, share = null.m, null.n, Fraction(null.m, null.m + null.n)

    @cache
    def log_row(u: int) -> Numeric:
        k = np.arange(u + 1, dtype=np.int64)
        return log_binomial_probability(k, np.full_like(k, u), share)

    pay_for_band(null, t, 1, budget)
    row = cache(lambda u: np.exp(log_row(u)))
    s, i, weights = first_exits(null, t, row, np.convolve)
    if weights.max(initial=0) > LEAST_TAIL:
        (kept,) = weights.nonzero()
        s, i, logs = s[kept], i[kept], np.log(weights[kept])
    else:
        pay_for_band(null, t, LOG_PRODUCT_WORK, budget)
        s, i, logs = first_exits(null, t, log_row, log_convolve)
    logs -= log_binomial_probability(i, s, share)
    logs += log_cell_probability(i, s - i, m - i, n - s + i)
    return float(log_column_sums(logs))


class Kolmogorov(Distribution):
    """The limit of the distribution of the greatest gap, without ties."""

    method = "kolmogorov"
    upper_tail_only = True
    support = 0, math.inf

    def __init__(self, scale: float, sides: int) -> None:
        self.scale, self.sides = scale, sides

    def log_at_least(self, t: Numeric, budget: Budget) -> float:
        exponent = 2 * (t / self.scale) ** 2
        if self.sides == 1:
            return float(-exponent)
        if exponent < 0.03:  # the tail is 1 to sixteen digits
            return 0.0
        j = np.arange(1, 40)
        series = (-1.0) ** (j - 1) @ np.exp(-exponent * (j * j - 1))
        return math.log(2 * series) - float(exponent)

    def curve(self, budget: Budget) -> Curve:
        edges = np.linspace(0, 3 * self.scale, 1001)
        tails = np.exp([self.log_at_least(t, budget) for t in edges])
        middles = edges[1:] - edges[1] / 2
        return Curve(middles, -np.diff(tails) / edges[1], continuous=True)


LEAST_FOR_LIMIT = 10_000


class Smirnov(GreatestGap):
    """The distribution of T."""

    upper_tail_only, mean, variance = True, math.nan, math.nan

    def log_at_least(self, t: Numeric, budget: Budget) -> float:
        return log_chance_of_reaching(self, t, budget)

    def fraction(self, region: Region, budget: Budget) -> Fraction:
        halves = sum(paths_reaching(self, t, budget) for _, t in region[:2])
        return Fraction(halves, 2 * math.comb(self.m + self.n, self.m))

    def counts(self, budget: Budget) -> Counts:
        m, n, s = self.m, self.n, self.ties.cumsum()[:, None]
        budget.require(m * n * (m + n) * CROSSING_WORK)
        gaps = abs((m + n) * np.arange(m + 1) - m * s)
        values = np.unique(gaps.clip(max=self.support[1])).tolist()
        tails = [paths_reaching(self, t, budget) for t in values]
        steps = zip(values, tails, [*tails[1:], 0])
        return {t: tail - later for t, tail, later in steps if tail > later}

    def asymptotic(self) -> Distribution:
        scale = math.sqrt(self.m * self.n * (self.m + self.n))
        return Kolmogorov(scale, 2 if self.alternative == "two-sided" else 1)

    def approximation(self, t: Numeric) -> Distribution | None:
        is_large = min(self.m, self.n, len(self.ties)) >= LEAST_FOR_LIMIT
        return self.asymptotic() if is_large else None
