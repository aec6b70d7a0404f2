"""The saddlepoint approximation.

Some data are beyond every exact method, and for those we want the best
approximation that is cheap. The tilt gives one, with a small relative error
even far out in the tail. This chapter derives it, measures its error, and
finds a quick way to tell the data for which it should not be used.

Generated from book/computing/saddlepoint.md: edit it there.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from exactstats.computing.budget import Budget, OverBudget
from exactstats.computing.distributions import Curve
from exactstats.computing.inversion import (
    Frequencies,
    direct_transform,
    least_decay,
    plan_grid,
    points_for,
)
from exactstats.computing.subset_sums import Urn, mirrored
from exactstats.computing.tilting import (
    Bernoullis,
    spread_of,
    tilted_together,
)
from exactstats.ranks.normal import log_normal_tail

Urns = tuple[Urn, ...]


def shape_of(parts: Sequence[Bernoullis]) -> tuple[float, float]:
    """Return the tilted sum's skewness, and the dominance of single items."""
    second = third = fourth = 0.0
    for part in parts:
        residuals = part.scores - spread_of(part)[1] * part.steps
        squares = part.variances * residuals**2
        second += squares.sum()
        third += squares * (1 - 2 * part.chances) @ residuals
        fourth += squares @ residuals**2
    return third / second**1.5, fourth / second**2


def saddlepoint_scores(
    urns: Urns, parts: Sequence[Bernoullis]
) -> tuple[float, float]:
    """Return w and its correction, from the tilted variables."""
    tilt, (of_count, _, of_sum) = parts[0].tilt, zip(*map(spread_of, parts))
    w = math.sqrt(max(-2 * sum(part.log_bound for part in parts) - tilt, 0))
    if w <= 0.01:
        return w, -shape_of(parts)[0] / 6
    log_u = math.log(2 * math.sinh(tilt / 2) * math.sqrt(sum(of_sum)))
    for urn, variance in zip(urns, of_count):
        if urn.draws is not None:
            untilted = urn.draws * (1 - urn.share)
            log_u += math.log(max(variance, 1e-300) / untilted) / 2
    return w, (log_u - math.log(w)) / w


RIPPLE_PERIOD, SHORT_RIPPLE_PERIOD, MANY_URNS = 2**19, 2**15, 10


