"""Exact limits for two risks.

An exact interval for a risk difference or a risk ratio rests on many
unconditional tests, each with its own ordering of the tables and its own
maximum. This chapter finds each region without fitting a single table, and
searches the null values without assuming that the p-value is monotone. It
ends with the two approximations that serve for large studies, and measures
their size.

Generated from book/computing/risks.md: edit it there.
"""

import math
from collections.abc import Callable
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np

from exactstats.computing.approximations import Normal
from exactstats.computing.budget import Budget
from exactstats.computing.distributions import pvalue_of
from exactstats.computing.large_counts import deviance
from exactstats.computing.roots import RealFunction, root_between
from exactstats.computing.significance import Significance
from exactstats.computing.unconditional import (
    CERTAIN,
    TOLERANCE,
    Profile,
    barnard_profile,
    binomial_rows,
    exchanged,
    least_satisfying,
    maximise,
)
from exactstats.core.null_distribution import Rule
from exactstats.ranks.normal import log_normal_tail
from exactstats.support.basics import Floats, Integers, Numeric
from exactstats.tables.hypergeometric import Cells
from exactstats.tables.risks import Line


def fitted_risk(events: Numeric, others: Numeric, slope: Numeric) -> Numeric:
    """Return the risk at which a group's log likelihood has this slope."""
    size, rises = events + others, slope > 0
    count = others * rises + events * (1 - rises)
    root = np.sqrt((size - abs(slope)) ** 2 + 4 * abs(slope) * count)
    half = (abs(size + slope) + root) / 2
    usual = size + slope > 0
    above = events * usual + half * (1 - usual)
    return above / (half * usual - slope * (1 - usual))


def fitted_risks(
    cells: Numeric, line: Line, slope: Numeric
) -> tuple[Numeric, Numeric]:
    """Return the two risks that go with a value of the multiplier."""
    a, b, c, d = cells
    return fitted_risk(a, b, slope), fitted_risk(c, d, -line.factor * slope)


def observed_excess(cells: Numeric, line: Line) -> Numeric:
    """Return D, the height of the observed risks above the line."""
    a, b, c, d = cells
    return line.excess(a / (a + b), c / (c + d))


def multiplier(cells: Numeric, line: Line) -> float:
    """Return the multiplier at which the fitted risks lie on the line."""
    m, n, excess = sum(cells[:2]), sum(cells[2:]), observed_excess(cells, line)
    sign = math.copysign(1, excess)

    def height(log_size: float) -> float:
        slope = sign * math.exp(log_size)
        return sign * float(line.excess(*fitted_risks(cells, line, slope)))

    least = abs(excess) / (1 / m + line.factor**2 / n)
    if not least or height(math.log(least)) <= 0:
        return 0.0  # The observed risks are on the line, but for rounding.
    room = line.shift + line.factor if excess > 0 else 1 - line.shift
    ends = math.log(least), math.log(2 * (m + n) / room)
    return sign * math.exp(root_between(height, *ends))


def score(cells: Cells, line: Line) -> float:
    """Return the score statistic z."""
    slope = multiplier(cells, line)
    square = slope * observed_excess(cells, line)
    return math.copysign(math.sqrt(square), slope)


def has_score(cells: Numeric, line: Line, z: Numeric) -> Numeric:
    """Say whether a table, or each of many, has a score of at least z."""
    excess = observed_excess(cells, line)
    slope = z * z / (excess + (excess == 0))
    above = line.excess(*fitted_risks(cells, line, slope)) >= 0
    return above & (excess > 0) if z > 0 else above | (excess >= 0)


EDGE_WORK, PLACE_WORK = 300_000, 300  # for an edge, and for each place on it
ALONG_LINE = np.sin(np.linspace(1e-4, math.pi / 2 - 1e-4, 64)) ** 2


def score_edge(
    m: int, n: int, line: Line, z: float, budget: Budget
) -> Integers:
    """Return, for each c, the least a whose score is at least z."""
    budget.spend(EDGE_WORK + PLACE_WORK * n)
    first, second = (u + (v - u) * ALONG_LINE for u, v in zip(*line.ends()))
    one, two = first * (1 - first), line.factor * second * (1 - second)
    slope = z / np.sqrt(one / m + line.factor * two / n)
    curve = n * second - slope * two, m * first + slope * one
    guess = np.ceil(np.interp(np.arange(n + 1), *curve)).clip(0, m)
    return least_satisfying(
        lambda c, a: has_score((a, m - a, c, n - c), line, z),
        guess.astype(np.int64),
        m,
    )


def in_floats(line: Line) -> Line:
    """Round a line of fractions."""
    return Line(float(line.shift), float(line.factor))


def precise_score(cells: Cells, line: Line) -> Decimal:
    """Return the score to 40 places, for a line of decimals."""
    z, table = score(cells, in_floats(line)), [*map(Decimal, cells)]
    low, step = Decimal(z - abs(z) - 1), Decimal(2 * abs(z) + 2)
    while step > 1e-40:
        step /= 2
        if has_score(table, line, low + step):
            low += step
    return low


