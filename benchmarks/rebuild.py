"""A small change to a 330 MB build: the bytes that it costs, and the time to the next step."""

import asyncio
import json
import random
import shutil
import subprocess
import sys
import tarfile
import time
from collections.abc import Iterator
from pathlib import Path

import rattler
from results import Figure, interleaved, ratios
from trainings import SSH_CONFIG, Job, Training, end

from fleet.sample.build import CONFIG

STEADY_FILES, STEADY_BYTES = 240, 1_350_000
CHANGING_FILES, CHANGING_BYTES = 6, 1_000_000


def changed_a_little(content: bytes, luck: random.Random) -> bytes:
    """Four bytes in every 4 kB, and an insertion that shifts all that follows."""
    changed = bytearray(content)
    for offset in range(0, len(changed) - 4, 4096):
        changed[offset : offset + 4] = luck.randbytes(4)
    changed[1000:1000] = luck.randbytes(777)
    return bytes(changed)


def on_host(script: str) -> str:
    return subprocess.check_output(["ssh", "-F", str(SSH_CONFIG), "lab1", script], text=True)


def received_megabytes() -> float:
    return int(on_host("cat /sys/class/net/eth0/statistics/rx_bytes")) / 1e6


async def installed_rsync(prefix: Path) -> str:
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], ["rsync"], virtual_packages=system)
    await rattler.install(records, prefix, show_progress=False)
    return str(prefix / "bin/rsync")


class Rebuilds:
    def __init__(self, scratch: Path) -> None:
        """Readies the host for both. Random content cannot be compressed, and no host has it."""
        self.job, self._luck = Job(scratch, 100), random.Random()
        self.megabytes: dict[str, list[float]] = {"fleet": [], "rsync": []}
        data = self.job.build / "BallBalance_Data"
        for number in range(STEADY_FILES):
            (data / f"Managed/UnityEngine.{number}.dll").write_bytes(
                self._luck.randbytes(STEADY_BYTES)
            )
        self._changing = [data / f"level{number}.resS" for number in range(CHANGING_FILES)]
        for path in self._changing:
            path.write_bytes(self._luck.randbytes(CHANGING_BYTES))
        proxy = f'"{sys.executable}" "{Path(__file__).with_name("slow_link.py")}" %h %p'
        self._program = shutil.which("rsync") or asyncio.run(installed_rsync(scratch / "rsync"))
        self._slow = scratch / "ssh_config"
        self._slow.write_text(f"ProxyCommand {proxy}\nInclude {SSH_CONFIG}\n")
        on_host("command -v rsync || (sudo apt-get update && sudo apt-get install -y rsync)")
        built = self.job.command(
            "build", "--json", "--release=1.1.0", "--runtime=process", *self._to(SSH_CONFIG)
        )
        self._prefix = json.loads(built)["images"]["trainer"]["name"]
        self.job.command("push", "--env=build", *self._to(SSH_CONFIG))
        self._rsync(SSH_CONFIG)

    def change(self) -> None:
        for path in self._changing:
            path.write_bytes(changed_a_little(path.read_bytes(), self._luck))

    def fleet(self) -> float:
        before = received_megabytes()
        with self.job.fleet(*self._to(self._slow), "--num-envs=4") as training:
            seconds = training.reach(1).seen - training.began
            self.megabytes["fleet"].append(received_megabytes() - before)
        return seconds

    def rsync_and_stock(self) -> float:
        before, began = received_megabytes(), time.monotonic()
        self._rsync(self._slow)
        learn = (
            f"mlagents-learn {CONFIG} --env=build/BallBalance --no-graphics --num-envs=4 --force"
        )
        script = f"cd bench; PATH={self._prefix}/bin:$PATH exec {learn}"
        command = ["ssh", "-tt", "-F", str(self._slow), "lab1", script]
        training = Training(command, "", stdin=subprocess.DEVNULL)
        seconds = training.reach(1).seen - began
        self.megabytes["rsync"].append(received_megabytes() - before)
        end(training)
        return seconds

    def layer_megabytes(self) -> float:
        """What a registry is sent for an image with the build as one layer."""
        with tarfile.open(self.job.folder / "layer.tar.gz", "w:gz", compresslevel=6) as layer:
            layer.add(self.job.build, "build")
        return (self.job.folder / "layer.tar.gz").stat().st_size / 1e6

    def _to(self, config: Path) -> list[str]:
        return ["--no-graphics", "--host=lab1", f"--ssh-config={config}"]

    def _rsync(self, config: Path) -> None:
        sent = [it for it in ("build", CONFIG) if (self.job.folder / it).exists()]
        command = [self._program, "-az", "--delete", "-e", f"ssh -F {config}", *sent, "lab1:bench/"]
        subprocess.run(command, cwd=self.job.folder, check=True)


def rebuild(scratch: Path) -> Iterator[Figure]:
    rebuilds = Rebuilds(scratch)
    measures = {"fleet": rebuilds.fleet, "stock": rebuilds.rsync_and_stock}
    found = interleaved(measures, before_each=rebuilds.change)
    beside = {"rsync": rebuilds.megabytes["rsync"], "one_layer": rebuilds.layer_megabytes()}
    yield Figure("rebuild_mb", rebuilds.megabytes["fleet"], at_most=1, beside=beside)
    yield Figure("rebuild_to_step", ratios(found["fleet"], found["stock"]), at_most=2, beside=found)
