"""Lining samples up.

Each sample is read by itself, with its gaps, its scale and its labels. This
appendix then puts the samples on one scale, and matches their pairs and the
rows of a batch.

Generated from book/interface/lining_up.md: edit it there.
"""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from exactstats.interface.columns import (
    check_missing,
    dense,
    headings,
    is_sparse,
    read_column,
    sole_column,
    split_row_labels,
)
from exactstats.interface.numbers import (
    DAY,
    Scale,
    as_numbers,
    in_common,
    measurements,
)
from exactstats.interface.options import as_axis
from exactstats.interface.samples import Samples, empty
from exactstats.support.table import same_order


class Sample(NamedTuple):
    """One argument of a test, as numbers."""

    argument: str
    values: Any  # an array, or a sparse matrix
    gaps: Any  # in the same shape
    scale: Scale = Scale()
    name: str = ""  # of the column, if it has one
    axes: tuple[Any, ...] = ()  # an index and labels for each
    is_boolean: bool = False


def labelled_axes(data: Any) -> tuple[Any, tuple[Any, ...]]:
    """Return the data without a column of labels, and each axis's labels."""
    index = getattr(data, "index", ())
    index = index if hasattr(index, "equals") else ()
    if not hasattr(data, "columns"):
        return data, ((index, ()),)
    body, rows = split_row_labels(data, only_text=True)
    names = headings(body)
    return body, ((index, rows), (names or range(body.shape[1]), names))


def read_sample(data: Any, argument: str, nan_policy: object) -> Sample:
    """Read one sample. It is copied, and never changed."""
    if is_sparse(data) and data.ndim == 2 and min(data.shape) > 1:
        matrix = sys.modules["scipy.sparse"].csr_array(data, copy=True)
        matrix.sum_duplicates()
        matrix.data = as_numbers(matrix.data, argument)
        gaps = matrix != matrix
        check_missing(gaps.nnz, argument, nan_policy)
        return Sample(argument, matrix, gaps)
    body, axes = labelled_axes(sole_column(data))
    column = read_column(body, argument)
    title = f"{argument} ({column.name})" if column.name else argument
    if not column.missing.ndim:
        raise ValueError(f"{title} must be a sequence, not a single value")
    check_missing(column.missing.size - column.present.size, title, nan_policy)
    if not column.present.size:
        raise empty(title)
    numbers, scale = measurements(column, title)
    values, gaps = column.laid_out(numbers), column.missing
    is_boolean = isinstance(column.present[0], bool | np.bool_)
    return Sample(argument, values, gaps, scale, column.name, axes, is_boolean)


def on_one_scale(parts: Sequence[Sample]) -> list[Sample]:
    """Give the values of all the samples one type and one unit."""
    first, scale = parts[0].argument, parts[0].scale
    for part in parts:
        if part.scale != scale:
            raise ValueError(
                f"{first} holds {scale.kind} but {part.argument} holds "
                f"{part.scale.kind}; put both on one scale, or if one of them "
                "names the groups, pass es.groups(values, by)"
            )
    arrays = in_common([part.values for part in parts])
    if scale.unit == "seconds" and not any(np.any(a % DAY) for a in arrays):
        arrays = [(times // DAY).astype(np.int64) for times in arrays]
        scale = Scale(scale.kind, "days")
    return [p._replace(values=a, scale=scale) for p, a in zip(parts, arrays)]


def settled_axis(parts: Sequence[Sample], axis: int | None) -> int:
    """Check the axis of the observations, or take the last if that is safe."""
    if axis is not None:
        as_axis(axis, max((part.values.shape for part in parts), key=len))
        return int(axis)
    across = [part.axes[1] for part in parts if len(part.axes) > 1]
    names = Counter(name for _, labels in across for name in labels)
    if shared := [name for name, count in names.items() if count > 1]:
        raise ValueError(
            f"the frames share the column {shared[0]!r}; pass axis=0 if each "
            "row is a subject and each column is to be tested, or axis=1 if "
            "each row is to be tested"
        )
    return -1


def observations_last(array: Any, axis: int) -> Any:
    """Move the axis of the observations to the end."""
    if array.ndim == 1 or as_axis(axis, array.shape) == array.ndim - 1:
        return array
    if is_sparse(array):
        return array.T.tocsr()
    return np.moveaxis(array, axis, -1)


def with_same_rows(arrays: Sequence[Any], axis: int) -> tuple[Any, ...]:
    """Give the arrays the same rows, with the observations last."""
    turned = [observations_last(array, axis) for array in arrays]
    shapes = [array.shape[:-1] for array in turned]
    try:
        rows = np.broadcast_shapes(*shapes)
    except ValueError:
        raise ValueError(
            f"with axis={axis}, the samples make batches of shapes "
            f"{' and '.join(map(str, shapes))}; axis must point along the "
            "observations, and the other axes must match"
        ) from None
    return tuple(
        a if shape == rows else np.broadcast_to(dense(a), (*rows, a.shape[-1]))
        for a, shape in zip(turned, shapes)
    )


def batch_labels(parts: Sequence[Sample], axis: int, paired: bool) -> Any:
    """Check the labels of all that is matched; return those of the rows."""
    step = -1 if axis in (0, -2) else 1
    axes = [part.axes[::step] for part in parts]
    rows = [each[0] for each in axes if len(each) > 1]
    subjects = [each[-1] for each in axes if each and paired]
    for matched in rows, subjects:
        for index, labels in matched[1:]:
            same_order(matched[0][0], index)
            same_order(matched[0][1], labels)
    return next((tuple(labels) for _, labels in rows if len(labels)), ())


def paired_up(samples: Samples) -> Samples:
    """Mark the samples as paired, and let them share their gaps."""
    if len(set(samples.sizes)) > 1:
        sizes = map("{} has {} values".format, samples.names, samples.sizes)
        found = " and ".join(sizes)
        raise ValueError(f"{found}, but pairs must have the same length")
    gaps = samples.gaps
    if gaps:  # the sum of booleans is their "or", also for sparse matrices
        gaps = (sum(gaps[1:], gaps[0]),) * len(gaps)
    return replace(samples, gaps=gaps, paired=True)


def lined_up(parts: Sequence[Sample], axis: Any, paired: bool) -> Samples:
    """Make the record of the samples, with any gaps still open."""
    along = settled_axis(parts, axis)
    names = tuple(part.name or part.argument for part in parts)
    if len(set(names)) < len(names):
        names = tuple(part.argument for part in parts)
    values, masks = [p.values for p in parts], [p.gaps for p in parts]
    if axis is None and all(a.shape[1:] in ((), (1,)) for a in values):
        values, masks = list(map(np.ravel, values)), list(map(np.ravel, masks))
    samples = Samples(with_same_rows(values, along), names, 0, parts[0].scale)
    if any(mask.sum() for mask in masks):
        samples.gaps = with_same_rows(masks, along)
    samples = paired_up(samples) if paired else samples
    labels = batch_labels(parts, along, paired)
    samples.labels = labels if (len(labels),) == samples.shape else ()
    return samples
