"""The function for stratified tables.

The public function `mantel_haenszel`, its result, and the result of the
test of homogeneity. The course derives both tests, and two chapters of
Computing make them fast.

Generated from book/interface/strata.md: edit it there.
"""

import math
import textwrap
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from exactstats.computing.approximations import ChiSquare
from exactstats.computing.budget import SECOND
from exactstats.computing.confidence import holding
from exactstats.computing.distributions import Counted
from exactstats.computing.homogeneity import Zelen, cost_of_vast_strata
from exactstats.computing.large_counts import log_cell_probability
from exactstats.computing.noncentral import WINDOW_DEPTH, likeliest_odds
from exactstats.computing.significance import AUTO, Procedure, significance
from exactstats.computing.strata import (
    CellSum,
    Pieces,
    Strata,
    cells_at,
    common_window,
    piece_work,
    robins_interval,
)
from exactstats.computing.tilted_intervals import (
    accepted_odds,
    agreeing,
    check_confidence,
    odds_interval,
    reciprocal,
)
from exactstats.core.null_distribution import Alternative, Rule, TwoSided
from exactstats.interface.effects import SUMMARY_ALPHA, EffectResult
from exactstats.interface.findings import TableResult, describe_groups
from exactstats.interface.fisher import as_spoken, inverted, two_by_two_test
from exactstats.interface.options import (
    ChiSquareMethod,
    NormalMethod,
    Seed,
    as_procedure,
    as_rule,
    is_one_sided,
)
from exactstats.interface.results import Axis, Result
from exactstats.interface.tables import (
    StackLike,
    TableLike,
    as_table,
    with_both_outcomes,
)
from exactstats.support.basics import TooLargeError
from exactstats.support.forest import draw_forest
from exactstats.support.interval import Interval, format_effect
from exactstats.support.plots import plain_text
from exactstats.support.reports import counted, format_pvalue
from exactstats.support.table import Table
from exactstats.tables.odds_ratio import sample_odds_ratio
from exactstats.tables.strata import mantel_haenszel_ratio

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class HomogeneityResult(Result):
    """The result of Zelen's test that the strata share one odds ratio.

    Attributes
    ----------
    statistic : float
        The probability of the observed tables, given their margins and the
        sum of their top-left cells. For vast strata it is approximate.
    strata : int
        The number of strata that hold both groups and both outcomes.

    Examples
    --------
    >>> import exactstats as es
    >>> tables = [[[3, 0], [0, 3]], [[0, 3], [3, 0]]]
    >>> es.mantel_haenszel(tables).homogeneity().fraction
    Fraction(1, 82)
    """

    strata: int
    _log_probability: float

    title = "Zelen's test of homogeneity"
    _columns: ClassVar[tuple[str, ...]] = ("strata",)

    def _facts(self) -> dict[str, str]:
        return {
            "informative strata": f"{self.strata:,}",
            "probability": format_pvalue(self._log_probability),
        }

    def _finding(self) -> str:
        found = "" if self._test.rejects(SUMMARY_ALPHA) else "no "
        names = "informative stratum", "informative strata"
        return (
            f"At the 5% level there was {found}evidence that the odds ratio "
            f"differed among {counted(self.strata, *names)}"
        )

    def _axis(self) -> Axis:
        offset = -self._log_probability - self._test.observed
        return Axis("negative log probability of the tables", 1, offset)


def zelen_test(pieces: Pieces, how: Procedure) -> HomogeneityResult:
    """Test whether the strata of a sum have the same odds ratio."""
    strata, count = pieces.strata, pieces.strata.count
    work = piece_work(strata)
    may_approximate = how.method.approximate or how.method.asymptotic
    prefers_curve = may_approximate and work > SECOND
    if count < 2 or strata.observed in (0, strata.greatest):
        certain = Counted({0: 1})
        certain.upper_tail_only = True
        test, log = significance(certain, 0, how), 0.0
    elif prefers_curve and (found := cost_of_vast_strata(strata)):
        cost, log = found
        test = significance(ChiSquare(count - 1, 0.5), cost, Procedure(Rule()))
    elif work <= AUTO.work:
        null = Zelen(strata)
        test = significance(null, null.observed, how)
        logs = log_cell_probability(*cells_at(strata.each, strata.x))
        log = float(logs.sum()) - pieces.log_point(strata.observed)
    else:
        raise TooLargeError(
            "the strata are too many or too large for Zelen's test; test the "
            'largest ones apart from the others, with method="auto"'
        )
    return HomogeneityResult(math.exp(log), test, count, log)


