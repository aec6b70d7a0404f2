"""Meeting in the middle for any table.

With sorted lists of half tables, the p-value is a matter of searching one
list for the partners of the other. This chapter chooses the halves, joins
them, and learns from a small sample of the work whether the rest is within
reach. The search is Horowitz and Sahni's and the network is Mehta and
Patel's; putting the two together, with ties settled exactly, is this book's
own.

Generated from book/computing/halves.md: edit it there.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from exactstats.computing.arrays import (
    distinct_keys,
    log_column_sums,
    runs_of,
    sort_and_merge,
)
from exactstats.computing.budget import (
    MOST_ENTRIES,
    SECOND,
    Budget,
    OverBudget,
)
from exactstats.computing.completions import (
    LIST_WORK,
    Block,
    Completions,
    Entries,
    Prefixes,
    cells_behind,
    complete,
    distinct_nodes,
    pair_up,
)
from exactstats.computing.network import SAFETY
from exactstats.computing.splitting import PASS_WORK, TRY_WORK, Nodes
from exactstats.support.basics import Integers


class Problem(NamedTuple):
    """Columns to fill, and the observed filling with its value of S."""

    block: Block
    table: Integers
    observed: float

    def compare(self, cells: list[int]) -> int:
        """Return the sign of P(cells) - P(observed), exactly."""
        return self.block.compare(cells, self.table.ravel().tolist())


TYING_SUM = 12  # A column with this sum counts for half.


def balanced_halves(problem: Problem) -> tuple[Block, Block]:
    """Divide the sorted columns so that their lists are equally long."""
    block, table, _ = problem
    shares = np.array([size / block.total for size in block.sizes])
    sums, spreads = shares * table.sum(), np.sqrt(shares * block.minority)
    weights = np.log(2 + 3 * spreads) * sums / (sums + TYING_SUM)
    running = weights.cumsum()
    cut = int(np.abs(running[:-1] - running[-1] / 2).argmin()) + 1
    return block.part(0, cut), block.part(cut)


EXTRA_DEPTH, BOUND_WORK = 35, 40


class FirstSplit:
    """The undecided divisions of the row sums between the two halves."""

    def __init__(self, problem: Problem, mid_p: bool, budget: Budget) -> None:
        block, table, observed = self.problem = problem
        budget.require(2 * PASS_WORK * len(block.sizes))
        budget.spend(BOUND_WORK * block.minority * (len(block.sizes) - 1))
        left, right = self.sides = balanced_halves(problem)
        self.mid_p, self.depth = mid_p, observed + EXTRA_DEPTH
        self.floor = observed - SAFETY - 1e-13 * float(table.sum())
        self.ceiling = observed + SAFETY
        sums = table.sum(axis=1, keepdims=True)
        start = Nodes(sums, np.array([self.floor]), np.array([self.ceiling]))
        splits, tails = left.split(right, start, self.depth, budget)
        x, y = splits.cells, sums - splits.cells
        count = np.int64(len(splits.node))
        budget.spend(2 * float(LIST_WORK * count + TRY_WORK * x.size))
        kinds = distinct_nodes(x)[1] * count + distinct_nodes(y)[1]
        kept, self.copies = sort_and_merge(kinds, np.ones(count))
        self.remaining = x[:, kept], y[:, kept]
        self.neg_log_prob = splits.neg_log_prob[kept]
        self.log_settled = tails[0]


def list_half(
    first: FirstSplit, side: int, batch: Integers, budget: Budget
) -> Prefixes:
    """List the left (side 0) or right (side 1) halves of some splits."""
    block, other = first.sides[side], first.sides[1 - side]
    own, rest = (first.remaining[i][:, batch] for i in (side, 1 - side))
    floor = first.floor - first.neg_log_prob[batch] - other.most(rest)
    ceiling = first.ceiling - first.neg_log_prob[batch] - other.least(rest)
    return complete(Nodes(own, floor, ceiling), block, first.depth, budget)


def rounding_gap(first: FirstSplit, nodes: int) -> float:
    """Return a difference in S that rounding cannot account for."""
    block, table, _ = first.problem
    terms = 10 * table.size + math.sqrt(block.minority) + nodes / 10
    return 1e-14 * first.depth * terms


PARTNER_WORK, NEAR_TIE_WORK = 3 * TRY_WORK, 100_000


def log_partnered(
    first: FirstSplit,
    halves: Entries,
    partners: Completions,
    cells_of: Callable[[int, int], list[int]],
    budget: Budget,
) -> float:
    """Return the log probability of the counted tables with these halves."""
    need = first.problem.observed - halves.neg_log_prob
    gap = rounding_gap(first, len(partners.starts))
    low, high = (partners.find(halves.node, need + d) for d in (-gap, gap))
    near_ties = int((high - low).sum(dtype=np.int64))
    budget.spend(PARTNER_WORK * (len(need) + near_ties))
    half, entry = runs_of(high - low, low)
    near = partners.entries.at(entry)
    kept, kind = distinct_keys(halves.fingerprints[half] * near.fingerprints)
    budget.spend(NEAR_TIE_WORK * len(kept))
    examples = map(cells_of, half[kept], entry[kept])
    signs = np.array(list(map(first.problem.compare, examples)))[kind]
    logs = halves.log_probability()
    close = logs[half] + near.log_probability()
    close[signs == 0] -= math.log(2) if first.mid_p else 0
    outright = logs + partners.log_tail(halves.node, high)
    return float(log_column_sums(np.append(outright, close[signs <= 0])))


def log_share(first: FirstSplit, batch: Integers, budget: Budget) -> float:
    """Return the log probability of the counted tables with these splits."""
    left, right = (list_half(first, side, batch, budget) for side in (0, 1))
    short, long = sorted([left, right], key=lambda half: half.lengths().sum())

    def cells_of(entries: Integers, half: int, partner: int) -> list[int]:
        own = cells_behind(short.backpointers, entries[half])
        other = cells_behind(long.backpointers, partner)
        return own + other if short is left else other + own

    used, copies = first.neg_log_prob[batch], first.copies[batch]
    ones = np.ones(len(batch), dtype=np.uint64)
    splits = Entries(np.arange(len(batch)), used, ones, copies)
    beyond = splits.log_probability() + short.log_beyond()
    logs = [float(log_column_sums(beyond))]
    for halves, split, entries in pair_up(splits, short, budget):
        halves = halves._replace(node=long.node[split])
        recover = partial(cells_of, entries)
        logs += [log_partnered(first, halves, long.lists, recover, budget)]
    return float(np.logaddexp.reduce(logs))


ITEM_SIZE = 14


@dataclass
class BatchBudget(Budget):
    """A budget under which nothing that is stored is given back."""

    held: float = 1

    def spend(self, work: float, entries: float = 0) -> None:
        self.held += ITEM_SIZE * entries
        super().spend(work, self.held)


class Share(NamedTuple):
    """A batch of splits, its share of the p-value, and what it cost."""

    batch: Integers
    log_share: float
    work: float
    room: float  # how many such batches the memory would hold

    def forecast(self, splits: int, power: float) -> float:
        """Predict the work for another number of splits."""
        multiple = splits / len(self.batch)
        largest = max(min(multiple, self.room ** (1 / power)), 1)
        return float(self.work * largest**power * multiple / largest)


def run_batch(first: FirstSplit, batch: Integers, budget: Budget) -> Share:
    """Find the share of some splits, and record the cost."""
    own = BatchBudget(budget.left, budget.spend)
    share = log_share(first, batch, own)
    return Share(batch, share, own.spent, MOST_ENTRIES / own.held)


PILOT_STRIDE, LEAST_POWER = 128, 0.5


def run_pilot(first: FirstSplit, trial: Budget, budget: Budget) -> Share:
    """Run a fair sample of the splits, and stop if the rest are too dear."""
    order = first.neg_log_prob.argsort(kind="stable")
    stride = min(PILOT_STRIDE, len(order) // 3 + 1)
    small = run_batch(first, order[::stride], trial)
    if budget.affords(small.work * (stride - 1)):
        return small
    budget.require(small.forecast(len(order), LEAST_POWER))
    large = run_batch(first, order[:: math.ceil(stride / 4)], budget)
    growth = len(large.batch) / len(small.batch)
    power = max(math.log(large.work / small.work, growth), LEAST_POWER)
    budget.require(large.forecast(len(order) - len(large.batch), power))
    return large


def log_shares(first: FirstSplit, pilot: Share, budget: Budget) -> list[float]:
    """Return the log shares of a pilot and of all the other splits."""
    waiting = np.delete(np.arange(len(first.copies)), pilot.batch)
    shares, size = [pilot.log_share], int(len(pilot.batch) * pilot.room)
    while len(waiting):
        try:
            done = run_batch(first, waiting[:size], budget)
        except OverBudget as stop:
            size = min(size, len(waiting)) // 2
            if stop.needed < math.inf or not size:  # Work ran out, not memory.
                raise
        else:
            shares.append(done.log_share)
            waiting, size = waiting[size:], math.ceil(0.9 * size * done.room)
    return shares


ATTEMPT_WORK, TRIAL_WORK, FEW_SPLITS = 0.73 * SECOND, 1.12 * SECOND, 20


def log_halves_pvalue(problem: Problem, mid_p: bool, budget: Budget) -> float:
    """Return the log of the p-value, by meeting in the middle."""
    trial = budget.part(TRIAL_WORK)
    attempt = trial.part(ATTEMPT_WORK)
    first = FirstSplit(problem, mid_p, attempt)
    every = np.arange(len(first.copies))
    attempt = trial if len(every) < FEW_SPLITS else attempt
    try:
        shares = [log_share(first, every, attempt)]
    except OverBudget:
        shares = log_shares(first, run_pilot(first, trial, budget), budget)
    return float(np.logaddexp.reduce([first.log_settled, *shares]))
