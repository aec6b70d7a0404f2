"""The functions for rank correlation and ordered groups.

The public functions spearman, kendall and jonckheere, and their results.
Jonckheere's test is here because it is Kendall's, with the number of the
group as one of the two variables.

Generated from book/interface/correlation.md: edit it there.
"""

import math
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from exactstats.computing.confidence import sided_interval
from exactstats.computing.inversion_counts import untied_pairs
from exactstats.computing.rank_correlation import (
    Association,
    Kendall,
    Spearman,
    equivalent_test,
)
from exactstats.computing.rank_intervals import (
    RHO,
    TAU_B,
    Coefficient,
    coefficient_limits,
)
from exactstats.computing.significance import Procedure, significance
from exactstats.core.null_distribution import Alternative
from exactstats.interface.batches import Batch, result_or_batch
from exactstats.interface.effects import EffectResult
from exactstats.interface.findings import SamplesResult
from exactstats.interface.options import (
    NanPolicy,
    NormalMethod,
    Seed,
    TailRule,
    score_procedure,
)
from exactstats.interface.reading_samples import (
    SamplesLike,
    as_pairs,
    as_several,
)
from exactstats.interface.results import Axis
from exactstats.interface.samples import Samples
from exactstats.interface.several_groups import SeveralResult
from exactstats.interface.signatures import on_samples, on_several
from exactstats.interface.van_elteren import PairShareResult
from exactstats.support.basics import Integers
from exactstats.support.interval import Interval
from exactstats.support.reports import listed


class CorrelationResult(SamplesResult, EffectResult):
    """The result of `spearman` or `kendall`. Its statistic is the coefficient.

    That is also the `estimate`: Spearman's ρ on midranks or Kendall's τ-b, or
    nan if undefined. The test is of independence. ``confidence_interval()``
    is approximate, by the delta method, and does not invert it.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.kendall([1, 2, 3, 4, 5], [1, 3, 2, 4, 5])
    >>> result.estimate, result.total
    (0.8, 5)
    """

    _null: Association
    _coefficient: Coefficient
    _levels: list[Integers]

    _columns = "estimate", "total"

    @property
    def title(self) -> str:  # type: ignore[override]
        """The name of the test."""
        return f"{type(self._null).__name__}'s test of rank correlation"

    @property
    def total(self) -> int:
        """The number of subjects."""
        return self._null.n

    def _limits(self, alpha: Fraction) -> Interval:
        data = self._coefficient, self._levels, self.estimate
        limits, span = partial(coefficient_limits, *data), (-1.0, 1.0)
        return sided_interval(
            limits, span, self.alternative, alpha, "approximate"
        )

    def _facts(self) -> dict[str, str]:
        seen = f"{listed(self._names)}, n = {self.total:,}"
        value = f"{self.estimate:.4g}"
        return {"variables": seen, self._coefficient.symbol: value}

    def _finding(self) -> str:
        x, y = self._samples.names
        if math.isnan(self.estimate):
            return (
                f"One of {x} and {y} was constant, so they had no correlation"
            )
        return (
            f"In {self.total:,} subjects, the rank correlation of {x} with "
            f"{y} was {self._coefficient.symbol} = {self._effect()}"
        )

    def _why_null_is_kept(self) -> str:
        return "the interval does not suppose the variables to be independent"

    def _axis(self) -> Axis:
        null = self._test.null
        scale = math.sqrt(self._null.variance / (null.variance or 1))
        scale /= self._null.greatest or 1
        offset = -scale * float(null.mean)
        return Axis(self._coefficient.symbol, scale or 1, offset)


def correlation_row(
    kind: type[Spearman | Kendall], samples: Samples, how: Procedure
) -> CorrelationResult:
    """Test one set of subjects."""
    x, y = (np.unique(v, return_inverse=True)[1] for v in samples.values)
    null = kind(*(np.bincount(v).astype(np.int64) for v in (x, y)))
    observed = int(null.of_lists(y[x.argsort()][None])[0])
    test = significance(*equivalent_test(null, observed), how)
    ratio = float(observed - null.mean) / (null.greatest or math.nan)
    r = float(np.clip(ratio, -1, 1))
    coefficient = RHO if kind is Spearman else TAU_B
    return CorrelationResult(r, test, samples, null, coefficient, [x, y])


