"""A server as most people have one: Debian 13 with systemd and cgroup v2, and no Docker yet.

It is a virtual machine under QEMU's software emulation, in a container. Its user `dev` has sudo,
with the password `lab`.
"""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from docker import DockerClient
from docker.models.containers import Container
from docker.types import Mount
from lab_parts import (
    CAPABILITIES,
    HERE,
    LABEL,
    UNCONFINED,
    address_of,
    await_command,
    lab_id,
    lab_image,
    make_key,
    remove_containers,
    ssh_entry,
)

from fleet.cli.output import Output
from fleet.common.filesets import File
from fleet.images.builder import ImageBuilder

_BOOT_SECONDS = 1500


class LabVm:
    def __init__(self, folder: Path, engine: DockerClient) -> None:
        self._own = folder.resolve() / "vm"
        self.ssh_config = self._own / "ssh_config"
        self._engine = engine
        self._id = f"{lab_id(folder.resolve())}-vm"

    def up(self, images: Sequence[str] = ()) -> None:
        """`images` are tags on this machine, which Docker will have once it is installed there."""
        guest = lab_image(self._engine, "Debian 13", File(HERE / "labvm/guest.Dockerfile"))
        qemu = lab_image(self._engine, "QEMU", File(HERE / "labvm/qemu.Dockerfile"))
        self.down()
        self._own.mkdir(parents=True)
        for name in ("key", "host_key"):
            make_key(self._own / name)
        for script in ("labvm/boot.sh", "labhost/nest.sh"):
            shutil.copy(HERE / script, self._own)
        with Output().step("Making the disks, and booting"):
            self._export(guest)
            if images:
                base = ImageBuilder(self._engine, Output()).base().tag
                save = ["docker", "save", f"--output={self._own}/images.tar", base, *images]
                subprocess.run(save, check=True)
            address = address_of(self._start(qemu))
            host_key = (self._own / "host_key.pub").read_text()
            (self._own / "known_hosts").write_text(f"{address} {host_key}")
            entry = ssh_entry("vm", address, "dev", self._own)
            self.ssh_config.write_text(f"{entry}  ConnectTimeout 60\n")
            self.await_command("test -d /run/user/$(id -u)")
        for archive in self._own.glob("*.tar"):
            archive.unlink()

    def down(self) -> None:
        remove_containers(self._engine, self._id)
        shutil.rmtree(self._own, ignore_errors=True)

    def await_command(self, command: str) -> None:
        machine = self._engine.containers.get(f"fleet-lab-{self._id}")
        await_command(self.ssh_config, "vm", command, machine, _BOOT_SECONDS)

    def _export(self, image: str) -> None:
        made = self._engine.containers.create(image, labels={LABEL: self._id})
        export = ["docker", "export", f"--output={self._own}/guest.tar", str(made.id)]
        subprocess.run(export, check=True)
        made.remove()

    def _start(self, image: str) -> Container:
        return self._engine.containers.run(
            image,
            ["sh", "/lab/boot.sh"],
            name=f"fleet-lab-{self._id}",
            labels={LABEL: self._id},
            cap_add=CAPABILITIES,
            security_opt=UNCONFINED,
            mounts=[Mount("/lab", str(self._own), "bind", True), Mount("/disks", None)],
            init=True,
            detach=True,
        )
