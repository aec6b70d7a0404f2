"""Intervals for rank correlations and shares of pairs.

A null distribution holds only when there is no effect, so the tests of the
last chapters cannot be inverted to give intervals. This chapter finds
approximate ones. For a rank correlation it estimates the variance from the
data, and for the share of pairs behind Jonckheere's and van Elteren's tests
it proves a bound on the variance.

Generated from book/computing/rank_intervals.md: edit it there.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from exactstats.computing.confidence import normal_quantile
from exactstats.computing.rank_correlation import concordance
from exactstats.support.basics import Floats, Integers


def spearmans_rho(tables: Floats) -> Floats:
    """Return the coefficient of tables stacked along the last axis."""
    rows, columns = margins = tables.sum(axis=1), tables.sum(axis=0)
    a, b = (t.cumsum(axis=0) - (t + t.sum(axis=0)) / 2 for t in margins)
    spread = (rows * a * a).sum(axis=0) * (columns * b * b).sum(axis=0)
    return np.asarray(np.einsum("ik,ijk,jk->k", a, tables, b) / spread**0.5)


def kendalls_tau(tables: Floats) -> Floats:
    """Return the coefficient of tables stacked along the last axis."""
    margins = tables.sum(axis=1), tables.sum(axis=0)
    a, b = (t.sum(axis=0) ** 2 - (t * t).sum(axis=0) for t in margins)
    return np.asarray(2 * concordance(tables) / np.sqrt(a * b))


class Coefficient(NamedTuple):
    """A rank correlation, with the variance that normal data give it."""

    symbol: str
    of_tables: Callable[[Floats], Floats]
    variance: float  # of artanh r, times N - 3, at r = 0
    growth: float  # of that, for each unit of r**2


RHO = Coefficient("ρ", spearmans_rho, 1, 1 / 2)
TAU_B = Coefficient("τ-b", kendalls_tau, 4 / 9, 0)


def delta_variance(coefficient: Coefficient, table: Floats, n: int) -> float:
    """Estimate the variance of the coefficient of a table of n subjects."""
    (rows, columns), nudge = table.nonzero(), n * 1e-7
    stack = np.dstack([table] * (len(rows) + 1))
    stack[rows, columns, np.arange(len(rows))] += nudge
    values = coefficient.of_tables(stack)
    slopes = (values[:-1] - values[-1]) / nudge
    return float(table[rows, columns] @ slopes**2)


PARTS = 16


def merged_levels(ties: Integers) -> Integers:
    """Number the levels afresh, merging small neighbours."""
    share = PARTS * ties / ties.sum()
    is_new = np.diff((share.cumsum() - share) // 1, prepend=-1) > 0
    is_new[-1] |= not is_new[1:].any()
    return np.asarray((is_new | (share > 1)).cumsum() - 1)


def limit_above(
    coefficient: Coefficient, table: Floats, r: float, padding: float, z: float
) -> float:
    """Return a limit for the coefficient, z standard errors above r."""
    n, padded = int(table.sum()), table.copy()
    padded[[0, -1], [0, -1]] += padding
    before, after = coefficient.of_tables(np.dstack([table, padded]))
    r = max(r + max(after - before, 0), 1 / n - 1)
    if n <= 3 or r > 1 - 1e-9:
        return 1.0
    estimated = n * delta_variance(coefficient, padded, n) / (1 - r * r) ** 2
    floor = coefficient.variance + coefficient.growth * r * r
    error = math.sqrt(max(estimated, floor) / (n - 3))
    return math.tanh(math.atanh(r) + z * error)


def coefficient_limits(
    coefficient: Coefficient, levels: list[Integers], r: float, tail: float
) -> tuple[float, float]:
    """Return both limits, given each subject's level of each variable."""
    if math.isnan(r):
        return -1.0, 1.0
    ties = [np.bincount(each) for each in levels]
    x, y = (merged_levels(t)[each] for t, each in zip(ties, levels))
    table = np.zeros((x.max() + 1, y.max() + 1))
    np.add.at(table, (x, y), 1)
    padding = max(ties[0].max() - 2, ties[1].max() - 2, 0) / len(x)
    z = max(normal_quantile(tail), 0)
    low = -limit_above(coefficient, table[:, ::-1], -r, padding, z)
    return low, limit_above(coefficient, table, r, padding, z)


def share_limits(share: float, k: float, tail: float) -> tuple[float, float]:
    """Return limits for a share that is as steady as one of k trials."""
    c = max(normal_quantile(tail), 0) ** 2 / k

    def upper(p: float) -> float:
        p = min(p + 0.5 / k, 1)
        root = math.sqrt(c * p * (1 - p) + c * c / 4)
        return min((p + c / 2 + root) / (1 + c), 1)

    return 1 - upper(1 - share), upper(share)
