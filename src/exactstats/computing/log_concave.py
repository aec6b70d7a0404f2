"""Tails of log-concave distributions.

The hypergeometric and the binomial distribution have the same shape: the
probabilities rise to a peak and fall, and the ratio of neighbouring terms
is a simple fraction. This chapter uses that shape to find, once for both,
any tail to ten digits at any size, the place where the opposite tail of a
two-sided test begins, and the p-value as a fraction.

Generated from book/computing/log_concave.md: edit it there.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache, reduce
from itertools import islice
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
    as_distant,
    pvalue_of_ratio,
    region_of,
)
from exactstats.computing.large_counts import (
    compare_exactly,
    deviance,
    log_cell_probability,
    rounding_margin,
)
from exactstats.computing.roots import first_true
from exactstats.core.null_distribution import Counts, Rule, pvalue_ratio
from exactstats.support.basics import Floats, Integers, Numeric
from exactstats.tables.hypergeometric import (
    cell_counts,
    cell_mean,
    cell_mode,
    cell_variance,
    slide,
)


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
        above = reduce(mul, [float(cell) - j for cell in self.shrinking])
        below = reduce(mul, [cell + 1.0 + j for cell in self.growing])
        above /= below
        return above if self.odds == 1 else above * float(self.odds)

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
    mean: float, variance: float, depth: float, least: int, greatest: int
) -> range:
    """Return the values of a count, less two tails below exp(-depth)."""
    reach = bernstein_reach(variance, depth)
    last = min(math.floor(mean + reach), greatest)
    return range(max(math.ceil(mean - reach), least), last + 1)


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
            y = np.full(len(x), cell + 0.5)
            logs -= deviance(y + change, y, change)
    return steps * float(weights @ np.exp(logs)) + 1 / 2 - slope / 12


TAIL_DEPTH, LONGEST_SUM = 32, 2**15


def relative_tail(walk: Walk, first_ratio: float) -> float:
    """Return a falling tail, divided by its first probability."""
    reach = bernstein_reach(walk.local_variance(), TAIL_DEPTH, 4)
    if first_ratio < 1:
        reach = min(reach, TAIL_DEPTH / (1 - first_ratio))
    steps = min(math.ceil(reach), *walk.shrinking)
    if steps > LONGEST_SUM:
        return sum_by_integral(walk, steps)
    return 1 + float(walk.ratios(steps).cumprod().sum())


def settle_far_tail(walk: Walk, guess: int) -> tuple[int, bool]:
    """Return the fewest steps to a value no likelier, and if it is tied."""
    start = walk.growing + walk.shrinking

    @cache
    def sign(j: int) -> int:
        cells = [n + j for n in walk.growing] + [n - j for n in walk.shrinking]
        if min(cells) < 0:
            return -1
        return compare_exactly(cells, start, walk.odds, j)

    steps = first_true(lambda j: sign(j) <= 0, guess)
    return steps, sign(steps) == 0


def far_tail_start(null: "LogConcave", t: int, side: int) -> tuple[int, bool]:
    """Find the same place by Newton's method, walking towards the mode."""
    level = null.log_point(t)
    margin = rounding_margin(level)
    first, last = abs(null.mode - t) + 1, side * (null.support[side > 0] - t)
    mirror = math.ceil(2 * abs(float(null.mean) - t))
    steps, tried = min(max(mirror, first), last), set()
    while steps >= first and steps not in tried:
        tried.add(steps)
        height = null.log_point(t + side * steps) - level
        above, below = null.walk(t + side * steps, -side).first_ratio()
        fall = math.log1p((above - below) / below)
        if height < -margin and height + fall > margin:
            return steps, False
        if height > margin and steps == last:
            return last + 1, False  # There is no far tail.
        jump = math.ceil(height / fall) if fall else 1
        steps = min(max(steps + jump, first), last)
    return settle_far_tail(null.walk(t, side), steps)


STEPS_PER_BIT, WORD_BITS = 0.25, 30


