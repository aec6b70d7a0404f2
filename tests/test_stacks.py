"""Every table of a stack gets the answer that it gets alone."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactstats as es
from exactstats.computing.log_concave import two_by_two_pvalue
from exactstats.computing.stacks import (
    LOG_FACTORIALS,
    PIECE_SIZE,
    SHORT_STACK,
    table_keys,
    two_by_two_pvalues,
)
from exactstats.interface.options import RULES
from exactstats.tables.enumeration import PROBABILITY_RULE

DISTINCT_RULES = [
    rule
    for rule in RULES.values()
    if rule.alternative == "two-sided" or rule.two_sided == "central"
]
AWKWARD = [
    (594, 668, 58, 56),  # A near tie.
    (149, 450, 200, 599),  # Twin modes.
    (781, 23171, 4963, 2455001),  # Underflow.
    (0, 0, 0, 0),
    (0, 0, 5, 2**40),
    (30_000, 0, 0, 30_000),
    (1, 78, 1406551982, 2642326796),
    (900, 1000, 2**31, 2**31 - 1901),
    (900, 1000, 2**31, 2**31 - 1900),
    (500, 524, 2**41, 2**41 - 1026),  # The largest total in company...
    (500, 524, 2**41, 2**41 - 1025),  # ...and the smallest alone.
    (0, 1, 2**50, 2**51),
    (2**19, 2**19 - 1, 2**21 + 3000, 2**21),  # The same for the margin.
    (2**19, 2**19, 2**21 + 3000, 2**21),
    (3, 1, 2**61, 2**62),  # Products that overflow.
    (4 * 10**9, 5 * 10**9, 5 * 10**9, 4 * 10**9),
]


def one_by_one(counts, rule):
    rows = counts.reshape(-1, 4).tolist()
    return np.transpose([two_by_two_pvalue(*row, rule)[:2] for row in rows])


def assert_same_as_alone(tables, rule):
    counts = np.reshape(tables, (-1, 2, 2))
    assert len(counts) > SHORT_STACK
    with np.errstate(all="raise"):
        batch = es.fisher_exact(counts, **rule._asdict())
    pvalues, logs = batch.pvalue, batch.log_pvalue
    alone, alone_logs = one_by_one(counts, rule)
    np.testing.assert_allclose(pvalues, alone, rtol=1e-11, atol=1e-307)
    np.testing.assert_allclose(logs, alone_logs, rtol=1e-13, atol=1e-11)
    assert np.all(logs <= 0)


@pytest.mark.parametrize("rule", DISTINCT_RULES)
def test_every_small_table(rule):
    assert_same_as_alone(list(product(range(7), repeat=4)), rule)


@pytest.mark.parametrize("rule", DISTINCT_RULES)
def test_awkward_tables_among_repeats(rule):
    assert_same_as_alone(AWKWARD + [(2, 0, 2, 12), (0, 2, 12, 2)] * 40, rule)
    assert_same_as_alone(AWKWARD + [(2, b, 2, 12) for b in range(40)], rule)


@given(
    st.lists(st.sampled_from([3, 30, 500, 20_000]), min_size=4, max_size=4),
    st.integers(0, 1000),
    st.sampled_from(DISTINCT_RULES),
)
def test_random_stacks(limits, seed, rule):
    tables = np.random.default_rng(seed).integers(0, limits, (40, 4))
    assert_same_as_alone(tables, rule)


@pytest.mark.parametrize(
    "total", [len(LOG_FACTORIALS) - 1, len(LOG_FACTORIALS)]
)
def test_both_sides_of_the_end_of_the_factorial_table(total):
    near_null = np.random.default_rng(0).multinomial(total, [0.25] * 4, 40)
    separated = [(total // 2, 0, 0, total - total // 2)]
    assert_same_as_alone([*near_null, *separated], PROBABILITY_RULE)


def test_tables_at_the_edge_of_a_key_are_not_confused():
    edges = [0, 1, 2**11 - 1, 2**11], [2**20 - 1, 2**20, 2**21]
    tables = [
        (a, b, c, d)
        for a, b, c, d in product(*[edges[0]] * 2, *[edges[1]] * 2)
    ]
    counts = np.reshape(tables * 200, (-1, 2, 2))
    assert table_keys(counts, PROBABILITY_RULE) is not None
    logs = es.fisher_exact(counts).log_pvalue
    _, alone = one_by_one(counts[: len(tables)], PROBABILITY_RULE)
    np.testing.assert_allclose(logs, np.tile(alone, 200), atol=1e-11)


@pytest.mark.parametrize("limit", [5, 150])
def test_a_stack_of_several_pieces_keeps_its_order(limit):
    shape = 2 * PIECE_SIZE + 5, 2, 2
    counts = np.random.default_rng(1).integers(0, limit, shape)
    pvalues, _ = two_by_two_pvalues(counts, PROBABILITY_RULE)
    alone, _ = one_by_one(counts[::97], PROBABILITY_RULE)
    np.testing.assert_allclose(pvalues[::97], alone, rtol=1e-11)


@pytest.mark.parametrize("rule", DISTINCT_RULES)
def test_a_pvalue_equal_to_a_usual_level_compares_as_it_does_alone(rule):
    lopsided = [(1, n - 1, 0, 19 * n) for n in (1, 50, 3000, 10**6)]
    tables = [*product(range(7), repeat=4), *lopsided]
    counts = np.reshape(tables, (-1, 2, 2))
    together, _ = two_by_two_pvalues(counts, rule)
    alone, _ = one_by_one(counts, rule)
    for level in (0.025, 0.05, 0.1, 0.2, 0.5, 1):
        np.testing.assert_array_equal(together == level, alone == level)
