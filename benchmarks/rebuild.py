"""Measures what `fleet push` puts on the wire after a small change to a 330 MB build.

Usage: python benchmarks/rebuild.py, after `scripts/lab up 1`. Writes benchmarks/out/results.json.
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from results import record

from fleet.releases.catalogue import find_release
from fleet.sample.build import write_sample

ROOT = Path(__file__).resolve().parent.parent
SSH_CONFIG = str(ROOT / ".lab/ssh_config")
TARGET_MB = 1
STEADY_FILES, STEADY_BYTES = 240, 1_350_000
CHANGING_FILES, CHANGING_BYTES = 6, 1_000_000


def changed_a_little(content: bytes, luck: random.Random) -> bytes:
    """Four bytes in every 4 kB, and an insertion that shifts all that follows."""
    changed = bytearray(content)
    for offset in range(0, len(changed) - 4, 4096):
        changed[offset : offset + 4] = luck.randbytes(4)
    changed[1000:1000] = luck.randbytes(777)
    return bytes(changed)


def received_by_host() -> int:
    counter = "cat /sys/class/net/eth0/statistics/rx_bytes"
    return int(subprocess.check_output(["ssh", "-F", SSH_CONFIG, "lab1", counter]))


def pushed_megabytes(build: Path) -> float:
    before = received_by_host()
    push = ["push", "--env", str(build), "--no-graphics", "--ssh-config", SSH_CONFIG]
    subprocess.run([sys.executable, "-m", "fleet", *push, "--host", "lab1"], check=True)
    return (received_by_host() - before) / 1e6


def main() -> int:
    luck = random.Random()  # Random content cannot be compressed, and no host has it already.
    with tempfile.TemporaryDirectory() as scratch:
        build = write_sample(Path(scratch), find_release("1.1.0")).parent
        data = build / "BallBalance_Data"
        for number in range(STEADY_FILES):
            (data / f"Managed/UnityEngine.{number}.dll").write_bytes(luck.randbytes(STEADY_BYTES))
        changing = [data / f"level{number}" for number in range(CHANGING_FILES)]
        for path in changing:
            path.write_bytes(luck.randbytes(CHANGING_BYTES))
        pushed_megabytes(build)
        for path in changing:
            path.write_bytes(changed_a_little(path.read_bytes(), luck))
        megabytes = pushed_megabytes(build)
    return record({"rebuild_mb": (megabytes, TARGET_MB)})


if __name__ == "__main__":
    sys.exit(main())
