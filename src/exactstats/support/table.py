"""The labelled table.

A `Table` holds counts with the names of their rows and columns. The book's
data sets are tables of this kind, `crosstab` returns one, and every test on
counts accepts one.

Generated from book/support/table.md: edit it there.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from exactstats.support.basics import Integers, TooLargeError, as_typed
from exactstats.support.reports import html_report, text_table


def not_a_count(value: Any, name: str) -> ValueError:
    """Make the error for a number that cannot be a number of subjects."""
    if value != value:
        remedy = "if nobody fell in that cell, write 0"
        return ValueError(f"{name} has a missing count; {remedy}")
    kind = "a negative count" if value < 0 else "an infinite count"
    kind = "a count that is not a whole number" if 0 < value < np.inf else kind
    return ValueError(
        f"{name} has {kind}, {value}; count subjects, not proportions, "
        "percentages or sampling weights"
    )


def as_counts(data: ArrayLike, name: str = "the table") -> Integers:
    """Return a new array of checked counts, of any shape."""
    listed = isinstance(data, list | tuple)  # NumPy might round it to floats
    values = np.asarray(data, object if listed else None)
    if type(data).__name__ == "MaskedArray" and np.ma.is_masked(data):
        raise not_a_count(np.nan, name)
    if values.dtype.kind not in "biuf":
        exact = [as_typed(f"each count in {name}", v) for v in values.flat]
        values = np.array(exact, object).reshape(values.shape)
    wrong = values < 0
    if values.dtype.kind in "fO":
        with np.errstate(invalid="ignore"):
            wrong |= values % 1 != 0
    if np.count_nonzero(wrong):
        raise not_a_count(values[wrong][0], name)
    if int(values.max(initial=0)) * values.size >= 2**63:
        whole = np.frompyfunc(int, 1, 1)(np.atleast_2d(values))
        if np.max(whole.sum((-2, -1))) >= 2**63:
            raise TooLargeError(f"the total of {name} must be below 2**63")
    return values.astype(np.int64)


def label_text(label: object) -> str:
    """Write a label as its owner would."""
    if isinstance(label, np.datetime64):
        return str(np.datetime_as_string(label, "auto"))
    return label.name if isinstance(label, Enum) else str(label)


def phrase(name: str, labels: Sequence[object], word: str, index: int) -> str:
    """Name one row or column in a sentence, by number if it has no label."""
    if not labels:
        return f"{word} {index + 1}"
    label = label_text(labels[index])
    return f"{name} = {label}" if name else label


def line_names(labels: Sequence[object], word: str, size: int) -> list[str]:
    """Name the first few rows or columns."""
    return [phrase("", labels, word, index) for index in range(size)]


def share(count: int, total: int) -> str:
    """Write a count with its total and its percentage."""
    if total == 0:
        return "0 of 0"
    places = 1
    while 0 < min(count, total - count) * 10 ** (places + 1) < total:
        places += 1
    return f"{count:,} of {total:,} ({100 * count / total:.{places}f}%)"


@dataclass(frozen=True, repr=False, eq=False)
class Table:
    """Counts with their labels. Any function that takes a table takes this.

    Attributes
    ----------
    counts : ndarray
        The counts, read-only. For a stack, the strata are the first axis.
    row_labels, column_labels, stratum_labels : tuple
        The categories, in the order of the counts; empty if there are none.
    row_name, column_name, stratum_name : str
        The names of the variables; empty if there are none.
    dropped : int
        How many subjects were left out because a value was missing.

    Examples
    --------
    >>> import exactstats as es
    >>> rows, columns = ("drug", "rest"), ("died", "lived")
    >>> table = es.Table([[4, 51], [14, 38]], rows, columns)
    >>> table.describe(0)
    '4 of 55 (7.3%) for drug'
    """

    counts: Integers
    row_labels: tuple[Any, ...] = ()
    column_labels: tuple[Any, ...] = ()
    row_name: str = ""
    column_name: str = ""
    dropped: int = 0
    stratum_labels: tuple[Any, ...] = field(default=(), kw_only=True)
    stratum_name: str = field(default="", kw_only=True)
    _event_chosen: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        counts = as_counts(self.counts)
        if counts.ndim < 2 or 0 in counts.shape[-2:]:
            raise ValueError(
                "the table must have rows and columns of counts, but has "
                f"shape {counts.shape}"
            )
        counts.setflags(write=False)
        object.__setattr__(self, "counts", counts)
        for lines, labels, shape in (
            ("stratum", self.stratum_labels, counts.shape[:-2]),
            ("row", self.row_labels, counts.shape[-2:-1]),
            ("column", self.column_labels, counts.shape[-1:]),
        ):
            if len(labels) and (len(labels),) != shape:
                raise ValueError(f"give one label for each {lines}")
            if type(labels) is not tuple:
                object.__setattr__(self, f"{lines}_labels", tuple(labels))

    @classmethod
    def from_events(
        cls, events: ArrayLike, totals: ArrayLike, labels: Any = ()
    ) -> "Table":
        """Make a table from each group's number of events and its size.

        The columns are "event" and "no event". `labels` names the groups,
        as a pandas index does. Rows of events make a stack.

        Examples
        --------
        >>> import exactstats as es
        >>> es.Table.from_events([4, 14], [55, 52]).counts.tolist()
        [[4, 51], [14, 38]]
        """
        had, sizes = as_counts(events, "events"), as_counts(totals, "totals")
        if sizes.shape not in (had.shape, had.shape[-1:], ()) or not had.ndim:
            raise ValueError(
                "give one number of events and one total for each group, "
                f"not shapes {had.shape} and {sizes.shape}"
            )
        if np.any(had > sizes):
            raise ValueError(
                "a group has more events than its total; give the events "
                "first, and then the sizes of the groups"
            )
        index = shared_index(events, totals) if had.ndim == 1 else ()
        labels = labels if len(labels) else index
        counts = np.stack([had, sizes - had], axis=-1)
        name = str(getattr(labels, "name", None) or "")
        return cls(counts, labels, ("event", "no event"), name)

    def row(self, index: int) -> str:
        """Name a row, as in "sex = female"."""
        return phrase(self.row_name, self.row_labels, "row", index)

    def column(self, index: int) -> str:
        """Name a column, as in "smoker = yes"."""
        return phrase(self.column_name, self.column_labels, "column", index)

    def stratum(self, index: int) -> str:
        """Name one table of a stack, as in "centre = Leeds"."""
        return phrase(self.stratum_name, self.stratum_labels, "stratum", index)

    def layer(self, index: int | tuple[int, ...]) -> "Table":
        """Return one table of a stack, with its labels."""
        counts = self.counts[index]
        return replace(self, counts=counts, dropped=0, stratum_labels=())

    def describe(self, index: int) -> str:
        """Say how many of a row fell in the first column, over all strata."""
        cells = self.counts[..., index, :].astype(object)
        counted = share(cells[..., :1].sum(), cells.sum())
        return f"{counted} for {self.row(index)}"

    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> NDArray[Any]:
        return np.array(self.counts, dtype, copy=copy)

    def __repr__(self) -> str:
        return text_table(*layout(self))

    def _repr_html_(self) -> str:
        title, (heading, *rows) = layout(self)
        return html_report(title, rows, heading)


def same_order(first: Any, second: Any) -> None:
    """Refuse to match by position when the labels say otherwise."""
    problem = ""
    if hasattr(first, "equals") and hasattr(second, "equals"):
        problem = "" if first.equals(second) else "the pandas indexes differ"
    elif len(first) and len(second):
        places = {label: place for place, label in enumerate(first)}
        for label, place in {key: i for i, key in enumerate(second)}.items():
            if places.get(label, place) != place:
                problem = f"the label {label!r} stands in different places"
    if problem:
        raise ValueError(
            f"{problem}, so it is unclear which values go together; match "
            "them by label, with align() or reindex(), or by position with "
            "to_numpy()"
        )


def shared_index(*columns: object) -> Any:
    """Return the row labels that pandas columns share, or () if none."""
    found: list[Any] = [getattr(column, "index", None) for column in columns]
    indexes = [each for each in found if hasattr(each, "equals")]
    for index in indexes[1:]:
        same_order(indexes[0], index)
    if indexes and (indexes[0].name or indexes[0].dtype.kind != "i"):
        return indexes[0]
    return ()


MOST_SHOWN = 20


def layout(table: Table) -> tuple[str, list[list[str]]]:
    """Return a table's title, and its heading and rows as text."""
    shape = table.counts.shape
    title = f"{' × '.join(map(str, shape))} table"
    if table.row_name or table.column_name:
        names = table.row_name or "rows", table.column_name or "columns"
        title += f" of {names[0]} by {names[1]}"
    if table.dropped:
        title += f", {table.dropped} dropped as missing"
    corner = table.counts.reshape(-1, shape[-1])[:MOST_SHOWN, :MOST_SHOWN]
    if corner.size < table.counts.size:
        title += f" (at most {MOST_SHOWN} rows and columns shown)"
    lines = [["", *line_names(table.column_labels, "column", corner.shape[1])]]
    for number, counts in enumerate(corner):
        layer, row = divmod(number, shape[-2])
        lead = f"{table.stratum(layer)}, " if len(shape) > 2 else ""
        name = phrase("", table.row_labels, "row", row)
        lines.append([lead + name, *map(str, counts)])
    return title, lines
