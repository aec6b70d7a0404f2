"""Series for rare successes.

When one sample has only a few observations, or two samples hardly overlap,
Fourier inversion can drop no frequency. But then nearly every Bernoulli
variable is unlikely to succeed, and the logarithm of its factor is a
rapidly converging series. This chapter sums that series at all the
frequencies at once, by the fast Fourier transform.

Generated from book/computing/few_draws.md: edit it there.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from exactstats.computing.budget import MOST_ENTRIES, Budget, OverBudget
from exactstats.computing.inversion import (
    FACTOR_WORK,
    FFT_ARRAYS,
    POINT_WORK,
    Complexes,
    Frequencies,
    Points,
    blocks,
    chord,
    every_frequency,
    fourier_sums,
    plan_grid,
    tilted_tail,
)
from exactstats.computing.subset_sums import Urn
from exactstats.computing.tilting import (
    Bernoullis,
    log_untilted,
    only,
    tilted_variables,
)
from exactstats.support.basics import Booleans


def series_length(rare: Bernoullis, cutoff: float) -> int:
    """Return how many terms leave a remainder below e^-cutoff."""
    odds = rare.chances / (1 - rare.chances)
    remainder = rare.sizes @ (odds / (1 - odds))
    terms = (cutoff + math.log(remainder)) / -math.log(odds.max())
    return max(math.ceil(terms), 1)


def series_terms(
    rare: Bernoullis, length: int, at: Frequencies, budget: Budget
) -> Iterator[Complexes]:
    """Yield a_1, a_2, ..., for variables that share a step."""
    odds, weights = rare.chances / (1 - rare.chances), -1.0 * rare.sizes
    for r in range(1, length + 1):
        weights = -odds * weights
        yield fourier_sums(weights / r, r * rare.scores, at, budget)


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


FEW_DRAWS, HIGHEST_ODDS, MOST_CANCELLATION = 100, 0.9, 5
TERM_ARRAYS = 4 / 3  # half a period of complex numbers, and some temporaries


def log_tail_of_few_draws(urn: Urn, k: int, budget: Budget) -> float:
    """Invert with no omegas at all, when every success is rare."""
    if not urn.draws or urn.draws > FEW_DRAWS:
        raise OverBudget
    (variables,) = tilted_variables((urn,), k, budget)
    steps, _, sizes, chances, draws, target, tilt, _ = variables
    odds = chances / (1 - chances)
    is_rare = steps.min() == 1 and odds.max() < HIGHEST_ODDS
    if not is_rare or sizes @ odds**2 > MOST_CANCELLATION:
        raise OverBudget
    grid = plan_grid([urn], k, [variables])
    period = grid.period
    length = min(series_length(variables, grid.cutoff), draws)
    work = period * (POINT_WORK + length * draws / 2)
    budget.require(work + length * period * math.log2(period))
    budget.spend(work, entries=period * max(TERM_ARRAYS * length, FFT_ARRAYS))

    frequencies = every_frequency(period)
    terms = list(series_terms(variables, length, frequencies, budget))
    g, no_success = terms[0], math.exp(sizes @ np.log1p(-chances))
    for rows in blocks(len(g), 2):
        turn = 1 + chord(-target * frequencies.thetas(rows))
        block = [term[rows] for term in terms]
        g[rows] = no_success * turn * coefficient_of_exp(block, draws)
    tail = tilted_tail(g, frequencies, grid, tilt)
    return log_untilted(urn, variables, tail)


TERM_WORK = 80_000  # the calls of NumPy for one term
RARE_CHANCE = 1 / 3  # odds of 1/2
MOST_SUCCESSES, MOST_SUCCESSES_IN_ALL = 1000, 20_000
KEPT_TERM_ARRAYS = 4  # a complex number, and its copy, at each frequency


def worth_expanding(variables: Bernoullis, points: Points) -> Booleans:
    """Mark the rare groups, if their series is cheaper than their factors."""
    successes = variables.sizes * variables.chances
    is_rare = variables.chances <= RARE_CHANCE
    is_rare &= (successes <= MOST_SUCCESSES) & (variables.steps != 0)
    if not 0 < successes @ is_rare <= MOST_SUCCESSES_IN_ALL:
        return np.zeros_like(is_rare)
    rare, period = only(variables, is_rare), points.frequencies.period
    terms = series_length(rare, points.cutoff) * len(set(rare.steps))
    each = TERM_WORK + period * math.log2(period) + 2 * points.strong.size
    factors = int(points.strong.sum()) * len(rare.sizes)
    fits = KEPT_TERM_ARRAYS * terms * len(points.centres) <= MOST_ENTRIES
    return is_rare & (fits and terms * each < FACTOR_WORK * factors)


def rare_series(
    rare: Bernoullis, points: Points, budget: Budget
) -> Callable[[slice], Complexes]:
    """Sum the logs of the factors, at the strong points of some rows."""
    at, cutoff, centres, offsets, strong, _ = points
    length, steps = series_length(rare, cutoff), np.unique(rare.steps)
    terms: list[Complexes] = []
    for step in steps:
        side = only(rare, rare.steps == step)
        terms += series_terms(side, length, at, budget)
    budget.spend(len(terms) * (FACTOR_WORK * len(centres) + strong.size))
    turns = np.outer(steps, np.arange(1, length + 1))
    waves = 1 + chord(np.outer(turns, offsets))

    def at_rows(rows: slice) -> Complexes:
        block = np.column_stack([term[rows] for term in terms])
        block *= 1 + chord(np.outer(centres[rows], turns))
        sums = (block @ waves)[strong[rows]]
        return np.asarray(sums + rare.sizes @ np.log1p(-rare.chances))

    return at_rows
