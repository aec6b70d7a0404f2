"""Simulate the size of every default test, and the coverage of its interval.

A study draws three samples from one of four kinds of population. Tests on
tables see only whether each value is an event, or into which class it falls.
Every true value is worked out from the populations, not by the package.
"""

import argparse
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

import exactstats as es
from tools.chapters import ROOT


class Population(NamedTuple):
    values: Any
    chances: Any
    first_event: float  # the least value that counts as an event

    def draw(self, rng: np.random.Generator, size: int) -> Any:
        return self.values[
            self.chances.cumsum().searchsorted(rng.random(size))
        ]

    @property
    def risk(self) -> float:
        return float(self.chances[self.values >= self.first_event].sum())

    @property
    def odds(self) -> float:
        return self.risk / (1 - self.risk)

    @property
    def median(self) -> float:
        return float(self.values[self.chances.cumsum().searchsorted(0.5)])

    def raised(self) -> "Population":
        """Make the higher values likelier, by a factor of up to four."""
        chances = self.chances * np.geomspace(1, 4, len(self.values))
        return self._replace(chances=chances / chances.sum())


def levels(first_event: float, *weights: int) -> Population:
    chances = np.array(weights) / sum(weights)
    return Population(np.arange(len(weights)), chances, first_event)


QUANTILES = (np.arange(5001) + 0.5) / 5001
SKEWED = np.exp(list(map(NormalDist().inv_cdf, QUANTILES))).round(5)
SCENES = {
    "Continuous": (Population(SKEWED, np.full(5001, 1 / 5001), 1), (6, 8, 4)),
    "Likert": (levels(3, 1, 2, 3, 8, 6), (12, 15, 5)),
    "Rare event": (levels(1, 9, 1), (25, 25, 25)),
    "Lopsided": (levels(1, 18, 1, 1), (10, 100, 5)),
}


class Study:
    """Samples x, y and z. Under the null hypothesis all are alike."""

    def __init__(self, scene: str, null: bool, seed: int) -> None:
        self.base, sizes = SCENES[scene]
        self.first = self.base if null else self.base.raised()
        self.null, self.rng = null, np.random.default_rng(seed)
        self.sizes, self.scene = sizes, scene
        self.x, self.y, self.z = self.samples()

    def samples(self) -> list[Any]:
        populations = self.first, self.base, self.base
        return [
            np.sort(p.draw(self.rng, n))
            for p, n in zip(populations, self.sizes)
        ]

    def table(self, samples: Any) -> list[list[int]]:
        events = [int(sum(s >= self.base.first_event)) for s in samples]
        return [[k, len(s) - k] for k, s in zip(events, samples)]

    @property
    def two_by_two(self) -> list[list[int]]:
        return self.table([self.x, self.y])

    def classes(self, sample: Any, weights: Any = None) -> Any:
        return np.bincount(np.minimum(sample, 4).astype(int), weights, 5)

    def blocks(self, count: int) -> list[Any]:
        """Draw several values for each subject; only the first may differ."""
        populations = [self.first] + [self.base] * (count - 1)
        return [p.draw(self.rng, self.sizes[0]) for p in populations]

    def shifted(self) -> tuple[Any, Any]:
        """Return samples whose populations differ by exactly 1."""
        return self.base.draw(self.rng, len(self.x)) + 1, self.y

    def differences(self) -> Any:
        """Return differences that are symmetric about 1, or 0 if null."""
        one, other = self.base.draw(self.rng, 2 * len(self.x)).reshape(2, -1)
        return (one - other).round(5) + (not self.null)

    def related(self, size: int) -> tuple[Any, Any]:
        """Return two variables; unless null, y copies x half the time."""
        x, y = self.base.draw(self.rng, 2 * size).reshape(2, -1)
        return x, np.where(self.rng.random(size) < (not self.null) / 2, x, y)

    def matched(self) -> Any:
        x, y = (v < self.base.first_event for v in self.blocks(2))
        return np.bincount(2 * x + y, minlength=4).reshape(2, 2)

    @property
    def odds_ratio(self) -> float:
        return self.first.odds / self.base.odds

    @property
    def superiority(self) -> float:
        below = self.base.chances.cumsum() - self.base.chances / 2
        return float(self.first.chances @ below)

    @property
    def rising(self) -> float:
        """The chance that a pair from two of x, y and z is in rising order."""
        m, n, k = self.sizes
        with_x, without = m * (n + k), n * k
        won = with_x * (1 - self.superiority) + without / 2
        return won / (with_x + without)


@cache
def true_correlation(scene: str, peer: Callable[..., Any]) -> float:
    return float(peer(*Study(scene, False, 0).related(200_000))[0])


class Check(NamedTuple):
    """The arguments of a test, and the true value that each interval seeks."""

    arguments: Callable[[Study], Any]
    truths: dict[str, Callable[[Study], float]] = {}  # noqa: RUF012


def one_interval(arguments: Any, truth: Any) -> Check:
    return Check(arguments, {"confidence_interval": truth})


def on_table(truth: Any = None) -> Check:
    truths = {"confidence_interval": truth} if truth else {}
    return Check(lambda s: [s.two_by_two], truths)


