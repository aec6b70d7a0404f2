"""Reading a column.

Lists, arrays, columns and frames each have their own way of marking a
missing value and of declaring categories. This appendix reads them all into
one form, without losing a digit.

Generated from book/interface/columns.md: edit it there.
"""

import enum
import math
import sys
from collections.abc import Iterable, Mapping, Sequence, Set
from decimal import Decimal
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactstats.interface.options import one_of
from exactstats.support.basics import Booleans, Integers, TooLargeError
from exactstats.support.table import shared_index


class Column(NamedTuple):
    """Data of any shape: the values present, and where the rest were."""

    present: NDArray[Any]
    missing: Booleans
    name: str = ""
    levels: tuple[Any, ...] | None = None
    ordered: bool = False
    zoned: bool = False

    def laid_out(self, values: NDArray[Any], filler: int = 0) -> NDArray[Any]:
        """Copy a value for each one present into the shape of the data."""
        if values.size == self.missing.size:
            return values.reshape(self.missing.shape).copy()
        whole = np.full(self.missing.shape, filler, values.dtype)
        whole[~self.missing] = values
        return whole


def check_missing(count: int, name: str, nan_policy: object) -> None:
    """Refuse missing values unless the policy is to omit them."""
    policy = one_of("nan_policy", nan_policy, ("raise", "omit"))
    if policy == "raise" and count:
        raise ValueError(
            f"{name} has {count} missing value{'s' * (count > 1)}; "
            'pass nan_policy="omit" to drop them'
        )


def is_missing(value: object) -> bool:
    """Recognise the marks for a missing value among Python objects."""
    if value is None or type(value).__name__ in ("NAType", "MaskedConstant"):
        return True
    if isinstance(value, Decimal):
        return value.is_nan()
    differs: object = value != value  # an array, if the value is one
    return differs is True or differs is np.True_


def positions(values: Iterable[Any], levels: Iterable[Any]) -> Integers:
    """Return the place of each value in the list of levels."""
    place = {level: number for number, level in enumerate(levels)}
    return np.fromiter(map(place.__getitem__, values), np.int64)


def read_array(array: NDArray[Any]) -> Column:
    """Read a NumPy array, masked or not."""
    has_text_gaps = hasattr(array.dtype, "na_object")
    values = np.asarray(array, object if has_text_gaps else None)
    missing = np.zeros(values.shape, bool) | getattr(array, "mask", False)
    if values.dtype.kind in "fmM":
        missing |= np.isnan(values)
    elif values.dtype == object and set(map(type, values.flat)) - {str, int}:
        missing |= np.vectorize(is_missing, [bool])(values)
    present = values[~missing] if np.count_nonzero(missing) else values.ravel()
    kind: Any = type(present[0]) if present.size else object
    is_scale = issubclass(kind, enum.Enum) and not issubclass(kind, enum.Flag)
    if is_scale and set(map(type, present)) == {kind}:
        levels = tuple(kind)
        return Column(positions(present, levels), missing, "", levels, True)
    return Column(present, missing)


def as_array(items: Sequence[Any]) -> NDArray[Any]:
    """Hold single values in one of NumPy's types, if that changes none."""
    kinds = set(map(type, items))
    if kinds <= {bool, int, float, np.float64}:
        array = np.array(items)
        if int not in kinds or array.dtype.kind == "i":
            return array
        if all(abs(item) <= 2**53 for item in items if type(item) is int):
            return array
    return np.fromiter(items, object, len(items))


def stack(rows: Sequence[Column], name: str) -> Column:
    """Join columns of one shape as the rows of a larger one."""
    if len({row.missing.shape for row in rows}) != 1:
        problem = "ragged: its rows differ in length" if rows else "empty"
        raise ValueError(f"{name} is {problem}")
    if len({(row.levels, row.ordered, row.zoned) for row in rows}) > 1:
        raise ValueError(
            f"the parts of {name} are on different scales; give them all the "
            "same categories in the same order, or all a time zone"
        )
    parts = [row.present for row in rows]
    if len({part.dtype for part in parts}) > 1:
        parts = [np.fromiter(part, object, part.size) for part in parts]
    missing = np.stack([row.missing for row in rows])
    present = np.concatenate(parts)
    return rows[0]._replace(present=present, missing=missing, name="")


def is_row(kind: type) -> bool:
    """Tell a type that holds a row of values from one that is a value."""
    single = str, bytes, enum.Enum, np.generic
    has_length = hasattr(kind, "__len__") and not issubclass(kind, single)
    return has_length and kind.__name__ != "MaskedConstant"


def read_list(items: Sequence[Any], name: str) -> Column:
    """Read a list of values, or a list of rows."""
    kinds = set(map(type, items))
    shape: tuple[int, ...] = (len(items),)
    if kinds <= {list, tuple}:
        objects = np.array(items, object)
        items, shape = objects.ravel().tolist(), objects.shape
    elif all(map(is_row, kinds)):
        return stack([read_column(row, name) for row in items], name)
    array = as_array(items)
    if array.dtype == object and any(map(is_row, set(map(type, items)))):
        raise ValueError(f"{name} is ragged: its rows differ in length")
    return read_array(array.reshape(shape))


