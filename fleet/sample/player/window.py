"""The stand-in's window: each platform from above, with its ball."""

from __future__ import annotations

import ctypes
import math
import time
from collections.abc import Sequence
from ctypes import c_ulong, c_void_p

from .ball import Platform

_FRAME_SECONDS = 1 / 30
_BACKGROUND, _PLATFORM, _BALL = 0x1C2330, 0x2563C9, 0xFFFFFF
_FULL_CIRCLE = 360 * 64


class Window:
    def __init__(self, width: int, height: int) -> None:
        x11 = self._x11 = ctypes.CDLL("libX11.so.6")
        x11.XOpenDisplay.restype = x11.XCreateGC.restype = c_void_p
        for made in (x11.XDefaultRootWindow, x11.XCreateSimpleWindow, x11.XCreatePixmap):
            made.restype = c_ulong
        display = self._display = c_void_p(x11.XOpenDisplay(None))
        if not display:
            raise OSError("there is no display")
        root, none = c_ulong(x11.XDefaultRootWindow(display)), c_ulong(0)
        self._size = width, height
        self._window = c_ulong(
            x11.XCreateSimpleWindow(display, root, 0, 0, width, height, 0, none, none)
        )
        depth = x11.XDefaultDepth(display, 0)
        self._canvas = c_ulong(x11.XCreatePixmap(display, self._window, width, height, depth))
        self._pen = c_void_p(x11.XCreateGC(display, self._window, none, None))
        x11.XMapWindow(display, self._window)
        self._drawn_at = 0.0

    def show(self, platforms: Sequence[Platform], *, in_real_time: bool) -> None:
        """In real time, each step is one frame. Otherwise frames are skipped."""
        wait = self._drawn_at + _FRAME_SECONDS - time.monotonic()
        if wait > 0 and not in_real_time:
            return
        time.sleep(max(0, wait))
        self._drawn_at, (width, height) = time.monotonic(), self._size
        columns = math.ceil(math.sqrt(len(platforms) * width / height))
        cell = min(width // columns, height // math.ceil(len(platforms) / columns))
        self._fill(self._x11.XFillRectangle, _BACKGROUND, 0, 0, width, height)
        for number, platform in enumerate(platforms):
            x, y = (number % columns + 0.5) * cell, (number // columns + 0.5) * cell
            half, radius = 0.42 * cell, 0.06 * cell
            self._fill(self._x11.XFillRectangle, _PLATFORM, x - half, y - half, 2 * half, 2 * half)
            x, y = (
                x + half * platform.position[0] - radius,
                y + half * platform.position[1] - radius,
            )
            self._fill(self._x11.XFillArc, _BALL, x, y, 2 * radius, 2 * radius, 0, _FULL_CIRCLE)
        area = 0, 0, width, height, 0, 0
        self._x11.XCopyArea(self._display, self._canvas, self._window, self._pen, *area)
        self._x11.XSync(self._display, False)

    def _fill(self, shape: ctypes._NamedFuncPointer, colour: int, *numbers: float) -> None:
        self._x11.XSetForeground(self._display, self._pen, c_ulong(colour))
        shape(self._display, self._canvas, self._pen, *map(int, numbers))
