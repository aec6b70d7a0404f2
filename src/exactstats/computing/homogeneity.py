"""Zelen's test.

Zelen's test asks whether several tables share one odds ratio. Its p-value
adds the probabilities of all the sets of tables that have the observed
margins and the observed total, and are no likelier than the observed set.
This chapter lists them in two halves when it can, and otherwise
approximates or simulates.

Generated from book/computing/homogeneity.md: edit it there.
"""

import math
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.approximations import ChiSquare
from exactstats.computing.arrays import distinct_keys, log_group_sums
from exactstats.computing.budget import SECOND, Budget
from exactstats.computing.distributions import Distribution, Region
from exactstats.computing.large_counts import (
    log_cell_probability,
    rounding_margin,
)
from exactstats.computing.roots import falling_root
from exactstats.computing.strata import (
    SUM_DEPTH,
    Strata,
    Window,
    cells_at,
    centring_tilt,
    local_variances,
    tilted_modes,
    tilted_windows,
)
from exactstats.support.basics import Floats, Integers
from exactstats.tables.hypergeometric import cell_counts


def costs_of(shapes: Integers, x: Integers, tilt: float) -> Floats:
    """Return the cost of each x, in its own shape or in one for all."""
    modes = tilted_modes(shapes, math.exp(tilt))
    peak = log_cell_probability(*cells_at(shapes, modes))
    own = log_cell_probability(*cells_at(shapes, x))
    return np.asarray(peak - own - tilt * (x - modes))


PAIR_WORK = 600  # to update a dictionary of long integers
WORD_WORK, PAIR_ENTRIES = 10, 30  # for each word of a product; to hold a pair


def zelen_fraction(strata: Strata, budget: Budget) -> Fraction:
    """Return the exact p-value, by listing every product of counts."""
    pairs, observed = Counter({(0, 1): 1}), 1
    for (n, e, g), seen in zip(strata.each.T.tolist(), strata.x.tolist()):
        size = (len(pairs) + 1) * (n + 1)
        words = (observed.bit_length() + n * math.log2(n + e + g + 2)) / 64
        work = size * (PAIR_WORK + WORD_WORK * words)
        budget.spend(work, size * (PAIR_ENTRIES + words))
        counts = cell_counts(*cells_at((n, e, g), 0))
        observed *= counts[seen]
        before, pairs = pairs, Counter()
        for (total, product), times in before.items():
            for x in range(min(n, strata.observed - total) + 1):
                pairs[total + x, product * counts[x]] += times
    weights = {p: p * r for (x, p), r in pairs.items() if x == strata.observed}
    counted = sum(weight for p, weight in weights.items() if p <= observed)
    return Fraction(counted, sum(weights.values()))


GRAIN = 2.0**-40
STATE_WORK, STEP_WORK = 300, 40_000  # to sort a state; for a turn of a loop
STATE_ENTRIES = 12
Half = tuple[NDArray[Any], Floats]  # sorted states, and the log of each count


def listed_half(costs: Iterable[Floats], most: int, budget: Budget) -> Half:
    """List what some strata can produce, given the costs of each one."""
    states, logs = np.zeros(1, complex), np.zeros(1)
    for own in costs:
        size = len(states) * len(own)
        budget.spend(STEP_WORK + STATE_WORK * size, STATE_ENTRIES * size)
        steps = np.arange(len(own)) + 1j * np.rint(own / GRAIN) * GRAIN
        states = np.add.outer(states, steps).ravel()
        possible = states.real <= most
        states, logs = states[possible], logs.repeat(len(own))[possible]
        firsts, groups = distinct_keys(states)
        states = states[firsts]
        logs = log_group_sums(groups, logs, len(states))
    return states, logs


def with_total(half: Half, total: float) -> tuple[Floats, Floats]:
    """Return the costs of the states with this total, and log weights."""
    states, logs = half
    part = slice(*states.searchsorted([total - 0.5, total + 0.5]))
    return states[part].imag, logs[part] - states[part].imag


def log_joined_tail(
    first: Half, second: Half, total: int, cost: float, budget: Budget
) -> float:
    """Return the log probability of this cost or more, given the total."""
    shared = np.intersect1d(first[0].real, total - second[0].real)
    budget.spend(STEP_WORK * len(shared))
    counted = whole = -math.inf
    for s in shared.tolist():
        costs, weights = with_total(first, s)
        other_costs, others = with_total(second, total - s)
        tails = np.logaddexp.accumulate(np.append(-math.inf, others[::-1]))
        enough = len(others) - other_costs.searchsorted(cost - costs)
        counted = np.logaddexp.reduce(weights + tails[enough], initial=counted)
        whole = np.logaddexp.reduce(weights + tails[-1], initial=whole)
    return float(counted - whole)


def log_cost_tail(
    strata: Strata, tilt: float, cost: float, budget: Budget
) -> float:
    """Return the log probability of this cost or more, by two halves."""
    values, total = strata.greatest, strata.observed
    least_work = STEP_WORK * strata.count + STATE_WORK * values
    budget.require(least_work, STATE_ENTRIES * values)

    @cache
    def costs(shape: tuple[int, ...]) -> Floats:
        x = np.arange(shape[0] + 1, dtype=np.int64)
        return costs_of(np.array(shape, np.int64)[:, np.newaxis], x, tilt)

    each = [*Counter(strata.tally).elements()]
    halves = map(costs, each[::2]), map(costs, each[1::2])
    first, second = (listed_half(half, total, budget) for half in halves)
    return log_joined_tail(first, second, total, cost, budget)


