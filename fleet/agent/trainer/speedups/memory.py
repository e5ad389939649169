"""Lever: keeps freed memory for the next minibatch."""

from __future__ import annotations

import ctypes

# Options of glibc's mallopt.
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
# By default a large tensor's pages go back to the system, and the next one faults them in again.
_LARGEST_REUSED_BLOCK = 32 << 20
_MOST_KEPT_FREE = 256 << 20


def install() -> None:
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_MMAP_THRESHOLD, _LARGEST_REUSED_BLOCK)
    mallopt(_TRIM_THRESHOLD, _MOST_KEPT_FREE)
