"""Quadrature nodes for bins of Bernoulli variables."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactstats as es
from exactstats.computing.budget import Budget
from exactstats.computing.inversion import (
    Frequencies,
    Points,
    log_tail_by_inversion,
)
from exactstats.computing.long_products import (
    log_untied_tail,
)
from exactstats.computing.quadrature import (
    condensed,
    condensed_transform,
    weighted_scores,
)
from exactstats.computing.subset_sums import Urn
from exactstats.computing.tilting import tilted_together
from exactstats.ranks.normal import u_variance
from exactstats.ranks.statistic import doubled_midranks


@given(
    st.dictionaries(st.integers(0, 20), st.integers(1, 9), min_size=2),
    st.integers(1, 8),
)
def test_nodes_have_the_same_sums_of_powers(groups, count):
    scores, weights = weighted_scores(*np.array([*groups.items()]).T, count)
    for power in range(count):
        exact = sum(size * score**power for score, size in groups.items())
        assert math.isclose(weights @ scores**power, exact, rel_tol=1e-10)


def with_groups(changes, size=1, groups=3000):
    sizes = np.full(groups, size)
    sizes[list(changes)] = list(changes.values())
    return sizes


@pytest.mark.parametrize(
    "share, z", [(0.5, 0), (0.5, 12), (0.5, 42), (0.2, 3), (0.04, 2)]
)
@pytest.mark.parametrize(
    "sizes",
    [
        np.random.default_rng(0).integers(1, 4, 3000),
        with_groups({700: 2}),  # a second peak, at theta = pi
        with_groups({1000: 2000}),
        with_groups({5: 1}, size=3),  # more peaks, which allow no nodes
    ],
)
def test_the_tail_is_that_of_all_the_groups(sizes, share, z):
    m = int(share * sizes.sum())
    urn = Urn(doubled_midranks(sizes), sizes, m)
    k = int(urn.mean - 2 * z * math.sqrt(u_variance(sizes, m)))
    plain = log_tail_by_inversion((urn,), k, Budget())
    found = log_tail_by_inversion((urn,), k, Budget(), condensed_transform)
    assert found == pytest.approx(plain, abs=1e-11, rel=0)


@pytest.mark.parametrize("z", [0, 2, 30])
def test_the_tail_is_that_of_the_gaussian_binomial(z):
    m, n = 20_000, 40_000
    u = int(m * n / 2 - z * math.sqrt(m * n * (m + n + 1) / 12))
    urn = Urn(np.arange(m + n), np.ones(m + n, dtype=int), m)
    # Evaluating every group would take more work than this.
    budget = Budget(40 * 400 * (m + n))
    found = log_tail_by_inversion(
        (urn,), u + m * (m - 1) // 2, budget, condensed_transform
    )
    product = log_untied_tail(m, n, u, Budget())
    assert found == pytest.approx(product, abs=1e-11, rel=0)


@pytest.mark.parametrize("overlap", [10, 400])
def test_the_series_for_rare_variables_gives_the_same_tail(overlap):
    urn = Urn(np.arange(1200), np.ones(1200, dtype=int), 600)
    k = urn.support[0] + overlap
    found = log_tail_by_inversion((urn,), k, Budget(2e8), condensed_transform)
    product = log_untied_tail(600, 600, overlap, Budget())
    assert found == pytest.approx(product, abs=1e-11, rel=0)


def test_signed_ranks_keep_their_groups():
    # With no steps, omega cannot carry the half turn of an odd score.
    urn = Urn(np.arange(1, 601), np.ones(600, dtype=int), None)
    (variables,), zero = tilted_together((urn,), 90_000), np.zeros(1)
    near_pi = Frequencies(np.array([499_999]), 10**6)
    points = Points(near_pi, 40, zero, zero, zero == 0, 1)
    few, rest = condensed(variables, points)
    assert (len(few), len(rest.sizes)) == (0, 600)


def test_wide_bins_are_refused_without_a_pass_over_the_frequencies():
    passes = []

    class Watched(Frequencies):
        def thetas(self, rows=slice(None)):
            passes.append(rows)
            return super().thetas(rows)

    urn = Urn(np.arange(20_000), np.ones(20_000, dtype=int), 8000)
    (variables,), zeros = tilted_together((urn,), 79_000_000), np.zeros(50)
    everywhere = Watched(np.arange(50), 100)
    points = Points(everywhere, 40, zeros, zeros[:1], zeros[:, None] == 0, 1)
    few, rest = condensed(variables, points)
    assert (len(few), len(rest.sizes), len(passes)) == (0, 20_000, 1)


def test_large_finely_measured_samples_are_exact_by_default():
    x, y = np.random.default_rng(1).normal(size=(2, 200_000)).round(6)
    found, normal = es.rank_sum(x, y), es.rank_sum(x, y, method="normal")
    assert found.method == "exact"
    assert found.pvalue == pytest.approx(normal.pvalue, rel=1e-4)