DECIMAL_WORK = 50_000  # to test one table in decimals


def slack(z: float) -> float:
    """Return a generous bound on the rounding error of a score."""
    return 1e-9 * (1 + abs(z))


def settled_edge(cells: Cells, line: Line, budget: Budget) -> Integers:
    """Return the edge of the tables whose score is at least the observed."""
    m, n, rounded = sum(cells[:2]), sum(cells[2:]), in_floats(line)
    z = score(cells, rounded)
    edge = score_edge(m, n, rounded, z - slack(z), budget)
    sure = score_edge(m, n, rounded, z + slack(z), budget)
    budget.spend(DECIMAL_WORK * int((sure - edge).sum()))
    between = {
        (a, m - a, c, n - c)
        for c in np.flatnonzero(edge < sure).tolist()
        for a in range(edge[c], sure[c])
    }
    twin = cells[::-1] if line.factor == 1 else cells
    if doubtful := between - {cells, twin}:
        with localcontext(Context(prec=60)):
            line = Line(*(Decimal(x.numerator) / x.denominator for x in line))
            least = precise_score(cells, line) - Decimal("1e-30")
            for table in doubtful:
                if not has_score([*map(Decimal, table)], line, least):
                    edge[table[2]] += 1
    return edge


class EdgeProfile(Profile):
    """A region's profile along a line, to within 8 exp(-depth)."""

    def __init__(self, m: int, line: Line, edge: Integers, depth: float):
        self.sizes, self.degree = (m, len(edge) - 1), m + len(edge) - 1
        self.ends, self.edge, self.depth = line.ends(), edge, depth

    def evaluate(self, log_odds: Floats, budget: Budget) -> Floats:
        odds, rows = np.exp(log_odds), []
        for size, u, v in zip(self.sizes, *self.ends):
            own = np.log((u + v * odds) / (1 - u + (1 - v) * odds))
            rows.append(binomial_rows(size, own, self.depth, budget))
        (a, log_a), (c, log_c) = rows
        first, second = (np.exp(np.maximum(x, -350)) for x in (log_a, log_c))
        # The edge's place below the top of the window; negative if above it.
        places = np.minimum(a[:, -1:] - self.edge[c], a.shape[1] - 1)
        entries = np.arange(len(odds))[:, np.newaxis], np.maximum(places, 0)
        if self.depth < 300:
            tails = first[:, ::-1].cumsum(axis=1)[entries] * (places >= 0)
            logs = np.log((second * tails).sum(axis=1) + 1e-300)
        else:
            tails = np.logaddexp.accumulate(log_a[:, ::-1], axis=1)[entries]
            terms = np.where(places >= 0, log_c + tails, -math.inf)
            logs = np.logaddexp.reduce(terms, axis=1)
        logs -= np.log(first.sum(axis=1) * second.sum(axis=1))
        return np.asarray(np.logaddexp(logs, math.log(4) - self.depth))


def log_likelihood_ratio(cells: Numeric, line: Line) -> float:
    """Return how much likelier the table is at its best than on the line."""
    a, b, c, d = cells
    first = multiplier(cells, line)
    second, total = -line.factor * first, 0.0
    each_cell = (a, b, first), (b, a, -first), (c, d, second), (d, c, -second)
    for count, rest, slope in each_cell:
        fitted = (count + rest) * float(fitted_risk(count, rest, slope))
        total += deviance(count, fitted, count - fitted)
    return max(total, 0)


def is_empty(cells: Cells) -> bool:
    """Say whether a group has nobody in it."""
    return 0 in (sum(cells[:2]), sum(cells[2:]))


def score_profile(cells: Cells, line: Line, budget: Budget) -> Profile:
    """Return the profile for the alternative that the first risk is above."""
    if line == Line() or is_empty(cells):
        return barnard_profile(cells, budget)
    edge = settled_edge(cells, line, budget)
    if not line.shift and not edge[0]:
        return CERTAIN  # The region holds the table with no events.
    m, line = sum(cells[:2]), in_floats(line)
    depth = math.log((m + 1) * len(edge)) + log_likelihood_ratio(cells, line)
    return EdgeProfile(m, line, edge, 30 + depth)


class EffectScale(NamedTuple):
    """An effect as a function of a position on the real line, and its null."""

    effect: Callable[[float], float]
    line: Callable[[Numeric], Line]

    def at(self, position: float) -> Line:
        """Return the null hypothesis at a position."""
        return self.line(self.effect(position))

    def has_lower_limit(self, cells: Cells) -> bool:
        """Say whether the data can reject any value below the estimate."""
        is_least = cells[0] == 0 and (self is RATIO or cells[3] == 0)
        return not (is_least or is_empty(cells))


