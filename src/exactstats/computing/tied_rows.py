"""Many rank-sum tests at once.

A screen of twenty thousand genes compares the same two groups twenty
thousand times. With counts as data, nearly every row has its own pattern of
ties, and so its own null distribution. This chapter ranks all the rows
together and fills their tables together, so that each gets the exact
p-value that it would get alone.

Generated from book/computing/tied_rows.md: edit it there.
"""

import math
from functools import lru_cache

import numpy as np

from exactstats.computing.approximations import Normal
from exactstats.computing.arrays import distinct_keys, tie_runs
from exactstats.computing.budget import with_progress
from exactstats.computing.differences import Numbers
from exactstats.computing.distributions import Distribution, PValue
from exactstats.computing.significance import Procedure, significance
from exactstats.computing.subset_sums import counts_by_halves
from exactstats.computing.tails import rank_sum_null
from exactstats.core.null_distribution import Rule
from exactstats.ranks.normal import standard_score
from exactstats.ranks.wilcoxon import lower_half
from exactstats.support.basics import Booleans, Floats, Integers


def against_reference(rows: Numbers, repeated: Numbers) -> Integers | None:
    """Return 2U of each row against a shared sample, if nothing is tied."""
    if repeated.strides[0]:  # its rows are not views of one sample
        return None
    rows, reference = np.sort(rows), np.sort(repeated[0])
    below = reference.searchsorted(rows)
    tied_within = any(
        (s[..., 1:] == s[..., :-1]).any() for s in (rows, reference)
    )
    if tied_within or (reference.take(below, mode="clip") == rows).any():
        return None
    twice_u: Integers = 2 * below.sum(axis=1, dtype=np.int64)
    return twice_u


def ranked_rows(x: Numbers, y: Numbers) -> tuple[Integers, Integers, Integers]:
    """Return each row's 2U, the number of its pattern, and the patterns."""
    m, n = x.shape[1], y.shape[1]
    untied = np.arange(2, 2 * (m + n) + 1, 2, dtype=np.int64)
    numbers = np.zeros(len(x), np.int64)
    if (twice_u := against_reference(x, y)) is not None:
        return twice_u, numbers, untied[None]
    if (twice_u := against_reference(y, x)) is not None:
        return 2 * m * n - twice_u, numbers, untied[None]
    pooled = np.concatenate((x, y), axis=1)
    from_x = pooled.argsort(axis=1) < m
    pooled.sort(axis=1)
    tied = (pooled[:, 1:] == pooled[:, :-1]).any(axis=1)
    before, sizes = tie_runs(pooled[tied])
    scores = 2 * before + sizes + 1
    sums = from_x @ untied
    sums[tied] = (scores * from_x[tied]).sum(axis=1)
    firsts, serving = distinct_keys(scores)
    numbers[tied] = serving + 1
    return sums - m * (m + 1), numbers, np.vstack([untied, scores[firsts]])


CACHE_BYTES = 600_000


def tail_counts(
    scores: Integers, m: int, starts: Integers, upwards: Booleans
) -> Floats:
    """Count each row's outcomes from each of its values of 2U outwards."""
    total, n = scores.shape[1], scores.shape[1] - m
    limits = np.where(upwards, 2 * m * n - starts, starts)
    draws = np.broadcast_to(np.where(upwards, n, m), limits.shape)
    lower = lower_half(min(m, n), max(m, n), float)
    at_most = np.concatenate(
        [[0], lower, lower[: (m * n + 1) // 2][::-1]]
    ).cumsum()
    counts: Floats = at_most[
        (limits // 2 + 1).astype(np.intp)
    ]  # if there are no ties
    (tied,) = (scores[:, 1:] == scores[:, :-1]).any(axis=1).nonzero()
    sums, block = limits + draws * (draws + 1), CACHE_BYTES * 8 // total**3 + 1
    firsts = range(0, len(tied), block)
    for first in with_progress(firsts, len(firsts)):
        rows = tied[first : first + block]
        urns = np.arange(len(rows)).repeat(limits.shape[1])
        questions = urns, draws[rows].ravel(), sums[rows].ravel()
        counts[rows] = counts_by_halves(scores[rows], *questions).reshape(
            len(rows), -1
        )
    return counts


def counted_pvalues(
    scores: Integers, m: int, twice_u: Integers, rule: Rule
) -> Floats:
    """Return the exact p-value of each row, from its pattern and its 2U."""
    total, observed = scores.shape[1], twice_u[:, None]
    mean, outcomes = m * (total - m), float(math.comb(total, m))
    upwards = observed > mean
    if rule.alternative != "two-sided":
        upwards[:] = rule.alternative == "greater"
    outwards = np.where(upwards, 1, -1) * np.arange(1 + rule.mid_p)
    counts = tail_counts(scores, m, observed + outwards, upwards)
    if rule.alternative == "two-sided" and rule.two_sided == "distance":
        counts += tail_counts(
            scores, m, 2 * mean - observed - outwards, ~upwards
        )
    elif rule.alternative == "two-sided":
        counts = counts.mean(axis=1, keepdims=True)
        past = counts[:, 0] > outcomes / 2
        other = tail_counts(
            scores[past], m, (observed - outwards)[past], ~upwards[past]
        )
        counts[past] = np.minimum(counts[past], other.mean(1, keepdims=True))
        counts *= 2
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
    variances = (m * n / ((m + n) * (m + n - 1)) * squares).tolist()
    firsts, serving = distinct_keys(numbers * (2 * m * n + 1) + twice_u)
    twice_u, numbers = twice_u[firsts], numbers[firsts]
    cases = list(zip(numbers.tolist(), twice_u.tolist()))

    @lru_cache(maxsize=1)
    def null_of(k: int) -> Distribution:
        if how.method.asymptotic:
            return Normal(m * n, variances[k])
        return rank_sum_null(np.unique(patterns[k], return_counts=True)[1], m)

    if m + n <= MOST_POOLED and how.method.exact:
        pvalues = counted_pvalues(patterns[numbers], m, twice_u, how.rule)
        found = [(p, math.log(p), "exact", 0.0) for p in pvalues.tolist()]
    else:
        found = [
            significance(null_of(k), t, how).p[:4]
            for k, t in with_progress(cases, len(cases))
        ]
    options = how.rule.alternative, how.correction > 0
    z = [
        standard_score(t / 2 - m * n / 2, variances[k] / 4, *options)
        for k, t in cases
    ]
    columns = dict(
        zip(PValue._fields, zip(*found)), statistic=twice_u / 2, z=z
    )
    return {
        name: np.array(column)[serving] for name, column in columns.items()
    }
