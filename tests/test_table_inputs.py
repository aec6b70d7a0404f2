"""Tables as people hold them give the clean answer, or a clear error."""

import enum
from decimal import Decimal
from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import exactstats as es
from exactstats.interface.tables import as_table, spoken
from exactstats.support.datasets import HOSPITAL, records

FLU, FLU_P = [[3, 6], [1, 7]], Fraction(49, 85)
NUMPY_TYPES = [*np.typecodes["AllInteger"], *np.typecodes["Float"], "O"]
COLUMNS = {"flu": [3, 1], "well": [6, 7]}
FORMS = {
    **{f"numpy {t}": np.array(FLU, t) for t in NUMPY_TYPES},
    "tuples": ((3, 6), (1, 7)),
    "floats": [[3.0, 6], [1, 7.0]],
    "exact": [[Decimal("3.0"), Fraction(12, 2)], [True, np.uint8(7)]],
    "rows": [np.array([3, 6]), pd.Series([1.0, 7.0])],
    "masked": np.ma.array(FLU),
    "pandas": pd.DataFrame(FLU),
    "pandas nullable": pd.DataFrame(FLU).astype({0: "Int64", 1: "Float64"}),
    "pandas object": pd.DataFrame(np.array(np.array([[3, 6], [1, 7]]), "O")),
    "pandas label column": pd.DataFrame({"arm": ["a", "b"], **COLUMNS}),
    "polars": pl.DataFrame(COLUMNS),
    "arrow": pa.table(COLUMNS),
    "arrow batch": pa.record_batch(COLUMNS),
    "sparse": sparse.csr_matrix(FLU),
    "polars label column": pl.DataFrame({"arm": [False, True], **COLUMNS}),
}
SEX, SMOKES = map(pd.Series, records(HOSPITAL))
TABLE_TESTS = [es.fisher_exact, es.fishertest, es.chi_square, es.mcnemar]


@pytest.mark.parametrize("table", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_clean_answer(table):
    assert es.fisher_exact(table).fraction == FLU_P


@pytest.mark.parametrize("test", [es.fisher_exact, es.chi_square, es.mcnemar])
def test_narrow_integers_do_not_overflow(test):
    table = [[200, 250], [255, 180]]
    assert tuple(test(np.array(table, np.uint8))) == tuple(test(table))


@pytest.mark.parametrize("test", TABLE_TESTS)
@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([[3, -6], [1, 7]], "negative count"),
        ([[0.3, 0.7], [0.1, 0.9]], "not proportions"),
        ([[3, np.inf], [1, 7]], "infinite"),
        ([[3, None], [1, 7]], "missing count"),
        (np.ma.masked_equal(FLU, 6), "missing count"),
        (pl.DataFrame({"a": [3, None], "b": [6, 7]}), "missing count"),
        ([[3, 6], [1]], "ragged"),
        ([3, 6, 1, 7], "rows and columns"),
        ([[], []], "rows and columns"),
        ([["3", "6"], ["1", "7"]], "text '3'"),
        (pd.DataFrame({"a": SEX, "b": SMOKES}), "use crosstab"),
        ([[2**63, 1], [1, 1]], r"below 2\*\*63"),
        (pd.crosstab(SEX, SMOKES, margins=True), "own totals.*margins=False"),
        (
            pd.crosstab(SEX, SMOKES, margins=True, margins_name="Summe"),
            "own totals",
        ),
        (pd.crosstab(SEX, SMOKES, margins=True).iloc[:-1], "own totals"),
        (pd.DataFrame({"events": [3, 1], "Total": [9, 8]}), "own totals"),
        (
            pl.DataFrame({"arm": [0, 1], "0": [3, 1], "1": [6, 7]}),
            "labels or counts",
        ),
        (pd.crosstab((SEX == "male") + 1, SMOKES).reset_index(), "or counts"),
        (
            pl.DataFrame({"dose": [1, 2] * 50, "smokes": list(SMOKES)})
            .group_by("dose", "smokes")
            .len()
            .pivot("smokes", index="dose"),
            "labels or counts",
        ),
        (pd.DataFrame({"a": [0, 1] * 6, "b": [0, 0, 1] * 4}), "use crosstab"),
        (pl.DataFrame({"a": [0, 1] * 6, "b": [0, 0, 1] * 4}), "use crosstab"),
        (pd.DataFrame({"events": [3, 1], "n": [9, 8]}), "own totals"),
        ((SMOKES == "smoker").groupby(SEX).agg(["sum", "count"]), "totals"),
        (
            [pd.crosstab(SEX, SMOKES), pd.crosstab(SEX, SMOKES)[::-1]],
            "different places",
        ),
    ],
)
def test_errors_name_the_cause(test, table, message):
    with pytest.raises(ValueError, match=message):
        test(table)