def correlation(peer: Any) -> Check:
    return one_interval(
        lambda s: s.related(len(s.x) + 4),
        lambda s: true_correlation(s.scene, peer),
    )


def two_samples(study: Study) -> Any:
    return study.x, study.y


def three_samples(study: Study) -> Any:
    return study.x, study.y, study.z


def shifted_samples(study: Study) -> Any:
    return two_samples(study) if study.null else study.shifted()


def rates(study: Study) -> Any:
    risks, sizes = (study.first.risk, study.base.risk), study.sizes[:2]
    return study.rng.poisson(np.multiply(risks, sizes)), sizes


CHECKS = {
    "fisher_exact": on_table(lambda s: s.odds_ratio),
    "fisher_exact, 2×5": Check(lambda s: [[s.classes(s.x), s.classes(s.y)]]),
    "chi_square": on_table(),
    "goodness_of_fit": Check(
        lambda s: [
            s.classes(s.x),
            s.classes(s.base.values, s.base.chances).round(9),
        ]
    ),
    "binomial_test": one_interval(
        lambda s: [s.two_by_two[0][0], len(s.x), round(s.base.risk, 9)],
        lambda s: s.first.risk,
    ),
    "poisson_test": one_interval(rates, lambda s: s.first.risk / s.base.risk),
    "barnard": on_table(),
    "boschloo": on_table(),
    "risk_difference": on_table(lambda s: s.first.risk - s.base.risk),
    "risk_ratio": on_table(lambda s: s.first.risk / s.base.risk),
    "trend_test": Check(lambda s: [s.table(three_samples(s))]),
    "mantel_haenszel": one_interval(
        lambda s: [[s.two_by_two, s.table(s.samples()[:2])]],
        lambda s: s.odds_ratio,
    ),
    "mcnemar": Check(
        lambda s: [s.matched()],
        {
            "confidence_interval": lambda s: s.odds_ratio,
            "difference_interval": lambda s: s.first.risk - s.base.risk,
        },
    ),
    "permutation_test": one_interval(shifted_samples, lambda s: 1),
    "rank_sum": one_interval(shifted_samples, lambda s: 1),
    "rank_sum, superiority": Check(
        two_samples, {"superiority_interval": lambda s: s.superiority}
    ),
    "brunner_munzel": one_interval(two_samples, lambda s: s.superiority),
    "van_elteren": one_interval(
        lambda s: [[two_samples(s), (s.samples()[0], s.z)]],
        lambda s: s.superiority,
    ),
    "signed_rank": one_interval(lambda s: [s.differences()], lambda s: 1),
    "sign_test": one_interval(
        lambda s: s.blocks(2) if s.null else [s.x], lambda s: s.first.median
    ),
    "kruskal_wallis": Check(three_samples),
    "jonckheere": one_interval(three_samples, lambda s: s.rising),
    "friedman": Check(lambda s: s.blocks(3)),
    "spearman": correlation(stats.spearmanr),
    "kendall": correlation(stats.kendalltau),
    "kolmogorov_smirnov": Check(two_samples),
}


def outcomes(
    name: str, scene: str, null: bool, runs: int, **options: Any
) -> dict[str, float]:
    """Return the share of studies rejected, or missed by each interval."""
    test, check = getattr(es, name.split(",")[0]), CHECKS[name]
    seen: dict[str, dict[str, bool]] = {}
    errors = []
    for seed in range(runs):
        study = Study(scene, null, seed)
        arguments = check.arguments(study)
        if (key := repr(arguments)) not in seen:
            result = test(*arguments, **options)
            seen[key] = (
                {"size": result.reject(0.05)}
                if null
                else {
                    method: truth(study) not in getattr(result, method)()
                    for method, truth in check.truths.items()
                }
            )
        errors.append(seen[key])
    return {kind: np.mean([e[kind] for e in errors]) for kind in errors[0]}


def error_rates(name: str, scene: str, runs: int) -> dict[str, float]:
    """Return a test's size, and how often each of its intervals misses."""
    missed = outcomes(name, scene, False, runs) if CHECKS[name].truths else {}
    return outcomes(name, scene, True, runs) | missed


def table_row(name: str, runs: int) -> str:
    cells = []
    for scene in SCENES:
        size, *missed = error_rates(name, scene, runs).values()
        covered = ", ".join(f"{100 * (1 - share):.1f}" for share in missed)
        cells.append(f"{100 * size:.1f}" + (covered and f" / {covered}"))
    function, comma, note = name.partition(",")
    row = f"| `{function}`{comma}{note} | {' | '.join(cells)} |"
    print(row, flush=True)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CHECKS))
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--publish", action="store_true")
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        rows = list(
            pool.map(partial(table_row, runs=options.runs), options.names)
        )
    if options.publish:
        error = 100 * (0.05 * 0.95 / options.runs) ** 0.5
        lines = [
            f"Each figure is from {options.runs:,} studies, so its standard "
            f"error is up to about {error:.1f}.\n",
            f"| Test | {' | '.join(SCENES)} |",
            "| --- " * (len(SCENES) + 1) + "|",
            *rows,
        ]
        path = ROOT / "book/_results/calibration.txt"
        path.write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main()
