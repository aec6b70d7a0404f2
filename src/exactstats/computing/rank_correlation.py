"""The distributions of rank correlation.

This chapter makes null distributions for Spearman's sum of products and for
Kendall's statistic, which also serves Jonckheere's test. Each is exact by
one of the last two chapters where that is affordable, approximated where we
measure the approximation to be good, and otherwise simulated.

Generated from book/computing/rank_correlation.md: edit it there.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from exactstats.computing.approximations import Normal
from exactstats.computing.arrays import tie_runs, whole_type
from exactstats.computing.budget import Budget
from exactstats.computing.distributions import (
    Counted,
    Distribution,
    PValue,
    Region,
)
from exactstats.computing.inversion_counts import (
    inversion_counts,
    inversions,
    log_few_inversions,
    untied_pairs,
)
from exactstats.computing.pairings import forecast, pairing_counts
from exactstats.computing.state_recurrence import (
    SHUFFLE_WORK,
    TableStatistic,
    rank_scores,
)
from exactstats.computing.tails import rank_sum_null
from exactstats.core.null_distribution import Counts
from exactstats.ranks.normal import log_normal_tail
from exactstats.support.basics import Integers, Numeric


class SkewedNormal(Normal):
    """The normal approximation, corrected for skewness by a cube root."""

    method = "wilson-hilferty"
    skewness = 0.0

    def score(self, t: Numeric) -> float:
        """Return the standard normal score that has the same tails as t."""
        z = float(t - self.mean) / math.sqrt(self.variance)
        c = math.cbrt(1 + self.skewness * z / 2)
        return 3 * z / (c * c + c + 1) + self.skewness / 6

    def log_at_most(self, t: Numeric, budget: Budget) -> float:
        return log_normal_tail(-self.score(t))

    def log_at_least(self, t: Numeric, budget: Budget) -> float:
        return log_normal_tail(self.score(t))


LEAST_EFFECTIVE_PAIRS = 200


class Association(TableStatistic):
    """A statistic of two variables, given the sizes of their tie groups."""

    greatest: float  # the coefficient is (T - mean) / greatest
    gain: Callable[..., Numeric]
    listed: Counted | None = None

    def __init__(
        self, x_ties: Integers, y_ties: Integers, subject_work: float
    ) -> None:
        self.n, self.support = int(x_ties.sum()), (-math.inf, math.inf)
        self.scores = rank_scores(x_ties), rank_scores(y_ties)
        super().__init__(x_ties, y_ties, self.n * subject_work)

    def tally(self, dtype: type, budget: Budget) -> Counts:
        """Count the pairings by their statistic."""
        side = int(np.argmin([np.log1p(ties).sum() for ties in self.margins]))
        groups, levels = self.margins[1 - side], self.margins[side]
        span = 2 * math.sqrt(self.variance * self.n)
        budget.require(forecast(groups, levels, span, dtype))
        gain = partial(self.gain, side)
        return pairing_counts(groups, levels, gain, dtype, budget)

    def pvalue(self, region: Region, budget: Budget) -> PValue:
        self.listed = self.listed or Counted(self.tally(float, budget))
        return self.listed.pvalue(region, budget)

    def counts(self, budget: Budget) -> Counts:
        if self.listed and self.listed.weights.sum() <= 2**53:
            return self.listed.counts(budget)
        return self.tally(object, budget)

    def approximation(self, t: Numeric) -> Distribution | None:
        (x, y), curve = self.scores, SkewedNormal(self.mean, self.variance)
        curve.skewness = x.skewness * y.skewness / math.sqrt(self.n)
        effective_size = self.n / (x.kurtosis * y.kurtosis)
        return curve if effective_size >= LEAST_EFFECTIVE_PAIRS else None


class Spearman(Association):
    """The distribution of the sum of the products of the whole scores."""

    def __init__(self, x_ties: Integers, y_ties: Integers) -> None:
        super().__init__(x_ties, y_ties, SHUFFLE_WORK)
        x, y = self.scores
        self.mean = self.n * x.mean * y.mean
        self.variance = float(x.spread * y.spread / max(self.n - 1, 1))
        self.greatest = math.sqrt(float(x.spread) * float(y.spread))
        whole = whole_type(self.mean + self.greatest)
        self.x_scores: Numeric = x.values.astype(whole)

    def of_tables(self, tables: Integers) -> Numeric:
        return self.x_scores @ (self.scores[1].values @ tables)

    def of_lists(self, lists: Integers) -> Numeric:
        x_scores = self.x_scores.repeat(self.margins[0].astype(np.intp))
        return self.scores[1].values[lists] @ x_scores

    def gain(
        self, side: int, group: int, used: Integers, move: Integers
    ) -> Numeric:
        score = self.scores[1 - side].values[group]
        return score * (move @ self.scores[side].values)


def concordance(tables: Numeric) -> Numeric:
    """Return Kendall's S for tables stacked along the last axis."""
    above = tables.cumsum(axis=0) - tables
    through = above.cumsum(axis=1)
    left, right = through - above, through[:, -1:] - through
    return (tables * (left - right)).sum(axis=(0, 1))


