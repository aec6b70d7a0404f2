"""The Brunner–Munzel function.

This appendix writes the public function brunner_munzel. By default it
refers the statistic to its permutation distribution, and to Student's t
distribution only where that has been measured to be safe or is the more
cautious. The classical test, which uses t throughout, is available on
request.

Generated from book/interface/brunner_munzel.md: edit it there.
"""

import math
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from exactstats.computing.approximations import Normal
from exactstats.computing.arrays import sort_and_merge, tie_runs
from exactstats.computing.binomial import binomial_significance
from exactstats.computing.budget import Budget
from exactstats.computing.confidence import sided_interval
from exactstats.computing.distributions import pvalue_of
from exactstats.computing.roots import root_between
from exactstats.computing.significance import (
    Method,
    Procedure,
    Significance,
    attempt,
    significance,
)
from exactstats.computing.student import (
    Student,
    degrees_of_freedom,
    discounted,
    log_divisions,
    log_t_tail,
    safety_of_t,
)
from exactstats.computing.studentized import StudentizedRanks
from exactstats.computing.superiority import Superiority
from exactstats.core.null_distribution import Alternative, Rule
from exactstats.interface.batches import Batch, Columns, result_or_batch
from exactstats.interface.blocks import ByBlocks, row_by_row
from exactstats.interface.effects import EffectResult
from exactstats.interface.findings import TwoSampleResult
from exactstats.interface.options import (
    MethodName,
    NanPolicy,
    Seed,
    as_procedure,
    as_rule,
)
from exactstats.interface.rank_sum import (
    groups_of,
    score_interval,
    superiority_in_words,
)
from exactstats.interface.reading_samples import SamplesLike, as_samples
from exactstats.interface.results import Axis, outline_from
from exactstats.interface.samples import Samples
from exactstats.interface.signatures import on_samples
from exactstats.support.basics import Integers, Numbers, Numeric
from exactstats.support.interval import Interval
from exactstats.support.plots import Outline, draw_null
from exactstats.support.reports import format_number, listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def t_statistic(found: Superiority) -> Numeric:
    """Return T, which for separated samples is mn or its negative."""
    least_error = 1 / (2 * found.m * found.n)
    error = np.maximum(np.sqrt(found.variance), least_error)
    return (found.estimate - 0.5) / error


def student_of(found: Superiority, skewness: float = 0) -> Student:
    """Return the t distribution that approximates that of the statistic."""
    freedom = float(degrees_of_freedom(found))
    return Student(freedom, found.m, found.n, skewness)


def separation_bound(
    found: Superiority, rule: Rule
) -> tuple[float, Significance]:
    """Test samples that are separated or all equal, without permuting."""
    if found.estimate == 0.5:
        return 0.0, binomial_significance(0, 0, rule)
    k = min(found.m, found.n)
    test = binomial_significance(k * int(found.estimate), k, rule)
    statistic = math.copysign(math.sqrt(k), found.estimate - 0.5)
    return statistic, test._replace(p=test.p._replace(method="bound"))


def t_limits(found: Superiority, tail: float) -> tuple[float, float]:
    """Return the classical limits, each wrong with probability `tail`."""
    estimate, student = float(found.estimate), student_of(found)
    log_tail = math.log(tail := max(tail, 1e-80))
    if found.variance == 0:
        shrink = tail ** (1 / min(found.m, found.n))
        return estimate * shrink, 1 - (1 - estimate) * shrink
    if log_tail < student.log_floor:
        return 0.0, 1.0

    def excess(u: float) -> float:
        return float(log_t_tail(math.sinh(u), student.freedom)) - log_tail

    quantile = math.sinh(root_between(excess, 0, 200)) if tail < 0.5 else 0
    reach = quantile * math.sqrt(found.variance)
    return max(estimate - reach, 0.0), min(estimate + reach, 1.0)


