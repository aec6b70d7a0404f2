"""Effects and their intervals.

Most tests also estimate an effect. Each finds its own limits. This appendix
gives their results one way to offer an estimate and an interval, and to
explain an interval that disagrees with its test.

Generated from book/interface/effects.md: edit it there.
"""

import math
from fractions import Fraction
from functools import cached_property
from typing import ClassVar

from exactstats.computing.confidence import admitting, holding
from exactstats.interface.options import as_level
from exactstats.interface.results import Result
from exactstats.support.basics import Level
from exactstats.support.interval import Interval, format_effect

SUMMARY_ALPHA = Fraction(1, 20)


def disagreement(interval: Interval, null: float, reason: str) -> str:
    """Explain, if need be, an interval that holds a rejected value."""
    if null not in interval:
        return ""
    return (
        f"The interval contains {null:g} although the test rejects it, "
        f"because {reason}."
    )


class EffectResult(Result):
    """The result of a test that also estimates an effect."""

    _estimated: ClassVar[str] = "statistic"  # the estimate's other name

    @property
    def estimate(self) -> float:
        """The estimate of the effect that `confidence_interval` is for."""
        return float(getattr(self, self._estimated))

    def confidence_interval(self, confidence_level: Level = 0.95) -> Interval:
        """Return the interval for the effect; each test says how."""
        alpha = 1 - as_level("confidence_level", confidence_level)
        if alpha == SUMMARY_ALPHA:
            return self._usual_interval
        return self._interval(alpha)

    @property
    def _no_effect(self) -> float:
        """The value of the effect under the null hypothesis."""
        return 0

    def _limits(self, alpha: Fraction) -> Interval:
        """Return the interval as the test's own method finds it."""
        raise NotImplementedError

    def _interval(self, alpha: Fraction) -> Interval:
        found = holding(self._limits(alpha), self.estimate)
        return admitting(found, self._no_effect, self._test, alpha)

    @cached_property
    def _usual_interval(self) -> Interval:
        return self._interval(SUMMARY_ALPHA)

    @property
    def _summary_interval(self) -> Interval:
        return self._usual_interval

    def _effect(self) -> str:
        """Write the estimate and its 95% interval, for `_finding`."""
        if math.isnan(self.estimate):
            return "undefined"
        interval = self._summary_interval
        return format_effect(self.estimate, interval, self._no_effect)

    def _caution(self) -> str:
        if not self._test.rejects(SUMMARY_ALPHA):
            return ""
        reason = self._why_null_is_kept()
        return disagreement(self._summary_interval, self._no_effect, reason)

    def _why_null_is_kept(self) -> str:
        if not self.method == self._summary_interval.method == "exact":
            return "the two were not both computed exactly"
        return (
            "the values that are not rejected leave a hole there, and the "
            "interval spans or closes the hole"
        )