def counts_from_end(null: "LogConcave", side: int) -> Iterator[int]:
    """Yield the count of each value, walking from one end of the range."""
    k = null.support[side < 0]
    count = null.count(k)
    while count:
        yield count
        above, below = null.walk(k, side).first_ratio()
        count, k = count * above // below, k + side


def count_in_tail(null: "LogConcave", size: int, side: int) -> int:
    """Count the outcomes of the first `size` values from one end."""
    rest = null.support[1] - null.support[0] + 1 - size
    if rest < size:
        return null.total() - sum(islice(counts_from_end(null, -side), rest))
    return sum(islice(counts_from_end(null, side), size))


def exact_share(null: "LogConcave", tails: Tails, budget: Budget) -> Fraction:
    """Return the probability of a pair of tails as a fraction."""
    least, greatest = null.support
    values = greatest - least + 1
    lower = int(min(max(tails.low - least + 1, 0), values))
    upper = int(min(max(greatest - tails.high + 1, 0), values))
    if lower + upper >= values:
        return Fraction(1)
    terms = min(lower, values - lower) + min(upper, values - upper) + 1
    at_ends = null.bits + max(map(null.log_point, null.support)) / math.log(2)
    reducing = (at_ends / WORD_BITS) ** 2
    budget.spend(terms * null.bits * STEPS_PER_BIT + reducing, null.bits / 8)
    counted = count_in_tail(null, lower, 1) + count_in_tail(null, upper, -1)
    return Fraction(counted, null.total())


def stops_at_centre(region: Region, twice_centre: int) -> bool:
    """Say whether a region is a single tail that ends at the centre."""
    (low, high), (full_low, full_high), _ = region
    if high == math.inf:
        return bool(low + full_low + 1 == twice_centre)
    return bool(low == -math.inf and high + full_high - 1 == twice_centre)


FEW_VALUES, MOST_PLOTTED = 40, 1000


