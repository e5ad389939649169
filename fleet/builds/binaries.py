"""Reads what system a program is for, and what it needs of that system."""

import re
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerNeedSection

from fleet.common.versions import version_key

_MACH_O = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_ELF_CPUS = {0x3E: "x86_64", 0x03: "x86", 0xB7: "arm64", 0x28: "arm"}
_WINDOWS_CPUS = {0x14C: "x86", 0xAA64: "arm64"}


@dataclass(frozen=True)
class Needs:
    libraries: list[str]
    glibc: str | None


def start_of(path: Path, length: int = 1024) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(length)


def platform_of(start: bytes) -> str | None:
    if start.startswith(b"\x7fELF"):
        return f"linux-{_ELF_CPUS.get(int.from_bytes(start[18:20], 'little'), 'other')}"
    if start.startswith(b"MZ"):
        header = int.from_bytes(start[60:64], "little")
        cpu = int.from_bytes(start[header + 4 : header + 6], "little")
        return f"windows-{_WINDOWS_CPUS.get(cpu, 'x86_64')}"
    return "macos" if start.startswith(_MACH_O) else None


def needs_of(path: Path) -> Needs:
    """The libraries and glibc version it needs. Empty unless it is a valid x86-64 ELF file."""
    libraries, versions = [], []
    if platform_of(start_of(path, 20)) == "linux-x86_64":
        with path.open("rb") as file:
            try:
                for section in ELFFile(file).iter_sections():
                    if isinstance(section, DynamicSection):
                        libraries += [vars(tag)["needed"] for tag in section.iter_tags("DT_NEEDED")]
                    elif isinstance(section, GNUVerNeedSection):
                        versions += [it.name for _, each in section.iter_versions() for it in each]
            except Exception:  # pyelftools lets many kinds through on a damaged file.
                return Needs([], None)
    numbers = [it[6:] for it in versions if re.fullmatch(r"GLIBC_\d+(\.\d+)+", it)]
    return Needs(libraries, max(numbers, key=version_key, default=None))
