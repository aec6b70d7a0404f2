"""Reading a table.

Some checks stand between a user's table and the mathematics. This appendix
finds which part of a frame holds the counts, whether the totals were left
in, and which column is the event.

Generated from book/interface/tables.md: edit it there.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import chain, compress
from math import prod
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from exactstats.interface.columns import (
    Column,
    as_narwhals,
    headings,
    plain_label,
    read_column,
    series_name,
    split_row_labels,
)
from exactstats.interface.numbers import as_numbers
from exactstats.support.basics import Integers
from exactstats.support.table import (
    Table,
    as_counts,
    label_text,
    not_a_count,
    same_order,
)
from exactstats.tables.hypergeometric import Cells


class FrameLike(Protocol):
    """A pandas or polars frame."""

    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def columns(self) -> Any: ...


CountLike = float | Fraction | Decimal | np.number[Any]
TableLike = (
    Table
    | FrameLike
    | Sequence[Sequence[CountLike]]
    | np.ndarray[tuple[int, int], Any]
)
StackLike = (
    Sequence[TableLike]
    | Sequence[Sequence[TableLike]]
    | Mapping[Any, TableLike]
    | NDArray[Any]
)


def entries_of(column: Column, name: str) -> NDArray[Any]:
    """Return a column's numbers in their shape, if none is missing."""
    if column.present.size < column.missing.size:
        raise not_a_count(np.nan, name)
    try:
        if column.levels is not None:
            raise ValueError(f"{name} must hold numbers, but has categories")
        values = as_numbers(column.present, name)
    except ValueError as error:
        hint = "to count raw observations, use crosstab"
        raise ValueError(f"{error}; {hint}") from None
    return values.reshape(column.missing.shape)


def read_counts(data: object, name: str) -> Integers:
    """Return checked counts of any shape, from any container."""
    return as_counts(entries_of(read_column(data, name), name), name)


def plain_table(data: object) -> Table:
    """Read a table, or a stack, that has no labels."""
    column = read_column(data, "the table")
    if column.missing.ndim < 2:
        raise ValueError(
            "the table must have rows and columns of counts, but this is one "
            "column; to test two columns of raw observations, count them "
            "first, as in es.fisher_exact(es.crosstab(df.arm, df.death)); "
            "for events and totals, use es.Table.from_events; for one row of "
            "counts, use es.goodness_of_fit"
        )
    return Table(entries_of(column, "the table"))


def plain_cells(table: object) -> Cells | None:
    """Return the cells of a plain and valid 2×2 table, or else None."""
    if type(table) is np.ndarray and table.shape == (2, 2):
        table = table.tolist() if table.dtype.kind in "iu" else None
    match table:
        case [[a, b], [c, d]] if (
            type(a) is type(b) is type(c) is type(d) is int
        ):
            if (a | b | c | d) >= 0 and a + b + c + d < 2**63:
                return a, b, c, d
    return None


def plain_counts(table: object) -> NDArray[Any] | None:
    """Return an array or a list of rows of plain integers, or else None."""
    if type(table) is list and set(map(type, table)) == {list}:
        kinds = set(map(type, chain.from_iterable(table)))
        if kinds == {int} and len(set(map(len, table))) == 1:
            table = np.array(table)  # integers that do not fit change the type
    if type(table) is np.ndarray and table.dtype.kind == "i":
        return table if table.ndim > 1 else None
    return None


def cells_of(table: Table) -> Cells:
    """Return the cells of a 2×2 table as Python integers."""
    (a, b), (c, d) = table.counts.tolist()
    return a, b, c, d


def not_a_table(columns: Sequence[object]) -> ValueError:
    """Make the error for a frame that has more than one reading."""
    a, b, *rest = [f"df[{name!r}]" for name in columns] + ["…"] * 2
    weights = rest[-3] if len(rest) > 2 else "…"
    return ValueError(
        "the frame's rows have no distinct labels, or may be records, so its "
        "columns may hold labels or counts. If rows are subjects, use "
        f"crosstab: es.crosstab({a}, {b}). If they are combinations with a "
        f"count, use es.crosstab({a}, {b}, weights={weights}). If a column "
        "labels the rows, make it a named index, or make it text and put it "
        "first. If every entry is a count, pass to_numpy()"
    )


FEWEST_RECORDS = 6


