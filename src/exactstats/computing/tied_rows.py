"""Many rank-sum tests at once.

A screen of twenty thousand genes compares the same two groups twenty
thousand times. With counts as data, nearly every row has its own pattern of
ties, and so its own null distribution. This chapter ranks all the rows
together and fills their tables together, so that each gets the exact
p-value that it would get alone.

Generated from book/computing/tied_rows.md: edit it there.
"""

import math
from functools import lru_cache, partial

import numpy as np

from exactstats.computing.approximations import Normal
from exactstats.computing.arrays import distinct_keys, tie_runs
from exactstats.computing.budget import with_progress
from exactstats.computing.distributions import Distribution, PValue
from exactstats.computing.significance import Procedure, significance
from exactstats.computing.subset_sums import counts_by_halves
from exactstats.computing.tails import rank_sum_null
from exactstats.core.null_distribution import Rule
from exactstats.ranks.normal import standard_score
from exactstats.ranks.wilcoxon import lower_half
from exactstats.support.basics import Booleans, Floats, Integers, Numbers


def has_ties(rows: Numbers) -> Booleans:
    """Say of each sorted row whether it holds a value twice."""
    tied: Booleans = (rows[..., 1:] == rows[..., :-1]).any(axis=-1)
    return tied


def untied_u(x: Numbers, y: Numbers) -> tuple[Integers, Booleans]:
    """Return each row's U as if it had no ties, and say if it has any."""
    m, n = x.shape[1], y.shape[1]
    if not y.strides[0]:
        rows, reference = np.sort(x), np.sort(y[0])
        below = reference.searchsorted(rows)
        tied = (reference.take(below, mode="clip") == rows).any(axis=1)
        tied |= has_ties(rows) | has_ties(reference)
        return below.sum(axis=1, dtype=np.int64), tied
    if not x.strides[0]:
        u, tied = untied_u(y, x)
        return m * n - u, tied
    pooled = np.concatenate((x, y), axis=1)
    sums = (pooled.argsort(axis=1) < m) @ np.arange(m + n, dtype=np.int64)
    pooled.sort(axis=1)
    return sums - m * (m - 1) // 2, has_ties(pooled)


def ranked_rows(x: Numbers, y: Numbers) -> tuple[Integers, Integers, Integers]:
    """Return each row's 2U, the number of its pattern, and the patterns."""
    u, tied = untied_u(x, y)
    m, pooled = x.shape[1], np.concatenate((x[tied], y[tied]), axis=1)
    before, sizes = tie_runs(np.sort(pooled))
    scores = 2 * before + sizes + 1
    twice_u, numbers = 2 * u, np.zeros_like(u)
    twice_u[tied] = (scores * (pooled.argsort() < m)).sum(axis=1) - m * (m + 1)
    firsts, serving = distinct_keys(scores)
    numbers[tied] = serving + 1
    untied = 2 * np.arange(1, pooled.shape[1] + 1)
    return twice_u, numbers, np.vstack([untied, scores[firsts]])


CACHE_BYTES = 600_000


def tail_counts(
    scores: Integers, starts: Integers, upwards: Booleans, m: int, mid_p: bool
) -> Floats:
    """Count each row's outcomes from a value of 2U outwards."""
    n, columns = scores.shape[1] - m, 1 + mid_p
    draws = np.where(upwards, n, m).repeat(columns).reshape(-1, columns)
    limits = np.where(upwards, 2 * m * n - starts, starts)
    limits = limits[:, None] - np.arange(columns)
    lower = lower_half(min(m, n), max(m, n), float)
    untied = np.concatenate([[0], lower, lower[: (m * n + 1) // 2][::-1]])
    counts: Floats = untied.cumsum()[limits // 2 + 1]
    sums = limits + draws * (draws + 1)
    (tied,) = has_ties(scores).nonzero()
    block = CACHE_BYTES * 8 // (m + n) ** 3 + 1
    firsts = range(0, len(tied), block)
    for first in with_progress(firsts, len(firsts)):
        rows = tied[first : first + block]
        urns = np.arange(len(rows)).repeat(columns)
        questions = urns, draws[rows].ravel(), sums[rows].ravel()
        found = counts_by_halves(scores[rows], *questions)
        counts[rows] = found.reshape(-1, columns)
    return counts


def counted_pvalues(
    scores: Integers, m: int, twice_u: Integers, rule: Rule
) -> Floats:
    """Return the exact p-value of each row, from its pattern and its 2U."""
    n, two_sided = scores.shape[1] - m, rule.alternative == "two-sided"
    tails = partial(tail_counts, m=m, mid_p=rule.mid_p)
    outcomes, upwards = float(math.comb(m + n, m)), twice_u > m * n
    if not two_sided:
        upwards[:] = rule.alternative == "greater"
    counts = tails(scores, twice_u, upwards)
    if two_sided and rule.two_sided == "distance":
        counts += tails(scores, 2 * m * n - twice_u, ~upwards)
    elif two_sided:
        near = counts.mean(axis=1)
        past = near > outcomes / 2
        other = tails(scores[past], twice_u[past], ~upwards[past])
        near[past] = np.minimum(near[past], other.mean(axis=1))
        counts = 2 * near[:, None]
    counts[scores[:, 0] == scores[:, -1]] = outcomes  # all values are equal
    pvalues: Floats = np.minimum(counts, outcomes).mean(axis=1) / outcomes
    return pvalues


MOST_POOLED = 150  # past this, a row is cheaper on its own


def rank_sum_rows(
    x: Numbers, y: Numbers, how: Procedure
) -> dict[str, Numbers]:
    """Test each row of x against that of y, and return a batch's columns."""
    m, n = x.shape[1], y.shape[1]
    twice_u, numbers, patterns = ranked_rows(x, y)
    squares = ((patterns - (m + n + 1.0)) ** 2).sum(axis=1)
    variances = m * n / ((m + n) * (m + n - 1)) * squares

    @lru_cache(maxsize=1)
    def null_of(k: int) -> Distribution:
        if how.method.asymptotic:
            return Normal(m * n, variances.item(k))
        return rank_sum_null(np.unique(patterns[k], return_counts=True)[1], m)

    firsts, serving = distinct_keys(numbers * (2 * m * n + 1) + twice_u)
    twice_u, numbers = twice_u[firsts], numbers[firsts]
    if m + n <= MOST_POOLED and how.method.exact:
        pvalues = counted_pvalues(patterns[numbers], m, twice_u, how.rule)
        found = [PValue(p, math.log(p)) for p in pvalues.tolist()]
    else:
        cases = with_progress(zip(numbers, twice_u.tolist()), len(firsts))
        found = [significance(null_of(k), t, how).p for k, t in cases]
    columns = dict(zip(PValue._fields[:4], map(np.array, zip(*found))))
    u, options = twice_u / 2, (how.rule.alternative, how.correction > 0)
    score = np.vectorize(standard_score, [float])
    z = score(u - m * n / 2, variances[numbers] / 4, *options)
    columns |= {"statistic": u, "z": z}
    return {name: column[serving] for name, column in columns.items()}