class LogConcave(Distribution):
    """A count k with probability in proportion to odds**k / (cells!)."""

    mode: int
    symmetric: bool
    bits: float  # roughly, the length of `total`

    def walk(self, k: int, side: int) -> Walk:
        """Set out from k, upwards if `side` is 1 and downwards if it is -1."""
        raise NotImplementedError

    def log_point(self, k: int) -> float:
        """Return log P(T = k)."""
        raise NotImplementedError

    def count(self, k: int) -> int:
        """Return the number of outcomes with T = k."""
        raise NotImplementedError

    def total(self) -> int:
        """Return the number of outcomes."""
        raise NotImplementedError

    def log_tail(self, k: int, side: int) -> float:
        """Return the log probability of k and of the values beyond it."""
        if k == self.support[side < 0]:
            return 0.0
        above, below = (walk := self.walk(k, side)).first_ratio()
        if above > below:
            return math.log1p(-math.exp(self.log_tail(k - side, -side)))
        return self.log_point(k) + math.log(relative_tail(walk, above / below))

    def log_at_most(self, t: int, budget: Budget) -> float:
        return self.log_tail(t, -1)

    def log_at_least(self, t: int, budget: Budget) -> float:
        return self.log_tail(t, 1)

    def opposite(self, t: int) -> tuple[Tails, Tails]:
        if self.symmetric:
            return as_distant(t, Fraction(sum(self.support), 2))
        side = 1 if t < self.mode else -1
        steps, tied = far_tail_start(self, t, side)
        far = t + side * steps
        less_likely = sorted((t - side, far + side * tied))
        return Tails(*sorted((t, far))), Tails(*less_likely)

    def counts(self, budget: Budget) -> Counts:
        least, greatest = self.support
        bits = (greatest - least + 1) * self.bits
        budget.spend(bits * STEPS_PER_BIT, bits / 64)
        return dict(enumerate(counts_from_end(self, 1), least))

    def fraction(self, region: Region, budget: Budget) -> Fraction:
        if self.symmetric and stops_at_centre(region, sum(self.support)):
            return Fraction(region.factor, 2)
        shares = [exact_share(self, t, budget) for t in set(region[:2])]
        return min(
            region.factor * sum(shares, Fraction()) / len(shares), Fraction(1)
        )

    def pvalue(self, region: Region, budget: Budget) -> PValue:
        if self.support[1] - self.support[0] > FEW_VALUES:
            return super().pvalue(region, budget)
        exact = self.fraction(region, budget)
        return pvalue_of_ratio(*exact.as_integer_ratio())

    def window(self, depth: float) -> range:
        """Return the values, less two tails below exp(-depth)."""
        centre = float(self.mean - self.mode)
        ends = (end - self.mode for end in self.support)
        offsets = bernstein_window(centre, self.variance, depth, *ends)
        return range(self.mode + offsets.start, self.mode + offsets.stop)

    def likely(self, depth: float) -> tuple[Integers, Floats]:
        """Return the values of the window, and their probabilities."""
        window, mode = self.window(depth), self.mode
        below = self.walk(mode, -1).ratios(mode - window[0]).cumprod()
        above = self.walk(mode, 1).ratios(window[-1] - mode).cumprod()
        weights = np.concatenate([below[::-1], [1.0], above])
        values = window[0] + np.arange(len(weights), dtype=np.int64)
        return values, weights / weights.sum()

    def curve(self, budget: Budget) -> Curve:
        least, greatest = self.support
        shown = range(least, greatest + 1)
        if greatest - least > MOST_PLOTTED:
            shown = self.window(TAIL_DEPTH)
        shown = shown[:: (shown.stop - shown.start) // MOST_PLOTTED + 1]
        heights = np.exp([self.log_point(k) for k in shown])
        return Curve(np.array(shown, np.int64), heights, shown.step > 1)


def smallest_margin(a: int, b: int, c: int, d: int) -> int:
    """Return the least of the two row sums and the two column sums."""
    return min(a, d) + min(b, c)


class Hypergeometric(LogConcave):
    """The top-left cell of the tables with the margins of [a b; c d]."""

    def __init__(self, a: int, b: int, c: int, d: int) -> None:
        self.cells = a, b, c, d
        self.support = a - d if a > d else 0, a + b if b < c else a + c
        self.mode = cell_mode(a, b, c, d)
        self.symmetric = a + b == c + d or a + c == b + d
        self.known: dict[int, float] = {}  # a tail starts where a search ended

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

    def log_point(self, k: int) -> float:
        if k not in self.known:
            table = slide(*self.cells, k - self.cells[0])
            self.known[k] = log_cell_probability(*table)
        return self.known[k]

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
    match rule:
        case "two-sided", "probability", False:
            observed = counts[place]
            counted = [count for count in counts if count <= observed]
        case "less", _, False:
            counted = counts[: place + 1]
        case "greater", _, False:
            counted = counts[place:]
        case _:
            listed = dict(enumerate(counts))
            return pvalue_of_ratio(*pvalue_ratio(listed, place, rule))
    return pvalue_of_ratio(sum(counted), sum(counts))


SMALL_TOTAL = 400


def two_by_two_pvalue(a: int, b: int, c: int, d: int, rule: Rule) -> PValue:
    """Return Fisher's p-value for [a b; c d], by the quickest method."""
    if a + b + c + d <= SMALL_TOTAL:
        place = a if a < d else d
        top, bottom = pascal_row(a + b), pascal_row(c + d)
        counts = list(map(mul, top[a - place :], bottom[d - place :]))
        return listed_pvalue(counts, place, rule)
    if smallest_margin(a, b, c, d) <= FEW_VALUES:
        counts = list(cell_counts(a, b, c, d).values())
        return listed_pvalue(counts, min(a, d), rule)
    null, budget = Hypergeometric(a, b, c, d), Budget()
    return null.pvalue(region_of(null, a, rule, budget), budget)
