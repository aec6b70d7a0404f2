"""Two-row tables with a few events, cut at the middle event."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactstats as es
from exactstats.computing.budget import Budget
from exactstats.computing.halves import log_halves_pvalue
from exactstats.computing.large_tables import TableDistribution
from exactstats.computing.network import BoundedColumns, tally_paths
from exactstats.computing.rare_events import (
    rare_events_pvalue,
    rare_events_work,
)


def table_of(first_events, sizes):
    top = np.zeros(len(sizes), dtype=int)
    top[: len(first_events)] = first_events
    return np.array([top, sizes - top])


def network_fraction(table, mid_p):
    tally = tally_paths(BoundedColumns.of(table), table, True, Budget())
    return tally.pvalue(mid_p)


def varied_sizes(groups):
    return 20 + 37 * np.arange(groups) % 181


@settings(max_examples=60)
@given(
    st.lists(st.integers(1, 12), min_size=7, max_size=10),
    st.integers(1, 7),
    st.booleans(),
    st.data(),
)
def test_equals_the_integer_network(sizes, events, mid_p, data):
    groups = data.draw(
        st.permutations(np.arange(len(sizes)).repeat(sizes).tolist())
    )
    table = table_of(np.bincount(groups[:events]), np.array(sizes))
    exact = network_fraction(table, mid_p)
    assert math.isclose(rare_events_pvalue(table, mid_p), exact, rel_tol=1e-13)


@pytest.mark.parametrize("mid_p", [False, True])
@pytest.mark.parametrize("largest", [55_108, 55_109, 10**17])
def test_ways_on_both_sides_of_64_bits(largest, mid_p):
    # 55,108**4 is the last fourth power below 2**63.
    table = table_of(
        [1, 2, 0, 1], largest - np.array([1, 1, 0, 2, 0, 2, 3, 0])
    )
    exact = network_fraction(table, mid_p)
    assert math.isclose(rare_events_pvalue(table, mid_p), exact, rel_tol=1e-13)


@pytest.mark.parametrize("first_events", [[2, 1, 1], [1] * 5, [3, 0, 2, 1]])
def test_equals_the_cut_between_columns(first_events):
    table = table_of(first_events, varied_sizes(30))
    other = math.exp(
        log_halves_pvalue(TableDistribution(table).problem, False, Budget())
    )
    assert math.isclose(rare_events_pvalue(table), other, rel_tol=1e-11)


@pytest.mark.parametrize(
    "groups, first_events, by_r",
    [(100, [3, 1, 1, 1], 1.580285933e-07), (300, [1, 2, 1], 1.17451991e-04)],
)
def test_hundreds_of_groups_agree_with_r(groups, first_events, by_r):
    # From R 4.6's fisher.test, with a workspace of 2e8.
    table = table_of(first_events, varied_sizes(groups))
    for turned in table, table.T, table[::-1, ::-1]:
        assert math.isclose(es.fisher_exact(turned).pvalue, by_r, rel_tol=1e-8)


def test_thousands_of_equal_groups_give_the_chance_of_a_coincidence():
    table = table_of([2] + [1] * 8, np.full(5000, 4))
    apart = math.comb(5000, 10) * 4**10 / math.comb(20_000, 10)
    assert math.isclose(
        es.fisher_exact(table).pvalue, 1 - apart, rel_tol=1e-12
    )


def test_the_cut_between_columns_is_used_when_it_is_far_cheaper():
    sizes = varied_sizes(24)
    top = 1 * (sizes >= np.sort(sizes)[-10])  # in the ten largest groups
    table, budget = table_of(top, sizes), Budget()
    found = math.exp(TableDistribution(table).log_pvalue(False, budget))
    assert math.isclose(found, rare_events_pvalue(table), rel_tol=1e-11)
    assert budget.spent < rare_events_work(table) / 3
