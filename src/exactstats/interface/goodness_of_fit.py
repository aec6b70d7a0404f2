"""The function `goodness_of_fit`.

[The chapter on Pearson's approximation](../tables/chi_square.ipynb) defines
the exact test of whether counts fit given probabilities, and [a later
one](../computing/multinomial.ipynb) makes it fast. This appendix reads the
counts and the probabilities, deals with the special cases, and reports the
result.

Generated from book/interface/goodness_of_fit.md: edit it there.
"""

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import partial
from typing import Any, overload

import numpy as np

from exactstats.computing.binomial import Binomial
from exactstats.computing.distributions import Counted
from exactstats.computing.large_tables import STATISTIC_LABEL
from exactstats.computing.multinomial import (
    MultinomialDistribution,
    PearsonApproximation,
    pearson_of,
)
from exactstats.computing.significance import Procedure, significance
from exactstats.interface.batches import Arrays, Batch, result_or_batch
from exactstats.interface.chi_square import (
    describe_statistic,
    small_counts_caution,
)
from exactstats.interface.options import (
    ChiSquareMethod,
    Seed,
    as_axis,
    as_procedure,
    as_rule,
)
from exactstats.interface.results import Axis, Result
from exactstats.interface.tables import read_counts
from exactstats.support.basics import Floats, Integers, TooLargeError, as_typed
from exactstats.support.reports import format_number, listed
from exactstats.support.table import label_text, line_names, shared_index
from exactstats.tables.enumeration import Line


