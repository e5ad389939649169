"""Writes a plan as manifests for `kubectl apply`."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from fleet.common.filesets import File, write_folder
from fleet.common.ownership import give_to_user, make_folder
from fleet.places.kubernetes.manifests import Manifests
from fleet.plan.plan import Plan

MARK = "run.yaml"


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def write_manifests(plan: Plan, images: Mapping[str, Any], out: Path) -> list[Path]:
    """The volume stands apart, so that the rest can be deleted without it."""
    manifests = Manifests(plan, images, secrets.token_hex(4))
    secret, *others = manifests.others()
    groups = {"keys.yaml": [secret], "results.yaml": [manifests.volume()]}
    groups[MARK] = [*others, manifests.trainer()]
    for manifest in (it for group in groups.values() for it in group if plan.settings.namespace):
        manifest["metadata"]["namespace"] = plan.settings.namespace
    files = {
        name: File(yaml.dump_all(group, Dumper=_Dumper, sort_keys=False).encode())
        for name, group in groups.items()
    }
    make_folder(out)
    write_folder({**files, ".gitignore": File(b"/keys.yaml\n")}, out)
    (out / "keys.yaml").chmod(0o600)
    give_to_user(out)
    return [out / name for name in files]
