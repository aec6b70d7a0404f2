"""The tests that the page offers, each with a way to read its data."""

from collections.abc import Callable
from typing import NamedTuple

from tools.tryout import counts, samples
from tools.tryout.cells import Sheet
from tools.tryout.script import Script


class Design(NamedTuple):
    """A kind of data: how to read it, what to tell the reader, an example."""

    read: Callable[[Sheet, Script], object]
    hint: str
    example: str
    source: str = "invented data"


RECORDS = "Or a row for each subject, with a group and an outcome."
LONG = "Or one column of groups and one of values."
LONG_PAIRS = "Or three columns: subject, treatment and value."

TABLE = Design(
    counts.any_table,
    f"A table of counts, of any shape, with or without labels. {RECORDS}",
    "arm, died, survived\nstreptomycin, 4, 51\ncontrol, 14, 38",
    "the streptomycin trial (Medical Research Council, 1948)",
)
TWO_BY_TWO = TABLE._replace(
    hint="A row for each of two groups, with the numbers who had the event "
    f"and who did not. {RECORDS}"
)
TREND = Design(
    counts.ordered_table,
    "A row for each group, in order, with the numbers who had the event and "
    f"who did not. {RECORDS}",
    "dose, rash, no rash\nnone, 1, 19\nlow, 3, 17\nmedium, 4, 16\nhigh, 8, 12",
)
STRATIFIED_TABLE = Design(
    counts.stratified_table,
    "Columns for the stratum, the group and the outcome, and a column of "
    "counts unless each row is one subject.",
    "clinic, arm, cured, count\nnorth, drug, yes, 9\nnorth, drug, no, 3\n"
    "north, placebo, yes, 5\nnorth, placebo, no, 7\nsouth, drug, yes, 6\n"
    "south, drug, no, 8\nsouth, placebo, yes, 2\nsouth, placebo, no, 11",
)
PAIRED_TABLE = Design(
    counts.paired_table,
    "A 2×2 table of pairs, with the first answer in the rows and the second "
    "in the columns. Or a row for each pair, with its two answers.",
    "first answer, yes, no\nyes, 20, 8\nno, 2, 10",
)
CATEGORIES = Design(
    counts.categories,
    "A row for each category, with its count and, unless all are equally "
    "likely, its expected proportion on any scale.",
    "pea, count, ratio\nround yellow, 315, 9\nround green, 108, 3\n"
    "wrinkled yellow, 101, 3\nwrinkled green, 32, 1",
    "Mendel's peas (1866)",
)
SUCCESSES = Design(
    counts.successes,
    "One row: the successes, the trials, and the probability of success "
    "under the null hypothesis.",
    "successes, trials, probability\n14, 20, 0.5",
)
RATES = Design(
    counts.rates,
    "A row for each of two groups, with its events and then its exposure.",
    "group, events, person-years\nexposed, 12, 850\nunexposed, 19, 3100",
)
TWO_SAMPLES = Design(
    samples.two_samples,
    f"A column for each of two samples, which may differ in length. {LONG}",
    "at term, early\n0.80, 1.15\n0.83, 0.88\n1.89, 0.90\n1.04, 0.74\n"
    "1.45, 1.21\n1.38,\n1.91,\n1.64,\n0.73,\n1.46,",
    "permeability of a placental membrane (Hollander and Wolfe, 1973)",
)
SAMPLES_OR_PAIRS = TWO_SAMPLES._replace(read=samples.samples_or_pairs)
STRATIFIED_SAMPLES = Design(
    samples.stratified_samples,
    "A row for each subject, with its stratum, its group and its value.",
    "clinic, arm, pain\nnorth, drug, 2\nnorth, drug, 4\nnorth, drug, 3\n"
    "north, placebo, 5\nnorth, placebo, 4\nnorth, placebo, 7\n"
    "south, drug, 5\nsouth, drug, 7\nsouth, placebo, 6\nsouth, placebo, 9",
)
PAIRS = Design(
    samples.pairs,
    "Two columns with a row for each pair, or one column of differences. "
    + LONG_PAIRS,
    "drug 2, drug 1\n1.9, 0.7\n0.8, -1.6\n1.1, -0.2\n0.1, -1.2\n-0.1, -0.1\n"
    "4.4, 3.4\n5.5, 3.7\n1.6, 0.8\n4.6, 0.0\n3.4, 2.0",
    "extra hours of sleep (Student, 1908)",
)
SEVERAL = Design(
    samples.several_samples,
    f"A column for each sample; they may differ in length. {LONG}",
    "low, medium, high\n12, 15, 19\n14, 13, 17\n11, 18, 22\n15, 16, 18\n"
    "10, , 21",
)
ORDERED = SEVERAL._replace(
    read=samples.ordered_samples,
    hint=f"A column for each sample, in the order of the trend. {LONG}",
)
BLOCKS = Design(
    samples.blocks,
    f"A column for each treatment and a row for each subject. {LONG_PAIRS}",
    "taster, Assam, Ceylon, Keemun\nAda, 6, 7, 9\nBen, 5, 4, 8\n"
    "Cai, 7, 8, 8\nDev, 3, 6, 7\nEva, 6, 5, 9",
)
MEASUREMENTS = Design(
    samples.two_measurements,
    "Two columns of measurements, with a row for each subject.",
    "hours, mark\n2, 51\n9, 74\n4, 62\n7, 60\n12, 81\n5, 55\n10, 70\n3, 58",
)

