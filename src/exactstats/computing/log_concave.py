"""Tails of log-concave distributions.

The hypergeometric and the binomial distribution have the same shape: the
probabilities rise to a peak and fall, and the ratio of neighbouring terms
is a simple fraction. This chapter uses that shape to find, once for both,
any tail to ten digits at any size, the place where the opposite tail of a
two-sided test begins, and the p-value as a fraction.

Generated from book/computing/log_concave.md: edit it there.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, reduce
from operator import mul
from typing import NamedTuple

import numpy as np

from exactstats.computing.budget import Budget
from exactstats.computing.distributions import (
    Curve,
    Distribution,
    PValue,
    Region,
    Tails,
    pvalue_of,
    pvalue_of_ratio,
)
from exactstats.computing.large_counts import (
    compare_exactly,
    deviance,
    log_cell_probability,
    rounding_margin,
)
from exactstats.computing.roots import first_true
from exactstats.core.null_distribution import Rule, pvalue_ratio
from exactstats.support.basics import Floats, Numeric
from exactstats.tables.enumeration import PROBABILITY_RULE
from exactstats.tables.hypergeometric import cell_mean, cell_variance, slide


class Walk(NamedTuple):
    """The cells at some value, as we set out from it in one direction."""

    growing: list[int]
    shrinking: list[int]
    odds: Fraction | int

    def first_ratio(self) -> tuple[int, int]:
        """Return the numerator and denominator of the first term ratio."""
        above, below = self.odds.as_integer_ratio()
        for grows, shrinks in zip(self.growing, self.shrinking):
            above, below = above * shrinks, below * (grows + 1)
        return above, below

    def ratios(self, steps: int) -> Floats:
        """Return the term ratios of the first few steps."""
        j = np.arange(steps, dtype=float)
        pairs = zip(self.growing, self.shrinking)
        found = reduce(mul, [(float(s) - j) / (g + 1.0 + j) for g, s in pairs])
        return found if self.odds == 1 else found * float(self.odds)

    def centring_odds(self) -> Fraction:
        """Return the odds at which the start of the walk is the mode."""
        above = math.prod(2 * cell + 1 for cell in self.growing)
        below = math.prod(2 * cell + 1 for cell in self.shrinking)
        return Fraction(above, below)

    def local_variance(self) -> float:
        """Return the variance of a normal curve that bends as log P does."""
        return 1 / sum([1 / (n + 1) for n in self.growing + self.shrinking])


def bernstein_reach(
    variance: Numeric, depth: float, bound: float = 1
) -> Numeric:
    """Return a distance from the mean whose tail is below exp(-depth)."""
    linear = depth * bound / 3
    return linear + (linear**2 + 2 * depth * variance) ** 0.5


def bernstein_window(
    mean: Fraction | float,
    variance: float,
    depth: float,
    least: int,
    greatest: int,
) -> range:
    """Return the values of a count, less two tails below exp(-depth)."""
    centre, reach = round(mean), math.ceil(bernstein_reach(variance, depth))
    return range(max(centre - reach, least), min(centre + reach, greatest) + 1)


@cache
def gauss_legendre(count: int = 40) -> tuple[Floats, Floats]:
    """Return some points in (0, 1), and weights that integrate over it."""
    points, weights = np.polynomial.legendre.leggauss(count)
    return (points + 1) / 2, weights / 2


def sum_by_integral(walk: Walk, steps: int) -> float:
    """Add up a long and smooth run of terms, the first of which is 1."""
    points, weights = gauss_legendre()
    x, slope = steps * points, math.log1p(walk.odds / walk.centring_odds() - 1)
    logs = slope * x
    for cells, change in (walk.growing, x), (walk.shrinking, -x):
        for cell in cells:
            logs -= deviance(cell + 0.5 + change, cell + 0.5, change)
    return steps * float(weights @ np.exp(logs)) + 1 / 2 - slope / 12


TAIL_DEPTH, LONGEST_LOOP, LONGEST_SUM = 32, 150, 2**15


def sum_by_loop(a: float, d: float, b: float, c: float) -> float:
    """Add up the terms from [a b; c d] upwards, the first of which is 1."""
    term = total = 1.0
    while term > 1e-16:
        a, d = a + 1.0, d + 1.0
        term *= b * c / (a * d)
        b, c = b - 1.0, c - 1.0
        total += term
    return total


def relative_tail(walk: Walk, first_ratio: float) -> float:
    """Return a falling tail, divided by its first probability."""
    reach = bernstein_reach(walk.local_variance(), TAIL_DEPTH, 4)
    if first_ratio < 1:
        reach = min(reach, TAIL_DEPTH / (1 - first_ratio))
    steps = min(math.ceil(reach), *walk.shrinking)
    if steps > LONGEST_SUM:
        return sum_by_integral(walk, steps)
    if steps <= LONGEST_LOOP and len(walk.growing) == 2:
        return sum_by_loop(*walk.growing, *walk.shrinking)
    return 1 + float(walk.ratios(steps).cumprod().sum())


def opposite_tails(
    null: Distribution,
    t: int,
    log_point: Callable[[int], float],
    exactly: Callable[[int], int],
    slack: float = 0,
) -> tuple[Tails, Tails]:
    """Return the values no likelier than t, and those less likely."""
    above, below = null.mean.as_integer_ratio()
    side = 1 if above > t * below else -1
    level = log_point(t)
    margin = rounding_margin(level) + slack

    def height(steps: int) -> float:
        """Return a number with the sign of P(T = k) - P(T = t)."""
        k = t + side * steps
        if not null.support[0] <= k <= null.support[1]:
            return -1
        gap = log_point(k) - level
        return gap if abs(gap) > margin else exactly(k)

    mirror = 2 * abs(above - t * below) // below + 1
    steps = first_true(lambda steps: height(steps) <= 0, mirror)
    far, tied = t + side * steps, height(steps) == 0
    less_likely = sorted((t - side, far + side * tied))
    return Tails(*sorted((t, far))), Tails(*less_likely)


def count_below(null: "LogConcave", stop: int, total: int) -> int:
    """Count the outcomes with T < stop, given the count of them all."""
    least, greatest = null.support
    values = min(range(least, stop), range(greatest, stop - 1, -1), key=len)
    count = null.count(values.start) if values else 0
    counted = 0
    for k in values:
        above, below = null.walk(k, values.step).first_ratio()
        counted += count
        count = count * above // below
    return counted if values.step > 0 else total - counted


STEPS_PER_BIT, WORD_BITS = 0.25, 30


def exact_share(null: "LogConcave", tails: Tails, budget: Budget) -> Fraction:
    """Return the probability of a pair of tails as a fraction."""
    least, greatest = null.support
    start, stop = max(tails.low + 1, least), min(tails.high, greatest + 1)
    if start >= stop:
        return Fraction(1)
    terms = 1 + sum(min(k - least, greatest + 1 - k) for k in (start, stop))
    at_ends = null.bits + max(map(null.log_point, null.support)) / math.log(2)
    reducing = (at_ends / WORD_BITS) ** 2
    budget.spend(terms * null.bits * STEPS_PER_BIT + reducing, null.bits / 8)
    total = null.total()
    between = count_below(null, stop, total) - count_below(null, start, total)
    return Fraction(total - between, total)


def stops_at_centre(region: Region, twice_centre: int) -> bool:
    """Say whether a region is a single tail that ends at the centre."""
    (low, high), (full_low, full_high), _ = region
    if high == math.inf:
        return bool(low + full_low + 1 == twice_centre)
    return bool(low == -math.inf and high + full_high - 1 == twice_centre)


MOST_PLOTTED = 1000


def log_tail(null: "LogConcave", k: int, side: int) -> float:
    """Return the log probability of k and of the values beyond it."""
    if k == null.support[side < 0]:
        return 0.0
    above, below = (walk := null.walk(k, side)).first_ratio()
    if above > below:
        return math.log1p(-math.exp(log_tail(null, k - side, -side)))
    return null.log_point(k) + math.log(relative_tail(walk, above / below))


def spaced_curve(null: "LogConcave") -> Curve:
    """Return evenly spaced values of a count, and their probabilities."""
    least, greatest = null.support
    shown = range(least, greatest + 1)
    if greatest - least > MOST_PLOTTED:
        moments = null.mean, null.variance
        shown = bernstein_window(*moments, TAIL_DEPTH, least, greatest)
    shown = shown[:: (shown.stop - shown.start) // MOST_PLOTTED + 1]
    heights = np.exp([null.log_point(k) for k in shown])
    return Curve(np.array(shown, np.int64), heights, shown.step > 1)


FEW_BITS = 46  # about 10**14


class LogConcave(Distribution):
    """A count k with probability in proportion to odds**k / (cells!)."""

    symmetric: bool
    bits: float  # roughly, the length of `total`
    walk: Callable[[int, int], Walk]  # from k, upwards (1) or downwards (-1)
    loaders_log: Callable[[int], float]  # log P(T = k), by Loader's method
    count: Callable[[int], int]  # the number of outcomes with T = k
    total: Callable[[], int]  # the number of all the outcomes
    known: dict[int, float]  # since a tail starts where a search ended

    @property
    def few_outcomes(self) -> int | None:  # type: ignore[override]
        return self.total() if self.bits <= FEW_BITS else None

    def log_point(self, k: int) -> float:
        """Return log P(T = k)."""
        if k not in self.known:
            self.known[k] = self.loaders_log(k)
        return self.known[k]

    def log_at_most(self, t: int, budget: Budget) -> float:
        return log_tail(self, t, -1)

    def log_at_least(self, t: int, budget: Budget) -> float:
        return log_tail(self, t, 1)

    def opposite(self, t: int) -> tuple[Tails, Tails]:
        def exactly(k: int) -> int:
            walks = self.walk(k, 1), self.walk(t, 1)
            rival, own = (walk.growing + walk.shrinking for walk in walks)
            return compare_exactly(rival, own, powers={walks[0].odds: k - t})

        return opposite_tails(self, t, self.log_point, exactly)

    def fraction(self, region: Region, budget: Budget) -> Fraction:
        if self.symmetric and stops_at_centre(region, sum(self.support)):
            return Fraction(region.factor, 2)
        shares = [exact_share(self, t, budget) for t in set(region[:2])]
        average = sum(shares, Fraction()) / len(shares)
        return min(region.factor * average, Fraction(1))

    def curve(self, budget: Budget) -> Curve:
        return spaced_curve(self)


def smallest_margin(a: int, b: int, c: int, d: int) -> int:
    """Return the least of the two row sums and the two column sums."""
    return min(a, d) + min(b, c)


class Hypergeometric(LogConcave):
    """The top-left cell of the tables with the margins of [a b; c d]."""

    def __init__(self, a: int, b: int, c: int, d: int) -> None:
        self.cells = a, b, c, d
        self.support = a - d if a > d else 0, a + b if b < c else a + c
        self.symmetric = a + b == c + d or a + c == b + d
        self.known = {}

    @property
    def mean(self) -> Fraction:  # type: ignore[override]
        return cell_mean(*self.cells)

    @property
    def variance(self) -> float:  # type: ignore[override]
        return float(cell_variance(*self.cells))

    @property
    def bits(self) -> float:  # type: ignore[override]
        m = smallest_margin(*self.cells)
        return m * math.log2(3 * sum(self.cells) / m) if m else 1

    def walk(self, k: int, side: int) -> Walk:
        a, b, c, d = slide(*self.cells, k - self.cells[0])
        return Walk([a, d], [b, c], 1) if side > 0 else Walk([b, c], [a, d], 1)

    def loaders_log(self, k: int) -> float:
        table = slide(*self.cells, k - self.cells[0])
        return float(log_cell_probability(*table))

    def count(self, k: int) -> int:
        a, b, c, d = slide(*self.cells, k - self.cells[0])
        if min(a + b, c + d) < min(a + c, b + d):
            b, c = c, b
        return math.comb(a + b, a) * math.comb(c + d, c)

    def total(self) -> int:
        return math.comb(sum(self.cells), smallest_margin(*self.cells))


@cache
def pascal_row(n: int) -> list[int]:
    """Return the binomial coefficients of n."""
    return [math.comb(n, k) for k in range(n + 1)]


def listed_pvalue(counts: list[int], place: int, rule: Rule) -> PValue:
    """Return the p-value of one place in a list of consecutive counts."""
    if rule != PROBABILITY_RULE:
        listed = dict(enumerate(counts))
        return pvalue_of_ratio(*pvalue_ratio(listed, place, rule))
    observed = counts[place]
    counted = [count for count in counts if count <= observed]
    return pvalue_of_ratio(sum(counted), sum(counts))


SMALL_TOTAL = 400


def two_by_two_pvalue(a: int, b: int, c: int, d: int, rule: Rule) -> PValue:
    """Return Fisher's p-value for [a b; c d], by the quickest method."""
    if a + b + c + d > SMALL_TOTAL:
        return pvalue_of(Hypergeometric(a, b, c, d), a, rule, Budget())
    place = a if a < d else d
    top, bottom = pascal_row(a + b), pascal_row(c + d)
    counts = list(map(mul, top[a - place :], bottom[d - place :]))
    return listed_pvalue(counts, place, rule)