@pytest.mark.parametrize(
    ("counts", "rows"),
    [
        ([[1, 2], [2, 1], [3, 3]], ["low", "middle", "high"]),
        ([[5, 5], [5, 5]], ["AML", "ALL"]),
        ([[9, 8], [3, 1]], ["N", "Y"]),
        ([[9, 8], [3, 1]], ["total resection", "partial resection"]),
        ([[1, 2], [2, 1], [4, 3]], ["AML", "CLL", "ALL"]),
        ([[1, 1], [1, 1], [2, 2]], ["low", "middle", "high"]),
    ],
)
def test_real_categories_are_not_taken_for_totals(counts, rows):
    labelled = pd.DataFrame(counts, rows, ["yes", "no"])
    assert es.fisher_exact(labelled).pvalue == es.fisher_exact(counts).pvalue


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pl.Series])
@pytest.mark.parametrize("twin", ["Yes", "yes ", "\u00a0yes"])
def test_labels_typed_twice_are_refused(form, twin):
    with pytest.raises(ValueError, match="only by case, surrounding spaces"):
        es.crosstab(form(["yes", "no", twin]), [1, 2, 2])


LEVELS = ["low", "high"]
Dose = enum.Enum("Dose", LEVELS)
ARROW_DOSES = pa.DictionaryArray.from_arrays([1, 0, 1], LEVELS, ordered=True)


@pytest.mark.parametrize(
    "doses",
    [
        pd.Categorical(["high", "low", "high"], LEVELS),
        pl.Series(["high", "low", "high"], dtype=pl.Enum(LEVELS)),
        [Dose.high, Dose.low, Dose.high],
        ARROW_DOSES,
        pd.Series(pd.arrays.ArrowExtensionArray(ARROW_DOSES)),
    ],
)
def test_declared_order_is_kept(doses):
    table = es.crosstab(doses, [True, False, False])
    assert table.counts.tolist() == [[1, 0], [1, 1]]
    assert table.row(0) == "low"


def test_blank_and_missing_labels_are_dropped_on_request():
    rows, columns = ["a", "b", " ", None, "a"], [1.0, 2.0, 1.0, 1.0, np.nan]
    with pytest.raises(ValueError, match="missing"):
        es.crosstab(rows, columns)
    table = es.crosstab(rows, columns, nan_policy="omit")
    assert table.counts.tolist() == [[1, 0], [0, 1]]
    assert (table.column(0), table.dropped) == ("1", 3)


def test_a_column_of_nothing_but_nulls_is_missing():
    with pytest.raises(ValueError, match="2 missing values"):
        es.crosstab(pl.Series([None, None], dtype=pl.String), [1, 2])


def test_the_table_is_copied():
    counts = np.array(FLU, float)
    result = es.fisher_exact(counts)
    counts[0, 0] = 100
    assert result.fraction == FLU_P


def test_the_two_codings_of_an_accent_are_twins():
    with pytest.raises(ValueError, match="spell them alike"):
        es.crosstab(["caf\u00e9", "cafe\u0301"], [1, 2])


@pytest.mark.parametrize("gap", [None, np.nan])
def test_numpy_text_can_be_missing(gap):
    text = np.array(["a", gap, "b"], np.dtypes.StringDType(na_object=gap))
    table = es.crosstab(text, [1, 1, 2], nan_policy="omit")
    assert (table.row_labels, table.dropped) == (("a", "b"), 1)


@pytest.mark.parametrize(
    ("column", "first"),
    [
        (np.float32([0.1, 0.2]), "0.1"),
        ([1e300, np.inf], "1e+300"),
        (pl.Series([-1, 2**80], dtype=pl.Int128), "-1"),
        (pd.DataFrame({"arm": ["a", "b"]}), "arm = a"),
        (
            pd.date_range("2020", periods=2, tz="Asia/Tokyo"),
            "2020-01-01 00:00:00+09:00",
        ),
    ],
)
def test_labels_read_as_their_owner_wrote_them(column, first):
    assert es.crosstab(column, [1, 2]).row(0) == first


def test_labelled_tables_stack():
    tables = [HOSPITAL, pd.crosstab(SEX, SMOKES)]
    assert es.fisher_exact(tables).odds_ratio == pytest.approx([420 / 169] * 2)


def test_a_table_needs_a_label_for_every_line():
    with pytest.raises(ValueError, match="one label for each"):
        es.Table(FLU, ("only one",))


FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]
DEATHS = [[4, 51], [14, 38]]
LONG = {
    "arm": ["drug", "drug", "rest", "rest"],
    "died": [True, False, True, False],
    "n": [4, 51, 14, 38],
}


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize(
    "columns",
    [
        {"dose": [0, 10, 20], "yes": [5, 5, 5], "no": [5, 5, 5]},
        {"arm": [0, 0, 1, 1], "died": [0, 1, 0, 1], "freq": [9, 2, 5, 6]},
        {"a": [0, 1, 1, 0, 1, 0, 0, 1], "b": [1, 1, 0, 0, 1, 0, 1, 1]},
        LONG,
    ],
)
def test_a_frame_without_row_labels_names_its_readings(frame, columns):
    with pytest.raises(ValueError, match=r"crosstab.*weights=.*to_numpy"):
        as_table(frame(columns))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame(LONG).set_index(["arm", "died"]), "weights="),
        (pd.DataFrame(LONG).set_index("arm"), "weights="),
        (pd.DataFrame(np.eye(6, 2), list("abcdef"), ["x", "y"]), "crosstab"),
        (pd.DataFrame(FLU, columns=["a", "a"]), "same name"),
        (pa.table([[3, 1], [6, 7]], ["a", "a"]), "same name"),
        (LONG, "make it a frame"),
        (
            pd.DataFrame(
                {"a": [1, 1], "b": [0, 2], "All": [1, 3]}, ["x", "y"]
            ),
            "totals",
        ),
        (
            pd.DataFrame([[2, 3], [1, 1], [1, 2]], ["Overall", "x", "y"]),
            "totals",
        ),
        ({"a": 1, "b": 2}, "make it a frame"),
        (pl.DataFrame({"arm": ["a", None], **COLUMNS}), "no distinct labels"),
        (sparse.coo_array((10**4, 10**4)), "more than 10,000,000 cells"),
        ([[Decimal("1e999999"), 1], [1, 1]], "exponent"),
        ([HOSPITAL, es.Table([[1, 2, 3]])], "one shape"),
    ],
)
def test_untidy_tables_have_errors(data, message):
    with pytest.raises(ValueError, match=message):
        as_table(data)


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pl.Series])
def test_two_columns_in_place_of_a_table_show_the_call(form):
    with pytest.raises(ValueError, match=r"es\.crosstab\(df\.arm, df\.death"):
        as_table(form(LONG["arm"]))


@pytest.mark.parametrize("frame", [*FRAMES, dict])
def test_the_word_total_is_not_a_total(frame):
    table = as_table(frame({"total knee": [30, 40], "total hip": [10, 12]}))
    assert table.counts.tolist() == [[30, 10], [40, 12]]
    assert table.column_labels == ("total knee", "total hip")


@pytest.mark.parametrize("frame", FRAMES)
def test_a_leading_text_column_labels_the_rows(frame):
    columns = {"dose": ["0", "10", "20"], "yes": [1, 2, 5], "no": [7, 6, 3]}
    table = as_table(frame(columns))
    assert table.describe(1) == "2 of 8 (25.0%) for dose = 10"


@pytest.mark.parametrize("part", [np.s_[:, :], np.s_[:-1], np.s_[:, :-1]])
def test_totals_are_known_by_their_arithmetic(part):
    table = pd.crosstab(SEX, SMOKES, margins=True, margins_name="合計")
    with pytest.raises(ValueError, match="own totals, labelled '合計'"):
        as_table(table.iloc[part])


YES_AND_NO = [(False, True), (0, 1), (0.0, 1.0), ("No", "Yes"), ("n", "y")]


@pytest.mark.parametrize("labels", YES_AND_NO)
@pytest.mark.parametrize("event", [True, 1, "yes", np.True_])
def test_every_spelling_of_yes_finds_the_event(labels, event):
    table = es.Table([[51, 4], [38, 14]], ("drug", "rest"), labels)
    turned = as_table(table, event, needs_event=True)
    assert turned.counts.tolist() == DEATHS
    assert turned.column_labels == labels[::-1]


@pytest.mark.parametrize("labels", YES_AND_NO)
def test_a_first_column_of_no_is_questioned_unless_it_was_chosen(labels):
    table = es.Table([[51, 4], [38, 14]], (), labels)
    with pytest.raises(ValueError, match="pass event="):
        as_table(table, needs_event=True)
    assert spoken(as_table(table)).counts.tolist() == DEATHS
    chosen = as_table(table, False, needs_event=True)
    assert spoken(chosen).counts.tolist() == [[51, 4], [38, 14]]


def test_other_labels_are_neither_questioned_nor_turned():
    assert spoken(as_table(HOSPITAL, needs_event=True)) is HOSPITAL


