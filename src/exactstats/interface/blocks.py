"""Many rows of samples at once.

A batch of thousands of rank tests is far quicker with arrays than row by
row. This appendix feeds a test's function for matrices with the rows of a
batch, a few megabytes at a time.

Generated from book/interface/blocks.md: edit it there.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from exactstats.computing.budget import with_progress
from exactstats.computing.significance import Procedure
from exactstats.interface.batches import (
    P_COLUMNS,
    Columns,
    ShortCuts,
    columns_of,
    shared_rows,
)
from exactstats.interface.results import Result
from exactstats.interface.samples import Samples
from exactstats.support.basics import Integers, Numbers


def without_gaps(block: Samples) -> Iterator[tuple[Integers, Any, Any]]:
    """Yield sets of rows that have equal lengths, with their two samples."""
    x, y = block.records
    if block.gaps is None:
        yield np.arange(len(x)), x, y
        return
    in_x, in_y = ~block.gaps[0], ~block.gaps[1]
    kinds = in_x.sum(1, np.int64) * (y.shape[1] + 1) + in_y.sum(1)
    for kind in np.unique(kinds):
        rows = np.flatnonzero(kinds == kind)
        kept_x, kept_y = x[rows][in_x[rows]], y[rows][in_y[rows]]
        shape = len(rows), -1
        yield rows, kept_x.reshape(shape), kept_y.reshape(shape)


@dataclass(frozen=True)
class ByBlocks:
    """The short cut of a test that has a function for matrices."""

    test: Callable[[Procedure, Numbers, Numbers], Columns]

    def __call__(self, samples: Samples, how: Procedure) -> ShortCuts:
        if samples.weights:  # weighted rows are short, and go singly
            return ShortCuts()
        together = partial(self.columns, samples, how)
        return ShortCuts(None, together, dict(zip("xy", samples.names)))

    def columns(
        self, samples: Samples, how: Procedure, places: Integers
    ) -> Columns:
        """Test the rows at these places, and return their columns in order."""
        parts, positions, done, (m, n) = [], [], 0, samples.sizes
        for block in samples.blocks(places):
            for rows, x, y in without_gaps(block):
                dropped = m - x.shape[1]
                dropped += 0 if samples.paired else n - y.shape[1]
                parts.append({"dropped": dropped, **self.test(how, x, y)})
                positions.append(done + rows)
            done += len(block.records[0])
        order = np.concatenate(positions).argsort(kind="stable")

        def column(name: str) -> Numbers:
            pieces = zip((part[name] for part in parts), map(len, positions))
            return np.concatenate([np.broadcast_to(*p) for p in pieces])[order]

        return {name: column(name) for name in parts[0]}


def row_by_row(
    x: Numbers,
    y: Numbers,
    test: Callable[[Samples], Result],
    keys: Integers,
    names: Sequence[str],
) -> dict[str, Numbers]:
    """Test one row for each key, and every row whose key is negative."""
    firsts, serving = shared_rows(keys)
    rows = (Samples((x[i], y[i])) for i in with_progress(firsts, len(firsts)))
    found = columns_of(map(test, rows), ("statistic", *P_COLUMNS, *names))
    return {name: column[serving] for name, column in found.items()}
