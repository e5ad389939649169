"""What must be true of one run, and the checks of that. They follow these rules:

1. A model is replaced only by a later, whole, finite model of the same run.
2. What Fleet shows is true.
3. Looking never harms.
4. A copy is whole, or says that it is not.
5. Nothing is downgraded silently.
"""

import hashlib
from contextlib import suppress

from fleet.sample.models import model_problem
from tests.support.checkpoints import Checkpoint

ONNX, CHECKPOINT = "BallBalance.onnx", "BallBalance/checkpoint.pt"


def digests(folder):
    """Of every file, by its path in the folder."""
    found = {}
    for path in folder.rglob("*"):
        with suppress(IsADirectoryError, FileNotFoundError):  # A live run's drafts come and go.
            name = path.relative_to(folder).as_posix()
            found[name] = hashlib.sha256(path.read_bytes()).hexdigest()
    return found


def only_models(files):
    """The models and checkpoints, less any that were set aside."""
    return {
        name: digest
        for name, digest in files.items()
        if name.endswith((".onnx", ".pt")) and not name.startswith("fleet/")
    }


class ExpectedRun:
    def __init__(self, run_id, files):
        self.id = run_id
        self.path = files.path
        self.files = files
        self.state = None
        self.hidden_units = 8
        # As last seen. The next one must be a later state of the same policy.
        self.checkpoint = None
        self.has_onnx = False
        # What fleet/previous may hold: one of these.
        self.set_aside = [{}]
        # Every file as last seen, or None if the run may have written since.
        self.untouched = None

    @property
    def step(self):
        return self.checkpoint.step if self.checkpoint else 0

    @property
    def models(self):
        return only_models(digests(self.path))

    def becomes(self, state):
        self.state, self.untouched = state, None

    def starts_over(self):
        """To be called before the command that sets the models aside."""
        models = self.models
        if ONNX in models:
            self.set_aside = [models]
        elif models:
            # A killed run has only a checkpoint. It may or may not displace an exported model.
            self.set_aside = [models, *(it for it in self.set_aside if ONNX in it)]
        self.checkpoint, self.has_onnx = None, False

    def check(self, status):
        self._check_models()
        self._check_status(status)
        if self.state != "running":
            files = digests(self.path)
            assert self.untouched in (None, files), "rule 3: the files of an ended run changed"
            self.untouched = files

    def _check_models(self):
        if self.checkpoint or (self.path / CHECKPOINT).exists():
            found = Checkpoint(self.path / CHECKPOINT)
            assert found.is_finite, "rule 1: the checkpoint holds NaN"
            assert found.step >= self.step, "rule 1: an earlier checkpoint replaced a later one"
            is_same_policy = not self.checkpoint or found.descends_from(self.checkpoint)
            assert is_same_policy, "rule 1: another policy replaced this run's"
            self.checkpoint = found
        if self.has_onnx or (self.path / ONNX).exists():
            assert model_problem(self.path / ONNX) is None, "rule 1: the model is spoilt"
            self.has_onnx = True
        aside = only_models(digests(self.path / "fleet/previous"))
        assert aside in self.set_aside, "rule 1: fleet/previous is not the generation before"
        self.set_aside = [aside]

    def _check_status(self, status):
        assert status["state"] == self.state, "rule 2"
        assert status["models"] == ([str(self.path / ONNX)] if self.has_onnx else []), "rule 2"
        if self.state in ("finished", "stopped") and self.has_onnx:
            assert all(it["step"] >= self.step for it in status["behaviors"]), "rule 2"
        if self.state == "failed":
            assert status["cause"], "rule 2: a failure has no cause"
        assert (status["runtime"], status["host"]) == ("docker", None), "rule 5"
