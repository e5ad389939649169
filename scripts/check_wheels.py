"""Checks that `pip install` needs no compiler on any laptop that Fleet is for.

pip takes a package's newest release even if that has only source. So it is not enough that some
release has a wheel: the same must be chosen with and without sources.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from fleet.software.pypi import Unsolvable, run_uv

PYTHONS = [f"3.{minor}" for minor in range(10, 16)]
SYSTEMS = [
    *("x86_64-pc-windows-msvc", "x86_64-apple-darwin", "aarch64-apple-darwin"),
    *("x86_64-manylinux_2_28", "aarch64-manylinux_2_28"),
]
_ROOT = Path(__file__).resolve().parent.parent


def needs_compiler(python: str, system: str) -> list[str]:
    solve = ["pip", "compile", "pyproject.toml", "--no-header", "--no-annotate"]
    solve += [f"--python-version={python}", f"--python-platform={system}"]
    try:
        wheels = run_uv([*solve, "--only-binary=:all:"], _ROOT).split()
    except Unsolvable as problem:
        return [str(problem)]
    return sorted(set(run_uv(solve, _ROOT).split()) - set(wheels))


if __name__ == "__main__":
    laptops = list(product(PYTHONS, SYSTEMS))
    with ThreadPoolExecutor(4) as pool:
        found = dict(zip(laptops, pool.map(lambda it: needs_compiler(*it), laptops), strict=True))
    problems = [f"{laptop}: no wheel for {', '.join(it)}" for laptop, it in found.items() if it]
    sys.exit("\n".join(problems) or None)
