"""Fisher's exact test.

The public functions `fisher_exact`, for a table of any shape or a stack of
tables, and `fishertest`, which keeps the contract of the MATLAB function of
that name. [The course](../tables/fisher.ipynb) explains how to use them.
Here we choose the distribution and put the result into words.

Generated from book/interface/fisher.md: edit it there.
"""

import math
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from exactstats.computing.confidence import wald_interval
from exactstats.computing.large_tables import (
    STATISTIC_LABEL,
    TableDistribution,
)
from exactstats.computing.log_concave import (
    Hypergeometric,
    smallest_margin,
    two_by_two_pvalue,
)
from exactstats.computing.noncentral import conditional_odds_ratio
from exactstats.computing.significance import (
    AUTO,
    Procedure,
    Significance,
    significance,
)
from exactstats.computing.stacks import table_keys, two_by_two_pvalues
from exactstats.computing.tilted_intervals import odds_interval, reciprocal
from exactstats.core.null_distribution import Alternative, Rule, TwoSided
from exactstats.interface.batches import (
    Batch,
    Columns,
    ShortCuts,
    result_or_batch,
)
from exactstats.interface.effects import EffectResult
from exactstats.interface.findings import (
    TableResult,
    describe_groups,
    describe_shape,
)
from exactstats.interface.options import (
    MethodName,
    Seed,
    as_level,
    as_procedure,
    as_rule,
    not_applicable,
    one_of,
)
from exactstats.interface.results import Axis, outline_from
from exactstats.interface.signatures import on_tables
from exactstats.interface.tables import (
    StackLike,
    TableLike,
    as_table,
    cells_of,
    moved,
    plain_cells,
    spoken,
    truth,
)
from exactstats.support.basics import Integers, Level
from exactstats.support.interval import Interval, format_effect
from exactstats.support.plots import draw_null
from exactstats.support.reports import format_number
from exactstats.support.table import Table
from exactstats.tables.enumeration import PROBABILITY_RULE
from exactstats.tables.hypergeometric import Cells
from exactstats.tables.odds_ratio import sample_odds_ratio

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def two_by_two_part(table: Table) -> Table | None:
    """Return the 2×2 table that this one amounts to, if there is one."""
    counts = table.counts
    if counts.shape == (2, 2):
        return table
    rows = np.flatnonzero(counts.any(axis=1)).tolist()
    columns = np.flatnonzero(counts.any(axis=0)).tolist()
    if not len(rows) == len(columns) == 2:
        return None
    labels = tuple(map(table.row, rows)), tuple(map(table.column, columns))
    return Table(counts[np.ix_(rows, columns)], *labels)


def two_by_two_test(cells: Cells, rule: Rule) -> Significance:
    """Test one 2×2 table exactly, which is possible at any size."""
    a, b, c, d = cells
    p = two_by_two_pvalue(a, b, c, d, rule)
    return Significance(p, rule, Hypergeometric(a, b, c, d), a)


def as_spoken(table: Table, rule: Rule) -> tuple[Table, bool]:
    """Turn a table for a sentence, and say if its odds ratio is inverted."""
    turned = spoken(table)
    if turned is table or rule.alternative == "two-sided":
        return turned, turned is not table
    return moved(turned, -2, 1, 0), False


def inverted(interval: Interval) -> Interval:
    """Return the interval for the reciprocal."""
    low, high = reciprocal(interval.high), reciprocal(interval.low)
    closed = interval.high_closed or low == 0, interval.low_closed
    return Interval(low, high, interval.level, *closed, interval.method)