MENU = {
    "Counts": {
        "fisher_exact": ("Fisher's exact test", TABLE),
        "chi_square": ("Chi-square test (approximate)", TABLE),
        "risk_difference": ("Risk difference", TWO_BY_TWO),
        "risk_ratio": ("Risk ratio", TWO_BY_TWO),
        "barnard": ("Barnard's test", TWO_BY_TWO),
        "boschloo": ("Boschloo's test", TWO_BY_TWO),
        "trend_test": ("Trend in proportions", TREND),
        "mantel_haenszel": ("Mantel–Haenszel test", STRATIFIED_TABLE),
        "binomial_test": ("Binomial test", SUCCESSES),
        "poisson_test": ("Two Poisson rates", RATES),
        "goodness_of_fit": ("Goodness of fit", CATEGORIES),
    },
    "Two samples": {
        "rank_sum": ("Wilcoxon rank-sum (Mann–Whitney)", TWO_SAMPLES),
        "brunner_munzel": ("Brunner–Munzel test", TWO_SAMPLES),
        "permutation_test": ("Permutation test of means", SAMPLES_OR_PAIRS),
        "kolmogorov_smirnov": ("Kolmogorov–Smirnov test", TWO_SAMPLES),
        "van_elteren": ("van Elteren's test", STRATIFIED_SAMPLES),
    },
    "Pairs": {
        "signed_rank": ("Wilcoxon signed-rank test", PAIRS),
        "sign_test": ("Sign test", PAIRS),
        "mcnemar": ("McNemar's test", PAIRED_TABLE),
        "spearman": ("Spearman's correlation", MEASUREMENTS),
        "kendall": ("Kendall's correlation", MEASUREMENTS),
    },
    "Several samples": {
        "kruskal_wallis": ("Kruskal–Wallis test", SEVERAL),
        "jonckheere": ("Jonckheere's test of trend", ORDERED),
        "friedman": ("Friedman's test", BLOCKS),
    },
}
# What `estimate` and `confidence_interval` are for.
EFFECTS = {
    "fisher_exact": "odds ratio",
    "risk_difference": "risk difference",
    "risk_ratio": "risk ratio",
    "mantel_haenszel": "common odds ratio",
    "binomial_test": "probability of success",
    "poisson_test": "rate ratio",
    "rank_sum": "shift",
    "brunner_munzel": "probability of superiority",
    "van_elteren": "probability of superiority within strata",
    "jonckheere": "chance that the later group is higher",
    "permutation_test": "shift",
    "signed_rank": "centre of the differences",
    "sign_test": "median difference",
    "mcnemar": "paired odds ratio",
    "spearman": "rank correlation ρ",
    "kendall": "rank correlation τ-b",
}
DESIGNS = {
    name: design
    for tests in MENU.values()
    for name, (_, design) in tests.items()
}
