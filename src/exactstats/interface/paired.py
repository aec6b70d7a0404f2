"""The functions for pairs.

This appendix writes the public functions `signed_rank` and `sign_test`.
Both compare the members of pairs, or one sample with a constant, and their
results have most of their wording in common.

Generated from book/interface/paired.md: edit it there.
"""

from fractions import Fraction
from functools import cached_property, partial
from typing import ClassVar, Literal

import numpy as np

from exactstats.computing.binomial import Binomial, binomial_significance
from exactstats.computing.rounding import (
    halfway,
    nearest_float,
    paired_differences,
    rough_differences,
)
from exactstats.computing.shift_intervals import (
    ShiftProblem,
    interval_from,
    pairs,
    untied_limit,
)
from exactstats.computing.significance import Procedure, significance
from exactstats.computing.tails import signed_sum_null
from exactstats.core.null_distribution import Alternative
from exactstats.interface.batches import Batch, Columns, result_or_batch
from exactstats.interface.blocks import ByBlocks, row_by_row
from exactstats.interface.options import (
    NanPolicy,
    NormalMethod,
    Seed,
    TailRule,
    one_of,
    score_procedure,
)
from exactstats.interface.reading_samples import SamplesLike, as_samples
from exactstats.interface.results import Axis
from exactstats.interface.samples import Samples
from exactstats.interface.shifts import ShiftResult
from exactstats.interface.signatures import on_samples
from exactstats.ranks.statistic import doubled_midranks, tie_groups
from exactstats.support.basics import Booleans, Floats, Integers, Numbers
from exactstats.support.interval import Interval
from exactstats.support.reports import format_number


class PairedResult(ShiftResult):
    """The result of a test on pairs.

    Attributes
    ----------
    positive, negative : int
        The numbers of pairs with x above y, and with x below y.
    """

    positive: int
    negative: int

    _columns: ClassVar[tuple[str, ...]] = "positive", "negative", "zeros", "z"

    @property
    def zeros(self) -> int:
        """The number of pairs with x equal to y."""
        return self._samples.sizes[0] - self.positive - self.negative

    @cached_property
    def _differences(self) -> tuple[Numbers, Fraction]:
        d, step = paired_differences(*self._samples.values)
        return np.sort(d), step * self._samples.scale.step

    def _tally(self, verb: str) -> str:
        (x, y), total = self._names, self._samples.sizes[0]
        items = "pairs" if self._samples.constant is None else "values"
        return (
            f"{x} {verb} above {y} in {self.positive:,} of {total:,} {items}, "
            f"below in {self.negative:,} and equal in {self.zeros:,}"
        )

    def _facts(self) -> dict[str, str]:
        return {"alternative": self._tendency(), "observed": self._tally("is")}

    def _finding(self) -> str:
        seen = f"{self._comparing()}, {self._tally('was')}"
        return f"{seen}; {self._shift_in_words()}"

    def _drops_zeros(self) -> bool:
        return True

    def _why_null_is_kept(self) -> str:
        if self.zeros and self._drops_zeros():
            return (
                "the test leaves out the differences of 0, while the "
                "interval counts them and includes its ends"
            )
        return super()._why_null_is_kept()


Zeros = Literal["drop", "pratt"]
TREATMENTS = {"drop": "dropped", "pratt": "ranked by Pratt's method"}


class SignedRankResult(PairedResult):
    """The result of `signed_rank`. Its statistic sums the positive ranks.

    The interval is for the centre of a symmetric distribution of differences.

    Attributes
    ----------
    zero_method : {"drop", "pratt"}
        How the test treated zeros. The interval always counts them.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.signed_rank([3, -1, 0, 4, 6])
    >>> result.statistic, result.zeros, result.shift
    (9.0, 1, 2.5)
    """

    zero_method: Zeros

    title = "Wilcoxon signed-rank test"
    _columns = *PairedResult._columns, "zero_method"

    @cached_property
    def _problem(self) -> ShiftProblem:
        return pairs(*self._differences)

    def _drops_zeros(self) -> bool:
        return self.zero_method == "drop"

    def _facts(self) -> dict[str, str]:
        scores = f"T = {format_number(self.statistic)}, z = {self.z:.3f}"
        treatment = TREATMENTS[self.zero_method]
        zeros = f"{self.zeros}, {treatment}" if self.zeros else "none"
        return super()._facts() | {"zeros": zeros, "statistic": scores}

    def _finding(self) -> str:
        zeros = f"; in the test, zeros were {TREATMENTS[self.zero_method]}"
        return super()._finding() + zeros * bool(self.zeros)

    def _axis(self) -> Axis:
        return Axis("sum of the positive ranks", 0.5)