class FisherResult(TableResult, EffectResult):
    """The result of `fisher_exact`.

    Its `statistic` is the sample odds ratio of a 2×2 table, and for any
    other shape the probability of the observed table. The
    `confidence_interval` is for the odds ratio, and inverts this test. When
    every cell is about 10**10 or more it is Wald's, as its `method` says.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.fisher_exact([[40, 13], [26, 21]])
    >>> print(round(result.odds_ratio, 4), result.confidence_interval())
    2.4852 [1.003, 6.18]
    """

    _work: float

    title = "Fisher's exact test"
    _estimated = "odds_ratio"
    _no_effect = 1

    @property
    def odds_ratio(self) -> float:
        """The sample odds ratio ad/bc, or nan if a margin is empty."""
        return sample_odds_ratio(*self._cells)

    @cached_property
    def conditional_odds_ratio(self) -> float:
        """The odds ratio that makes the table likeliest, given its margins."""
        return conditional_odds_ratio(*self._cells)

    def to_dict(self) -> dict[str, Any]:
        """Return plain values, so that many results make a data frame."""
        ratio = self.odds_ratio if self._part else math.nan
        total = int(self.table.counts.sum())
        return super().to_dict() | {"odds_ratio": ratio, "total": total}

    @cached_property
    def _part(self) -> Table | None:
        return two_by_two_part(self.table)

    @property
    def _cells(self) -> Cells:
        if not isinstance(self._source, Table):
            return self._source
        if self._part is None:
            raise ValueError(
                f"there is no odds ratio for {describe_shape(self.table)}; "
                "choose or merge categories to make it 2×2"
            )
        return cells_of(self._part)

    def _limits(self, alpha: Fraction) -> Interval:
        test = self._test
        if not isinstance(test.null, Hypergeometric):
            test = two_by_two_test(self._cells, self.rule)
        return odds_interval(test, alpha, self._work)

    def _caution(self) -> str:
        return super()._caution() if self._part else ""

    def _facts(self) -> dict[str, str]:
        if self._part is None:
            return {"observed": describe_shape(self.table)}
        table, _ = as_spoken(self._part, self.rule)
        ratio = format_number(sample_odds_ratio(*cells_of(table)))
        odds = f"odds of {table.column(0)} for {table.row(0)}"
        meaning = f"{ratio}: the {odds} over those for {table.row(1)}"
        if math.isnan(self.odds_ratio):
            meaning = "undefined, because a row or a column is empty"
        facts = {"observed": describe_groups(table), "odds ratio": meaning}
        if self.alternative != "two-sided":
            side = "higher" if self.alternative == "greater" else "lower"
            facts["alternative"] = f"{side} {odds}"
        return facts

    def _finding(self) -> str:
        if self._part is None:
            return f"Independence was tested in {describe_shape(self.table)}"
        table, is_inverted = as_spoken(self._part, self.rule)
        seen, cells = describe_groups(table), cells_of(table)
        if smallest_margin(*cells) == 0:
            return f"We observed {seen}, so the odds ratio was undefined"
        interval = self._summary_interval
        interval = inverted(interval) if is_inverted else interval
        effect = format_effect(sample_odds_ratio(*cells), interval, 1)
        return f"We observed {seen}; the odds ratio was {effect}"

    def _draw(self, ax: "Axes") -> None:
        test, axis = self._test, Axis(STATISTIC_LABEL)
        if isinstance(test.null, Hypergeometric) and (table := self._part):
            cells, corner = self._cells, 0
            # A vast count with a narrow range would make an unreadable axis.
            if cells[0] > 10_000 * (smallest_margin(*cells) + 1):
                test, corner = two_by_two_test(cells[::-1], self.rule), 1
            row, column = table.row(corner), table.column(corner)
            axis = Axis(f"count of {row} and {column}")
        draw_null(outline_from(test, axis), ax)


def fisher_row(table: Table, how: Procedure) -> FisherResult:
    """Test one table."""
    part = two_by_two_part(table)
    if part and how.method.exact:
        test = two_by_two_test(cells_of(part), how.rule)
    else:
        context = 'method="monte-carlo"' if part else "a table that is not 2×2"
        for name in "alternative", "two_sided":
            value = getattr(how.rule, name)
            if value != getattr(PROBABILITY_RULE, name):
                raise not_applicable(f"{name}={value!r}", context)
        null = TableDistribution(table.counts)
        test = significance(null, null.observed, how)
    statistic = math.exp(-test.observed)
    if part:
        statistic = sample_odds_ratio(*cells_of(part))
    return FisherResult(statistic, test, table, how.method.work)


def all_at_once(tables: Table, how: Procedure) -> ShortCuts:
    """Test a stack with arrays, if its tables are 2×2."""
    if tables.counts.shape[-2:] != (2, 2) or not how.method.exact:
        return ShortCuts()
    counts = tables.counts.reshape(-1, 2, 2)

    def together(places: Integers) -> Columns:
        pvalues, logs = two_by_two_pvalues(counts.take(places, 0), how.rule)
        return {"pvalue": pvalues, "log_pvalue": logs, "method": "exact"}

    a, b, c, d = counts.reshape(-1, 4).T
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.multiply(a, d, dtype=float)
        ratios /= np.multiply(b, c, dtype=float)
    known: dict[str, Any] = {"total": a + b + c + d, "dropped": 0}
    known |= dict.fromkeys(["statistic", "odds_ratio", "estimate"], ratios)
    return ShortCuts(table_keys(counts, how.rule), together, known)


