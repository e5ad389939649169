"""What a user may do to a run. Each operation checks its own outcome, and notes what must follow.

Only one run trains at a time. A weight is how often an operation is chosen, where it applies.
"""

import json
import re
import subprocess
from collections.abc import Callable
from typing import NamedTuple

from tests.real.random_operations.expected import CHECKPOINT, ONNX, digests, only_models
from tests.support.checkpoints import Checkpoint
from tests.support.containers import containers_of, send_signal
from tests.support.project import ENDLESS, wait_until

MOST_RUNS = 3


class Operation(NamedTuple):
    perform: Callable
    weight: float
    # Given the user, the runs that it may be done to. None stands for a new one.
    targets: Callable


OPERATIONS = []


def operation(weight, targets):
    def register(perform):
        OPERATIONS.append(Operation(perform, weight, targets))
        return perform

    return register


def every(user):
    return user.runs


def live(user):
    return user.live


def ended(user):
    return [] if user.live else user.runs


def resumable(user):
    return [run for run in ended(user) if run.checkpoint]


def never_saved(user):
    return [run for run in ended(user) if not run.checkpoint]


def new(user):
    return [] if user.live or len(user.runs) >= MOST_RUNS else [None]


@operation(4, new)
def train(user, run):
    user.train_to_the_end(run)


@operation(2, new)
def start(user, run):
    user.leave_training(run)


@operation(3, resumable)
def resume(user, run):
    user.train_to_the_end(run, "--resume")
    resumed = run.files.events("training_resumed")[-1]
    assert (resumed["step"], resumed["lost"]) == (run.step, [])
    assert Checkpoint(run.path / CHECKPOINT).step > run.step


@operation(4, resumable)
def resume_and_leave(user, run):
    user.leave_training(run, "--resume")


@operation(1, resumable)
def resume_at_max_steps(user, run):
    assert "max_steps" in user.train(run, "--resume", steps=run.step).stderr
    run.becomes("finished")


@operation(3, resumable)
def resume_with_another_network(user, run):
    before = run.models
    shown = user.train(run, "--resume", hidden_units=run.hidden_units + 4, expect=2).stderr
    assert "network" in shown and run.models == before
    run.becomes("refused")


@operation(1, resumable)
def resume_with_other_actions(user, run):
    before = run.models
    shown = user.train(run, "--resume", player="--discrete", expect=2).stderr
    assert "actions" in shown and run.models == before
    run.becomes("refused")


@operation(2, resumable)
def resume_allowing_another_network(user, run):
    words = user.train_words(run, "--resume", "--allow-mismatch", hidden_units=run.hidden_units + 4)
    run.hidden_units += 4
    old = run.models
    run.starts_over()
    run.set_aside = [old]
    user.project.fleet(*words)
    run.becomes("finished")
    assert run.models[CHECKPOINT] != old[CHECKPOINT]


@operation(2, resumable)
def resume_and_diverge(user, run):
    before = run.models
    user.train(run, "--resume", steps=run.step + 1000, rate=1e30, expect=1)
    run.becomes("failed")
    assert run.models == before


@operation(3, never_saved)
def resume_nothing(user, run):
    user.train(run, "--resume", expect=2)


@operation(3, ended)
def force(user, run):
    had_model = run.has_onnx
    run.starts_over()
    shown = user.train_to_the_end(run, "--force").stderr
    assert "fleet/previous" in shown or not had_model


@operation(2, ended)
def force_and_kill(user, run):
    run.starts_over()
    user.train(run, "--force", "--detach", steps=ENDLESS)
    assert user.project.json("stop", "--kill", run.id)["models"] == []
    run.becomes("stopped")
    assert run.models == {}


@operation(2, resumable)
def infer(user, run):
    def of_inference(files, wanted):
        return {k: v for k, v in files.items() if k.startswith("fleet/inference/") == wanted}

    user.train(run, "--resume", "--inference", "--detach", steps=run.step)
    first = wait_until(lambda: user.shown_step(run.id), "it plays")
    wait_until(lambda: user.shown_step(run.id) > first + run.step, "it plays past max_steps")
    user.project.fleet("stop", run.id)
    run.untouched = of_inference(run.untouched, False) | of_inference(digests(run.path), True)