def try_draws(
    windows: list[Window],
    repeats: Integers,
    total: int,
    tries: int,
    rng: np.random.Generator,
) -> Floats:
    """Return the costs of the sets that are accepted."""
    rest, costs = np.full(tries, total, np.int64), np.zeros(tries)
    last = min(windows, key=lambda window: window.entries.max())
    for window, repeated in zip(windows, repeats.tolist()):
        (start, q), times = window, repeated - (window is last)
        own = np.log(q.max() / q)
        if times > len(q):
            tallies = rng.multinomial(times, q, tries)
            steps = tallies @ np.arange(len(q), dtype=np.int64)
            costs += tallies @ own
        else:
            places = rng.choice(len(q), (tries, times), p=q)
            steps = places.sum(axis=1, dtype=np.int64)
            costs += own[places].sum(axis=1)
        rest -= start * times + steps
    start, q = last
    inside = (rest >= start) & (rest < start + len(q))
    own = np.log(q.max() / q)[rest[inside] - start]
    is_accepted = rng.exponential(size=len(own)) > own
    return np.asarray((costs[inside] + own)[is_accepted])


def cost_moments(
    windows: list[Window], repeats: Integers
) -> tuple[float, float, float]:
    """Return T's mean and variance given X, and the least variance of an x."""
    rows = []
    for _, q in windows:
        own, x = np.log(q.max() / q), np.arange(len(q), dtype=float)
        t, u = own - q @ own, x - q @ x
        rows.append(np.array([own, t * t, t * u, t * u * u, u**3, u * u]) @ q)
    mean, tt, tu, tuu, uuu, uu = repeats @ rows
    c = (tuu - tu / uu * uuu) / uu
    variance = max(tt - tu**2 / uu - c**2 / 2, GRAIN)
    return float(mean - c / 2), float(variance), min(row[-1] for row in rows)


DRAW_WORK = 150  # for one stratum of one try
SAFE_VARIANCE, SLOWEST_DRAW = 25, SECOND / 500


class Zelen(Distribution):
    """The cost of the tables given their total, less `shift`."""

    upper_tail_only, support = True, (-math.inf, math.inf)

    def __init__(self, strata: Strata) -> None:
        self.strata, df = strata, strata.count - 1
        self.tilt, of_total = centring_tilt(strata, strata.observed, 0.001)
        self.windows = windows = tilted_windows(strata, self.tilt, SUM_DEPTH)
        mean, self.variance, least = cost_moments(windows, strata.repeats)
        self.limit = ChiSquare(df, math.sqrt(self.variance / (2 * df)))
        self.mean, self.shift = self.limit.mean, mean - self.limit.mean

        cost = float(costs_of(strata.each, strata.x, self.tilt).sum())
        margin = rounding_margin(-cost) + 2 * GRAIN * df
        self.observed = cost - self.shift - margin

        lowest_peak = min(q.max() for _, q in windows)
        self.tries = max(math.sqrt(math.tau * of_total) * lowest_peak, 1)
        drawn = np.minimum(strata.repeats, [len(q) for _, q in windows]).sum()
        self.draw_work = DRAW_WORK * drawn * self.tries
        self.is_close = least >= SAFE_VARIANCE or self.draw_work > SLOWEST_DRAW

    def log_at_least(self, t: float, budget: Budget) -> float:
        budget = budget.part(budget.left / 2)  # Leave time for a simulation.
        return log_cost_tail(self.strata, self.tilt, t + self.shift, budget)

    def fraction(self, region: Region, budget: Budget) -> Fraction:
        return zelen_fraction(self.strata, budget)

    def asymptotic(self) -> Distribution:
        return self.limit

    def approximation(self, t: float) -> Distribution | None:
        return self.limit if self.is_close else None

    def draw(self, count: int, rng: np.random.Generator) -> NDArray[Any]:
        repeats, total = self.strata.repeats, self.strata.observed
        costs = np.empty(0)
        while len(costs) < count:
            tries = math.ceil((count - len(costs) + 3) * self.tries)
            more = try_draws(self.windows, repeats, total, tries, rng)
            costs = np.append(costs, more)
        return costs[:count] - self.shift


def cost_of_vast_strata(strata: Strata) -> tuple[float, float] | None:
    """Return T and the tables' log probability, if 2T is near chi-square."""

    def modes(tilt: float) -> Integers:
        return tilted_modes(strata.each, math.exp(tilt))

    tilt = falling_root(lambda t: (strata.x - modes(t)).sum(dtype=float), 1)
    variances = local_variances(strata.each, modes(tilt))
    error = (1 / variances).sum() + 1e-15 * strata.greatest
    if error > math.sqrt(strata.count) / 100:
        return None
    cost = float(costs_of(strata.each, strata.x, tilt).sum())
    spreads = np.log(math.tau * variances).sum()
    return cost, (math.log(math.tau * variances.sum()) - spreads) / 2 - cost
