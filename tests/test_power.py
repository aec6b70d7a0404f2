import math
from fractions import Fraction
from itertools import count, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import exactstats as es
from exactstats.computing import sample_size
from exactstats.computing.power import exact_power
from exactstats.core.null_distribution import Rule, exact_pvalue
from exactstats.support.basics import TooLargeError
from exactstats.tables.hypergeometric import cell_counts

SIDES = [
    ("two-sided", "probability"),
    ("two-sided", "central"),
    ("two-sided", "distance"),
    ("less", "probability"),
    ("greater", "probability"),
]
RULES = [Rule(*side, mid_p) for side in SIDES for mid_p in (False, True)]
chances = st.sampled_from([0, 0.01, 0.125, 0.3, 0.5, 0.9, 1])


@pytest.mark.parametrize(
    ("arguments", "options", "wanted"),
    [  # R: exact2x2::power2x2(..., strict = TRUE, errbound = 1e-14)
        ((1 / 3, 1 / 8, 71, 71), {}, 0.806827473157),
        (
            (1 / 3, 1 / 8, 9, 8, 0.01),
            {"alternative": "greater"},
            0.014968608151,
        ),
        ((0.2, 0.5, 23, 58), {}, 0.701307329499),
        ((0.2, 0.5, 23, 58), {"two_sided": "central"}, 0.661998870581),
        ((0.05, 0.01, 150, 120), {}, 0.434670832807),
    ],
)
def test_power_is_exact2x2s(arguments, options, wanted):
    found = es.fisher_power(*arguments, **options)
    assert found == pytest.approx(wanted, abs=1e-11)


def test_a_thousand_in_each_group():
    # R: power2x2(0.3, 0.25, 1000), which leaves out tails of a few in 1e6
    assert es.fisher_power(0.3, 0.25, 1000, 1000) == pytest.approx(
        0.6903968, abs=1e-5
    )


@pytest.mark.parametrize("rule", RULES)
@settings(max_examples=20)
@given(chances, chances, st.integers(1, 12), st.integers(1, 12), st.data())
def test_power_is_its_definition_even_when_p_is_alpha(
    rule, p1, p2, n1, n2, data
):
    pvalues = [
        exact_pvalue(cell_counts(a, n1 - a, c, n2 - c), a, rule)
        for a, c in product(range(n1 + 1), range(n2 + 1))
    ]
    attained = sorted({p for p in pvalues if p < 0.9999} | {Fraction(1, 20)})
    alpha = data.draw(st.sampled_from(attained))
    joint = np.outer(
        stats.binom.pmf(range(n1 + 1), n1, p1),
        stats.binom.pmf(range(n2 + 1), n2, p2),
    )
    for level in (alpha, alpha - Fraction(1, 10**30)):
        wanted = joint.ravel() @ [p <= level for p in pvalues]
        found = es.fisher_power(p1, p2, n1, n2, level, **rule._asdict())
        assert found == pytest.approx(wanted, abs=1e-12)


@given(chances, st.integers(1, 400), st.integers(1, 400))
def test_the_size_never_exceeds_the_level(p, n1, n2):
    assert es.fisher_power(p, p, n1, n2) <= 0.05


def test_a_rare_outcome_in_a_billion_subjects():
    # The counts are Poisson, and given their sum the first is binomial.
    a, c = np.indices((90, 90))
    rejected = stats.binom.sf(a - 1, a + c, 0.5) <= 0.05
    wanted = (stats.poisson.pmf(a, 20) * stats.poisson.pmf(c, 10))[rejected]
    size = 10**9
    rare = es.fisher_power(2e-8, 1e-8, size, size, alternative="greater")
    usual = es.fisher_power(
        0.99999998, 0.99999999, size, size, alternative="less"
    )
    assert [rare, usual] == pytest.approx([wanted.sum()] * 2, rel=1e-6)


def test_sample_size_is_exact2x2s():
    # R: exact2x2::ss2x2
    assert es.fisher_sample_size(1 / 3, 1 / 8) == 71
    assert es.fisher_sample_size(0.5, 0.1, 0.9, alternative="greater") == 25


@pytest.mark.parametrize("mid_p", [False, True])
@pytest.mark.parametrize("two_sided", [False, True])
@pytest.mark.parametrize(
    ("p1", "p2", "power", "alpha"),
    [
        (0.6, 0.4, 0.8, 0.05),  # reached at 102 and lost until 108
        (0.05, 0.9, 0.8, 0.05),
        (0, 0.3, 0.9, 0.01),
        (1, 0, 0.99, 0.05),
        (0.7, 0.3, 0.02, 0.3),
        (0.95, 0.1, 0.5, 1e-20),
    ],
)
def test_sample_size_is_the_first(p1, p2, power, alpha, two_sided, mid_p):
    direction = "greater" if p1 > p2 else "less"
    alternative = "two-sided" if two_sided else direction
    options = {"alpha": alpha, "alternative": alternative, "mid_p": mid_p}
    first = next(
        n
        for n in count(1)
        if es.fisher_power(p1, p2, n, n, **options) >= power
    )
    assert es.fisher_sample_size(p1, p2, power, **options) == first


