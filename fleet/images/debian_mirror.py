"""Finds a Debian mirror, and fetches verified packages from it."""

import hashlib
import lzma
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import requests

from fleet.common.download_settings import ca_bundle
from fleet.common.errors import HostError
from fleet.common.http import retrying_session

SUITE = "bookworm"
_INDEX = "main/binary-amd64/Packages.xz"
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_FIX = (
    "Make a container registry reachable, set FLEET_DEBIAN_MIRROR to the address of a Debian "
    "mirror, or name a local Debian image with --base-image."
)

Package = dict[str, str]


def configured_mirror(apt: Path = Path("/etc/apt")) -> str | None:
    if chosen := os.environ.get("FLEET_DEBIAN_MIRROR"):
        return chosen.rstrip("/")
    # A mirror's path is /debian. Vendors' own repositories end in /linux/debian and the like.
    for path in [apt / "sources.list", *sorted(apt.glob("sources.list.d/debian*"))]:
        if path.is_file():
            sources = re.sub(r"#.*", "", path.read_text(errors="replace"))
            if found := re.search(r"(https?://\S+?(?<!/linux)/debian)/?\s", sources):
                return found[1]
    return None


@dataclass(frozen=True)
class Mirror:
    address: str

    @classmethod
    def find(cls) -> "Mirror":
        if address := configured_mirror():
            return cls(address)
        raise HostError("The base image cannot be pulled, and no Debian mirror is set.", _FIX)

    @property
    def public_address(self) -> str:
        parts = urlsplit(self.address)
        return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()

    def packages(self) -> dict[str, Package]:
        listed = re.search(rf"^ ([0-9a-f]{{64}}) +\d+ {_INDEX}$", self._release(), re.MULTILINE)
        if not listed:
            raise HostError(f"{self.public_address} has no Debian {SUITE} for x86-64.", _FIX)
        index = lzma.decompress(self.fetch(f"dists/{SUITE}/{_INDEX}", listed[1])).decode()
        wanted = r"^(Package|Essential|Depends|Pre-Depends|Filename|SHA256): (.*)$"
        entries = (dict(re.findall(wanted, text, re.MULTILINE)) for text in index.split("\n\n"))
        return {entry["Package"]: entry for entry in entries if entry}

    def fetch(self, path: str, sha256: str) -> bytes:
        content = _get(f"{self.address}/{path}")
        if hashlib.sha256(content).hexdigest() != sha256:
            raise HostError(
                f"{path} from the Debian mirror does not match its checksum.",
                "The mirror may be updating. Try again in a few minutes.",
            )
        return content

    def _release(self) -> str:
        """The root of trust: checked by Debian's signature where that can be done, else by TLS."""
        url = f"{self.address}/dists/{SUITE}/InRelease"
        if can_check_signature():
            return _signed_text(_get(url), self.public_address)
        return _get(re.sub("^http:", "https:", url)).decode()


def can_check_signature() -> bool:
    return bool(shutil.which("gpgv")) and _KEYRING.is_file()


def _signed_text(signed: bytes, mirror: str) -> str:
    with tempfile.TemporaryDirectory() as home:
        text = Path(home, "Release")
        command = ["gpgv", "--homedir", home, "--keyring", str(_KEYRING), "--status-fd", "1"]
        check = subprocess.run(
            [*command, "--output", str(text)], input=signed, capture_output=True, timeout=60
        )
        said = re.findall(r"^\[GNUPG:\] (\w+)", check.stdout.decode(errors="replace"), re.MULTILINE)
        # Debian signs with several keys, and gpgv fails if the keyring lacks any of them. As for
        # apt, one good signature is enough while none is bad.
        if "GOODSIG" in said and not {"BADSIG", "ERROR", "NODATA"} & set(said):
            return text.read_text("utf-8")
    raise HostError(
        f"The package list of {mirror} does not carry a valid signature of Debian's.",
        "Update the package debian-archive-keyring, set FLEET_DEBIAN_MIRROR to another mirror, "
        "or name a local Debian image with --base-image.",
    )


def _get(url: str, *, may_restart: bool = True) -> bytes:
    try:
        with retrying_session() as session:
            response = session.get(url, timeout=120, verify=str(ca_bundle() or "") or True)
        if response.ok:
            return response.content
        problem = f"the server answered {response.status_code}"
    except requests.RequestException as error:
        if may_restart and isinstance(error, requests.exceptions.ChunkedEncodingError):
            return _get(url, may_restart=False)  # The body broke off, which urllib3 leaves to us.
        problem = type(error).__name__
    raise HostError(f"Cannot fetch {urlsplit(url).path} from the Debian mirror: {problem}.", _FIX)
