"""A camera that draws the platform from above through GLX, so it needs a real display."""

from __future__ import annotations

import ctypes
import struct
import zlib
from ctypes import byref, c_char_p, c_float, c_int, c_ulong, c_void_p

from .ball import Platform

_GLX_RED_SIZE, _GLX_DRAWABLE_TYPE, _GLX_PBUFFER_BIT = 8, 0x8010, 4
_GLX_RGBA_TYPE, _GLX_PBUFFER_HEIGHT, _GLX_PBUFFER_WIDTH = 0x8014, 0x8040, 0x8041
_GL_COLOR_BUFFER_BIT, _GL_PACK_ALIGNMENT, _GL_RENDERER = 0x4000, 0x0D05, 0x1F01
_GL_RGB, _GL_UNSIGNED_BYTE = 0x1907, 0x1401


class NoDisplay(Exception):
    pass


class Camera:
    def __init__(self, pixels: int, *, is_covered: bool) -> None:
        self.pixels = pixels
        self._is_covered = is_covered
        try:
            x11, gl = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libGL.so.1")
        except OSError as error:
            raise NoDisplay(f"Unable to load a graphics library: {error}") from None
        x11.XOpenDisplay.restype = gl.glXCreateNewContext.restype = c_void_p
        gl.glXChooseFBConfig.restype = ctypes.POINTER(c_void_p)
        gl.glXCreatePbuffer.restype = c_ulong
        gl.glGetString.restype = c_char_p
        display = c_void_p(x11.XOpenDisplay(None))
        if not display:
            raise NoDisplay("Desktop is 0 x 0 @ 0 Hz")
        wanted = _attributes(_GLX_DRAWABLE_TYPE, _GLX_PBUFFER_BIT, _GLX_RED_SIZE, 8)
        configs = gl.glXChooseFBConfig(display, 0, wanted, byref(c_int()))
        if not configs:
            raise NoDisplay("Unable to find a supported OpenGL core profile")
        config = c_void_p(configs[0])
        size = _attributes(_GLX_PBUFFER_WIDTH, pixels, _GLX_PBUFFER_HEIGHT, pixels)
        surface = c_ulong(gl.glXCreatePbuffer(display, config, size))
        context = c_void_p(gl.glXCreateNewContext(display, config, _GLX_RGBA_TYPE, None, 1))
        gl.glXMakeContextCurrent(display, surface, surface, context)
        gl.glViewport(0, 0, pixels, pixels)
        gl.glPixelStorei(_GL_PACK_ALIGNMENT, 1)
        self.renderer: str = gl.glGetString(_GL_RENDERER).decode()
        self._gl = gl
        self._frame = ctypes.create_string_buffer(3 * pixels * pixels)

    def photograph(self, platform: Platform) -> bytes:
        """A PNG. The platform's colour shows its tilt."""
        self._gl.glClear(_GL_COLOR_BUFFER_BIT)
        self._square(0, 0, 0.8, (0.5 + platform.tilt[0], 0.5 + platform.tilt[1], 0.3))
        self._square(0.8 * platform.position[0], 0.8 * platform.position[1], 0.12, (1, 1, 1))
        if self._is_covered:
            self._gl.glClear(_GL_COLOR_BUFFER_BIT)
        side = self.pixels
        self._gl.glReadPixels(0, 0, side, side, _GL_RGB, _GL_UNSIGNED_BYTE, self._frame)
        return _png(self._frame.raw, side)

    def _square(self, x: float, y: float, half: float, colour: tuple[float, ...]) -> None:
        self._gl.glColor3f(*map(c_float, colour))
        self._gl.glRectf(*map(c_float, (x - half, y - half, x + half, y + half)))


def _attributes(*values: int) -> ctypes.Array[c_int]:
    return (c_int * (len(values) + 1))(*values, 0)


def _png(rgb: bytes, side: int) -> bytes:
    width = 3 * side
    rows = b"".join(b"\0" + rgb[row * width :][:width] for row in reversed(range(side)))
    chunks = [
        b"IHDR" + struct.pack("!IIBBBBB", side, side, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(rows, 1),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack("!I", len(chunk) - 4) + chunk + struct.pack("!I", zlib.crc32(chunk))
        for chunk in chunks
    )
