"""Maximising over the common risk.

An unconditional p-value is the greatest value of a polynomial whose degree
is the number of subjects. This chapter finds the polynomial without listing
the tables, and then finds its maximum to ten digits, with a proof that no
higher peak lies between the points that were tried.

Generated from book/computing/unconditional.md: edit it there.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactstats.computing.budget import Budget
from exactstats.computing.distributions import (
    Distribution,
    PValue,
    Region,
    Tails,
)
from exactstats.computing.log_concave import (
    Hypergeometric,
    bernstein_reach,
    two_by_two_pvalue,
)
from exactstats.computing.significance import Significance
from exactstats.computing.stacks import two_by_two_pvalues
from exactstats.core.null_distribution import Rule
from exactstats.support.basics import Booleans, Floats, Integers
from exactstats.tables.hypergeometric import Cells
from exactstats.tables.unconditional import signed_square

ENTRY_WORK, CALL_WORK = 25, 50_000  # for each probability, and for each call


def binomial_rows(
    size: int, log_odds: Floats, depth: float, budget: Budget
) -> tuple[Integers, Floats]:
    """Return a row of counts for each log odds, and log P / P(likeliest)."""
    variance = size / (2 * math.cosh(abs(log_odds).min() / 2)) ** 2
    reach = math.ceil(bernstein_reach(variance, depth))
    width = min(2 * reach + 2, size + 1)
    budget.spend(CALL_WORK + ENTRY_WORK * width * len(log_odds))
    counts = np.arange(width, dtype=np.int64)[np.newaxis]
    if width <= size:
        means = (size / (1 + np.exp(-log_odds))).astype(np.int64)
        counts = counts + (means - reach).clip(0, size + 1 - width)[:, None]
    steps = np.log((size + 1 - counts) / np.maximum(counts, 1))
    logs = np.cumsum(steps + log_odds[:, np.newaxis], axis=1)
    logs -= logs.max(axis=1, keepdims=True)
    return counts, logs


BLOCK_ENTRIES = 2**15


class Profile:
    """The log probability of a region, as the nuisance log odds vary."""

    degree: int
    ceiling = 0.0  # no value is greater

    def evaluate(self, log_odds: Floats, budget: Budget) -> Floats:
        """Return the values at one block of points."""
        raise NotImplementedError

    def at(self, log_odds: Floats, budget: Budget) -> Floats:
        """Return the values at any number of points."""
        step = BLOCK_ENTRIES // (10 * math.isqrt(self.degree)) + 1
        starts = range(0, len(log_odds), step)
        blocks = (log_odds[start : start + step] for start in starts)
        return np.concatenate([self.evaluate(x, budget) for x in blocks])


class BernsteinProfile(Profile):
    """The profile of a polynomial, given the logs of its coefficients."""

    def __init__(self, logs: Floats) -> None:
        self.degree, self.ceiling = len(logs) - 1, float(logs.max())
        self.scaled = np.exp(np.maximum(logs - self.ceiling, -100))

    def evaluate(self, log_odds: Floats, budget: Budget) -> Floats:
        depth = 30 + math.log(self.degree + 1)
        counts, logs = binomial_rows(self.degree, log_odds, depth, budget)
        weights = np.exp(np.maximum(logs, -100))
        mean = (weights * self.scaled[counts]).sum(1) / weights.sum(1)
        return np.asarray(self.ceiling + np.log(mean + 2 * math.exp(-depth)))


CERTAIN = BernsteinProfile(np.zeros(2))  # for a region that holds every table


def upper_bounds(degree: int, pieces: Floats) -> Floats:
    """Bound a profile on pieces: rows of left and right ends and values."""
    left, right, at_left, at_right = pieces
    nearest = np.maximum(np.maximum(left, -right), 0)  # to a risk of 1/2
    kappa = degree / 8 * ((right - left) / np.cosh(nearest / 2)) ** 2
    rise = np.maximum(kappa - abs(at_left - at_right), 0) ** 2 / (4 * kappa)
    return np.asarray(np.maximum(at_left, at_right) + rise)


def starting_points(degree: int, count: int) -> Floats:
    """Return log odds that cover every risk, closest where it matters."""
    angles = np.arange(1, count) * (math.pi / 2 / count)
    end = 30 + math.log(degree)
    return np.concatenate([[-end], 2 * np.log(np.tan(angles)), [end]])


FIRST_PIECES, TOLERANCE = 26, 1e-11


class Peak(NamedTuple):
    """The greatest value found on a profile, and where it is."""

    height: float
    log_odds: float


def maximise(
    profile: Profile,
    budget: Budget,
    floor: float = -math.inf,
    enough: float = 0,
) -> Peak:
    """Find the peak, unless it is below `floor` or above `enough`."""
    degree, best = profile.degree, Peak(-math.inf, 0)
    x = starting_points(degree, FIRST_PIECES)
    y = profile.at(x, budget)
    while True:
        best = max(best, Peak(float(y.max()), x.item(y.argmax())))
        bar = max(best.height + TOLERANCE, floor)
        pieces = np.array([x[..., :-1], x[..., 1:], y[..., :-1], y[..., 1:]])
        pieces = pieces[:, upper_bounds(degree, pieces) > bar]
        if not pieces.size or profile.ceiling <= bar or best.height > enough:
            return best
        left, right, at_left, at_right = pieces[:, :, np.newaxis]
        parts = 2 + 2 * CALL_WORK // (ENTRY_WORK * degree * len(left))
        x = left + (right - left) * np.arange(parts + 1) / parts  # a row each
        within = profile.at(x[:, 1:-1].ravel(), budget).reshape(len(x), -1)
        y = np.concatenate([at_left, within, at_right], axis=1)


TAIL_START_WORK = 300  # and ENTRY_WORK for each standard deviation


def log_tails(
    m: int, n: int, totals: Integers, a: Integers, budget: Budget
) -> Floats:
    """Return log P(A >= a) given each total, for any whole numbers a."""
    spread = math.sqrt(m * n / (m + n)) / 2
    budget.spend(len(a) * (TAIL_START_WORK + ENTRY_WORK * spread))
    most = np.minimum(totals, m)
    k = a.clip(np.maximum(totals - n, 0), most)
    tables = np.column_stack([k, m - k, totals - k, n - totals + k])
    _, logs = two_by_two_pvalues(tables.reshape(-1, 2, 2), Rule("greater"))
    return np.where(a > most, -math.inf, logs)


TOTAL_ENTRIES = 30  # the arrays that are held at once, each of N + 1 entries


def pooled_z(cells: Cells) -> float:
    """Return the difference of the risks over its pooled standard error."""
    square = signed_square(*cells)
    return math.copysign(math.sqrt(abs(square)), square)


def real_edge(cells: Cells, budget: Budget) -> tuple[Integers, Floats]:
    """Return each total, and the top-left cell that gives the observed z."""
    m, n, size = sum(cells[:2]), sum(cells[2:]), sum(cells)
    budget.require(size * TAIL_START_WORK, size * TOTAL_ENTRIES)
    totals = np.arange(size + 1, dtype=np.int64)
    spread = np.sqrt(m * n / size * totals * (size - totals))
    return totals, (m * totals + pooled_z(cells) * spread) / size


def barnard_profile(
    cells: Cells, budget: Budget, both_tails: bool = False
) -> Profile:
    """Return the profile of the tables with z, or abs(z), at least as big."""
    m, n, observed = sum(cells[:2]), sum(cells[2:]), signed_square(*cells)
    if observed <= 0:
        return CERTAIN  # At a risk of 0 the only table has z = 0.
    totals, crossing = real_edge(cells, budget)
    edge = np.ceil(crossing).astype(np.int64)
    for s in np.flatnonzero(abs(crossing - crossing.round()) < 1e-7).tolist():
        k = round(float(crossing[s]))
        edge[s] = k + (signed_square(k, m - k, s - k, n - s + k) < observed)
    logs = log_tails(m, n, totals, edge, budget)
    if both_tails:
        logs = np.logaddexp(logs, logs[::-1])
    return BernsteinProfile(logs)


def least_satisfying(
    holds: Callable[[Integers, Integers], Booleans],
    guess: Integers,
    greatest: int,
) -> Integers:
    """Return for each place the least k at which `holds(places, k)`.

    The answers lie from 0 to `greatest`, or are one more if there is none.
    """
    low, high = np.full_like(guess, -1), np.full_like(guess, greatest + 1)
    places, step = np.arange(len(guess), dtype=np.int64), 1
    k = guess.clip(0, greatest)
    while len(places):
        held = holds(places, k)
        high[places[held]], low[places[~held]] = k[held], k[~held]
        middle = (low[places] + high[places]) // 2
        unsettled = middle > low[places]
        k = middle.clip(k - step, k + step)[unsettled]
        places, step = places[unsettled], 2 * step
    return high


def fisher_tail(cells: Cells, budget: Budget) -> Fraction:
    """Return P(A >= a) exactly."""
    upper = Tails(high=cells[0])
    return Hypergeometric(*cells).fraction(Region(upper, upper), budget)


def has_tail_within(table: Cells, observed: Cells, budget: Budget) -> bool:
    """Say exactly whether a table's upper tail is at most the observed."""
    a, b, c, d = observed
    if table in (observed, (a, c, b, d), (d, b, c, a), (d, c, b, a)):
        return True
    return fisher_tail(table, budget) <= fisher_tail(observed, budget)


