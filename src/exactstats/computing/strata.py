"""The sum of the cells of many tables.

The exact Mantel–Haenszel test needs the distribution of a sum of
hypergeometric counts. Multiplying their polynomials in integers is too slow
for a large study, and multiplying them in floating point loses the far
tails. This chapter tilts every stratum by one odds ratio so that the part
of the sum that we want is its likeliest part, and gets any probability to
ten digits.

Generated from book/computing/strata.md: edit it there.
"""

import math
from collections import Counter, deque
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.approximations import Normal
from exactstats.computing.arrays import log_column_sums
from exactstats.computing.budget import SECOND, Budget, OverBudget
from exactstats.computing.confidence import wald_interval
from exactstats.computing.distributions import Distribution, Tails, as_distant
from exactstats.computing.large_counts import log_cell_probability
from exactstats.computing.log_concave import (
    WORD_BITS,
    bernstein_reach,
    opposite_tails,
)
from exactstats.computing.noncentral import Tilted, tilted_from_logs
from exactstats.computing.random_tables import (
    CELL_WORK,
    NUMPY_POPULATION,
    THINNING_WORK,
    draw_cells,
)
from exactstats.core.null_distribution import Alternative, Counts
from exactstats.support.basics import Floats, Integers, Numeric
from exactstats.support.interval import Interval
from exactstats.tables.hypergeometric import (
    cell_counts,
    cell_mean,
    cell_variance,
)


def cells_at(shape: Any, x: Any) -> tuple[Numeric, Numeric, Numeric, Numeric]:
    """Return the table of a shape, or of each of many, x steps up."""
    n, e, g = shape
    return x, n - x, n + g - x, e + x


class Strata:
    """The informative strata of a stack, and their distinct shapes."""

    def __init__(self, tables: Integers) -> None:
        a, b, c, d = tables.reshape(-1, 4).T
        x = np.minimum(a, d)
        n = x + np.minimum(b, c)
        self.each = np.array([n, abs(a - d), abs(b - c)])[:, n > 0]
        self.x, self.count = x[n > 0], int((n > 0).sum())
        self.observed, self.greatest = sum(x.tolist()), sum(n.tolist())
        self.tally = dict(sorted(Counter(zip(*self.each.tolist())).items()))
        self.shapes = np.array([*self.tally], np.int64).reshape(-1, 3).T
        self.repeats = np.array([*self.tally.values()], np.int64)
        sizes = np.log2(self.shapes[0]) // 2
        self.blocks = [sizes == size for size in sorted(set(sizes.tolist()))]


PRODUCT_WORK = 150  # to multiply and add two short Python integers


def sum_counts(strata: Strata, budget: Budget) -> Counts:
    """Count the arrangements that give each value of X."""
    n = strata.shapes[0].astype(float)
    words = n * np.log2(6 + 3 * strata.shapes[1:].sum(axis=0) / n) / WORD_BITS
    length = words @ strata.repeats  # of a count, in words
    product_work = PRODUCT_WORK + length * (2 + words.sum())
    values = strata.greatest
    budget.spend(values * n.sum() * product_work, values * length / 2)

    d: NDArray[Any] = np.ones(1, object)
    e, counts = 0 * d, {0: 1}
    for shape, repeats in strata.tally.items():
        f = np.array([*cell_counts(*cells_at(shape, 0)).values()], object)
        slope = f * np.arange(len(f)).astype(object) * repeats
        d, e = np.convolve(d, f), np.convolve(e, f) + np.convolve(d, slope)
        counts[0] *= f[0] ** repeats
    for k in range(1, values + 1):
        lags = range(1, min(k + 1, len(d)))
        total = sum((e[j] - (k - j) * d[j]) * counts[k - j] for j in lags)
        counts[k] = total // (k * d[0])
    return counts


def tilted_modes(shapes: Integers, odds: float) -> Integers:
    """Return the likeliest x of each shape at this odds ratio."""
    n, e, g = shapes.astype(float)
    both, product = odds * (2 * n + 2 + g), odds * (n + 1) * (n + 1 + g)
    root = np.sqrt((odds * g) ** 2 + 2 * e * both + e**2 + 4 * product)
    modes = (2 * product / (both + e + root)).astype(np.int64)
    return np.asarray(np.minimum(modes, shapes[0]))