def concordance_of_lists(
    lists: Integers, x_ties: Integers, y_ties: Integers
) -> Numeric:
    """Return Kendall's S for each row of levels of y, in the order of x."""
    x = np.arange(len(x_ties), dtype=np.int64).repeat(x_ties.astype(np.intp))
    cells = np.sort(len(y_ties) * x + lists)
    tied_in_both = (tie_runs(cells)[1] - 1).sum(axis=1) // 2
    untied = untied_pairs(x_ties) + untied_pairs(y_ties) + tied_in_both
    untied -= math.comb(len(x), 2)
    return untied - 2 * inversions(cells - len(y_ties) * x)


def kendall_variance(null: Association) -> float:
    """Return the variance of S over all pairings."""
    pairs, triples = 1, 1
    for ties, scores in zip(null.margins, null.scores):
        untied = 2 * untied_pairs(ties)
        pairs *= untied
        triples *= int(3 * scores.step**2 * scores.spread) - 3 * untied
    n = max(null.n, 2)  # with fewer subjects, the numerators are 0
    return (pairs / 2 + triples / (9 * max(n - 2, 1))) / (n * (n - 1))


BIT_WORK = 12  # steps for each subject and each bit, to count inversions


class Kendall(Association):
    """The distribution of concordant less discordant pairs."""

    def __init__(self, x_ties: Integers, y_ties: Integers) -> None:
        subject_work = 2 * SHUFFLE_WORK + BIT_WORK * len(y_ties).bit_length()
        super().__init__(x_ties, y_ties, subject_work)
        self.mean, self.variance = 0, kendall_variance(self)
        self.coarser, finer = sorted(self.margins, key=len)
        self.has_product = len(finer) == self.n
        self.pairs = untied_pairs(self.coarser)
        self.greatest = math.sqrt(float(self.pairs) * untied_pairs(finer))
        if self.n <= 16:  # so that a p-value is rounded to its fraction
            self.few_outcomes = math.factorial(self.n)

    def of_tables(self, tables: Integers) -> Numeric:
        return concordance(tables.astype(whole_type(self.n**2), copy=False))

    def of_lists(self, lists: Integers) -> Numeric:
        return concordance_of_lists(lists, *self.margins)

    def gain(
        self, side: int, group: int, used: Integers, move: Integers
    ) -> Numeric:
        through = move.cumsum()
        return used @ ((through[-1] - through) - (through - move))

    def pvalue(self, region: Region, budget: Budget) -> PValue:
        if not self.has_product:
            return super().pvalue(region, budget)
        return Distribution.pvalue(
            self, region, budget
        )  # from the tails below

    def counts(self, budget: Budget) -> Counts:
        if not self.has_product:
            return super().counts(budget)
        counts = inversion_counts(self.coarser, budget)
        return {self.pairs - 2 * i: count for i, count in counts.items()}

    def log_at_most(self, t: Numeric, budget: Budget) -> float:
        return self.log_at_least(-t, budget)

    def log_at_least(self, t: Numeric, budget: Budget) -> float:
        return log_few_inversions(self.coarser, (self.pairs - t) // 2, budget)


def equivalent_test(null: Association, t: int) -> tuple[Distribution, int]:
    """Restate a distribution and its value as 2U, if there are two samples."""
    side = int(len(null.margins[1]) < len(null.margins[0]))
    samples, ties = null.margins[side], null.margins[1 - side]
    if len(samples) > 2:
        return null, t
    if len(samples) == 1:
        return rank_sum_null(samples, 0), 0
    n, m = samples.tolist()
    step = null.scores[1 - side].step if isinstance(null, Spearman) else 1
    return rank_sum_null(ties, m), m * n + round(step * (t - null.mean))
