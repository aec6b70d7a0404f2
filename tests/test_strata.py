"""The Mantel–Haenszel and Zelen tests, against enumeration and R."""

import math
import tracemalloc
from collections import Counter
from fractions import Fraction
from itertools import product
from unittest.mock import Mock

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import exactstats as es
from exactstats.computing import homogeneity, strata
from exactstats.core.null_distribution import Rule, exact_pvalue

RULES = [
    Rule(alternative, two_sided, mid_p)
    for alternative, two_sided in [
        ("less", "central"),
        ("greater", "central"),
        ("two-sided", "central"),
        ("two-sided", "distance"),
        ("two-sided", "probability"),
    ]
    for mid_p in (False, True)
]
RABBITS = [
    [[0, 6], [0, 5]],
    [[3, 3], [0, 6]],
    [[6, 0], [2, 4]],
    [[5, 1], [6, 0]],
    [[2, 0], [5, 0]],
]
BERKELEY = [
    [[512, 313], [89, 19]],
    [[353, 207], [17, 8]],
    [[120, 205], [202, 391]],
    [[138, 279], [131, 244]],
    [[53, 138], [94, 299]],
    [[22, 351], [24, 317]],
]


def arrangements(table):
    (a, b), (c, d) = np.asarray(table).tolist()
    return {
        k: math.comb(a + b, k) * math.comb(c + d, a + c - k)
        for k in range(max(0, a - d), min(a + b, a + c) + 1)
    }


def convolution(tables):
    counts = {0: 1}
    for table in tables:
        pairs, counts = (
            product(counts.items(), arrangements(table).items()),
            Counter(),
        )
        for (s, times), (k, count) in pairs:
            counts[s + k] += times * count
    return counts


def check_every_rule(tables):
    counts, s = convolution(tables), int(np.asarray(tables)[:, 0, 0].sum())
    for rule in RULES:
        result = es.mantel_haenszel(tables, **rule._asdict())
        p = exact_pvalue(counts, s, rule)
        log_p = math.log(p.numerator) - math.log(p.denominator)
        assert (result.statistic, result.method) == (s, "exact")
        assert result.log_pvalue == pytest.approx(log_p, abs=1e-11)
    assert result.fraction == p


def test_the_rabbits():
    assert es.mantel_haenszel(RABBITS).fraction == Fraction(29, 726)


@pytest.mark.parametrize("seed", range(30))
def test_random_strata_agree_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    tops = rng.choice([1, 2, 4, 12, 40], (2, 2))
    tables = rng.integers(0, tops + 1, (rng.integers(1, 6), 2, 2))
    check_every_rule(tables.repeat(rng.integers(1, 4, len(tables)), axis=0))


@pytest.mark.parametrize("exposed", [0, 1, 25, 26, 27, 28, 79, 80])
def test_ties_at_a_double_mode_are_settled_exactly(exposed):
    # A binomial on 80 trials with p = 1/3 is as likely at 26 as at 27.
    check_every_rule(
        [[[1, 0], [0, 2]]] * exposed + [[[0, 1], [1, 1]]] * (80 - exposed)
    )


def test_a_far_tail_keeps_its_digits():
    check_every_rule(
        [[[290, 8], [3, 400]], [[150, 2], [9, 170]], [[0, 3], [2, 1]]]
    )


def test_fourier_pieces_agree_with_direct_ones(monkeypatch):
    tables = [[[3000, 7000], [2500, 9000]], [[5000, 2000], [4000, 2100]]]
    direct = es.mantel_haenszel(tables)
    monkeypatch.setattr(strata, "WIDEST_DIRECT", 0)
    fourier = es.mantel_haenszel(tables)
    assert fourier.log_pvalue == pytest.approx(direct.log_pvalue, abs=1e-10)
    assert [*fourier.confidence_interval()] == pytest.approx(
        [*direct.confidence_interval()], rel=1e-10
    )


