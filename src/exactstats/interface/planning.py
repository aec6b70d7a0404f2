"""Planning a study.

The public functions for the power of Fisher's test and for the size of a
study. They check their arguments and call the methods of the chapters on
[power](../computing/power.ipynb) and [sample
size](../computing/sample_size.ipynb).

Generated from book/interface/planning.md: edit it there.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.budget import with_progress
from exactstats.computing.power import (
    STUDY_LIMITS,
    Study,
    exact_power,
    is_within_limits,
)
from exactstats.computing.sample_size import TrialPlan, least_group_size
from exactstats.core.null_distribution import Alternative, Rule, TwoSided
from exactstats.interface.options import (
    as_level,
    as_rule,
    as_size,
    side_by_side,
)
from exactstats.support.basics import Floats, Level, TooLargeError, as_typed


def as_proportion(name: str, value: object) -> Fraction:
    """Check a probability of success, which may be 0 or 1."""
    proportion = as_typed(name, value)
    if not 0 <= proportion <= 1:
        raise ValueError(
            f"{name} must lie between 0 and 1, not {value}; "
            "write a percentage as a proportion"
        )
    return proportion


def as_planned_level(alpha: object) -> Fraction:
    """Check a level, which floats must be able to tell from 0 and 1."""
    level = as_level("alpha", alpha)
    if not 1e-100 <= float(level) <= 0.999999:
        raise ValueError("alpha must lie between 1e-100 and 0.999999")
    return level


Levels = Level | Sequence[Level] | NDArray[Any]


def as_study(
    rule: Rule, p1: object, p2: object, n1: object, n2: object, alpha: object
) -> Study:
    """Check the truth, the sizes and the level of one study."""
    truth = as_proportion("p1", p1), as_proportion("p2", p2)
    sizes = as_size("n1", n1), as_size("n2", n2)
    study = Study(*truth, *sizes, as_planned_level(alpha), rule)
    if not is_within_limits(study):
        raise TooLargeError(STUDY_LIMITS)
    return study


@overload
def fisher_power(
    p1: Level, p2: Level, n1: int, n2: int, alpha: Level = ..., **rule: Any
) -> float: ...
@overload
def fisher_power(
    p1: Levels, p2: Levels, n1: Levels, n2: Levels, *alpha: Levels, **rule: Any
) -> Floats: ...
def fisher_power(  # type: ignore[misc]
    p1: Levels,
    p2: Levels,
    n1: Levels,
    n2: Levels,
    alpha: Levels = 0.05,
    *,
    alternative: Alternative = "two-sided",
    two_sided: TwoSided = "probability",
    mid_p: bool = False,
) -> float | Floats:
    """Return the probability that Fisher's test will give p <= alpha.

    Parameters
    ----------
    p1, p2 : float or array_like
        The true probabilities of success in the two groups. If they are
        equal, the answer is the true size of the test.
    n1, n2 : int or array_like
        The numbers of subjects in the two groups.
    alpha : float or array_like
        The level of the test, taken as the decimal typed.
    alternative, two_sided, mid_p
        As in `fisher_exact`; "greater" looks for p1 above p2.

    Returns
    -------
    float, or an array if any argument is one
        The power, to about twelve decimal places. A two-sided test's
        rejections in either direction count. Arrays broadcast.

    Raises
    ------
    TooLargeError
        Past 10**9 in a group, or 10**6 expected cases of the rarer outcome.

    Examples
    --------
    >>> import exactstats as es
    >>> round(es.fisher_power(1 / 3, 1 / 8, 71, 71), 5)
    0.80683
    >>> sizes = [40, 71, 100]
    >>> (es.fisher_power(1 / 3, 1 / 8, sizes, sizes) >= 0.8).tolist()
    [False, True, True]
    """
    rule = as_rule(alternative, two_sided, mid_p)
    grid = np.broadcast(*side_by_side(p1=p1, p2=p2, n1=n1, n2=n2, alpha=alpha))
    studies = [as_study(rule, *values) for values in grid]
    if not grid.shape:
        return exact_power(studies[0])
    powers = list(map(exact_power, with_progress(studies, grid.size)))
    return np.reshape(powers, grid.shape)


def as_plan(
    p1: object, p2: object, alpha: object, rule: Rule, ratio: object
) -> TrialPlan:
    """Check that some size can succeed, and make the first chance larger."""
    one, other = as_proportion("p1", p1), as_proportion("p2", p2)
    level, allocation = as_planned_level(alpha), as_typed("ratio", ratio)
    if one == other:
        raise ValueError("p1 and p2 are equal; give the difference to detect")
    direction = "greater" if one > other else "less"
    if rule.alternative not in ("two-sided", direction):
        raise ValueError(
            f"p1 is {direction} than p2, which a test with alternative="
            f"{rule.alternative!r} cannot detect; use {direction!r}"
        )
    if rule.mid_p and 2 * level >= 1:
        raise ValueError("with mid_p, alpha must be below 0.5")
    if allocation <= 0:
        raise ValueError(f"ratio is n2 / n1 and must be positive, not {ratio}")
    if rule.alternative == "less":
        rule = rule._replace(alternative="greater")
    if one < other:
        one, other = 1 - one, 1 - other
    return TrialPlan(one, other, level, rule, allocation)


def fisher_sample_size(
    p1: Level,
    p2: Level,
    power: Level = 0.8,
    alpha: Level = 0.05,
    *,
    ratio: Level = 1,
    alternative: Alternative = "two-sided",
    two_sided: TwoSided = "probability",
    mid_p: bool = False,
) -> int:
    """Return the least size of the first group that gives enough power.

    Exact power does not rise at every step, so a slightly larger study may
    fall just short. `fisher_power` gives the power at any size. The size
    returned is always enough. For a large study with unequal groups or
    mid-p, only the sizes that are near to being enough are tried.

    Parameters
    ----------
    p1, p2 : float
        The true probabilities of success in the two groups.
    power : float
        The probability with which Fisher's test must reject.
    ratio : float
        The allocation n2 / n1. The second group has ``ceil(ratio * n1)``
        subjects, with the ratio taken as the decimal typed.
    alpha, alternative, two_sided, mid_p
        As in `fisher_power`. With equal groups the two-sided rules agree.

    Returns
    -------
    int
        The number of subjects in the first group; by default, in each.

    Raises
    ------
    TooLargeError
        Past the limits of `fisher_power`, or if there are too many sizes to
        try. In that case the message gives a size that is enough.

    Examples
    --------
    >>> import exactstats as es
    >>> es.fisher_sample_size(1 / 3, 1 / 8)
    71
    """
    rule = as_rule(alternative, two_sided, mid_p)
    plan = as_plan(p1, p2, alpha, rule, ratio)
    target = float(as_level("power", power))
    if not 1e-6 <= target <= 0.999999:
        raise ValueError("power must lie between 0.000001 and 0.999999")
    return least_group_size(plan, target)
