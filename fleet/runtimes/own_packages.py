"""Unpacks Xvfb, Mesa and gdb from the system's own packages into a folder, without root."""

import platform
import re
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from fleet.common.errors import HostError

_KEYMAP_COMPILER_FOLDER = b"\0/usr/bin\0"


def system_name() -> str:
    system = platform.freedesktop_os_release()
    return re.sub(r"[^\w.]+", "-", f"{system['ID']} {system.get('VERSION_ID', '')}")


def unpack_graphics(packages: list[str], folder: Path) -> None:
    try:
        _unpack(packages, folder)
    except (OSError, subprocess.SubprocessError) as error:
        said = (getattr(error, "stderr", None) or str(error).encode()).decode(errors="replace")
        raise HostError(
            f"This machine lacks graphics packages, and Fleet could not fetch them: "
            f"{said.strip()[-300:]}",
            f"Ask the admin to run `apt install {' '.join(packages)}`. "
            "If the agents have no cameras, add --no-graphics instead.",
        ) from None
    # Xvfb calls /usr/bin/xkbcomp. With the folder's name blanked, it looks on PATH.
    for server in folder.glob("usr/bin/Xvfb"):
        blank = bytes(len(_KEYMAP_COMPILER_FOLDER))
        server.write_bytes(server.read_bytes().replace(_KEYMAP_COMPILER_FOLDER, blank))
    for driver in folder.glob("usr/share/vulkan/icd.d/*.json"):
        driver.write_text(driver.read_text().replace("/usr/lib/x86_64-linux-gnu/", ""))


def unpack_debugger(folder: Path) -> None:
    """Leaves the folder empty if it cannot, since a run can do without."""
    with suppress(OSError, subprocess.SubprocessError):
        _unpack(["gdb-minimal"], folder)


def _unpack(packages: list[str], folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        for made in ("lists/partial", "cache/archives/partial"):
            Path(scratch, made).mkdir(parents=True)
        apt = [
            *("apt-get", "-qq", "-o", f"Dir::State::Lists={scratch}/lists"),
            *("-o", f"Dir::Cache={scratch}/cache", "-o", "Debug::NoLocking=1"),
            # The system's hooks would tidy the system's own cache.
            *("-c", str(_without_hooks(Path(scratch)))),
        ]
        _run([*apt, "update"])
        _run([*apt, "install", "--download-only", "--no-install-recommends", *packages])
        for package in sorted(Path(scratch, "cache/archives").glob("*.deb")):
            _run(["dpkg-deb", "--extract", str(package), str(folder)])


def _without_hooks(scratch: Path) -> Path:
    hooks = [
        "APT::Update::Pre-Invoke",
        "APT::Update::Post-Invoke",
        "APT::Update::Post-Invoke-Success",
    ]
    (scratch / "apt.conf").write_text("".join(f"#clear {hook};\n" for hook in hooks))
    return scratch / "apt.conf"


def _run(command: list[str]) -> None:
    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=900, check=True)
