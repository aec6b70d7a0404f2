"""The permutation test of means.

The public function `permutation_test`, and its result. The course derived
the test. This appendix turns the data into whole scores without rounding
them, hands those to the distribution of a sum of scores, and words the
report.

Generated from book/interface/permutation.md: edit it there.
"""

import math
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactstats.computing.differences import (
    Numbers,
    ValueGrid,
    grid_by_definition,
    nearest_float,
    typed_grid,
)
from exactstats.computing.mean_shift import shift_limits
from exactstats.computing.significance import Procedure, significance
from exactstats.computing.subset_sums import Urn, without_overflow
from exactstats.computing.tails import score_sum_null, signed_sum_null
from exactstats.core.null_distribution import Alternative
from exactstats.interface.batches import Batch, result_or_batch
from exactstats.interface.effects import EffectResult
from exactstats.interface.findings import TwoSampleResult
from exactstats.interface.options import (
    TAIL_RULES,
    MethodName,
    NanPolicy,
    Seed,
    TailRule,
    as_flag,
    as_procedure,
    as_rule,
)
from exactstats.interface.reading_samples import SamplesLike, as_samples
from exactstats.interface.results import Axis
from exactstats.interface.samples import Samples, tally
from exactstats.interface.signatures import on_samples
from exactstats.support.basics import Integers
from exactstats.support.interval import Interval
from exactstats.support.reports import format_number, listed