def roughness(parts: Sequence[Bernoullis]) -> float:
    """Estimate the relative error of a smooth curve for the tilted tail."""
    period = RIPPLE_PERIOD if len(parts) < MANY_URNS else SHORT_RIPPLE_PERIOD
    deviation = math.sqrt(sum(spread_of(part)[2] for part in parts))
    frequencies = np.arange(min(period // 16, int(2 * np.pi * deviation) + 1))
    at, decay = Frequencies(frequencies, period), np.zeros(len(frequencies))
    for part in parts:
        scores = np.rint(part.scores * (period / (4 * np.pi * deviation)))
        rounded = part._replace(scores=(scores % period).astype(np.int64))
        decay += least_decay(rounded, at, Budget())
    heights, rate = np.exp(-decay), parts[0].tilt * deviation
    rises = (heights - np.minimum.accumulate(heights))[1:]
    ripples = rises * (rate + 1) / np.hypot(rate, frequencies[1:] / 2)
    return math.pi * float(ripples.max(initial=0))


ALLOWED_ERROR = 0.01
RISKY_CORRECTION, RISKY_DOMINANCE = 0.05, 0.7  # each counts as that error
FAR_W_SQUARED = 12  # a p-value somewhat below 0.001
TINY_LOG_TAIL = -25
FEWEST_SUMMED = 5


def trusted_log_tail(urns: Urns, k: int) -> float:
    """Return the saddlepoint approximation, unless it may be far out."""
    if sum(urn.draws or urn.total for urn in urns) < FEWEST_SUMMED:
        raise OverBudget
    is_upper = 2 * k + 1 > 2 * sum(urn.mean for urn in urns)
    if is_upper:
        urns, k = tuple(map(mirrored, urns)), -k - 1
    parts = tilted_together(urns, k, slack=1e-11)
    w, correction = saddlepoint_scores(urns, parts)
    log_tail = log_normal_tail(w + correction)
    dominance = shape_of(parts)[1] / RISKY_DOMINANCE
    lopsided = max((correction / RISKY_CORRECTION) ** 2, dominance)
    lopsided /= max(1, w * w / FAR_W_SQUARED) ** 2
    error = max(roughness(parts), ALLOWED_ERROR * lopsided)
    if is_upper and log_tail < 0:  # the same error, in a larger probability
        error /= math.expm1(min(-log_tail, 100))
        log_tail = math.log1p(-math.exp(log_tail))
    if error > ALLOWED_ERROR * max(1, log_tail / TINY_LOG_TAIL):
        raise OverBudget
    return log_tail


def variance_of(urn: Urn) -> Fraction:
    """Return the variance of T, as a fraction so that it cannot overflow."""
    scores, factor = urn.scores, urn.share * (1 - urn.share)
    if urn.draws is not None:
        scores = scores - int(urn.mean / urn.draws)
        factor *= Fraction(urn.total, urn.total - 1)
    terms = scores if scores.dtype == object else scores.astype(float)
    squares = Fraction(urn.sizes @ (terms * terms))
    if urn.draws is not None:
        squares -= Fraction(int(urn.sizes @ scores) ** 2, urn.total)
    return factor * squares


def rounded_urn(urn: Urn, unit: int) -> Urn:
    """Round the scores to multiples of a unit, and merge the equal ones."""
    scores = ((urn.scores + unit // 2) // unit).astype(np.int64)
    (starts,) = np.append(True, scores[1:] != scores[:-1]).nonzero()
    return Urn(scores[starts], np.add.reduceat(urn.sizes, starts), urn.draws)


def coarsened(urns: Urns, fineness: int) -> tuple[Urns, Fraction, Fraction]:
    """Round the scores, so that T is nearly base + scale * T'."""
    variance = sum(map(variance_of, urns), Fraction(0))
    counts = sum(urn.total * urn.share * (1 - urn.share) for urn in urns)
    unit = math.isqrt(int(variance / counts)) // fineness
    if unit <= 1:
        return urns, Fraction(0), Fraction(1)
    coarse = tuple(rounded_urn(urn, unit) for urn in urns)
    ratio = variance / (unit**2 * sum(map(variance_of, coarse)))
    scale = unit * Fraction(math.sqrt(ratio))
    means = sum(a.mean - scale * b.mean for a, b in zip(urns, coarse))
    varying = (urn for urn in coarse if urn.support[0] < urn.support[1])
    fixed = sum(u.mean for u in coarse if u.support[0] == u.support[1])
    return tuple(varying), means + scale * fixed, scale


MANY_SCORES = 100_000  # past which the tilt takes over 40 milliseconds
FINENESS_IF_MANY, FINENESS_IF_LONG = 2**12, 2**20


def approximate_log_tail(urns: Urns, k: int) -> float:
    """Approximate log P(T <= k), whatever the simplified urns may hold."""
    many = sum(len(urn.sizes) for urn in urns) > MANY_SCORES
    long = any(u.scores.dtype == object or u.support[1] > 2**60 for u in urns)
    if many or long:
        fineness = FINENESS_IF_MANY if many else FINENESS_IF_LONG
        urns, base, scale = coarsened(urns, fineness)
        least, greatest = map(sum, zip(*(urn.support for urn in urns)))
        k = round((k + Fraction(1, 2) - base) / scale - Fraction(1, 2))
        k = min(max(k, least), greatest - 1)
    return trusted_log_tail(urns, k)


PLOTTED_POINTS, PLOTTED_FINENESS = 1000, 64


def smoothed_curve(urns: Urns, budget: Budget) -> Curve:
    """Return an even grid of values of T, and a smoothed density on it."""
    urns, base, scale = coarsened(urns, PLOTTED_FINENESS)
    k = math.ceil(sum(urn.mean for urn in urns))
    parts = tilted_together(urns, k)
    grid = plan_grid(urns, k, parts)
    count = PLOTTED_POINTS // 2
    margin = grid.period // 20 + count  # room for the blur
    first, period = grid.low - margin, grid.period + 2 * margin
    lowest = Frequencies(np.arange(count), period)
    fade = (4 * lowest.numbers / count) ** 2  # ending at e^-16
    g = np.exp(-1j * lowest.thetas() * first - fade)
    for part in parts:
        points = points_for(part, lowest, grid.cutoff, budget)
        factor = direct_transform(part, points, budget)
        g *= factor / abs(factor[0])
    heights = np.maximum(np.fft.irfft(g.conj(), PLOTTED_POINTS), 0)
    step = float(scale) * period / PLOTTED_POINTS
    values = float(base + scale * (k + first)) + step * np.arange(len(heights))
    return Curve(values, heights / heights.sum() / step, continuous=True)
