"""Samples as people hold them give the clean answer, or a clear error."""

import copy
import enum
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import exactstats as es
from exactstats.interface.numbers import widen
from exactstats.interface.reading_samples import (
    as_pairs,
    as_samples,
    as_several,
)

# Of the 35 ways to pick three of these seven values, 5 rank as low as X.
X, Y = [0, 1, 2], [1, 2, 3, 3]
LESS = Fraction(5, 35)
WORDS = ["none", "mild", "bad", "awful"]  # not in alphabetical order
Pain = enum.Enum("Pain", WORDS)
Grade = enum.IntEnum("Grade", dict(zip(WORDS, [9, 2, 7, 1])))
Word = enum.StrEnum("Word", WORDS)
Drug = enum.Flag("Drug", "A B")
NUMPY_TYPES = [*np.typecodes["AllInteger"], *np.typecodes["Float"], "O"]


def each(convert):
    return lambda values: [convert(value) for value in values]


def words(values):
    return [None if value is None else WORDS[value] for value in values]


def ordered(values, levels=WORDS):
    return pd.Categorical(words(values), levels, ordered=True)


def dictionary(values):
    return pa.DictionaryArray.from_arrays(values, WORDS, ordered=True)


def in_pandas(array):
    return pd.Series(pd.arrays.ArrowExtensionArray(array))


def days(values):
    return np.datetime64("2020-02-27") + np.array(values, "m8[D]")