def clearly_untied(d: Floats, error: Floats) -> Booleans:
    """Say of each row whether error cannot hide a tie or a zero in it."""
    sizes, margin = np.abs(d), 2 * error.max(axis=-1, keepdims=True)
    sizes.sort()
    with np.errstate(invalid="ignore"):  # infinite sizes are not clear
        sizes[..., 1:] = sizes[..., 1:] - sizes[..., :-1]
    clear: Booleans = (sizes > margin).all(axis=-1)
    return clear


def signed_rank_row(
    row: Samples, how: Procedure, zeros: Zeros
) -> SignedRankResult:
    """Test one set of pairs."""
    x, y = row.values
    d, error = rough_differences(x, y)
    if clearly_untied(d, error):
        repeats = np.ones(len(d), np.int64)
        positive = repeats * (d[abs(d).argsort()] > 0)
    else:
        d, _ = paired_differences(x, y)
        repeats, positive = tie_groups(d[d > 0], -d[d < 0])
    above, below = int(np.count_nonzero(d > 0)), int(np.count_nonzero(d < 0))
    scores = doubled_midranks(repeats)
    if zeros == "pratt":
        scores += 2 * (len(d) - above - below)
    doubled = int(scores.dot(positive))
    test = significance(signed_sum_null(scores, repeats), doubled, how)
    return SignedRankResult(doubled / 2, test, row, how, above, below, zeros)


def signed_rank_columns(
    how: Procedure, x: Numbers, y: Numbers, zeros: Zeros
) -> Columns:
    """Test the pairs in each row of x and y."""
    d, error = rough_differences(x, y)
    clear, n = clearly_untied(d, error), x.shape[1]
    gains = np.take_along_axis(d > 0, np.abs(d).argsort(), -1)
    keys = np.where(clear, gains @ np.arange(1, n + 1, dtype=np.int64), -1)
    test = partial(signed_rank_row, how=how, zeros=zeros)
    found = row_by_row(x, y, test, keys, SignedRankResult._columns)
    found["positive"][clear] = gains[clear].sum(axis=1)
    found["negative"][clear] = n - found["positive"][clear]
    return found


@on_samples
def signed_rank(
    x: SamplesLike,
    y: SamplesLike | float | None = None,
    alternative: Alternative = "two-sided",
    *,
    zeros: Zeros = "drop",
    two_sided: TailRule = "central",
    mid_p: bool = False,
    method: NormalMethod = "auto",
    continuity: bool = False,
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
    axis: int | None = None,
) -> SignedRankResult | Batch[SignedRankResult]:
    """Compare paired samples by Wilcoxon's signed-rank test.

    The test is exact with ties and zeros. Decimals of up to 15 digits are
    subtracted exactly as typed. Longer floats are taken to be computed, and
    their differences are tied if rounding error can explain the gap.

    Parameters
    ----------
    x, y : array_like
        The two members of each pair, or the result of `groups` with
        ``subjects``. A single value as y is compared with every x.
        Without y, x holds the differences.
    alternative : {"two-sided", "less", "greater"}
        "greater" means that x tends to be above y.
    zeros : {"drop", "pratt"}
        Leave out zero differences before ranking, or after.
    two_sided, mid_p, method, continuity, rng, nan_policy, axis
        The shared options; see `Result`.

    Returns
    -------
    SignedRankResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> x, y = [0.5, 0.825, 0.375, 0.5], [0.525, 0.775, 0.325, 0.55]
    >>> es.signed_rank(x, y, "less").fraction
    Fraction(11, 16)
    """
    samples = as_samples(x, y, nan_policy, axis, paired=True)
    how = score_procedure(
        alternative, two_sided, mid_p, method, rng, continuity
    )
    zeros = one_of("zeros", zeros, ("drop", "pratt"))
    row = partial(signed_rank_row, zeros=zeros)
    blocks = ByBlocks(partial(signed_rank_columns, zeros=zeros))
    return result_or_batch(samples, row, how, blocks)


