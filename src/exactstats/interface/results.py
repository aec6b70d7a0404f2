"""Results.

What every test returns: an immutable record of the statistic and the
p-value that can decide exactly whether to reject, show itself as a report,
write a sentence for a paper and draw its null distribution. All of that is
written here, once. A test's own result class adds only its estimates and
its wording.

Generated from book/interface/results.md: edit it there.
"""

import math
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    NamedTuple,
    NoReturn,
    dataclass_transform,
)

from exactstats.computing.approximations import Normal
from exactstats.computing.budget import SECOND, Budget, OverBudget
from exactstats.computing.distributions import Curve, PValue
from exactstats.computing.significance import Significance
from exactstats.computing.simulation import simulate
from exactstats.core.null_distribution import Alternative, Rule
from exactstats.interface.options import as_level
from exactstats.support.basics import Level, TooLargeError
from exactstats.support.plots import Outline, draw_null, new_axes, plain_text
from exactstats.support.reports import Reported, format_pvalue

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def describe_rule(rule: Rule, named: bool = True) -> str:
    """Say in words which outcomes a p-value counts."""
    if rule.alternative != "two-sided":
        words = f"one-sided ({rule.alternative})"
    else:
        words = f"two-sided ({rule.two_sided} rule)" if named else "two-sided"
    return f"{words}, mid-p" if rule.mid_p else words


def describe_pvalue(p: PValue) -> str:
    """Write "= 0.0375", or "< 0.0001" if only a bound is known."""
    if p.log_bound is None:
        return f"= {format_pvalue(p.log_pvalue)}"
    return f"< {math.exp(p.log_bound):.2g}"


class Axis(NamedTuple):
    """A plot's horizontal axis, which shows offset + scale * T."""

    label: str
    scale: float = 1
    offset: float = 0


def curve_of(test: Significance) -> Curve:
    """Return the null distribution, as exactly as a quick plot allows."""
    null, budget = test.null, Budget(SECOND / 2)
    with suppress(OverBudget):
        return null.curve(budget)
    if null.draw_work < SECOND / 10_000:
        null = simulate(null, test.observed, work=SECOND) or null
    else:
        null = null.asymptotic() or Normal(null.mean, null.variance)
    return null.curve(Budget())


def outline_from(test: Significance, axis: Axis) -> Outline:
    """Outline the null distribution, with the region that p counts."""
    (values, heights, continuous), region = curve_of(test), test.region()
    return Outline(
        axis.offset + axis.scale * values.astype(float),
        heights / axis.scale if continuous else heights,
        region.halves(values) / 2,
        axis.offset + axis.scale * test.observed,
        textwrap.fill(plain_text(axis.label), 56, break_long_words=False),
        "density" if continuous else "probability",
        continuous,
        region.factor == 2,
    )