def t_interval(found: Superiority, rule: Rule, alpha: Fraction) -> Interval:
    """Return the values that the classical test does not reject."""
    limits = partial(t_limits, found)
    method = "t" if found.variance else "binomial"
    ends = sided_interval(limits, (0.0, 1.0), rule.alternative, alpha, method)
    return replace(ends, low_closed=ends.low == 0, high_closed=ends.high == 1)


def gathered(outline: Outline) -> Outline:
    """Move the far outliers of a listed distribution in to the edges."""
    edge = math.ceil(max(6, 1.2 * abs(outline.observed)))
    if outline.continuous or abs(outline.values).max() <= edge:
        return outline
    values = outline.values.clip(-edge, edge)
    kept, probabilities = sort_and_merge(values, outline.probabilities)
    return outline._replace(
        values=values[kept],
        probabilities=probabilities,
        counted=outline.counted[kept],
        xlabel=f"T (values beyond ±{edge} are drawn there)",
    )


NOTES = {
    "t": "with small samples or rare values, p can be far too small",
    "floored t": "the t approximation fails so far out, and p is the least "
    "that samples of these sizes allow",
    "bound": "the samples do not overlap, so the variance cannot be "
    "estimated; p is the greatest chance of that when the superiority is 1/2",
}


class BrunnerMunzelResult(TwoSampleResult, EffectResult):
    """The result of `brunner_munzel`.

    Its statistic is positive when x tends to lie above y; SciPy's has the
    other sign. Its estimate and interval are for the superiority.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.brunner_munzel([3, 5, 8, 9, 12], [1, 2, 4, 6, 7, 10])
    >>> result.superiority, result.sizes
    (0.7, (5, 6))
    """

    _found: Superiority
    _classical: bool

    title = "Brunner–Munzel test"
    _columns = (
        "simulation_error",
        "superiority",
        "degrees_of_freedom",
        "m",
        "n",
    )
    _estimated = "superiority"
    _no_effect = 0.5

    @property
    def superiority(self) -> float:
        """U / mn, the estimate of P(x > y) + P(x = y) / 2."""
        return float(self._found.estimate)

    @property
    def standard_error(self) -> float:
        """That of the superiority; 0 if the samples do not overlap."""
        return math.sqrt(self._found.variance)

    @property
    def simulation_error(self) -> float:
        """The standard error of a Monte Carlo p-value; otherwise 0."""
        return self._test.p.standard_error

    @property
    def degrees_of_freedom(self) -> float:
        """Those of the t approximation, whether or not it was used."""
        return float(degrees_of_freedom(self._found))

    @property
    def sizes(self) -> tuple[int, int]:
        """The numbers of subjects in x and in y."""
        return self.m, self.n

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the two samples."""
        return self._samples.names

    def _limits(self, alpha: Fraction) -> Interval:
        if self._classical:
            return t_interval(self._found, self.rule, alpha)
        return score_interval(self._found, self._test, alpha)

    def _facts(self) -> dict[str, str]:
        x, y = self.names
        statistic = format_number(self.statistic)
        if self.method in ("t", "floored t"):
            freedom = self.degrees_of_freedom
            statistic += f" on {freedom:.1f} degrees of freedom"
        facts = {
            "samples": listed(self._described()),
            "superiority": f"{format_number(self.superiority)}, the chance "
            f"that {x} exceeds {y} (ties count half)",
            "statistic": statistic,
        }
        if self.method in NOTES and (self._classical or self.method != "t"):
            facts["note"] = NOTES[self.method]
        return facts

    def _how(self) -> str:
        return super()._how().replace("standard error", "simulation error")

    def _finding(self) -> str:
        words = superiority_in_words(self.names, self._effect())
        return f"{self._comparing()}, {words}"

    def _why_null_is_kept(self) -> str:
        return (
            "in small samples the test can reject too often if the "
            "populations differ in shape, which the interval allows for"
        )

    def _axis(self) -> Axis:
        if self.method != "bound":
            return Axis("T")
        root = math.sqrt(min(self.sizes))
        return Axis("T", 2 / root, -root)

    def _draw(self, ax: "Axes") -> None:
        outline = outline_from(self._test, self._axis())
        draw_null(outline if self._classical else gathered(outline), ax)


@lru_cache(maxsize=4)
def remembered(
    sizes: bytes, m: int, n: int, method: Method
) -> StudentizedRanks:
    """Return the one distribution for these tie groups and this method."""
    return StudentizedRanks(np.frombuffer(sizes, np.int64), m, n)


def by_permuting(
    x: Integers, y: Integers, how: Procedure, safe: Student | None
) -> Significance:
    """Test T, given each sample's counts and any safe approximation."""
    m, n = int(x.sum()), int(y.sum())
    null = remembered((x + y).astype(np.int64).tobytes(), m, n, how.method)
    t = null.of_tables((x if m <= n else y)[np.newaxis]).item()
    if safe is None:
        return significance(null, t, how)
    listed = attempt(null, t, Procedure(how.rule, Method(exact=True)))
    return listed or significance(safe, t, how)


