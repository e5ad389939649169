"""Generates images/locks/FAMILY-VARIANT.json from images/intents/FAMILY.yaml.

Usage: python scripts/lock.py [VERSION...], for the families of those versions of mlagents, or all.
"""

import importlib.metadata
import json
import sys
from pathlib import Path
from typing import Any

import yaml

from fleet.releases.locks import Lock, Parts
from fleet.software.conda import solve_conda
from fleet.software.pypi import Unsolvable, solve_pip, with_hashes
from fleet.software.solving import NEWER_PETTINGZOO

IMAGES = Path(__file__).resolve().parent.parent / "images"
INSTALLER_PYTHON = "3.11"
# The warden compresses cores.
FLEET_NEEDS = ["zstandard"]
# The notifier runs in the trainer's image.
TRAINER_NEEDS = ["urllib3"]

Versions = dict[str, str]


def lock_role(
    conda_specs: list[str],
    wanted: dict[str, list[str]],
    overrides: list[str],
    known: dict[str, Versions],
) -> tuple[dict[str, Any], dict[str, Versions]]:
    """`wanted` and `known` are by release. What all the releases have in common is listed once."""
    conda = solve_conda(conda_specs) or sys.exit(f"conda-forge has no {conda_specs}.")
    python, from_conda = Parts(conda, [], []).python, Parts(conda, [], []).versions
    solved: dict[str, Versions] = {}
    preferred: Versions = {}
    for release, requirements in reversed(wanted.items()):
        solved[release] = solve_pip(
            requirements + FLEET_NEEDS,
            python,
            overrides=overrides,
            preferred=preferred | known.get(release, {}) | from_conda,
            without={"torch"} & set(from_conda),
        )
        preferred = solved[release] | preferred
    from_pip = {release: solved[release].items() - from_conda.items() for release in wanted}
    shared = set.intersection(*from_pip.values())
    role = {
        "conda": conda,
        "pip": with_hashes(dict(shared), python),
        "own": {name: with_hashes(dict(it - shared), python) for name, it in from_pip.items()},
    }
    return role, solved


def write_locks(family: str, intent: dict[str, Any]) -> None:
    common = [f"python {intent['python']}.*", *intent.get("conda", [])]
    for variant, extras in intent["variants"].items():
        beyond = extras.get("beyond_bounds", [])
        more = [*intent["pip"], *extras.get("pip", []), *beyond, *TRAINER_NEEDS]
        wanted = {it: [f"mlagents=={it}", *more] for it in intent["releases"]}
        trainer, versions = lock_role([*common, *extras.get("conda", [])], wanted, beyond, {})
        lock = {"beyond_bounds": beyond, "trainer": trainer}
        # Variants share one player, so they share its image too.
        if variant == "cpu":
            own = intent.get("player", [])
            wanted = {it: [f"mlagents-envs=={it}", *own] for it in intent["releases"]}
            lock["player"] = lock_role(common, wanted, [], versions)[0]
        path = IMAGES / "locks" / f"{family}-{variant}.json"
        path.write_text(as_text(lock))
        print(f"Wrote {path.name}")


def write_extras(intent: dict[str, Any]) -> None:
    """What each adds to the locks that have just been written, or changes in them."""
    for name, wanted in intent.get("extras", {}).items():
        packages = {}
        for release in intent["releases"]:
            every = [Lock(release, it).parts("trainer") for it in intent["variants"]]
            cpu = every[0]
            try:
                solved = solve_pip(
                    [f"mlagents=={release}", *wanted, *intent["pip"]],
                    cpu.python,
                    overrides=[NEWER_PETTINGZOO],
                    preferred=cpu.versions,
                    without={"torch"},
                )
            except Unsolvable as problem:
                print(f"{release} gets no {name}: {problem}")
                continue
            # Variants may differ in a package that none of them needs changed.
            in_all = set.intersection(*(set(it.versions) for it in every))
            added = {k: v for k, v in solved.items() if k not in in_all or cpu.versions[k] != v}
            packages[release] = with_hashes(added, cpu.python)
        path = IMAGES / "locks" / "extras" / f"{name}.json"
        path.parent.mkdir(exist_ok=True)
        names = [it.partition("==")[0] for it in wanted]
        path.write_text(as_text({"wanted": names, "packages": packages}))
        print(f"Wrote extras/{path.name}")


def as_text(value: Any, indent: str = "") -> str:
    """JSON with one package on each line."""
    inner = indent + " "
    if isinstance(value, dict) and "sha256" not in value:
        rows = [f"{inner}{json.dumps(key)}: {as_text(it, inner)}" for key, it in value.items()]
        return "{\n" + ",\n".join(rows) + f"\n{indent}}}" + "\n" * (not indent)
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(inner + json.dumps(it) for it in value) + f"\n{indent}]"
    return json.dumps(value)


def write_installer_lock() -> None:
    """Pins what installs the locks inside an image to the py-rattler that made them."""
    version = importlib.metadata.version("py-rattler")
    (package,) = with_hashes({"py-rattler": version}, INSTALLER_PYTHON)
    hashes = "".join(f" \\\n    --hash=sha256:{digest}" for digest in package["sha256"])
    (IMAGES / "locks" / "installer.txt").write_text(f"py-rattler=={version}{hashes}\n")


def main(versions: set[str]) -> None:
    intents = {it.stem: yaml.safe_load(it.read_text()) for it in IMAGES.glob("intents/*.yaml")}
    if unknown := versions.difference(*(it["releases"] for it in intents.values())):
        sys.exit(f"No intent lists {', '.join(unknown)}.\n{__doc__}")
    write_installer_lock()
    for family, intent in sorted(intents.items()):
        if not versions or versions & set(intent["releases"]):
            write_locks(family, intent)
    for intent in intents.values():
        if not versions or versions & set(intent["releases"]):
            write_extras(intent)


if __name__ == "__main__":
    main(set(sys.argv[1:]))