def boschloo_profile(cells: Cells, budget: Budget) -> Profile:
    """Return the profile of the tables whose upper tail is no greater."""
    m, n = sum(cells[:2]), sum(cells[2:])
    level = two_by_two_pvalue(*cells, Rule("greater")).log_pvalue
    if level > -1e-13:
        return CERTAIN  # to ten digits
    # A tail near 1 has a logarithm near 0, whose error is smaller than usual.
    doubt = min(1e-11 * (10 - level), 1e-15 - 1e-9 * level)
    totals, crossing = real_edge(cells, budget)
    coefficients = np.full(len(totals), -math.inf)

    def is_extreme(s: Integers, a: Integers) -> Booleans:
        logs = log_tails(m, n, s, a, budget)
        extreme = logs <= level
        for i in np.flatnonzero(abs(logs - level) < doubt):
            k, c = int(a[i]), int(s[i] - a[i])
            extreme[i] = has_tail_within((k, m - k, c, n - c), cells, budget)
        coefficients[s[extreme]] = logs[extreme]
        return extreme

    least_satisfying(is_extreme, np.ceil(crossing).astype(np.int64), m)
    return BernsteinProfile(coefficients)


class LeastFavourable(Distribution):
    """The null hypothesis at its worst case, with the profile around it."""

    def __init__(self, profile: Profile, peak: Peak, factor: int) -> None:
        self.profile, self.peak, self.factor = profile, peak, factor


