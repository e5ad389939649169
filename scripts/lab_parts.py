"""What the lab's hosts and its cluster share."""

import hashlib
import tempfile
from pathlib import Path

from docker import DockerClient

from fleet.cli.output import Output
from fleet.common.download_settings import proxy_arguments
from fleet.common.file_lock import locked
from fleet.common.filesets import File, fingerprint, write_tar
from fleet.images import ledger
from fleet.images.builder import ImageBuilder

HERE = Path(__file__).resolve().parent
LABEL = "org.mlagents-fleet.lab"
# What a nested engine needs. `--privileged` would also expose the machine's devices and settings.
CAPABILITIES = ["SYS_ADMIN", "NET_ADMIN", "SYS_PTRACE", "SYS_NICE", "DAC_READ_SEARCH", "IPC_LOCK"]
UNCONFINED = ["seccomp=unconfined", "apparmor=unconfined"]


def lab_id(folder: Path) -> str:
    return hashlib.sha256(bytes(folder)).hexdigest()[:8]


def lab_image(engine: DockerClient, title: str, dockerfile: File, **arguments: str) -> str:
    output = Output()
    builder = ImageBuilder(engine, output)
    base, files = builder.base(), {"Dockerfile": dockerfile}
    tag = f"mlagents-fleet/lab:{fingerprint(files, base.id, *arguments.values())}"
    with locked(tag, output), tempfile.TemporaryFile() as context:
        if not builder.image_id(tag):
            write_tar(files, context)
            context.seek(0)
            with output.step(f"Building {title}"):
                engine.images.build(
                    fileobj=context,
                    custom_context=True,
                    tag=tag,
                    buildargs={"BASE": base.tag, **arguments, **proxy_arguments()},
                    network_mode="host",
                    forcerm=True,
                )
    ledger.note_built(tag)
    return tag


def remove_containers(engine: DockerClient, label: str) -> None:
    for made in engine.containers.list(all=True, filters={"label": f"{LABEL}={label}"}):
        made.remove(force=True, v=True)
