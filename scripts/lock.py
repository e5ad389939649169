"""Generates images/locks/VERSION-VARIANT.json from images/intents/VERSION.yaml.

Usage: python scripts/lock.py VERSION...
"""

import asyncio
import importlib.metadata
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import rattler
import yaml
from packaging.utils import canonicalize_name

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

IMAGES = Path(__file__).resolve().parent.parent / "images"
OLDEST_GLIBC = "2.28"
INSTALLER_PYTHON = "3.11"
# The warden compresses cores; wheel and setuptools build the packages that have no wheel.
FLEET_NEEDS = ["zstandard"]
INSTALL_TOOLS = ["pip", "wheel", "setuptools <81"]

Package = dict[str, Any]


def solve_conda(specs: list[str]) -> list[rattler.RepoDataRecord]:
    system = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in [("__glibc", OLDEST_GLIBC), ("__linux", "4.18"), ("__unix", "0")]
    ]
    solving = rattler.solve(
        ["conda-forge"], specs, platforms=["linux-64", "noarch"], virtual_packages=system
    )
    return sorted(asyncio.run(solving), key=lambda record: record.name.normalized)


def solve_pip(requirements: list[str], pins: dict[str, str], python: str) -> list[Package]:
    """Resolves the requirements at the pinned versions. A pinned torch brings nothing with it."""
    with tempfile.TemporaryDirectory() as scratch:
        files = {
            "wanted.in": requirements,
            "pins.txt": [f"{name}=={version}" for name, version in pins.items()],
            "excluded.txt": ["torch"] if "torch" in pins else [],
        }
        for name, lines in files.items():
            Path(scratch, name).write_text("\n".join(lines))
        command = [
            *(sys.executable, "-m", "uv", "pip", "compile", "wanted.in", "--quiet"),
            *("--constraints", "pins.txt", "--excludes", "excluded.txt"),
            *("--python-version", python, "--format", "pylock.toml"),
            *("--python-platform", f"x86_64-manylinux_{OLDEST_GLIBC.replace('.', '_')}"),
        ]
        solved = subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.PIPE, text=True)
    return [
        {
            "name": package["name"],
            "version": package["version"],
            "sha256": sorted(
                file["hashes"]["sha256"] for file in package.get("wheels") or [package["sdist"]]
            ),
        }
        for package in tomllib.loads(solved.stdout)["packages"]
    ]


def lock_role(
    conda_specs: list[str], requirements: list[str], pins: dict[str, str]
) -> tuple[dict[str, list[Package]], dict[str, str]]:
    """Returns one role's packages, and the version of each Python package among them."""
    records = solve_conda(conda_specs + INSTALL_TOOLS)
    python = next(str(r.version) for r in records if r.name.normalized == "python")
    from_conda: dict[str, str] = {
        canonicalize_name(record.name.normalized.replace("pytorch", "torch")): str(record.version)
        for record in records
        if any(needed.split()[0] == "python" for needed in record.depends)
    }
    solved = solve_pip(requirements + FLEET_NEEDS, pins | from_conda, python)
    role = {
        "conda": [
            {
                "name": record.name.normalized,
                "version": str(record.version),
                "file": f"{record.subdir}/{record.file_name}",
                "sha256": (record.sha256 or b"").hex(),
            }
            for record in records
        ],
        "pip": [package for package in solved if package["name"] not in from_conda],
    }
    return role, {package["name"]: package["version"] for package in solved}


def write_locks(version: str) -> None:
    intent = yaml.safe_load((IMAGES / "intents" / f"{version}.yaml").read_text())
    common = [f"python {intent['python']}.*", *intent.get("conda", [])]
    player = None
    for variant, extras in intent["variants"].items():
        trainer, versions = lock_role(
            [*common, *extras.get("conda", [])],
            [f"mlagents=={version}", *intent["pip"], *extras.get("pip", [])],
            pins={},
        )
        # Variants share one player, so they share its image too.
        if player is None:
            player, _ = lock_role(common, [f"mlagents-envs=={version}"], pins=versions)
        path = IMAGES / "locks" / f"{version}-{variant}.json"
        lock = {"mlagents": version, "variant": variant, "trainer": trainer, "player": player}
        path.write_text(json.dumps(lock, indent=1) + "\n")
        print(f"Wrote {path.name}")


def write_installer_lock() -> None:
    """Pins what installs the locks inside an image to the py-rattler that made them."""
    wanted = f"py-rattler=={importlib.metadata.version('py-rattler')}"
    (package,) = solve_pip([wanted], {}, INSTALLER_PYTHON)
    hashes = "".join(f" \\\n    --hash=sha256:{digest}" for digest in package["sha256"])
    (IMAGES / "locks" / "installer.txt").write_text(f"{wanted}{hashes}\n")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    write_installer_lock()
    for version in sys.argv[1:]:
        write_locks(version)
