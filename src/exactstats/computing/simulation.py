"""Monte Carlo p-values.

When no exact method is affordable and no approximation is safe, we can
still draw values of the statistic at random from its exact null
distribution, and see how many are as extreme as the observed one. This
chapter does that once for every test. It gives a p-value that keeps its
level and is never zero, and says how far the simulation can be trusted.

Generated from book/computing/simulation.md: edit it there.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.budget import SECOND, Budget, with_progress
from exactstats.computing.distributions import (
    Counted,
    Distribution,
    PValue,
    Region,
    Tails,
)
from exactstats.support.basics import Numeric


class Simulated(Counted):
    """Random values of a statistic, with the observed value among them."""

    method = "monte-carlo"

    def __init__(self, null: Distribution, values: Numeric) -> None:
        self.values, self.weights = np.unique(values, return_counts=True)
        self.mean, self.variance = null.mean, null.variance
        self.support, self.draws = null.support, len(values) - 1
        self.null, self.upper_tail_only = null, null.upper_tail_only

    def opposite(self, t: int) -> tuple[Tails, Tails]:
        return self.null.opposite(t)

    def pvalue(self, region: Region, budget: Budget) -> PValue:
        pvalue, log_pvalue, *_ = super().pvalue(region, budget)
        as_extreme = int(self.weights @ region.counted.hold(self.values))
        share = min(as_extreme / self.draws, 1)
        error = region.factor * math.sqrt(share * (1 - share) / self.draws)
        bound = math.log(min(region.factor * 10 / self.draws, 1))
        log_bound = bound if as_extreme == 1 else None
        return PValue(pvalue, log_pvalue, self.method, error, log_bound)


FEWEST_DRAWS, MOST_DRAWS = 200, 100_000
SIMULATION_WORK, BLOCK_WORK = 3 * SECOND, SECOND / 20


def random_values(null: Distribution, seed: int, work: float) -> NDArray[Any]:
    """Draw as many values of the statistic as the work allows."""
    affordable = int(work / null.draw_work) // 100 * 100
    draws = min(max(affordable, FEWEST_DRAWS), MOST_DRAWS)
    block = int(BLOCK_WORK / null.draw_work) + 1
    starts, rng = range(0, draws, block), np.random.default_rng(seed)
    sizes = (min(block, draws - start) for start in starts)
    blocks = with_progress(sizes, len(starts))
    return np.concatenate([null.draw(size, rng) for size in blocks])


def simulate(
    null: Distribution,
    observed: Numeric,
    seed: int = 0,
    work: float = SIMULATION_WORK,
) -> Simulated | None:
    """Simulate a distribution, unless it has no way to draw values."""
    if null.draw_work == math.inf:
        return None
    drawn = null.recalled(
        (seed, work), lambda: random_values(null, seed, work)
    )
    return Simulated(null, np.concatenate([[observed], drawn]))
