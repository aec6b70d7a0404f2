"""Student's distribution as an approximation.

The classical Brunner–Munzel test refers its statistic to Student's t
distribution. This chapter computes the tails of that distribution however
small they are, and measures when they can stand in for [the permutation
distribution](studentized.ipynb).

Generated from book/computing/student.md: edit it there.
"""

import math

import numpy as np

from exactstats.computing.budget import Budget
from exactstats.computing.distributions import (
    Curve,
    Distribution,
    PValue,
    Region,
    pvalue_of_ratio,
)
from exactstats.computing.log_concave import gauss_legendre
from exactstats.computing.superiority import Superiority
from exactstats.support.basics import Floats, Integers, Numeric


def log_cosh_integral(t: Floats, freedom: Floats) -> Floats:
    """Return the log of the integral of cosh(u)**-freedom beyond t >= 0."""
    points, weights = gauss_legendre(64)
    level = np.log1p(t * t / freedom)  # this is 2 log cosh u
    start = np.arcsinh(t / np.sqrt(freedom))
    width = np.arcsinh(np.sqrt(np.expm1(level + 72 / freedom))) - start
    u = start[..., None] + width[..., None] * points
    fall = (np.log1p(np.sinh(u) ** 2) - level[..., None]) * freedom[..., None]
    area = width * (np.exp(-fall / 2) @ weights)
    return np.asarray(np.log(area) - freedom * level / 2)


def log_t_tail(t: Numeric, freedom: Numeric) -> Floats:
    """Return log P(T >= t) for Student's T, however small it is."""
    ends = np.multiply.outer([1.0, 0.0], np.abs(t))
    beyond, half = log_cosh_integral(ends, np.asarray(freedom, float))
    tail = beyond - half - math.log(2)
    return np.asarray(np.where(t < 0, np.log1p(-np.exp(tail)), tail))


def degrees_of_freedom(found: Superiority) -> Floats:
    """Return Satterthwaite's degrees of freedom, or else the fewest."""
    _, x_variance, y_variance, m, n = found
    noise = (x_variance / m) ** 2 / (m - 1) + (y_variance / n) ** 2 / (n - 1)
    freedom = np.full_like(noise, min(m, n) - 1)
    np.divide(found.variance**2, noise, out=freedom, where=noise > 0)
    return np.asarray(freedom)


def log_divisions(m: int, n: int) -> float:
    """Return the log of the number of divisions of the pooled values."""
    if min(m, n) <= 100:
        return math.log(math.comb(m + n, m))
    return math.lgamma(m + n + 1) - math.lgamma(m + 1) - math.lgamma(n + 1)


FAR_OUT = 6


def discounted(t: Numeric, skewness: Numeric) -> Numeric:
    """Shrink a statistic that lies far out in a skewed distribution."""
    return t / (1 + 0.75 * skewness * t * (t >= FAR_OUT))


class Student(Distribution):
    """Student's distribution, floored at the chance of one division."""

    method, mean, support = "t", 0.0, (-math.inf, math.inf)

    def __init__(
        self, freedom: float, m: int, n: int, skewness: float = 0
    ) -> None:
        self.freedom, self.log_floor = freedom, -log_divisions(m, n)
        self.m, self.n, self.skewness = m, n, skewness
        self.variance = freedom / (freedom - 2) if freedom > 2 else math.inf

    def log_at_most(self, t: float, budget: Budget) -> float:
        return self.log_at_least(-t, budget)

    def log_at_least(self, t: float, budget: Budget) -> float:
        tail = log_t_tail(discounted(t, self.skewness), self.freedom)
        return max(float(tail), self.log_floor)

    def pvalue(self, region: Region, budget: Budget) -> PValue:
        p = super().pvalue(region, budget)
        if self.log_probability(region.counted, budget) > self.log_floor:
            return p
        if self.log_floor > -700:  # so that 1/20 is the float 0.05
            divisions = math.comb(self.m + self.n, self.m)
            p = pvalue_of_ratio(region.factor, divisions)
        return p._replace(method="floored t")

    def curve(self, budget: Budget) -> Curve:
        nu, t = self.freedom, np.linspace(-8, 8, 3201)
        log_half = log_cosh_integral(np.array(0.0), np.array(nu))
        logs = -(nu + 1) / 2 * np.log1p(t * t / nu) - log_half
        return Curve(t, np.exp(logs) / (2 * math.sqrt(nu)), True)


SAFE_ERROR, SLIGHT_SKEWNESS = 0.1, 0.1
FEWEST_INFORMATIVE, FEWEST_FAR_OUT = 20, 100  # the least values of h


def safety_of_t(
    sizes: Integers, m: int, n: int, t: Numeric
) -> tuple[Numeric, Numeric]:
    """Say whether Student's tail will do at t, and return the skewness."""
    shares, t = sizes / (m + n), np.abs(t)
    centred = shares.cumsum(axis=-1) - (shares + 1) / 2
    squares = shares * centred * centred
    variance = np.maximum(squares.sum(axis=-1), 1e-30)
    spread = np.sqrt(variance * m * n * (m + n))
    skewness = abs(np.vecdot(squares, centred) * (n - m)) / (variance * spread)
    step = 1.5 * (m + n) * np.vecdot(shares**2, shares**2) / spread
    h = np.maximum(min(m, n) * (1 - shares.max(axis=-1)), 1)
    error = skewness * (1 + t**3) + t**4 / (12 * h) + step * (1 + t)
    is_close = (h >= FEWEST_INFORMATIVE) & (error <= SAFE_ERROR)
    serves_far_out = (h >= FEWEST_FAR_OUT) & (skewness <= SLIGHT_SKEWNESS)
    return is_close | (serves_far_out & (t >= FAR_OUT)), skewness
