"""Splitting long data into groups.

Most data are **long**: they have one row for each observation, with its
value in one column and its group in another. The function `groups` splits
them into named samples, and its result can stand for all the samples of any
test. It also carries the design of the study, so that a test that would
ignore the pairs or the strata can refuse.

Generated from book/interface/groups.md: edit it there.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from exactstats.interface.columns import dense
from exactstats.interface.crosstab import Categories, read_records
from exactstats.interface.lining_up import (
    lined_up,
    on_one_scale,
    paired_up,
    read_sample,
)
from exactstats.interface.options import NanPolicy
from exactstats.interface.samples import Samples, empty
from exactstats.interface.tables import find_line, truth
from exactstats.support.basics import Booleans, Integers
from exactstats.support.reports import Reported
from exactstats.support.table import label_text, shared_index

MOST_LISTED = 20


@dataclass(frozen=True, repr=False, eq=False)
class Groups(Reported):
    """Named samples, as `groups` returns them. Any test on samples takes this.

    ``groups["treated"]`` is an array of one group's values, with categories
    and times as the numbers that the tests rank. ``groups[["b", "a"]]`` keeps
    only those groups, in that order.

    Attributes
    ----------
    names : tuple
        The label of each group. A two-sample test takes the first as `x`.
    dropped : int
        How many subjects were left out because something was missing.

    Examples
    --------
    >>> import exactstats as es
    >>> doses = es.groups([3, 5, 4, 9], by=["low", "high", "low", "none"])
    >>> doses.names, doses["low"].tolist()
    (('high', 'low', 'none'), [3, 4])
    >>> doses[["none", "low"]].sizes
    (1, 2)
    """

    names: tuple[Any, ...]
    dropped: int
    _samples: Samples
    _by: str
    _strata: dict[Any, Samples]

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of subjects in each group."""
        return self._samples.sizes

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Any]:
        return (self[name] for name in self.names)

    def __contains__(self, label: object) -> bool:
        return label in self.names

    def __getitem__(self, label: object) -> Any:
        if isinstance(label, list):
            return choose_groups(self, label)
        one = self._samples.chosen([self._number(label)])
        values = dense(one.values[0]).copy()
        gaps = one.gaps and dense(replace(one, records=one.gaps).values[0])
        return values if gaps is None else np.ma.array(values, mask=gaps)

    def _number(self, label: object) -> int:
        return find_line("the group", label, self.names, len(self))

    def _report(self) -> tuple[str, dict[str, str]]:
        whole = self._samples
        what = f"{whole.shape[0]:,} outcomes" if whole.shape else whole.outcome
        title = f"{len(self):,} groups of {what or 'values'}"
        title += f" by {self._by}" * bool(self._by)
        title += ", matched by subject" * whole.paired
        title += f", in {len(self._strata):,} strata" * bool(self._strata)
        title += f", {self.dropped:,} dropped as missing" * bool(self.dropped)
        return title, {
            name: f"n = {whole.sizes[i]:,}"
            if whole.shape
            else whole.describe(i).removeprefix(name)[2:-1]
            for i, name in enumerate(whole.names[:MOST_LISTED])
        }


def choose_groups(data: Groups, labels: list[object]) -> Groups:
    """Keep the groups with these labels, in this order."""
    numbers = list(map(data._number, labels))
    if len(set(numbers)) < max(len(numbers), 2):
        raise ValueError("choose at least two groups, each only once")
    names = tuple(data.names[number] for number in numbers)
    parts = {key: part.chosen(numbers) for key, part in data._strata.items()}
    strata = {key: part for key, part in parts.items() if any(part.sizes)}
    samples = data._samples.chosen(numbers)
    return Groups(names, data.dropped, samples, data._by, strata)


def samples_of(data: Groups, paired: bool, only_two: bool) -> Samples:
    """Return the samples, if the design is the one that the test assumes."""
    if data._strata:
        raise ValueError(
            "these groups have strata, which this test would ignore; use "
            "van_elteren, or leave strata= out to pool them"
        )
    if data._samples.paired and not paired:
        raise ValueError(
            "these groups are matched by subject, and this test is for "
            "independent samples; use signed_rank, sign_test or friedman, or "
            "permutation_test with paired=True"
        )
    if paired and not data._samples.paired:
        raise ValueError(
            "this test needs to know which values belong together; pass "
            "es.groups(values, by, subjects=), or for independent samples use "
            "rank_sum or kruskal_wallis"
        )
    if only_two and len(data) > 2:
        raise ValueError(
            f"this test compares two groups, but there are {len(data):,}; "
            f"choose two, as in groups[{list(data.names[:2])}], or use "
            f"{'friedman' if paired else 'kruskal_wallis'}"
        )
    return paired_up(data._samples) if paired else data._samples


def strata_of(data: Groups) -> dict[Any, Samples]:
    """Return the two samples of each stratum."""
    if not data._strata:
        raise ValueError(
            "this test needs strata; pass es.groups(values, by, strata=), or "
            "use rank_sum"
        )
    pooled = replace(data, _strata={})
    samples_of(pooled, paired=False, only_two=True)  # checks the rest
    label, first = next(iter(data._strata.items()))
    return data._strata | {label: replace(first, dropped=data.dropped)}


def split_by(places: Integers, by: Categories) -> list[Integers]:
    """Split places by their labels, keeping their order."""
    codes = by.codes[places]  # of a narrow type, which sorts quickly
    ends = np.bincount(codes, minlength=len(by.labels)).cumsum()
    return np.split(places[codes.argsort(kind="stable")], ends[:-1])