MOST_LINES = 20


def forest_lines(
    table: Table, rule: Rule
) -> list[tuple[str, float, Interval]]:
    """Return the name, odds ratio and interval of each stratum to be shown."""
    stack, lines = table.counts.reshape(-1, 4), []
    margins = stack[:, ::3].min(axis=1) + stack[:, 1:3].min(axis=1)
    for i in sorted((-margins).argsort(kind="stable")[:MOST_LINES].tolist()):
        test = two_by_two_test(cells := stack[i].tolist(), rule)
        interval = odds_interval(test, SUMMARY_ALPHA, SECOND / 10)
        lines.append((table.stratum(i), sample_odds_ratio(*cells), interval))
    return lines


class MantelHaenszelResult(TableResult, EffectResult):
    """The result of `mantel_haenszel`. Its `plot` is a forest plot.

    Attributes
    ----------
    statistic : float
        The sum of the top-left cells.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.mantel_haenszel([[[3, 1], [1, 3]], [[4, 2], [1, 5]]])
    >>> round(result.odds_ratio, 2), round(result.mantel_haenszel_ratio, 2)
    (7.23, 9.57)
    """

    _pieces: Pieces
    _is_conditional: bool  # whether the estimate comes from the pieces

    title = "Mantel–Haenszel test"
    _columns = "strata", "odds_ratio", "mantel_haenszel_ratio"
    _estimated = "odds_ratio"
    _no_effect = 1

    @property
    def strata(self) -> int:
        """The number of strata, whether or not they are informative."""
        return self.table.counts.size // 4

    @cached_property
    def mantel_haenszel_ratio(self) -> float:
        """Mantel and Haenszel's estimate of the common odds ratio."""
        return mantel_haenszel_ratio(self.table.counts.reshape(-1, 4).tolist())

    @cached_property
    def odds_ratio(self) -> float:
        """The conditional maximum likelihood estimate of the common ratio.

        With the normal approximation, or past exact reach, it is Mantel and
        Haenszel's. It is NaN if no stratum has both groups and both outcomes.
        """
        if not self._is_conditional:
            return self.mantel_haenszel_ratio
        return likeliest_odds(common_window(self._pieces, WINDOW_DEPTH))

    def homogeneity(
        self, *, method: ChiSquareMethod = "auto", rng: Seed = None
    ) -> HomogeneityResult:
        """Test whether the strata share one odds ratio, by Zelen's test.

        "auto" is exact if it can be. Otherwise it uses a scaled chi-square
        curve if the strata are all large or very many, and else simulates.
        Vast strata among small ones may raise `TooLargeError`.
        """
        how = as_procedure(Rule(), method, rng, "chi-square")
        return zelen_test(self._pieces, how)

    def _interval(self, alpha: Fraction) -> Interval:
        check_confidence(alpha, self.rule)
        if not self._is_conditional:
            found = robins_interval(self.table.counts, alpha, self.alternative)
            return holding(found, self.estimate)
        window = common_window(self._pieces, WINDOW_DEPTH - math.log(alpha))
        found = accepted_odds(window, alpha, self.rule)
        if isinstance(self._test.null, CellSum):  # and not a simulation of it
            found = agreeing(found, 1.0, not self._test.rejects(alpha))
        return holding(found, self.estimate)

    def _as_spoken(self) -> tuple[Table, float, Interval]:
        """Return the table, the estimate and the interval for a sentence."""
        table, is_inverted = as_spoken(self.table, self.rule)
        ratio, interval = self.estimate, self._summary_interval
        if is_inverted:
            return table, reciprocal(ratio), inverted(interval)
        return table, ratio, interval

    def _facts(self) -> dict[str, str]:
        informative = self._pieces.strata.count
        return {
            "strata": f"{self.strata:,}, {informative:,} informative",
            "in total": describe_groups(as_spoken(self.table, self.rule)[0]),
        }

    def _finding(self) -> str:
        seen = f"In total we observed {self._facts()['in total']}"
        name = self.table.stratum_name
        if not self._pieces.strata.count:
            return f"{seen}, but no stratum had both groups and both outcomes"
        _, ratio, interval = self._as_spoken()
        strata = counted(self.strata, "stratum", "strata")
        strata = f"{name} ({strata})" if name else strata
        return (
            f"{seen}; adjusted for {strata}, "
            f"the common odds ratio was {format_effect(ratio, interval, 1)}"
        )

    def _draw(self, ax: "Axes") -> None:
        table, ratio, interval = self._as_spoken()
        lines = forest_lines(table, self.rule)
        draw_forest([*lines, ("common", ratio, interval)], ax)
        groups = f"{table.row(0)} against {table.row(1)}"
        odds = f"odds ratio of {table.column(0)}, {groups}"
        note = "with 95% intervals"
        if len(lines) < self.strata:
            note += f"; {len(lines)} of {self.strata:,} strata shown"
        ax.set_xlabel(plain_text(f"{textwrap.fill(odds, 56)}\n{note}"))


