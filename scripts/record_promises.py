"""Records what a released commit writes and accepts, in tests/promises/COMMIT.

It trains with that commit's code: here, on a lab host and on the lab's cluster. It starts those
itself, unless FLEET_TEST_LAB and FLEET_TEST_CLUSTER name ones that are up.
"""

import argparse
import json
import os
import shutil
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from json_examples import GROUPS, keys_of, run_examples
from lab import Lab
from lab_cluster import LabCluster
from promised_project import write_far_notes, write_inputs, write_run
from public_interface import documented_names, flags_in, signatures, verbs_in
from released_code import REPOSITORY, ReleasedFleet, short_name, unpack

from fleet.common.locations import state_dir
from fleet.runtimes.engine import connect

# The same on every machine, since the recorded files hold this path.
SCRATCH = Path("/tmp/fleet-promises")
PROJECT, STATE, RECORDED = SCRATCH / "project", SCRATCH / "state", SCRATCH / "recorded"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    commit = short_name(parser.parse_args().commit)
    target = REPOSITORY / "tests/promises" / commit
    if target.exists():
        sys.exit(f"{target} exists. What a release promised does not change.")
    with _scratch_folder(), _lab() as (lab, cluster):
        shutil.copy(lab.ssh_config, PROJECT)
        # Through a link, since the note of a run holds the kubeconfig's path.
        (PROJECT / "lab").symlink_to(cluster.folder)
        kubeconfig = PROJECT / "lab" / cluster.kubeconfig.name
        variables = {**os.environ, "FLEET_STATE_DIR": str(STATE), "KUBECONFIG": str(kubeconfig)}
        fleet = ReleasedFleet(unpack(commit, SCRATCH / "code"), PROJECT, variables)
        write_inputs(fleet)
        write_far_notes(fleet, RECORDED / "notes", cluster.registry)
        write_run(fleet, RECORDED / "notes")
        left_out = shutil.ignore_patterns("build", "ssh_config", "lab")
        shutil.copytree(PROJECT, RECORDED / "project", ignore=left_out)
        (RECORDED / "interface.json").write_text(json.dumps(_interface(fleet), indent=1) + "\n")
        _refuse_private_text(RECORDED)
        shutil.copytree(RECORDED, target)
    print(f"Wrote {target}")


@contextmanager
def _scratch_folder() -> Iterator[None]:
    SCRATCH.mkdir()
    try:
        PROJECT.mkdir()
        STATE.mkdir()
        # Images outlive this script, so they go in the list that `fleet prune` reads.
        (state_dir() / "images").mkdir(parents=True, exist_ok=True)
        (STATE / "images").symlink_to(state_dir() / "images")
        yield
    finally:
        shutil.rmtree(SCRATCH)


@contextmanager
def _lab() -> Iterator[tuple[Lab, LabCluster]]:
    engine = connect()[0]
    kept_lab, kept_cluster = map(os.environ.get, ("FLEET_TEST_LAB", "FLEET_TEST_CLUSTER"))
    lab = Lab(Path(kept_lab or SCRATCH / "lab"), engine)
    cluster = LabCluster(Path(kept_cluster or SCRATCH / "lab"), engine)
    with ExitStack() as started:
        if not kept_lab:
            started.callback(lab.down)
            lab.up(["docker"])
        if not kept_cluster:
            started.callback(cluster.down)
            cluster.up()
        yield lab, cluster


def _interface(fleet: ReleasedFleet) -> dict[str, Any]:
    verbs = {verb: flags_in(fleet(verb, "--help")) for verb in verbs_in(fleet("--help"))}
    shown = {example.command.split()[0] for group in GROUPS.values() for example in group}
    if missing := verbs.keys() - shown:
        sys.exit(f"Add an example of {', '.join(sorted(missing))} to scripts/json_examples.py.")
    return {
        "written_in": str(PROJECT),
        "flags_take_a_value": verbs,
        "envs": {name: signatures(fleet.code, name) for name in documented_names(fleet.code)},
        "json": {group: _examples(fleet, group) for group in GROUPS},
    }


def _examples(fleet: ReleasedFleet, group: str) -> list[dict[str, Any]]:
    shutil.rmtree(PROJECT / "results")
    shutil.rmtree(STATE / "runs")
    shutil.copytree(RECORDED / "project", PROJECT, dirs_exist_ok=True)
    shutil.copytree(RECORDED / "notes/local", STATE / "runs")
    documents = run_examples(GROUPS[group], fleet)
    return [
        example._asdict() | {"keys": sorted(keys_of(document))}
        for example, document in zip(GROUPS[group], documents, strict=True)
    ]


def _refuse_private_text(folder: Path) -> None:
    """Paths of this machine, its name, and the proxies and indexes that its variables name."""
    servers = {urlsplit(it).hostname for it in os.environ.values() if it.startswith("http")}
    paths = {f"{it}/" for it in (REPOSITORY, Path.home(), sys.prefix)}
    private = {*paths, f'"{socket.gethostname()}"', *filter(None, servers)}
    for path in filter(Path.is_file, folder.rglob("*")):
        if found := [text for text in private if text.encode() in path.read_bytes()]:
            sys.exit(f"{path.relative_to(folder)} holds {', '.join(found)}. Nothing was recorded.")


if __name__ == "__main__":
    main()