def test_sample_size_in_the_thousands():
    n = es.fisher_sample_size(0.5, 0.47)
    assert es.fisher_power(0.5, 0.47, n, n) >= 0.8
    for smaller in range(n - 20, n):
        assert es.fisher_power(0.5, 0.47, smaller, smaller) < 0.8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((30, 0.2, 10, 10), "p1 must lie between 0 and 1"),
        ((0.3, math.nan, 10, 10), "p2 must be a finite"),
        ((0.3, 0.2, 0, 10), "n1 must be a positive whole"),
        ((0.3, 0.2, 10, 2.5), "n2 must be a positive whole"),
        ((0.3, 0.2, 10, 10, 5), "alpha must lie"),
        ((0.3, 0.2, 10, 10, 1e-200), "alpha must lie between 1e-100"),
    ],
)
def test_power_errors_name_their_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        es.fisher_power(*arguments)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"p2": 0.3}, "equal"),
        ({"alternative": "less"}, "use 'greater'"),
        ({"ratio": 0}, "ratio"),
        ({"power": 80}, "power must lie"),
        ({"power": 1 - 1e-9}, "power must lie"),
        ({"alpha": 0.5, "mid_p": True}, "below 0.5"),
    ],
)
def test_sample_size_errors_name_their_cause(options, message):
    with pytest.raises(ValueError, match=message):
        es.fisher_sample_size(**{"p1": 0.3, "p2": 0.2, **options})


def test_studies_past_the_limits_are_refused():
    with pytest.raises(TooLargeError, match="normal approximation"):
        es.fisher_power(0.5, 0.5, 10**6 + 1, 10**6)
    with pytest.raises(TooLargeError, match="normal approximation"):
        es.fisher_sample_size(1e-12, 2e-12)
    with pytest.raises(TooLargeError, match="use the larger"):
        es.fisher_sample_size(1e-6, 2e-6, ratio=2)


def test_a_search_in_strides_stops_when_its_work_runs_out(monkeypatch):
    monkeypatch.setattr(sample_size, "SEARCH_WORK", sample_size.SECOND / 10)
    with pytest.raises(TooLargeError, match="use the larger") as refusal:
        es.fisher_sample_size(0.1, 0.1001, power=0.049)
    enough = int(str(refusal.value).split()[7].replace(",", ""))
    assert es.fisher_power(0.1, 0.1001, enough, enough) >= 0.049


def test_power_broadcasts():
    risks, sizes = [0.2, Fraction(1, 3)], np.array([10, 25, 40])
    found = es.fisher_power(np.c_[risks], 0.6, sizes, 30)
    wanted = [[es.fisher_power(p, 0.6, n, 30) for n in sizes] for p in risks]
    assert found.tolist() == wanted and type(wanted[0][0]) is float
    with pytest.raises(ValueError, match="broadcast"):
        es.fisher_power(risks, 0.6, sizes, 30)


@pytest.mark.parametrize("rule", RULES[:8])
@pytest.mark.parametrize(
    ("p1", "p2", "ratio"), [(0.1, 0.55, 2), (0.3, 0.9, Fraction(3, 10))]
)
def test_sample_size_with_unequal_groups_is_the_first(p1, p2, ratio, rule):
    options = rule._asdict()
    first = next(
        n
        for n in count(1)
        if es.fisher_power(p1, p2, n, math.ceil(ratio * n), **options) >= 0.8
    )
    assert es.fisher_sample_size(p1, p2, ratio=ratio, **options) == first


@pytest.mark.parametrize("options", [{"ratio": 3}, {"mid_p": True}])
def test_the_short_cut_finds_the_proved_size(monkeypatch, options):
    proved = es.fisher_sample_size(0.5, 0.4, **options)
    monkeypatch.setattr(sample_size, "PROOF_WORK", 0)
    assert es.fisher_sample_size(0.5, 0.4, **options) == proved


@pytest.mark.parametrize("risks", [(0.001, 0.003), (0.999, 0.997)])
@pytest.mark.parametrize("mid_p", [False, True])
def test_strides_over_rare_events_skip_no_size_that_is_enough(risks, mid_p):
    size = es.fisher_sample_size(*risks, mid_p=mid_p)
    sizes = size - np.arange(40)
    powers = es.fisher_power(*risks, sizes, sizes, mid_p=mid_p)
    assert powers[0] >= 0.8 > powers[1:].max()


@pytest.mark.parametrize("risks", [(0.5, 0.44), (0.02, 0.005), (0.99, 0.97)])
@pytest.mark.parametrize(
    ("alpha", "rule"),
    [
        (0.05, Rule()),
        (0.05, Rule("greater", mid_p=True)),
        (0.6, Rule("greater")),
    ],
)
def test_a_stride_passes_only_sizes_that_fail(risks, alpha, rule):
    plan = sample_size.TrialPlan(*map(Fraction, (*risks, alpha)), rule)
    powers = [exact_power(plan.study(n)) for n in range(600, 680)]
    for shortfall in 1e-4, 1e-3, 1e-2:
        for start in range(0, 20, 4):
            target, study = powers[start] + shortfall, plan.study(600 + start)
            k = sample_size.hopeless_sizes(study, shortfall, target)
            assert max(powers[start : start + k + 1]) < target


def test_a_plan_for_common_events_matches_trying_every_size():
    assert es.fisher_sample_size(0.10, 0.101) == 1_421_060


def test_a_plan_for_very_rare_events_matches_trying_every_size():
    assert es.fisher_sample_size(1 / 20_000, 2 / 20_000) == 497_908