def as_narwhals(data: object) -> Any:
    """Wrap a series or a frame for narwhals, or return None."""
    if isinstance(data, list | tuple | np.ndarray | int | float | None):
        return None
    import narwhals as nw

    if pandas := sys.modules.get("pandas"):
        bare = pandas.Index, pandas.api.extensions.ExtensionArray
        data = pandas.Series(data) if isinstance(data, bare) else data
    if (arrow := sys.modules.get("pyarrow")) and isinstance(data, arrow.Array):
        data = arrow.chunked_array([data])
    elif arrow and isinstance(data, arrow.RecordBatch):
        data = arrow.table(data)
    try:
        wrapped = nw.from_native(data, allow_series=True, pass_through=True)
    except nw.exceptions.DuplicateError:
        remedy = "rename one, or pass to_numpy()"
        raise ValueError(f"two columns have the same name; {remedy}") from None
    if isinstance(wrapped, nw.LazyFrame):
        raise ValueError("a lazy frame holds no data yet; call collect()")
    return wrapped if isinstance(wrapped, nw.Series | nw.DataFrame) else None


def read_complete(series: Any) -> Column:
    """Read a narwhals series that has no nulls."""
    native, kind = series.to_native(), type(series.dtype).__name__
    in_arrow = kind == "Categorical" and not series.implementation.is_polars()
    dtype = getattr(native, "dtype", None)
    if hasattr(dtype, "ordered"):  # pandas
        codes, levels = native.cat.codes, native.cat.categories
    elif kind == "Enum":  # polars
        codes, levels = native.to_physical(), series.dtype.categories
    elif in_arrow and (array := series.to_arrow()).type.ordered:
        array = array.combine_chunks() if hasattr(array, "chunks") else array
        codes, levels = array.indices, array.dictionary.to_pylist()
    elif kind in ("Int128", "UInt128"):  # too wide for NumPy
        return read_array(as_array(series.to_list()))
    else:
        zoned = bool(getattr(series.dtype, "time_zone", None))
        return read_array(series.to_numpy())._replace(zoned=zoned)
    ordered = getattr(dtype, "ordered", True)
    column = read_array(codes.to_numpy())
    return column._replace(levels=tuple(levels), ordered=ordered)


def series_name(series: Any) -> str:
    """Return the name of a column or an index, or "" if it has none."""
    name = getattr(series, "name", None)
    return "" if name is None else str(name)


def read_series(series: Any) -> Column:
    """Read a narwhals series."""
    missing = np.array(series.is_null().to_numpy())
    column = read_complete(series.drop_nulls() if missing.any() else series)
    if column.missing.any():  # polars and Arrow tell NaN from null
        missing[~missing] = column.missing
    return column._replace(missing=missing, name=series_name(series))


def read_frame(frame: Any, name: str) -> Column:
    """Read a narwhals frame."""
    types = list(getattr(frame.to_native(), "dtypes", ()))
    if types and isinstance(types[0], np.dtype) and len(set(types)) == 1:
        return read_array(frame.to_native().to_numpy())
    across = stack(list(map(read_series, frame.iter_columns())), name)
    present = across.laid_out(across.present).T[~across.missing.T]
    return across._replace(present=present, missing=across.missing.T)


MOST_CELLS = 10_000_000


def is_sparse(data: object) -> bool:
    """Recognise one of SciPy's sparse matrices or arrays."""
    module = sys.modules.get("scipy.sparse")
    return module is not None and bool(module.issparse(data))


def dense(data: Any) -> Any:
    """Write out a sparse matrix, and leave anything else alone."""
    if isinstance(data, np.ndarray) or not is_sparse(data):
        return data
    if math.prod(data.shape) > MOST_CELLS:
        raise TooLargeError(
            f"the sparse matrix has more than {MOST_CELLS:,} cells to write "
            "out; pass a part of it, or call toarray() if memory allows"
        )
    return data.toarray()


def read_column(data: object, name: str) -> Column:
    """Read any of the containers. `name` is the argument's, for errors."""
    data = dense(data)
    if (wrapped := as_narwhals(data)) is not None:
        is_frame = hasattr(wrapped, "columns")
        return read_frame(wrapped, name) if is_frame else read_series(wrapped)
    if hasattr(data, "__array__"):
        return read_array(np.asanyarray(data))
    refused = str, bytes, Mapping, Set
    if isinstance(data, Iterable) and not isinstance(data, refused):
        return read_list(list(data), name)
    raise ValueError(
        f"{name} must be a list, an array, a column or a frame, "
        f"not {type(data).__name__}"
    )


def plain_label(label: Any) -> Any:
    """Undo the turning of whole-number labels into floats."""
    whole = isinstance(label, float | np.floating) and label.is_integer()
    return int(label) if whole and abs(float(label)) <= 2**53 else label


def headings(frame: Any) -> tuple[Any, ...]:
    """Return the names of a frame's columns, or () if it has none."""
    names = getattr(frame, "column_names", frame.columns)
    in_pandas = type(names).__name__ == "RangeIndex" and names.name is None
    if in_pandas or all(str(n) == f"column_{i}" for i, n in enumerate(names)):
        return ()
    return tuple(map(plain_label, names))


def sole_column(data: object) -> object:
    """Take the column out of a frame that has only one."""
    frame = as_narwhals(data)
    has_one = len(getattr(frame, "columns", ())) == 1
    return frame[:, 0].to_native() if has_one else data


def split_row_labels(data: Any, only_text: bool = False) -> tuple[Any, Any]:
    """Return a frame without its row labels, and those labels or ()."""
    frame, index = as_narwhals(data), shared_index(data)
    if len(index) or len(frame.columns) < 3:
        return data, index
    first = frame[:, 0]
    if not only_text or str(first.dtype) == "String":
        labels = set(first.drop_nulls())
        kinds = set(map(type, labels)) - {bool}
        has_numbers = any(issubclass(kind, Number) for kind in kinds)
        if len(labels) == len(first) and not has_numbers:
            return frame[:, 1:].to_native(), first
    return data, ()
