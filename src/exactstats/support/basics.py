"""Shared names.

The few names that every layer of the package uses: the kinds of array, the
error for work that would take too long, and the reading of a float as the
decimal that was typed.

Generated from book/support/basics.md: edit it there.
"""

import numbers
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Booleans = NDArray[np.bool_]
Numbers = NDArray[Any]  # of any type, Python's own among them
Numeric: TypeAlias = Any  # a Python number, or a NumPy array of numbers
Level = float | Fraction | Decimal


class TooLargeError(ValueError):
    """The request is valid, but past a limit on work or memory.

    The message names the limit and what to ask for instead.
    """


LARGEST_EXPONENT = 5000


def as_typed(name: str, value: object) -> Fraction:
    """Return a finite number exactly, reading a float as its decimal."""
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if not isinstance(value, float | np.floating | Decimal):
        raise ValueError(f"{name} must be a number, not {value!r}")
    decimal = Decimal(str(value))
    if not decimal.is_finite():
        raise ValueError(f"{name} must be a finite number, not {value}")
    if decimal and abs(decimal.adjusted()) > LARGEST_EXPONENT:
        raise TooLargeError(
            f"{name} is {decimal:.3g}, whose exponent is past the limit of "
            f"±{LARGEST_EXPONENT}; rescale the data, or take logarithms"
        )
    return Fraction(decimal)
