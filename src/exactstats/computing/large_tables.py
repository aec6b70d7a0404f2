"""The null distribution of an r×c table.

We now have three exact methods for a table of any shape, and a means of
drawing tables at random. This chapter puts them behind the [common form of
a distribution](distributions.ipynb), choosing the quickest exact method for
each table and settling ties exactly even in a simulation. With that, every
table gets an answer.

Generated from book/computing/large_tables.md: edit it there.
"""

import math
from contextlib import suppress
from fractions import Fraction

import numpy as np

from exactstats.computing.arrays import distinct_keys
from exactstats.computing.budget import SECOND, Budget, OverBudget
from exactstats.computing.completions import Block
from exactstats.computing.distributions import (
    EVERYTHING,
    Curve,
    Distribution,
    PValue,
    Region,
    pvalue_of_log,
    pvalue_of_ratio,
)
from exactstats.computing.halves import Problem, log_halves_pvalue
from exactstats.computing.large_counts import deviance, stirling_remainder
from exactstats.computing.network import (
    PathTally,
    compact_table,
    means_and_deviations,
    neg_log_prob_of,
    tally_paths,
)
from exactstats.computing.random_tables import (
    CELL_WORK,
    NUMPY_POPULATION,
    SUBJECT_WORK,
    THINNING_WORK,
    draw_tables,
    permuted_counts,
)
from exactstats.computing.rare_events import (
    rare_events_pvalue,
    rare_events_work,
)
from exactstats.computing.simulation import simulate
from exactstats.support.basics import Floats, Integers

POISSON_WORK = 40  # to find one term


def poisson_terms(counts: Integers, expected: Floats) -> Floats:
    """Return -log of the Poisson probability of each count."""
    near = expected.astype(np.int64)
    gap = (counts - near) + (near - expected)
    terms = stirling_remainder(counts) + deviance(counts, expected, gap)
    return np.asarray(terms)


def placed(values: Floats, signs: Integers, observed: float) -> Floats:
    """Put each value on its side of the observed, by the sign of P - P0."""
    below = np.minimum(values, math.nextafter(observed, -math.inf))
    above = np.maximum(values, math.nextafter(observed, math.inf))
    return np.select([signs > 0, signs < 0], [below, above], observed)


def statistic_of(
    drawn: Integers,
    problem: Problem,
    expected: Floats,
    classes: Integers | int,
) -> Floats:
    """Return S for the counts in each row of `drawn`."""
    own = poisson_terms(problem.table.ravel(), expected)
    excess = (poisson_terms(drawn, expected) - own).sum(axis=1)
    size = float(own.sum()) + len(own)
    distance = math.sqrt(size * float(problem.table.sum()))
    near = np.abs(excess) <= 1e-11 * size + 1e-14 * distance
    signs, ties = -np.sign(excess).astype(np.int64), drawn[near]
    order = np.lexsort((ties, np.broadcast_to(classes, ties.shape)))
    ties = np.take_along_axis(ties, order, axis=1)
    kept, kind = distinct_keys(ties)
    compared = [problem.compare(cells) for cells in ties[kept].tolist()]
    signs[near] = np.array(compared)[kind]
    return placed(problem.observed + excess, signs, problem.observed)


STATISTIC_LABEL = "−log(probability of the counts)"


def tally_curve(tally: PathTally, observed: float) -> Curve:
    """Return the values of S and their probabilities."""
    outcomes, own, whole = tally
    order = sorted(outcomes, reverse=True)
    values = np.array([math.log(whole) - math.log(w) for w in order])
    signs = np.array([(w > own) - (w < own) for w in order])
    heights = np.array([w * outcomes[w] / whole for w in order])
    return Curve(placed(values, signs, observed), heights)


SMALL_MINORITY, QUICK_WORK = 36, SECOND / 1000


class ByProbability(Distribution):
    """The distribution of S = -log P, for its tail at the observed value."""

    upper_tail_only, mean, variance = True, math.nan, math.nan

    def __init__(self, problem: Problem) -> None:
        self.block, self.table, self.observed = self.problem = problem
        varies = self.block.minority and len(self.block.sizes) > 1
        self.support = 0.0, math.inf if varies else 0.0

    def log_pvalue(self, mid_p: bool, budget: Budget) -> float:
        """Return the log of the p-value, for more than a few outcomes."""
        return log_halves_pvalue(self.problem, mid_p, budget)

    def pvalue(self, region: Region, budget: Budget) -> PValue:
        if region == EVERYTHING:
            return PValue(1.0, 0.0)
        mid_p = region.in_full != region.counted
        if self.block.minority <= SMALL_MINORITY:
            quick = Budget(QUICK_WORK)
            with suppress(OverBudget):
                tally = tally_paths(self.block, self.table, False, quick)
                return pvalue_of_ratio(*tally.pvalue(mid_p).as_integer_ratio())
        return pvalue_of_log(self.log_pvalue(mid_p, budget))

    def fraction(self, region: Region, budget: Budget) -> Fraction:
        tally = tally_paths(self.block, self.table, True, budget)
        return tally.pvalue(mid_p=region.in_full != region.counted)

    def curve(self, budget: Budget) -> Curve:
        try:
            tally = tally_paths(self.block, self.table, False, budget)
        except OverBudget:
            if drawn := simulate(self, self.observed, work=SECOND):
                return drawn.curve(budget)
            raise
        return tally_curve(tally, self.observed)


class TableDistribution(ByProbability):
    """The distribution of S over the tables that share these margins."""

    def __init__(self, counts: Integers) -> None:
        table = compact_table(counts)
        table = table if len(table) > 1 else np.ones((1, 1), dtype=np.int64)
        block = Block.of(table)
        super().__init__(Problem(block, table, neg_log_prob_of(table)))
        each = CELL_WORK + THINNING_WORK * (block.total >= NUMPY_POPULATION)
        self.draw_work = table.size * (each + POISSON_WORK)
        if block.total < table.size:
            self.draw_work = block.total * (SUBJECT_WORK + POISSON_WORK)

    def log_pvalue(self, mid_p: bool, budget: Budget) -> float:
        if (work := rare_events_work(self.table)) == math.inf:
            return super().log_pvalue(mid_p, budget)
        with suppress(OverBudget):
            return super().log_pvalue(mid_p, budget.part(work / 2))
        budget.spend(work)
        return math.log(rare_events_pvalue(self.table, mid_p))

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        table, total = self.table, self.block.total
        margins = table.sum(axis=1), table.sum(axis=0)
        if total < table.size:
            drawn = permuted_counts(*margins, count, rng)
            cells = table[table > 0]
            padded = np.pad(cells, (0, total - len(cells)))
            problem = self.problem._replace(table=padded)
            return statistic_of(drawn.T, problem, np.ones(total), 0)
        drawn = draw_tables(*margins, count, rng).reshape(-1, count)
        expected, _ = means_and_deviations(table)
        return statistic_of(drawn.T, self.problem, expected.ravel(), 0)
