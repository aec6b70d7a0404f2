"""The binomial test and the test of two rates.

The public functions `binomial_test` and `poisson_test`. [The
course](../tables/binomial.ipynb) derives both. Each tests a [binomial
count](../computing/binomial.ipynb), and gets its interval by rescaling [the
interval for the odds](../computing/tilted_intervals.ipynb).

Generated from book/interface/binomial.md: edit it there.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.binomial import binomial_significance
from exactstats.computing.significance import Procedure
from exactstats.computing.tilted_intervals import odds_interval
from exactstats.core.null_distribution import Alternative, TwoSided
from exactstats.interface.batches import (
    Arrays,
    Batch,
    ShortCuts,
    result_or_batch,
)
from exactstats.interface.effects import EffectResult
from exactstats.interface.options import as_level, as_rule, side_by_side
from exactstats.interface.results import Axis
from exactstats.interface.tables import read_counts
from exactstats.support.basics import Integers, Level, as_typed
from exactstats.support.interval import Interval
from exactstats.support.reports import counted, format_number
from exactstats.support.table import as_counts, share

Many = Sequence[Any] | NDArray[Any]


def counts_of(data: Any, name: str) -> Integers:
    """Check one count, or any container of counts."""
    is_single = np.isscalar(data) or not np.iterable(data)
    return as_counts(data, name) if is_single else read_counts(data, name)


def labelled(data: object, shape: tuple[int, ...], *arrays: Any) -> Arrays:
    """Label the tests by the index of pandas data with a row for each."""
    index = getattr(data, "index", ())
    fits = not callable(index) and (len(index),) == shape
    return Arrays(arrays, shape, tuple(index) if fits else ())


def check_chance(name: str, chance: Fraction) -> Fraction:
    """Refuse a probability whose odds are near the limits of a float."""
    if float(min(chance, 1 - chance)) < 1e-100:
        raise ValueError(f"{name} must be 1e-100 or more from 0 and 1")
    return chance


class BinomialResult(EffectResult):
    """The result of `binomial_test`. Its statistic counts the successes.

    The `confidence_interval` is for the probability of success, and inverts
    this test: it is Sterne's, or with the central rule Clopper and Pearson's.

    Attributes
    ----------
    trials : int
        The number of trials.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.binomial_test(39, 215, 0.15, two_sided="central")
    >>> print(round(result.estimate, 4), result.confidence_interval())
    0.1814 (0.1323, 0.2395)
    """

    statistic: int
    trials: int
    _p: Fraction

    title = "Binomial test"
    _columns = "trials", "estimate"

    @property
    def estimate(self) -> float:
        """The proportion of successes, or nan if there were no trials."""
        return self.statistic / self.trials if self.trials else math.nan

    @property
    def _no_effect(self) -> float:
        return float(self._p)

    def _limits(self, alpha: Fraction) -> Interval:
        odds = odds_interval(self._test, alpha)
        known = {math.inf: 1.0, float(self._p / (1 - self._p)): float(self._p)}
        low, high = (known.get(end, end / (1 + end)) for end in odds)
        closed = odds.high_closed or high == 1
        return replace(odds, low=low, high=high, high_closed=closed)

    def _facts(self) -> dict[str, str]:
        return {
            "successes": share(self.statistic, self.trials),
            "null probability": format_number(self._no_effect),
        }

    def _finding(self) -> str:
        seen, null = self._facts().values()
        return (
            f"We observed success in {seen}; the proportion was "
            f"{self._effect()}, tested against {null}"
        )

    def _axis(self) -> Axis:
        return Axis("number of successes")


def binomial_row(data: Arrays, how: Procedure) -> BinomialResult:
    """Test one count."""
    k, n, p = data.arrays
    count, size, null = int(k), int(n), check_chance("p", as_level("p", p[()]))
    test = binomial_significance(count, size, how.rule, null)
    return BinomialResult(count, test, size, null)


def equal_counts(data: Arrays, how: Procedure) -> ShortCuts:
    """With one p for all the rows, let equal counts share a test."""
    k, n, p = data.arrays
    shared = p.size and not any(p.strides) and n.max() < 2**31
    return ShortCuts(k << 31 | n if shared else None)


@overload
def binomial_test(
    successes: int, trials: int, p: Level = ..., *side: str, **rule: Any
) -> BinomialResult: ...
@overload
def binomial_test(
    successes: int | Many, trials: int | Many, *rest: Any, **rule: Any
) -> Batch[BinomialResult]: ...
def binomial_test(  # type: ignore[misc]
    successes: int | Many,
    trials: int | Many,
    p: Level | Many = 0.5,
    alternative: Alternative = "two-sided",
    *,
    two_sided: TwoSided = "probability",
    mid_p: bool = False,
) -> BinomialResult | Batch[BinomialResult]:
    """Test exactly whether the probability of success is p.

    Parameters
    ----------
    successes, trials : int or array_like
        The counts. Arrays broadcast, and give a batch.
    p : float or array_like
        The null probability, strictly between 0 and 1, as the decimal typed.
    alternative : {"two-sided", "less", "greater"}
        "greater" means a probability above p.
    two_sided, mid_p
        The shared options; see `Result`.

    Returns
    -------
    BinomialResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> es.binomial_test(8, 10).fraction
    Fraction(7, 64)
    """
    k, n, chances = side_by_side(
        successes=counts_of(successes, "successes"),
        trials=counts_of(trials, "trials"),
        p=p,
    )
    if (k > n).any():
        raise ValueError(
            "there are more successes than trials; give the number of "
            "successes first, and then the total"
        )
    how = Procedure(as_rule(alternative, two_sided, mid_p))
    data = labelled(successes, k.shape, k, n, chances)
    return result_or_batch(data, binomial_row, how, equal_counts)


class PoissonResult(EffectResult):
    """The result of `poisson_test`. Its statistic is the first count.

    The `confidence_interval` is for the rate ratio, and inverts this test.

    Attributes
    ----------
    events : tuple
        The two counts.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.poisson_test([11, 21], [800, 3011], two_sided="central")
    >>> print(round(result.estimate, 3), result.confidence_interval())
    1.971 (0.8584, 4.277)
    """

    events: tuple[int, int]
    _exposures: tuple[Fraction, Fraction]

    title = "Test of two Poisson rates"
    _columns = ("estimate",)
    _no_effect = 1

    @property
    def estimate(self) -> float:
        """The first rate over the second, or nan if there were no events."""
        first, second = (k / t for k, t in zip(self.events, self._exposures))
        if not second:
            return math.inf if first else math.nan
        return float(first / second)

    def _limits(self, alpha: Fraction) -> Interval:
        odds = odds_interval(self._test, alpha)
        null = float(self._exposures[0] / self._exposures[1])
        return replace(odds, low=odds.low / null, high=odds.high / null)

    def _facts(self) -> dict[str, str]:
        first, second = (
            f"{counted(k, 'event', 'events')} in an exposure of "
            f"{float(t):,.10g}"
            for k, t in zip(self.events, self._exposures)
        )
        ratio = format_number(self.estimate)
        return {"observed": f"{first} and {second}", "rate ratio": ratio}

    def _finding(self) -> str:
        seen = self._facts()["observed"]
        return f"We observed {seen}; the rate ratio was {self._effect()}"

    def _axis(self) -> Axis:
        return Axis("events in the first group, given the total")


def poisson_row(data: Arrays, how: Procedure) -> PoissonResult:
    """Compare two rates."""
    k, other = data.arrays[0].tolist()
    first, second = (as_typed("each exposure", t) for t in data.arrays[1])
    if min(first, second) <= 0:
        raise ValueError("each exposure must be positive")
    null = check_chance("each share of the exposure", first / (first + second))
    test = binomial_significance(k, k + other, how.rule, null)
    return PoissonResult(k, test, (k, other), (first, second))


@overload
def poisson_test(
    events: Sequence[int], exposures: Sequence[Level], *side: str, **rule: Any
) -> PoissonResult: ...
@overload
def poisson_test(
    events: Many, exposures: Many, *side: str, **rule: Any
) -> Batch[PoissonResult]: ...
def poisson_test(  # type: ignore[misc]
    events: Many,
    exposures: Many,
    alternative: Alternative = "two-sided",
    *,
    two_sided: TwoSided = "probability",
    mid_p: bool = False,
) -> PoissonResult | Batch[PoissonResult]:
    """Test exactly whether two Poisson rates are equal.

    Parameters
    ----------
    events : array_like
        The two counts. An array of shape (..., 2) gives a batch.
    exposures : array_like
        The two amounts at risk, such as person-years, in any one unit.
    alternative : {"two-sided", "less", "greater"}
        "greater" means a higher first rate.
    two_sided, mid_p
        The shared options; see `Result`.

    Returns
    -------
    PoissonResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> round(es.poisson_test([11, 21], [800, 3011]).pvalue, 5)
    0.07967
    """
    counts, times = counts_of(events, "events"), np.asarray(exposures)
    if not counts.shape[-1:] == times.shape[-1:] == (2,):
        raise ValueError(
            "poisson_test compares two rates; give two counts and two "
            "exposures, as in poisson_test([11, 21], [800, 3011])"
        )
    counts, times = side_by_side(events=counts, exposures=times)
    how = Procedure(as_rule(alternative, two_sided, mid_p))
    data = labelled(events, counts.shape[:-1], counts, times)
    return result_or_batch(data, poisson_row, how)
