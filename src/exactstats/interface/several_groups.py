"""The functions that ask whether groups differ.

The public functions kruskal_wallis, friedman and kolmogorov_smirnov, and
their results. Each asks whether some groups differ, without estimating one
effect. The first two can be followed by a table of comparisons between
pairs of groups.

Generated from book/interface/several_groups.md: edit it there.
"""

from collections.abc import Callable
from itertools import combinations
from typing import Any, ClassVar

import numpy as np

from exactstats.computing.arrays import whole_type
from exactstats.computing.binomial import binomial_significance
from exactstats.computing.budget import with_progress
from exactstats.computing.lattice_paths import Smirnov
from exactstats.computing.significance import Procedure, significance
from exactstats.computing.state_recurrence import (
    Friedman,
    KruskalWallis,
    block_ranks,
)
from exactstats.computing.tails import rank_sum_null
from exactstats.core.null_distribution import Alternative, Rule
from exactstats.interface.adjust import Adjustment, adjust
from exactstats.interface.batches import Batch, result_or_batch
from exactstats.interface.findings import SamplesResult
from exactstats.interface.options import (
    ChiSquareMethod,
    MethodName,
    NanPolicy,
    Seed,
    as_procedure,
    as_rule,
)
from exactstats.interface.paired import sign_test_row
from exactstats.interface.rank_sum import rank_sum_row
from exactstats.interface.reading_samples import (
    SamplesLike,
    as_samples,
    as_several,
)
from exactstats.interface.results import Axis, Result, describe_pvalue
from exactstats.interface.samples import Samples
from exactstats.interface.signatures import on_samples, on_several
from exactstats.ranks.statistic import doubled_u
from exactstats.support.reports import (
    counted,
    format_number,
    html_report,
    listed,
    text_table,
)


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


def each_pair(
    samples: Samples, test: Callable[[Samples, Procedure], Result]
) -> dict[tuple[str, str], Result]:
    """Make a two-sample test of every pair of the samples."""
    pairs, results = list(combinations(range(len(samples.names)), 2)), {}
    for i, j in with_progress(pairs, len(pairs)):
        pair = samples.chosen([i, j])
        results[pair.names[0], pair.names[1]] = test(pair, Procedure(Rule()))
    return results


class Pairwise(dict[str, list[Any]]):
    """A test for every pair of groups, as a dictionary of columns.

    The columns are ``first``, ``second``, the estimate of the effect,
    ``method``, ``pvalue`` and ``adjusted``, so that ``pd.DataFrame(table)``
    and ``pl.DataFrame(table)`` make a frame.

    Attributes
    ----------
    results : dict
        The full result for each pair of names.

    Examples
    --------
    >>> import exactstats as es
    >>> table = es.kruskal_wallis([1, 2, 3], [4, 5, 6], [7, 8, 9]).pairwise()
    >>> table["pvalue"], table["second"]
    ([0.1, 0.1, 0.1], ['sample 2', 'sample 3', 'sample 3'])
    """

    def __init__(
        self,
        results: dict[tuple[str, str], Result],
        effect: str,
        method: Adjustment,
    ) -> None:
        self.results, self._effect, self._method = results, effect, method
        self["first"], self["second"] = map(list, zip(*results))
        for name in effect, "method", "pvalue":
            self[name] = [getattr(result, name) for result in results.values()]
        self["adjusted"] = adjust(self["pvalue"], method).tolist()

    def to_dict(self) -> dict[str, list[Any]]:
        """Return the columns as a plain dictionary."""
        return {name: list(column) for name, column in self.items()}

    def _layout(self) -> tuple[str, list[list[str]]]:
        lines = [["", self._effect, "method", "p", "adjusted p"]]
        for row, (pair, result) in enumerate(self.results.items()):
            effect = format_number(self[self._effect][row])
            p = describe_pvalue(result._test.p).removeprefix("= ")
            names, adjusted = " against ".join(pair), self["adjusted"][row]
            lines.append([names, effect, result.method, p, f"{adjusted:.3g}"])
        title = f"{result.title} of each pair, adjusted by {self._method!r}"
        return title, lines

    def __repr__(self) -> str:
        return text_table(*self._layout())

    def _repr_html_(self) -> str:
        title, (heading, *rows) = self._layout()
        return html_report(title, rows, heading)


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
        ties, (m, n) = table.sum(axis=0), samples.sizes
        u = doubled_u(ties, table[0].astype(whole_type(2 * m * n)))
        test = significance(rank_sum_null(ties, m), u, how)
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


class SmirnovResult(SeveralResult):
    """The result of `kolmogorov_smirnov`. Its statistic is the gap D.

    Examples
    --------
    >>> import exactstats as es
    >>> es.kolmogorov_smirnov([1, 2, 3, 7], [4, 5, 6, 8]).statistic
    0.75
    """

    title = "Kolmogorov–Smirnov test"
    _symbol = "D"

    def _value(self) -> str:
        x, y = self._samples.names
        gap = {
            "two-sided": "between the two distribution functions",
            "greater": f"in the direction of lower values of {x} than of {y}",
            "less": f"in the direction of higher values of {x} than of {y}",
        }
        return f"{super()._value()}, the greatest gap {gap[self.alternative]}"


def smirnov_row(samples: Samples, how: Procedure) -> SmirnovResult:
    """Test one pair of samples."""
    table, (m, n) = samples.tie_table()[1], samples.sizes
    null = Smirnov(table.sum(axis=0), m, how.rule.alternative)
    gap = int(null.of_tables(table))
    test = significance(null, gap, how)
    return SmirnovResult(gap / (m * n), test, samples, Axis("D", 1 / (m * n)))


@on_samples
def kolmogorov_smirnov(
    x: SamplesLike,
    y: SamplesLike | None = None,
    alternative: Alternative = "two-sided",
    *,
    mid_p: bool = False,
    method: MethodName = "auto",
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
    axis: int | None = None,
) -> SmirnovResult | Batch[SmirnovResult]:
    """Compare the whole distributions of two independent samples.

    It is exact, with or without ties, to about a million observations.

    Parameters
    ----------
    x, y : array_like
        As for `rank_sum`.
    alternative : {"two-sided", "less", "greater"}
        As in SciPy: "greater" means that the distribution function of x is
        somewhere above that of y, so that x has more *low* values.
    mid_p, method, rng, nan_policy, axis
        The shared options; see `Result`.

    Returns
    -------
    SmirnovResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> x, y = [1, 2, 2, 3, 5, 7], [2, 3, 3, 5, 8, 9, 9]
    >>> es.kolmogorov_smirnov(x, y).fraction
    Fraction(40, 143)
    """
    samples = as_samples(x, y, nan_policy, axis)
    how = as_procedure(as_rule(alternative, "distance", mid_p), method, rng)
    return result_or_batch(samples, smirnov_row, how)
