"""A small sample against a large one.

When one sample has only a few observations, Fourier inversion can drop no
frequency. But then every item is unlikely to be drawn, and the logarithm of
its factor is a rapidly converging series. This chapter sums that series at
all the frequencies at once, by the fast Fourier transform.

Generated from book/computing/few_draws.md: edit it there.
"""

import math

import numpy as np

from exactstats.computing.budget import Budget, OverBudget
from exactstats.computing.inversion import (
    FACTOR_WORK,
    Complexes,
    angles_of,
    blocks,
    chord,
    fourier_sums,
    plan_grid,
    tilted_tail,
)
from exactstats.computing.subset_sums import Urn
from exactstats.computing.tilting import log_untilted, tilted_variables


def coefficient_of_exp(terms: list[Complexes], degree: int) -> Complexes:
    """Return the coefficient of z^degree in exp(a_1 z + a_2 z^2 + ...)."""
    slopes = [r * term for r, term in enumerate(terms, start=1)]
    latest = [np.ones_like(terms[0])]
    for j in range(1, degree + 1):
        following = slopes[0] * latest[0]
        for slope, earlier in zip(slopes[1:], latest[1:]):
            following += slope * earlier
        latest = [following * (1 / j), *latest][: len(terms)]
    return latest[0]


def log_tail_of_few_draws(urn: Urn, k: int, budget: Budget) -> float:
    """Invert with no omegas at all, when every success is rare."""
    if not urn.draws or urn.draws > 100:
        raise OverBudget
    (variables,) = tilted_variables((urn,), k, budget)
    steps, scores, sizes, chances, draws, target, tilt, _ = variables
    odds = chances / (1 - chances)
    if steps.min() < 1 or odds.max() >= 0.9 or sizes @ odds**2 > 5:
        raise OverBudget  # the series would lose digits
    grid = plan_grid([urn], k, [variables])
    period, remainder = grid.period, sizes @ (odds / (1 - odds))
    needed = (grid.cutoff + math.log(remainder)) / -math.log(odds.max())
    length = min(max(math.ceil(needed), 1), draws)
    work = period * (2 * FACTOR_WORK + length * draws / 2)
    budget.require(work + length * period * math.log2(period))
    budget.spend(work, entries=period * max(4 * length / 3, 4))

    frequencies = np.arange(period // 2 + 1, dtype=np.int64)
    terms = [
        fourier_sums(
            -sizes * (-1) ** r * odds**r / r,
            r * scores,
            frequencies,
            period,
            budget,
        )
        for r in range(1, length + 1)
    ]
    g, no_success = terms[0], math.exp(sizes @ np.log1p(-chances))
    for rows in blocks(len(frequencies), 2):
        turn = 1 + chord(-target * angles_of(frequencies[rows], period))
        block = [term[rows] for term in terms]
        g[rows] = no_success * turn * coefficient_of_exp(block, draws)
    tail = tilted_tail(g, frequencies, grid, tilt)
    return log_untilted(urn, variables, tail)
