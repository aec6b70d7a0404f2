"""Subtracting without breaking ties.

Rank tests have to know which differences are equal and which are zero.
Floating-point subtraction gets this wrong, and a p-value can then depend on
whether lengths were recorded in inches or centimetres. This chapter turns
recorded values into whole numbers, which subtract exactly, and states a
rule for values that have already been through a calculation.

Generated from book/computing/rounding.md: edit it there.
"""

import math
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactstats.computing.arrays import without_overflow
from exactstats.support.basics import Floats, Numbers, as_typed

HEADROOM = 16


class ValueGrid(NamedTuple):
    """Numbers held exactly, as whole multiples of one step."""

    multiples: Numbers
    step: Fraction = Fraction(1)
    computed: bool = False  # true if the values are not as they were typed
    exact: bool = True  # false if rounding may have made new ties


def nearest_float(multiple: Fraction | float, step: Fraction) -> float:
    """Round a multiple of a step, which may be infinite, to a float, once."""
    with suppress(OverflowError):
        return float(multiple * step.numerator / step.denominator)
    return math.inf if multiple > 0 else -math.inf


def halfway(low: float, high: float, step: Fraction) -> float:
    """Return the mean of two multiples of a step, as a float."""
    # A very long integer cannot be added to an infinity.
    infinite = [end for end in (low, high) if abs(end) == math.inf]
    return sum(infinite) if infinite else nearest_float(low + high, step / 2)


MOST_LONG_INTEGERS = 50_000
LONGEST_DENOMINATOR = 1100  # bits, enough for the decimal of any float


def grid_by_definition(values: Numbers) -> ValueGrid | None:
    """Put numbers, read as they print, over a common denominator."""
    if len(values) > MOST_LONG_INTEGERS:
        return None
    exact = [as_typed("a value", value) for value in values.tolist()]
    common = 1
    for denominator in {value.denominator for value in exact}:
        common = math.lcm(common, denominator)
        if common.bit_length() > LONGEST_DENOMINATOR:
            return None
    whole = np.array([int(value * common) for value in exact], object)
    return ValueGrid(without_overflow(whole, HEADROOM), Fraction(1, common))


def typed_grid(values: Numbers) -> ValueGrid | None:
    """Recover the integers or decimals that were typed, if they were."""
    if values.dtype == np.int64:
        return ValueGrid(without_overflow(values, HEADROOM))
    if values.dtype == object:
        return grid_by_definition(values)
    largest = np.abs(values).max(initial=0.0) or 1.0
    places = min(14 - math.floor(math.log10(largest)), 22)
    if places >= 0:
        whole = np.rint(values * 10.0**places)
        if (whole / 10.0**places == values).all():
            return ValueGrid(whole.astype(np.int64), Fraction(1, 10**places))
    if largest < 2**63 and (values == np.rint(values)).all():
        return typed_grid(values.astype(np.int64))
    few = len(values) <= MOST_LONG_INTEGERS
    if few and all(float(f"{value:.15g}") == value for value in values):
        return grid_by_definition(values)
    return None


def binary_grid(values: Floats, largest: float) -> ValueGrid:
    """Round to the finest step at which the largest magnitude fits."""
    power = math.frexp(largest)[1] - 58
    whole = np.rint(np.ldexp(values, -power)).astype(np.int64)
    return ValueGrid(whole, Fraction(2) ** power, computed=True)


WIDEST_RATIO = 2.0**18  # of the largest value to one that keeps 40 bits


def magnitudes(values: Numbers) -> Numbers:
    """Return 0 and the distinct absolute values, in increasing order."""
    sizes = np.concatenate([[0], np.abs(values)])
    sizes.sort()
    larger = sizes[1:][sizes[1:] > sizes[:-1]]
    return np.concatenate([[0], larger])


