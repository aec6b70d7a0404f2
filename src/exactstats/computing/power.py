"""Power from the edge of the rejection region.

The power of Fisher's test is a sum over every outcome of a study. With a
thousand subjects in each group that needs a million p-values. This chapter
leaves out the outcomes that do not happen, and finds the edge of the
rejection region by a recurrence that needs only one p-value to start it.

Generated from book/computing/power.md: edit it there.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactstats.computing.binomial import Likely, likely_counts
from exactstats.computing.budget import Budget
from exactstats.computing.confidence import normal_quantile, tail_level
from exactstats.computing.distributions import Tails
from exactstats.computing.log_concave import Hypergeometric, bernstein_window
from exactstats.computing.significance import Procedure, significance
from exactstats.core.null_distribution import Rule
from exactstats.support.basics import Booleans, Floats

POWER_DEPTH = 30


class Study(NamedTuple):
    """The true chances of success, the sizes of the groups, and the test."""

    p1: Fraction
    p2: Fraction
    n1: int
    n2: int
    alpha: Fraction
    rule: Rule

    def standard(self) -> "Study":
        """Return a like study that looks upwards, in which success is rare."""
        p1, p2, n1, n2, alpha, rule = self
        if rule.alternative == "less":
            p1, p2, rule = 1 - p1, 1 - p2, rule._replace(alternative="greater")
        if n1 * float(p1) + n2 * float(p2) > (n1 + n2) / 2:
            return Study(1 - p2, 1 - p1, n2, n1, alpha, rule)
        return Study(p1, p2, n1, n2, alpha, rule)

    def totals(self) -> range:
        """Return the likely totals of successes."""
        p1, p2, n1, n2 = float(self.p1), float(self.p2), self.n1, self.n2
        variance = n1 * p1 * (1 - p1) + n2 * p2 * (1 - p2)
        depth = POWER_DEPTH - math.log(self.alpha)
        return bernstein_window(n1 * p1 + n2 * p2, variance, depth, 0, n1 + n2)

    def groups(self) -> list[Likely]:
        """Return each group's likely counts, with their probabilities."""
        p1, p2, n1, n2, alpha, _ = self
        depth = POWER_DEPTH - math.log(alpha)
        return [likely_counts(n1, p1, depth), likely_counts(n2, p2, depth)]


class Stairs(NamedTuple):
    """An outcome for each total, with log P(A = a) and P(A > a)."""

    n1: int
    n2: int
    a: Floats
    c: Floats
    logs: Floats
    tail: Floats

    @np.errstate(divide="ignore")  # A stair may step off its diagonal.
    def inwards(self, moving: Booleans) -> "Stairs":
        """Put some of the stairs into their tails."""
        n1, n2, a, c, logs, tail = self
        ratios = a * (n2 - c) / ((n1 + 1 - a) * (c + 1))
        tail = tail + np.exp(logs) * moving
        logs = logs + np.log(np.where(moving, ratios, 1))
        return Stairs(n1, n2, a - moving, c + moving, logs, tail)


def null_of(n1: int, n2: int, a: float, c: float) -> Hypergeometric:
    """Return the null distribution on the diagonal of an outcome."""
    return Hypergeometric(int(a), n1 - int(a), int(c), n2 - int(c))


def staircase(
    n1: int, n2: int, totals: range, z: float, margin: float
) -> Stairs:
    """Return a staircase of outcomes that are likely to be rejected."""
    s, size = np.arange(totals.start, totals.stop, dtype=float), n1 + n2
    spread = np.sqrt(s * (size - s) * (n1 * n2 / size**3))
    guess = np.ceil(s * (n1 / size) + z * spread + margin)
    a = np.minimum(guess, np.minimum(s, n1))
    null = null_of(n1, n2, a[0], s[0] - a[0])
    first_log = null.log_point(start := int(a[0]))
    first_tail = null.log_probability(Tails(high=start + 1), Budget())

    x, y, rises = a[:-1], (s - a)[:-1], a[1:] > a[:-1]
    joining = (n1 - x) / (rest := size - s[:-1])
    ratios = np.where(rises, joining / (x + 1), (n2 - y) / (y + 1) / rest)
    logs = np.concatenate([[first_log], np.log(ratios * s[1:])]).cumsum()
    changes = np.exp(logs[:-1]) * joining * np.where(rises, -y / (x + 1), 1)
    tail = np.concatenate([[math.exp(first_tail)], changes]).cumsum()
    return Stairs(n1, n2, a, s - a, logs, tail)


DOUBT = 1e-9  # far above the rounding error of a logarithm or a tail


def leading_stairs(sides: list[Stairs], rule: Rule) -> Booleans:
    """Say, in a row for each side, which stairs are the next to try."""
    scores = np.array([-side.logs for side in sides])
    if rule.two_sided == "distance":
        scores = np.abs([a * n2 - c * n1 for n1, n2, a, c, *_ in sides])
    leading: Booleans = scores + DOUBT >= scores[::-1]
    n1, n2, a, c, *_ = sides[0]
    leading[1:] &= a > sides[-1].c
    if rule.mid_p:
        leading &= (a + c > 0) & (a + c < n1 + n2)
    return leading


