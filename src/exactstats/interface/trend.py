"""The function for a trend.

The public function trend_test and its result. The course derives the test.
Here the scores are checked and made whole, and the table becomes an urn
from which the events are drawn.

Generated from book/interface/trend.md: edit it there.
"""

import math
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, ClassVar

import numpy as np

from exactstats.computing.significance import Procedure, significance
from exactstats.computing.subset_sums import urn_of
from exactstats.computing.tails import score_sum_null
from exactstats.core.null_distribution import Alternative
from exactstats.interface.batches import Batch, result_or_batch
from exactstats.interface.findings import TableResult, describe_groups
from exactstats.interface.options import (
    NormalMethod,
    Seed,
    TailRule,
    is_one_sided,
    not_applicable,
    score_procedure,
)
from exactstats.interface.results import Axis
from exactstats.interface.signatures import on_tables
from exactstats.interface.tables import (
    StackLike,
    TableLike,
    as_table,
    find_line,
    spoken,
    with_both_outcomes,
)
from exactstats.support.basics import as_typed
from exactstats.support.reports import format_number, listed
from exactstats.support.table import Table, label_text


def may_be_misordered(labels: Sequence[object]) -> bool:
    """Say whether these words seem to be in no order but the alphabet's."""
    words = [label for label in labels if isinstance(label, str)]
    if len(words) < 3 or words != sorted(words) or max(map(len, words)) == 1:
        return False
    found = [re.search(r"\d+(\.\d+)?", word) for word in words]
    numbers = [float(match[0]) for match in found if match]
    return len(numbers) < len(words) or numbers != sorted(numbers)


def as_scores(scores: Any, table: Table) -> list[Fraction]:
    """Return a score for each row, as the decimal typed."""
    labels, rows = table.row_labels, table.counts.shape[-2]
    if scores is None and may_be_misordered(labels):
        raise ValueError(
            "the rows are in alphabetical order, which may not be the order "
            "of the trend; pass scores= with a number for each of "
            + ", ".join(map(label_text, labels[:20]))
        )
    if isinstance(scores, Mapping):
        placed = {
            find_line("each key of scores", key, labels, rows): score
            for key, score in scores.items()
        }
        scores = [placed[row] for row in sorted(placed)]
    scores = range(rows) if scores is None else scores
    if np.shape(scores) != (rows,):
        raise ValueError(
            f"scores must have one number for each of the {rows} rows"
        )
    return [as_typed("each score", score) for score in scores]


LONGEST_SCORE = 10**100  # so that a variance is within the range of a float


def in_whole_units(scores: Sequence[Fraction]) -> tuple[list[int], Fraction]:
    """Write each score as the least plus a whole number of one unit."""
    least, multiple = min(scores), math.lcm(*(s.denominator for s in scores))
    gaps = [int((score - least) * multiple) for score in scores]
    divisor = math.gcd(*gaps) or 1
    if max(*gaps, multiple, int(abs(least))) > LONGEST_SCORE:
        raise ValueError(
            "the scores have over 100 digits; round or rescale them"
        )
    return [gap // divisor for gap in gaps], Fraction(divisor, multiple)


MOST_SCORES = 10


class TrendResult(TableResult):
    """The result of `trend_test`.

    Attributes
    ----------
    statistic : float
        The sum of the scores of the subjects in the first column.
    z : float
        The statistic less its mean, in standard deviations.
    scores : tuple of float
        The score of each row.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.trend_test([[0, 8], [1, 7], [3, 5], [4, 4]])
    >>> result.statistic, round(result.z, 2), result.scores
    (19.0, 2.52, (0.0, 1.0, 2.0, 3.0))
    """

    z: float
    scores: tuple[float, ...]
    _scale: Axis

    title = "Cochran–Armitage trend test"
    _columns: ClassVar[tuple[str, ...]] = ("z",)

    def _observed(self) -> str:
        table, rows = spoken(self.table), len(self.scores)
        if rows <= MOST_SCORES:
            scores = listed(f"{score:.10g}" for score in self.scores)
            return f"{describe_groups(table)}, with scores {scores}"
        ends = np.argmin(self.scores), np.argmax(self.scores)
        groups = listed(table.describe(int(row)) for row in ends)
        return (
            f"{table.column(0)} in {groups}, the lowest and highest of "
            f"{rows} scores"
        )

    def _facts(self) -> dict[str, str]:
        total = f"{format_number(self.statistic)} for {self.table.column(0)}"
        statistic = f"{total}, z = {self.z:.2f}"
        return {"observed": self._observed(), "score sum": statistic}

    def _finding(self) -> str:
        return f"We observed {self._observed()}"

    def _axis(self) -> Axis:
        return self._scale


def trend_row(
    scores: list[Fraction], table: Table, how: Procedure
) -> TrendResult:
    """Test one table."""
    whole, unit = in_whole_units(scores)
    events, sizes = table.counts[:, 0].tolist(), table.counts.sum(axis=1)
    urn = urn_of(np.array(whole, object), sizes, sum(events))
    null = score_sum_null([urn])
    observed = sum(score * count for score, count in zip(whole, events))
    offset = min(scores) * sum(events)
    label = f"sum of the scores with {table.column(0)}"
    return TrendResult(
        float(offset + unit * observed),
        significance(null, observed, how),
        table,
        float(observed - null.mean) / (math.sqrt(null.variance) or 1),
        tuple(map(float, scores)),
        Axis(label, float(unit), float(offset)),
    )


@on_tables
def trend_test(
    table: TableLike | StackLike,
    alternative: Alternative = "two-sided",
    *,
    scores: Any = None,
    two_sided: TailRule = "central",
    mid_p: bool = False,
    method: NormalMethod = "auto",
    rng: Seed = None,
    event: object = None,
    reference: object = None,
) -> TrendResult | Batch[TrendResult]:
    """Test for a trend in proportions: the exact Cochran–Armitage test.

    Parameters
    ----------
    table : array_like, frame or Table
        A row for each group, with its numbers of subjects with and without
        the event. No row is a reference group.
    alternative : {"two-sided", "less", "greater"}
        "greater" means that the risk rises with the score.
    scores : sequence of numbers, or dictionary by row label, optional
        A score for each row, such as its dose; by default 0, 1, 2, ….
        Choose them before looking at the outcomes.
    two_sided, mid_p, method, rng, event, reference
        The shared options; see `Result`.

    Returns
    -------
    TrendResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> es.trend_test([[0, 2], [1, 1], [2, 0]], "greater").fraction
    Fraction(1, 10)
    """
    sided = is_one_sided(alternative)
    checked = with_both_outcomes(as_table(table, event, needs_event=sided))
    how = score_procedure(alternative, two_sided, mid_p, method, rng)
    if reference is not None:
        raise not_applicable("reference", "trend_test, whose rows have scores")
    rows, columns = checked.counts.shape[-2:]
    if columns != 2:
        raise ValueError(
            "trend_test needs a row for each group and two columns, with and "
            f"without the event, but the table is {rows} × {columns}; "
            "transpose it, or for an ordered outcome use jonckheere"
        )
    row = partial(trend_row, as_scores(scores, checked))
    return result_or_batch(checked, row, how)
