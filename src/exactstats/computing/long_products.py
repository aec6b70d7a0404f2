"""Series for long products.

Without ties, the generating function of the rank sum is a product with one
factor for each observation in the smaller sample. This chapter finds a tail
from that product by Fourier inversion. Two series sum its logarithm without
visiting the factors, so that samples of millions are answered within
seconds, and usually within milliseconds.

Generated from book/computing/long_products.md: edit it there.
"""

import math
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from exactstats.computing.budget import MOST_ENTRIES, Budget
from exactstats.computing.inversion import (
    FACTOR_WORK,
    Complexes,
    Frequencies,
    blocks,
    chernoff_reach,
    chord,
    window_sum,
)
from exactstats.computing.subset_sums import count_bits
from exactstats.ranks.wilcoxon import lower_half
from exactstats.support.basics import Floats


def log_factors(powers: Floats, tilt: float, thetas: Floats) -> Complexes:
    """Sum log[(1 - q^a) / (1 - |q|^a)] over a, for q = e^(i theta - tilt)."""
    weights = np.exp(-tilt * powers) / np.expm1(-tilt * powers)
    factors = 1 + weights * chord(np.outer(thetas, powers))
    moduli, phases = np.log(np.abs(factors)), np.angle(factors)
    return np.asarray(moduli.sum(axis=1) + 1j * phases.sum(axis=1))


GEOMETRIC_DEPTH = 45


def log_later_factors(
    first: int, m: int, n: int, rates: Complexes
) -> Complexes:
    """Sum log[(1 - q^(n+j)) / (1 - q^j)] from j = first to m; q = e^-rate."""
    orders = np.arange(1, GEOMETRIC_DEPTH / (first * rates[0].real) + 1)
    powers = -np.outer(rates, orders)
    run = np.exp(first * powers) * np.expm1((m - first + 1) * powers)
    terms = -np.expm1(n * powers) * run / np.expm1(powers) / orders
    return np.asarray(terms.sum(axis=1))


@lru_cache(maxsize=64)
def log_later_ratios(first: int, m: int, n: int) -> float:
    """Sum log[(n + j) / j] from j = first to m."""
    return float(np.log1p(n / np.arange(first, m + 1)).sum())


TERM_IN_FACTORS, FEWEST_IN_SERIES = 9, 200


def factors_needed(m: int, tilt: float) -> int:
    """Say how many factors to take one by one, before the series."""
    balanced = math.sqrt(TERM_IN_FACTORS * GEOMETRIC_DEPTH / tilt)
    return min(m, math.ceil(balanced) + FEWEST_IN_SERIES)


def log_product(m: int, n: int, tilt: float, thetas: Floats) -> Complexes:
    """Return log E[q^U] for q = e^(i theta - tilt), given tilt > 0."""
    last = factors_needed(m, tilt)
    lower = np.arange(1.0, last + 1)
    upper = lower + n
    ratios = np.expm1(-tilt * upper) / np.expm1(-tilt * lower) * lower / upper
    logs = np.full(len(thetas), np.log(ratios).sum(), dtype=complex)
    if thetas.any():  # the searches for a tilt and a window need no angles
        logs += log_factors(upper, tilt, thetas)
        logs -= log_factors(lower, tilt, thetas)
    if last < m:
        logs += log_later_factors(last + 1, m, n, tilt - 1j * thetas)
        logs -= log_later_ratios(last + 1, m, n)
    return logs


SERIES_TERMS = 32


