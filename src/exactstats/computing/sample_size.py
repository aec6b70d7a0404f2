"""Searching for the least sample size.

Because exact power does not rise smoothly, bisection can miss the smallest
size that is enough. [The course](../studies/sample_size.ipynb) showed the
remedy: the power of the randomised test is a smooth ceiling, and every size
at which the ceiling is too low must fail. This chapter rules out as many
sizes as it can by such bounds, and tries the rest in turn.

Generated from book/computing/sample_size.md: edit it there.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple

from exactstats.computing.budget import SECOND, Budget, OverBudget, Progress
from exactstats.computing.confidence import normal_quantile, tail_level
from exactstats.computing.power import (
    LARGEST_GROUP,
    STUDY_LIMITS,
    Study,
    chance_past,
    exact_power,
    is_within_limits,
    region_edges,
)
from exactstats.computing.roots import first_true
from exactstats.core.null_distribution import Rule
from exactstats.support.basics import TooLargeError

POWER_ERROR, BOUND_SLACK = 1e-12, 1e-11


class TrialPlan(NamedTuple):
    """The truth, with p1 > p2; the test; and the ratio of n2 to n1."""

    p1: Fraction
    p2: Fraction
    alpha: Fraction
    rule: Rule
    ratio: Fraction = Fraction(1)

    def study(self, n: int) -> Study:
        """Return the study with n subjects in its first group."""
        n2 = math.ceil(self.ratio * n)
        return Study(self.p1, self.p2, n, n2, self.alpha, self.rule)


def ceiling_at(plan: TrialPlan, n: int) -> float:
    """Return a power that no size up to n exceeds."""
    alpha = plan.alpha * (2 if plan.rule.mid_p else 1)
    rule = Rule(plan.rule.alternative if plan.ratio == 1 else "greater")
    if alpha > 1 - 1e-9:
        return 1.0
    study = plan.study(n)._replace(alpha=alpha, rule=rule)
    return exact_power(study, least_share=0) + BOUND_SLACK


def frozen_power(study: Study, m: int) -> float:
    """Return the chance of a study's region, if the groups have size m."""
    truth = study._replace(n1=m, n2=m)
    edges, groups = region_edges(study, truth.totals()), truth.groups()
    return sum(map(chance_past, edges, (groups, groups[::-1])))


SHORTEST_STRIDE = 3


def hopeless_sizes(study: Study, shortfall: float, target: float) -> int:
    """Return how many sizes just above that of a failing study must fail."""
    p1, p2, n, _, alpha, rule = study = study.standard()
    (_, first), (_, second) = study._replace(n1=n // 2, n2=n // 2).groups()
    g = float(p1) * first.max() + float(p2) * second.max()
    k = int(math.sqrt(2 * shortfall) / g)
    shrinking = 2 * tail_level(rule.alternative, alpha) < 1
    while k >= SHORTEST_STRIDE:
        larger = study._replace(n1=n + k, n2=n + k)
        widest = study if shrinking else larger
        allowed = target - (g * k) ** 2 / 4 - BOUND_SLACK
        ends = (frozen_power(widest, m) for m in (n + k, n))
        if larger.totals().stop <= 2 * n and all(f < allowed for f in ends):
            return k
        k //= 2
    return 0


def normal_size(plan: TrialPlan, target: float) -> int:
    """Return a rough size for the first group."""
    p1, p2, alpha, rule, ratio = plan
    tail = tail_level(rule.alternative, alpha)
    z = max(normal_quantile(tail) - normal_quantile(target), 0)
    variance = p1 * (1 - p1) + p2 * (1 - p2) / ratio
    return math.ceil(Fraction(z * z) * variance / (p1 - p2) ** 2)


def first_to_reach(
    plan: TrialPlan, target: float, power: Callable[[int], float], guess: int
) -> int:
    """Bisect for a size at which some power reaches the target."""

    def reaches(n: int) -> bool:
        return not is_within_limits(plan.study(n)) or power(n) >= target

    return first_true(cache(reaches), min(guess, LARGEST_GROUP))


STAIR_STEPS, SETUP_STAIRS = 400, 4000
PROOF_WORK, SEARCH_WORK = 2 * SECOND, 20 * SECOND


def size_work(plan: TrialPlan, n: int) -> int:
    """Return the work of trying one size."""
    return (len(plan.study(n).totals()) + SETUP_STAIRS) * STAIR_STEPS


def first_to_try(plan: TrialPlan, target: float, last: int) -> int:
    """Return a size below which none is enough, given one that is."""
    search = partial(first_to_reach, plan, target)
    first = search(partial(ceiling_at, plan), normal_size(plan, target))
    is_loose = plan.rule.mid_p or plan.ratio != 1
    if is_loose and (last - first) * size_work(plan, last) > PROOF_WORK:
        whole = plan._replace(rule=plan.rule._replace(mid_p=False))
        generous = search(lambda n: exact_power(whole.study(n), 1), last)
        first = max(first, 2 * generous - last)
    return min(first, last)


def least_group_size(plan: TrialPlan, target: float) -> int:
    """Return the first size at which the power reaches the target."""
    power = cache(lambda n: exact_power(plan.study(n)) + POWER_ERROR)
    guess = normal_size(plan, target)
    if not plan.rule.mid_p:  # Yates's correction, roughly
        guess += int((1 + 1 / plan.ratio) / (plan.p1 - plan.p2) * 3 / 4)
    last = first_to_reach(plan, target, power, guess)
    if not is_within_limits(plan.study(last)):
        raise TooLargeError(STUDY_LIMITS)
    n = first_to_try(plan, target, last)
    with Progress() as progress, suppress(OverBudget):
        budget = Budget(SEARCH_WORK, progress)
        if plan.ratio != 1:
            budget.require((last - n) * size_work(plan, last))
        while (shortfall := target - power(n)) > 0:
            budget.spend(size_work(plan, n))
            if plan.ratio == 1:
                n += hopeless_sizes(plan.study(n), shortfall, target)
            n += 1
        return n
    raise TooLargeError(
        f"the least size is between {n:,} and {last:,}, and it would take "
        "too long to try them all; use the larger, which is enough"
    )