def test_positions_name_the_lines_of_a_stack_without_labels():
    stack = np.arange(12).reshape(2, 3, 2)
    turned = as_table(stack, event=1, reference=0)
    assert np.array_equal(turned, stack[:, [1, 2, 0], ::-1])
    assert np.array_equal(as_table(stack, reference=-1), stack)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (FLU, {"event": "flu"}, "position from 0 to 1"),
        (FLU, {"event": True}, "position from 0 to 1"),
        (FLU, {"reference": 2}, "position from 0 to 1"),
        (HOSPITAL, {"reference": 0}, "labels female, male"),
        (es.Table(FLU, (), (1, 2)), {"event": True}, "labels 1, 2"),
        (HOSPITAL, {"event": SMOKES}, "it is Series"),
    ],
)
def test_an_unknown_line_lists_the_known_ones(table, options, message):
    with pytest.raises(ValueError, match=message):
        as_table(table, **options)


def test_an_event_that_never_happened_has_a_column_of_zeros():
    nobody = es.crosstab(["a", "b", "b"], [False] * 3)
    assert as_table(nobody, True).counts.tolist() == [[0, 1], [0, 2]]


@pytest.mark.parametrize("frame", FRAMES)
def test_weights_are_counts(frame):
    data = frame(LONG)
    table = es.crosstab(data["arm"], data["died"], weights=data["n"])
    assert as_table(table, True).counts.tolist() == DEATHS


def test_weights_are_added_exactly_and_dropped_with_their_records():
    rows, weights = ["a", "a", "b", None], [2**60, 1, 0, 7]
    table = es.crosstab(rows, [1] * 4, weights=weights, nan_policy="omit")
    assert (table.counts.tolist(), table.dropped) == ([[2**60 + 1], [0]], 7)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 2, 3], "weights has 3 values"),
        ([1, 2, 3, 0.5], "sampling weights"),
        ([1, 2, 3, -1], "negative"),
        ([1, 2, 3, None], "missing count"),
        ([2**62] * 4, r"below 2\*\*63"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(ValueError, match=message):
        es.crosstab(LONG["arm"], LONG["died"], weights=weights)


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 4), min_size=1))
def test_strata_and_weights_agree_with_counting_by_hand(rows):
    strata, arms, outcomes, weights = zip(*rows)
    table = es.crosstab(arms, outcomes, weights=weights, strata=strata)
    levels = [sorted(set(column)) for column in (strata, arms, outcomes)]
    by_hand = [
        sum(row[3] for row in rows if row[:3] == cell)
        for cell in product(*levels)
    ]
    assert table.counts.ravel().tolist() == by_hand
    assert list(table.stratum_labels) == levels[0]


def test_a_stack_keeps_its_labels():
    stack = as_table({"north": HOSPITAL, "south": HOSPITAL}, "smoker")
    assert stack.stratum(1) == "south"
    assert stack.layer(1).describe(0) == "13 of 53 (24.5%) for female"
    assert stack.describe(0) == "26 of 106 (24.5%) for female"
    assert "south, male" in repr(stack)


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pl.Series])
def test_events_and_totals(form):
    table = es.Table.from_events(form([4, 14]), form([55, 52]))
    assert table.counts.tolist() == DEATHS
    with pytest.raises(ValueError, match="more events than its total"):
        es.Table.from_events(form([55, 52]), form([4, 14]))


def test_events_take_their_labels_from_an_index():
    found = (
        (SMOKES == "smoker").groupby(SEX.rename("sex")).agg(["sum", "size"])
    )
    table = es.Table.from_events(found["sum"], found["size"])
    assert table.describe(1) == "21 of 47 (44.7%) for sex = male"
    with pytest.raises(ValueError, match="indexes differ"):
        es.Table.from_events(found["sum"], found["size"][::-1])


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ([3, 99_997], "3 of 100,000 (0.0030%)"),
        ([99_997, 3], "99,997 of 100,000 (99.9970%)"),
        ([0, 9], "0 of 9 (0.0%)"),
        ([0, 0], "0 of 0"),
    ],
)
def test_a_percentage_never_rounds_to_none_or_all(row, words):
    assert es.Table([row]).describe(0) == f"{words} for row 1"


@pytest.mark.parametrize(
    "counts", [[[1, None]], [[1, "2"]], [[1, np.nan]], np.array([[np.nan, 1]])]
)
def test_a_table_made_by_hand_is_checked(counts):
    with pytest.raises(ValueError, match="count"):
        es.Table(counts)


@pytest.mark.parametrize("labels", [["died", "lived"], [0, 1]])
def test_counts_of_each_group_must_list_their_labels_alike(labels):
    drug = pd.Series(labels).repeat([3, 9]).value_counts()
    rest = pd.Series(labels).repeat([8, 2]).value_counts()
    for table in [drug, rest], {"drug": drug, "rest": rest}:
        with pytest.raises(ValueError, match=r"different places.*reindex"):
            es.fisher_exact(table)
    aligned = as_table([drug, rest.reindex(drug.index)])
    assert aligned.counts.tolist() == [[9, 3], [2, 8]]
