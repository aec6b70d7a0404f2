"""Many rank-sum tests at once.

A screen of twenty thousand genes compares the same two groups twenty
thousand times. With counts as data, nearly every row has its own pattern of
ties, and so its own null distribution. This chapter ranks all the rows
together and fills their tables together, so that each gets the exact
p-value that it would get alone.

Generated from book/computing/tied_rows.md: edit it there.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.approximations import Normal
from exactstats.computing.budget import with_progress
from exactstats.computing.distributions import Distribution
from exactstats.computing.significance import (
    ASYMPTOTIC,
    Procedure,
    significance,
)
from exactstats.computing.subset_sums import counts_by_halves
from exactstats.computing.tails import UntiedRankSum, rank_sum_null
from exactstats.core.null_distribution import Rule
from exactstats.ranks.wilcoxon import lower_half
from exactstats.support.basics import Booleans, Floats, Integers


def pooled_ranks(
    x: NDArray[Any], y: NDArray[Any]
) -> tuple[Booleans, Booleans]:
    """Sort each pooled row; mark the places of x, and where groups start."""
    pooled = np.concatenate((x, y), axis=1)
    from_x = pooled.argsort(axis=1) < x.shape[1]
    pooled.sort(axis=1)
    is_first = np.ones(pooled.shape, bool)
    is_first[:, 1:] = pooled[:, 1:] != pooled[:, :-1]
    return from_x, is_first


def midranks_of(is_first: Booleans) -> Integers:
    """Return the doubled midrank of each place, given where groups start."""
    firsts = np.flatnonzero(is_first)
    sizes = np.diff(firsts, append=is_first.size)
    midranks = 2 * (firsts % is_first.shape[1]).astype(np.int64) + sizes + 1
    scores: Integers = midranks.repeat(sizes).reshape(is_first.shape)
    return scores


def distinct_rows(keys: Integers) -> tuple[Integers, Integers]:
    """Return one place for each distinct row, and which serves each row."""
    whole_rows = np.ascontiguousarray(keys).view(f"V{keys[0].nbytes}").ravel()
    _, firsts, serving = np.unique(whole_rows, True, True)
    return firsts, serving


MOST_POOLED = 150  # past this, a row is cheaper on its own


P_FIELDS = [
    ("pvalue", float),
    ("log_pvalue", float),
    ("method", "U11"),
    ("standard_error", float),
]


def is_counted(total: int, how: Procedure) -> bool:
    """Say whether rows of this length are best counted together."""
    return total <= MOST_POOLED and how.method.exact


def each_tested(
    nulls: Iterable[Distribution], values: Integers, how: Procedure
) -> NDArray[Any]:
    """Test each value against its own distribution, one at a time."""
    questions = with_progress(zip(nulls, values.tolist()), len(values))
    found = [significance(null, t, how).p[:4] for null, t in questions]
    return np.array(found, P_FIELDS)


TailCounts = Callable[[Any, Integers, Booleans], Floats]


def counted_pvalues(
    count: TailCounts, m: int, n: int, twice_u: Integers, rule: Rule
) -> NDArray[Any]:
    """Return exact p-values, given a way to count the tails of some rows."""
    mean, outcomes, observed = (
        m * n,
        float(math.comb(m + n, m)),
        twice_u[:, None],
    )
    beyond = np.arange(1 + rule.mid_p)  # mid-p averages two regions

    def tails(rows: Any, starts: Integers, upwards: Booleans) -> Floats:
        limits = starts + np.where(upwards, beyond, -beyond)
        return count(rows, limits[rows], upwards[rows])

    every, upwards = slice(None), observed > mean
    if rule.alternative != "two-sided":
        upwards[:] = rule.alternative == "greater"
    counts = tails(every, observed, upwards)
    if rule.alternative == "two-sided" and rule.two_sided == "distance":
        opposite = tails(every, 2 * mean - observed, ~upwards)
        counts = np.minimum(counts + opposite, outcomes)
    elif rule.alternative == "two-sided":
        counts = counts.mean(axis=1, keepdims=True)
        past = counts[:, 0] > outcomes / 2
        other = tails(past, observed, ~upwards).mean(axis=1, keepdims=True)
        counts[past] = np.minimum(counts[past], other)
        counts *= 2
    found = np.zeros(len(twice_u), P_FIELDS)
    found["pvalue"] = np.minimum(counts.mean(axis=1) / outcomes, 1)
    found["log_pvalue"], found["method"] = np.log(found["pvalue"]), "exact"
    return found


def untied_rows(
    m: int, n: int, twice_u: Integers, how: Procedure
) -> NDArray[Any]:
    """Test rows without ties, which all share one distribution."""
    if not len(twice_u):
        return np.zeros(0, P_FIELDS)
    values, serving = np.unique(twice_u, return_inverse=True)
    if not is_counted(m + n, how):
        return each_tested([UntiedRankSum(m, n)] * len(values), values, how)[
            serving
        ]
    lower = lower_half(min(m, n), max(m, n), float)
    at_most = np.concatenate([lower, lower[: (m * n + 1) // 2][::-1]]).cumsum()

    def count(rows: Any, limits: Integers, upwards: Booleans) -> Floats:
        limits = np.where(upwards, 2 * m * n - limits, limits)
        return np.where(limits < 0, 0, at_most[(limits // 2).astype(np.intp)])

    return counted_pvalues(count, m, n, values, how.rule)[serving]


CACHE_BYTES = 600_000


def tail_counts(
    scores: Integers, m: int, limits: Integers, upwards: Booleans
) -> Floats:
    """Count the outcomes from each limit outwards; a row may have several."""
    (rows, total), tails = scores.shape, limits.shape[1]
    draws = np.broadcast_to(np.where(upwards, total - m, m), limits.shape)
    limits = np.where(upwards, total * (total + 1) - limits, limits)
    counts, block = np.empty(limits.shape), CACHE_BYTES * 8 // total**3 + 1
    for start in with_progress(range(0, rows, block), math.ceil(rows / block)):
        chosen = slice(start, start + block)
        urns = np.arange(len(scores[chosen])).repeat(tails)
        questions = urns, draws[chosen].ravel(), limits[chosen].ravel()
        found = counts_by_halves(scores[chosen], *questions)
        counts[chosen] = found.reshape(-1, tails)
    return counts


def rows_with_ties(
    scores: Integers, m: int, twice_u: Integers, how: Procedure
) -> NDArray[Any]:
    """Test each distinct pair of a tie pattern and a value of 2U once."""
    is_first = np.diff(scores, prepend=0) > 0
    patterns = np.packbits(is_first, axis=1)
    keys = np.hstack([patterns, twice_u[:, None].view(np.uint8)])
    firsts, serving = distinct_rows(keys)
    scores, twice_u = scores[firsts], twice_u[firsts]
    n = scores.shape[1] - m

    def count(rows: Any, limits: Integers, upwards: Booleans) -> Floats:
        return tail_counts(scores[rows], m, limits + m * (m + 1), upwards)

    if is_counted(m + n, how):
        found = counted_pvalues(count, m, n, twice_u, how.rule)
        found[scores[:, 0] == scores[:, -1]] = 1, 0, "exact", 0  # all tied
        return found[serving]
    sizes = (np.unique(row, return_counts=True)[1] for row in scores)
    nulls = (rank_sum_null(groups, m) for groups in sizes)
    return each_tested(nulls, twice_u, how)[serving]


def pooled_rows(
    x: NDArray[Any], y: NDArray[Any], how: Procedure
) -> tuple[Integers, Floats, NDArray[Any]]:
    """Return 2U, its variance and the p-value, for rows of x and of y."""
    (m, n), (from_x, is_first) = (x.shape[1], y.shape[1]), pooled_ranks(x, y)
    total, tied = m + n, ~is_first.all(axis=1)
    twice_u = np.arange(2, 2 * total + 1, 2, dtype=np.int64) @ from_x.T
    variances = np.full(len(x), m * n * (total + 1) / 3)
    scores = midranks_of(is_first[tied])
    twice_u[tied] = (scores * from_x[tied]).sum(axis=1)
    twice_u -= m * (m + 1)
    squares = ((scores - (total + 1.0)) ** 2).sum(axis=1)
    variances[tied] = m * n / (total * (total - 1)) * squares
    if how.method == ASYMPTOTIC:
        pairs = np.column_stack([twice_u, variances.view(np.int64)])
        firsts, serving = distinct_rows(pairs)
        nulls = (Normal(m * n, v) for v in variances[firsts].tolist())
        return (
            twice_u,
            variances,
            each_tested(nulls, twice_u[firsts], how)[serving],
        )
    found = np.zeros(len(x), P_FIELDS)
    found[~tied] = untied_rows(m, n, twice_u[~tied], how)
    if tied.any():
        found[tied] = rows_with_ties(scores, m, twice_u[tied], how)
    return twice_u, variances, found


def against_reference(
    rows: NDArray[Any], reference: NDArray[Any]
) -> tuple[Integers, Booleans]:
    """Return 2U of each row against one sample, and whether it has ties."""
    rows, reference = np.sort(rows), np.sort(reference)
    below = reference.searchsorted(rows).astype(np.int64)
    up_to = reference.searchsorted(rows, "right")
    tied = (below < up_to).any(axis=1) | (rows[:, 1:] == rows[:, :-1]).any(1)
    tied |= (reference[1:] == reference[:-1]).any()
    return (below + up_to).sum(axis=1), tied


def is_shared(sample: NDArray[Any]) -> bool:
    """Say whether every row of a batch holds the same sample."""
    return len(sample) == 1 or sample.strides[0] == 0


def rank_sum_rows(
    x: NDArray[Any], y: NDArray[Any], how: Procedure
) -> dict[str, NDArray[Any]]:
    """Test each row of x against that of y; either may have just one row."""
    count, m, n = max(len(x), len(y)), x.shape[1], y.shape[1]
    x, y = np.broadcast_to(x, (count, m)), np.broadcast_to(y, (count, n))
    twice_u, left = np.zeros(count, np.int64), np.ones(count, bool)
    variances = np.full(count, m * n * (m + n + 1) / 3)
    found = np.zeros(count, P_FIELDS)
    if is_shared(y):
        twice_u, left = against_reference(x, y[0])
    elif is_shared(x):
        twice_u, left = against_reference(y, x[0])
        twice_u = 2 * m * n - twice_u
    found[~left] = untied_rows(m, n, twice_u[~left], how)
    (places,), block = left.nonzero(), 2**20 // (m + n) + 1
    for start in range(0, len(places), block):
        part = slice(start, start + block)  # a slice makes no copy
        rows = part if len(places) == count else places[part]
        answers = pooled_rows(x[rows], y[rows], how)
        twice_u[rows], variances[rows], found[rows] = answers
    columns = {name: found[name] for name, _ in P_FIELDS}
    return {"statistic": twice_u / 2, "variance": variances / 4, **columns}
