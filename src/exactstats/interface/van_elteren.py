"""The function for ranks within strata.

The public function van_elteren and its result. The course derives the test.
Here each stratum becomes an urn of whole scores, and the algorithms for a
sum of scores do the rest.

Generated from book/interface/van_elteren.md: edit it there.
"""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from exactstats.computing.confidence import sided_interval
from exactstats.computing.rank_intervals import share_limits
from exactstats.computing.significance import (
    EXACT,
    Procedure,
    Significance,
    significance,
)
from exactstats.computing.subset_sums import Urn
from exactstats.computing.tails import score_sum_null
from exactstats.core.null_distribution import Alternative
from exactstats.interface.effects import EffectResult
from exactstats.interface.groups import Groups
from exactstats.interface.options import (
    NanPolicy,
    NormalMethod,
    Seed,
    TailRule,
    score_procedure,
)
from exactstats.interface.reading_samples import SampleLike, as_strata
from exactstats.interface.results import Axis
from exactstats.interface.samples import Samples
from exactstats.ranks.statistic import doubled_midranks
from exactstats.support.basics import Integers, TooLargeError
from exactstats.support.interval import Interval
from exactstats.support.reports import counted, format_number

LONGEST_MULTIPLE = 2**256


def weighted_rank_test(
    tables: Sequence[Integers], how: Procedure
) -> tuple[Significance, Fraction]:
    """Test the strata's tie tables; return also the unit of the scores."""
    varied = [table for table in tables if table.shape[1] > 1] or tables[:1]
    multiple = math.lcm(*(int(table.sum()) + 1 for table in varied))
    if multiple > LONGEST_MULTIPLE:
        if how.method == EXACT:
            raise TooLargeError(
                "the strata have too many different sizes for an exact "
                'p-value; method="auto" approximates it, and says so'
            )
        inexact = how.method._replace(exact=False)
        multiple, how = LONGEST_MULTIPLE, how._replace(method=inexact)
    urns, observed = [], 0
    for table in varied:
        sizes = table.sum(axis=0)
        ranks = doubled_midranks(sizes).astype(object)
        scores = ranks * (multiple // (int(sizes.sum()) + 1))
        urns.append(Urn(scores, sizes, int(table[0].sum())))
        observed += int(scores @ table[0])
    test = significance(score_sum_null(urns), observed, how)
    return test, Fraction(1, 2 * multiple)


def weighted_effect(
    tables: Sequence[Integers], excess: Fraction
) -> tuple[float, float, float]:
    """From the excess over the mean, find the statistic, the effect and k."""
    sizes = [table.sum(axis=1).tolist() for table in tables]
    mean = Fraction(sum(m for m, _ in sizes), 2)
    weight = sum(Fraction(m * n, m + n + 1) for m, n in sizes)
    k = weight / max(max(m, n) / (m + n + 1) for m, n in sizes)
    # Rounded weights can leave 1e-76 in place of 0, so we keep 60 places.
    share = round(Fraction(1, 2) + excess / weight, 60)
    return float(mean + excess), float(share), k


class PairShareResult(EffectResult):
    """The result of a test whose effect is a share of pairs."""

    _k: float

    @property
    def _no_effect(self) -> float:
        return 0.5

    def _limits(self, alpha: Fraction) -> Interval:
        limits = partial(share_limits, self.estimate, self._k)
        sides, span = self.alternative, (0.0, 1.0)
        return sided_interval(limits, span, sides, alpha, "approximate")

    def _why_null_is_kept(self) -> str:
        return "the interval allows for the greatest possible variance"


class VanElterenResult(PairShareResult):
    """The result of `van_elteren`.

    Attributes
    ----------
    statistic : float
        The sum of the first sample's midranks, each divided by N + 1 in a
        stratum of N. Strata that lack one of the samples are left out.
    superiority : float
        The share of the pairs within a stratum in which x is the higher, ties
        counting half, averaged over the strata with the test's weights.
        It is the `estimate`. Its ``confidence_interval()`` errs on the wide
        side, above all with ties, and does not invert the test.

    Examples
    --------
    >>> import exactstats as es
    >>> result = es.van_elteren([([3, 4], [1, 2]), ([6, 8], [5, 7])])
    >>> result.statistic, result.superiority, result.strata
    (2.6, 0.875, 2)
    """

    superiority: float
    _strata: tuple[Samples, ...]
    _unit: float

    title = "van Elteren test"
    _estimated = "superiority"
    _columns = "strata", "superiority"

    @property
    def strata(self) -> int:
        """The number of strata that hold both samples."""
        return sum(all(stratum.sizes) for stratum in self._strata)

    @property
    def dropped(self) -> int:
        """How many values were left out as missing."""
        return sum(stratum.dropped for stratum in self._strata)

    def _group(self, number: int) -> str:
        names = {stratum.names[number] for stratum in self._strata}
        size = sum(s.sizes[number] for s in self._strata if all(s.sizes))
        name = names.pop() if len(names) == 1 else "xy"[number]
        return f"{name} (n = {size:,})"

    def _within(self) -> str:
        words = counted(self.strata, "stratum", "strata")
        if lacking := len(self._strata) - self.strata:
            words += f" (leaving out {lacking:,} with only one group)"
        return words

    def _facts(self) -> dict[str, str]:
        return {
            "samples": f"{self._group(0)} and {self._group(1)}",
            "within": self._within(),
            "statistic": format_number(self.statistic),
            "superiority": format_number(self.superiority),
        }

    def _finding(self) -> str:
        outcome = self._strata[0].outcome and f"{self._strata[0].outcome} in "
        return (
            f"Comparing {outcome}{self._group(0)} with {self._group(1)} "
            f"within {self._within()}, the weighted share of pairs in which "
            "the first was higher, counting ties as half, was "
            f"{self._effect()}"
        )

    def _axis(self) -> Axis:
        offset = self.statistic - self._unit * self._test.observed
        return Axis("weighted rank sum", self._unit, offset)


Pair = Sequence[SampleLike]


def van_elteren(
    strata: Sequence[Pair] | Mapping[Any, Pair] | Groups,
    alternative: Alternative = "two-sided",
    *,
    two_sided: TailRule = "central",
    mid_p: bool = False,
    method: NormalMethod = "auto",
    rng: Seed = None,
    nan_policy: NanPolicy = "raise",
) -> VanElterenResult:
    """Compare two groups within strata, by van Elteren's rank test.

    Values are ranked within their own stratum, and the test is exact with
    ties. On one stratum it is `rank_sum`.

    Parameters
    ----------
    strata : list or dictionary of pairs (x, y), or `Groups` with strata
        The two samples of each stratum, in the same order every time.
    alternative : {"two-sided", "less", "greater"}
        "greater" means that x tends to be higher than y.
    two_sided, mid_p, method, rng, nan_policy
        The shared options; see `Result`.

    Returns
    -------
    VanElterenResult

    Examples
    --------
    >>> import exactstats as es
    >>> es.van_elteren([([3, 4], [1, 2]), ([6, 8], [5, 7])]).fraction
    Fraction(1, 6)
    """
    found = tuple(as_strata(strata, nan_policy).values())
    how = score_procedure(alternative, two_sided, mid_p, method, rng)
    if any(stratum.shape for stratum in found):
        raise ValueError(
            "van_elteren tests one outcome at a time; give each sample as a "
            "single column of values"
        )
    tables = [s.tie_table()[1] for s in found if all(s.sizes)]
    if not tables:
        raise ValueError(
            "no stratum holds both groups, so they cannot be compared within "
            "strata; check the strata, or merge some of them"
        )
    test, unit = weighted_rank_test(tables, how)
    excess = unit * (test.observed - test.null.mean)
    statistic, superiority, k = weighted_effect(tables, excess)
    return VanElterenResult(
        statistic, test, k, superiority, found, float(unit)
    )