def split_groups(
    by: Categories, counted: Booleans, complete: Booleans
) -> dict[Any, Integers]:
    """Return the places of the records of each group that is in use."""
    places = split_by(np.flatnonzero(counted & complete), by)
    used = np.flatnonzero(np.bincount(by.codes[counted & (by.codes >= 0)]))
    found = {by.labels[number]: places[number] for number in used}
    if len(found) < 2:
        raise ValueError(f"by needs at least two groups, not {list(found)}")
    for label, own in found.items():
        if not len(own):
            raise empty(f"the group {label!r}")
    return found


def group_name(label: object, by: str) -> str:
    """Name a group for a sentence."""
    text = label_text(label)
    is_word = text[0].isalpha() and truth(label) is None
    return text if is_word else f"{by or 'group'} = {text}"


def taken(whole: Samples, places: Sequence[Integers]) -> Samples:
    """Take a sample from the values for each list of places."""
    changes: Any = {
        field: tuple(parts[0][..., own] for own in places)
        for field in ("records", "gaps", "weights")
        if (parts := getattr(whole, field))
    }
    return replace(whole, **changes)


def matched(
    places: dict[Any, Integers], subjects: Categories, nan_policy: object
) -> list[Integers]:
    """Keep the subjects that every group has, in one order."""
    codes, labels = subjects.codes, subjects.labels
    ordered = [at[codes[at].argsort()] for at in places.values()]
    for name, at in zip(places, ordered):
        if (twice := at[1:][np.diff(codes[at]) == 0]).size:
            raise ValueError(
                f"subject {labels[codes[twice[0]]]!r} has more than one value "
                f"in the group {name!r}; reduce them to one, such as their "
                "mean, or give each subject a label of its own"
            )
    seen = np.bincount(codes[np.concatenate(ordered)])
    incomplete = np.flatnonzero((seen > 0) & (seen < len(places)))
    if not np.any(seen == len(places)):
        raise ValueError(
            "no subject has a value in every group; if the groups are "
            "independent, leave subjects= out"
        )
    if incomplete.size and nan_policy == "raise":
        raise ValueError(
            f"subject {labels[incomplete[0]]!r} lacks a value in some group "
            f'({incomplete.size:,} in all); pass nan_policy="omit" to drop '
            "incomplete subjects"
        )
    return [at[seen[codes[at]] == len(places)] for at in ordered]


def read_values(values: object, length: int, nan_policy: object) -> Samples:
    """Read one outcome, or a column for each of many, as a single sample."""
    part = read_sample(values, "values", nan_policy)
    shape = part.values.shape
    if shape[0] != length or len(shape) > 2:
        raise ValueError(
            f"by has {length:,} labels, but values has shape {shape}; give a "
            "value or a row of outcomes for each, transposing if need be"
        )
    axis = None if shape[1:] == (1,) else 0
    whole = lined_up(on_one_scale([part]), axis, paired=False)
    return replace(whole, outcome=part.name)


def groups(
    values: object,
    by: object,
    *,
    weights: object = None,
    strata: object = None,
    subjects: object = None,
    nan_policy: NanPolicy = "raise",
) -> Groups:
    """Split long data into named samples, for any test on samples.

    Parameters
    ----------
    values : list, array, column or frame
        One value for each record. A frame or matrix, with a row for each
        record and a column for each outcome, makes a batch of tests.
    by : list, array or column
        Each record's group. Declared categories keep their order; other
        labels are sorted.
    weights : list, array or column, optional
        How many subjects each record stands for; by default, one.
    strata : list, array or column, optional
        Each record's stratum, for `van_elteren`.
    subjects : list, array or column, optional
        Each record's subject or block, for paired tests and `friedman`.
    nan_policy : {"raise", "omit"}
        Whether a missing value or an incomplete subject is an error, or is
        dropped.

    Returns
    -------
    Groups
        Pass it to a test in place of all the samples.

    Examples
    --------
    >>> import exactstats as es
    >>> arm = ["drug", "placebo", "drug", "placebo", "drug", "placebo"]
    >>> pain = es.groups([2, 6, 1, 7, 3, 5], by=arm)
    >>> pain
    2 groups of values
      drug     n = 3, median 2, quartiles 1.5 to 2.5
      placebo  n = 3, median 6, quartiles 5.5 to 6.5
    >>> es.rank_sum(pain).fraction
    Fraction(1, 10)
    """
    if subjects is not None and not (weights is None and strata is None):
        raise ValueError(
            "subjects cannot be combined with weights or strata: each subject "
            "is one person, and already a stratum; leave them out"
        )
    optional = {"strata": strata, "subjects": subjects}
    given = {"by": by} | {k: v for k, v in optional.items() if v is not None}
    shared_index(values, weights, *given.values())
    read, repeats, complete = read_records(given, weights, nan_policy)
    whole = read_values(values, len(complete), nan_policy)
    if whole.gaps and not whole.shape:
        complete, whole.gaps = complete & ~whole.gaps[0], None
    counts = np.ones(len(complete), np.int64) if repeats is None else repeats
    found = split_groups(read["by"], counts > 0, complete)
    places, dropped = list(found.values()), int(counts[~complete].sum())
    if subjects is not None:
        codes = read["subjects"].codes
        places = matched(found, read["subjects"], nan_policy)
        everyone = len(np.unique(codes[codes >= 0])) + np.sum(codes < 0)
        dropped = int(everyone) - len(places[0])
    whole.names = tuple(group_name(label, read["by"].name) for label in found)
    whole.paired = subjects is not None
    whole.weights = None if repeats is None else (repeats,)
    layers = {}
    if strata is not None:
        parts = zip(*(split_by(own, read["strata"]) for own in places))
        for label, part in zip(read["strata"].labels, parts):
            if any(map(len, part)):
                layers[label] = taken(whole, part)
    samples = replace(taken(whole, places), dropped=dropped)
    return Groups(tuple(found), dropped, samples, read["by"].name, layers)