def local_variances(shapes: Integers, x: Integers) -> Floats:
    """Return roughly the variance of each shape, if its mode is x."""
    return np.asarray(1 / sum(1 / (cell + 1) for cell in cells_at(shapes, x)))


def tilted_rows(
    shapes: Integers, tilt: float, depth: float
) -> tuple[Integers, Floats]:
    """Return the modes, and rows of probabilities that are centred on them."""
    modes = tilted_modes(shapes, odds := math.exp(tilt))
    reach = bernstein_reach(local_variances(shapes, modes).max(), depth, 4)
    cells = np.array(cells_at(shapes, modes), float)[:, :, np.newaxis]
    a, b, c, d = cells
    j = np.arange(min(reach, cells[:2].max()), dtype=float)
    up = (b - j) * (c - j) / ((a + 1 + j) * (d + 1 + j)) * odds
    down = (a - j) * (d - j) / ((b + 1 + j) * (c + 1 + j)) / odds
    up[j >= b] = down[j >= a] = 0
    rows = np.hstack([down.cumprod(1)[:, ::-1], 1 + 0 * a, up.cumprod(1)])
    return modes, rows / rows.sum(axis=1, keepdims=True)


SUM_DEPTH = 40  # Terms this far below the peak do not change a sum.


def tilted_excess(
    strata: Strata, tilt: float, k: float
) -> tuple[float, float]:
    """Return the mean of X - k at this tilt, and the variance."""
    excess, variance = -k, 0.0
    for block in strata.blocks:
        modes, rows = tilted_rows(strata.shapes[:, block], tilt, SUM_DEPTH)
        j = np.arange(rows.shape[1], dtype=float) - rows.shape[1] // 2
        means, repeats = rows @ j, strata.repeats[block]
        excess += int(modes @ repeats)
        excess += float(means @ repeats)
        variance += float((rows @ j**2 - means**2) @ repeats)
    return excess, variance


def centring_tilt(
    strata: Strata, k: int, within: float = 0.5
) -> tuple[float, float]:
    """Return a tilt that puts the mean near k, and the variance there."""
    target = min(max(k, 0.25), strata.greatest - 0.25)
    tilt, low, high = 0.0, -math.inf, math.inf
    while True:
        excess, variance = tilted_excess(strata, tilt, target)
        if excess**2 <= within**2 * variance:
            return tilt, variance
        low, high = (low, tilt) if excess > 0 else (tilt, high)
        tilt -= math.asinh(excess / variance)
        if not low < tilt < high:
            tilt = (low + high) / 2


class Window(NamedTuple):
    """The probabilities of consecutive values, or their logarithms."""

    start: int
    entries: Floats

    def trimmed(self, depth: float) -> "Window":
        """Cut off the ends that are below exp(-depth) of the peak."""
        least = math.exp(-depth) * self.entries.max()
        (kept,) = (self.entries > least).nonzero()
        first, last = int(kept[0]), int(kept[-1])
        return Window(self.start + first, self.entries[first : last + 1])


