"""Reading the samples of a test.

A test accepts its samples as separate arguments, as a dictionary that names
them, or as the result of `groups`. Each becomes the same checked record, or
an error that shows the call that was meant.

Generated from book/interface/reading_samples.md: edit it there.
"""

import math
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from exactstats.interface.columns import as_array, check_missing
from exactstats.interface.groups import Groups, samples_of, strata_of
from exactstats.interface.lining_up import (
    Sample,
    lined_up,
    on_one_scale,
    read_sample,
)
from exactstats.interface.numbers import Scale, in_common
from exactstats.interface.options import ALTERNATIVES, not_applicable
from exactstats.interface.samples import Samples, closed
from exactstats.interface.tables import FrameLike
from exactstats.support.table import label_text


class SeriesLike(Protocol):
    """A pandas or polars column."""

    def to_list(self) -> list[Any]: ...


Observation = (
    float | Fraction | Decimal | date | timedelta | Enum | np.generic | None
)
SampleLike = (
    Sequence[Observation] | SeriesLike | Groups | np.ndarray[tuple[int], Any]
)
RowsLike = Sequence[SampleLike] | FrameLike | NDArray[Any]
SamplesLike = SampleLike | RowsLike

FEWEST_NAMED, FEWEST_UNNAMED = 6, 20
FAR_FROM_CODES = 10
MOST_CODES = 6


def are_codes(codes: Any, values: Any, most: int = 2) -> bool:
    """Recognise 0, 1, … or 1, 2, … beside numbers of a different kind."""
    if codes.item(0) not in range(most + 1) or codes.max() > most:
        return False
    found = np.unique(codes).tolist()
    runs = [list(range(start, start + len(found))) for start in (0, 1)]
    if found not in runs or not 1 < len(found) <= most or values[0] in found:
        return False
    others = np.unique(values)
    if len(others) <= len(found) or np.isin(found, others).any():
        return False
    finite = others[abs(others) != np.inf]
    return bool(others[0] >= FAR_FROM_CODES or np.any(finite % 1))


def check_no_grouping(codes: Sample, other: Sample, most: int) -> None:
    """Refuse a column of values passed beside the column of their groups."""
    numeric = codes.scale.kind == other.scale.kind == "numbers"
    shape = codes.values.shape
    if not numeric or shape != other.values.shape or math.prod(shape[1:]) > 1:
        return
    by, values = codes.values[~codes.gaps], other.values[~other.gaps]
    if codes.is_boolean:
        is_grouping = bool(np.any((values != 0) & (values != 1)))
    else:
        fewest = FEWEST_NAMED if codes.name and other.name else FEWEST_UNNAMED
        is_grouping = len(values) >= fewest and are_codes(by, values, most)
    if is_grouping:
        by, what = codes.name or codes.argument, other.name or other.argument
        raise ValueError(
            f"{by} may be a sample, or may say which group each value of "
            f"{what} belongs to. If it is a grouping, pass es.groups({what}, "
            f"by={by}) in place of both. If it is a sample, pass axis=0"
        )


def check_no_option(sample: object) -> None:
    """Refuse an alternative that stands in the place of a sample."""
    if isinstance(sample, str) and sample in ALTERNATIVES:
        raise ValueError(f'name the option: write alternative="{sample}"')


def named_samples(given: Sequence[Any], only_two: bool) -> list[Any]:
    """Pair each sample with the name that an error would call it by."""
    if any(isinstance(each, Groups) for each in given):
        raise ValueError("es.groups(…) holds all the samples; pass it alone")
    if len(given) == 1 and isinstance(given[0], Mapping):
        named = [(label_text(key), data) for key, data in given[0].items()]
    elif only_two:
        named = list(zip("xy", given))
    else:
        named = [(f"sample {n}", data) for n, data in enumerate(given, 1)]
    if len(named) < 2 or (only_two and len(named) > 2):
        raise ValueError(
            f"the test needs {'' if only_two else 'at least '}two samples: "
            "give each as an argument (*samples unpacks a list), or for a "
            "column of values and a column of groups, es.groups(values, by)"
        )
    return named


