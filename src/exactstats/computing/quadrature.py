"""Quadrature for many distinct scores.

A large sample that is measured finely has a hundred thousand different
scores, and Fourier inversion evaluates every one of them at hundreds of
points. But variables with neighbouring scores behave almost alike. This
chapter sorts them into bins, replaces each bin by about thirty weighted
quadrature nodes, and proves that the first ten digits of the answer cannot
tell the difference.

Generated from book/computing/quadrature.md: edit it there.
"""

import math
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from numpy.typing import NDArray

from exactstats.computing.budget import Budget
from exactstats.computing.few_draws import rare_series, worth_expanding
from exactstats.computing.inversion import (
    FACTOR_WORK,
    POINT_WORK,
    Complexes,
    Points,
    average_over_omega,
    blocks,
    chord,
    log_transform,
)
from exactstats.computing.tilting import Bernoullis, only
from exactstats.support.basics import Booleans, Floats, Integers


def weighted_scores(
    scores: Integers, sizes: Integers, count: int
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return scores and weights with the same sums of powers below `count`."""
    middle, radius = (scores.max() + scores.min()) / 2, np.ptp(scores) / 2
    sums = np.zeros(count)
    for rows in blocks(len(scores), 1):
        cosines = chebvander((scores[rows] - middle) / radius, count - 1)
        sums += sizes[rows] @ cosines
    sums[1:] *= 2
    places = chebpts1(count)
    weights = chebvander(places, count - 1) @ sums / count
    return middle + radius * places, weights


def nodes_for(members: Bernoullis, count: int) -> Bernoullis:
    """Replace variables that share a step by `count` weighted groups."""
    scores, weights = weighted_scores(members.scores, members.sizes, count)
    odds = members.chances[0] / (1 - members.chances[0])
    odds = odds * np.exp(-members.tilt * (scores - members.scores[0]))
    steps, chances = np.full(count, members.steps[0]), odds / (1 + odds)
    return Bernoullis(steps, scores, weights, chances, 0, 0, members.tilt, 0)


def nodes_needed(items: int, cutoff: float) -> int:
    """Return how many nodes in a bin keep the error below e^-cutoff."""
    return math.ceil((cutoff + math.log(3000 * items)) / math.log(8))


def points_seen(
    parity: int, omegas: Floats, thetas: Floats
) -> tuple[Floats, Floats]:
    """Move the thetas near pi to near 0, keeping these scores' angles."""
    half_turns = np.pi * (thetas > np.pi / 2)
    return omegas + parity * half_turns, thetas - half_turns


def is_smooth(ends: Bernoullis, rate: float, points: Points) -> bool:
    """Say whether nodes may replace the groups between two ends."""
    first, last = map(int, ends.scores)
    move = rate * abs(last - first) / 2
    rarity = float(np.log(1 / ends.chances - 1).mean())
    if rarity > np.pi / 2:
        return move <= min(rarity, 3 * np.pi) / 8
    if move > np.pi / 16:
        return False
    thetas = points.frequencies.thetas()
    centres, thetas = points_seen(first % 2, points.centres, thetas)
    angles = ends.steps[0] * centres + thetas * (first + last) / 2
    widest = math.acos(np.cos(angles).min()) + float(points.offsets.max())
    return widest <= np.pi / 2


def condensed(
    variables: Bernoullis, points: Points
) -> tuple[list[tuple[int, Bernoullis]], Bernoullis]:
    """Return nodes for the bins that allow it, and the other variables."""
    count = nodes_needed(int(variables.sizes.sum()) or 1, points.cutoff)
    fewest = 2 * count
    if len(variables.sizes) < 4 * fewest:
        return [], variables
    thetas = points.frequencies.thetas()
    rate = math.hypot(variables.tilt, np.minimum(thetas, np.pi - thetas).max())
    kinds = variables.steps * (1 + variables.scores % 2)
    bins = [np.flatnonzero(kinds == kind) for kind in (-2, -1, 1, 2)]
    nodes, stays = [], np.ones(len(kinds), bool)
    while bins:
        groups = bins.pop()
        if len(groups) < fewest:
            continue
        if is_smooth(only(variables, groups[[0, -1]]), rate, points):
            members = only(variables, groups)
            nodes.append((members.scores[0] % 2, nodes_for(members, count)))
            stays[groups] = False
        else:
            bins += np.array_split(groups, 2)
    return nodes, only(variables, stays)


def log_by_multiplying(
    variables: Bernoullis, omegas: Floats, thetas: Floats
) -> Complexes:
    """Return the log of the factors' product, for a few hundred items."""
    groups = np.arange(len(variables.sizes))
    items = groups.repeat(variables.sizes.astype(np.intp))
    distinct, row = np.unique(thetas, return_inverse=True)
    turns = 1 + chord(np.outer(variables.scores, distinct))
    turns *= variables.chances[:, None]
    by_step = 1 + chord(np.outer([0, 1, -1], omegas))
    product = np.ones(len(omegas), complex)
    for rows in blocks(len(items), len(omegas) or 1):
        chosen = items[rows]
        factors = turns[chosen][:, row] * by_step[variables.steps[chosen]]
        factors += 1 - variables.chances[chosen, None]
        product *= factors.prod(axis=0)
    return np.log(product + 1e-300)


SMALL_GROUP, LEAST_MULTIPLIED_CHANCE = 3, 0.01
FEWEST_MULTIPLIED, MOST_MULTIPLIED = 20, 1000  # items
FEWEST_SHARING = 3  # points for each theta


def worth_multiplying(variables: Bernoullis, sharing: float) -> Booleans:
    """Mark the groups to multiply out, if so many points share a theta."""
    is_small = variables.sizes <= SMALL_GROUP
    is_small &= variables.chances > LEAST_MULTIPLIED_CHANCE
    items = int(variables.sizes @ is_small)
    pays = items >= FEWEST_MULTIPLIED and sharing > FEWEST_SHARING
    return is_small & (pays and items <= MOST_MULTIPLIED)


MULTIPLICATION_WORK = 6  # two complex products and a sum


def condensed_transform(
    variables: Bernoullis, points: Points, budget: Budget
) -> Complexes:
    """Return g, giving each group its cheapest safe treatment."""
    strong = int(points.strong.sum())
    distinct = int(points.strong.any(axis=1).sum())
    is_small = worth_multiplying(variables, strong / (distinct or 1))
    small = only(variables, is_small)
    nodes, rest = condensed(only(variables, ~is_small), points)
    is_rare = worth_expanding(rest, points)
    rare, rest = only(rest, is_rare), only(rest, ~is_rare)
    groups = len(rest.sizes) + sum(len(each.sizes) for _, each in nodes)
    each_item = MULTIPLICATION_WORK * strong + FACTOR_WORK * distinct
    each_point = POINT_WORK + FACTOR_WORK * groups
    budget.spend(each_point * strong + each_item * int(small.sizes.sum()))
    series = rare_series(rare, points, budget) if is_rare.any() else None

    def log_phi(rows: slice, omegas: Floats, thetas: Floats) -> Complexes:
        logs = log_transform(rest, omegas, thetas)
        for parity, each in nodes:
            logs += log_transform(each, *points_seen(parity, omegas, thetas))
        if len(small.sizes):
            logs += log_by_multiplying(small, omegas, thetas)
        return logs + series(rows) if series else logs

    return average_over_omega(points, log_phi)
