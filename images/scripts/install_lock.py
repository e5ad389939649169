"""Installs one role of a lock into a folder. Needs py-rattler and requests, and no root.

Usage: install_lock.py PACKAGES.json PREFIX DOWNLOADS
"""

from __future__ import annotations

import asyncio
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

import rattler
import requests
from requests.adapters import HTTPAdapter, Retry

RETRY = Retry(
    2, backoff_factor=0.5, status_forcelist=[429, *range(500, 600)], raise_on_status=False
)
# Headers, static libraries and manuals: a fifth of the size, and never read in a run.
UNUSED = ["include", "share/doc", "share/man", "lib/*.a", "lib/python*/site-packages/torch/include"]


def download(package: dict[str, str], folder: Path) -> Path:
    target = folder / Path(package["file"]).name
    if target.is_file():
        return target
    channel = os.environ.get("FLEET_CONDA_CHANNEL") or rattler.Channel("conda-forge").base_url
    part = target.with_suffix(".part")
    try:
        digest = fetch(f"{channel.rstrip('/')}/{package['file']}", part)
    except requests.HTTPError as error:
        # The error's own text holds the address, which may hold a password.
        problem = f"the server answered {error.response.status_code}"
    except requests.RequestException as error:
        problem = type(error).__name__
    else:
        if digest == package["sha256"]:
            part.replace(target)
            return target
        problem = "its SHA-256 is not the one in the lock"
    sys.exit(f"Could not download {package['file']} from conda-forge: {problem}.")


def fetch(url: str, target: Path) -> str:
    """Returns its SHA-256. A download that breaks off is continued, as long as it gets further."""
    with requests.Session() as session, target.open("w+b") as file:
        session.mount(url, HTTPAdapter(max_retries=RETRY))
        while True:
            had = file.tell()
            try:
                append(session, url, file)
                break
            except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                if file.tell() <= had:
                    raise
        file.seek(0)
        digest = hashlib.sha256()
        for chunk in iter(lambda: file.read(1 << 20), b""):
            digest.update(chunk)
    return digest.hexdigest()


def append(session: requests.Session, url: str, file: IO[bytes]) -> None:
    headers = {"Range": f"bytes={file.tell()}-"} if file.tell() else {}
    with session.get(url, headers=headers, stream=True, timeout=180) as response:
        response.raise_for_status()
        if response.status_code != 206:
            file.seek(0)
            file.truncate()
        response.raw.enforce_content_length = True  # Only urllib3 2 does so by itself.
        for chunk in response.iter_content(1 << 16):
            file.write(chunk)


async def link(archives: list[Path], prefix: Path) -> None:
    records = [await rattler.RepoDataRecord.from_package_archive(path) for path in archives]
    with tempfile.TemporaryDirectory(dir=prefix.parent) as unpacked:
        await rattler.install(
            records,
            prefix,
            cache_dir=Path(unpacked),
            execute_link_scripts=False,
            show_progress=False,
        )


def pip_install(packages: list[dict[str, Any]], prefix: Path) -> None:
    requirements = prefix / "requirements.txt"
    requirements.write_text(
        "".join(
            f"{package['name']}=={package['version']}"
            + "".join(f" --hash=sha256:{digest}" for digest in package["sha256"])
            + "\n"
            for package in packages
        )
    )
    command = [
        *(str(prefix / "bin/python"), "-I", "-m", "pip", "install", "-r", str(requirements)),
        *("--require-hashes", "--no-deps", "--no-build-isolation", "--no-compile", "--no-user"),
        *("--no-cache-dir", "--no-warn-script-location", "--disable-pip-version-check"),
        *("--progress-bar", "off", "--ignore-requires-python"),
    ]
    if subprocess.run(command, env={**os.environ, "PIP_ROOT_USER_ACTION": "ignore"}).returncode:
        sys.exit("pip could not install the locked packages.")


def compile_bytecode(prefix: Path) -> None:
    """Halves start-up. Checked by hash, not time, since image layers round the times."""
    command = [
        *(str(prefix / "bin/python"), "-I", "-m", "compileall", "-qq", "-f", "-j", "0"),
        *("-x", "/tests?/", "--invalidation-mode", "unchecked-hash", str(prefix / "lib")),
    ]
    # Some packages ship files for other Python versions, so the status says nothing.
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def main(packages_file: Path, prefix: Path, downloads: Path) -> None:
    packages = json.loads(packages_file.read_text())
    for folder in (downloads, prefix):
        folder.mkdir(parents=True, exist_ok=True)
    if packages["conda"]:  # Otherwise the folder has its Python already.
        print(f"Downloading {len(packages['conda'])} conda-forge packages", flush=True)
        with ThreadPoolExecutor(6) as pool:
            archives = list(pool.map(lambda it: download(it, downloads), packages["conda"]))
        print("Unpacking them", flush=True)
        asyncio.run(link(archives, prefix))
    if packages["pip"]:
        pip_install(packages["pip"], prefix)
    for path in [path for pattern in UNUSED for path in prefix.glob(pattern)]:
        # A link such as lib/python3.1 lists the same folder twice.
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    print("Compiling to bytecode", flush=True)
    compile_bytecode(prefix)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
