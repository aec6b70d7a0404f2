"""Counting records into a table.

Data usually arrive as one record for each subject, or as one for each
combination of labels with its count. This appendix counts either kind into
a labelled table, or into one table for each stratum.

Generated from book/interface/crosstab.md: edit it there.
"""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactstats.interface.columns import (
    MOST_CELLS,
    as_narwhals,
    check_missing,
    plain_label,
    positions,
    read_column,
    series_name,
    sole_column,
)
from exactstats.interface.options import NanPolicy
from exactstats.interface.tables import read_counts
from exactstats.support.basics import Booleans, Integers, TooLargeError
from exactstats.support.table import Table, shared_index


class Categories(NamedTuple):
    """Each value's place among the labels, or -1 where it is missing."""

    codes: NDArray[Any]
    labels: tuple[Any, ...]
    name: str
    declared: bool


def are_small(values: NDArray[Any]) -> bool:
    """Recognise integers from 0 up that could serve as positions."""
    is_whole = values.dtype.kind in "biu" and values.size > 0
    return is_whole and values.min() >= 0 and values.max() < values.size


def distinct(values: NDArray[Any]) -> tuple[list[Any], NDArray[Any]]:
    """Return the sorted labels, and each value's place among them."""
    if values.dtype.kind in "OUST":
        items = values.tolist()
        try:
            labels = sorted(dict.fromkeys(items))
        except TypeError:  # numbers mixed with text
            labels = sorted(dict.fromkeys(items), key=str)
        return labels, positions(items, labels)
    if are_small(values):
        whole = values.astype(np.intp, copy=False)
        seen = np.bincount(whole) > 0
        found = np.flatnonzero(seen).astype(values.dtype)
        return found.tolist(), (seen.cumsum(dtype=np.int32) - 1)[whole]
    found = np.unique(values)
    # Times and short floats print properly only as NumPy's own scalars.
    keep = values.dtype.kind in "mM" or values.dtype in ("f2", "f4")
    return list(found) if keep else found.tolist(), found.searchsorted(values)


def check_spelling(labels: Iterable[Any], name: str) -> None:
    """Refuse labels that differ only by case or by surrounding spaces."""
    first: dict[str, Any] = {}
    for label in labels:
        text = unicodedata.normalize("NFC", str(label))  # é has two codings
        twin = first.setdefault(" ".join(text.casefold().split()), label)
        if twin is not label:
            raise ValueError(
                f"{name} has the labels {twin!r} and {label!r}, which differ "
                "only by case, surrounding spaces or type; spell them alike "
                "if they are one category, or rename one if they are two"
            )


def read_categories(data: object, name: str) -> Categories:
    """Read one column of labels, looking at every value."""
    column = read_column(data, name)
    if (shape := column.missing.shape)[1:] not in ((), (1,)) or not shape:
        raise ValueError(f"{name} must be one column, but has shape {shape}")
    if column.zoned:  # label by local time, not universal
        return read_categories(as_narwhals(data).to_list(), name)
    declared = column.levels is not None
    if column.levels is None:
        labels, codes = distinct(column.present)
    else:
        labels, codes = list(column.levels), column.present
    written = np.array([str(label).strip() != "" for label in labels], bool)
    kept = tuple(map(plain_label, compress(labels, written)))
    check_spelling(kept, name)
    places = np.where(written, written.cumsum() - 1, -1)
    codes = places.astype(np.min_scalar_type(-len(kept) - 1))[codes]
    return Categories(column.laid_out(codes, -1).ravel(), kept, "", declared)


def factorize(series: Any) -> tuple[Any, Integers] | None:
    """Return the distinct values and each one's place, if that is quick."""
    import narwhals as nw

    library, kind = series.implementation, type(series.dtype).__name__
    if library.is_pandas() and kind not in ("Categorical", "Enum"):
        if series.dtype.is_integer() and are_small(series.to_numpy()):
            return None
        places, values = series.to_native().factorize()
        return values, places
    if kind == "String" or (kind == "Categorical" and library.is_polars()):
        values = series.drop_nulls().unique().to_list()
        numbers = list(range(len(values)))
        places = series.replace_strict(values, numbers, return_dtype=nw.Int64)
        return values, places.fill_null(-1).to_numpy().astype(np.intp)
    return None


