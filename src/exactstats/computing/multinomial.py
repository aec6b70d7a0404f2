"""The exact multinomial test.

The exact test of goodness of fit adds up the multinomial outcomes that are
no likelier than the observed one, and there are soon too many to list. But
a multinomial sample is much like one row of a table, so we can meet in the
middle here too. This chapter supplies the few parts that differ, and
measures when Pearson's approximation can take over.

Generated from book/computing/multinomial.md: edit it there.
"""

import math
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import Self

import numpy as np

from exactstats.computing.approximations import ChiSquare, log_chi_square_tail
from exactstats.computing.budget import Budget
from exactstats.computing.completions import (
    Block,
    Fingerprints,
    product_fingerprints,
)
from exactstats.computing.distributions import Curve
from exactstats.computing.halves import Problem
from exactstats.computing.large_counts import (
    compare_exactly,
    stirling_remainder,
)
from exactstats.computing.large_tables import (
    POISSON_WORK,
    ByProbability,
    poisson_terms,
    statistic_of,
)
from exactstats.computing.log_concave import bernstein_reach
from exactstats.computing.splitting import Nodes, Splits, choose_cells
from exactstats.support.basics import Floats, Integers, Numeric
from exactstats.tables.enumeration import Line, multinomial


class WeightedColumns(Block):
    """Some categories, by their weights, for a sample of size `minority`."""

    def __init__(self, sizes: Line, minority: int) -> None:
        super().__init__(sizes, minority)
        self.reach = minority

    def edges(self, node: Line) -> Iterator[tuple[Line, int]]:
        (m,), factor = node, 1
        for x in range(m + 1):
            yield (m - x,), factor
            factor = factor * self.sizes[0] * (m - x) // (x + 1)

    def arrangements(self, table: Integers) -> int:
        (counts,) = table.tolist()
        symbols: int = math.prod(map(pow, self.sizes, counts))
        return multinomial(counts) * symbols

    def all_ways(self, node: Line) -> int:
        return int(self.total ** node[0])

    def least(self, remaining: Integers) -> Floats:
        return np.asarray(self.small.take(remaining[0], mode="clip"))

    def most(self, remaining: Integers) -> Floats:
        each = math.log(self.total) - math.log(self.sizes[0])
        return np.asarray(remaining[0] * each)


class CategoryBlock(WeightedColumns):
    """Categories, with what the lists of their completions need."""

    def fingerprints(self, cells: Integers) -> Fingerprints:
        n, odd = self.minority, self.total // (self.total & -self.total)
        powers = np.uint64(odd % 2**64) ** cells[0].astype(np.uint64)
        falling = product_fingerprints(np.arange(n + 1, 0, -1, dtype=np.int64))
        return np.asarray(powers * falling[n - cells[0]])

    def compare(self, first: list[int], second: list[int]) -> int:
        powers = Counter[Fraction | int]()
        for x, y, weight in zip(first, second, self.sizes):
            powers[weight] += x - y
        return compare_exactly(first, second, powers=powers)

    def split(
        self, rest: Self, nodes: Nodes, depth: float, budget: Budget
    ) -> tuple[Splits, Floats]:
        (m,), sides = nodes.remaining, (self, rest)
        p = self.total / (self.total + rest.total)
        reach = bernstein_reach(m * p * (1 - p), depth)
        ends = np.clip([m * p - reach, m * p + reach], 0, m)
        low, high = ends.astype(np.int64)
        windows = np.array([low, m - low]), high - low + 1
        choices = choose_cells(*windows, nodes.ceiling, sides, budget)
        node, x, logs, tails = choices
        splits = Splits(node, x[np.newaxis], -logs)
        most = self.most(splits.cells) + rest.most(m[node] - splits.cells)
        return splits.only(most - logs >= nodes.floor[node]), tails


class PearsonApproximation(ChiSquare):
    """The chi-square distribution of X², on the scale of S."""

    def __init__(self, freedom: int, pearson: float, observed: float) -> None:
        super().__init__(freedom, scale=0.5)
        self.half, self.observed = pearson / 2, observed
        if freedom:
            self.support = -math.inf, math.inf

    def log_at_least(self, t: Numeric, budget: Budget) -> float:
        return super().log_at_least(t - self.observed + self.half, budget)

    def curve(self, budget: Budget) -> Curve:
        curve = super().curve(budget)
        return curve._replace(values=curve.values - self.half + self.observed)


SAFE_EXPECTED, SAFE_EXCESS, SAFE_DISAGREEMENT = 500, 1 / 20, 0.01


def pearson_of(counts: Line, weights: Line) -> float:
    """Return X², taking each deviation in whole numbers."""
    n, whole = sum(counts), sum(weights)
    return math.fsum(
        (x * whole - n * w) ** 2 / (n * whole * w)
        for x, w in zip(counts, weights)
        if n and w
    )


def pearson_is_safe(
    counts: Integers, expected: Floats, pearson: float
) -> bool:
    """Say whether Pearson's p-value is within 2% of the exact one."""
    k, least = len(counts), expected.min()
    if least < SAFE_EXPECTED * k**0.5 or pearson - k > SAFE_EXCESS * least:
        return False
    terms = 2 * poisson_terms(counts, expected) - np.log(math.tau * expected)
    both = pearson, terms.sum()
    one, other = (log_chi_square_tail(max(t, 0), k - 1) for t in both)
    return abs(one - other) <= SAFE_DISAGREEMENT


CATEGORY_WORK, RARE_SHARE = 80, 1e-10


def draw_samples(
    n: int, shares: Floats, count: int, rng: np.random.Generator
) -> Integers:
    """Draw multinomial samples, one in each row, for rising probabilities."""
    rare, common = np.split(shares, [shares.searchsorted(RARE_SHARE)])
    few = rng.poisson(n * rare, (count, len(rare)))
    many = rng.multinomial(n - few.sum(axis=1), common / common.sum())
    return np.hstack([few, many])


class MultinomialDistribution(ByProbability):
    """The distribution of S over the samples of one size."""

    def __init__(self, counts: Line, weights: Line) -> None:
        pairs = sorted((w, x) for w, x in zip(weights, counts) if w)
        sizes, self.cells = zip(*pairs)
        self.n, whole = sum(counts), sum(sizes)
        self.shares = np.array([weight / whole for weight in sizes])
        table = np.array([self.cells], dtype=np.int64)
        terms = poisson_terms(table[0], self.n * self.shares)
        observed = max(math.fsum(terms) - stirling_remainder(self.n), 0.0)
        block = CategoryBlock(sizes, self.n)
        super().__init__(Problem(block, table, observed))
        self.draw_work = len(sizes) * (CATEGORY_WORK + POISSON_WORK)

    def asymptotic(self) -> PearsonApproximation:
        freedom = len(self.cells) - 1 if self.n else 0
        pearson = pearson_of(self.cells, self.block.sizes)
        return PearsonApproximation(freedom, pearson, self.observed)

    def approximation(self, t: Numeric) -> PearsonApproximation | None:
        found, expected = self.asymptotic(), self.n * self.shares
        safe = pearson_is_safe(self.table[0], expected, 2 * found.half)
        return found if safe else None

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        drawn = draw_samples(self.n, self.shares, count, rng)
        steps = [v != w for v, w in pairwise(self.block.sizes)]
        classes = np.cumsum([0, *steps])
        return statistic_of(drawn, self.problem, self.n * self.shares, classes)
