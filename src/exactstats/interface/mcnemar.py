"""McNemar's test.

The public function `mcnemar`, for a yes-or-no outcome measured twice. [The
course](../ranks/mcnemar.ipynb) derives the test. Here we make sure that the
table is one of pairs, and put the result into words.

Generated from book/interface/mcnemar.md: edit it there.
"""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from exactstats.computing.binomial import binomial_significance
from exactstats.computing.confidence import holding
from exactstats.computing.paired_difference import paired_difference_interval
from exactstats.computing.significance import Procedure
from exactstats.computing.stacks import mcnemar_pvalues
from exactstats.computing.tilted_intervals import agreeing, odds_interval
from exactstats.core.null_distribution import Alternative, Rule
from exactstats.interface.batches import (
    Batch,
    Columns,
    ShortCuts,
    result_or_batch,
)
from exactstats.interface.effects import EffectResult
from exactstats.interface.findings import TableResult
from exactstats.interface.options import as_level, as_rule, not_applicable
from exactstats.interface.results import Axis
from exactstats.interface.signatures import on_tables
from exactstats.interface.tables import (
    StackLike,
    TableLike,
    as_table,
    cells_of,
    find_line,
    moved,
    spoken,
)
from exactstats.support.basics import Integers, Level
from exactstats.support.interval import Interval, format_effect
from exactstats.support.reports import format_number
from exactstats.support.table import Table, label_text, share
from exactstats.tables.odds_ratio import sample_odds_ratio


def answer_key(label: object) -> str:
    """Return the text by which two labels count as one answer."""
    text = label_text(label).strip().casefold().removesuffix(".0")
    return {"true": "1", "false": "0"}.get(text, text)


def matched_table(table: Table) -> Table:
    """Give the rows and the columns the same two answers in one order."""
    rows = list(map(answer_key, table.row_labels))
    columns = list(map(answer_key, table.column_labels))
    answers = list(dict.fromkeys(rows + columns))
    distinct = len(set(rows)) + len(set(columns)) == len(rows + columns)
    if rows and columns and len(answers) <= 2 and distinct:
        counts = np.zeros((*table.counts.shape[:-2], 2, 2), np.int64)
        i, j = ([*map(answers.index, side)] for side in (rows, columns))
        counts[..., np.c_[i], j] = table.counts
        texts = table.column_labels + table.row_labels
        labels = dict(zip(columns + rows, texts))
        both = (*(labels[answer] for answer in answers), "other")[:2]
        return replace(
            table, counts=counts, row_labels=both, column_labels=both
        )
    if table.counts.shape[-2:] != (2, 2):
        raise ValueError(
            f"mcnemar needs a 2×2 table of pairs, not one of shape "
            f"{table.counts.shape}; for ordered grades, use sign_test"
        )
    if rows and columns:
        raise ValueError(
            f"the rows are {table.row_labels} but the columns are "
            f"{table.column_labels}. If each cell counts pairs, label both "
            "with the same two answers. If the rows are occasions and the "
            "columns outcomes, the pairing is lost; use crosstab(before, "
            "after), or fisher_exact if the groups are independent"
        )
    return table


def with_event_first(table: Table, event: object) -> Table:
    """Put one answer first in both the rows and the columns."""
    labels = table.column_labels or table.row_labels
    place = find_line("event", event, labels, 2)
    turned = moved(moved(table, -1, place, 0), -2, place, 0)
    return replace(turned, _event_chosen=True)


def describe_totals(table: Table) -> str:
    """Say how often each member of a pair gave the first answer."""
    (a, b), (c, d) = table.counts.tolist()
    row, column = answers_of(table)
    first, second = (share(a + more, a + b + c + d) for more in (b, c))
    return f"{first} for {row} and {second} for {column}"


def answers_of(table: Table) -> tuple[str, str]:
    """Name the first row and the first column, so that they differ."""
    row, column = table.row(0), table.column(0)
    if row == column:
        return f"{row} in the rows", f"{column} in the columns"
    return row, column


