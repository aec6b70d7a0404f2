"""The rank-sum function.

This appendix joins the exact distribution and the intervals of the
computing chapters in the public functions `rank_sum` and `rank_sum_bounds`.

Generated from book/interface/rank_sum.md: edit it there.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, partial
from typing import ClassVar, cast

from exactstats.computing.confidence import admitting, sided_interval
from exactstats.computing.shift_intervals import (
    ShiftProblem,
    listed_interval,
    two_samples,
    untied_limit,
    untied_rank_sum,
)
from exactstats.computing.significance import (
    EXACT,
    Procedure,
    Significance,
    significance,
)
from exactstats.computing.superiority import Superiority, superiority_limits
from exactstats.computing.tails import rank_sum_null
from exactstats.computing.tied_rows import rank_sum_rows
from exactstats.core.null_distribution import Alternative, Rule
from exactstats.interface.batches import Batch, Columns, result_or_batch
from exactstats.interface.blocks import ByBlocks
from exactstats.interface.effects import SUMMARY_ALPHA, disagreement
from exactstats.interface.findings import TwoSampleResult
from exactstats.interface.options import (
    NanPolicy,
    NormalMethod,
    Seed,
    TailRule,
    as_level,
    as_size,
    score_procedure,
)
from exactstats.interface.reading_samples import SamplesLike, as_samples
from exactstats.interface.results import Axis
from exactstats.interface.samples import Samples, tally
from exactstats.interface.shifts import ShiftResult
from exactstats.interface.signatures import on_samples
from exactstats.ranks.statistic import doubled_u, tie_groups, w_from_u
from exactstats.support.basics import Integers, Level, Numbers, TooLargeError
from exactstats.support.interval import Interval, format_effect
from exactstats.support.reports import format_number, listed

MOST_SUBJECTS = 2 * 10**9


def groups_of(samples: Samples) -> tuple[Integers, Integers]:
    """Return the sizes of the tie groups, and the first sample's counts."""
    if samples.weights is None:
        return tie_groups(*samples.records)
    if sum(samples.sizes) > MOST_SUBJECTS:
        raise TooLargeError(
            f"the weights add up to more than {MOST_SUBJECTS:,}; they must "
            "be numbers of subjects, and trend_test takes a table of counts"
        )
    x_counts, y_counts = samples.tie_table()[1]
    return x_counts + y_counts, x_counts


def score_interval(
    found: Superiority, test: Significance, alpha: Fraction
) -> Interval:
    """Return the interval for the superiority that goes with a test."""
    limits = partial(superiority_limits, found)
    side = test.rule.alternative
    interval = sided_interval(limits, (0.0, 1.0), side, alpha, "score")
    return admitting(interval, 0.5, test, alpha)


def superiority_in_words(names: Sequence[str], effect: str) -> str:
    """Write the clause of a summary that reports the superiority."""
    x, y = names
    return (
        f"the probability that {x} exceeds {y}, counting ties as half, was "
        f"{effect}"
    )


SHORT_SCALE = 1 / 12  # the chance that two observations are tied


class RankSumResult(ShiftResult, TwoSampleResult):
    """The result of `rank_sum`. Its statistic is the U of x.

    Its `estimate` is Hodges and Lehmann's `shift`.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.rank_sum([4, 9, 7], [1, 3, 5, 2])
    >>> result.statistic, result.w, result.shift
    (11.0, 17.0, 4.0)
    """

    title = "Wilcoxon rank-sum test"
    _columns: ClassVar[tuple[str, ...]] = "m", "n", "w", "z", "superiority"

    @property
    def w(self) -> float:
        """The smaller sample's rank sum; that of x if the sizes are equal."""
        return w_from_u(self.statistic, self.m, self.n)

    @property
    def superiority(self) -> float:
        """U / mn, which estimates P(x > y) + P(x = y) / 2."""
        return self.statistic / (self.m * self.n)

    def superiority_interval(self, confidence_level: Level = 0.95) -> Interval:
        """Return a score interval for P(x > y) + P(x = y) / 2.

        It is approximate, and errs on the wide side in small samples. It
        allows ties, unequal sizes and unequal spreads. It holds the estimate,
        and holds 1/2 if the test does not reject. It can also hold 1/2 when
        the test does, since different populations can have that superiority.
        """
        alpha = 1 - as_level("confidence_level", confidence_level)
        sizes, x_counts = self._groups
        found = Superiority.of(x_counts, sizes - x_counts, self.m, self.n)
        found = found._replace(estimate=self.superiority)
        return score_interval(found, self._test, alpha)

    @cached_property
    def _groups(self) -> tuple[Integers, Integers]:
        return groups_of(self._samples)

    @cached_property
    def _problem(self) -> ShiftProblem:
        weights = self._samples.weights or (None, None)
        x, y = map(tally, self._samples.records, weights)
        return two_samples(x, y, self._samples.scale.step)

    def _search(self, how: Procedure, alpha: Fraction) -> Interval:
        x, y = self._samples.records
        plain = self._samples.weights is None and not self._samples.scale.unit
        found = listed_interval(x, y, how, alpha) if plain else None
        return found or super()._search(how, alpha)

    @property
    def _on_short_scale(self) -> bool:
        sizes, total = self._groups[0], self.m + self.n
        tied = float(sizes @ (sizes - 1.0)) / (total * (total - 1.0))
        return self._samples.scale.unit == "categories" or tied >= SHORT_SCALE

    def _comparison(self, verb: str) -> str:
        x, y = self._names
        return f"{x} {verb} above {y} in {self.superiority:.1%} of pairs"

    def _facts(self) -> dict[str, str]:
        u, w = format_number(self.statistic), format_number(self.w)
        return {
            "alternative": self._tendency(),
            "samples": listed(self._described()),
            "statistic": f"U = {u}, W = {w}, z = {self.z:.3f}",
            "superiority": f"{self._comparison('is')} (a tie counts half)",
        }

    def _finding(self) -> str:
        if self._on_short_scale:
            interval = self.superiority_interval()
            effect = format_effect(self.superiority, interval, 0.5)
            words = superiority_in_words(self._names, effect)
            return f"{self._comparing()}, {words}"
        return (
            f"{self._comparing()}, {self._shift_in_words()}; counting ties "
            f"as half, {self._comparison('was')}"
        )

    def _caution(self) -> str:
        if self._on_short_scale and self._test.rejects(SUMMARY_ALPHA):
            reason = "it allows the populations to differ in shape"
            return disagreement(self.superiority_interval(), 0.5, reason)
        return super()._caution()

    def _axis(self) -> Axis:
        return Axis(f"U of {self._samples.names[0]}", 0.5)


