"""Comparing values exactly.

A rank test needs only to know which of two values is larger, but it needs
to know exactly: a tie made or broken by rounding changes the answer. This
appendix brings numbers of every type, and dates and durations, into arrays
that compare without error.

Generated from book/interface/numbers.md: edit it there.
"""

import datetime
import math
import numbers
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactstats.interface.columns import Column, as_array, dense
from exactstats.support.basics import Floats, as_typed
from exactstats.support.reports import format_number
from exactstats.support.table import label_text


def widen(short: NDArray[np.floating[Any]]) -> Floats:
    """Turn short floats into the doubles nearest to their decimals."""
    wide = short.astype(np.float64)
    tiny = (wide != 0) & (np.abs(wide) < 1e-13)
    wide[tiny] = short[tiny].astype(str).astype(np.float64)
    pending = np.flatnonzero((wide != np.rint(wide)) & ~tiny)
    digits = int(np.finfo(short.dtype).precision)
    while pending.size and digits < 10:
        values = wide[pending]
        scale = 10 ** (digits - 1 - np.floor(np.log10(np.abs(values))))
        decimals = np.rint(values * scale) / scale
        fits = decimals.astype(short.dtype) == short[pending]
        wide[pending[fits]] = decimals[fits]
        pending, digits = pending[~fits], digits + 1
    return wide


def exact_value(value: Any) -> int | Fraction | float:
    """Return an integer or a fraction; only infinities stay as floats."""
    if value in (math.inf, -math.inf):
        return float(value)
    if isinstance(value, Decimal):  # int() would write out a huge exponent
        value = as_typed("a value", value)
    return int(value) if value == int(value) else as_typed("a value", value)


NUMBER_TYPES = (numbers.Real, Decimal, np.bool_)


def as_numbers(values: NDArray[Any], name: str) -> NDArray[Any]:
    """Return int64, float64 or exact objects, or say what is wrong."""
    kind, width = values.dtype.kind, values.dtype.itemsize
    if kind in "bi" or (kind == "u" and width < 8):
        return values.astype(np.int64, copy=False)
    if kind == "f" and width < 8:
        return widen(values)
    if kind == "f" and (width == 8 or np.all(values.astype(float) == values)):
        return values.astype(np.float64, copy=False)
    items = values.tolist() if kind in "uO" else list(values)
    for odd in set(map(type, items)):
        if odd is np.timedelta64 or not issubclass(odd, NUMBER_TYPES):
            value = next(each for each in items if type(each) is odd)
            text = isinstance(value, str | bytes)
            what = f"the text {str(value)!r}" if text else repr(value)
            raise ValueError(f"{name} must hold numbers, but has {what}")
    array = as_array(items)
    if array.dtype == object:
        array = as_array(list(map(exact_value, items)))
    return array if array.dtype == object else as_numbers(array, name)


def in_common(arrays: Sequence[NDArray[Any]]) -> Sequence[NDArray[Any]]:
    """Give arrays from `as_numbers` one type that holds them all."""
    kinds = {array.dtype.kind for array in arrays}
    if len(kinds) == 1:
        return arrays
    whole = (array for array in arrays if array.dtype.kind == "i")
    if "O" not in kinds and all(abs(a * 1.0).max() < 2**53 for a in whole):
        return [array.astype(np.float64) for array in arrays]
    return [np.frompyfunc(exact_value, 1, 1)(dense(a)) for a in arrays]


def nanoseconds(time: Any) -> Any:
    """Count a time of any type, or a NumPy array of them, in nanoseconds."""
    if hasattr(time, "to_numpy"):  # pandas
        time = time.to_numpy()
    if isinstance(time, datetime.datetime):
        zone = datetime.UTC if time.tzinfo else None
        time -= datetime.datetime(1970, 1, 1, tzinfo=zone)
    elif isinstance(time, datetime.date):
        time -= datetime.date(1970, 1, 1)
    if isinstance(time, datetime.timedelta):
        return time // datetime.timedelta(microseconds=1) * 1000
    if np.datetime_data(time.dtype)[0] in ("Y", "M"):
        time = time.astype(f"{time.dtype.kind}8[s]")
    tick = np.ones((), time.dtype.str.replace("M8", "m8"))
    length = exact_value(float(tick / np.timedelta64(1, "ns")))
    return time.astype(np.int64).astype(object) * length


ZONED_DATES = "dates with a time zone"


def scale_of(value: object) -> str:
    """Name the kind of scale on which a value lies."""
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return "durations"
    if isinstance(value, datetime.date | np.datetime64):
        return ZONED_DATES if getattr(value, "tzinfo", None) else "dates"
    return "other values"


DAY = 86_400 * 10**9
NANOSECOND = Fraction(1, 10**9)


class Scale(NamedTuple):
    """What the numbers of a sample stand for."""

    kind: str = "numbers"
    unit: str = ""
    step: Fraction = Fraction(1)
    levels: tuple[Any, ...] | None = None

    def text(self, value: Any) -> str:
        """Write one value of this scale for a report."""
        if self.levels is not None:
            text = label_text(self.levels[int(value)])
            return text if text[:1].isdigit() else f'"{text}"'
        if self.kind in ("dates", ZONED_DATES):
            unit = "D" if self.unit == "days" else "s"
            time = np.array(math.floor(value * self.step), f"M8[{unit}]")
            return f"{time}{' UTC' * (self.kind == ZONED_DATES)}"
        if isinstance(value, float) or 1e-300 < abs(value) < 1e300:
            number = format_number(float(value * self.step))
        else:  # zero, or beyond the range of a float
            number = f"{Decimal(value.numerator) / value.denominator:.4g}"
        return f"{number} {self.unit}".strip()


HOW_TO_ORDER = (
    "convert it to numbers, or declare the order with an ordered categorical "
    "or an enum; if it names the groups, pass es.groups(values, by)"
)


def measurements(column: Column, name: str) -> tuple[NDArray[Any], Scale]:
    """Return a column's values as numbers, and their scale."""
    values, levels = column.present, column.levels
    if levels is not None and not column.ordered:
        raise ValueError(f"{name} holds unordered categories; {HOW_TO_ORDER}")
    if levels is not None:
        scale = Scale(f"the categories {levels}", "categories", levels=levels)
        return values.astype(np.int64), scale
    kind = ZONED_DATES if column.zoned else scale_of(values[0])
    if kind == "other values":
        try:
            return as_numbers(values, name), Scale()
        except ValueError as error:
            raise ValueError(f"{error}; {HOW_TO_ORDER}") from None
    if values.dtype != object:
        counted = nanoseconds(values)
    elif len(kinds := set(map(scale_of, values))) == 1:
        counted = np.fromiter(map(nanoseconds, values), object)
    else:
        raise ValueError(f"{name} mixes {' and '.join(sorted(kinds))}")
    return as_numbers(counted, name), Scale(kind, "seconds", NANOSECOND)