@on_samples
def spearman(
    x: SamplesLike,
    y: SamplesLike | None = None,
    alternative: Alternative = "two-sided",
    *,
    two_sided: TailRule = "central",
    mid_p: bool = False,
    method: NormalMethod = "auto",
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
    axis: int | None = None,
) -> CorrelationResult | Batch[CorrelationResult]:
    """Test two variables for independence by Spearman's rank correlation.

    It is exact with any ties to 16 subjects, and further with few levels.

    Parameters
    ----------
    x, y : array_like
        Two measurements of each subject, each on an ordered scale of its own.
    alternative : {"two-sided", "less", "greater"}
        "greater" means that y tends to rise with x.
    two_sided, mid_p, method, rng, nan_policy, axis
        The shared options; see `Result`.

    Returns
    -------
    CorrelationResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> es.spearman([10, 10, 20, 30, 30], [1, 2, 3, 4, 5]).fraction
    Fraction(1, 15)
    """
    samples = as_pairs(x, y, nan_policy, axis)
    how = score_procedure(alternative, two_sided, mid_p, method, rng)
    return result_or_batch(samples, partial(correlation_row, Spearman), how)


@on_samples
def kendall(
    x: SamplesLike,
    y: SamplesLike | None = None,
    alternative: Alternative = "two-sided",
    *,
    two_sided: TailRule = "central",
    mid_p: bool = False,
    method: NormalMethod = "auto",
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
    axis: int | None = None,
) -> CorrelationResult | Batch[CorrelationResult]:
    """Test two variables for independence by Kendall's rank correlation.

    It is exact to thousands of subjects if one variable has no ties, and
    with ties in both to about 20, or further with few levels. The parameters
    are those of `spearman`.

    Returns
    -------
    CorrelationResult or Batch
        With ``estimate`` (τ-b), ``pvalue`` and ``confidence_interval()``.

    Examples
    --------
    >>> import exactstats as es
    >>> es.kendall([1, 2, 3, 4, 5], [1, 3, 2, 4, 5], "greater").fraction
    Fraction(1, 24)
    """
    samples = as_pairs(x, y, nan_policy, axis)
    how = score_procedure(alternative, two_sided, mid_p, method, rng)
    return result_or_batch(samples, partial(correlation_row, Kendall), how)


class JonckheereResult(SeveralResult, PairShareResult):
    """The result of `jonckheere`. Its statistic is J.

    Attributes
    ----------
    rising : float
        Among the pairs of subjects from different groups, the share in which
        the later group has the higher value. A tie counts half. It is the
        `estimate`. Its ``confidence_interval()`` errs on the wide side, above
        all with ties, and does not invert the test.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.jonckheere([1, 3], [2, 4], [5, 6])
    >>> result.statistic, round(result.rising, 3)
    (11.0, 0.917)
    """

    rising: float

    title = "Jonckheere–Terpstra test"
    _symbol = "J"
    _estimated = "rising"
    _columns = "groups", "total", "rising"

    def _facts(self) -> dict[str, str]:
        share = f"{self.rising:.4g} of the pairs, counting ties as half"
        return super()._facts() | {"rising": share}

    def _finding(self) -> str:
        return (
            f"{super()._finding()}; in that order, the share of pairs in "
            "which the later group was higher, counting ties as half, was "
            f"{self._effect()}"
        )


def jonckheere_row(samples: Samples, how: Procedure) -> JonckheereResult:
    """Test one set of ordered groups."""
    table = samples.tie_table()[1]
    sizes = table.sum(axis=1)
    null = Kendall(sizes, table.sum(axis=0))
    s, pairs = int(null.of_tables(table)), untied_pairs(sizes)
    test = significance(*equivalent_test(null, s), how)
    axis = Axis("J", 0.5, float(pairs - test.null.mean) / 2)
    j, k = (pairs + s) / 2, pairs / (null.n - int(sizes.min()))
    return JonckheereResult(j, test, k, samples, axis, j / pairs)


@on_several
def jonckheere(
    *groups: Any,
    alternative: Alternative = "two-sided",
    two_sided: TailRule = "central",
    mid_p: bool = False,
    method: NormalMethod = "auto",
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
    axis: int | None = None,
) -> JonckheereResult | Batch[JonckheereResult]:
    """Test several independent samples for a trend in the order given.

    Parameters
    ----------
    *groups : array_like, or one `Groups` or dictionary of samples
        The samples, in the order of the dose or stage. `groups` sorts labels
        whose order has not been declared; the report shows the order used.
    alternative : {"two-sided", "less", "greater"}
        "greater" means that the values tend to rise from group to group.
    two_sided, mid_p, method, rng, nan_policy, axis
        The shared options; see `Result`.

    Returns
    -------
    JonckheereResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> es.jonckheere([1, 3], [2, 4], [5, 6], alternative="greater").fraction
    Fraction(1, 30)
    """
    samples = as_several(groups, nan_policy, axis)
    how = score_procedure(alternative, two_sided, mid_p, method, rng)
    return result_or_batch(samples, jonckheere_row, how)