@pytest.mark.parametrize(
    "table",
    [
        [[4, 51], [14, 38]],
        [[4, 0], [0, 4]],
        [[0, 90], [1, 9000]],
        [[3 * 10**6, 7 * 10**6], [29 * 10**5, 8 * 10**6]],
    ],
)
@pytest.mark.parametrize("level", [0.95, 1 - Fraction(1, 10**30)])
def test_one_stratum_is_fishers_test(table, level):
    for rule in RULES[::2]:
        one, alone = (
            es.mantel_haenszel([table], **rule._asdict()),
            es.fisher_exact(table, **rule._asdict()),
        )
        assert one.log_pvalue == pytest.approx(
            alone.log_pvalue, rel=1e-12, abs=1e-11
        )
        if rule.two_sided == "central":
            assert [*one.confidence_interval(level)] == pytest.approx(
                [*alone.confidence_interval(level)], rel=1e-9
            )
    assert one.estimate == pytest.approx(
        alone.conditional_odds_ratio, rel=1e-10
    )


def test_thousands_of_matched_sets_are_binomial():
    kinds = [[[1, 0], [0, 3]], [[0, 1], [1, 2]], [[0, 1], [0, 3]]]
    result = es.mantel_haenszel(
        np.repeat(kinds, [8000, 19000, 500], axis=0), two_sided="central"
    )
    assert result.pvalue == pytest.approx(
        2 * stats.binom.sf(7999, 27000, 0.25), rel=1e-10
    )
    assert result.estimate == pytest.approx(3 * 8000 / 19000, rel=1e-10)
    ends = stats.binomtest(8000, 27000).proportion_ci()
    assert [*result.confidence_interval()] == pytest.approx(
        [3 * p / (1 - p) for p in ends], rel=1e-9
    )


def test_berkeley_agrees_with_r():
    # mantelhaen.test(UCBAdmissions). Its exact limits have about four digits.
    assert es.mantel_haenszel(BERKELEY).pvalue == pytest.approx(
        0.227762526798, rel=1e-10
    )
    assert es.mantel_haenszel(BERKELEY, "less").pvalue == pytest.approx(
        0.11599366896, rel=1e-10
    )
    central = es.mantel_haenszel(BERKELEY, two_sided="central")
    found = central.estimate, *central.confidence_interval()
    assert found == pytest.approx([0.905076, 0.769714, 1.063417], rel=1e-4)
    normal = es.mantel_haenszel(BERKELEY, method="normal")
    found = normal.pvalue, normal.estimate, *normal.confidence_interval()
    assert found == pytest.approx(
        [0.232263462817, 0.904696828259, 0.771907361759, 1.060329764437],
        rel=1e-10,
    )


@pytest.mark.parametrize("rule", RULES[::2])
def test_the_interval_ends_where_the_test_begins_to_reject(rule):
    counts, s = convolution(RABBITS), 16
    low, high = es.mantel_haenszel(
        RABBITS, **rule._asdict()
    ).confidence_interval()

    def rejects(odds):
        up, down = odds.as_integer_ratio()
        tilted = {k: c * up**k * down ** (40 - k) for k, c in counts.items()}
        return exact_pvalue(tilted, s, rule) <= Fraction(1, 20)

    for end, outwards in (low, 1 - 1e-8), (high, 1 + 1e-8):
        if 0 < end < math.inf:
            assert rejects(end * outwards) and not rejects(end / outwards)


def test_vast_strata_get_a_labelled_answer():
    table = [[3 * 10**14 + 4 * 10**7, 7 * 10**14], [3 * 10**14, 7 * 10**14]]
    result = es.mantel_haenszel([table, [[1, 2], [3, 4]]])
    assert result.method == "normal"
    assert result.pvalue == pytest.approx(
        es.fisher_exact(table).pvalue, rel=1e-4
    )
    assert "Wald 95% CI" in result.summary()
    with pytest.raises(es.TooLargeError):
        es.mantel_haenszel([table] * 2, method="exact")
    with pytest.raises(es.TooLargeError, match="Zelen"):
        result.homogeneity()


