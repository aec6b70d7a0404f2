"""One distribution, one region.

A test is a statistic and its null distribution. The course held that
distribution as a dictionary of counts, which large samples make too long to
write down. This chapter says what we need from a distribution when we
cannot list it, and turns any rule for "at least as extreme" into one
region, from which the p-value, the exact fraction and the shading of a plot
all come.

Generated from book/computing/distributions.md: edit it there.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.budget import Budget, OverBudget
from exactstats.core.null_distribution import Counts, Rule, mean, variance
from exactstats.support.basics import Floats, Numeric


class PValue(NamedTuple):
    """A p-value, its natural logarithm, and how it was computed."""

    pvalue: float
    log_pvalue: float
    method: str = "exact"
    standard_error: float = 0.0  # of a simulation
    log_bound: float | None = None  # if no draw was as extreme as the data

    @property
    def is_exact(self) -> bool:
        """Whether it came from the null distribution itself."""
        return self.method == "exact"


def pvalue_of_ratio(numerator: float, denominator: float) -> PValue:
    """Round an exact p-value, keeping its logarithm if it underflows."""
    rounded = numerator / denominator
    if rounded > 1e-300:
        return PValue(rounded, math.log(rounded))
    log_numerator = math.log(numerator) if numerator else -math.inf
    return PValue(rounded, log_numerator - math.log(denominator))


def pvalue_of_log(log_pvalue: float, method: str = "exact") -> PValue:
    """Make a p-value from a logarithm, which rounding may put above 0."""
    capped = min(float(log_pvalue), 0.0)
    return PValue(math.exp(capped), capped, method)


def log_sum(u: float, v: float) -> float:
    """Return log(e**u + e**v), without forming either exponential."""
    low, high = (u, v) if u < v else (v, u)
    return high + math.log1p(math.exp(low - high)) if low > -math.inf else high


class Tails(NamedTuple):
    """The values that are at most `low` or at least `high`."""

    low: Numeric = -math.inf
    high: Numeric = math.inf

    def hold(self, values: Numeric) -> Numeric:
        """Return 1 for each value that lies in a tail, and otherwise 0."""
        return 1 * ((values <= self.low) | (values >= self.high))


class Region(NamedTuple):
    """The values that a p-value counts, and how many times it counts them."""

    counted: Tails
    in_full: Tails
    factor: int = 1

    def halves(self, values: Numeric) -> Numeric:
        """Return 2 for a value that counts in full, and 1 for a half."""
        return self.counted.hold(values) + self.in_full.hold(values)

    def ratio(self, values: NDArray[Any], weights: NDArray[Any]) -> Any:
        """Return the p-value's numerator and denominator, not reduced."""
        parts = (weights[t.hold(values) > 0] for t in self[:2])
        halves = sum(sum(part.tolist()) for part in parts)
        whole = 2 * sum(weights.tolist())
        return min(self.factor * halves, whole), whole


EVERYTHING = Region(Tails(low=math.inf), Tails(low=math.inf))


class Curve(NamedTuple):
    """Values with their probabilities or, if continuous, their density."""

    values: NDArray[Any]
    heights: Floats
    continuous: bool = False


class Distribution:
    """The null distribution of a statistic T.

    A statistic that takes whole values is passed as an int, any other as a
    float. An algorithm that cannot finish raises OverBudget.
    """

    mean: Fraction | float
    variance: float
    support: tuple[Numeric, Numeric]
    method = "exact"
    upper_tail_only = False
    draw_work = math.inf  # the steps that one random value of T costs
    few_outcomes: int | None = None  # how many, if not above about 10**14

    def log_at_most(self, t: Numeric, budget: Budget) -> float:
        """Return log P(T <= t), where least <= t < greatest."""
        raise OverBudget

    def log_at_least(self, t: Numeric, budget: Budget) -> float:
        """Return log P(T >= t), where least < t <= greatest."""
        raise OverBudget

    def counts(self, budget: Budget) -> Counts:
        """Return the number of outcomes that give each value."""
        raise OverBudget

    def opposite(self, t: int) -> tuple[Tails, Tails]:
        """Return the values no likelier than t, and those less likely."""
        raise NotImplementedError

    def asymptotic(self) -> "Distribution | None":
        """Return the large-sample distribution, if it is not the normal."""
        return None

    def approximation(self, t: Numeric) -> "Distribution | None":
        """Return an approximation that is known to be good at t, if any."""
        return None

    def draw(self, count: int, rng: np.random.Generator) -> NDArray[Any]:
        """Return independent random values of T."""
        raise NotImplementedError

    def log_probability(self, tails: Tails, budget: Budget) -> float:
        """Return the log probability of a pair of tails."""
        (low, high), (least, greatest) = tails, self.support
        meet = low + isinstance(low, int) >= high
        if meet or low >= greatest or high <= least:
            return 0.0
        below = above = -math.inf
        if low >= least and low > -math.inf:
            tail = partial(self.log_at_most, low, budget)
            below = self.recalled(("at most", low), tail)
        if high <= greatest and high < math.inf:
            tail = partial(self.log_at_least, high, budget)
            above = self.recalled(("at least", high), tail)
        return min(log_sum(below, above), 0.0)

    def recalled(self, key: object, find: Callable[[], Any]) -> Any:
        """Find something about this distribution, but only the first time."""
        known = vars(self).setdefault("_known", {})
        if key not in known:
            known[key] = find()
        return known[key]

    def pvalue(self, region: Region, budget: Budget) -> PValue:
        """Return the p-value that counts a region."""
        log_p = self.log_probability(region.counted, budget)
        if region.in_full != region.counted:
            in_full = self.log_probability(region.in_full, budget)
            log_p = log_sum(log_p, in_full) - math.log(2)
        log_p = min(log_p + math.log(region.factor), 0.0)
        if halves := 2 * (self.few_outcomes or 0):
            return pvalue_of_ratio(round(math.exp(log_p) * halves), halves)
        return pvalue_of_log(log_p, self.method)

    def fraction(self, region: Region, budget: Budget) -> Fraction:
        """Return the same p-value as an exact fraction."""
        return Fraction(*region.ratio(*as_arrays(self.counts(budget))))

    def curve(self, budget: Budget) -> Curve:
        """Return what a plot shows of the distribution."""
        return Counted(self.counts(budget)).curve(budget)


