"""The functions for several groups.

The public functions kruskal_wallis and friedman, and their results. The
course derives both tests, and a chapter of Computing the recurrence that
makes them exact.

Generated from book/interface/several_groups.md: edit it there.
"""

from typing import Any, ClassVar

import numpy as np

from exactstats.computing.binomial import binomial_significance
from exactstats.computing.significance import Procedure, significance
from exactstats.computing.state_recurrence import (
    Friedman,
    KruskalWallis,
    block_ranks,
)
from exactstats.computing.tails import rank_sum_null
from exactstats.interface.adjust import Adjustment
from exactstats.interface.batches import Batch, result_or_batch
from exactstats.interface.findings import SamplesResult
from exactstats.interface.options import (
    ChiSquareMethod,
    NanPolicy,
    Seed,
    as_procedure,
    as_rule,
)
from exactstats.interface.paired import sign_test_row
from exactstats.interface.pairwise import Pairwise, each_pair
from exactstats.interface.rank_sum import rank_sum_row
from exactstats.interface.reading_samples import as_several
from exactstats.interface.results import Axis
from exactstats.interface.samples import Samples
from exactstats.interface.signatures import on_several
from exactstats.ranks.statistic import doubled_u
from exactstats.support.reports import counted, format_number, listed


class SeveralResult(SamplesResult):
    """The result of a test on any number of samples."""

    _scale: Axis

    _symbol: ClassVar[str]
    _columns: ClassVar[tuple[str, ...]] = ("groups", "total")

    @property
    def groups(self) -> int:
        """The number of samples."""
        return len(self._samples.names)

    @property
    def total(self) -> int:
        """The number of values in all the samples."""
        return sum(self._samples.sizes)

    def _value(self) -> str:
        return f"{self._symbol} = {format_number(self.statistic)}"

    def _facts(self) -> dict[str, str]:
        samples = listed(self._described())
        return {"samples": samples, "statistic": self._value()}

    def _finding(self) -> str:
        return f"{self._comparing()} gave {self._value()}"

    def _axis(self) -> Axis:
        return self._scale


class KruskalWallisResult(SeveralResult):
    """The result of `kruskal_wallis`. Its statistic is H, corrected for ties.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.kruskal_wallis([1, 2], [3, 4], [5, 6])
    >>> round(result.statistic, 3), round(result.epsilon_squared, 3)
    (4.571, 0.914)
    """

    title = "Kruskal–Wallis test"
    _symbol = "H"
    _columns = "groups", "total", "epsilon_squared"

    @property
    def epsilon_squared(self) -> float:
        """H / (N - 1): the share of the ranks' variance between the groups."""
        return self.statistic / (self.total - 1)

    def pairwise(self, adjustment: Adjustment = "holm") -> Pairwise:
        """Return the two-sided rank-sum test of every pair of groups."""
        results = each_pair(self._samples, rank_sum_row)
        return Pairwise(results, "superiority", adjustment)


def kruskal_wallis_row(
    samples: Samples, how: Procedure
) -> KruskalWallisResult:
    """Test one set of groups."""
    table = samples.tie_table()[1]
    null = KruskalWallis(table)
    if len(table) > 2 or not how.method.exact:
        test, axis = significance(null, null.observed, how), Axis("H")
    else:
        ranks = rank_sum_null(null.ties, samples.sizes[0])
        test = significance(ranks, doubled_u(null.ties, table[0]), how)
        axis = Axis(f"U of {samples.names[0]}", 0.5)
    return KruskalWallisResult(null.observed, test, samples, axis)


@on_several
def kruskal_wallis(
    *groups: Any,
    mid_p: bool = False,
    method: ChiSquareMethod = "auto",
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
    axis: int | None = None,
) -> KruskalWallisResult | Batch[KruskalWallisResult]:
    """Compare several independent samples by the Kruskal–Wallis test.

    It is exact with ties, up to about three groups of 15, four of 6 or five
    of 4, and further if there are few levels.

    Parameters
    ----------
    *groups : array_like, or one `Groups` or dictionary of samples
        Numbers, dates, durations or ordered categories.
    mid_p, method, rng, nan_policy, axis
        The shared options; see `Result`.

    Returns
    -------
    KruskalWallisResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> es.kruskal_wallis([1, 2], [3, 4], [5, 6]).fraction
    Fraction(1, 15)
    """
    samples = as_several(groups, nan_policy, axis)
    rule = as_rule("two-sided", "distance", mid_p)
    how = as_procedure(rule, method, rng, "chi-square")
    return result_or_batch(samples, kruskal_wallis_row, how)


class FriedmanResult(SeveralResult):
    """The result of `friedman`. Its statistic is Q, corrected for ties.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.friedman([1, 2, 1], [4, 3, 5], [6, 7, 9])
    >>> result.statistic, result.blocks, result.kendalls_w
    (6.0, 3, 1.0)
    """

    title = "Friedman test"
    _symbol = "Q"
    _columns = "groups", "blocks", "kendalls_w"

    @property
    def blocks(self) -> int:
        """The number of blocks."""
        return self._samples.sizes[0]

    @property
    def kendalls_w(self) -> float:
        """How far the blocks agree on the order, from 0 to 1."""
        return self.statistic / (self.blocks * (self.groups - 1))

    def pairwise(self, adjustment: Adjustment = "holm") -> Pairwise:
        """Return the two-sided sign test of every pair of treatments."""
        results = each_pair(self._samples, sign_test_row)
        return Pairwise(results, "shift", adjustment)

    def _value(self) -> str:
        blocks = counted(self.blocks, "block", "blocks")
        return f"{super()._value()} within {blocks}"


def friedman_row(samples: Samples, how: Procedure) -> FriedmanResult:
    """Test one set of treatments."""
    null = Friedman(block_ranks(np.column_stack(samples.values)))
    if len(samples.names) > 2 or not how.method.exact:
        test, axis = significance(null, null.observed, how), Axis("Q")
    else:
        ahead = int(np.count_nonzero(null.ranks[:, 0]))
        test = binomial_significance(ahead, len(null.ranks), how.rule)
        axis = Axis(f"blocks in which {samples.names[0]} is higher")
    return FriedmanResult(null.observed, test, samples, axis)


@on_several
def friedman(
    *treatments: Any,
    mid_p: bool = False,
    method: ChiSquareMethod = "auto",
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
    axis: int | None = None,
) -> FriedmanResult | Batch[FriedmanResult]:
    """Compare several treatments, each given once in every block.

    It is exact with ties, up to about 3 treatments in 200 blocks, 4 in 30 or
    5 in 10. On outcomes of 0 and 1 it is Cochran's Q test.

    Parameters
    ----------
    *treatments : array_like, or one `Groups` with subjects, or a dictionary
        One sample for each treatment, with the blocks in the same order.
    mid_p, method, rng, nan_policy, axis
        The shared options; see `Result`.

    Returns
    -------
    FriedmanResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> es.friedman([1, 2, 1], [4, 3, 5], [6, 7, 9]).fraction
    Fraction(1, 36)
    """
    samples = as_several(treatments, nan_policy, axis, paired=True)
    rule = as_rule("two-sided", "distance", mid_p)
    how = as_procedure(rule, method, rng, "chi-square")
    return result_or_batch(samples, friedman_row, how)
