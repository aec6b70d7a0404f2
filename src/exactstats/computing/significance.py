"""Exact, approximate or simulated.

Every test answers by the first of three methods that is within reach: the
exact distribution, an approximation whose error has been measured, or a
simulation. This chapter makes that choice in one place, and keeps with each
p-value what is needed to turn it into a fraction or to compare it exactly
with a level.

Generated from book/computing/significance.md: edit it there.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from exactstats.computing.approximations import Normal
from exactstats.computing.budget import SECOND, Budget, OverBudget, Progress
from exactstats.computing.distributions import (
    EVERYTHING,
    Distribution,
    PValue,
    Region,
    pvalue_of,
    pvalue_of_ratio,
    region_of,
)
from exactstats.computing.simulation import SIMULATION_WORK, simulate
from exactstats.core.null_distribution import Rule
from exactstats.support.basics import Numeric, TooLargeError

FRACTION_WORK = 2 * SECOND


def doubtful_band(alpha: Fraction) -> tuple[float, float]:
    """Return the range of log p in which floats cannot compare p and alpha."""
    log_alpha = pvalue_of_ratio(*alpha.as_integer_ratio()).log_pvalue
    doubt = 1e-9 + 1e-11 * abs(log_alpha)
    return log_alpha - doubt, log_alpha + doubt


class Significance(NamedTuple):
    """A p-value, with the distribution and the value that it came from."""

    p: PValue
    rule: Rule
    null: Distribution
    observed: Numeric

    def region(self) -> Region:
        """Return the values that the p-value counts."""
        return region_of(self.null, self.observed, self.rule, Budget())

    def fraction(self) -> Fraction | None:
        """Return the p-value in integers, if it is exact and they are few."""
        if self.p.is_exact:
            if (region := self.region()) == EVERYTHING:
                return Fraction(1)
            with suppress(OverBudget):
                return self.null.fraction(region, Budget(FRACTION_WORK))
        return None

    def is_close_to(self, alpha: Fraction) -> bool:
        """Say whether rounding could put p on the wrong side of alpha."""
        low, high = doubtful_band(alpha)
        return low <= self.p.log_pvalue <= high

    def rejects(self, alpha: Fraction) -> bool:
        """Say whether p <= alpha: exactly, if the fraction is within reach."""
        if not self.is_close_to(alpha):
            return self.p.log_pvalue < doubtful_band(alpha)[0]
        if (exact := self.fraction()) is not None:
            return exact <= alpha
        return self.p.pvalue <= float(alpha)


class Method(NamedTuple):
    """The sources that a p-value may come from, and the work for each."""

    exact: bool = False
    approximate: bool = False  # where that is known to be close
    simulated: bool = False
    asymptotic: bool = False  # whether it is close or not
    work: float = 5 * SECOND


AUTO = Method(exact=True, approximate=True, simulated=True)
EXACT = Method(exact=True, work=120 * SECOND)
ASYMPTOTIC = Method(asymptotic=True)
MONTE_CARLO = Method(simulated=True)


class Procedure(NamedTuple):
    """Everything that the options of a test decide about its p-value."""

    rule: Rule
    method: Method = AUTO
    seed: int = 0
    correction: float = 0  # for continuity, in the units of the statistic


def sources(
    null: Distribution, observed: Numeric, how: Procedure
) -> Iterator[Distribution]:
    """Yield the distributions that the method allows, the best first."""
    method = how.method
    if method.exact:
        yield null
    if method.approximate and (close := null.approximation(observed)):
        yield close
    if method.simulated:
        work = min(SIMULATION_WORK, method.work)
        if drawn := simulate(null, observed, how.seed, work):
            yield drawn
    if method.asymptotic:
        normal = Normal(null.mean, null.variance, how.correction)
        yield null.asymptotic() or normal


def attempt(
    null: Distribution, observed: Numeric, how: Procedure
) -> Significance | None:
    """Find a p-value from the first source that is within reach, if any."""
    for source in sources(null, observed, how):
        with suppress(OverBudget), Progress() as progress:
            budget = Budget(how.method.work, progress)
            p = pvalue_of(source, observed, how.rule, budget)
            return Significance(p, how.rule, source, observed)
    return None


def significance(
    null: Distribution, observed: Numeric, how: Procedure
) -> Significance:
    """Test an observed value against its null distribution."""
    if found := attempt(null, observed, how):
        return found
    remedy = 'method="auto" approximates or simulates it, and says which'
    if how.method.simulated:
        remedy = "round the data, merge categories, or test a random part"
    raise TooLargeError(
        f"the p-value for these data is past the limit on work; {remedy}"
    )