def as_arrays(counts: Counts) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the values in increasing order, and their counts."""
    values = sorted(counts)
    return np.array(values), np.array([counts[v] for v in values], object)


class Counted(Distribution):
    """A distribution that is listed in full."""

    def __init__(self, counts: Counts) -> None:
        self.listed = counts
        self.values, self.weights = as_arrays(counts)
        self.support = self.values.item(0), self.values.item(-1)

    @cached_property
    def mean(self) -> Fraction | float:  # type: ignore[override]
        return mean(self.listed)

    @cached_property
    def variance(self) -> float:  # type: ignore[override]
        return float(variance(self.listed))

    def counts(self, budget: Budget) -> Counts:
        return self.listed

    def log_probability(self, tails: Tails, budget: Budget) -> float:
        return self.pvalue(Region(tails, tails), budget).log_pvalue

    def pvalue(self, region: Region, budget: Budget) -> PValue:
        return pvalue_of_ratio(*region.ratio(self.values, self.weights))

    def curve(self, budget: Budget) -> Curve:
        shares = self.weights / self.weights.sum()
        return Curve(self.values, shares.astype(float))


def one_tail(t: Numeric, upwards: bool) -> tuple[Tails, Tails]:
    """Return the values from t outwards, with t and without it."""
    side = 1 if upwards else -1
    whole = isinstance(t, int)
    past = t + side if whole else math.nextafter(t, side * math.inf)
    if upwards:
        return Tails(high=t), Tails(high=past)
    return Tails(low=t), Tails(low=past)


def as_distant(t: Numeric, centre: Fraction | float) -> tuple[Tails, Tails]:
    """Return the values as far from the centre as t, and those farther."""
    if not isinstance(t, int):
        low, high = sorted((t, float(2 * centre - t)))
        past = math.nextafter(low, -math.inf), math.nextafter(high, math.inf)
        return Tails(low, high), Tails(*past)
    left, right = sorted((Fraction(t), 2 * Fraction(centre) - t))
    farther = Tails(math.ceil(left) - 1, math.floor(right) + 1)
    return Tails(math.floor(left), math.ceil(right)), farther


def candidate_regions(
    null: Distribution, observed: Numeric, rule: Rule
) -> Iterator[Region]:
    """Yield the regions that a rule may count, the likelier choice first."""

    def region(both: tuple[Tails, Tails], factor: int = 1) -> Region:
        return Region(both[0], both[rule.mid_p], factor)

    if null.support[0] == null.support[1]:
        yield EVERYTHING
    elif null.upper_tail_only or rule.alternative != "two-sided":
        upwards = null.upper_tail_only or rule.alternative == "greater"
        yield region(one_tail(observed, upwards))
    elif rule.two_sided == "probability":
        yield region(null.opposite(observed))
    elif rule.two_sided == "distance":
        yield region(as_distant(observed, null.mean))
    else:
        upwards = observed > null.mean
        yield region(one_tail(observed, upwards), factor=2)
        yield region(one_tail(observed, not upwards), factor=2)


def pvalue_of(
    null: Distribution, observed: Numeric, rule: Rule, budget: Budget
) -> PValue:
    """Return the p-value of an observed value under a rule."""
    for region in candidate_regions(null, observed, rule):
        if (p := null.pvalue(region, budget)).pvalue < 1:
            break
    return p


def region_of(
    null: Distribution, observed: Numeric, rule: Rule, budget: Budget
) -> Region:
    """Return the values that this p-value counts."""
    first, *others = candidate_regions(null, observed, rule)
    if others and null.pvalue(first, budget).pvalue == 1:
        return min(first, *others, key=lambda r: null.pvalue(r, budget).pvalue)
    return first
