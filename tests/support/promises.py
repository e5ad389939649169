"""What released commits wrote and accepted, as scripts/record_promises.py recorded it."""

import hashlib
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from json_examples import Example, keys_of, run_examples
from released_code import ReleasedFleet, unpack

from tests.support.project import REPOSITORY, read_json

# Null or empty until a run has taken steps for a while, so their inner keys come and go.
# The recorded run has them all.
_KNOWN_ONLY_LATER = ("pace", "limit")
_KNOWN_ONLY_ONCE_STARTED = ("behaviors", "envs")


@dataclass(frozen=True)
class Release:
    folder: Path

    @property
    def commit(self):
        return self.folder.name

    @property
    def interface(self):
        return read_json(self.folder / "interface.json")

    def restore(self, project, note="local"):
        """Makes the project the recorded one, with one of the notes of its run `ball`."""
        shutil.copytree(self.folder / "project", project.path, dirs_exist_ok=True)
        project.fleet("sample", "build", "--release", "1.1.0")
        (recorded,) = self.folder.glob(f"notes/{note}/*/record.json")
        written_in = self.interface["written_in"]
        assert recorded.parent.name == _note_name(f"{written_in}/results/ball")
        path = project.state / "runs" / _note_name(project.run("ball").path) / recorded.name
        path.parent.mkdir(parents=True)
        path.write_text(recorded.read_text().replace(written_in, str(project.path.resolve())))
        return path

    def fleet(self, project):
        """This release's own `fleet` command, in the project."""
        code = unpack(self.commit, project.path.parent / self.commit)
        return ReleasedFleet(code, project.path, project.variables)

    def assert_json_keys_kept(self, project, group):
        def fleet(*words, expect):
            return project.fleet(*words, expect=expect).stdout

        recorded = self.interface["json"][group]
        examples = [Example(it["command"], it["exit_code"]) for it in recorded]
        for example, document in zip(recorded, run_examples(examples, fleet), strict=True):
            lost = set(example["keys"]) - keys_of(document)
            if group != "reading":
                lost = {key for key in lost if not _is_unknown_yet(key, example["command"])}
            assert not lost, f"fleet {example['command']} lost keys: {json.dumps(sorted(lost))}"


def _is_unknown_yet(key, command):
    is_cut_short = "--detach" in command or "--kill" in command
    parents = _KNOWN_ONLY_LATER + (_KNOWN_ONLY_ONCE_STARTED if is_cut_short else ())
    return any(f".{parent}." in key.replace("[]", "") for parent in parents)


def _note_name(run_folder):
    """The folder in which released commits keep their note of a run."""
    return hashlib.sha256(os.fsencode(run_folder)).hexdigest()[:16]


RELEASES = [Release(it.parent) for it in sorted(REPOSITORY.glob("tests/promises/*/interface.json"))]
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda it: it.commit)