def is_too_narrow(test: Significance) -> bool:
    """Say whether a permutation tail is far thinner than its own limit."""
    limit = pvalue_of(Normal(0, 1), test.observed, test.rule, Budget())
    return test.p.log_pvalue < limit.log_pvalue - math.log(2)


MANY_LEVELS = 8


def check_variances(m: int, n: int) -> None:
    """Refuse a sample that has no variance."""
    if min(m, n) < 2:
        raise ValueError(
            "the Brunner–Munzel test estimates a variance from each sample, "
            f"so each needs at least two values, not {m} and {n}; "
            "rank_sum accepts a single value"
        )


def brunner_munzel_row(row: Samples, how: Procedure) -> BrunnerMunzelResult:
    """Test one pair of samples."""
    (m, n), (sizes, x_counts) = row.sizes, groups_of(row)
    check_variances(m, n)
    found = Superiority.of(x_counts, sizes - x_counts, m, n)
    t, classical = float(t_statistic(found)), how.method.asymptotic
    safe, skewness = False, 0.0
    if how.method.approximate:
        safe, skewness = safety_of_t(sizes, m, n, t)
    student = student_of(found, skewness)
    if classical and found.variance == 0:
        t, test = separation_bound(found, how.rule)
    elif classical or (safe and len(sizes) >= MANY_LEVELS):
        test = significance(student, t, Procedure(how.rule))
    else:
        close = student if safe else None
        test = by_permuting(x_counts, sizes - x_counts, how, close)
        t = test.observed
        if how.method.approximate and is_too_narrow(test):
            test = significance(student, t, how)
    return BrunnerMunzelResult(t, test, row, found, classical)


def padded_tie_groups(x: Numbers, y: Numbers) -> tuple[Integers, Integers]:
    """Return the tie groups of every row, padded with empty groups."""
    pooled = np.concatenate((x, y), axis=-1)
    from_x = pooled.argsort(axis=1) < x.shape[1]
    starts, sizes = tie_runs(np.sort(pooled, axis=1))
    slots = starts + pooled.shape[1] * np.arange(len(pooled))[:, np.newaxis]
    x_counts = np.bincount(slots[from_x].astype(np.intp), minlength=slots.size)
    is_first = starts == np.arange(pooled.shape[1])
    return sizes * is_first, x_counts.astype(np.int64).reshape(pooled.shape)


def t_columns(
    found: Superiority, rule: Rule, skewness: Numeric
) -> dict[str, Numbers]:
    """Refer every row's statistic to Student's distribution."""
    t, freedom = t_statistic(found), degrees_of_freedom(found)
    outwards = {"greater": t, "less": -t}.get(rule.alternative, abs(t))
    tail = log_t_tail(discounted(outwards, skewness), freedom)
    floor = -log_divisions(found.m, found.n)
    sides = 2 if rule.alternative == "two-sided" else 1
    log_pvalue = np.minimum(math.log(sides) + np.maximum(tail, floor), 0)
    return {
        "statistic": t,
        "pvalue": np.exp(log_pvalue),
        "log_pvalue": log_pvalue,
        "method": np.where(tail <= floor, "floored t", "t").astype("U11"),
        "standard_error": np.sqrt(found.variance),
        "simulation_error": np.zeros(len(t)),
        "superiority": found.estimate,
        "degrees_of_freedom": freedom,
    }


