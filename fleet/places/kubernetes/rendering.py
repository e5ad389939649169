"""Writes a plan as manifests for `kubectl apply`."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from fleet.common.filesets import File, write_folder
from fleet.common.ownership import give_to_user, make_folder
from fleet.common.progress import Reporter
from fleet.common.shell_words import quoted
from fleet.places.kubernetes import images
from fleet.places.kubernetes.manifests import Manifests
from fleet.places.kubernetes.planning import cluster_plan
from fleet.plan.accepting import accept_alone
from fleet.plan.plan import Plan
from fleet.request.request import Request
from fleet.runtimes.compose import check_target

MARK = "run.yaml"


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def render_manifests(
    request: Request, out: Path, push: bool, reporter: Reporter
) -> tuple[Plan, list[Path]]:
    check_target(out, MARK)
    plan = cluster_plan(request)
    (plan,) = accept_alone([plan], reporter)
    docker = images.local_docker(reporter)
    if push:
        named = images.build_and_push(plan, docker, reporter).images
    else:
        named = images.named(plan, images.stages_of(plan, docker.base(plan)))
        reporter.note("The images are not pushed yet: add --push, or run `fleet build` likewise.")
    files = _write_manifests(plan, named, out)
    reporter.note(f"Train with: kubectl apply -f {quoted(str(out))}")
    return plan, files


def _write_manifests(plan: Plan, named: Mapping[str, Any], out: Path) -> list[Path]:
    """The volume stands apart, so that the rest can be deleted without it."""
    manifests = Manifests(plan, named, secrets.token_hex(4))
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
