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

import numpy as np

from exactstats.computing.mean_shift import mean_interval
from exactstats.computing.rounding import (
    ValueGrid,
    binary_grid,
    grid_by_definition,
    nearest_float,
    typed_grid,
)
from exactstats.computing.significance import Procedure, significance
from exactstats.computing.subset_sums import Urn, urn_of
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
from exactstats.interface.samples import Samples
from exactstats.interface.signatures import on_samples
from exactstats.support.basics import Numbers
from exactstats.support.interval import Interval
from exactstats.support.reports import format_number, listed


def whole_scores(values: Numbers, subjects: int) -> ValueGrid:
    """Write the values, less a constant, as whole multiples of one step."""
    if (np.abs(values) == math.inf).any():
        raise ValueError(
            "a sample with an infinite value has no mean; rank_sum and "
            "signed_rank accept such values"
        )
    grid = typed_grid(values) or grid_by_definition(values)
    if grid is None:
        halves = (values / 2 - values[len(values) // 2] / 2).astype(float)
        whole, step = binary_grid(halves, abs(halves).max())[:2]
        spare = 2 ** (subjects.bit_length() - 1)  # so that sums fit 64 bits
        return ValueGrid(whole // spare, 2 * spare * step, exact=False)
    whole = grid.multiples - grid.multiples[len(values) // 2]
    common = abs(int(np.gcd.reduce(whole))) or 1
    return ValueGrid(whole // common, grid.step * common)


def urns_of(row: Samples) -> tuple[list[Urn], ValueGrid]:
    """Turn the values of one test into urns, and give their scores' grid."""
    if row.scale.levels is not None:
        raise ValueError(
            "categories have no mean; give each a number, or use rank_sum "
            "or signed_rank, which need only their order"
        )
    pooled = np.concatenate(row.records)
    levels, places = np.unique(pooled, return_inverse=True)
    grid = whole_scores(levels, sum(row.sizes))
    x, y = np.split(grid.multiples[places], [len(row.records[0])])
    scores = [x - y] if row.paired else [x, -y]
    parts = zip(scores, row.weights or (None, None))
    return [urn_of(*part, None) for part in parts], grid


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

    _urns: list[Urn]
    _step: Fraction
    _procedure: Procedure

    title = "Permutation test of means"
    _columns = "estimate", "paired", "m", "n"

    @property
    def paired(self) -> bool:
        """Whether labels were exchanged only within pairs."""
        return self._samples.paired

    def _limits(self, alpha: Fraction) -> Interval:
        found = mean_interval(self._urns, self._step, self._procedure, alpha)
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
        scale = self._step / self.m + self._step / self.n
        offset = -scale * Fraction(self._test.null.mean)
        label = "mean difference" if self.paired else "difference of means"
        return Axis(label, float(scale), float(offset))


def permutation_row(row: Samples, how: Procedure) -> PermutationResult:
    """Test one pair of samples, or one set of pairs."""
    urns, grid = urns_of(row)
    x, step = urns[0], grid.step * row.scale.step
    if not grid.exact:
        how = how._replace(method=how.method._replace(exact=False))
    if row.paired:
        observed = int(x.sizes @ np.maximum(x.scores, 0))
        moved = urn_of(np.abs(x.scores), x.sizes * (x.scores != 0), None)
        null = signed_sum_null(moved.scores, moved.sizes)
    else:
        observed = int(x.sizes @ x.scores)
        scores = np.append(x.scores, -urns[1].scores)
        sizes = np.append(x.sizes, urns[1].sizes)
        null = score_sum_null([urn_of(scores, sizes, x.total)])
    means = sum(Fraction(int(u.sizes @ u.scores), u.total) for u in urns)
    test = significance(null, observed, how)
    difference = nearest_float(means, step)
    return PermutationResult(difference, test, row, urns, step, how)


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
