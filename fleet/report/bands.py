"""Averages the curves of several seeds."""

import bisect
import statistics
from collections.abc import Sequence

from fleet.report.story import Point

_POINTS = 150


def mean_and_band(curves: Sequence[list[Point]]) -> tuple[list[Point], list[Point]]:
    """The mean at each step of the curves that cover it, and the outline of their whole range."""
    curves = [it for it in curves if it]
    if len(curves) < 2:
        return (curves[0] if curves else []), []
    # Seeds begin and end at slightly different steps, and the mean would jump at each.
    ends = [it[-1][0] for it in curves]
    end = min(it for it in ends if it >= 0.9 * max(ends))
    start = min(end, max(it[0][0] for it in curves))
    mean, low, high = [], [], []
    for step in (start + (end - start) * it / _POINTS for it in range(_POINTS + 1)):
        values = [_at(it, step) for it in curves if round(step) <= it[-1][0]]
        mean.append((step, statistics.fmean(values)))
        low.append((step, min(values)))
        high.append((step, max(values)))
    return mean, [*high, *reversed(low)]


def _at(curve: list[Point], step: float) -> float:
    index = bisect.bisect_left(curve, (step,))
    if index in (0, len(curve)):
        return curve[min(index, len(curve) - 1)][1]
    (x0, y0), (x1, y1) = curve[index - 1], curve[index]
    return y0 + (y1 - y0) * (step - x0) / (x1 - x0)
