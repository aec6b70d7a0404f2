"""Vectorised tests for stacks of tables.

A screen of genes, drugs or words makes one two-by-two table for each
candidate, and there may be hundreds of thousands. This chapter rearranges
the method for log-concave tails so that NumPy takes each step for a whole
stack of tables together, for Fisher's test and for McNemar's.

Generated from book/computing/stacks.md: edit it there.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.binomial import (
    HALF,
    binomial_significance,
    log_binomial_probability,
)
from exactstats.computing.distributions import PValue
from exactstats.computing.large_counts import (
    log_cell_probability,
    rounding_margin,
)
from exactstats.computing.log_concave import two_by_two_pvalue
from exactstats.core.null_distribution import Rule
from exactstats.support.basics import Booleans, Floats, Integers, Numeric
from exactstats.tables.hypergeometric import cell_mode, slide

PIECE_SIZE = 2**14


def in_pieces(
    function: Callable[[Integers], NDArray[Any]], counts: Integers
) -> NDArray[Any]:
    """Apply a function of the four rows of cells to a whole stack."""
    rows = counts.reshape(-1, 4)
    pieces = np.array_split(rows, len(rows) // PIECE_SIZE + 1)
    return np.concatenate([function(piece.T.copy()) for piece in pieces])


def standard_form(cells: Integers, rule: Rule) -> tuple[Integers, Booleans]:
    """Turn each table, and say which of them want their upper tail."""
    a, b, c, d = cells
    swapped = a * d > b * c
    a, d = np.minimum(a, d), np.maximum(a, d)
    b, c = np.minimum(b, c), np.maximum(b, c)
    # Exchange the columns where swapped; np.where is slower than this.
    top, bottom = (b - a) * swapped, (d - c) * swapped
    turned = np.array([a + top, b - top, c + bottom, d - bottom])
    wants_upper = swapped != (rule.alternative == "greater")
    return turned, wants_upper & (rule.alternative != "two-sided")


def packed_keys(rule: Rule, cells: Integers) -> Integers:
    """Return a number that only tables with the same test share, or -1."""
    (a, b, c, d), wants_upper = standard_form(cells, rule)
    keys = (a << 52 | b << 41 | c << 21 | d << 1) + wants_upper
    return np.where(((a | b) < 2**11) & ((c | d) < 2**20), keys, -1)


def table_keys(counts: Integers, rule: Rule) -> Integers | None:
    """Return a key for each table of a stack, unless few of them repeat."""
    keys_of = partial(in_pieces, partial(packed_keys, rule))
    sample = np.sort(keys_of(counts[:1000]))
    matches = int(np.sum((sample[1:] == sample[:-1]) & (sample[1:] >= 0)))
    pays = matches * len(counts) > len(sample) ** 2
    return keys_of(counts) if pays else None


LOG_UNIT = 2.0**-47
LOG_FACTORIALS = np.cumsum(
    np.rint(np.log([1, *range(1, 2**16)]) / LOG_UNIT), dtype=np.int64
)


def stacked_log_probability(
    a: Numeric, b: Numeric, c: Numeric, d: Numeric
) -> Numeric:
    """Return log P(A = a) for each table."""
    top, bottom = a + b, c + d
    total = top + bottom
    if total.max() >= len(LOG_FACTORIALS):
        return log_cell_probability(a, b, c, d)
    units = -LOG_FACTORIALS.take(total)
    for margin, cell in zip((top, bottom, a + c, b + d), (a, b, c, d)):
        units += LOG_FACTORIALS.take(margin)
        units -= LOG_FACTORIALS.take(cell)
    return units * LOG_UNIT


NEGLIGIBLE_SHARE = 1e-13


def sums_in_step(products: Numeric, changes: Numeric, growth: float) -> Floats:
    """Add up terms, given the two parts of their first ratio and changes."""
    size = len(products[0])
    sums, unfinished = np.zeros(size), np.arange(size)
    state = np.array([np.ones(size), *products, *changes])
    while len(unfinished):
        term, products, changes = state[0], state[1:3], state[3:]
        numerator, denominator = products  # views, which change with it
        added = np.zeros(len(term))
        for _ in range(12):
            term *= numerator
            term /= denominator
            added += term
            products += changes
            changes += growth
        sums[unfinished] += added
        rest = term * numerator / (denominator - numerator)
        keep = np.flatnonzero(rest > NEGLIGIBLE_SHARE)
        unfinished, state = unfinished[keep], state.take(keep, axis=1)
    return sums


def sums_below(a: Numeric, b: Numeric, c: Numeric, d: Numeric) -> Floats:
    """Return P(A < a) / P(A = a), where no a is above its mean."""
    products = [a * d, (b + 1) * (c + 1)]
    return sums_in_step(products, [1 - a - d, b + c + 3], 2.0)


def starts_by_distance(cells: Integers) -> tuple[Integers, Booleans]:
    """Return the steps up to each far tail, and whether it starts tied."""
    a, b, c, d = cells
    total, twice_cross = a + b + c + d, 2 * (b * c - a * d)
    steps = np.maximum(np.ceil(twice_cross / total), 1).astype(np.int64)
    return steps, steps * total == twice_cross


def newton_rounds(
    cells: Integers, level: Floats, steps: Numeric, most: Integers
) -> tuple[Integers, Floats, Floats]:
    """Improve the guesses; return them with their heights and falls."""
    a, b, c, d = cells
    least = cell_mode(a, b, c, d) + 1 - a
    steps = steps.clip(least, most)
    a, b, c, d = slide(a, b, c, d, steps)
    height = stacked_log_probability(a, b, c, d) - level
    fall = np.log1p((a * d - (before := (b + 1) * (c + 1))) / before)
    # The floor matters only if the last table is the mode, and nothing falls.
    jump = (height - rounding_margin(level)) / np.maximum(fall, 1e-30)
    better = np.clip(steps + np.ceil(jump), least, most).astype(np.int64)
    if (moved := np.flatnonzero(better != steps)).size:
        again = cells.take(moved, axis=1), level[moved], better[moved]
        found = newton_rounds(*again, better[moved])
        better[moved], height[moved], fall[moved] = found
    return better, height, fall


def starts_by_probability(
    cells: Integers, level: Floats
) -> tuple[Integers, Booleans, Booleans]:
    """Return the steps to each far tail, which are tied, and which sure."""
    a, b, c, d = cells
    guesses, _ = starts_by_distance(cells)
    steps, height, fall = newton_rounds(cells, level, guesses, b)
    margin = rounding_margin(level)
    clear = (height < -margin) & ((height + fall > margin) | (steps == 1))
    twins = b * c == (a + 1) * (d + 1)
    tied = twins | ((a + steps == b) & (d + steps == c))
    absent = (height > margin) & (steps == b)
    return np.where(twins, 1, steps + absent), tied, clear | tied | absent


def log_one_tail(
    level: Floats, sums: Floats, wants_upper: Booleans, rule: Rule
) -> Numeric:
    """Return log p for a one-sided test or the central rule."""
    share = 0.5 if rule.mid_p else 1.0
    lower = level + np.log(sums + share)
    upper = np.log1p(-np.exp(level) * (sums + (1 - share)))
    if rule.alternative == "two-sided":
        return np.minimum(lower, upper) + math.log(2)
    return np.where(wants_upper, upper, lower)


def fisher_together(cells: Integers, rule: Rule) -> Numeric:
    """Return log p, or NaN, for moderate tables with no empty margin."""
    cells, wants_upper = standard_form(cells, rule)
    level, sums = stacked_log_probability(*cells), sums_below(*cells)
    if rule.alternative != "two-sided" or rule.two_sided == "central":
        return log_one_tail(level, sums, wants_upper, rule)
    if rule.two_sided == "probability":
        steps, tied, sure = starts_by_probability(cells, level)
    else:
        steps, tied = starts_by_distance(cells)
        sure = steps > 0
    share = 0.5 if rule.mid_p else 1.0
    near = level + np.log(sums + share)
    a, b, c, d = cells
    a, b, c, d = slide(a, b, c, d, np.minimum(steps, b))
    far = stacked_log_probability(a, b, c, d)
    far += np.log(sums_below(b, a, d, c) + np.where(tied, share, 1.0))
    far[steps > cells[1]] = -np.inf
    # This is np.logaddexp(near, far), at a third of the cost.
    both = np.maximum(near, far) + np.log1p(np.exp(-np.abs(near - far)))
    both[(steps == 1) & (not rule.mid_p)] = 0.0
    return np.where(sure, both, np.nan)


SHORT_STACK, LARGEST_MARGIN = 32, 2**20
Together = Callable[[Integers, Rule], Floats]
Alone = Callable[..., PValue]


def piece_logs(together: Together, rule: Rule, cells: Integers) -> Floats:
    """Return log p, or NaN for a table that is better tested alone."""
    a, b, c, d = cells
    smallest = np.minimum(a, d) + np.minimum(b, c)
    most = np.minimum(2**52 / (a + b + c + d + 1.0), LARGEST_MARGIN)
    places = np.flatnonzero((smallest > 0) & (smallest < most))
    logs = np.where(smallest > 0, np.nan, 0.0)
    if len(places) > SHORT_STACK:
        found = together(cells.take(places, axis=1), rule)
        logs[places] = np.minimum(found, 0.0)
    return logs


@np.errstate(under="ignore")  # A p-value may underflow; its log does not.
def stack_pvalues(
    together: Together, alone: Alone, counts: Integers, rule: Rule
) -> tuple[Floats, Floats]:
    """Return p and log p for each table in a stack of shape (n, 2, 2)."""
    logs = in_pieces(partial(piece_logs, together, rule), counts)
    pvalues = np.exp(logs)
    short = pvalues.round(6)
    np.copyto(pvalues, short, where=abs(pvalues - short) < 1e-12 * short)
    for i in np.flatnonzero(np.isnan(logs)):
        pvalues[i], logs[i], *_ = alone(*counts[i].ravel().tolist(), rule)
    return pvalues, logs


two_by_two_pvalues = partial(stack_pvalues, fisher_together, two_by_two_pvalue)


def mcnemar_together(cells: Integers, rule: Rule) -> Numeric:
    """Return log p for tables of pairs, some of which are discordant."""
    _, b, c, _ = cells
    k, m, ones = np.minimum(b, c), np.maximum(b, c), np.ones(len(b))
    level = log_binomial_probability(k, k + m, HALF)
    sums = sums_in_step([k, m + 1], [-ones, ones], 0.0)
    wants_upper = (b > k) != (rule.alternative == "greater")
    return log_one_tail(level, sums, wants_upper, rule)


def mcnemar_pvalues(
    b: Integers, c: Integers, rule: Rule
) -> tuple[Floats, Floats]:
    """Return p and log p for arrays of discordant counts."""

    def alone(a: int, b: int, c: int, d: int, rule: Rule) -> PValue:
        return binomial_significance(b, b + c, rule).p

    concordant = np.minimum(b + c, 1)
    tables = np.array([concordant, b, c, concordant]).T
    return stack_pvalues(mcnemar_together, alone, tables, rule)
