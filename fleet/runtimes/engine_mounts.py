"""Finds out, before anything is built, whether the engine can see the user's folders."""

import io
import secrets
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
from docker import APIClient, types
from docker.errors import APIError

from fleet.common.findings import Finding, error
from fleet.common.locations import state_dir
from fleet.common.ownership import make_folder
from fleet.images.stages import REPOSITORY
from fleet.runtimes.engine_traits import Traits
from fleet.runtimes.machine import nearest_existing

_PLAIN_DISKS = ("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs")
_ELSEWHERE = "On a host, give --host-dir a folder of its own disk. Here, {}."


def unseen_folders(api: APIClient, engine: Traits, results: Path) -> Iterator[Finding]:
    """An engine looks as root, whom an NFS server may turn away, and the snap sees only a part."""
    if engine.is_rootless or engine.is_desktop:
        return
    if not engine.is_snap and _is_on_plain_disk(results) and _is_on_plain_disk(state_dir()):
        return
    make_folder(state_dir())
    with ExitStack() as cleanup:
        # Like a run's inputs, it lies below a folder that only the user may enter.
        private = Path(
            cleanup.enter_context(tempfile.TemporaryDirectory(dir=state_dir())), "inputs"
        )
        private.mkdir()
        image = _import_empty_image(api)
        cleanup.callback(api.remove_image, image)
        for shown, tried, advice in [
            (state_dir(), private, "set FLEET_STATE_DIR to one"),
            (nearest_existing(results), nearest_existing(results), "give --results-dir one"),
        ]:
            if refusal := _refusal(api, image, tried):
                why = "the snap sees only some folders" if engine.is_snap else refusal
                cause = f"Docker cannot reach {shown}: {why}."
                fix = f"{_ELSEWHERE.format(advice)} Or add --runtime process."
                yield error("host-folders", cause, fix)


def _is_on_plain_disk(folder: Path) -> bool:
    mounts = [
        it for it in psutil.disk_partitions(True) if folder.resolve().is_relative_to(it.mountpoint)
    ]
    innermost = max(reversed(mounts), key=lambda it: len(it.mountpoint), default=None)
    return bool(innermost and innermost.fstype in _PLAIN_DISKS)


def _import_empty_image(api: APIClient) -> str:
    archive, tag = io.BytesIO(), secrets.token_hex(4)
    with tarfile.open(fileobj=archive, mode="w") as files:
        files.addfile(tarfile.TarInfo(tag))
    api.import_image_from_data(archive.getvalue(), f"{REPOSITORY}/empty", tag)
    return f"{REPOSITORY}/empty:{tag}"


def _refusal(api: APIClient, image: str, folder: Path) -> str | None:
    """The engine checks a mount's source as it creates the container, so that need not start."""
    config = api.create_host_config(mounts=[types.Mount("/tried", str(folder), "bind", True)])
    try:
        made = api.create_container(image, ["none"], host_config=config)
    except APIError as refused:
        if "mount config" not in str(refused.explanation):
            raise
        is_denied = "permission denied" in str(refused.explanation)
        return "root may not enter it, as on an NFS share" if is_denied else "it does not see it"
    with suppress(APIError):
        api.remove_container(made["Id"])
    return None
