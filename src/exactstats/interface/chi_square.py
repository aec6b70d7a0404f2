"""The function `chi_square`.

[The chapter on Pearson's approximation](../tables/chi_square.ipynb) derives
the chi-square test and finds out where it fails. This appendix makes it a
public function, which takes a table of any shape or a stack of them, and
keeps its digits when the counts are huge.

Generated from book/interface/chi_square.md: edit it there.
"""

import math

import numpy as np

from exactstats.computing.approximations import ChiSquare
from exactstats.computing.network import means_and_deviations, occupied_part
from exactstats.computing.significance import Procedure, significance
from exactstats.core.null_distribution import Rule
from exactstats.interface.batches import Batch, result_or_batch
from exactstats.interface.findings import (
    TableResult,
    describe_groups,
    describe_shape,
)
from exactstats.interface.options import as_flag, not_applicable
from exactstats.interface.results import Axis, InexactResult
from exactstats.interface.signatures import on_tables
from exactstats.interface.tables import as_table, spoken
from exactstats.support.basics import Floats, Integers
from exactstats.support.reports import counted, format_number
from exactstats.support.table import Table


def pearson_statistic(counts: Integers, correction: float = 0) -> float:
    """Return X² for a table that has no empty row or column."""
    means, gaps = means_and_deviations(counts)
    if correction:
        gaps = np.maximum(abs(gaps) - correction, 0)
    return float(np.vdot(gaps, gaps / means))


def describe_statistic(statistic: float, freedom: int) -> str:
    """Write X² with its degrees of freedom."""
    degrees = counted(freedom, "degree", "degrees")
    return f"X² = {format_number(statistic)} on {degrees} of freedom"


def small_counts_caution(expected: Floats, remedy: str) -> str:
    """Return a sentence about any expected counts below 5."""
    used = expected[expected > 0]
    if not (small := int((used < 5 - 1e-12).sum())):
        return ""
    return (
        f"Of the {used.size} expected counts, {small} "
        f"{'is' if small == 1 else 'are'} below 5 (the least is "
        f"{format_number(used.min())}), so this p-value is unreliable; "
        f"use {remedy}."
    )


class ChiSquareResult(TableResult, InexactResult):
    """The result of `chi_square`. Its `statistic` is Pearson's X².

    Attributes
    ----------
    degrees_of_freedom : int
        (r - 1)(c - 1), not counting empty rows and columns.
    continuity : bool
        Whether Yates's correction was made.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.chi_square([[10, 20], [30, 40]])
    >>> result.degrees_of_freedom, result.expected.tolist()
    (1, [[12.0, 18.0], [28.0, 42.0]])
    """

    degrees_of_freedom: int
    continuity: bool

    title = "Pearson's chi-square test"
    _columns = "degrees_of_freedom", "continuity", "cramers_v"

    @property
    def expected(self) -> Floats:
        """The expected count of each cell."""
        return means_and_deviations(self.table.counts)[0]

    @property
    def cramers_v(self) -> float:
        """The strength of association, 0 to 1, from the uncorrected X²."""
        if self.degrees_of_freedom == 0:
            return math.nan
        counts = occupied_part(self.table.counts)
        largest = int(counts.sum()) * (min(counts.shape) - 1)
        return math.sqrt(min(pearson_statistic(counts) / largest, 1))

    def _how(self) -> str:
        made = "with" if self.continuity else "no"
        return f"{self.method}, {made} continuity correction"

    def _facts(self) -> dict[str, str]:
        freedom = self.degrees_of_freedom
        facts = {"statistic": describe_statistic(self.statistic, freedom)}
        if self.table.counts.shape == (2, 2):
            facts["observed"] = describe_groups(spoken(self.table))
        if freedom:
            facts["Cramér's V"] = format_number(self.cramers_v)
            least = self.expected[self.expected > 0].min()
            facts["least expected"] = format_number(least)
        if caution := self._caution():
            facts["note"] = caution
        return facts

    def _finding(self) -> str:
        if self.degrees_of_freedom == 0:
            return "The margins allowed one table, so nothing was compared"
        facts = self._facts()
        strength = format_number(self.cramers_v)
        found = f"Cramér's V = {strength} and {facts['statistic']}"
        if "observed" in facts:
            return f"We observed {facts['observed']}, giving {found}"
        return f"In {describe_shape(self.table)}, the association had {found}"

    def _caution(self) -> str:
        if self.degrees_of_freedom:
            return small_counts_caution(self.expected, "fisher_exact")
        pointer = "To test one row or column of counts, use goodness_of_fit."
        return pointer * (1 in self.table.counts.shape)

    def _axis(self) -> Axis:
        return Axis("X²")


def chi_square_row(table: Table, how: Procedure) -> ChiSquareResult:
    """Test one table."""
    counts, continuity = occupied_part(table.counts), how.correction > 0
    if continuity and max(counts.shape) > 2:
        height, width = table.counts.shape
        context = f"a {height}×{width} table, only to a 2×2 one"
        raise not_applicable("continuity=True", context)
    freedom = math.prod(max(size - 1, 0) for size in counts.shape)
    statistic = pearson_statistic(counts, how.correction) if freedom else 0.0
    test = significance(ChiSquare(freedom), statistic, how)
    return ChiSquareResult(statistic, test, table, freedom, continuity)


@on_tables
def chi_square(
    table: object,
    *,
    continuity: bool = False,
    event: object = None,
    reference: object = None,
) -> ChiSquareResult | Batch[ChiSquareResult]:
    """Test a table for association by Pearson's approximation.

    Parameters
    ----------
    table : array, frame or Table
        An r×c table of counts, or a stack of them. Empty rows and columns are
        ignored. For an exact p-value, use `fisher_exact`.
    continuity : bool
        Whether to make Yates's correction, which is for 2×2 tables only.
    event, reference
        The shared options; see `Result`.

    Returns
    -------
    ChiSquareResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> statistic, pvalue = es.chi_square([[40, 13], [26, 21]])
    >>> round(statistic, 4), round(pvalue, 4)
    (4.5083, 0.0337)
    """
    checked = as_table(table, event, reference)
    correction = as_flag("continuity", continuity) / 2
    height, width = checked.counts.shape[-2:]
    labelled = checked.row_labels or checked.column_labels
    if min(height, width) == 1 < max(height, width) and not labelled:
        raise ValueError(
            f"a {height}×{width} table has no association to test; to compare "
            "one row or column of counts with given probabilities, use "
            "goodness_of_fit"
        )
    how = Procedure(Rule(two_sided="distance"), correction=correction)
    return result_or_batch(checked, chi_square_row, how)
