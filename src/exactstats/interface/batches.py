"""Batches.

Many tests made in one call return one object that holds arrays. Any row of
it can be taken out as the full result that the row would have had alone.
Every test makes its batches with the one function of this appendix.

Generated from book/interface/batches.md: edit it there.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Generic, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.arrays import distinct_keys
from exactstats.computing.budget import with_progress
from exactstats.computing.significance import Procedure, doubtful_band
from exactstats.core.null_distribution import Alternative, Rule
from exactstats.interface.adjust import Adjustment, adjust
from exactstats.interface.options import as_level
from exactstats.interface.results import Result, describe_rule
from exactstats.interface.samples import Samples
from exactstats.support.basics import Booleans, Floats, Integers, Level
from exactstats.support.interval import Interval
from exactstats.support.reports import Reported, format_pvalue
from exactstats.support.table import Table

RowResult = TypeVar("RowResult", bound=Result)
Row = Callable[[tuple[int, ...]], RowResult]
Columns = Mapping[str, Any]  # an array, or one value for all, by name


def each_row(
    row: Row[RowResult], shape: tuple[int, ...], places: Integers
) -> Iterator[Any]:
    """Yield the results of the rows at these places in the flat order."""
    indices = zip(*(i.tolist() for i in np.unravel_index(places, shape)))
    return with_progress(map(row, indices), len(places))


def as_column(values: Sequence[Any]) -> NDArray[Any]:
    """Hold one value for each row in an array, whatever their type."""
    if all(map(np.isscalar, values)):
        return np.array(values)
    return np.fromiter(values, object, len(values))


def with_gaps(column: NDArray[Any], missing: Booleans) -> NDArray[Any]:
    """Spread the values of the rows that were tested over the whole batch."""
    if not missing.any():
        return column.reshape(missing.shape)
    numeric = column.dtype.kind in "iuf"
    whole = np.full(missing.shape, np.nan if numeric else None)
    whole[~missing] = column
    return whole


@dataclass(frozen=True, repr=False, eq=False)
class Batch(Generic[RowResult], Reported):
    """Many tests made in one call. It unpacks as ``statistic, pvalue``.

    ``batch[i]`` is the full result of row ``i``. Any attribute of the rows,
    such as ``odds_ratio`` or ``shift``, can be read as an array.

    Attributes
    ----------
    statistic, pvalue, log_pvalue : ndarray
        Read-only arrays with one entry for each test.
    labels : tuple
        The frame's row or column label for each test; empty without a frame.
    missing : ndarray
        True for a row that had nothing left to test. Its numbers are NaN.
    """

    statistic: Floats
    pvalue: Floats
    log_pvalue: Floats
    rule: Rule
    labels: tuple[Any, ...]
    missing: Booleans
    _row: Row[RowResult]
    _known: dict[str, Any]  # columns for the rows that are not missing

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of each of the arrays."""
        return self.pvalue.shape

    @property
    def alternative(self) -> Alternative:
        """One of "two-sided", "less" and "greater"."""
        return self.rule.alternative

    @cached_property
    def method(self) -> str | NDArray[np.str_]:
        """How the p-values were computed; an array if the rows differ."""
        names = np.unique(self._known["method"]).tolist() or ["exact"]
        return str(names[0]) if len(names) == 1 else self._column("method")

    def reject(self, alpha: Level = 0.05) -> Booleans:
        """Say for each test whether p <= alpha, exactly."""
        low, high = doubtful_band(as_level("alpha", alpha))
        rejected = self.log_pvalue < low
        for index in np.argwhere(~rejected & (self.log_pvalue <= high)):
            rejected[tuple(index)] = self[tuple(index)].reject(alpha)
        return rejected

    def adjusted(self, method: Adjustment = "holm") -> Floats:
        """Return the p-values adjusted for their number, as by `adjust`."""
        return adjust(self.pvalue, method)

    def confidence_interval(self, confidence_level: Level = 0.95) -> Interval:
        """Return an `Interval` whose members are arrays."""
        as_level("confidence_level", confidence_level)
        found = [r.confidence_interval(confidence_level) for r in self._rows()]
        members: list[Any] = [
            with_gaps(
                as_column([getattr(i, name) for i in found]), self.missing
            )
            for name in Interval.__dataclass_fields__
        ]
        return Interval(*members)

    def to_dict(self) -> dict[str, list[Any]]:
        """Return a list for each entry of the rows' `to_dict`, and `label`."""
        first = next(self._rows(limit=1), None)
        entries = {} if first is None else first.to_dict()
        for name in entries.keys() & {"test", *self.rule._fields}:
            self._known[name] = entries[name]
        self._learn([name for name in entries if name not in self._known])
        lists = {name: self._column(name).ravel().tolist() for name in entries}
        return {"label": list(self.labels)} | lists if self.labels else lists

    def __getitem__(self, index: int | tuple[int, ...]) -> RowResult:
        place = index if isinstance(index, tuple) else (index,)
        if np.ndim(self.pvalue[place]) != 0:
            raise IndexError(
                f"give one whole number for each axis of a batch of shape "
                f"{self.shape}; for several rows, index its arrays"
            )
        return self._row(tuple(int(i) % n for i, n in zip(place, self.shape)))

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name.startswith("_"):  # pickle and IPython probe for these
            raise AttributeError(name)
        if name not in self._known:
            if callable(getattr(next(self._rows(limit=1), None), name, None)):
                raise AttributeError(
                    f"{name} needs one test: batch[i].{name}()"
                )
            self._learn([name])
        return self._column(name).copy()

    def __iter__(self) -> Iterator[Floats]:
        return iter((self.statistic, self.pvalue))

    def _report(self) -> tuple[str, dict[str, str]]:
        methods = " or ".join(np.unique(self._known["method"]))
        least = np.min(self.log_pvalue[~self.missing], initial=0)
        gaps = {"missing": f"{self.missing.sum()} with nothing left to test"}
        return "A batch of tests", {
            "shape": str(self.shape),
            "method": f"{methods}, {describe_rule(self.rule)}",
            "least p-value": format_pvalue(float(least)),
        } | (gaps if self.missing.any() else {})

    def _rows(self, limit: int | None = None) -> Iterator[Any]:
        places = np.flatnonzero(~self.missing)[:limit]
        return each_row(self._row, self.shape, places)

    def _learn(self, names: Sequence[str]) -> None:
        """Find more columns, from the results of all the rows."""
        if names:
            self._known.update(columns_of(self._rows(), names))

    def _column(self, name: str) -> NDArray[Any]:
        tested = self.missing.size - int(self.missing.sum())
        column = np.broadcast_to(self._known[name], tested)
        return with_gaps(column, self.missing)


