"""Lays out line plots, for the page to draw as SVG."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from fleet.report.story import Point

LEFT, RIGHT, TOP, BOTTOM = 52, 440, 10, 190
COLOURS = 8
_MOST_POINTS = 600
_ROUND_TIMES = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400]


@dataclass(frozen=True)
class Plot:
    title: str
    x_title: str
    # Each tick's place and label, and each curve's points as SVG takes them.
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    curves: dict[str, str]
    # The outline of the band around a curve.
    bands: dict[str, str]
    # Upright lines, each with its place, its label and a longer title.
    marks: list[tuple[float, str, str]]


def plot(
    title: str,
    curves: Mapping[str, list[Point]],
    *,
    over_time: bool = False,
    bands: Mapping[str, list[Point]] | None = None,
    marks: Sequence[tuple[float, str, str]] = (),
) -> Plot | None:
    bands = bands or {}
    points = [point for curve in [*curves.values(), *bands.values()] for point in curve]
    if not points:
        return None
    xs, ys = zip(*points, strict=True)
    x_end = max(*xs, 1)
    y_ticks = _round_numbers(0 if over_time else min(ys), max(ys))
    x_ticks = (
        time_ticks(x_end) if over_time else [it for it in _round_numbers(0, x_end) if it <= x_end]
    )
    across, up = _scale(0, x_end, LEFT, RIGHT), _scale(y_ticks[0], y_ticks[-1], BOTTOM, TOP)

    def drawn(line: list[Point]) -> str:
        return " ".join(f"{across(x)},{up(y)}" for x, y in _thinned(line))

    return Plot(
        title,
        "time" if over_time else "steps",
        [(across(x), duration(x) if over_time else _short(x)) for x in x_ticks],
        [(up(y), _short(y)) for y in y_ticks],
        {name: drawn(curve) for name, curve in curves.items()},
        {name: drawn(outline) for name, outline in bands.items()},
        [(across(x), label, title) for x, label, title in marks if x <= x_end],
    )


def time_ticks(seconds: float) -> list[float]:
    gap = next(
        (it for it in _ROUND_TIMES if seconds / it <= 6), math.ceil(seconds / 5 / 86400) * 86400
    )
    return [count * gap for count in range(int(seconds / gap) + 1)]


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


def _round_numbers(low: float, high: float) -> list[float]:
    """About five, which span the range."""
    if high - low < 1e-6 * max(1, abs(high)):
        low, high = low - max(1, abs(low) / 100), high + max(1, abs(high) / 100)
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    gap = next(unit * factor for factor in (1, 2, 5, 10) if (high - low) / (unit * factor) <= 6)
    return [count * gap for count in range(math.floor(low / gap), math.ceil(high / gap) + 1)]


def _scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    return lambda value: round(start + (value - low) / (high - low) * (end - start), 1)


def _thinned(curve: list[Point]) -> list[Point]:
    return [*curve[:: len(curve) // _MOST_POINTS + 1], *curve[-1:]]


def _short(number: float) -> str:
    if abs(number) >= 1e6:
        return f"{number / 1e6:.6g}M"
    return f"{number / 1e3:.6g}k" if abs(number) >= 1e4 else f"{number:.6g}"