def brunner_munzel_columns(how: Procedure, x: Numbers, y: Numbers) -> Columns:
    """Test each row of x against that of y."""
    m, n = x.shape[1], y.shape[1]
    check_variances(m, n)
    sizes, x_counts = padded_tie_groups(x, y)
    found = Superiority.of(x_counts, sizes - x_counts, m, n)
    by_t, skewness = (found.variance > 0) & how.method.asymptotic, 0.0
    if how.method.approximate:
        safe, skewness = safety_of_t(sizes, m, n, t_statistic(found))
        by_t = safe & (np.count_nonzero(sizes, axis=1) >= MANY_LEVELS)
    columns = t_columns(found, how.rule, skewness)
    if not by_t.all():
        test = partial(brunner_munzel_row, how=how)
        keys = np.full(np.count_nonzero(~by_t), -1)
        rest = row_by_row(x[~by_t], y[~by_t], test, keys, ["simulation_error"])
        for name, column in rest.items():
            columns[name][~by_t] = column
    return {**columns, "m": m, "n": n}


@on_samples
def brunner_munzel(
    x: SamplesLike,
    y: SamplesLike | None = None,
    alternative: Alternative = "two-sided",
    *,
    method: Literal[MethodName, "t"] = "auto",
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
    axis: int | None = None,
) -> BrunnerMunzelResult | Batch[BrunnerMunzelResult]:
    """Test whether x is as likely to lie above y as below it.

    Unlike `rank_sum`, this allows the populations to differ in spread and
    shape under the null hypothesis. The permutation test is exact when they
    are identical. Otherwise it approaches its level as the samples grow, and
    can exceed it in very small ones; the interval is the more cautious.

    Parameters
    ----------
    x, y : array_like
        Independent samples of at least two values each, as for `rank_sum`.
    alternative : {"two-sided", "less", "greater"}
        "greater" means that x tends to lie above y. The two-sided p-value
        doubles the smaller tail.
    method : {"auto", "exact", "monte-carlo", "t"}
        "auto" uses the permutation distribution, or Student's where that is
        known to be close or where lopsided data make the other far too narrow.
        "t" is the classical test and interval, which can be far off with
        small samples or rare values.
    rng, nan_policy, axis
        The shared options; see `Result`.

    Returns
    -------
    BrunnerMunzelResult or Batch

    Notes
    -----
    Samples that do not overlap have an estimated variance of zero. They count
    as the most extreme, with the statistic mn or its negative. Under
    ``method="t"`` they get the method "bound": with k values in the smaller
    sample, the one-sided p-value is 2**-k and the statistic is sqrt(k).

    A tail of Student's distribution is never reported below
    1 / comb(m + n, m). When it has been raised to that, the method is
    "floored t".

    Examples
    --------
    >>> import exactstats as es
    >>> es.brunner_munzel([1, 2, 3], [4, 5, 6]).pvalue
    0.1
    >>> x = [3, 3, 4, 3, 1, 2, 3, 1, 1, 5, 4]
    >>> y = [1, 2, 1, 1, 1, 1, 1, 1, 1, 1, 2, 4, 1, 1]
    >>> result = es.brunner_munzel(x, y, method="t")
    >>> print(round(result.pvalue, 6), result.confidence_interval())
    0.005786 (0.5952, 0.9827)
    """
    samples = as_samples(x, y, nan_policy, axis)
    how = as_procedure(as_rule(alternative), method, rng, limit="t")
    blocks = ByBlocks(brunner_munzel_columns)
    return result_or_batch(samples, brunner_munzel_row, how, blocks)
