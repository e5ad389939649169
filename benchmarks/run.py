"""Runs the benchmarks, and writes benchmarks/out/results.json. Exits with 1 if one misses.

Usage: python benchmarks/run.py [NAME...]. It uses the lab if that is up, and else starts one.
"""

import compileall
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import experiments
import goodput
import learning
import many_wardens
import reading
import rebuild
import recovery
import starting
import sweep
import throughput
import trainer_cpu
from results import Figure, record
from trainings import SSH_CONFIG

from fleet.common.locations import PACKAGE

LAB = str(Path(__file__).resolve().parent.parent / "scripts/lab")
BENCHMARKS: dict[str, Callable[[Path], Iterator[Figure]]] = {
    **{f"trainer_cpu_{it}": partial(trainer_cpu.trainer_cpu, it) for it in trainer_cpu.WORKS},
    "time_to_reward": learning.time_to_reward,
    "steps_cheap": throughput.cheap,
    "steps_heavy": throughput.heavy,
    "steps_camera": throughput.camera,
    "goodput": goodput.goodput,
    "warm_start": starting.warm_start,
    "footprint": starting.footprint,
    "start_64": starting.many,
    "auto": sweep.sweep,
    "large_sweep": experiments.large_sweep,
    "keeping_best": experiments.keeping_best,
    "reading": reading.reading,
    "recovery": recovery.recovery,
    "wardens": many_wardens.many_wardens,
    "steps_two_hosts": throughput.two_hosts,
    "rebuild": rebuild.rebuild,
}
NEED_LAB = {"steps_two_hosts", "rebuild"}


def main(names: list[str]) -> int:
    if set(names) - set(BENCHMARKS):
        sys.exit(f"The benchmarks are: {', '.join(BENCHMARKS)}.")
    # A job in the background ignores SIGINT, and its trainers would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    compileall.compile_dir(PACKAGE, quiet=1)  # As pip does, and as stock is.
    missed = []
    with ExitStack() as afterwards:
        for name in names or BENCHMARKS:
            if name in NEED_LAB and not SSH_CONFIG.exists():
                afterwards.callback(subprocess.run, [LAB, "down"])
                subprocess.run([LAB, "up", "2"], check=True)
            with tempfile.TemporaryDirectory() as scratch:
                for figure in BENCHMARKS[name](Path(scratch)):
                    record(figure)
                    missed += [] if figure.is_met else [figure.name]
    print(f"Missed: {', '.join(missed)}." if missed else "Every target is met.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
