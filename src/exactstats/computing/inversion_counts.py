"""Counting inversions.

Kendall's statistic and Jonckheere's both count the pairs that are out of
order. This chapter counts them in a long sequence without looking at every
pair. It then finds their exact distribution when one of the two variables
has no ties, from the product formula that extends the Gaussian binomial.

Generated from book/computing/inversion_counts.md: edit it there.
"""

import math

import numpy as np

from exactstats.computing.arrays import whole_type
from exactstats.computing.budget import Budget
from exactstats.core.null_distribution import Counts
from exactstats.ranks.wilcoxon import (
    divide_by_one_minus,
    multiply_by_one_minus,
)
from exactstats.support.basics import Floats, Integers


def inversions(rows: Integers) -> Integers:
    """Count the inversions in each of some arrangements of one sequence."""
    rows = np.vstack([np.sort(rows[0]), rows]).astype(np.int32)
    places, count = np.arange(rows.shape[1], dtype=np.int64), len(rows)
    sums = np.zeros(count, np.int64)
    for bit in reversed(range(int(rows[0, -1]).bit_length())):
        is_zero = rows & (1 << bit) == 0
        sums += is_zero @ places
        parts = (rows.compress(side.ravel()) for side in (is_zero, ~is_zero))
        rows = np.hstack([part.reshape(count, -1) for part in parts])
    return np.asarray(sums[1:] - sums[0])


ADDITION_WORK = 60  # steps to add two integers that are held as objects
LENGTH_WORK = 1 / 4  # more for each subject, as the integers grow longer


def exponents(ties: Integers) -> Integers:
    """Return the exponent of 1 - q**a, for a from 1 to N."""
    exactly = np.bincount(ties.astype(np.intp), minlength=ties.sum() + 1)[1:]
    return np.asarray(1 - exactly[::-1].cumsum()[::-1])


def untied_pairs(ties: Integers) -> int:
    """Count the pairs of unequal values."""
    square = int(ties.sum()) ** 2
    return (square - int(ties.astype(whole_type(square)) @ ties)) // 2


def inversion_counts(ties: Integers, budget: Budget) -> Counts:
    """Count the arrangements of some tied values by their inversions."""
    n, length = int(ties.sum()), untied_pairs(ties) + 1
    budget.spend(2 * n * length * (ADDITION_WORK + LENGTH_WORK * n))
    series = np.zeros(length + n, object)
    series[0] = 1
    for a, power in enumerate(exponents(ties).tolist(), start=1):
        if power > 0:
            multiply_by_one_minus(series, a)
        for _ in range(-power):
            divide_by_one_minus(series[: len(series) // a * a], a)
    return dict(enumerate(series[:length].tolist()))


def tilt_towards(powers: Integers, k: int) -> float:
    """Find a tilt that brings the mean near k, and is at least 1 / sd."""
    a = np.arange(1.0, len(powers) + 1)
    low, high = 1 / math.sqrt(powers @ a**2 / 12), math.log(len(a)) + 2
    while high > 1.001 * low:
        tilt = math.sqrt(low * high)
        mean = powers @ (a * np.exp(-tilt * a) / np.expm1(-tilt * a))
        low, high = (tilt, high) if mean > k + 0.5 else (low, tilt)
    return float(low)


def tilted_inversions(powers: Integers, tilt: float, period: int) -> Floats:
    """Return the tilted probabilities, wrapped around this period."""
    series = np.zeros(math.ceil(45 / tilt))
    for a, power in enumerate(powers[: len(series)].tolist(), start=1):
        series[a::a] -= power * a
    j = np.arange(1, len(series))
    series[1:] *= np.exp(-tilt * j) / j
    logs = np.fft.rfft(series, period)
    return np.fft.irfft(np.exp(logs - logs[0]), period)


PERIOD_WORK = 150  # steps for each point: two transforms and an exponential


def log_few_inversions(ties: Integers, k: int, budget: Budget) -> float:
    """Return log P(I <= k), for any whole k."""
    most = untied_pairs(ties)
    if k < 0:
        return -math.inf
    if 2 * k > most:
        rest = log_few_inversions(ties, most - k - 1, budget)
        return math.log1p(-math.exp(rest))
    budget.require(PERIOD_WORK * k, entries=4 * k)
    powers = exponents(ties)
    tilt = tilt_towards(powers, k)
    rates = tilt * np.arange(1, len(powers) + 1)
    log_front = float(powers @ np.log(-np.expm1(-rates) / rates)) + tilt * k
    needed = max(k + 1, 45 / tilt, (35 - log_front) / tilt)
    period = 2 ** math.ceil(math.log2(needed))
    budget.spend(PERIOD_WORK * period, entries=4 * period)
    tilted = tilted_inversions(powers, tilt, period)[k::-1]
    return log_front + math.log(tilted @ np.exp(-tilt * np.arange(k + 1)))
