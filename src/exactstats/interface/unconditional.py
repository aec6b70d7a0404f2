"""Barnard's and Boschloo's tests.

The public functions `barnard` and `boschloo`, and what their results share
with those of the risk difference and the risk ratio: a p-value with no
fraction, and a plot against the nuisance parameter. The statistics are in
[the course](../tables/unconditional.ipynb), and the algorithm is under
[Computing](../computing/unconditional.ipynb).

Generated from book/interface/unconditional.md: edit it there.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, TypeVar, get_args

import numpy as np

from exactstats.computing.budget import SECOND, Budget, OverBudget, Progress
from exactstats.computing.log_concave import Hypergeometric, two_by_two_pvalue
from exactstats.computing.risks import safe_approximation
from exactstats.computing.significance import Method, Procedure, significance
from exactstats.computing.unconditional import (
    LeastFavourable,
    barnard_profile,
    boschloo_profile,
    exchanged,
    maximised,
    pooled_z,
    starting_points,
)
from exactstats.core.null_distribution import Alternative, Rule
from exactstats.interface.batches import Batch, ShortCuts, result_or_batch
from exactstats.interface.findings import TableResult, describe_groups
from exactstats.interface.options import (
    TAIL_RULES,
    ExactMethod,
    TailRule,
    as_procedure,
    as_rule,
    is_one_sided,
)
from exactstats.interface.results import Axis, InexactResult
from exactstats.interface.signatures import on_tables
from exactstats.interface.tables import (
    StackLike,
    TableLike,
    as_table,
    cells_of,
    spoken,
)
from exactstats.support.basics import Floats, TooLargeError
from exactstats.support.plots import BLUE, ORANGE
from exactstats.support.reports import format_number
from exactstats.support.table import Table
from exactstats.tables.risks import Line

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class UnconditionalResult(TableResult, InexactResult):
    """The result of `barnard` or `boschloo`.

    Its p-value counts as equal to a level if eleven digits agree.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.barnard([[3, 0], [0, 3]])
    >>> result.pvalue, result.reject(1 / 32)
    (0.03125, True)
    """

    def _facts(self) -> dict[str, str]:
        seen = describe_groups(spoken(self.table))
        return {"observed": seen, "statistic": format_number(self.statistic)}

    def _finding(self) -> str:
        return f"We observed {describe_groups(spoken(self.table))}"

    def _axis(self) -> Axis:
        return Axis("standardised statistic")

    def _nuisance(self, share: Floats) -> tuple[Floats, str]:
        """Turn shares of the way along the null line into named risks."""
        turned = spoken(self.table) is not self.table
        return 1 - share if turned else share, "common risk"

    def _draw(self, ax: "Axes") -> None:
        if not isinstance(null := self._test.null, LeastFavourable):
            return super()._draw(ax)
        points = starting_points(null.profile.degree, 800)
        log_odds = np.sort(np.append(points, null.peak.log_odds))
        logs = null.profile.at(log_odds, Budget()) + math.log(null.factor)
        visible, top = self.pvalue > 1e-250, logs.argmax()
        heights = np.exp(np.minimum(logs, 0) if visible else logs - logs[top])
        risks, name = self._nuisance(1 / (1 + np.exp(-log_odds)))
        label = f"maximum, at a risk of {round(risks[top], 9):.3g}"
        ax.plot(risks, heights, color=BLUE)
        ax.plot(risks[top], heights[top], "o", color=ORANGE, label=label)
        ylabel = "p-value at that risk" if visible else "share of the p-value"
        ax.set(xlabel=name, ylabel=ylabel, ylim=(0, 1.25 * heights[top]))
        ax.legend(loc="upper center")


class BarnardResult(UnconditionalResult):
    """Barnard's test, whose statistic is the pooled z."""

    title = "Barnard's test"


class BoschlooResult(UnconditionalResult):
    """Boschloo's test, whose statistic is Fisher's one-sided p-value."""

    title = "Boschloo's test"

    def _axis(self) -> Axis:
        return Axis("top-left cell")


LARGEST_TOTAL = 10**12


def two_risks(
    table: object, event: object, reference: object, needs_event: bool
) -> Table:
    """Read a 2×2 table, or a stack of them."""
    checked = as_table(table, event, reference, needs_event=needs_event)
    if (shape := checked.counts.shape)[-2:] != (2, 2):
        raise ValueError(
            "comparing two risks takes a 2×2 table, with a row for each group "
            f"and the event in the first column, not shape {shape}; "
            "write 0 for an outcome that nobody had, or use fisher_exact"
        )
    if checked.counts.sum(axis=(-2, -1)).max(initial=0) > LARGEST_TOTAL:
        raise TooLargeError(
            "the limit on a table's total is 10**12; use fisher_exact"
        )
    return checked