@dataclass_transform(frozen_default=True, eq_default=False)
class Record(Reported):
    """A base whose subclasses are all frozen dataclasses."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, repr=False, eq=False)(cls)


class Result(Record):
    """What every test returns. It unpacks as ``statistic, pvalue``.

    A pickle carries a result between processes of one version only. To keep
    a result, store what `to_dict` returns.

    Attributes
    ----------
    statistic : float
        The test statistic; each test says which.

    Notes
    -----
    These options mean the same in every test that takes them. One that would
    have no effect on the analysis asked for is an error.

    ``two_sided`` : {"probability", "central", "distance"}
        What a two-sided p-value counts: the outcomes no likelier than this
        one, twice the smaller tail, or those at least as far from the mean.
        A one-sided test ignores it.
    ``mid_p`` : bool
        Whether the outcomes exactly as extreme as this one count by half.
    ``method`` : str
        "auto" is exact if that takes about five seconds or less. Otherwise
        it uses an approximation that is known to be close, or else simulates,
        and the result says which. "exact" works longer, and then raises
        `TooLargeError`. "monte-carlo" always simulates. "normal" and
        "chi-square" are the classical approximations, however poor.
    ``continuity`` : bool
        Whether to correct the classical approximation for continuity.
    ``rng`` : numpy.random.Generator or int
        The generator or seed of a simulation. The default is a fixed seed.
    ``event``, ``reference`` : label
        The column of a table that is the event, which is put first, and the
        row that is the reference group, which is put last. In a table without
        labels they are positions. A stack of tables gives a `Batch`.
    ``nan_policy`` : {"raise", "omit"}
        Refuse missing values, or drop and count them. A pair or a block with
        a missing member is dropped whole.
    ``axis`` : int
        Samples with more than one axis give a `Batch`. This is the axis along
        which the observations lie; by default the last.
    """

    statistic: float
    _test: Significance

    title: ClassVar[str]
    _columns: ClassVar[tuple[str, ...]] = ()

    @property
    def pvalue(self) -> float:
        """The p-value. It is 0 only if it is too small for a float."""
        return self._test.p.pvalue

    @property
    def log_pvalue(self) -> float:
        """The natural logarithm of the p-value, which is always finite."""
        return self._test.p.log_pvalue

    @property
    def method(self) -> str:
        """One of "exact", "monte-carlo" and the approximations' names."""
        return self._test.p.method

    @property
    def standard_error(self) -> float:
        """The simulation error of a Monte Carlo p-value; otherwise 0."""
        return self._test.p.standard_error

    @property
    def rule(self) -> Rule:
        """The alternative, the two-sided rule, and whether p is a mid-p."""
        return self._test.rule

    @property
    def alternative(self) -> Alternative:
        """One of "two-sided", "less" and "greater"."""
        return self.rule.alternative

    @property
    def dropped(self) -> int:
        """How many values, pairs or records were left out as missing."""
        return 0

    @cached_property
    def fraction(self) -> Fraction:
        """The exact p-value, or TooLargeError if its integers are too long.

        Only the method "exact" has one. Python prints no integer of over
        4,300 digits until you call ``sys.set_int_max_str_digits(0)``.
        """
        if not self._test.p.is_exact:
            raise ValueError(
                f"only an exact p-value has a fraction, and this one was "
                f"computed by the {self.method} method"
            )
        if (exact := self._test.fraction()) is None:
            raise TooLargeError(
                "the integers behind this p-value are too large to count; "
                "use pvalue or log_pvalue, which are good to ten digits"
            )
        return exact

    def reject(self, alpha: Level = 0.05) -> bool:
        """Say whether p <= alpha, taking alpha as the decimal typed."""
        level = as_level("alpha", alpha)
        if self._test.p.is_exact and self._test.is_close_to(level):
            return self.fraction <= level
        return self._test.rejects(level)

    def summary(self) -> str:
        """Return a sentence for a paper: the data, the effect and p."""
        how, p = self._how(), describe_pvalue(self._test.p)
        if self.method in self.title.split():
            how = how.removeprefix(self.method).removeprefix(", ")
        test = ", ".join(filter(None, [self.title, how, f"p {p}"]))
        return f"{self._finding()} ({test}). {self._caution()}".rstrip()

    def to_dict(self) -> dict[str, Any]:
        """Return plain values, so that many results make a data frame."""
        common = "method", "statistic", "pvalue", "log_pvalue"
        names = *common, "standard_error", *self._columns, "dropped"
        values = {name: getattr(self, name) for name in names}
        return {"test": self.title, **self.rule._asdict(), **values}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the null distribution and the outcomes that p counts."""
        ax = ax or new_axes()
        self._draw(ax)
        p, how = describe_pvalue(self._test.p), textwrap.fill(self._how(), 48)
        ax.set_title(f"{self.title}: p {p}\n{how}")
        return ax

    def __iter__(self) -> Iterator[float]:
        return iter((self.statistic, self.pvalue))

    def _report(self) -> tuple[str, dict[str, str]]:
        p = describe_pvalue(self._test.p).removeprefix("= ")
        facts = {"p-value": p, "method": self._how()} | self._facts()
        if self.dropped:
            facts["missing"] = f"{self.dropped} dropped"
        return self.title, facts

    def _how(self) -> str:
        """Name the method and the rule."""
        p, words = self._test.p, [self.method]
        # Under a symmetric approximation the two-sided rules are one.
        named = self.method not in ("normal", "t")
        sided = self.alternative != "two-sided"
        if sided or not self._test.null.upper_tail_only:
            words.append(describe_rule(self.rule, named))
        elif self.rule.mid_p:
            words.append("mid-p")
        if p.standard_error and p.log_bound is None:
            words.append(f"standard error {p.standard_error:.2g}")
        return ", ".join(words)

    def _draw(self, ax: "Axes") -> None:
        draw_null(outline_from(self._test, self._axis()), ax)

    def _caution(self) -> str:
        """Return any sentence that must follow the summary."""
        return ""

    def _facts(self) -> dict[str, str]:
        """Return the test's own lines of the report, at no cost."""
        raise NotImplementedError

    def _finding(self) -> str:
        """Return the first half of the summary."""
        raise NotImplementedError

    def _axis(self) -> Axis:
        """Name the statistic that `plot` draws."""
        raise NotImplementedError


class InexactResult(Result):
    """A result whose p-value is never a ratio of counts."""

    @property
    def fraction(self) -> NoReturn:
        """Absent from this result.

        :meta private:
        """
        raise AttributeError(
            f"{self.title} has no fraction, since its p-value is in general "
            "irrational; use pvalue or log_pvalue, or fisher_exact"
        )

    def reject(self, alpha: Level = 0.05) -> bool:
        """Say whether p <= alpha, as far as the digits of p can tell."""
        return self._test.rejects(as_level("alpha", alpha))

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name != "fraction"]