@operation(5, live)
def stop(user, run):
    reached = user.shown_step(run.id)
    assert user.project.json("stop", run.id)["models"] == [str(run.path / ONNX)]
    run.becomes("stopped")
    assert Checkpoint(run.path / CHECKPOINT).step >= reached


@operation(4, live)
def kill(user, run):
    user.project.fleet("stop", "--kill", run.id)
    run.becomes("stopped")


@operation(1, live)
def freeze_the_trainer(user, run):
    def speed_and_eta():
        status = user.status(run.id)
        assert status["state"] == "running"
        return [(it["steps_per_second"], it["eta_seconds"]) for it in status["behaviors"]]

    trainer = containers_of(user.engine, run.files)["trainer"]
    send_signal(trainer, "STOP", "fleet.agent.traine[r]")
    wait_until(lambda: speed_and_eta() == [(None, None)], "no speed is shown", seconds=120)
    send_signal(trainer, "CONT", "fleet.agent.traine[r]")
    wait_until(lambda: speed_and_eta()[0][0], "a speed is shown again")


@operation(3, live)
def fill_the_disk(user, run):
    with user.disk.full():
        wait_until(lambda: user.status(run.id)["state"] == "failed", "it fails", seconds=60)
        assert user.status(run.id)["diagnosis"]["cause"] == "disk-full"
    assert user.status(run.id)["diagnosis"]["cause"] == "disk-full"
    run.becomes("failed")


@operation(1, new)
def train_on_a_full_disk(user, run):
    with user.disk.full():
        command = user.project.start(*user.train_words(run, "--json"), stdout=subprocess.PIPE)
        outcome = json.loads(command.communicate(timeout=150)[0])
    assert command.returncode != 0
    if "error" in outcome:
        assert re.search("disk|space", outcome["error"]), outcome
    else:
        assert (outcome["state"], outcome["diagnosis"]["cause"]) == ("failed", "disk-full")
    assert run.models == {}
    user.delete(run)


@operation(3, every)
def train_under_a_taken_id(user, run):
    ways = [[], ["--resume"], ["--force"]] if run.state == "running" else [[]]
    user.train(run, *user.random.choice(ways), expect=2)


@operation(2, ended)
def force_with_no_engine(user, run):
    words = user.train_words(run, "--force")
    user.project.fleet(*words, expect=2, DOCKER_HOST=f"unix://{user.project.state}/absent.sock")


@operation(6, every)
def look(user, run):
    assert f"{run.id}: {run.state}" in user.project.fleet("status", run.id).stdout
    user.project.fleet(user.random.choice(["logs", "diagnose"]), run.id)
    user.project.fleet("report", run.id, "--out", "report.html")


@operation(2, every)
def look_from_another_account(user, run):
    other = str(user.project.state / "another account")
    assert user.project.json("status", run.id, FLEET_STATE_DIR=other)["state"] == run.state


@operation(6, every)
def collect(user, run):
    """Always to the same place, so that a copy is also brought up to date."""
    user.project.fleet("collect", run.id, "--to", "copies")
    copy = user.project.path / "copies" / run.id
    shown = user.status(run.id, "--results-dir", "copies")
    assert shown["state"] == run.state, "rule 4"
    if run.state == "running":
        assert Checkpoint(copy / CHECKPOINT).step >= run.step, "rule 4"
    else:
        public = {name: it for name, it in run.untouched.items() if "fleet/." not in name}
        assert not public.items() - digests(copy).items(), "rule 4: the copy lacks files"
        offered = only_models(digests(copy)).keys() & {ONNX, CHECKPOINT}
        assert offered <= public.keys(), "rule 4: the copy offers a discarded model"


@operation(2, live)
def remove_while_live(user, run):
    user.project.fleet("rm", run.id, expect=2)
    if user.random.random() < 0.5:
        user.project.fleet("rm", "--force", run.id)
        run.becomes("stopped")
        assert ONNX in run.models


@operation(2, ended)
def remove(user, run):
    user.project.fleet("rm", run.id)


@operation(2, ended)
def remove_and_delete(user, run):
    user.project.fleet("rm", run.id)
    assert digests(run.path) == run.untouched
    user.delete(run)