def equal_tables(stack: Table, how: Procedure) -> ShortCuts:
    """Let the equal tables of a stack share a test."""
    cells = stack.counts.reshape(-1, 4)
    return ShortCuts(np.unique(cells, axis=0, return_inverse=True)[1])


AUTO_WORK = 3 * SECOND
EXACT_METHODS = get_args(ExactMethod)
Answer = TypeVar("Answer")


def within_budget(
    compute: Callable[[Budget], Answer], method: Method
) -> Answer | None:
    """Return an exact answer, or None if the method wants an approximation."""
    if method.exact:
        work = AUTO_WORK if method.approximate else method.work
        with suppress(OverBudget), Progress() as progress:
            return compute(Budget(work, progress))
    if method.approximate or method.asymptotic:
        return None
    raise TooLargeError(
        "the exact unconditional answer for this table is past the limit "
        'on work; method="auto" approximates it, and says how'
    )


def barnard_row(table: Table, how: Procedure) -> UnconditionalResult:
    """Make Barnard's test of one table."""
    z = pooled_z(cells := cells_of(table))
    both_tails = how.rule[:2] == ("two-sided", "distance")
    make = partial(barnard_profile, both_tails=both_tails)
    sides = partial(make, exchanged(cells)), partial(make, cells)
    exact = within_budget(partial(maximised, sides, z, how.rule), how.method)
    test = exact or safe_approximation(cells).test(cells, Line(), how.rule)
    return BarnardResult(z, test, table)


@on_tables
def barnard(
    table: TableLike | StackLike,
    alternative: Alternative = "two-sided",
    *,
    two_sided: TailRule = "distance",
    method: ExactMethod = "auto",
    event: object = None,
    reference: object = None,
) -> UnconditionalResult | Batch[UnconditionalResult]:
    """Test whether two risks are equal, ordering tables by the pooled z.

    The p-value is the greatest probability, over the common risk, of a table
    at least as extreme. If the groups are very unequal, `boschloo` usually
    has more power. The result's statistic is z.

    Parameters
    ----------
    table : array, frame or Table
        A 2×2 table with a row for each group, or a stack of them.
    alternative : {"two-sided", "less", "greater"}
        "greater" looks for a higher risk in the first row.
    two_sided : {"distance", "central"}
        Order the tables by the size of z, or double the smaller side.
    method : {"auto", "exact"}
        "auto" is exact for at least 10,000 in each group. Past its limit it
        approximates as `risk_difference` does.
    event, reference
        The shared options; see `Result`.

    Returns
    -------
    UnconditionalResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> round(es.barnard([[7, 8], [12, 3]]).pvalue, 7)
    0.0682183
    """
    counts = two_risks(table, event, reference, is_one_sided(alternative))
    rule = as_rule(alternative, two_sided, offered=TAIL_RULES)
    how = as_procedure(rule, method, names=EXACT_METHODS)
    return result_or_batch(counts, barnard_row, how, equal_tables)


def boschloo_row(table: Table, how: Procedure) -> UnconditionalResult:
    """Make Boschloo's test of one table."""
    z = pooled_z(cells := cells_of(table))
    sides = [partial(boschloo_profile, t) for t in (exchanged(cells), cells)]
    exact = within_budget(partial(maximised, sides, z, how.rule), how.method)
    test = exact or significance(Hypergeometric(*cells), cells[0], how)
    if not exact:
        test = test._replace(p=test.p._replace(method="conditional"))
    rules = [how.rule]
    if how.rule.alternative == "two-sided":
        rules = [Rule("less"), Rule("greater")]
    tail = min(two_by_two_pvalue(*cells, rule).pvalue for rule in rules)
    return BoschlooResult(tail, test, table)


@on_tables
def boschloo(
    table: TableLike | StackLike,
    alternative: Alternative = "two-sided",
    *,
    method: ExactMethod = "auto",
    event: object = None,
    reference: object = None,
) -> UnconditionalResult | Batch[UnconditionalResult]:
    """Test whether two risks are equal, ordering tables by Fisher's test.

    The p-value is never greater than that of Fisher's one-sided test or, for
    two sides, of its central rule. The statistic is Fisher's one-sided
    p-value; for two sides, the smaller one.

    Parameters
    ----------
    table, alternative
        As in `barnard`. A two-sided p-value doubles the smaller side.
    method : {"auto", "exact"}
        "auto" is exact for at least 10,000 in each group. Past its limit it
        gives Fisher's p-value, and the result's method is "conditional".
    event, reference
        The shared options; see `Result`.

    Returns
    -------
    UnconditionalResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> statistic, pvalue = es.boschloo([[7, 8], [12, 3]], "less")
    >>> round(statistic, 4), round(pvalue, 4)
    (0.0641, 0.0341)
    """
    counts = two_risks(table, event, reference, is_one_sided(alternative))
    how = as_procedure(as_rule(alternative), method, names=EXACT_METHODS)
    return result_or_batch(counts, boschloo_row, how, equal_tables)
