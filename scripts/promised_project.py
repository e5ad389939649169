"""Has a released Fleet write a project: its settings, a run, a snapshot and its notes of runs."""

import json
import re
import shutil
from pathlib import Path

import yaml
from released_code import ReleasedFleet

RUN_ID = "ball"

# These replace the examples that `fleet init` writes.
_SETTINGS = {
    "results_dir": "results",
    "num_envs": "2",
    "runtime": "docker",
    "graphics": "none",
    "variant": "cpu",
    "gpus": "none",
    "cpu_guard": "auto",
    "start_timeout": "300",
    "hang_timeout": "2m",
    "crash_limit": "7",
    "trainer_restarts": "3",
    "checkpoint_every": "5m",
    "env_cpus": "1",
    "env_memory": "1g",
    "env_network": "false",
    "trainer_network": "none",
    "trainer_memory": "2g",
    "keep_files": "1m",
    "keep_cores": "0",
    "ssh_config": "ssh_config",
    "host_timeout": "30m",
}
_HOSTS = """hosts:
  - {host: lab1, dir: ~/promised}
  - second.invalid
  - host: me@third.invalid:2222
    envs: 1
    address: 192.0.2.3
    identity: third.key
    dir: /workspace/fleet
"""
_OWN_TRAINER = """from fleet import envs

env = envs.connect()
env.reset()
for _ in range(200):
    env.step()
env.close()
"""
# Fleet names what limits a run only after some seconds of steps, so the players are slowed.
_PLAYER = "--step-wait-ms 40 --fault segfault --fault-seed 2 --fault-step 20"


def write_inputs(fleet: ReleasedFleet) -> None:
    project = fleet.project
    fleet("sample", "build", "--release", "1.1.0")
    config = yaml.safe_load((project / "build/trainer.yaml").read_text())
    behavior = config["behaviors"]["BallBalance"]
    behavior["hyperparameters"].update(batch_size=64, buffer_size=256)
    behavior["network_settings"].update(hidden_units=8, num_layers=1)
    for name, steps in (("trainer.yaml", 4000), ("short.yaml", 600)):
        behavior.update(max_steps=steps, summary_freq=1000, time_horizon=16)
        (project / name).write_text(yaml.safe_dump(config, sort_keys=False))
    (project / "code").mkdir()
    (project / "code/steps.py").write_text(_OWN_TRAINER)
    (project / "freeze.txt").write_text("mlagents==1.1.0\nnumpy==2.0.0\nprotobuf==5.28.0\n")

    fleet("init", "trainer.yaml", "--env", "build", "--release", "1.1.0")
    starter = (project / "fleet.yaml").read_text().partition("# hosts:")[0]
    chosen = starter
    for name, value in _SETTINGS.items():
        chosen = re.sub(rf"^# {name}: .*", f"{name}: {value}", chosen, flags=re.MULTILINE)
    (project / "fleet.yaml").write_text(chosen + _HOSTS)
    every = re.sub(r"^# (?=[a-z_]+: )", "", starter, flags=re.MULTILINE)
    (project / "every-setting.yaml").write_text(every.replace(".com", ".invalid") + _HOSTS)
    fleet("status", "--settings", "every-setting.yaml")


def write_run(fleet: ReleasedFleet, notes: Path) -> None:
    """A finished run, one of whose players crashed, and a snapshot of its trainer's image."""
    fleet("train", "--local", "--run-id", RUN_ID, "--seed", "1", "--env-args", *_PLAYER.split())
    _keep_note(fleet, notes / "local")
    image = json.loads(fleet("build", "--json", "--local"))["images"]["trainer"]["name"]
    fleet("capture", "--image", image, "--out", "snapshot.json")


def write_far_notes(fleet: ReleasedFleet, notes: Path, registry: str) -> None:
    """The notes of runs that are still going, on a host and on Kubernetes."""
    fleet("push", "--images", "--host", "lab1")
    cluster = ["--local", "--runtime", "kubernetes", "--context", "user", "--registry", registry]
    for place, words in (("host", ["--host", "lab1"]), ("kubernetes", cluster)):
        fleet("train", "--run-id", RUN_ID, "--num-envs", "1", "--detach", *words)
        _keep_note(fleet, notes / place)
        fleet("rm", "--force", RUN_ID)
        shutil.rmtree(fleet.project / "results", ignore_errors=True)


def _keep_note(fleet: ReleasedFleet, target: Path) -> None:
    (note,) = Path(fleet.variables["FLEET_STATE_DIR"]).glob("runs/*/record.json")
    (target / note.parent.name).mkdir(parents=True)
    shutil.copy(note, target / note.parent.name)