def tilted_windows(strata: Strata, tilt: float, depth: float) -> list[Window]:
    """Return the tilted distribution of each distinct shape."""
    windows: list[Window] = []
    for block in strata.blocks:
        modes, rows = tilted_rows(strata.shapes[:, block], tilt, depth)
        windows += map(Window, (modes - rows.shape[1] // 2).tolist(), rows)
    return [window.trimmed(depth) for window in windows]


class Precision(NamedTuple):
    """How far below the peak, in logarithms, entries are kept and trusted."""

    kept: float
    trusted: float
    most_products: float  # in a direct convolution


DIRECT, FOURIER = Precision(250, 200, math.inf), Precision(45, 9, 2e5)
NOISE_DEPTH = math.log(1e15)


def sum_of_two(one: Window, other: Window, precision: Precision) -> Window:
    """Return the distribution of the sum of two independent counts."""
    start, f, g = one.start + other.start, one.entries, other.entries
    if len(f) * len(g) <= precision.most_products:
        return Window(start, np.convolve(f, g)).trimmed(precision.kept)
    size = 1 << (len(f) + len(g)).bit_length()
    entries = np.fft.irfft(np.fft.rfft(f, size) * np.fft.rfft(g, size))
    return Window(start, entries[: len(f) + len(g) - 1]).trimmed(NOISE_DEPTH)


def sum_of_windows(
    windows: list[Window], repeats: Integers, precision: Precision
) -> Window:
    """Convolve the windows, each as many times as it is repeated."""
    queue: deque[Window] = deque()
    for window, times in zip(windows, repeats.tolist()):
        while times > 1:
            queue.extend([window] * (times % 2))
            window, times = sum_of_two(window, window, precision), times // 2
        queue.append(window)
    while len(queue) > 1:
        queue.append(sum_of_two(queue.popleft(), queue.popleft(), precision))
    return queue[0]


WIDEST_DIRECT = 100_000


def piece_of(strata: Strata, tilt: float) -> Window:
    """Return the log probabilities of X that one tilt gives accurately."""
    precision = FOURIER if strata.greatest > WIDEST_DIRECT else DIRECT
    windows = tilted_windows(strata, tilt, precision.kept)
    whole = sum_of_windows(windows, strata.repeats, precision)
    start, q = whole.trimmed(precision.trusted)
    modes = tilted_modes(strata.shapes, math.exp(tilt))
    peaks = [w.entries[x - w.start] for x, w in zip(modes.tolist(), windows)]
    untilted = log_cell_probability(*cells_at(strata.shapes, modes))
    factor = (untilted - np.log(peaks)) @ strata.repeats
    steps = start - int(modes @ strata.repeats) + np.arange(float(len(q)))
    logs = np.log(q / whole.entries.sum()) - tilt * steps
    return Window(start, logs + factor)


class Pieces:
    """The log probabilities of X, computed where they are asked for."""

    def __init__(self, strata: Strata) -> None:
        self.strata = strata
        self.known: list[Window] = []
        self.centres: dict[int, tuple[float, float]] = {}

    def centre(self, k: int) -> tuple[float, float]:
        """Recall or find the centring tilt for k, and the variance there."""
        if k not in self.centres:
            self.centres[k] = centring_tilt(self.strata, k)
        return self.centres[k]

    def onwards(self, k: int, side: int) -> Floats:
        """Return log P from k to the end of a piece, upwards or downwards."""
        for start, logs in self.known:
            if 0 <= k - start < len(logs):
                return logs[k - start :: side]
        self.known.append(piece_of(self.strata, self.centre(k)[0]))
        return self.onwards(k, side)

    def log_point(self, k: int) -> float:
        """Return log P(X = k)."""
        return float(self.onwards(k, 1)[0])

    def outwards(
        self, k: int, side: int, steps: int, depth: float = math.inf
    ) -> Floats:
        """Return log P from k on, stopping early once it falls by `depth`."""
        steps = min(steps, self.strata.greatest - k if side > 0 else k)
        logs = self.onwards(k, side)
        while len(logs) <= steps and logs[0] - logs[-1] < depth:
            logs = np.append(logs, self.onwards(k + side * len(logs), side))
        return logs[: steps + 1]


SHAPE_WORK, WINDOW_ENTRY_WORK = 25_000, 250


def piece_work(strata: Strata) -> float:
    """Return the price of one piece."""
    n = strata.shapes[0].astype(float)
    widths = np.minimum(n, 2 * bernstein_reach(n / 4, FOURIER.kept))
    each = SHAPE_WORK + WINDOW_ENTRY_WORK * widths * np.sqrt(strata.repeats)
    return float(each.sum()) if strata.greatest < 2**50 else math.inf


def no_likelier(null: "CellSum", t: int) -> tuple[Tails, Tails]:
    """Return the values no likelier than t, and those less likely."""
    tally = null.strata.tally
    if all(tally.get((n, g, e)) == r for (n, e, g), r in tally.items()):
        return as_distant(t, null.mean)

    def exactly(k: int) -> int:
        with suppress(OverBudget):
            counts = null.counts(Budget(SECOND))
            return counts[k] - counts[t]
        return 0

    rounding = 1e-15 * null.strata.count  # each stratum adds its own
    return opposite_tails(null, t, null.pieces.log_point, exactly, rounding)


def safe_normal(null: "CellSum", t: int) -> Normal | None:
    """Return the normal approximation, if its error at t is small."""
    spread = math.sqrt(null.variance)
    z = float(abs(t - null.mean)) / spread
    allowed = 0.01 * (z * z / 2 if z > 10 else 1)
    is_safe = (z**3 + 3) / (6 * spread) < allowed
    return Normal(null.mean, null.variance, 0.5) if is_safe else None


MOST_PIECES = 20
FEW_STEPS = 46  # Each at least doubles the outcomes, and 2**47 > 10**14.


class CellSum(Distribution):
    """The sum of the tables' top-left cells, less its least value."""

    opposite = no_likelier
    approximation = safe_normal

    def __init__(self, strata: Strata) -> None:
        self.strata, self.pieces = strata, Pieces(strata)
        self.support = 0, strata.greatest
        self.work = MOST_PIECES * piece_work(strata)
        is_vast = strata.each.sum(axis=0).max(initial=0) >= NUMPY_POPULATION
        cell_work = CELL_WORK + THINNING_WORK * bool(is_vast)
        self.draw_work = cell_work * (strata.count + 1)
        lowest = [(cells_at(s, 0), r) for s, r in strata.tally.items()]
        self.mean = sum((r * cell_mean(*t) for t, r in lowest), Fraction())
        self.variance = sum(r * float(cell_variance(*t)) for t, r in lowest)
        if strata.greatest <= FEW_STEPS:
            each = (math.comb(sum(t), t[1]) ** r for t, r in lowest)
            outcomes = math.prod(each)
            self.few_outcomes = outcomes if outcomes < 10**14 else None

    def log_tail(self, k: int, side: int, budget: Budget) -> float:
        """Return the log probability of k and of the values beyond it."""
        budget.require(self.work)
        if side * (k - self.mean) < 0:
            rest = self.log_tail(k - side, -side, budget)
            return math.log1p(-math.exp(rest))
        logs = self.pieces.outwards(k, side, self.support[1], SUM_DEPTH)
        return float(log_column_sums(logs))

    def log_at_most(self, t: int, budget: Budget) -> float:
        return self.log_tail(t, -1, budget)

    def log_at_least(self, t: int, budget: Budget) -> float:
        return self.log_tail(t, 1, budget)

    def counts(self, budget: Budget) -> Counts:
        find = partial(sum_counts, self.strata, budget)
        return cast(Counts, self.recalled(sum_counts, find))

    def draw(self, count: int, rng: np.random.Generator) -> NDArray[Any]:
        n, e, g = self.strata.each[:, :, np.newaxis].repeat(count, axis=2)
        return np.asarray(draw_cells(n, n + g + e, n + g, rng).sum(axis=0))


def common_window(pieces: Pieces, depth: float) -> Tilted:
    """Prepare the values near the observed one for tilting."""
    if not pieces.strata.greatest:
        return tilted_from_logs(np.zeros(1), 0)
    _, variance = pieces.centre(t := pieces.strata.observed)
    reach = 2 * math.ceil(bernstein_reach(variance, depth, 7))
    below, above = (pieces.outwards(t, side, reach) for side in (-1, 1))
    return tilted_from_logs(np.append(below[:0:-1], above), len(below) - 1)


def robins_interval(
    tables: Integers, alpha: Fraction, alternative: Alternative
) -> Interval:
    """Return the large-sample interval around the Mantel–Haenszel ratio."""
    a, b, c, d = tables.reshape(-1, 4).T.astype(float)
    n = np.maximum(a + b + c + d, 1)
    r, s, p, q = a * d / n, b * c / n, (a + d) / n, (b + c) / n
    top, bottom = float(r.sum()), float(s.sum())
    if not (top and bottom):
        return Interval(0.0, math.inf, float(1 - alpha), method="Wald")
    variance = (p / top + q / bottom) @ (r / top + s / bottom) / 2
    return wald_interval(top / bottom, variance, alternative, alpha)