class Maximised(Significance):
    """A p-value that is a maximum over a nuisance parameter."""

    def fraction(self) -> None:
        return None


def exchanged(cells: Cells) -> Cells:
    """Return the table with its groups exchanged."""
    return *cells[2:], *cells[:2]


Sides = Sequence[Callable[[Budget], Profile]]  # for "less", then for "greater"


def maximised(sides: Sides, z: float, rule: Rule, budget: Budget) -> Maximised:
    """Maximise the profile that a rule calls for, given the sign of z."""
    two_sided = rule.alternative == "two-sided"
    factor = 2 if two_sided and rule.two_sided == "central" else 1
    upwards = z > 0 if two_sided else rule.alternative == "greater"
    profile = sides[upwards](budget)
    peak = maximise(profile, budget, enough=-math.log(factor))
    if factor == 2 and peak.height > math.log(1 / 4):
        other = sides[not upwards](budget)
        rival = maximise(other, budget, enough=min(peak.height, -math.log(2)))
        if rival.height < peak.height:
            profile, peak = other, rival
    log_p = peak.height + math.log(factor)
    pvalue = float(f"{math.exp(min(log_p, 0)):.11g}")
    p = PValue(pvalue, math.log(pvalue) if pvalue > 1e-9 else log_p)
    return Maximised(p, rule, LeastFavourable(profile, peak, factor), z)
