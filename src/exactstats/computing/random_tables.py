"""Drawing random tables.

When a table is too large for any exact method, we can still [simulate its
p-value](simulation.ipynb), provided that we can draw tables at random with
the same margins. This chapter draws them by Patefield's method, at a cost
that depends on the number of cells and hardly at all on the counts. For a
table that is mostly zeros it permutes the subjects instead.

Generated from book/computing/random_tables.md: edit it there.
"""

import numpy as np

from exactstats.computing.arrays import tie_runs
from exactstats.support.basics import Integers

NUMPY_POPULATION, LEAST_SHARE = 10**9, 1e-3


def draw_cells(
    good: Integers, bad: Integers, sample: Integers, rng: np.random.Generator
) -> Integers:
    """Draw how many good subjects fall in samples without replacement."""
    taken: Integers | int = 0
    while max(good.max(), bad.max()) >= NUMPY_POPULATION:
        both, others = np.array([good, bad]), good + bad - sample
        share = np.minimum(sample, others) / np.maximum(good + bad, 1)
        drawn = rng.binomial(both, np.maximum(share, LEAST_SHARE))
        selected = np.where(sample <= others, drawn, both - drawn)
        too_many = selected.sum(axis=0) > sample
        accepted = np.where(too_many, 0, selected)
        good, bad = np.where(too_many, selected, both - selected)
        taken, sample = taken + accepted[0], sample - accepted.sum(axis=0)
    return np.asarray(taken + rng.hypergeometric(good, bad, sample))


def pooled_in_pairs(sums: Integers) -> Integers:
    """Add the last half of the rows to the first."""
    pairs = len(sums) // 2
    pooled = sums[:-pairs].copy()
    pooled[:pairs] += sums[-pairs:]
    return pooled


def draw_column(
    rows: Integers, sample: Integers, rng: np.random.Generator
) -> Integers:
    """Draw how many of a sample come from each row."""
    if len(rows) == 1:
        return sample[np.newaxis].copy()
    pairs = len(rows) // 2
    cells = draw_column(pooled_in_pairs(rows), sample, rng)
    second = draw_cells(rows[-pairs:], rows[:pairs], cells[:pairs], rng)
    cells[:pairs] -= second
    return np.concatenate([cells, second])


def draw_tables(
    rows: Integers, columns: Integers, draws: int, rng: np.random.Generator
) -> Integers:
    """Draw tables with these margins, stacked along the last axis."""
    if len(columns) == 1:
        return np.tile(rows[:, np.newaxis, np.newaxis], draws)
    pairs = len(columns) // 2
    tables = draw_tables(rows, pooled_in_pairs(columns), draws, rng)
    samples = np.tile(columns[-pairs:, np.newaxis], draws)
    second = draw_column(tables[:, :pairs], samples, rng)
    tables[:, :pairs] -= second
    return np.concatenate([tables, second], axis=1)


CELL_WORK = 180  # to draw one cell
THINNING_WORK = 700  # more, in a population that is too large for NumPy

SUBJECT_WORK = 80  # to permute and sort one subject


def permuted_counts(
    rows: Integers, columns: Integers, draws: int, rng: np.random.Generator
) -> Integers:
    """Draw tables; return the counts of each in a column, among zeros."""
    row, column = (
        np.arange(len(sums), dtype=np.int64).repeat(sums.tolist())
        for sums in (rows, columns)
    )
    cell = rng.permuted(np.tile(row, (draws, 1)), axis=1) + len(rows) * column
    starts, sizes = tie_runs(np.sort(cell, axis=1))
    return np.where(starts == np.arange(len(row)), sizes, 0).T