FORMS = {
    **{f"numpy {t}": lambda v, t=t: np.array(v, t) for t in NUMPY_TYPES},
    "tuple": tuple,
    "iterator": iter,
    "masked": np.ma.array,
    "top of uint8": lambda v: np.array(v, np.uint8) + 252,
    "top of uint64": lambda v: np.array(v, np.uint64) + np.uint64(2**64 - 4),
    "above 2**53": each(lambda v: 2**53 + v),
    "above 2**64": each(lambda v: 10**30 + v),
    "huge beside float": each(lambda v: 2**53 + v - 1 if v else 0.5),
    "infinities": each([-np.inf, 1, 2, np.inf].__getitem__),
    "Decimal": each(lambda v: 1 + Decimal(v) / 10**25),
    "Fraction": each(lambda v: 1 + Fraction(v, 3**70)),
    "numpy scalars": each(lambda v: np.float32(v / 10)),
    "date": each(lambda v: date(1, 1, 1) + timedelta(v * 10**6)),
    "datetime": each(lambda v: datetime(2020, 1, 1, microsecond=v)),
    "Timestamp": each(lambda v: pd.Timestamp(1_600_000_000 * 10**9 + v)),
    "timedelta": each(lambda v: timedelta(hours=v)),
    "longest timedelta": each(lambda v: timedelta.max // 3 * v),
    "mixed units": each(
        [
            date.min,
            pd.Timestamp(1),
            np.datetime64("3000"),
            date.max,
        ].__getitem__
    ),
    "datetime64": days,
    "months": lambda v: np.array(v, "M8[M]"),
    "timedelta64": lambda v: np.array(v, "m8[ns]"),
    "Enum": each(list(Pain).__getitem__),
    "IntEnum": each(list(Grade).__getitem__),
    "StrEnum": each(list(Word).__getitem__),
    "pandas": pd.Series,
    "pandas index": pd.Index,
    "pandas array": pd.array,
    "pandas Int64": lambda v: pd.Series(v, dtype="Int64") + 2**60,
    "pandas Float32": lambda v: pd.Series(v, dtype="Float32"),
    "pandas object": lambda v: pd.Series(v, dtype=object),
    "pandas frame": lambda v: pd.DataFrame({"score": v}),
    "pandas ordered": lambda v: pd.Series(ordered(v)),
    "pandas bare ordered": ordered,
    "pandas enums": lambda v: pd.Series([list(Pain)[i] for i in v]),
    "pandas zoned": lambda v: pd.Series(days(v)).dt.tz_localize("UTC"),
    "pandas Arrow": lambda v: in_pandas(pa.array(v)),
    "pandas dictionary": lambda v: in_pandas(dictionary(v)),
    "pandas Arrow dates": lambda v: in_pandas(pa.array(days(v))),
    "arrow": pa.array,
    "arrow table": lambda v: pa.table({"score": v}),
    "arrow decimal": lambda v: pa.array(map(Decimal, v)),
    "arrow chunks": lambda v: pa.chunked_array(
        map(dictionary, [v[:1], v[1:]])
    ),
    "arrow encoded": lambda v: pa.array(v[::-1]).dictionary_encode()[::-1],
    "one column": lambda v: np.c_[v],
    "sparse column": lambda v: sparse.csr_matrix(np.c_[v]),
    "polars": pl.Series,
    "polars frame": lambda v: pl.DataFrame({"score": v}),
    "polars Enum": lambda v: pl.Series(words(v), dtype=pl.Enum(WORDS)),
    "polars Decimal": lambda v: pl.Series(v).cast(pl.Decimal(30, 2)),
    "polars Int128": lambda v: pl.Series(
        [2**80 + i for i in v], dtype=pl.Int128
    ),
    "polars Date": lambda v: pl.Series(days(v)),
}
WITH_A_GAP = {
    "None": lambda v: [None, *v],
    "nan": lambda v: np.array([*v, np.nan]),
    "NA": lambda v: [*v, pd.NA],
    "decimal nan": lambda v: [*map(Decimal, v), Decimal("nan")],
    "listed mask": lambda v: list(np.ma.masked_equal([*v, 99], 99)),
    "mask": lambda v: np.ma.masked_equal([*v, 99], 99),
    "NaT": lambda v: np.append(days(v), np.datetime64("NaT")),
    "pandas NaT": lambda v: [*map(pd.Timestamp, v), pd.NaT],
    "enum": lambda v: [None, *(list(Pain)[i] for i in v)],
    "pandas Int64": lambda v: pd.Series([*v, None], dtype="Int64") + 2**60,
    "pandas ordered": lambda v: pd.Series(ordered([*v, None])),
    "arrow": lambda v: pa.array([None, *(2**60 + i for i in v)]),
    "arrow nan": lambda v: pa.array([np.nan, *v]),
    "arrow dictionary": lambda v: dictionary([*v, None]),
    "pandas dictionary": lambda v: in_pandas(dictionary([*v, None])),
    "polars null": lambda v: pl.Series([None, *v]) + 2**60,
    "polars nan": lambda v: pl.Series([np.nan, *map(float, v)]),
    "polars Enum": lambda v: pl.Series(words([*v, None])).cast(pl.Enum(WORDS)),
}


def test_the_clean_answer_is_the_enumerated_one():
    ranks = [1, 2.5, 2.5, 4.5, 4.5, 6.5, 6.5]
    as_low = sum(sum(picked) <= 8 for picked in combinations(ranks, 3))
    assert Fraction(as_low, 35) == LESS


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_clean_answer(form):
    result = es.rank_sum(form(X), form(Y), "less")
    assert (result.statistic, result.fraction) == (2, LESS)
    assert result.summary()


@pytest.mark.parametrize("form", WITH_A_GAP.values(), ids=WITH_A_GAP)
def test_missing_values_are_refused_or_counted(form):
    with pytest.raises(ValueError, match=r'1 missing.*nan_policy="omit"'):
        es.rank_sum(form(X), form(Y))
    result = es.rank_sum(form(X), form(Y), "less", nan_policy="omit")
    assert (result.fraction, result.dropped) == (LESS, 2)
    assert "2 dropped" in repr(result)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (np.array(X, np.float32) / 10, [v / 10 for v in Y]),
        ([Decimal(v) / 10 for v in X], [v / 10 for v in Y]),
        (np.float32([0, 1e-30, 3e-25]), [1e-30, 3e-25, 7e-20, 7e-20]),
        (np.array(X, np.int8), np.array(Y, np.uint64)),
        (np.array(X) + 2**53 - 1, [2.0**53, *(2**53 + v for v in (1, 2, 2))]),
        (days(X), days(Y).astype("M8[ns]")),
        (
            [datetime(2020, 1, 1, v, tzinfo=UTC) for v in X],
            [
                datetime(
                    2020, 1, 1, v + 5, tzinfo=timezone(timedelta(hours=5))
                )
                for v in Y
            ],
        ),
    ],
)
def test_ties_survive_between_types(x, y):
    assert es.rank_sum(x, y, "less").fraction == LESS


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pl.Series])
def test_booleans_are_two_levels(form):
    x, y = form([True, True, True]), form([False, False])
    assert es.rank_sum(x, y, "greater").fraction == Fraction(1, 10)


