"""The risk difference and the risk ratio.

The public functions `risk_difference` and `risk_ratio`, which test any null
value and give an interval that agrees with the test, and the number needed
to treat. The statistics are in [the course](../tables/risks.ipynb), and the
algorithms are under [Computing](../computing/risks.ipynb).

Generated from book/interface/risks.md: edit it there.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import ClassVar, Literal, NamedTuple, TypeVar

from exactstats.computing.budget import Budget
from exactstats.computing.confidence import tail_level
from exactstats.computing.risks import (
    DIFFERENCE,
    RATIO,
    SCORE,
    EffectScale,
    exact_lower_limit,
    exchanged_line,
    in_floats,
    is_empty,
    safe_approximation,
    score,
    score_profile,
)
from exactstats.computing.significance import EXACT, Method, Procedure
from exactstats.computing.tilted_intervals import reciprocal
from exactstats.computing.unconditional import exchanged, maximised
from exactstats.core.null_distribution import Alternative
from exactstats.interface.batches import Batch, result_or_batch
from exactstats.interface.effects import EffectResult
from exactstats.interface.findings import describe_groups
from exactstats.interface.options import ExactMethod, as_procedure, as_rule
from exactstats.interface.signatures import on_tables
from exactstats.interface.tables import StackLike, TableLike, cells_of
from exactstats.interface.unconditional import (
    EXACT_METHODS,
    UnconditionalResult,
    equal_tables,
    two_risks,
    within_budget,
)
from exactstats.support.basics import Floats, Level, as_typed
from exactstats.support.interval import Interval, format_effect
from exactstats.support.reports import format_number
from exactstats.support.table import Table
from exactstats.tables.risks import sample_difference, sample_ratio

LEAST_ALPHA = 1e-9  # Below it, a limit may be too near to ±1 for a float.


def risk_interval(result: "RiskResult", alpha: Fraction) -> Interval:
    """Invert a result's test, exactly if its method and the budget allow."""
    cells, scale = cells_of(result.table), result._scale
    tail = float(tail_level(side := result.alternative, alpha))
    if not LEAST_ALPHA <= tail < 0.5:
        raise ValueError(
            "confidence_level must leave between 1e-9 and 0.5 beyond "
            f"each limit, not {tail:g}"
        )

    def interval(lower_limit: Callable[..., float], name: str) -> Interval:
        low, high = -math.inf, math.inf
        if side != "less" and scale.has_lower_limit(cells):
            low = lower_limit(cells, scale, tail)
        if side != "greater" and scale.has_lower_limit(exchanged(cells)):
            high = 0.0 - lower_limit(exchanged(cells), scale, tail)  # not -0.0
        ends = scale.effect(low), scale.effect(high)
        return Interval(*ends, float(1 - alpha), method=name)

    def exactly(budget: Budget) -> Interval:
        return interval(partial(exact_lower_limit, budget=budget), "exact")

    if exact := within_budget(exactly, result._method):
        return exact
    rough = SCORE if result._method.asymptotic else safe_approximation(cells)
    return interval(rough.lower_limit, rough.name)


class RiskResult(UnconditionalResult, EffectResult):
    """What the results of `risk_difference` and `risk_ratio` share.

    Attributes
    ----------
    null : float
        The value of the effect that was tested.
    """

    null: float
    _method: Method  # of the interval

    _scale: ClassVar[EffectScale]
    _name: ClassVar[str]
    _unit: ClassVar[tuple[int, str]] = 1, ""  # a factor, and its name
    _columns = "estimate", "null"
    _limits = risk_interval

    @property
    def _no_effect(self) -> float:
        return self.null

    def _facts(self) -> dict[str, str]:
        return {
            "observed": describe_groups(self.table),
            self._name: format_number(self.estimate),
            "null value": format_number(self.null),
        }

    def _finding(self) -> str:
        factor, unit = self._unit
        null, effect = factor * self.null, "undefined"
        if not math.isnan(self.estimate):
            low, high = found = self._summary_interval
            ends = replace(found, low=factor * low, high=factor * high)
            effect = format_effect(factor * self.estimate, ends, null, unit)
        if self.null != self._scale.effect(0):
            effect += f", tested against {null:.12g}"
        seen = describe_groups(self.table)
        return f"We observed {seen}; the {self._name} was {effect}"

    def _nuisance(self, share: Floats) -> tuple[Floats, str]:
        (_, low), (_, high) = self._scale.line(self.null).ends()
        return low + (high - low) * share, "risk in the second group"