def rank_sum_row(row: Samples, how: Procedure) -> RankSumResult:
    """Test one pair of samples."""
    sizes, x_counts = groups_of(row)
    doubled = doubled_u(sizes, x_counts)
    test = significance(rank_sum_null(sizes, row.sizes[0]), doubled, how)
    return RankSumResult(doubled / 2, test, row, how)


def rank_sum_columns(how: Procedure, x: Numbers, y: Numbers) -> Columns:
    """Test each row of x against that of y."""
    m, n = x.shape[1], y.shape[1]
    found = rank_sum_rows(x, y, how)
    u = found["statistic"]
    w = w_from_u(cast(float, u), m, n)
    return found | {"m": m, "n": n, "w": w, "superiority": u / (m * n)}


@on_samples
def rank_sum(
    x: SamplesLike,
    y: SamplesLike | None = None,
    alternative: Alternative = "two-sided",
    *,
    two_sided: TailRule = "central",
    mid_p: bool = False,
    method: NormalMethod = "auto",
    continuity: bool = False,
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
    axis: int | None = None,
) -> RankSumResult | Batch[RankSumResult]:
    """Compare two independent samples by Wilcoxon's rank-sum test.

    This is also the Mann–Whitney U test. It is exact, with or without ties.

    Parameters
    ----------
    x, y : array_like
        Numbers, dates, durations or ordered categories. Infinite values
        rank as extremes. The result of `groups`, or a dictionary of two
        named samples, stands for both.
    alternative : {"two-sided", "less", "greater"}
        "greater" means that x tends to be above y.
    two_sided, mid_p, method, continuity, rng, nan_policy, axis
        The shared options; see `Result`.

    Returns
    -------
    RankSumResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> term = [0.80, 0.83, 1.89, 1.04, 1.45, 1.38, 1.91, 1.64, 0.73, 1.46]
    >>> earlier = [1.15, 0.88, 0.90, 0.74, 1.21]
    >>> result = es.rank_sum(term, earlier)
    >>> print(result.fraction, result.shift, result.confidence_interval())
    764/3003 0.305 [-0.15, 0.76]
    """
    samples = as_samples(x, y, nan_policy, axis)
    how = score_procedure(
        alternative, two_sided, mid_p, method, rng, continuity
    )
    blocks = ByBlocks(rank_sum_columns)
    return result_or_batch(samples, rank_sum_row, how, blocks)


def rank_sum_bounds(m: int, n: int, alpha: Level = 0.05) -> tuple[int, int]:
    """Return the least and the greatest rank sum W that are not rejected.

    For samples without ties, W lies outside these bounds exactly when the
    two-sided exact p-value is at most alpha.

    Parameters
    ----------
    m, n : int
        The sample sizes, in either order. W is the smaller one's rank sum.
    alpha : float
        The two-sided level, taken as the decimal typed.

    Examples
    --------
    >>> import exactstats as es
    >>> es.rank_sum_bounds(10, 10)
    (79, 131)
    """
    m, n = sorted((as_size("m", m), as_size("n", n)))
    how, level = Procedure(Rule(), EXACT), as_level("alpha", alpha)
    if m + n > 10**7:
        raise TooLargeError(
            "exact bounds need m + n of at most 10,000,000; beyond that, use "
            "the normal approximation"
        )
    outside = untied_limit((untied_rank_sum, (m, n)), how, level).outside
    least_u, least_w = outside // 2 + 1, m * (m + 1) // 2
    return least_w + least_u, least_w + m * n - least_u