DIFFERENCE = EffectScale(math.tanh, Line)
RATIO = EffectScale(math.exp, lambda ratio: Line(0, ratio))


def rising_root(
    f: RealFunction, low: float, high: float, tolerance: float
) -> float:
    """Return where a rising function passes 0, or else the nearer end."""
    f = cache(f)
    if f(low) >= 0:
        return low
    return high if f(high) <= 0 else root_between(f, low, high, tolerance)


SHORT_STRETCH, POINT_STRETCH = 0.1, 1e-8  # in units of the observed score


def exact_lower_limit(
    cells: Cells, scale: EffectScale, alpha: float, budget: Budget
) -> float:
    """Return the least position that the one-sided test does not reject."""
    m, n, log_alpha = sum(cells[:2]), sum(cells[2:]), math.log(alpha)
    z = cache(lambda position: score(cells, scale.at(position)))
    edge = cache(
        lambda x, z: score_edge(m, n, scale.at(x), z - slack(z), budget)
    )

    def search(low: float, high: float) -> float:
        fall = z(low) - z(high)
        short = fall < SHORT_STRETCH and not low < 0 < high
        ends = [edge(x, z(x)) for x in (low, high) if short]
        region = np.minimum(*ends) if short else edge(low, z(high))

        def profile_at(position: float) -> Profile:
            return EdgeProfile(m, scale.at(position), region, 30 - log_alpha)

        def surplus(position: float) -> float:
            return maximise(profile_at(position), budget).height - log_alpha

        peak = maximise(profile_at(high), budget, log_alpha, log_alpha)
        if peak.height <= log_alpha:
            return math.inf  # The whole stretch is rejected.
        if short and np.array_equal(ends[0], ends[1]):
            return rising_root(surplus, low, high, TOLERANCE / 10)
        if fall < POINT_STRETCH:
            # Many tables tie at no effect, so the p-value often jumps there.
            return 0.0 if abs(low) < 1e-6 else low
        middle = 0.0 if low < 0 < high else (low + high) / 2
        found = search(low, middle)
        return found if found < math.inf else search(middle, high)

    least = math.log(alpha / (m + n)) / (1 if scale is RATIO else 2) - 1
    return search(least, math.log(4 * (m + n)))


def normal_score(cells: Cells, line: Line) -> float:
    """Return Miettinen and Nurminen's statistic."""
    return score(cells, line) * math.sqrt(1 - 1 / sum(cells))


def corrected_root(cells: Cells, line: Line) -> float:
    """Return the signed root of the likelihood ratio, for an upper tail."""
    moves = -1 / 3, 2 / 3, 2 / 3, -1 / 3
    moved = [max(k + move, 0) for k, move in zip(cells, moves)]
    size = math.sqrt(2 * log_likelihood_ratio(moved, line))
    return math.copysign(size, observed_excess(moved, line))


def exchanged_line(line: Line) -> Line:
    """Return the same hypothesis, with the groups exchanged."""
    return Line(-line.shift / Fraction(line.factor), 1 / Fraction(line.factor))


class Approximation(NamedTuple):
    """A statistic whose upper tail is nearly that of a standard normal."""

    name: str
    statistic: Callable[[Cells, Line], float]

    def test(self, cells: Cells, line: Line, rule: Rule) -> Significance:
        """Test a line of fractions."""
        up = self.statistic(cells, in_floats(line))
        other = in_floats(exchanged_line(line))
        down = -self.statistic(exchanged(cells), other)
        sides = {"greater": up, "less": down}
        z = sides.get(rule.alternative, max(up, 0.0) + min(down, 0.0))
        null = Normal(0.0, 1.0)
        p = pvalue_of(null, z, rule, Budget())._replace(method=self.name)
        return Significance(p, rule, null, z)

    def lower_limit(
        self, cells: Cells, scale: EffectScale, alpha: float
    ) -> float:
        """Return the position at which the one-sided p-value is alpha."""

        def surplus(position: float) -> float:
            z = self.statistic(cells, scale.at(position))
            return log_normal_tail(z) - math.log(alpha)

        reach = 200 if scale is RATIO else 18  # tanh(19) rounds to 1
        limit = rising_root(surplus, -reach, reach, 1e-14)
        return limit if limit > -reach else -math.inf


SCORE = Approximation("score", normal_score)
LIKELIHOOD_RATIO = Approximation("likelihood-ratio", corrected_root)


def safe_approximation(cells: Cells) -> Approximation:
    """Choose the score method if both counts are nearly normal."""
    a, b, c, d = cells
    variances = sorted([a * b / (a + b), c * d / (c + d)])
    sizes = sorted([a + b, c + d])
    imbalance = max(sizes[1] / sizes[0], variances[1] / (variances[0] or 1))
    enough = variances[0] >= 100 * min(imbalance, 20)
    return SCORE if enough else LIKELIHOOD_RATIO