class NumberNeeded(NamedTuple):
    """How many subjects must change group, on average, to change one outcome.

    A positive number is for one more event in the first group, and a negative
    number for one fewer. Printing it says so in words.

    Attributes
    ----------
    estimate : float
        The reciprocal of the risk difference.
    from_low, from_high : float
        The reciprocals of its limits. If their signs differ, the confidence
        set is everything *outside* them.
    level : float
        The confidence level.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.risk_difference([[10, 40], [20, 30]])
    >>> print(result.number_needed_to_treat())
    5 for one fewer event (95% CI 2.67 to 68.4 for one fewer event)
    """

    estimate: float
    from_low: float
    from_high: float
    level: float

    def __str__(self) -> str:
        def words(number: float) -> str:
            if not math.isfinite(number):
                return "undefined" if math.isnan(number) else "infinity"
            size = format(abs(number), ",.0f" if abs(number) >= 100 else ".3g")
            return f"{size} for one {'more' if number > 0 else 'fewer'} event"

        near, far = sorted((self.from_low, self.from_high), key=abs)
        spans = near * far < 0 and math.isfinite(far)
        link = ", through infinity, to " if spans else " to "
        alike = near * far > 0 and math.isfinite(far)
        start = words(near).split()[0] if alike else words(near)
        limits = f"{start}{link}{words(far)}"
        return f"{words(self.estimate)} ({100 * self.level:.10g}% CI {limits})"


class RiskDifferenceResult(RiskResult):
    """The result of `risk_difference`. Its statistic is the score z.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.risk_difference([[20, 30], [10, 40]])
    >>> result.estimate, result.number_needed_to_treat().estimate
    (0.2, 5.0)
    """

    title = "Risk difference test"
    _scale, _name = DIFFERENCE, "risk difference"
    _unit = 100, " percentage points"

    @property
    def estimate(self) -> float:
        """The first row's risk less the second's; NaN if a row is empty."""
        return sample_difference(*cells_of(self.table))

    def number_needed_to_treat(
        self, confidence_level: Level = 0.95
    ) -> NumberNeeded:
        """Return the reciprocal of the difference, and of its limits."""
        interval = self.confidence_interval(confidence_level)
        from_low, from_high = map(reciprocal, interval)
        estimate = reciprocal(self.estimate)
        return NumberNeeded(estimate, from_low, from_high, interval.level)


class RiskRatioResult(RiskResult):
    """The result of `risk_ratio`. Its statistic is the score z.

    Examples
    --------
    >>> import exactstats as es
    >>> es.risk_ratio([[20, 30], [10, 40]]).estimate
    2.0
    """

    title = "Risk ratio test"
    _scale, _name = RATIO, "risk ratio"

    @property
    def estimate(self) -> float:
        """The first row's risk over the second's; NaN if that is 0/0."""
        return sample_ratio(*cells_of(self.table))


MOST_BY_DEFAULT, MOST_EXACT = 3_000, 10**6  # subjects
Risk = TypeVar("Risk", bound=RiskResult)
RiskMethod = Literal[ExactMethod, "score"]