class McNemarResult(TableResult, EffectResult):
    """The result of `mcnemar` on [a b; c d]. Its statistic is b.

    The `confidence_interval` is for the paired odds ratio, and inverts this
    test. `difference_interval` is for the difference of proportions.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.mcnemar([[20, 8], [2, 10]])
    >>> result.odds_ratio, result.difference
    (4.0, 0.15)
    >>> print(result.difference_interval())
    [-0.02883, 0.324]
    """

    title = "McNemar's test"
    _columns = "b", "c", "odds_ratio", "difference"
    _estimated = "odds_ratio"
    _no_effect = 1

    @property
    def b(self) -> int:
        """The pairs in the first row and the second column."""
        return self.table.counts.item(0, 1)

    @property
    def c(self) -> int:
        """The pairs in the second row and the first column."""
        return self.table.counts.item(1, 0)

    @property
    def discordant(self) -> tuple[int, int]:
        """The counts b and c of the pairs whose members differ."""
        return self.b, self.c

    @property
    def odds_ratio(self) -> float:
        """The paired odds ratio b / c, or nan if both are 0."""
        return sample_odds_ratio(self.b, self.c, 1, 1)

    @property
    def difference(self) -> float:
        """The first row's share of the pairs minus the first column's."""
        return (self.b - self.c) / max(int(self.table.counts.sum()), 1)

    def difference_interval(self, confidence_level: Level = 0.95) -> Interval:
        """Return Fay and Lumbard's melded interval for `difference`.

        It agrees with the ordinary test, and `mid_p` does not narrow it.
        """
        alpha = 1 - as_level("confidence_level", confidence_level)
        n, side = int(self.table.counts.sum()), self.alternative
        found = paired_difference_interval(self.b, self.c, n, alpha, side)
        test = binomial_significance(self.b, self.b + self.c, Rule(side))
        found = agreeing(found, 0.0, not test.rejects(alpha), 1e-7 / max(n, 1))
        return holding(found, self.difference)

    def _limits(self, alpha: Fraction) -> Interval:
        return odds_interval(self._test, alpha)

    def _spoken(self) -> "McNemarResult":
        if spoken(self.table) is self.table:
            return self
        turned = with_event_first(self.table, True)
        return mcnemar_row(turned, Procedure(self.rule))

    def _facts(self) -> dict[str, str]:
        said = self._spoken()
        row, column = answers_of(said.table)
        side = {"two-sided": "more or less", "greater": "more", "less": "less"}
        more = side[self.alternative]
        odds = f"{said.b}/{said.c} = {format_number(said.odds_ratio)}"
        return {
            "alternative": f"{row} is {more} common than {column}",
            "totals": describe_totals(said.table),
            "odds ratio": f"{odds}, from the discordant pairs",
        }

    def _finding(self) -> str:
        said = self._spoken()
        gap = format_effect(said.difference, said.difference_interval(), 0)
        return (
            f"We observed {describe_totals(said.table)}, a difference "
            f"of {gap}; with {said.b:,} and {said.c:,} discordant "
            f"pairs, the paired odds ratio was {said._effect()}"
        )

    def _axis(self) -> Axis:
        return Axis("discordant pairs in cell b")


def mcnemar_row(table: Table, how: Procedure) -> McNemarResult:
    """Test one matched table."""
    _, b, c, _ = cells_of(table)
    return McNemarResult(b, binomial_significance(b, b + c, how.rule), table)


def all_at_once(tables: Table, how: Procedure) -> ShortCuts:
    """Test a stack with arrays, each distinct pair of counts once."""
    a, b, c, d = tables.counts.reshape(-1, 4).T

    def together(places: Integers) -> Columns:
        pvalues, logs = mcnemar_pvalues(b[places], c[places], how.rule)
        return {"pvalue": pvalues, "log_pvalue": logs, "method": "exact"}

    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = b / c
    known: dict[str, Any] = {"statistic": b, "b": b, "c": c, "dropped": 0}
    known["odds_ratio"] = known["estimate"] = ratios
    known["difference"] = (b - c) / np.maximum(a + b + c + d, 1)
    keys = np.where((b | c) < 2**31, b << 31 | c, -1)
    if how.rule.alternative == "two-sided":  # (c, b) has the same p-value.
        keys = np.minimum(keys, c << 31 | b)
    return ShortCuts(keys, together, known)


@on_tables
def mcnemar(
    table: TableLike | StackLike,
    alternative: Alternative = "two-sided",
    *,
    mid_p: bool = False,
    event: object = None,
    reference: object = None,
) -> McNemarResult | Batch[McNemarResult]:
    """Compare two paired proportions by McNemar's exact test.

    Parameters
    ----------
    table : array, frame or Table
        Counts of pairs [a b; c d], with the first member's answer in the
        rows and the second's in the columns, or a stack of such tables.
        Labelled columns are put in the order of the rows.
    alternative : {"two-sided", "less", "greater"}
        "greater" means that b tends to exceed c: the first row's answer is
        more common in the first member than in the second.
    event, reference : optional
        The event is put first in both the rows and the columns. There is no
        reference group.
    mid_p
        The shared options; see `Result`.

    Returns
    -------
    McNemarResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> es.mcnemar([[20, 8], [2, 10]]).fraction
    Fraction(7, 64)
    """
    tables = matched_table(as_table(table))
    how = Procedure(as_rule(alternative, mid_p=mid_p))
    if reference is not None:
        raise not_applicable("reference", "mcnemar, whose rows are not groups")
    if event is not None:
        tables = with_event_first(tables, event)
    elif alternative != "two-sided":
        tables = as_table(tables, needs_event=True)
    return result_or_batch(tables, mcnemar_row, how, all_at_once)
