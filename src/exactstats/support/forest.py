"""The forest plot.

A forest plot shows the estimates of several strata or studies one below
another, each with its interval, and their common estimate at the foot. It
is the plot of a Mantel–Haenszel result.

Generated from book/support/forest.md: edit it there.
"""

import math
import textwrap
from typing import TYPE_CHECKING

from exactstats.support.interval import Interval
from exactstats.support.plots import BLUE, GREY, ORANGE, plain_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_forest(lines: list[tuple[str, float, Interval]], ax: "Axes") -> None:
    """Draw odds ratios and their intervals. The last is the common one."""
    from matplotlib.ticker import MaxNLocator

    numbers = [v for _, ratio, ends in lines for v in (1, ratio, *ends)]
    shown = [v for v in numbers if 0 < v < math.inf]
    span = max(shown) / min(shown)
    margin = max(span, 1.001) ** 0.15 if span > 1 else 10
    left, right = min(shown) / margin, max(shown) * margin
    for y, (_, ratio, (low, high)) in enumerate(lines):
        colour, marker = (ORANGE, "D") if y == len(lines) - 1 else (BLUE, "s")
        ax.plot([max(low, left), min(high, right)], [y, y], color=colour)
        if 0 < ratio < math.inf:
            ax.plot(ratio, y, marker, color=colour)
        if low < left:
            ax.plot(left, y, "<", color=colour, clip_on=False)
        if high > right:
            ax.plot(right, y, ">", color=colour, clip_on=False)
    ax.axvline(1, color=GREY, ls="--", zorder=0)
    ax.set(xscale="log", xlim=(left, right), ylim=(len(lines) - 0.4, -0.6))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.minorticks_off()
    if right < 5 * left:
        ax.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10]))
    elif right < 300 * left:
        ax.locator_params("x", subs=(1, 2, 5))
    names = (textwrap.fill(name, 28, max_lines=2) for name, *_ in lines)
    size = "medium" if len(lines) <= 10 else "x-small"
    ax.set_yticks(range(len(lines)), list(map(plain_text, names)), size=size)