def frame_table(frame: object) -> Table:
    """Read a frame, with whatever labels it has."""
    body, index = split_row_labels(frame)
    rows, columns = tuple(map(plain_label, index)), headings(body)
    unlabelled = columns and not rows and body.shape != (2, 2)
    grouped = len(columns) == 1 and rows and isinstance(rows[0], tuple)
    if unlabelled or grouped or len(set(rows)) < len(rows):
        raise not_a_table(as_narwhals(frame).columns)
    counts, outcome = read_counts(body, "the table"), series_name(body.columns)
    long = len(rows) >= FEWEST_RECORDS and len(columns) == 2 and not outcome
    if long and counts.max() == 1:
        raise not_a_table(columns)
    return Table(counts, rows, columns, series_name(index), outcome)


LEAST_TELLING_PRODUCT = 200
SIZE_WORDS = {"n", "count", "len", "size", "total", "totals"}
SUM_WORDS = {"all", "sum", "overall"}


def is_telling(counts: Integers) -> bool:
    """Say whether a last row that sums the rest is beyond coincidence."""
    across = counts[:, :-1].sum(axis=1)
    both_ways = counts.shape[1] > 2 and all(counts[:, -1] == across)
    product = prod(total + 1 for total in counts[-1, :100].tolist())
    return both_ways or product >= LEAST_TELLING_PRODUCT


def total_line(counts: Integers, labels: Sequence[object]) -> int | None:
    """Return the place of a row that includes the others, if there is one."""
    rest = counts.sum(axis=0) - counts
    is_large = np.all(counts >= rest, axis=1) & rest.any(axis=1)
    texts = [label_text(label).lower() for label in labels]
    for place, text in compress(enumerate(texts), is_large):
        is_sum = len(counts) > 2 and np.all(counts[place] == rest[place])
        is_last = place == len(counts) - 1
        if is_sum and (text in SUM_WORDS or (is_last and is_telling(counts))):
            return place
        if text in SIZE_WORDS and max(map(len, texts)) > 1:
            return place
    return None


def unless_totals(table: Table) -> Table:
    """Return a labelled table, unless it includes its own margins."""
    sides = table.row_labels, table.column_labels
    for counts, labels in zip((table.counts, table.counts.T), sides):
        if (place := total_line(counts, labels)) is not None:
            raise ValueError(
                "the table seems to include its own totals, labelled "
                f"{labels[place]!r}; give only the inner counts (in pandas, "
                "margins=False), or use es.Table.from_events(events, totals) "
                "or es.crosstab(rows, columns, weights=counts); "
                "if that is a real category, pass to_numpy()"
            )
    return table


def stacked_table(tables: Sequence[object], strata: Sequence[Any]) -> Table:
    """Stack tables, if their rows and columns are in one order."""
    first, *others = parts = list(map(read_table, tables))
    for part in others:
        same_order(first.row_labels, part.row_labels)
        same_order(first.column_labels, part.column_labels)
    if len({part.counts.shape for part in parts}) > 1:
        raise ValueError(
            "the stack is ragged: its tables must all have one shape; "
            "es.crosstab(rows, columns, strata=) keeps every level in each"
        )
    shared = {
        name: getattr(first, name)
        for name in ("row_labels", "column_labels", "row_name", "column_name")
        if all(getattr(p, name) == getattr(first, name) for p in others)
    }
    return Table(
        np.stack([part.counts for part in parts]),
        dropped=sum(part.dropped for part in parts),
        stratum_labels=tuple(strata),
        **shared,
    )


def check_lines(lines: Iterable[Any]) -> None:
    """Refuse pandas columns of counts whose labels are in different orders."""
    indexes = (getattr(line, "index", ()) for line in lines)
    labels = [tuple(index) for index in indexes if hasattr(index, "equals")]
    for other in labels[1:]:
        same_order(labels[0], other)


def read_mapping(data: Mapping[Any, Any]) -> Table:
    """Read a dictionary of tables, or of the columns of one table."""
    parts = list(data.values())
    shape = np.array(parts[0], object).shape
    if len(shape) > 1:
        return stacked_table(parts, list(data))
    if (len(parts), *shape) != (2, 2):
        raise ValueError(
            "a dictionary is a table only if it holds two lists of two "
            "counts; make it a frame, or a list of rows"
        )
    check_lines(parts)
    counts = read_counts(parts, "the table").T
    return unless_totals(Table(counts, (), tuple(data)))


