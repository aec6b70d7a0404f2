"""Exact tails by Fourier inversion.

Counting finds the whole null distribution in order to add up one tail of
it. This chapter goes to the tail directly, from a few hundred values of the
generating function on the unit circle. It proves a bound on the error that
the short cut makes, and keeps it below the tenth digit. The method serves
rank sums with any pattern of ties, and signed ranks too.

Generated from book/computing/inversion.md: edit it there.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactstats.computing.budget import MOST_ENTRIES, Budget, OverBudget
from exactstats.computing.subset_sums import Urn
from exactstats.computing.tilting import (
    Bernoullis,
    log_untilted,
    spread_of,
    tilted_variables,
)
from exactstats.support.basics import Booleans, Floats, Integers

Complexes = NDArray[np.complex128]


class Frequencies(NamedTuple):
    """Some whole numbers b from 0 to period / 2."""

    numbers: Integers
    period: int

    def thetas(self, rows: Any = slice(None)) -> Floats:
        """Return theta = 2 pi b / period, for some or all of them."""
        return np.asarray(self.numbers[rows] * (2 * math.pi / self.period))


def every_frequency(period: int) -> Frequencies:
    """Return the frequencies of half the circle."""
    return Frequencies(np.arange(period // 2 + 1, dtype=np.int64), period)


def chord(angles: Floats) -> Complexes:
    """Return e^(i angle) - 1, with all its digits when the angle is small."""
    tangents = np.tan(angles / 2)
    sines = 2 * tangents / (1 + tangents * tangents)
    values = np.empty(angles.shape, dtype=complex)
    values.real, values.imag = -tangents * sines, sines
    return values


CACHED_FACTORS = 2**13


def blocks(length: int, width: int) -> Iterator[slice]:
    """Cut rows of a given width into blocks that fit a processor's cache."""
    rows = max(CACHED_FACTORS // width, 1)
    for start in range(0, length, rows):
        yield slice(start, min(start + rows, length))


def window_sum(
    g: Complexes, at: Frequencies, tilt: float, terms: int
) -> float:
    """Sum e^(-tilt d) P(S = target - d) over d < terms, from the transform."""
    (used,), rate, total = g.nonzero(), max(tilt, 1e-100), 0.0
    for rows in (used[block] for block in blocks(len(used), 1)):
        thetas = at.thetas(rows)
        above, below = (
            math.expm1(-d * rate) + math.exp(-d * rate) * chord(d * thetas)
            for d in (terms, 1)
        )
        copies = np.where(2 * at.numbers[rows] % at.period, 2, 1)
        total += float(copies @ (g[rows] * above / below).real)
    return total / at.period


def log_bernoulli(chances: Floats, angles: Floats) -> tuple[Floats, Floats]:
    """Return the real and imaginary parts of log(1 - h + h e^(i angle))."""
    tangents, bias = np.tan(angles / 2), 1 - 2 * chances
    squares = tangents * tangents
    loss = 4 * chances * (1 - chances) * squares / (1 + bias**2 * squares)
    phases = np.arctan2(2 * chances * tangents, 1 + bias * squares)
    return -0.5 * np.log1p(loss), phases


FACTOR_WORK = 40


def log_transform(
    variables: Bernoullis, omegas: Floats, thetas: Floats
) -> Complexes:
    """Return log phi at each point (omegas[i], thetas[i])."""
    points = np.array([omegas, thetas])
    values = np.array([variables.steps, variables.scores], dtype=float).T
    logs = np.zeros(len(omegas), complex)
    logs.imag -= variables.quota * omegas + variables.target * thetas
    for rows in blocks(len(values), len(omegas) or 1):
        angles = values[rows] @ points
        moduli, phases = log_bernoulli(variables.chances[rows, None], angles)
        logs.real += variables.sizes[rows] @ moduli
        logs.imag += variables.sizes[rows] @ phases
    return logs


def chernoff_reach(
    log_moment: Callable[[float], float], scale: float, cutoff: float
) -> float:
    """Return x with P(X >= x) <= e^-cutoff, given log E[e^(power X)]."""
    power, best = 1 / scale, math.inf
    while True:
        reach = (log_moment(power) + cutoff) / power
        if reach > best - 0.05 * abs(reach) - 0.5:
            return min(reach, best)
        power, best = 2 * power, reach


def reaches_of(
    sizes: Integers, chances: Floats, values: Floats, cutoff: float
) -> tuple[float, float]:
    """Bound the sum of the values of the successes, below and above."""
    log_success, log_failure = np.log(chances), np.log1p(-chances)
    mean = float(sizes * chances @ values)

    def log_moment(power: float) -> float:
        logs = np.logaddexp(log_failure, log_success + power * values)
        return float(sizes @ logs) - power * mean

    deviation = math.sqrt(sizes * chances * (1 - chances) @ values**2)
    scale = max(deviation / 4, float(np.abs(values).max(initial=1)))
    below = chernoff_reach(lambda power: log_moment(-power), scale, cutoff)
    return mean - below, mean + chernoff_reach(log_moment, scale, cutoff)


FFT_ARRAYS = 4  # its input, its output, its workspace and the result
LONGEST_FFT = MOST_ENTRIES // FFT_ARRAYS
FREQUENCIES_PER_UNIT, SHORT_FFT = 9, 1000


class FourierGrid(NamedTuple):
    """The window for S - target, and the frequencies that resolve it."""

    low: int
    period: int
    stride: int
    cutoff: float
    deviation: float


def fast_length(least: int) -> int:
    """Return a product of small primes that is at least this large."""
    odd_parts = 1, 3, 5, 9, 15, 25, 27, 45
    return min(odd << ((least - 1) // odd).bit_length() for odd in odd_parts)


def plan_grid(
    urns: Sequence[Urn], k: int, parts: Sequence[Bernoullis]
) -> FourierGrid:
    """Choose a period so long that aliasing is below e^-cutoff each side."""
    of_count, slopes, of_sum = zip(*map(spread_of, parts))
    deviation = math.sqrt(sum(of_sum))
    of_weights = 2 + 2.5 * parts[0].tilt * deviation
    cutoff = math.log(1e15 * len(parts) * of_weights)
    cutoff += sum(math.log1p(2.5 * math.sqrt(v)) for v in of_count)

    centre, groups = 0.0, []
    for part, slope in zip(parts, slopes):
        centre += slope * part.quota - part.target
        unexplained = part.scores - slope * part.steps
        groups.append([part.sizes, part.chances, unexplained])
    sizes, chances, residuals = np.concatenate(groups, axis=1)
    below, above = reaches_of(sizes, chances, residuals, cutoff)
    least, greatest = map(sum, zip(*(urn.support for urn in urns)))
    low = max(math.floor(centre + below), least - k)
    length = min(math.ceil(centre + above), greatest - k) - low + 1

    stride = 1
    coarse = FREQUENCIES_PER_UNIT * np.abs(residuals).max() + SHORT_FFT
    while length > stride * min(coarse, LONGEST_FFT / 2):
        stride *= 3
    period = stride * fast_length(-(-length // stride))
    return FourierGrid(low, period, stride, cutoff, deviation)


def count_period(variables: Bernoullis, cutoff: float) -> int:
    """Return an odd number beyond the distance of H from its quota."""
    steps, _, sizes, chances, quota, *_ = variables
    if not steps.any():
        return 1
    below, above = reaches_of(sizes, chances, steps.astype(float), cutoff)
    return 1 + 2 * math.ceil(max(above - quota, quota - below) / 2)


def fourier_sums(
    weights: Floats, scores: Integers, at: Frequencies, budget: Budget
) -> Complexes:
    """Return the sum of weight * e^(2 pi i b score / period) for each b."""
    frequencies, period = at
    one_by_one = FACTOR_WORK * len(scores) * len(frequencies)
    by_fft = period * math.log2(period) if period <= LONGEST_FFT else math.inf
    budget.spend(min(one_by_one, by_fft))
    if by_fft < one_by_one:
        places = (-scores % period).astype(np.intp)
        spectrum = np.fft.rfft(np.bincount(places, weights, period))
        return spectrum[frequencies.astype(np.intp, copy=False)]
    sums = np.zeros(len(frequencies), dtype=complex)
    for rows in blocks(len(frequencies), len(scores) or 1):
        sums[rows] = weights @ (1 + chord(np.outer(scores, at.thetas(rows))))
    return sums


def unflipped_scores(variables: Bernoullis) -> Integers:
    """Return the scores that make every angle omega + theta * score."""
    return np.where(variables.steps < 0, -variables.scores, variables.scores)


def least_decay(
    variables: Bernoullis, at: Frequencies, budget: Budget
) -> Floats:
    """Return the least value of D(omega, theta) over omega, for each theta."""
    weights, scores = variables.variances, unflipped_scores(variables)
    sums = fourier_sums(weights, scores, at, budget)
    aligned = np.abs(sums) if variables.steps.any() else sums.real
    return np.asarray(weights.sum() - aligned)


FEWEST_FACTORS = 10  # for each frequency, when there is a quota to meet
FREQUENCY_ARRAYS = 3  # each b, and the two parts of g
SPLITTING_ARRAYS = 24  # a survivor makes three, each with its sums and decay


def strong_frequencies(
    parts: Sequence[Bernoullis], grid: FourierGrid, budget: Budget
) -> Frequencies:
    """Return each b <= period / 2 whose decay may be below the cutoff."""
    greatest = sum(p.variances.sum() * (2 - p.steps.any()) for p in parts)
    if greatest <= grid.cutoff:
        factors = FEWEST_FACTORS if parts[0].steps.any() else 1
        work = FACTOR_WORK * factors * grid.period
        budget.require(work, FREQUENCY_ARRAYS * grid.period)
        return every_frequency(grid.period)
    steepness = grid.deviation * math.sqrt(2) * np.pi
    period = grid.period // grid.stride
    blind = min(max(period, steepness / 2 / math.sqrt(greatest)), grid.period)
    budget.require(blind * math.log2(blind), entries=FFT_ARRAYS * blind)
    kept = every_frequency(period).numbers
    while True:
        at = Frequencies(kept, period)
        decay = sum(least_decay(part, at, budget) for part in parts)
        slack = steepness * (1 / period - 1 / grid.period) / 2
        kept = kept[decay <= (math.sqrt(grid.cutoff) + slack) ** 2]
        if period == grid.period:
            return Frequencies(kept, period)
        budget.spend(FACTOR_WORK * len(kept), SPLITTING_ARRAYS * len(kept))
        period, kept = 3 * period, np.add.outer(3 * kept, [-1, 0, 1]).ravel()
        kept = kept[(kept >= 0) & (kept <= period // 2)]


class Points(NamedTuple):
    """For each theta the omegas centre + offset, and which of them matter."""

    frequencies: Frequencies
    cutoff: float
    centres: Floats
    offsets: Floats
    strong: Booleans
    count_period: int


CENTRE_ARRAYS = 6  # a frequency with its centre, R and g
MARKS_PER_ENTRY = 8  # a Boolean takes one byte


def points_for(
    variables: Bernoullis, at: Frequencies, cutoff: float, budget: Budget
) -> Points:
    """Choose the points at which phi may exceed e^-cutoff."""
    count, weights = count_period(variables, cutoff), variables.variances
    offsets = 2 * np.pi / count * np.arange(-(count // 2), count // 2 + 1)
    decay = weights.sum() * (1 - np.maximum(np.cos(offsets), 0))
    offsets = offsets[decay <= cutoff]
    kept, width = len(at.numbers), len(offsets)
    entries = kept * (CENTRE_ARRAYS + width / MARKS_PER_ENTRY)
    budget.spend(kept * (2 * FACTOR_WORK + width), entries)
    centres, strong = np.zeros(kept), np.ones((kept, width), bool)
    if variables.steps.any():
        scores = unflipped_scores(variables)
        centres -= np.angle(fourier_sums(weights, scores, at, budget))
    return Points(at, cutoff, centres, offsets, strong, count)


HARMONICS = 4


def harmonic_weights(variables: Bernoullis, harmonic: int) -> Floats:
    """Return each group's coefficient of cos(harmonic * u) in the decay."""
    v = variables.chances * (1 - variables.chances)
    series = sum(
        math.comb(2 * r, r - harmonic) * v**r / r
        for r in range(max(harmonic, 1), HARMONICS + 1)
    )
    factor = (-1) ** harmonic if harmonic else 1 / 2
    return np.asarray(factor * variables.sizes * series)


SCREENING_WORK = 3 * FACTOR_WORK  # to turn and weigh one frequency's sums
SCREENING_ARRAYS = 4 * HARMONICS  # the complex sums, and their temporaries
SCREENED_ERROR = 600  # times e^-cutoff


def screen(variables: Bernoullis, points: Points, budget: Budget) -> None:
    """Unmark the points that the sharper bound dismisses."""
    at, cutoff, centres, offsets, strong, count = points
    entries = SCREENING_ARRAYS * len(centres) + strong.size / MARKS_PER_ENTRY
    budget.spend(SCREENING_WORK * len(centres) + 2 * strong.size, entries)
    scores, turn = unflipped_scores(variables), 1 + chord(centres)
    sums = np.empty((len(centres), HARMONICS), complex)
    for r in range(1, HARMONICS + 1):
        weights = harmonic_weights(variables, r)
        found = fourier_sums(weights, r * scores, at, budget)
        sums[:, r - 1] = found * turn**r
    waves = 1 + chord(np.outer(-offsets, np.arange(1, HARMONICS + 1)))
    largest_q = 2 / np.maximum(np.sin(at.thetas() / 2), 1 / at.period)
    weights = 2 * largest_q / (at.period * count)
    needed = cutoff + np.log(weights * strong.size / SCREENED_ERROR)
    needed -= harmonic_weights(variables, 0).sum()
    for rows in blocks(len(centres), len(offsets) // 4 + 1):
        decay = sums[rows].view(float) @ waves.view(float).T
        strong[rows] = decay <= needed[rows, None]


FEWEST_SCREENED = 10_000  # factors, which cost what the calls of NumPy do
CENTRAL_PEAK = 200  # frequencies; the central peak has a few dozen
COSTLY_PASS = 1000  # groups


def is_worth_screening(variables: Bernoullis, points: Points) -> bool:
    """Say whether the sharper bound should save more than it costs."""
    (kept, width), groups = points.strong.shape, len(variables.sizes)
    is_costly = kept * width * groups > FEWEST_SCREENED
    is_wide = width > 2 * HARMONICS
    may_decay = float(variables.variances.sum()) > points.cutoff / 4
    repays_pass = kept > CENTRAL_PEAK or groups < COSTLY_PASS
    return is_costly and is_wide and may_decay and repays_pass


def average_over_omega(
    points: Points, log_phi: Callable[[slice, Floats, Floats], Complexes]
) -> Complexes:
    """Return g at each theta, given log phi at the points of some rows."""
    g = np.zeros(len(points.centres), complex)
    width = int(points.strong.sum()) // len(g) + len(points.offsets) // 32 + 1
    for rows in blocks(len(g), width):
        row, column = points.strong[rows].nonzero()
        omegas = points.centres[rows][row] + points.offsets[column]
        logs = log_phi(rows, omegas, points.frequencies.thetas(rows)[row])
        values = np.exp(logs.real) * (1 + chord(logs.imag))
        np.add.at(g[rows], row, values / points.count_period)
    return g


POINT_WORK = 2 * FACTOR_WORK  # to find a point, and to add up its phi


def direct_transform(
    variables: Bernoullis, points: Points, budget: Budget
) -> Complexes:
    """Return g at each theta, evaluating every group at every point."""
    each = POINT_WORK + FACTOR_WORK * len(variables.sizes)
    budget.spend(each * int(points.strong.sum()))
    return average_over_omega(
        points, lambda _, *at: log_transform(variables, *at)
    )


def tilted_tail(
    g: Complexes, at: Frequencies, grid: FourierGrid, tilt: float
) -> float:
    """Invert g, unless the result is too small for the bound on its error."""
    tail = window_sum(g, at, tilt, terms=min(1 - grid.low, grid.period))
    if tail < 1e13 * math.exp(-grid.cutoff):
        raise OverBudget
    return tail


Transform = Callable[[Bernoullis, Points, Budget], Complexes]
FEWEST_PASSES = 60  # over the groups, even for a single peak
GREATEST_CUTOFF, LONGEST_PERIOD = 600, 2**60  # near the ends of our types


def log_tail_by_inversion(
    urns: tuple[Urn, ...],
    k: int,
    budget: Budget,
    transform: Transform = direct_transform,
) -> float:
    """Return log P(T <= k), where T is the total over independent urns."""
    groups = sum(len(urn.sizes) for urn in urns)
    budget.require(FEWEST_PASSES * FACTOR_WORK * groups)
    parts = tilted_variables(urns, k, budget)
    grid = plan_grid(urns, k, parts)
    if grid.cutoff > GREATEST_CUTOFF or grid.period > LONGEST_PERIOD:
        raise OverBudget
    frequencies = strong_frequencies(parts, grid, budget)
    g, log_scale = np.ones(len(frequencies.numbers), complex), 0.0
    for urn, part in zip(urns, parts):
        points = points_for(part, frequencies, grid.cutoff, budget)
        if is_worth_screening(part, points):
            screen(part, points, budget)
        g *= transform(part, points, budget)
        log_scale += log_untilted(urn, part, tail=1)
    tail = tilted_tail(g, frequencies, grid, parts[0].tilt)
    return log_scale + math.log(tail)