@given(st.floats(2.0**-30, 2.0**22, width=32))
def test_short_floats_widen_to_what_they_print(value):
    short = np.array([value], np.float32)
    assert widen(short)[0] == pytest.approx(float(str(short[0])), rel=1e-8)
    assert widen(short).astype(np.float32) == short


def test_a_shift_in_time_has_a_unit():
    result = es.rank_sum(days([10, 11, 12]), days([0, 1, 2]))
    assert result.shift == 10
    assert "days" in result.summary()


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (words(X), words(Y), "text 'none'.*ordered categorical"),
        ([1, "2"], Y, "text '2'"),
        (pd.Series(words(X)), Y, "text"),
        (pd.Categorical(X), pd.Categorical(Y), "unordered categories"),
        (pl.Series(words(X), dtype=pl.Categorical), Y, "ordered categorical"),
        (ordered(X), ordered(Y, WORDS[::-1]), r"\('none.* but .*\('awful"),
        (list(Pain), list(Grade), r"\(<Pain.* but .*\(<Grade"),
        (ordered(X), Y, "categories .* but y holds numbers"),
        (days(X), np.array(Y, "m8[D]"), "dates but y holds durations"),
        (FORMS["pandas zoned"](X), days(Y), "time zone but y holds dates"),
        ([datetime.now(UTC), date.min], days(Y), "mixes dates and dates with"),
        (X, [Drug.A | Drug.B], "must hold numbers"),
        (pl.Series([[1, 2], [3, 4]]), Y, "must hold numbers"),
        ([np.ones(2), 3], Y, "ragged"),
        (X, [1j], "must hold numbers"),
        (X, [], "y is empty"),
        (X, 3, "not int"),
        ({1, 2}, Y, "not set"),
        ([[1, 2], [3]], Y, "ragged"),
        (np.ones((3, 2)), np.ones((4, 2)), "axis must point"),
    ],
)
def test_errors_name_the_cause(x, y, message):
    with pytest.raises(ValueError, match=message):
        es.rank_sum(x, y)


def test_an_empty_row_is_named():
    rows = pd.DataFrame([[1, 2], [None, None]], ["p53", "myc"], dtype=float)
    with pytest.raises(ValueError, match="x in row myc is empty"):
        es.rank_sum(rows, Y, nan_policy="omit")[1]
    with pytest.raises(ValueError, match="set of pairs in row 0 is empty"):
        es.sign_test([[1, None]], [[None, 2]], nan_policy="omit")[0]


def test_a_sample_that_is_all_missing_is_empty():
    with pytest.raises(ValueError, match="x is empty"):
        es.rank_sum([np.nan], Y, nan_policy="omit")


@pytest.mark.parametrize("test", [es.signed_rank, es.sign_test])
def test_pairs_are_dropped_together(test):
    x, y = [5, None, 7, 9, 1], [1, 2, 3, 4, np.nan]
    result = test(x, y, nan_policy="omit")
    assert (result.fraction, result.dropped) == (Fraction(2, 8), 2)


