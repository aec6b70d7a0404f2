"""Results that estimate a shift.

The rank-sum, signed-rank and sign tests all estimate how far one sample
lies above the other. This appendix holds the part of their results that
they share.

Generated from book/interface/shifts.md: edit it there.
"""

from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar

from exactstats.computing.confidence import admitting
from exactstats.computing.shift_intervals import (
    ShiftProblem,
    shift_estimate,
    shift_interval,
)
from exactstats.computing.significance import AUTO, EXACT, Procedure
from exactstats.interface.effects import SUMMARY_ALPHA, EffectResult
from exactstats.interface.findings import SamplesResult
from exactstats.ranks.normal import standard_score
from exactstats.support.basics import Level
from exactstats.support.interval import Interval, format_effect


class ShiftResult(SamplesResult, EffectResult):
    """The result of a test that also estimates a shift."""

    _procedure: Procedure

    _multiple: ClassVar[int] = 2  # the null distribution is of this multiple

    _estimator: ClassVar[str] = "Hodges–Lehmann estimate"
    _estimated = "shift"

    @property
    def z(self) -> float:
        """The standard score of the statistic, corrected for ties."""
        null, k = self._test.null, self._multiple
        deviation = float(self._test.observed - null.mean) / k
        options = self.alternative, self._procedure.correction > 0
        return standard_score(deviation, null.variance / k**2, *options)

    @cached_property
    def shift(self) -> float:
        """The estimate of x − y, at which the test finds no difference."""
        return shift_estimate(self._problem)

    def confidence_interval(self, confidence_level: Level = 0.95) -> Interval:
        """Return the shifts x − y that are not rejected, with their ends.

        The interval is closed and holds the estimate. It is unbounded if the
        samples are too small for the level. It holds 0 if the test does not
        reject; with ties or zeros it can also hold 0 when the test does.
        Infinite values are not moved by a shift.

        Without ties, ``level`` is the exact coverage for continuous
        populations. With ties it is the level asked for. An exact interval
        covers at least that often, whatever the population's ties.
        ``method`` names any approximation, mid-p included.

        Dates and durations give days if all are whole days, and otherwise
        seconds; ordered categories give a number of categories.
        """
        return super().confidence_interval(confidence_level)

    def to_dict(self) -> dict[str, Any]:
        """Return plain values, with the samples' names as x and y."""
        return super().to_dict() | dict(zip("xy", self._samples.names))

    @property
    def _problem(self) -> ShiftProblem:
        raise NotImplementedError

    def _search(self, how: Procedure, alpha: Fraction) -> Interval:
        return shift_interval(self._problem, how, alpha)

    def _interval(self, alpha: Fraction) -> Interval:
        found = self._search(self._procedure, alpha)  # it holds the estimate
        return admitting(found, 0.0, self._test, alpha)

    @cached_property
    def _summary_interval(self) -> Interval:
        if self._procedure.method != EXACT:
            return self._usual_interval
        how = self._procedure._replace(method=AUTO)
        found = self._search(how, SUMMARY_ALPHA)
        return admitting(found, 0.0, self._test, SUMMARY_ALPHA)

    def _shift_in_words(self) -> str:
        effect = format_effect(self.shift, self._summary_interval, 0)
        return f"the {self._estimator} of {self._difference()} was {effect}"

    def _why_null_is_kept(self) -> str:
        if 0 in tuple(self._summary_interval):
            return "ties put an end at exactly 0, and the ends are included"
        return "the two were not both computed exactly"
