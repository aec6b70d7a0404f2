"""Probabilities of large tables.

Counting in whole numbers is exact, but it crawls once a table holds many
thousands of subjects. This chapter finds the probability of a table in
floating point, by Loader's method, to a dozen digits at any size. It works
with logarithms, so that no probability is too small, and returns to exact
arithmetic whenever two probabilities are too close for floats to put in
order.

Generated from book/computing/large_counts.md: edit it there.
"""

import math
from collections.abc import Mapping, Sequence
from decimal import Context, Decimal, localcontext
from fractions import Fraction

import numpy as np

from exactstats.support.basics import Floats, Numeric, TooLargeError


def stirling_series(n: Numeric) -> Numeric:
    """Return 1/(12 n) - 1/(360 n**3) + ..., to five terms."""
    total = 0
    for denominator in (1188, -1680, 1260, -360, 12):
        total = total / (n * n) + 1 / (denominator * n)
    return total


def remainder_table(size: int) -> Floats:
    """Return the Stirling remainder of each whole number below `size`."""
    first = [math.log(math.factorial(n) / n**n) + n for n in range(32)]
    n = np.arange(32, size)
    rest: Floats = np.log(math.tau * n) / 2 + stirling_series(n)
    return np.append(first, rest)


REMAINDERS = remainder_table(2**15)


def stirling_remainder(n: Numeric) -> Numeric:
    """Return log(n!) - (n log n - n), for whole n."""
    if not isinstance(n, np.ndarray):
        if n < len(REMAINDERS):
            return REMAINDERS.item(n)
        return math.log(math.tau * n) / 2 + 1 / 12 / n
    values = REMAINDERS.take(n, mode="clip")
    if (beyond := n >= len(REMAINDERS)).any():
        large = n[beyond]
        values[beyond] = np.log(math.tau * large) / 2 + 1 / 12 / large
    return values


def deviance_by_series(n: Numeric, expected: Numeric, gap: Numeric) -> Numeric:
    """Return the deviance of a count that is close to its expectation."""
    v = gap / (n + expected)
    square, series = v * v, 0.0
    for odd in range(15, 1, -2):
        series = (series + 1 / odd) * square
    return v * (gap + 2.0 * n * series)


def deviance(n: Numeric, expected: Numeric, gap: Numeric) -> Numeric:
    """Return n log(n / expected) - gap, where gap is n - expected."""
    cancels = (abs(gap) > 200) & (abs(gap) < expected / 6)
    excess = gap / (expected + (expected == 0))
    # Where n / expected rounds to 0, its logarithm's term is negligible.
    if not isinstance(gap, np.ndarray):
        if cancels:
            return deviance_by_series(n, expected, gap)
        return (n * math.log1p(excess) if excess > -1 else 0) - gap
    values = n * np.log1p(np.maximum(excess, 2**-53 - 1)) - gap
    if cancels.any():
        parts = np.broadcast_arrays(n, expected, gap)
        values[cancels] = deviance_by_series(*(x[cancels] for x in parts))
    return values


def log_cell_probability(
    a: Numeric, b: Numeric, c: Numeric, d: Numeric
) -> Numeric:
    """Return log P(A = a), for four ints or four like arrays of them."""
    top, bottom, left, right = a + b, c + d, a + c, b + d
    total = top + bottom
    if isinstance(total, np.ndarray) and np.any(total >= 2**32):
        cross = (a.astype(object) * d - b.astype(object) * c).astype(float)
    else:
        cross = a * d - b * c
    share = 1 / (total + (total == 0))
    gap = cross * share
    return (
        sum(map(stirling_remainder, (top, bottom, left, right)))
        - sum(map(stirling_remainder, (total, a, b, c, d)))
        - deviance(a, top * share * left, gap)
        - deviance(b, top * share * right, -gap)
        - deviance(c, bottom * share * left, -gap)
        - deviance(d, bottom * share * right, gap)
    )


def rounding_margin(log_probability: Numeric) -> Numeric:
    """Return a generous bound on the rounding error of a log probability."""
    return 1e-12 * (10 - log_probability)


def precise_log_factorial(n: int) -> Decimal:
    """Return log(n!) to within 1e-35, if decimals have 60 digits."""

    def stirling(x: Decimal) -> Decimal:
        return (x + Decimal("0.5")) * x.ln() - x + Decimal(stirling_series(x))

    known = min(n, 1000)
    log_known = (+Decimal(math.factorial(known))).ln()  # the + rounds it
    if n == known:
        return log_known
    return log_known + stirling(Decimal(n)) - stirling(Decimal(known))


FEW_FACTORS, MOST_FACTORS = 2000, 100_000


def compare_exactly(
    first: Sequence[int],
    second: Sequence[int],
    powers: Mapping[Fraction | int, int] | None = None,
) -> int:
    """Return the sign of P(first) - P(second), the first times the powers."""
    pairs = list(zip(sorted(first), sorted(second)))
    odds = {Fraction(w): k for w, k in (powers or {}).items() if w != 1}
    factors = sum([abs(x - y) for x, y in pairs] + [*map(abs, odds.values())])
    if factors > FEW_FACTORS:
        with localcontext(Context(prec=60)):
            log_ratio = sum(
                precise_log_factorial(y) - precise_log_factorial(x)
                for x, y in pairs
            )
            for w, k in odds.items():
                log_ratio += k * (Decimal(w.numerator) / w.denominator).ln()
        if not -1e-33 <= float(log_ratio) <= 1e-33:
            return 1 if log_ratio > 0 else -1
    if factors > MOST_FACTORS:
        raise TooLargeError(
            "two outcomes have probabilities that agree to 33 digits and are "
            'too long to compare exactly; use two_sided="central"'
        )
    above = math.prod([math.perm(y, y - x) for x, y in pairs if y > x])
    below = math.prod([math.perm(x, x - y) for x, y in pairs if x > y])
    difference = above * math.prod(w**k for w, k in odds.items()) - below
    return (difference > 0) - (difference < 0)
