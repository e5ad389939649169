"""Keeps results the user's, also when Fleet is started through sudo."""

import os
import sys
from pathlib import Path


def owner() -> tuple[int, int]:
    if sys.platform == "win32":
        return 0, 0  # Docker Desktop gives the files to the user, whoever writes them.
    through_sudo = os.environ.get("SUDO_UID", ""), os.environ.get("SUDO_GID", "")
    if os.getuid() == 0 and all(number.isdigit() for number in through_sudo):
        return int(through_sudo[0]), int(through_sudo[1])
    return os.getuid(), os.getgid()


def give_to_user(folder: Path, run: Path | None = None) -> None:
    """Hands over what root owns in and below the folder. A run's files go to the run's owner."""
    if sys.platform == "win32" or os.getuid() != 0 or not folder.exists():
        return
    user = (run.stat().st_uid, run.stat().st_gid) if run and run.stat().st_uid else owner()
    for path in [folder, *folder.rglob("*")] if user[0] else []:
        if path.lstat().st_uid == 0:
            os.lchown(path, *user)


def make_folder(folder: Path) -> None:
    """Makes a folder and its missing parents, all the user's."""
    missing = [path for path in [folder, *folder.parents] if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    if missing:
        give_to_user(missing[-1])