@pytest.mark.parametrize("test", [es.signed_rank, es.sign_test, es.crosstab])
def test_pairs_with_different_indexes_are_refused(test):
    with pytest.raises(ValueError, match=r"indexes differ.*align"):
        test(pd.Series(X), pd.Series(X, index=[2, 1, 0]))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_are_batches(frame):
    x = frame({"a": [*X, None], "b": [9.5, 9.5, 9.5, 9.5]})
    y = frame({"a": Y, "b": Y})
    batch = es.rank_sum(x, y, "less", axis=0, nan_policy="omit")
    assert batch.pvalue == pytest.approx([LESS, 1])
    assert batch.dropped.tolist() == [1, 0]


@pytest.mark.parametrize(
    "test", [es.rank_sum, es.signed_rank, es.sign_test, es.brunner_munzel]
)
def test_inputs_are_neither_changed_nor_kept(test):
    x, y = np.array([3.0, 1, 8, 2, 9, 7]), np.array([2.5, 4, 0, 6, 1, 5])
    before = copy.deepcopy((x, y))
    result = test(x, y)
    assert np.array_equal((x, y), before)
    x[:] = 0
    assert result.summary() == test(*before).summary()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    ("test", "axis"), [(es.rank_sum, 0), (es.sign_test, 0), (es.sign_test, 1)]
)
def test_frames_must_not_list_their_columns_differently(frame, test, axis):
    x = frame({"a": X, "b": Y[1:]})
    with pytest.raises(ValueError, match="different places"):
        test(x, x[["b", "a"]], axis=axis)
    renamed = test(x, frame({"c": Y[1:], "d": X}), axis=axis)
    plain = test(x.to_numpy(), x.to_numpy()[:, ::-1], axis=axis)
    assert renamed.pvalue.tolist() == plain.pvalue.tolist()


def test_a_column_is_paired_along_the_observations_of_a_frame():
    wide, baseline = pd.DataFrame([[5, 6, 7], [0, 0, 9]]), pd.Series(X)
    assert es.sign_test(wide, baseline).pvalue.tolist() == [2 / 8, 1]
    with pytest.raises(ValueError, match="different places"):
        es.sign_test(wide, baseline[::-1])


def test_a_batch_gathers_members_that_are_not_numbers():
    sizes = es.brunner_munzel([X, X], Y).sizes
    assert sizes.tolist() == [(3, 4), (3, 4)]


FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]


@pytest.mark.parametrize("frame", FRAMES)
def test_frames_that_share_columns_need_an_axis(frame):
    x, y = frame({"a": X, "b": X}), frame({"a": Y[1:], "b": Y[1:]})
    with pytest.raises(ValueError, match=r"share the column 'a'.*axis=0"):
        as_samples(x, y)
    samples = as_samples(x, y, axis=0)
    assert samples.labels == ("a", "b")
    assert samples.row((1,)).outcome == "b"
    assert as_samples(x, y, axis=1).shape == (3,)


@pytest.mark.parametrize("frame", FRAMES)
def test_a_leading_column_of_names_labels_a_batch(frame):
    x = frame({"gene": ["g", "h"], "a": [1, 2], "b": [3, 4]})
    y = frame({"gene": ["g", "h"], "c": [5, 6], "d": [7, 8]})
    samples = as_samples(x, y)
    assert samples.labels == ("g", "h")
    assert samples.row((1,)).values[1].tolist() == [6, 8]
    with pytest.raises(ValueError, match="unclear which values go"):
        as_samples(x, y[::-1])


def test_a_column_of_names_does_not_hide_the_index():
    visits = pd.DataFrame({"id": list("ghi"), "a": X, "b": Y[1:]})
    with pytest.raises(ValueError, match="indexes differ"):
        as_samples(visits[::-1], pd.Series(X), axis=0, paired=True)


def test_a_leading_column_of_dates_is_not_taken_for_names():
    outcomes = pl.DataFrame({"left": days(X), "a": X, "b": X})
    with pytest.raises(ValueError, match="mixes dates and other values"):
        es.groups(outcomes, list("aab"))


def test_an_index_labels_a_batch():
    wide = pd.DataFrame([X, X], index=["g", "h"])
    assert as_samples(Y, wide).labels == ("g", "h")
    assert as_samples(wide.reset_index(drop=True), Y).labels == ()