def risk_row(
    kind: type[Risk], null: Fraction, table: Table, how: Procedure
) -> Risk:
    """Test one table."""
    cells, line = cells_of(table), kind._scale.line(null)
    z, method = 0.0, EXACT  # An empty group needs no search.
    if not is_empty(cells):
        z, method = score(cells, in_floats(line)), how.method
        most = MOST_BY_DEFAULT if method.approximate else MOST_EXACT
        if sum(cells) > most:
            method = method._replace(exact=False)
    less = partial(score_profile, exchanged(cells), exchanged_line(line))
    sides = less, partial(score_profile, cells, line)
    if exact := within_budget(partial(maximised, sides, z, how.rule), method):
        return kind(z, exact, table, float(null), method)
    rough = SCORE if method.asymptotic else safe_approximation(cells)
    test = rough.test(cells, line, how.rule)
    return kind(z, test, table, float(null), method._replace(exact=False))


@on_tables
def risk_difference(
    table: TableLike | StackLike,
    alternative: Alternative = "two-sided",
    *,
    null: Level = 0,
    method: RiskMethod = "auto",
    event: object = None,
    reference: object = None,
) -> RiskDifferenceResult | Batch[RiskDifferenceResult]:
    """Estimate and test the first row's risk less the second's.

    The exact method is Chan and Zhang's: two one-sided unconditional tests,
    ordered by the score statistic. The interval spans every value that they
    do not reject.

    Parameters
    ----------
    table : array, frame or Table
        A 2×2 table with a row for each group, or a stack of them.
    alternative : {"two-sided", "less", "greater"}
        "greater" looks for a difference above `null`. A two-sided p-value
        doubles the smaller side.
    null : float
        The difference to test, taken as the decimal typed. For
        non-inferiority, give the margin and a one-sided alternative.
    method : {"auto", "exact", "score"}
        "auto" is exact up to 3,000 subjects. Beyond that it is "score"
        (Miettinen and Nurminen) if both groups have hundreds or thousands of
        each outcome, and otherwise "likelihood-ratio", with a correction
        for continuity. Asked for by name, "score" may not keep its level.
    event, reference
        The shared options; see `Result`.

    Returns
    -------
    RiskDifferenceResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.risk_difference([[20, 30], [10, 40]])
    >>> print(round(result.pvalue, 4), result.confidence_interval())
    0.0352 [0.01463, 0.3748]
    """
    counts = two_risks(table, event, reference, needs_event=True)
    if not abs(value := as_typed("null", null)) <= 1 - Fraction(1, 10**12):
        raise ValueError(
            f"null must lie between -1 and 1, and not within 1e-12 of them, "
            f"but is {null}; write a percentage as a proportion"
        )
    rule = as_rule(alternative)
    how = as_procedure(rule, method, None, "score", EXACT_METHODS)
    test = partial(risk_row, RiskDifferenceResult, value)
    return result_or_batch(counts, test, how, equal_tables)


@on_tables
def risk_ratio(
    table: TableLike | StackLike,
    alternative: Alternative = "two-sided",
    *,
    null: Level = 1,
    method: RiskMethod = "auto",
    event: object = None,
    reference: object = None,
) -> RiskRatioResult | Batch[RiskRatioResult]:
    """Estimate and test the first row's risk over the second's.

    This is the relative risk. The methods are those of `risk_difference`.

    Parameters
    ----------
    table, alternative, method
        As in `risk_difference`.
    null : float
        The ratio to test, taken as the decimal typed.
    event, reference
        The shared options; see `Result`.

    Returns
    -------
    RiskRatioResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.risk_ratio([[7, 8], [12, 3]])
    >>> print(round(result.estimate, 3), result.confidence_interval())
    0.583 [0.2608, 1.037]
    """
    counts = two_risks(table, event, reference, needs_event=True)
    if not Fraction(1, 10**12) <= (value := as_typed("null", null)) <= 10**12:
        raise ValueError(
            f"null must be a ratio from 1e-12 to 1e12, not {null}; no effect "
            "is a ratio of 1"
        )
    rule = as_rule(alternative)
    how = as_procedure(rule, method, None, "score", EXACT_METHODS)
    test = partial(risk_row, RiskRatioResult, value)
    return result_or_batch(counts, test, how, equal_tables)