@on_tables
def fisher_exact(
    table: TableLike | StackLike,
    alternative: Alternative = "two-sided",
    *,
    two_sided: TwoSided = "probability",
    mid_p: bool = False,
    method: MethodName = "auto",
    rng: Seed = None,
    event: object = None,
    reference: object = None,
) -> FisherResult | Batch[FisherResult]:
    """Test a table of counts for association, given its margins.

    Parameters
    ----------
    table : array, frame or Table
        A 2×2 or r×c table of counts, or a stack of shape (..., r, c). A table
        with only two occupied rows and columns is treated as 2×2.
    alternative : {"two-sided", "less", "greater"}
        "greater" means an odds ratio above 1: higher odds of the first column
        in the first row. One-sided tests need a 2×2 table, and so do the
        rules "central" and "distance".
    method : {"auto", "exact", "monte-carlo"}
        "auto" is exact for every 2×2 table.
    two_sided, mid_p, rng, event, reference
        The shared options; see `Result`.

    Returns
    -------
    FisherResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.fisher_exact([[3, 6], [1, 7]])
    >>> print(result.odds_ratio, result.fraction, result.reject(0.05))
    3.5 49/85 False
    >>> round(es.fisher_exact([[1, 3, 1, 4], [3, 5, 1, 3]]).pvalue, 4)
    0.7933
    >>> es.fisher_exact([[[2, 0], [2, 12]], [[1, 1], [1, 1]]]).pvalue.tolist()
    [0.05, 1.0]
    """
    plain = rng is event is reference is None and method == "auto"
    if plain and (cells := plain_cells(table)):
        test = two_by_two_test(cells, as_rule(alternative, two_sided, mid_p))
        return FisherResult(sample_odds_ratio(*cells), test, cells, AUTO.work)
    checked = as_table(table, event, reference)
    how = as_procedure(as_rule(alternative, two_sided, mid_p), method, rng)
    first_row = checked.row_labels[:1]
    if alternative != "two-sided" and False not in map(truth, first_row):
        checked = as_table(checked, needs_event=True)
    return result_or_batch(checked, fisher_row, how, all_at_once)


class FisherStats(NamedTuple):
    """The sample odds ratio and its Wald interval, from `fishertest`."""

    odds_ratio: float  #: The sample odds ratio, ad/bc.
    confidence_interval: Interval  #: Unbounded if a cell is 0.


def matlab_stats(cells: Cells, alpha: Fraction) -> FisherStats:
    """Return the odds ratio with the interval that MATLAB gives."""
    ratio = sample_odds_ratio(*cells)
    if 0 in cells:
        unbounded = -math.inf, math.inf, float(1 - alpha), False, False
        return FisherStats(ratio, Interval(*unbounded, "Wald"))
    variance = sum(1 / cell for cell in cells)
    return FisherStats(
        ratio, wald_interval(ratio, variance, "two-sided", alpha)
    )


def fishertest(
    x: TableLike, alpha: Level = 0.05, tail: str = "both"
) -> tuple[bool, float, FisherStats]:
    """Make Fisher's exact test of a 2×2 table as MATLAB does.

    Parameters
    ----------
    x : array, frame or Table
        A 2×2 table of counts.
    alpha : float
        The level of the test. The interval has confidence 1 - alpha.
    tail : {"both", "left", "right"}
        In any case of letters. "right" tests for an odds ratio above 1.

    Returns
    -------
    h : bool
        Whether p <= alpha, decided exactly.
    p : float
        The p-value; for "both", by the probability rule.
    stats : FisherStats
        `odds_ratio` and `confidence_interval`. The interval is approximate
        and can disagree with `h`; that of `fisher_exact` is exact.

    Examples
    --------
    >>> import exactstats as es
    >>> h, p, stats = es.fishertest([[3, 6], [1, 7]], 0.01, "right")
    >>> print(h, round(p, 4), stats.odds_ratio, stats.confidence_interval)
    False 0.3353 3.5 [0.1289, 95.04]
    """
    level = as_level("alpha", alpha)
    sides = {"both": "two-sided", "left": "less", "right": "greater"}
    spelling = tail.lower() if isinstance(tail, str) else tail
    side: Any = sides[one_of("tail", spelling, tuple(sides))]
    if (counts := as_table(x).counts).shape != (2, 2):
        raise ValueError(
            f"fishertest takes a 2×2 table, not one of shape {counts.shape}; "
            "use fisher_exact"
        )
    result = fisher_exact(counts.tolist(), side)
    return (
        result.reject(level),
        result.pvalue,
        matlab_stats(result._cells, level),
    )