def read_table(data: Any) -> Table:
    """Check a table, or a stack of tables, and keep its labels."""
    if isinstance(data, Table):
        return data
    if (counts := plain_counts(data)) is not None:
        return Table(counts)
    if isinstance(data, Mapping) and data:
        return read_mapping(data)
    first = data[0] if isinstance(data, list | tuple) and data else None
    if isinstance(first, Table) or hasattr(first, "columns"):
        return stacked_table(data, ())
    if hasattr(as_narwhals(data), "columns"):
        return unless_totals(frame_table(data))
    check_lines(data if isinstance(data, list | tuple) else ())
    return plain_table(data)


YES, NO = {"true", "yes", "1", "y", "t"}, {"false", "no", "0", "n", "f"}


def truth(label: object) -> bool | None:
    """Read a label as yes or no, or return None if it is neither."""
    text = label_text(label).strip().lower().removesuffix(".0")
    return text in YES if text in YES | NO else None


def find_line(
    option: str, wanted: object, labels: Sequence[object], size: int
) -> int:
    """Return the position of the row or column that an option names."""
    if not labels:
        position = wanted.item() if isinstance(wanted, np.integer) else wanted
        if type(position) is int and -size <= position < size:
            return position % size
        raise ValueError(
            f"the table has no labels, so {option} must be a position from 0 "
            f"to {size - 1}, not {wanted!r}"
        )
    texts = list(map(label_text, labels))
    text = label_text(plain_label(wanted))
    if text in texts:
        return texts.index(text)
    matches = [each.casefold() == text.casefold() for each in texts]
    truths = list(map(truth, labels))
    if None not in truths:
        matches = [each == truth(wanted) for each in truths]
    if matches.count(True) == 1:
        return matches.index(True)
    given = repr(wanted) if np.isscalar(wanted) else type(wanted).__name__
    raise ValueError(
        f"{option} must be one of the labels {', '.join(texts[:20])}; "
        f"it is {given}"
    )


def moved(table: Table, axis: int, old: int, new: int) -> Table:
    """Move one row (axis -2) or column (axis -1) to a new position."""
    order = list(range(table.counts.shape[axis]))
    order.insert(new, order.pop(old))
    name = "column_labels" if axis == -1 else "row_labels"
    labels = getattr(table, name)
    changes: Any = {name: labels and [labels[place] for place in order]}
    return replace(table, counts=table.counts.take(order, axis), **changes)


def with_both_outcomes(table: Table) -> Table:
    """Add the empty column that a yes-or-no outcome is lacking."""
    labels = table.column_labels
    if len(labels) != 1 or truth(labels[0]) is None:
        return table
    counts = np.concatenate([table.counts, 0 * table.counts], axis=-1)
    both = labels[0], not truth(labels[0])
    return replace(table, counts=counts, column_labels=both)


def as_table(
    table: object,
    event: object = None,
    reference: object = None,
    *,
    needs_event: bool = False,
) -> Table:
    """Read a table or stack, with the event first and the reference last."""
    checked = read_table(table)
    if event is not None or needs_event:
        checked = with_both_outcomes(checked)
    rows, columns = checked.row_labels, checked.column_labels
    height, width = checked.counts.shape[-2:]
    if event is not None:
        place = find_line("event", event, columns, width)
        checked = replace(moved(checked, -1, place, 0), _event_chosen=True)
    elif needs_event and begins_with_no(checked):
        raise ValueError(
            f"the first column is {checked.column(0)}, and the answer depends "
            f"on which outcome is the event; pass event={columns[1]!r}, or "
            f"event={columns[0]!r} if that is the one you mean"
        )
    if reference is not None:
        place = find_line("reference", reference, rows, height)
        checked = moved(checked, -2, place, height - 1)
    return checked


def begins_with_no(table: Table) -> bool:
    """Say whether the first of two outcomes is a no that nobody chose."""
    labels = table.column_labels
    unsettled = len(labels) == 2 and not table._event_chosen
    return unsettled and truth(labels[0]) is False


def spoken(table: Table) -> Table:
    """Put the outcome labelled yes first, or return the very same table."""
    if begins_with_no(table) and truth(table.column_labels[1]):
        return moved(table, -1, 1, 0)
    return table