P_COLUMNS = "pvalue", "log_pvalue", "method", "standard_error"


class ShortCuts(NamedTuple):
    """What a test knows that makes a batch quicker than its rows."""

    keys: Integers | None = None
    together: Callable[[Integers], Columns] | None = None
    known: Columns | None = None


def columns_of(results: Iterator[Any], names: Sequence[str]) -> Columns:
    """Read some attributes of each result, by default those of `to_dict`."""
    rows = [
        {name: getattr(result, name) for name in names} or result.to_dict()
        for result in results
    ]
    found = rows[0] if rows else names or ("statistic", *P_COLUMNS)
    return {name: as_column([row[name] for row in rows]) for name in found}


def shared_rows(keys: Integers) -> tuple[Integers, Integers]:
    """Do what `distinct_keys` does, but let no negative key be shared."""
    if keys.min(initial=0) < 0:
        keys = np.where(keys < 0, -1 - np.arange(len(keys)), keys)
    return distinct_keys(keys)


def found_columns(
    row: Row[RowResult], missing: Booleans, short_cuts: ShortCuts
) -> dict[str, Any]:
    """Test every row that is not missing."""
    keys, together, known = short_cuts
    if keys is None:
        places, serving = np.flatnonzero(~missing), cast(Any, slice(None))
    else:
        places, serving = shared_rows(keys.ravel())
    if together and len(places):
        found: Columns = {"standard_error": 0.0, **together(places)}
    else:
        names = () if keys is None else ("statistic", *P_COLUMNS)
        found = columns_of(each_row(row, missing.shape, places), names)
    return {
        name: np.asarray(column)[serving] if np.ndim(column) else column
        for name, column in found.items()
    } | dict(known or {})


class Arrays(NamedTuple):
    """The arguments of a test, whose leading axes may make a batch."""

    arrays: Sequence[NDArray[Any]]
    shape: tuple[int, ...]
    labels: tuple[Any, ...] = ()

    def row(self, index: tuple[int, ...]) -> "Arrays":
        """Return the arguments of one test."""
        place: Any = *index, ...  # so that a single entry stays an array
        return Arrays([array[place] for array in self.arrays], ())


Data = TypeVar("Data", Table, Samples, Arrays)


def result_of_row(
    data: Data,
    test: Callable[[Data, Procedure], RowResult],
    how: Procedure,
    index: tuple[int, ...],
) -> RowResult:
    """Test one row of a batch."""
    if isinstance(data, Table):
        return test(data.layer(index), how)
    return test(data.row(index), how)


def result_or_batch(
    data: Data,
    test: Callable[[Data, Procedure], RowResult],
    how: Procedure,
    short_cuts: Callable[[Data, Procedure], ShortCuts] | None = None,
) -> RowResult | Batch[RowResult]:
    """Test one set of data, or every row of a batch of them."""
    if isinstance(data, Table):
        shape, labels = data.counts.shape[:-2], data.stratum_labels
    else:
        shape, labels = data.shape, data.labels
    if not shape:
        return test(data, how)
    row = partial(result_of_row, data, test, how)
    gaps = data.missing if isinstance(data, Samples) else np.zeros(shape, bool)
    quicker = short_cuts(data, how) if short_cuts else ShortCuts()
    columns = found_columns(row, gaps, quicker)
    statistic, pvalue, log_pvalue = arrays = [
        with_gaps(np.asarray(columns[name]), gaps)
        for name in ("statistic", "pvalue", "log_pvalue")
    ]
    for array in arrays:
        array.setflags(write=False)
    return Batch(
        statistic, pvalue, log_pvalue, how.rule, labels, gaps, row, columns
    )