def test_a_simulation_agrees():
    result = es.mantel_haenszel(RABBITS, method="monte-carlo")
    exact = exact_pvalue(convolution(RABBITS), 16, result.rule)
    assert result.rule.two_sided == "central"
    assert abs(result.pvalue - exact) < 4 * result.standard_error


@pytest.mark.parametrize("seed", range(25))
def test_zelen_agrees_with_enumeration(seed):
    rng = np.random.default_rng(seed)
    tables = rng.integers(0, 3 + seed % 4, (2 + seed % 4, 2, 2))
    counts, seen = list(map(arrangements, tables)), tables[:, 0, 0].tolist()
    observed, *weights = (
        math.prod(own[k] for own, k in zip(counts, ks))
        for ks in [seen, *product(*counts)]
        if sum(ks) == sum(seen)
    )
    p = Fraction(sum(w for w in weights if w <= observed), sum(weights))
    result = es.mantel_haenszel(tables).homogeneity()
    assert result.fraction == p
    assert tuple(result) == pytest.approx([observed / sum(weights), p], 1e-10)
    assert result.title in result.summary()


def test_zelen_simulates_repeated_strata():
    kinds = [
        [[1, 0], [0, 2]],
        [[0, 1], [1, 1]],
        [[2, 0], [0, 2]],
        [[1, 1], [1, 1]],
    ]
    result = es.mantel_haenszel(np.repeat(kinds, [4, 8, 4, 2], axis=0))
    exact, drawn = (
        result.homogeneity(),
        result.homogeneity(method="monte-carlo"),
    )
    assert abs(drawn.pvalue - exact.fraction) < 4 * drawn.standard_error
    assert exact.plot(Figure().subplots()).get_title().startswith("Zelen")


def test_zelen_on_large_strata_is_near_woolfs_test():
    rng = np.random.default_rng(0)
    tables = rng.poisson([[4e4, 9e4], [3e4, 8e4]], (6, 2, 2))
    logs, weights = (
        np.log(tables).reshape(6, 4) @ [1, -1, -1, 1],
        1 / (1 / tables).sum((1, 2)),
    )
    woolf = weights @ (logs - np.average(logs, weights=weights)) ** 2
    result = es.mantel_haenszel(tables).homogeneity()
    assert result.method == "chi-square"
    assert result.pvalue == pytest.approx(stats.chi2.sf(woolf, 5), rel=0.01)


def test_zelen_approximates_thousands_of_strata_of_millions():
    rng = np.random.default_rng(0)
    tables = rng.poisson([[4e6, 9e6], [3e6, 8e6]], (3000, 2, 2))
    logs = np.log(tables).reshape(-1, 4) @ [1, -1, -1, 1]
    weights = 1 / (1 / tables).sum((1, 2))
    woolf = weights @ (logs - np.average(logs, weights=weights)) ** 2
    common = es.mantel_haenszel(tables)
    result = common.homogeneity()
    assert result.method == "chi-square"
    assert result.pvalue == pytest.approx(stats.chi2.sf(woolf, 2999), rel=0.01)
    with pytest.raises(es.TooLargeError, match="Zelen"):
        common.homogeneity(method="exact")


def test_the_probability_of_vast_strata_is_near_the_exact_one():
    tables = np.random.default_rng(1).poisson(
        [[4e4, 9e4], [3e4, 8e4]], (3, 2, 2)
    )
    _, log = homogeneity.cost_of_vast_strata(strata.Strata(tables))
    exact = es.mantel_haenszel(tables).homogeneity().statistic
    assert math.exp(log) == pytest.approx(exact, rel=1e-3)


def trial():
    cells = product(["$1", "b"], ["drug", "rest"], [False, True])
    centre, arm, death = zip(*cells)
    return es.crosstab(
        arm, death, strata=centre, weights=[9, 1, 5, 5, 8, 4, 3, 9]
    )