def as_several(
    given: Sequence[object],
    nan_policy: object = "raise",
    axis: int | None = None,
    paired: bool = False,
    only_two: bool = False,
    one_scale: bool = True,
) -> Samples:
    """Check the data of a test on two or more samples."""
    check_missing(0, "the samples", nan_policy)
    check_no_option(given[-1] if given else None)
    if len(given) == 1 and isinstance(given[0], Groups):
        if axis is not None:
            raise not_applicable("axis", "es.groups(…)")
        return samples_of(given[0], paired, only_two)
    named = named_samples(given, only_two)
    parts = [read_sample(data, name, nan_policy) for name, data in named]
    if one_scale and axis is None and len(parts) == 2:
        for codes, other in parts, parts[::-1]:
            check_no_grouping(codes, other, 2 if only_two else MOST_CODES)
    parts = on_one_scale(parts) if one_scale else parts
    return closed(lined_up(parts, axis, paired))


def as_pairs(
    x: object, y: object, nan_policy: object = "raise", axis: int | None = None
) -> Samples:
    """Check two variables of the same subjects, each on its own scale."""
    given = [x] if y is None else [x, y]
    return as_several(given, nan_policy, axis, True, True, one_scale=False)


def read_constant(constant: object, scale: Scale) -> Sample:
    """Read the value with which a sample on this scale is compared."""
    kind, levels = scale.kind, scale.levels
    if constant is None and kind not in ("numbers", "durations"):
        raise ValueError(f"{kind} are not differences; give y as well as x")
    if levels and constant in levels:
        place = read_sample([levels.index(constant)], "y", "omit")
        return place._replace(scale=scale)
    check_no_option(constant)
    if levels or isinstance(constant, str):
        raise ValueError(
            f"y is {constant!r}, but x holds {kind}; give one value of that "
            "kind, or a sample"
        )
    zero = timedelta(0) if kind == "durations" else 0
    return read_sample([zero if constant is None else constant], "y", "omit")


def against_constant(first: Sample, constant: object, axis: Any) -> Samples:
    """Pair every value of a sample with one constant, or with zero."""
    first, second = on_one_scale([first, read_constant(constant, first.scale)])
    shape = first.values.shape
    values = np.broadcast_to(second.values, shape)
    second = second._replace(values=values, gaps=np.broadcast_to(False, shape))
    samples = lined_up([first, second], axis, paired=True)
    samples.constant = 0 if constant is None else constant
    return closed(samples)


def plain_sample(data: object) -> NDArray[Any] | None:
    """Copy a list or vector of plain numbers, or return None."""
    array = as_array(data) if type(data) is list else data
    if type(array) is not np.ndarray or array.ndim != 1 or not array.size:
        return None
    if array.dtype == np.float64:
        return None if np.count_nonzero(np.isnan(array)) else array.copy()
    return array.copy() if array.dtype == np.int64 else None


def plain_samples(x: object, y: object, paired: bool) -> Samples | None:
    """Return two plain samples that need no further check, or else None."""
    first, second = plain_sample(x), plain_sample(y)
    if first is None or second is None:
        return None
    if paired and len(first) != len(second):
        return None
    is_long = len(first) == len(second) >= FEWEST_UNNAMED
    if is_long and (are_codes(first, second) or are_codes(second, first)):
        return None
    return Samples(tuple(in_common([first, second])), paired=paired)


def as_samples(
    x: object,
    y: object = None,
    nan_policy: object = "raise",
    axis: int | None = None,
    paired: bool = False,
) -> Samples:
    """Check the data of a test on two samples, or on pairs."""
    usual = type(nan_policy) is str and nan_policy in ("raise", "omit")
    if usual and axis is None and (plain := plain_samples(x, y, paired)):
        return plain
    y = y[()] if isinstance(y, np.ndarray) and y.ndim == 0 else y
    is_constant = isinstance(y, Observation | int | str)
    if paired and is_constant and not isinstance(x, Groups | Mapping):
        return against_constant(read_sample(x, "x", nan_policy), y, axis)
    given = [x] if y is None else [x, y]
    return as_several(given, nan_policy, axis, paired, only_two=True)


def as_strata(strata: Any, nan_policy: object = "raise") -> dict[Any, Samples]:
    """Return the two samples of each stratum, under its label or number."""
    check_missing(0, "the strata", nan_policy)
    if isinstance(strata, Groups):
        return strata_of(strata)
    if isinstance(strata, list | tuple):
        strata = dict(enumerate(strata, 1))
    pairs = strata.values() if isinstance(strata, Mapping) and strata else [()]
    if not all(isinstance(p, list | tuple) and len(p) == 2 for p in pairs):
        raise ValueError(
            "give a list with a pair (x, y) of samples for each stratum, or "
            "es.groups(values, by, strata=)"
        )
    found = {}
    for label, (x, y) in strata.items():
        try:
            found[label] = as_samples(x, y, nan_policy)
        except ValueError as error:
            raise type(error)(f"in stratum {label}, {error}") from None
    return found