def whole_scores(values: Numbers, subjects: int) -> ValueGrid:
    """Write the values, less a constant, as whole multiples of one step."""
    if (np.abs(values) == math.inf).any():
        raise ValueError(
            "a sample with an infinite value has no mean; rank_sum and "
            "signed_rank accept such values"
        )
    grid: ValueGrid | None = ValueGrid(values, Fraction(1))
    if values.dtype != np.int64:
        grid = typed_grid(values) if values.dtype == float else None
        grid = grid or grid_by_definition(values)
    if grid is None:
        halves = (values / 2 - values[len(values) // 2] / 2).astype(float)
        bits = 59 - subjects.bit_length() - math.frexp(abs(halves).max())[1]
        whole = np.rint(np.ldexp(halves, bits)).astype(np.int64)
        return ValueGrid(whole, Fraction(2) ** (1 - bits), exact=False)
    whole = grid.multiples
    if max(-int(whole.min()), int(whole.max())) >= 2**61:
        whole = whole.astype(object)
    whole = whole - whole[len(whole) // 2]
    common = int(np.gcd.reduce(whole)) or 1
    return ValueGrid(whole // abs(common), grid.step * abs(common))


def urn_of(scores: Numbers, weights: Integers | None, subjects: int) -> Urn:
    """Tally some scores, leaving out any that no subject has."""
    distinct, sizes = tally(scores, weights)
    kept = without_overflow(distinct[sizes > 0], 2 * subjects)
    return Urn(kept, sizes[sizes > 0].astype(np.int64), None)


class Scored(NamedTuple):
    """Two samples in whole steps; for pairs, x - y and None."""

    x: Urn
    y: Urn | None
    step: Fraction
    exact: bool


def scored(row: Samples) -> Scored:
    """Turn the values of one test into whole scores."""
    if row.scale.levels is not None:
        raise ValueError(
            "categories have no mean; give each a number, or use rank_sum "
            "or signed_rank, which need only their order"
        )
    subjects, cut = sum(row.sizes), len(row.records[0])
    levels, places = np.unique(
        np.concatenate(row.records), return_inverse=True
    )
    whole, step, exact = whole_scores(levels, subjects)
    x, y = whole[places[:cut]], whole[places[cut:]]
    x_weights, y_weights = row.weights or (None, None)
    first = urn_of(x - y if row.paired else x, x_weights, subjects)
    second = None if row.paired else urn_of(y, y_weights, subjects)
    return Scored(first, second, step * row.scale.step, exact)


def mean_score(urn: Urn | None) -> Fraction:
    """Return the mean of an urn's scores, or 0 if there is no urn."""
    if urn is None:
        return Fraction(0)
    return Fraction(int(urn.sizes @ urn.scores), urn.total)


class PermutationResult(TwoSampleResult, EffectResult):
    """The result of `permutation_test`. Its statistic is mean(x) − mean(y).

    `confidence_interval` gives the shifts that the central test, without
    mid-p, does not reject. It assumes that x and y differ only by a shift,
    or that paired differences are symmetric. If the relabellings are too
    many it uses random ones, keeps its level, and says "monte-carlo".

    Examples
    --------
    >>> import exactstats as es
    >>> x, y = [5.1, 6.3, 7.2, 6.6], [4.0, 4.4, 5.2, 3.9]
    >>> result = es.permutation_test(x, y)
    >>> print(result.estimate, result.fraction, result.confidence_interval())
    1.925 2/35 [-0.1, 3.3]
    """

    _scored: Scored
    _procedure: Procedure

    title = "Permutation test of means"
    _columns = "estimate", "paired", "m", "n"

    @property
    def paired(self) -> bool:
        """Whether labels were exchanged only within pairs."""
        return self._samples.paired

    def _limits(self, alpha: Fraction) -> Interval:
        x, y, step, _ = self._scored
        *ends, level, method = shift_limits(x, y, self._procedure, alpha)
        low, high = (nearest_float(end, step) for end in ends)
        found = Interval(low, high, float(level), method=method)
        if self._inverts_test and 0 in found and self._test.rejects(alpha):
            if self.estimate > 0:
                return replace(found, low=0.0, low_closed=False)
            return replace(found, high=0.0, high_closed=False)
        return found

    @property
    def _inverts_test(self) -> bool:
        is_central = self.rule.two_sided == "central" or self.paired
        one_sided = self.alternative != "two-sided"
        return (is_central or one_sided) and not self.rule.mid_p

    def _why_null_is_kept(self) -> str:
        return "it inverts the central test without mid-p"

    def _facts(self) -> dict[str, str]:
        return {
            "alternative": self._tendency(),
            "pairs" if self.paired else "samples": listed(self._described()),
            "difference of means": format_number(self.estimate),
        }

    def _finding(self) -> str:
        in_pairs = self.paired and self._samples.constant is None
        return (
            f"{self._comparing()}{' in pairs' * in_pairs}, the shift "
            f"{self._difference()} as estimated from the means was "
            f"{self._effect()}"
        )

    def _axis(self) -> Axis:
        step = self._scored.step
        scale = Fraction(1, self.m) + Fraction(1, self.n)
        offset = -scale * Fraction(self._test.null.mean)
        label = "mean difference" if self.paired else "difference of means"
        return Axis(label, float(scale * step), float(offset * step))


def permutation_row(row: Samples, how: Procedure) -> PermutationResult:
    """Test one pair of samples, or one set of pairs."""
    x, y, step, exact = data = scored(row)
    subjects = sum(row.sizes)
    if not exact:
        how = how._replace(method=how.method._replace(exact=False))
    if y is None:
        observed = int(x.sizes @ np.maximum(x.scores, 0))
        moved = urn_of(np.abs(x.scores), x.sizes * (x.scores != 0), subjects)
        null = signed_sum_null(moved.scores, moved.sizes)
    else:
        observed = int(x.sizes @ x.scores)
        scores = np.append(x.scores, y.scores)
        pooled = urn_of(scores, np.append(x.sizes, y.sizes), subjects)
        null = score_sum_null([Urn(pooled.scores, pooled.sizes, x.total)])
    difference = nearest_float(mean_score(x) - mean_score(y), step)
    test = significance(null, observed, how)
    return PermutationResult(difference, test, row, data, how)


@on_samples
def permutation_test(
    x: SamplesLike,
    y: SamplesLike | float | None = None,
    alternative: Alternative = "two-sided",
    *,
    paired: bool = False,
    two_sided: TailRule = "central",
    mid_p: bool = False,
    method: MethodName = "auto",
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
    axis: int | None = None,
) -> PermutationResult | Batch[PermutationResult]:
    """Compare the means of two samples by Fisher and Pitman's test.

    The null hypothesis is that the labels x and y are exchangeable, so that
    the two distributions are the same. Each float is read as the decimal
    that it prints as, and an exact p-value never rounds it.

    Parameters
    ----------
    x, y : array_like
        Finite numbers, dates or durations, or as x the result of `groups`.
    alternative : {"two-sided", "less", "greater"}
        "greater" means that the mean of x is the larger.
    paired : bool
        Exchange the labels only within pairs. Then y may be one number, or
        be left out if x holds the differences.
    two_sided, mid_p, method, rng, nan_policy, axis
        The shared options; see `Result`.

    Returns
    -------
    PermutationResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> es.permutation_test([2, 5, 3, 6, 7], [20, 5, 13, 12]).fraction
    Fraction(4, 63)
    >>> es.permutation_test([1.2, 1.4, 2.0, 0.9], 1, paired=True).pvalue
    0.25
    """
    samples = as_samples(x, y, nan_policy, axis, as_flag("paired", paired))
    rule = as_rule(alternative, two_sided, mid_p, TAIL_RULES)
    how = as_procedure(rule, method, rng)
    return result_or_batch(samples, permutation_row, how)