def as_weights(probabilities: Any, size: int) -> Line:
    """Turn the probabilities of `size` categories into whole numbers."""
    if probabilities is None:
        return (1,) * size
    is_list = isinstance(probabilities, list | tuple)
    given = np.asarray(probabilities, dtype=object if is_list else None)
    if given.shape != (size,):
        raise ValueError(
            f"give one probability for each of the {size} categories, not "
            f"{given.size} in the shape {given.shape}"
        )
    exact = [as_typed("each probability", value) for value in given]
    if min(exact) < 0 or not any(exact):
        raise ValueError(
            "no probability may be negative, and one must be positive"
        )
    if min(filter(None, exact)) * 10**200 < max(exact):
        raise TooLargeError(
            "the probabilities differ by a factor past the limit of 10**200; "
            "merge the rarest category with another"
        )
    scale = math.lcm(*(value.denominator for value in exact))
    weights = [int(value * scale) for value in exact]
    common = math.gcd(*weights)
    return tuple(weight // common for weight in weights)


Labels = tuple[Any, ...]


def labels_and_values(data: Any) -> tuple[dict[int, Labels], Any]:
    """Return the labels of each axis, which may be none, and the values."""
    if isinstance(data, Mapping):
        return {0: tuple(data)}, list(data.values())
    columns = tuple(getattr(data, "columns", ()))
    return {0: tuple(shared_index(data)), 1: columns}, data


def counts_by_category(
    data: object, axis: int | None
) -> tuple[Arrays, Labels]:
    """Return the counts, with the categories last, and their labels."""
    labels, values = labels_and_values(data)
    counts = read_counts(values, "counts")
    if counts.ndim == 0 or counts.size == 0:
        raise ValueError("counts must have one number for each category")
    if axis is None and counts.size != max(counts.shape):
        raise ValueError(
            f"counts has shape {counts.shape}; to test each row, pass axis=1, "
            "and to test a table for association, use fisher_exact"
        )
    if axis is None:
        longest = int(np.argmax(counts.shape))
        return Arrays([counts.ravel()], ()), labels.get(longest, ())
    axis = as_axis(axis, counts.shape)
    rows, names = np.moveaxis(counts, axis, -1), labels.get(1 - axis, ())
    return Arrays([rows], rows.shape[:-1], names), labels.get(axis, ())


def in_order_of(counts: Integers, labels: Labels, named: Labels) -> Integers:
    """Put labelled counts in the order of the named probabilities."""
    if any(len(set(each)) < len(each) for each in (labels, named)):
        raise ValueError("a category's label is repeated; give each once")
    if not (labels and named):
        return counts
    place = {label: j for j, label in enumerate(named)}
    if unknown := [label for label in labels if label not in place]:
        raise ValueError(
            f"the category {label_text(unknown[0])!r} has a count but no "
            "probability; give one for every category"
        )
    ordered = np.zeros((*counts.shape[:-1], len(named)), dtype=np.int64)
    ordered[..., [place[label] for label in labels]] = counts
    return ordered


MOST_CATEGORIES = 12


class GoodnessOfFitResult(Result):
    """The result of `goodness_of_fit`. Its `statistic` is Pearson's X².

    Attributes
    ----------
    labels : tuple
        The names of the categories; empty if they have none.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.goodness_of_fit([3, 0, 1], [1, 2, 1])
    >>> result.expected.tolist(), result.fraction
    ([1.0, 2.0, 1.0], Fraction(5, 128))
    """

    labels: Labels
    _counts: Line
    _weights: Line

    title = "Goodness-of-fit test"
    _columns = "total", "degrees_of_freedom"

    @property
    def counts(self) -> Integers:
        """The observed count of each category."""
        return np.array(self._counts, dtype=np.int64)

    @property
    def total(self) -> int:
        """The number of subjects."""
        return sum(self._counts)

    @property
    def expected(self) -> Floats:
        """The expected count of each category."""
        total, whole = self.total, sum(self._weights)
        return np.array([total * w / whole for w in self._weights])

    @property
    def degrees_of_freedom(self) -> int:
        """One less than the number of categories that can occur."""
        return sum(map(bool, self._weights)) - 1

    def _facts(self) -> dict[str, str]:
        size = len(self._counts)
        observed = f"spread over {size:,} categories"
        if size <= MOST_CATEGORIES:
            names = line_names(self.labels, "category", size)
            observed = listed(
                f"{n:,} for {name} (expected {format_number(mean)})"
                for n, name, mean in zip(self._counts, names, self.expected)
            )
        statistic = describe_statistic(self.statistic, self.degrees_of_freedom)
        return {"statistic": statistic, "observed": observed}

    def _finding(self) -> str:
        words = "The counts, {:,} in all, were {observed}, giving {statistic}"
        return words.format(self.total, **self._facts())

    def _caution(self) -> str:
        if self.statistic == math.inf:
            return "A count in a category of probability 0 refutes the model."
        if self.method == "chi-square":
            return small_counts_caution(self.expected, 'method="auto"')
        return ""

    def _axis(self) -> Axis:
        null = self._test.null
        if isinstance(null, PearsonApproximation):
            return Axis("X²", 2, self.statistic - 2 * null.observed)
        if isinstance(null, Binomial):
            return Axis("count in the first possible category")
        if isinstance(null, Impossible):
            return Axis("1 if a category of probability 0 occurs")
        return Axis(STATISTIC_LABEL)


class Impossible(Counted):
    """The indicator of an event that has probability 0."""

    upper_tail_only = True

    def __init__(self) -> None:
        super().__init__({0: 1, 1: 0})


def fit_row(
    weights: Line, labels: Labels, data: Arrays, how: Procedure
) -> GoodnessOfFitResult:
    """Test one row of counts."""
    counts = tuple(data.arrays[0].tolist())
    if sum(counts) > 10**15:
        raise TooLargeError(
            "the total count is past the limit of 10**15; test a random part"
        )
    possible = [(x, w) for x, w in zip(counts, weights) if w]
    statistic = pearson_of(counts, weights)
    if sum(x for x, _ in possible) < sum(counts):
        statistic = math.inf
        test = significance(Impossible(), 1, Procedure(how.rule))
    elif len(possible) == 2 and how.method.exact:
        count, weight = possible[0]
        binomial = Binomial(sum(counts), Fraction(weight, sum(weights)))
        test = significance(binomial, count, how)
    else:
        null = MultinomialDistribution(counts, weights)
        test = significance(null, null.observed, how)
    return GoodnessOfFitResult(statistic, test, labels, counts, weights)


@overload
def goodness_of_fit(
    counts: object,
    probabilities: object = ...,
    *,
    axis: None = ...,
    **options: Any,
) -> GoodnessOfFitResult: ...
@overload
def goodness_of_fit(
    counts: object, probabilities: object = ..., *, axis: int, **options: Any
) -> Batch[GoodnessOfFitResult]: ...
def goodness_of_fit(  # type: ignore[misc]
    counts: object,
    probabilities: object = None,
    *,
    mid_p: bool = False,
    method: ChiSquareMethod = "auto",
    rng: Seed = None,
    axis: int | None = None,
) -> GoodnessOfFitResult | Batch[GoodnessOfFitResult]:
    """Test whether counts in categories fit given probabilities.

    The p-value is the probability of the multinomial outcomes that are no
    likelier than the observed one. The probabilities must be fixed in
    advance, not estimated from these counts.

    Parameters
    ----------
    counts : list, array, column or mapping
        The number of subjects in each category, including the empty ones.
    probabilities : list, array, column or mapping, optional
        One for each category, on any scale, read as the decimals typed. They
        are equal by default. If both arguments have labels, they are matched
        by label. A count in a category of probability 0 gives p = 0.
    axis : int, optional
        For many samples in one array, the axis that holds the categories.
    mid_p, method, rng
        The shared options; see `Result`.

    Returns
    -------
    GoodnessOfFitResult or Batch

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.goodness_of_fit([315, 108, 101, 32], [9, 3, 3, 1])
    >>> result.method, round(result.pvalue, 4)
    ('exact', 0.9382)
    """
    data, labels = counts_by_category(counts, axis)
    given, probabilities = labels_and_values(probabilities)
    rows = in_order_of(data.arrays[0], labels, given[0])
    weights = as_weights(probabilities, rows.shape[-1])
    rule = as_rule("two-sided", "probability", mid_p)
    how = as_procedure(rule, method, rng, limit="chi-square")
    test = partial(fit_row, weights, given[0] or labels)
    return result_or_batch(data._replace(arrays=[rows]), test, how)