def test_single_columns_are_single_samples():
    x, y = np.c_[X], np.c_[Y[1:]]
    assert as_samples(x, y).values[0].tolist() == X
    assert as_samples(x, paired=True).values[0].tolist() == X
    assert as_samples(x, y, axis=1).shape == (3,)  # unless that is asked for


AGES = [61, 47, 55, 70, 38, 66] * 4


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pl.Series])
@pytest.mark.parametrize(
    "codes", [[True, False], [0, 1], [1, 2], [1.0, 0.0], ["drug", "rest"]]
)
def test_values_beside_their_grouping_point_to_groups(form, codes):
    for pair in permutations([form(AGES), form(codes * 12)]):
        with pytest.raises(ValueError, match=r"es\.groups\("):
            as_samples(*pair)
        with pytest.raises(ValueError, match=r"es\.groups\("):
            as_several(pair)


def test_named_columns_need_fewer_values_to_be_a_grouping():
    data = pd.DataFrame({"age": AGES[:6], "arm": [0, 1] * 3})
    with pytest.raises(ValueError, match=r"es\.groups\(age, by=arm\)"):
        as_samples(data.age, data.arm)
    assert as_samples(data.age, data.arm, axis=0).sizes == (6, 6)


@pytest.mark.parametrize(
    "other",
    [[0, 1, 1, 1], [0, 3, 12, 40], [3, 4, 5, 7], [0, 2.5, 0, 7.1], [20] * 4],
)
def test_honest_zeros_and_ones_are_a_sample(other):
    data = pd.DataFrame({"a": [0, 1] * 12, "b": other * 6})
    assert as_samples(data.a, data.b).sizes == (24, 24)


@pytest.mark.parametrize(
    ("x", "constant", "differences"),
    [
        (X, 1, [-1, 0, 1]),
        (X, 0.5, [-0.5, 0.5, 1.5]),
        (X, np.array(1), [-1, 0, 1]),
        ([0.1, 0.3], Decimal("0.1"), [0, Fraction(1, 5)]),
        (days(X), date(2020, 2, 28), [-1, 0, 1]),
        (list(Pain)[:3], Pain.mild, [-1, 0, 1]),
        (ordered(X), "mild", [-1, 0, 1]),
        (pd.Categorical([9, 5, 1], [9, 5, 1], True), 5, [-1, 0, 1]),
        (pd.Categorical(["more"], ["less", "more"], True), "less", [1]),
        ([X, X], 1, [[-1, 0, 1]] * 2),
        (X, None, X),
    ],
)
def test_a_single_value_is_a_constant(x, constant, differences):
    samples = as_samples(x, constant, paired=True)
    assert (samples.values[0] - samples.values[1]).tolist() == differences
    assert samples.constant == (0 if constant is None else constant)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (X, np.nan, "y is empty, or all of it is missing"),
        (ordered(X), "slight", "'slight', but x holds the categories.*mild"),
        (ordered(X), "less", 'alternative="less"'),
        (X, "1", "y is '1', but x holds numbers"),
        (days(X), None, "dates are not differences"),
        ([Decimal("1e999999")], None, "exponent"),
        ([Decimal("1e-999999"), 0.5], None, "exponent"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), None, "name; rename"),
        (X, "greater", 'alternative="greater"'),
        (sparse.eye_array(3), np.ones((2, 2, 3)), "axes must match"),
        (X, Y, "x has 3 values and y has 4"),
    ],
)
def test_paired_errors_name_the_cause(x, y, message):
    with pytest.raises(ValueError, match=message):
        as_samples(x, y, paired=True)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_row_with_nothing_left_is_marked(form):
    x = form([[1, np.nan], [np.nan, np.nan], [0, 2]])
    assert as_samples(x, Y, "omit").missing.tolist() == [False, True, False]
    pairs = as_samples(x, [np.nan, 1], "omit", paired=True)
    assert pairs.missing.tolist() == [True, True, False]
    assert (pairs.row((2,)).values[0].tolist(), pairs.row((2,)).dropped) == (
        [2],
        1,
    )


