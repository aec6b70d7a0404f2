"""Drawing sums of scores at random.

A simulation needs thousands of random values of a sum of scores. Shuffling
all the observations for each of them would be hopeless when there are
millions. This chapter draws a sum at a cost that depends on neither the
size of the urn nor the size of its groups.

Generated from book/computing/drawing.md: edit it there.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.random_tables import draw_column
from exactstats.computing.subset_sums import Urn
from exactstats.support.basics import Integers


def sums_by_position(
    pool: Urn, draws: Integers, rng: np.random.Generator
) -> list[int]:
    """Draw the positions of the items themselves, and add their scores."""
    ends, singles = pool.sizes.cumsum(), pool.total == len(pool.sizes)
    sums = []
    for count in draws.tolist():
        places = rng.choice(pool.total, count, replace=False, shuffle=False)
        groups = places if singles else ends.searchsorted(places, "right")
        sums.append(pool.scores[groups].sum())
    return sums


def normal_sums(
    pool: Urn, draws: Integers, rng: np.random.Generator
) -> list[int]:
    """Draw sums of thousands of moderate scores, as normal variables."""
    origin = int(pool.scores[len(pool.scores) // 2])
    unit = (int(pool.scores[-1] - pool.scores[0]) >> 62) + 1
    scores = ((pool.scores - origin) / unit).astype(float)
    mean = pool.sizes @ scores / pool.total
    variance = pool.sizes @ (scores - mean) ** 2 / (pool.total - 1)
    spread = np.sqrt(variance * draws * (1 - draws / pool.total))
    sums = zip(rng.normal(mean * draws, spread).tolist(), draws.tolist())
    return [unit * round(s) + origin * j for s, j in sums]


LARGE_GROUP, MOST_EFFORT = 10, 3000
FEW_GROUPS = 10
POSITION_WORK, LONG_POSITION_WORK = 50, 150  # with short scores, and long
POOL_WORK = 8000  # the calls of NumPy to choose the positions for one sum


class Sampler:
    """Draws sums from an urn, at a cost that does not grow with its size."""

    def __init__(self, urn: Urn) -> None:
        efforts = np.minimum(urn.sizes * float(urn.share), LARGE_GROUP)
        exact = np.ones(len(efforts), bool)
        if efforts.sum() > MOST_EFFORT:
            mean = int(urn.sizes @ urn.scores) // urn.total
            order = np.abs(urn.scores - mean).argsort(kind="stable")[::-1]
            exact[order] = efforts[order].cumsum() <= MOST_EFFORT / 3
        is_few = len(efforts) <= FEW_GROUPS
        large = exact & ((efforts == LARGE_GROUP) | is_few)
        self.large, self.small, self.bulk = (
            Urn(urn.scores[chosen], urn.sizes[chosen], None)
            for chosen in (large, exact & ~large, ~exact)
        )
        rows = len(self.large.sizes) + 2  # with the small pool and the bulk
        effort = LARGE_GROUP * rows + efforts[exact].sum()
        is_long = urn.scores.dtype == object
        price = LONG_POSITION_WORK if is_long else POSITION_WORK
        self.work = float(price * effort + POOL_WORK * (self.small.total > 0))

    def sums(self, draws: Integers, rng: np.random.Generator) -> NDArray[Any]:
        """Return one random sum for each number of draws."""
        pools = [self.small.total, self.bulk.total]
        sizes = np.append(self.large.sizes, pools)[:, None]
        taken = draw_column(np.tile(sizes, len(draws)), draws, rng)
        sums: NDArray[Any] = self.large.scores @ taken[:-2]
        if self.small.total:
            found = sums_by_position(self.small, taken[-2], rng)
            sums += np.array(found, sums.dtype)
        if self.bulk.total:
            found = normal_sums(self.bulk, taken[-1], rng)
            sums += np.array(found, sums.dtype)
        return sums


def numbers_drawn(urn: Urn, count: int, rng: np.random.Generator) -> Integers:
    """Say how many items are taken, in each of several experiments."""
    if urn.draws is None:
        return rng.binomial(np.full(count, urn.total, np.int64), 0.5)
    return np.full(count, urn.draws, np.int64)