def as_categories(data: object, argument: str) -> Categories:
    """Read one column of labels."""
    data = sole_column(data)
    series = as_narwhals(data)
    name = series_name(series)
    if hasattr(series, "dtype") and (found := factorize(series)):
        few = read_categories(found[0], name or argument)
        codes = np.append(few.codes, np.int8(-1)).take(found[1])
        return few._replace(codes=codes, name=name)
    return read_categories(data, name or argument)._replace(name=name)


def read_records(
    given: dict[str, object], weights: object, nan_policy: object
) -> tuple[dict[str, Categories], Integers | None, Booleans]:
    """Return the labels, the weights, and which records are complete."""
    shared_index(*given.values(), weights)
    read = {name: as_categories(data, name) for name, data in given.items()}
    shapes = {name: column.codes.shape for name, column in read.items()}
    counts = None
    if weights is not None:
        counts = read_counts(sole_column(weights), "weights")
        shapes["weights"] = counts.shape
    if len(set(shapes.values())) > 1:
        sizes = (" × ".join(map(str, shape)) for shape in shapes.values())
        found = " and ".join(map("{} has {} values".format, shapes, sizes))
        raise ValueError(f"{found}; give one of each for every subject")
    complete = np.ones(max(shapes.values()), bool)
    for name, column in read.items():
        known = column.codes >= 0
        lost = known.size - int(np.count_nonzero(known))
        check_missing(lost, column.name or name, nan_policy)
        complete &= known
    return read, counts, complete


def restricted(variable: Categories, kept: Booleans) -> Categories:
    """Keep some records, and the labels that are declared or still used."""
    if variable.declared:
        return variable._replace(codes=variable.codes[kept])
    used, codes = distinct(variable.codes[kept])
    labels = tuple(variable.labels[place] for place in used)
    return variable._replace(codes=codes, labels=labels)


def count_cells(variables: Sequence[Categories], weights: Any) -> Integers:
    """Count each combination of labels."""
    shape = [len(variable.labels) for variable in variables]
    if math.prod(shape) > MOST_CELLS:
        raise TooLargeError(
            f"a {' × '.join(f'{size:,}' for size in shape)} table is past the "
            f"limit of {MOST_CELLS:,} cells; give categories, not "
            "identifiers or measurements, or merge the rare ones"
        )
    cells = variables[0].codes.astype(np.intp)
    for variable in variables[1:]:
        cells *= len(variable.labels)
        cells += variable.codes
    counts = np.zeros(math.prod(shape), np.int64)
    np.add.at(counts, cells, np.int64(1) if weights is None else weights)
    return counts.reshape(shape)


def crosstab(
    rows: object,
    columns: object,
    *,
    weights: object = None,
    strata: object = None,
    nan_policy: NanPolicy = "raise",
) -> Table:
    """Count the subjects with each pair of labels.

    Parameters
    ----------
    rows, columns : list, array or column
        One label for each record. Declared categories keep their order,
        even if they are empty; other labels are sorted.
    weights : list, array or column, optional
        How many subjects each record stands for; by default, one.
    strata : list, array or column, optional
        Each record's stratum. The result is then a stack, with every row
        and column in every stratum.
    nan_policy : {"raise", "omit"}
        Whether a missing label is an error, or drops its record.

    Returns
    -------
    Table
        It has `counts`, `row_labels`, `column_labels` and `dropped`, and
        can be given to any test on tables.

    Examples
    --------
    >>> import exactstats as es
    >>> arm, outcome = ["drug", "drug", "placebo"], ["well", "ill", "ill"]
    >>> table = es.crosstab(arm, outcome)
    >>> table.counts.tolist(), table.column_labels
    ([[1, 1], [1, 0]], ('ill', 'well'))
    >>> es.crosstab(arm, outcome, weights=[40, 10, 25]).counts.tolist()
    [[10, 40], [25, 0]]
    """
    given = {} if strata is None else {"strata": strata}
    given |= {"rows": rows, "columns": columns}
    read, repeats, complete = read_records(given, weights, nan_policy)
    if not complete.any():
        raise ValueError("there is no subject with both labels to count")
    variables, dropped = list(read.values()), 0
    if not complete.all():
        variables = [restricted(v, complete) for v in variables]
        each = np.ones(len(complete), np.int64) if repeats is None else repeats
        dropped, repeats = int(each[~complete].sum()), each[complete]
    *layers, down, across = variables
    return Table(
        count_cells(variables, repeats),
        down.labels,
        across.labels,
        down.name,
        across.name,
        dropped,
        stratum_labels=layers[0].labels if layers else (),
        stratum_name=layers[0].name if layers else "",
    )