def test_the_sentence_speaks_of_the_event():
    plain, chosen = (
        es.mantel_haenszel(trial()),
        es.mantel_haenszel(trial(), event=True),
    )
    assert plain.summary() == chosen.summary()
    assert "True in 5 of 22 (22.7%) for drug and 14 of 22" in plain.summary()
    assert plain.estimate == pytest.approx(1 / chosen.estimate)
    turned = es.mantel_haenszel(trial(), event=True, reference="drug")
    assert turned.estimate == pytest.approx(plain.estimate)
    with pytest.raises(ValueError, match="event=True"):
        es.mantel_haenszel(trial(), "less")


def test_the_forest_plot_shows_each_stratum_and_the_common_ratio():
    figure = Figure()
    ax = es.mantel_haenszel(trial()).plot(figure.subplots())
    figure.draw_without_rendering()
    assert [t.get_text() for t in ax.get_yticklabels()] == [
        r"\$1",
        "b",
        "common",
    ]
    marks = [
        line.get_xdata()[0] for line in ax.lines if line.get_marker() in "sD"
    ]
    common = es.mantel_haenszel(trial(), event=True).estimate
    assert marks == pytest.approx([1 / 9, 1 / 6, common])
    many = es.mantel_haenszel(RABBITS * 30).plot(Figure().subplots())
    assert "20 of 150 strata" in many.get_xlabel().replace("\n", " ")


@pytest.mark.parametrize("size", [1, 8, 40, 150, 3000, 10**6])
def test_the_forest_plot_has_a_scale_however_narrow_it_is(size):
    ax = es.mantel_haenszel(np.full((2, 2, 2), size)).plot(Figure().subplots())
    left, right = ax.get_xlim()
    assert sum(left <= tick <= right for tick in ax.get_xticks()) >= 3


def test_uninformative_strata_change_nothing():
    extra = [[[0, 0], [0, 0]], [[3, 4], [0, 0]], [[0, 4], [0, 9]]]
    assert es.mantel_haenszel(
        dict(enumerate(RABBITS + extra))
    ).fraction == Fraction(29, 726)
    nothing = es.mantel_haenszel(extra)
    assert nothing.pvalue == nothing.homogeneity().pvalue == 1
    assert math.isnan(nothing.estimate)
    assert tuple(nothing.confidence_interval()) == (0, math.inf)


def test_the_layout_of_r_is_refused_with_the_remedy():
    with pytest.raises(ValueError, match="moveaxis"):
        es.mantel_haenszel(np.moveaxis(RABBITS, 0, -1))


def test_a_few_vast_strata_need_no_windows():
    tables = np.random.default_rng(0).poisson(3e11, (2, 2, 2))
    logs = np.log(tables).reshape(2, 4) @ [1, -1, -1, 1]
    woolf = (logs[0] - logs[1]) ** 2 / (1 / tables).sum()
    common = es.mantel_haenszel(tables)
    tracemalloc.start()
    result = common.homogeneity()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.pvalue == pytest.approx(stats.chi2.sf(woolf, 1), rel=0.01)
    assert peak < 2**20


def test_a_hopeless_listing_stops_before_finding_every_cost(monkeypatch):
    costs_of = Mock(wraps=homogeneity.costs_of)
    monkeypatch.setattr(homogeneity, "costs_of", costs_of)
    tables = np.random.default_rng(0).poisson([[50, 5e5]] * 2, (1000, 2, 2))
    assert es.mantel_haenszel(tables).homogeneity().method == "chi-square"
    assert costs_of.call_count < 20


def test_narrow_intervals_fill_the_forest_plot():
    result = es.mantel_haenszel(np.full((2, 2, 2), 10**6))
    left, right = result.plot(Figure().subplots()).get_xlim()
    low, high = result.confidence_interval()
    assert left < low < high < right < left + 3 * (high - low)