def test_a_shared_sample_is_not_copied():
    (block,) = as_samples(np.ones((5, 3)), np.arange(1e3)).blocks(np.r_[4, 1])
    assert (block.values[1].shape, block.values[1].strides[0]) == (
        (2, 1000),
        0,
    )


@pytest.mark.parametrize(
    "form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array]
)
@pytest.mark.parametrize("axis", [0, 1])
def test_sparse_matrices_hold_what_dense_ones_do(form, axis):
    x, y = np.random.default_rng(1).poisson(0.7, (2, 5, 6))
    y = y.astype(np.float32) / 10
    dense, thin = (
        as_samples(x, y, axis=axis),
        as_samples(form(x), form(y), axis=axis),
    )
    places = np.r_[3, 0]
    (one,), (other,) = thin.blocks(places), dense.blocks(places)
    assert np.array_equal(one.values, other.values)
    assert np.array_equal(thin.row((2,)).values, dense.row((2,)).values)


def test_a_large_sparse_matrix_is_taken_in_blocks():
    samples = as_samples(sparse.eye_array(10**5), Y)
    first = next(samples.blocks(np.arange(10**5)))
    assert np.array_equal(first.values[0], np.eye(10, 10**5))
    assert not samples.missing.any()


@given(*[st.lists(st.integers(-9, 9), min_size=1)] * 2)
def test_ties_and_quartiles_are_those_of_numpy(x, y):
    samples = as_samples(x, y, axis=0)
    levels, counts = samples.tie_table()
    assert levels.tolist() == sorted({*x, *y})
    assert counts.tolist() == [[s.count(v) for v in levels] for s in (x, y)]
    low, median, high = np.quantile(y, [0.25, 0.5, 0.75]) + 0.0
    assert samples.describe(1) == (
        f"y (n = {len(y)}, median {median:g}, quartiles {low:g} to {high:g})"
    )


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_can_be_described_and_grouped(form):
    assert "n = 4, median" in as_samples(form(X), form(Y)).describe(1)
    split = es.groups(form(X + Y), list("aaabbbb"))
    counts = as_samples(split).tie_table()[1]
    assert counts.tolist() == [[1, 1, 1, 0], [0, 1, 1, 2]]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (ordered(Y), 'median "bad", quartiles "mild" to "awful"'),
        (days(X), "median 2020-02-28"),
        (np.array(X, "m8[D]"), "median 1 days, quartiles 0.5 days to 1.5"),
        ([-np.inf, 1, np.inf], "median 1, quartiles -inf to inf"),
        ([10**400], "median 1.000e+400"),
        ([10**400, np.inf], "median inf"),
    ],
)
def test_a_description_is_in_the_terms_of_the_data(values, words):
    assert words in as_samples(values, values).describe(0)


def test_several_samples_share_one_scale():
    samples = as_several([[1], [0.5, None], [Fraction(1, 2), 1]], "omit")
    assert samples.tie_table()[1].tolist() == [[0, 1], [1, 0], [1, 1]]
    assert as_several([{"a": X, "b": Y}]).names == ("a", "b")
    assert as_several([{1: X, "1": Y, 2: X}]).sizes == (3, 4, 3)
    with pytest.raises(ValueError, match="sample 3 holds dates"):
        as_several([X, Y, days(X)])
    with pytest.raises(ValueError, match=r"\*samples"):
        as_several([[X, Y]])


def test_an_incomplete_block_is_dropped_whole():
    blocks = as_several([X, [4, None, 6], [7, 8, 9]], "omit", paired=True)
    assert np.array_equal(blocks.values, [[0, 2], [4, 6], [7, 9]])
    assert blocks.dropped == 1


def test_the_two_variables_of_a_correlation_keep_their_scales():
    pairs = as_pairs(ordered([2, None, 0]), [0.5, 1, 7], "omit")
    assert (pairs.values[0].tolist(), pairs.values[1].tolist()) == (
        [2, 0],
        [0.5, 7],
    )
    assert as_pairs(AGES, [True, False] * 12).sizes == (24, 24)