def mantel_haenszel(
    tables: StackLike | TableLike,
    alternative: Alternative = "two-sided",
    *,
    two_sided: TwoSided = "probability",
    mid_p: bool = False,
    method: NormalMethod = "auto",
    rng: Seed = None,
    event: object = None,
    reference: object = None,
) -> MantelHaenszelResult:
    """Compare two groups within strata, by the exact Mantel–Haenszel test.

    The strata may be centres, age bands, studies or matched sets. One that
    lacks a group or an outcome is allowed, and carries no information.

    Parameters
    ----------
    tables : array_like of shape (strata, 2, 2), list or dictionary of tables
        Or ``crosstab(group, outcome, strata=)``. In each table the rows are
        the groups. On one stratum the test equals `fisher_exact`.
    alternative : {"two-sided", "less", "greater"}
        "greater" means that the common odds ratio is above 1.
    method : {"auto", "exact", "monte-carlo", "normal"}
        "normal" is the classical test, with its continuity correction, and
        gives Mantel and Haenszel's estimate with a Wald interval. Unless p
        is exact, the central rule takes the place of the probability rule.
    two_sided, mid_p, rng, event, reference
        The shared options; see `Result`.

    Returns
    -------
    MantelHaenszelResult

    Examples
    --------
    >>> import exactstats as es
    >>> tables = [[[2, 0], [0, 2]], [[1, 0], [0, 2]]]
    >>> es.mantel_haenszel(tables, "greater").fraction
    Fraction(1, 18)
    """
    sided = is_one_sided(alternative)
    table = as_table(tables, event, reference, needs_event=sided)
    table = with_both_outcomes(table)
    rule = as_rule(alternative, two_sided, mid_p)
    how = as_procedure(rule, method, rng, "normal")._replace(correction=0.5)
    if table.counts.shape[-2:] != (2, 2) or table.counts.ndim > 3:
        raise ValueError(
            "mantel_haenszel needs a 2×2 table for each stratum, in the shape "
            f"(strata, 2, 2), not {table.counts.shape}; if the strata are the "
            "last axis, as in R, use np.moveaxis(tables, -1, 0)"
        )
    null = CellSum(strata := Strata(table.counts))
    conditional = null.work <= how.method.work and not how.method.asymptotic
    if two_sided == "probability" and not (conditional and how.method.exact):
        # Without single probabilities, the nearest rule is the central one.
        how = how._replace(rule=rule._replace(two_sided="central"))
    statistic = float(sum(table.counts.reshape(-1, 4)[:, 0].tolist()))
    test = significance(null, strata.observed, how)
    pieces = null.pieces
    return MantelHaenszelResult(statistic, test, table, pieces, conditional)