def on_grid(values: Numbers) -> ValueGrid:
    """Express finite numbers in whole steps, keeping their order and ties."""
    if grid := typed_grid(values):
        return grid
    if values.dtype == float:
        sizes = magnitudes(values)
        grid = binary_grid(values, sizes[-1])
        precise = sizes[-1] / WIDEST_RATIO <= sizes[len(sizes) // 4 + 1]
        if precise and len(magnitudes(grid.multiples)) == len(sizes):
            return grid
        if grid := grid_by_definition(values):
            return grid
    floats = values.clip(-1e300, 1e300).astype(float)
    sizes = magnitudes(floats)
    largest = min(sizes[-1], sizes[9 * len(sizes) // 10] * WIDEST_RATIO)
    grid = binary_grid(floats.clip(-largest, largest), largest)
    return grid._replace(exact=False)


def grain(values: Floats) -> Floats:
    """Return the value of each float's last nonzero bit."""
    mantissas, exponents = np.frexp(values)
    digits = np.ldexp(mantissas, 53).astype(np.int64)
    last_bits: Floats = np.ldexp(digits & -digits, exponents - 53)
    return last_bits


ROUNDING_NOISE = 4 * 2.0**-53
LEAST_DOUBT, MOST_DOUBT = 2.0**-37, 2.0**-26


def noise_of(x: Floats, y: Floats) -> Floats:
    """Bound the error that rounding may have left in x - y."""
    sizes = np.abs(x - y)
    hidden = np.clip(2 * grain(sizes), LEAST_DOUBT * sizes, MOST_DOUBT * sizes)
    noise: Floats = ROUNDING_NOISE * (np.abs(x) + np.abs(y)) + hidden
    return noise


def noisy_differences(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Return x - y and the noise of each difference."""
    larger = np.maximum(np.maximum(np.abs(x), np.abs(y)), 1e-300)
    scale = 10.0 ** np.clip(11 - np.floor(np.log10(larger)), 0, 22)
    whole_x, whole_y = np.rint(x * scale), np.rint(y * scale)
    typed = (whole_x / scale == x) & (whole_y / scale == y) & (larger < 2**63)
    differences = np.where(typed, (whole_x - whole_y) / scale, x - y)
    return differences, np.where(typed, 0.0, noise_of(x, y))


def settled(differences: Floats, noise: Floats) -> Floats:
    """Make sizes that agree within their noise equal, or zero."""
    sizes = np.abs(differences)
    real = sizes > noise
    sizes, noise = sizes * real, noise * real
    order = sizes.argsort()
    size, doubt = sizes[order], noise[order]
    linked = size[1:] - size[:-1] <= doubt[1:] + doubt[:-1]
    if linked.any():
        starts = np.flatnonzero(np.append(True, ~linked))
        lengths = np.diff(starts, append=len(size))
        widths = size[starts + lengths - 1] - size[starts]
        is_tie = widths <= 2 * np.maximum.reduceat(doubt, starts)
        firsts = size[starts].repeat(lengths)
        sizes[order] = np.where(is_tie.repeat(lengths), firsts, size)
    return np.copysign(sizes, differences)


def finite_differences(x: Numbers, y: Numbers) -> tuple[Numbers, Fraction]:
    """Subtract finite samples of one type."""
    if x.dtype == object:
        return x - y, Fraction(1)
    both = np.concatenate([x, y])
    if grid := typed_grid(both):
        return grid.multiples[: len(x)] - grid.multiples[len(x) :], grid.step
    step = 4 if np.abs(both).max() > 1e307 else 1  # leave room to subtract
    return settled(*noisy_differences(x / step, y / step)), Fraction(step)


def paired_differences(x: Numbers, y: Numbers) -> tuple[Numbers, Fraction]:
    """Return x - y and its unit, with the ties and zeros it has on paper."""
    endless = (abs(x) == math.inf) | (abs(y) == math.inf)
    if not endless.any():
        return finite_differences(x, y)
    d, step = finite_differences(*np.where(endless, 0, [x, y]))
    d = d.astype(float if d.dtype == float else object)
    d[endless & (x > y)], d[endless & (x < y)] = math.inf, -math.inf
    return d, step


def rough_differences(x: Numbers, y: Numbers) -> tuple[Floats, Floats]:
    """Return x - y in floats, for any shape, and a generous error bound."""
    if x.dtype == object:  # these need not even fit in a float
        return np.zeros(x.shape), np.full(x.shape, math.inf)
    with np.errstate(over="ignore", invalid="ignore"):
        d = np.subtract(x, y, dtype=float)
        # |x| + |y| is at most 2|x| + |d|.
        noise = 4 * ROUNDING_NOISE * np.abs(x, dtype=float)
        return d, noise + 2 * MOST_DOUBT * np.abs(d)