class SignTestResult(PairedResult):
    """The result of `sign_test`. Its statistic counts the pairs with x > y.

    Its interval runs between two of the sorted differences, zeros included.
    The ``level`` is exact for continuous data, and otherwise a lower bound.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.sign_test([3, -1, 0, 4, 6])
    >>> result.statistic, result.zeros, result.shift
    (3, 1, 3.0)
    """

    title = "Sign test"
    _multiple = 1
    _estimator = "median"

    @cached_property
    def shift(self) -> float:
        """The median of the differences x − y."""
        d, step = self._differences
        return halfway(d.item((len(d) - 1) // 2), d.item(len(d) // 2), step)

    def _search(self, how: Procedure, alpha: Fraction) -> Interval:
        d, step = self._differences

        def value_at(place: int) -> float:
            return nearest_float(d.item(place), step)

        limit = untied_limit((Binomial, (len(d),)), how, alpha)
        return interval_from(
            lambda _: limit, value_at, len(d), how.rule, alpha
        )

    def _axis(self) -> Axis:
        return Axis("positive differences")


def rough_signs(x: Numbers, y: Numbers) -> tuple[Integers, Integers, Booleans]:
    """Count x > y and x < y in each row, and say if no pair is in doubt."""
    d, error = rough_differences(x, y)
    sure = ((x == y) | (np.abs(d) > error)).all(axis=-1)
    return (x > y).sum(-1, np.int64), (x < y).sum(-1, np.int64), sure


def sign_test_row(row: Samples, how: Procedure) -> SignTestResult:
    """Test one set of pairs."""
    x, y = row.values
    above, below, sure = map(int, rough_signs(x, y))
    if not sure:
        d, _ = paired_differences(x, y)
        above, below = int((d > 0).sum()), int((d < 0).sum())
    if how.method.exact:
        test = binomial_significance(above, above + below, how.rule)
    else:
        test = significance(Binomial(above + below), above, how)
    return SignTestResult(above, test, row, how, above, below)


def sign_test_columns(how: Procedure, x: Numbers, y: Numbers) -> Columns:
    """Test the pairs in each row of x and y."""
    above, below, sure = rough_signs(x, y)
    keys = np.where(sure, above * (x.shape[1] + 1) + below, -1)
    test = partial(sign_test_row, how=how)
    return row_by_row(x, y, test, keys, SignTestResult._columns)


@on_samples
def sign_test(
    x: SamplesLike,
    y: SamplesLike | float | None = None,
    alternative: Alternative = "two-sided",
    *,
    mid_p: bool = False,
    method: NormalMethod = "auto",
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
    axis: int | None = None,
) -> SignTestResult | Batch[SignTestResult]:
    """Test exactly whether x is above y as often as it is below, in pairs.

    Parameters
    ----------
    x, y, alternative
        As for `signed_rank`. Equal pairs are left out of the test, but not of
        the median and its interval. The default is exact at every size.
    mid_p, method, rng, nan_policy, axis
        The shared options; see `Result`.

    Returns
    -------
    SignTestResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> es.sign_test([5, 7, 4, 9, 6], [3, 6, 5, 2, 1]).fraction
    Fraction(3, 8)
    >>> es.sign_test([5, 7, 4, 9, 6], 3).fraction
    Fraction(1, 16)
    """
    samples = as_samples(x, y, nan_policy, axis, paired=True)
    how = score_procedure(alternative, "central", mid_p, method, rng)
    blocks = ByBlocks(sign_test_columns)
    return result_or_batch(samples, sign_test_row, how, blocks)