@lru_cache(maxsize=16)
def series_coefficients(m: int, n: int) -> Floats:
    """Expand log E[e^(-x(U - mn/2))] in powers of (xN / 2 pi)^2."""
    sums: list[int] = []
    for power in range(1, 2 * SERIES_TERMS + 2):
        ends = (m + n + 1) ** power - (m + 1) ** power - (n + 1) ** power + 1
        lower = sum(math.comb(power, j) * s for j, s in enumerate(sums))
        sums.append((ends - lower) // power)
    zetas, coefficients = [math.pi**2 / 6], np.zeros(SERIES_TERMS + 1)
    for r in range(1, SERIES_TERMS + 1):
        kappa = (-1) ** (r + 1) * zetas[-1] / r
        coefficients[r] = kappa * (sums[2 * r] / (m + n) ** (2 * r))
        zetas.append(float(np.dot(zetas, zetas[::-1])) / (r + 1.5))
    return coefficients


COEFFICIENTS_IN_FACTORS = 2000


def series_serves(m: int, n: int, tilt: float, theta: float) -> bool:
    """Tell whether the power series converges fast and saves work."""
    converges = math.hypot(tilt, theta) * (m + n) <= math.pi
    return converges and m > COEFFICIENTS_IN_FACTORS


def log_untied_transform(
    m: int, n: int, k: int, tilt: float, thetas: Floats
) -> Complexes:
    """Return log E[q^(U - k)] for q = e^(i theta - tilt)."""
    rates = tilt - 1j * thetas
    if not series_serves(m, n, tilt, thetas.max()):
        return np.asarray(log_product(m, n, tilt, thetas) + rates * k)
    squares = (rates * (m + n) / (2 * np.pi)) ** 2
    powers = squares[:, None] ** np.arange(SERIES_TERMS + 1)
    centred: Complexes = powers @ series_coefficients(m, n)
    return centred + rates * (k - m * n / 2)


def log_untied_moment(m: int, n: int, k: int, tilt: float) -> float:
    """Return log E[e^(-tilt (U - k))], for a tilt of either sign."""
    if tilt < 0:
        k, tilt = m * n - k, -tilt
    at_zero = log_untied_transform(m, n, k, max(tilt, 1e-100), np.zeros(1))
    return float(at_zero[0].real)


def bernoulli_totals(
    total: int, intercept: float, tilt: float
) -> tuple[float, float, float]:
    """Bound the sums of h(1 - h) and -log(1 - h), and the top h(1 - h)."""
    length = min(int(0.01 / tilt) + 1, total)
    firsts = np.arange(0, total, length, dtype=float)
    lasts = np.minimum(firsts + length, total) - 1
    log_odds = intercept - tilt * np.array([firsts, lasts])
    odds, lengths = np.exp(-np.abs(log_odds)), lasts - firsts + 1
    variances = odds / (1 + odds) ** 2
    logs = np.log1p(odds) + np.maximum(log_odds, 0)
    peak = 1.01 * float(variances.max())
    return lengths @ variances.min(axis=0), lengths @ logs.mean(axis=0), peak


CUTOFF = 42


def last_strong_angle(m: int, n: int, tilt: float) -> float:
    """Return an angle past which the tilted transform is below e^-CUTOFF."""
    log_weight = count_bits(m + n, m) * math.log(2) - tilt * m * (m - 1) / 2
    log_weight += log_untied_moment(m, n, 0, tilt)
    balanced = tilt * (m - 0.5)
    balanced += math.log(math.expm1(-tilt * m) / math.expm1(-tilt * n))
    sine = 1.0
    for rise in (0, 2, 4, 6, 8) if m < 2 * CUTOFF else (0,):
        intercept = balanced + rise
        variance, log_norm, peak = bernoulli_totals(m + n, intercept, tilt)
        log_chance = intercept * m + log_weight - log_norm
        spare = variance + log_chance - CUTOFF
        if spare > peak:
            sine = min(sine, peak / spare)
    return 2 * math.asin(sine)


def untied_tilt(m: int, n: int, k: int) -> tuple[float, float]:
    """Return a tilt that centres U near k, and the standard deviation then."""
    deviation = math.sqrt(m * n * (m + n + 1) / 12)
    distance = m * n / 2 - k
    if distance < 2 * deviation:
        return 1 / deviation, deviation
    tilt = (distance - 0.5) / deviation**2
    while True:
        thetas = np.array([0, 0.1 / deviation])
        change = np.diff(log_untied_transform(m, n, k, tilt, thetas))[0]
        mean = k + change.imag / thetas[1]
        deviation = math.sqrt(-2 * change.real) / thetas[1]
        if mean - k - 0.5 < deviation / 4:
            return tilt, deviation
        tilt += mean * math.log(mean / (k + 0.5)) / deviation**2


class UntiedPlan(NamedTuple):
    """How the tails of U that end near k are to be inverted."""

    tilt: float
    log_bound: float
    below: int  # how far the window reaches below k
    period: int
    frequencies: int
    factors: int  # the cost of one frequency


@lru_cache(maxsize=256)
def untied_plan(m: int, n: int, k: int) -> UntiedPlan:
    """Choose the tilt, the window and the last frequency."""
    tilt, deviation = untied_tilt(m, n, k)
    log_moment = partial(log_untied_moment, m, n, k)
    log_bound = log_moment(tilt)

    def reach(side: int) -> int:
        def moment(power: float) -> float:
            return log_moment(tilt - side * power) - log_bound

        return math.ceil(chernoff_reach(moment, deviation * 1.1, CUTOFF))

    below = min(reach(-1), k)
    period = below + min(reach(1), m * n - k) + 1
    angle = last_strong_angle(m, n, tilt)
    stop = min(math.ceil(angle / (2 * np.pi) * period), period // 2) + 1
    by_series = series_serves(m, n, tilt, angle)
    factors = SERIES_TERMS // 4 if by_series else factors_needed(m, tilt)
    return UntiedPlan(tilt, log_bound, below, period, stop, factors)


@lru_cache(maxsize=64)
def untied_values(m: int, n: int, k: int) -> tuple[Frequencies, Complexes]:
    """Return the frequencies at which g is not negligible, and g there."""
    plan, kept, values = untied_plan(m, n, k), [], []
    for rows in blocks(plan.frequencies, plan.factors):
        frequencies = np.arange(rows.start, rows.stop, dtype=np.int64)
        thetas = Frequencies(frequencies, plan.period).thetas()
        logs = log_untied_transform(m, n, k, plan.tilt, thetas)
        strong = logs.real > plan.log_bound - CUTOFF
        kept.append(frequencies[strong])
        values.append(np.exp(logs[strong] - plan.log_bound))
    at = Frequencies(np.concatenate(kept), plan.period)
    return at, np.concatenate(values)


PLAN_WORK, RANK_WORK = 500_000, 20  # the farthest tail visits every rank
RATIO_WORK = 2 * FACTOR_WORK  # a factor has a numerator and a denominator
FREQUENCY_WORK = 4 * RATIO_WORK  # to sift and sum the values of g


def log_tail_by_product(m: int, n: int, k: int, budget: Budget) -> float:
    """Return log P(U <= k) without ties, for m <= n and 0 <= k <= mn / 2."""
    budget.spend(PLAN_WORK + RANK_WORK * (m + n))
    spacing = 1 << max(int(k / math.sqrt(m)).bit_length() - 2, 0)
    gap = -k % spacing
    plan = untied_plan(m, n, k + gap)
    each = FREQUENCY_WORK + RATIO_WORK * plan.factors
    budget.spend(each * plan.frequencies)
    frequencies, g = untied_values(m, n, k + gap)
    g = g * (1 + chord(gap * frequencies.thetas()))
    tail = window_sum(g, frequencies, plan.tilt, terms=plan.below - gap + 1)
    return plan.log_bound - plan.tilt * gap + math.log(tail)


@lru_cache(maxsize=2)
def untied_table(m: int, n: int) -> Floats:
    """Return P(U <= k) up to k = mn / 2, by the product recurrence."""
    tails: Floats = lower_half(m, n, float).cumsum()
    tails /= float(math.comb(m + n, m))
    return tails


SHORT_RECURRENCE, FEW_RATIOS = 1_000_000, 12  # m * m * n, and m


def log_untied_tail(m: int, n: int, k: int, budget: Budget) -> float:
    """Return log P(U <= k) without ties, for m <= n and any whole k."""
    if k < 0:
        return -math.inf
    if 2 * k > m * n:
        other = log_untied_tail(m, n, m * n - k - 1, budget)
        return math.log1p(-math.exp(other))
    fits = 2 * m * n <= MOST_ENTRIES
    if m * m * n <= SHORT_RECURRENCE or (m <= FEW_RATIOS and fits):
        budget.spend(m * m * n)
        return math.log(untied_table(m, n)[k])
    return log_tail_by_product(m, n, k, budget)
