"""What an agent observes, in the protocol's terms."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from .ball import Platform
from .camera import Camera

_PNG = 1
_GOAL = 1
# The properties of a dimension.
_PLAIN, _OF_VARYING_LENGTH = 1, 4
_MOST_ENTITIES = 3
# The smallest picture that ML-Agents' default encoder takes.
_GRID_SIDE = 20


class Sensors:
    def __init__(self, options: argparse.Namespace, layout: str, camera: Camera | None) -> None:
        self._layout, self._camera = layout, camera
        self._has_more = options.sensors
        self._padding = [0.0] * options.more_observations
        self._photographed = False

    def observe(self, platform: Platform, observations: Any) -> None:
        add = observations.add
        if self._camera:
            frame, shape = self._camera.photograph(platform), self._picture(self._camera.pixels, 3)
            add(shape=shape, compression_type=_PNG, compressed_data=frame)
            if not self._photographed:
                Path("first_frame.png").write_bytes(frame)
                self._photographed = True
        values = [*platform.observation, *self._padding]
        add(shape=[len(values)]).float_data.data.extend(values)
        if self._has_more:
            side = [float(platform.position[0] < 0), float(platform.position[0] >= 0)]
            add(shape=[2], observation_type=_GOAL).float_data.data.extend(side)
            add(
                shape=[_MOST_ENTITIES, 2], dimension_properties=[_OF_VARYING_LENGTH, _PLAIN]
            ).float_data.data.extend(_entities(platform))
            add(shape=self._picture(_GRID_SIDE, 1)).float_data.data.extend(_grid(platform))

    def _picture(self, side: int, channels: int) -> list[int]:
        return [channels, side, side] if self._layout == "CHW" else [side, side, channels]


def _entities(platform: Platform) -> list[float]:
    """One to three pairs. Zeros stand for those that are missing."""
    present = platform.observation[: 2 * (1 + platform.steps % _MOST_ENTITIES)]
    return present + [0.0] * (2 * _MOST_ENTITIES - len(present))


def _grid(platform: Platform) -> list[float]:
    cells = [0.0] * _GRID_SIDE**2
    x, y = (max(0, min(_GRID_SIDE - 1, int((it + 1) * _GRID_SIDE / 2))) for it in platform.position)
    cells[y * _GRID_SIDE + x] = 1.0
    return cells