def rejected_stairs(
    sides: list[Stairs], alpha: Fraction, rule: Rule
) -> Booleans:
    """Say which stairs lead and have p <= alpha."""
    leading = leading_stairs(sides, rule)
    chances = np.exp([side.logs for side in sides]) * leading
    p = sum(side.tail for side in sides) + chances.sum(0) / (1 + rule.mid_p)
    excess = p / float(alpha) - 1
    doubtful = abs(excess) < DOUBT
    if rule.two_sided == "probability" and sides[0].n1 != sides[-1].n1:
        doubtful |= leading[0] & leading[1]
    rejected: Booleans = leading & (excess < 0)
    for side, i in zip(*(leading & doubtful).nonzero()):
        n1, n2, a, c, *_ = sides[side]
        null = null_of(n1, n2, a[i], c[i])
        test = significance(null, int(a[i]), Procedure(rule))
        rejected[side, i] = test.rejects(alpha)
    return rejected


def edges_for(
    sizes: list[tuple[int, int]], totals: range, alpha: Fraction, rule: Rule
) -> list[Stairs]:
    """Return, for each side, the most extreme outcomes that are accepted."""
    z = max(normal_quantile(tail_level(rule.alternative, alpha)), 0)
    margin = 1
    while True:
        sides = starts = [staircase(*n, totals, z, margin) for n in sizes]
        while (moving := rejected_stairs(sides, alpha, rule)).any():
            sides = list(map(Stairs.inwards, sides, moving))
        at_end = [(start.a == start.n1) | (start.c == 0) for start in starts]
        moved = [side.a < start.a for side, start in zip(sides, starts)]
        if np.logical_or(at_end, moved).all():
            return sides
        margin *= 2


def region_edges(study: Study, totals: range) -> list[Stairs]:
    """Return the edges of a standard study, the first group's side first."""
    *_, n1, n2, alpha, rule = study
    sizes, one_sided = [(n1, n2), (n2, n1)], Rule("greater", mid_p=rule.mid_p)
    if rule.alternative == "greater":
        return edges_for(sizes[:1], totals, alpha, one_sided)
    if n1 == n2 and (2 * alpha < 1 or not rule.mid_p):
        return edges_for(sizes[:1], totals, alpha / 2, one_sided) * 2
    if rule.two_sided == "central":
        return [edges_for([n], totals, alpha / 2, one_sided)[0] for n in sizes]
    return edges_for(sizes, totals, alpha, rule)


def chance_on(a: Floats, c: Floats, groups: list[Likely]) -> Floats:
    """Return the true probability of each outcome."""
    of_a = np.interp(a, *groups[0], left=0, right=0)
    return of_a * np.interp(c, *groups[1], left=0, right=0)


def chance_past(edge: Stairs, groups: list[Likely]) -> float:
    """Return the true probability of being to the right of an edge."""
    (first, chances), (second, weights) = groups
    totals = edge.a + edge.c
    rows = totals - np.maximum.accumulate(edge.a)
    rows = np.minimum.accumulate(rows[::-1])[::-1]
    least = totals[0] + rows.searchsorted(second, side="right") - second
    tails = chances[::-1].cumsum()[::-1]
    chance = weights @ np.interp(least, first, tails, right=0)
    for j in range(1, int((edge.c - rows).max()) + 1):
        c = edge.c - j
        chance += chance_on(totals - c, c, groups) @ (c >= rows)
    return float(chance)


def exact_power(study: Study, least_share: float | None = None) -> float:
    """Return the probability that Fisher's test rejects.

    Given `least_share`, the test is randomised, and rejects at least that
    share of each stair.
    """
    study = study.standard()
    edges, groups = region_edges(study, study.totals()), study.groups()
    level, power = float(tail_level(study.rule.alternative, study.alpha)), 0.0
    for edge, truth in zip(edges, (groups, groups[::-1])):
        power += chance_past(edge, truth)
        if least_share is not None:
            gamma = (level - edge.tail) / np.maximum(np.exp(edge.logs), 1e-300)
            shares = gamma.clip(least_share, 1)
            power += chance_on(edge.a, edge.c, truth) @ shares
    return min(float(power), 1.0)


LARGEST_GROUP, MOST_EXPECTED_EVENTS = 10**9, 10**6
STUDY_LIMITS = (
    f"exact power is limited to groups of {LARGEST_GROUP:,} and to "
    f"{MOST_EXPECTED_EVENTS:,} expected cases of the rarer outcome; for "
    "a larger study, use the normal approximation for two proportions"
)


def is_within_limits(study: Study) -> bool:
    """Say whether a study is small enough for its exact power."""
    p1, p2, n1, n2, *_ = study
    successes = n1 * p1 + n2 * p2
    events = min(successes, n1 + n2 - successes)
    return max(n1, n2) <= LARGEST_GROUP and events <= MOST_EXPECTED_EVENTS
