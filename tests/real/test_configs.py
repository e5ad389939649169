import shutil

import yaml

from tests.support.builds import BALL, set_scene, zipped
from tests.support.containers import run_in
from tests.support.project import REPOSITORY


def test_settings_and_files_of_the_yaml_work_from_odd_paths(engine, project):
    odd = "my.app [1]/a $b"
    project.sample(folder=odd)
    config = project.config() | {
        "env_settings": {
            "env_path": f"{odd}/BallBalance",
            "num_envs": 2,
            "env_args": ["-x", "$(a) 'b'"],
        },
        "engine_settings": {"no_graphics": True, "time_scale": 7},
        "checkpoint_settings": {"run_id": "group/first", "results_dir": "out [2].app"},
    }
    project.write_config(config)
    project.fleet("train", "trainer.yaml", "--runtime", "docker")
    first = project.run("../out [2].app/group/first")
    log = first.player_log(1, 0)
    assert '"-nographics", "-batchmode", "--mlagents-port", "5006"' in log
    assert '"-x", "$(a) \'b\'"]' in log and "time scale = 7" in log

    (project.path / "my demos").mkdir()
    shutil.copy(REPOSITORY / "tests/players/record_demo.py", project.path)
    record = ["python", "record_demo.py", "my demos/one.demo"]
    run_in(engine, first.record["images"]["trainer"]["name"], record, project.path)
    start = str(first.path.resolve() / "BallBalance/checkpoint.pt")
    behavior = config["behaviors"]["BallBalance"]
    behavior["init_path"] = start
    behavior["behavioral_cloning"] = {"demo_path": "my demos/one.demo"}
    behavior["reward_signals"] = {"extrinsic": {}, "gail": {"demo_path": "my demos"}}
    project.write_config(config)
    project.fleet("train", "trainer.yaml", "--runtime", "docker", "--force")

    assert "Initializing from" in first.log
    assert "Reset at step" in first.player_log(1, 1)
    (events,) = first.path.glob("BallBalance/events.out.*")  # --force removed the earlier ones.
    assert (
        b"GAIL" in (first.path / "BallBalance/checkpoint.pt").read_bytes() and events.stat().st_size
    )
    written = yaml.safe_load((first.path / "configuration.yaml").read_text())
    recorded = written["behaviors"]["BallBalance"]
    assert recorded["init_path"] == start
    assert recorded["behavioral_cloning"]["demo_path"] == "my demos/one.demo"
    assert recorded["reward_signals"]["gail"]["demo_path"] == "my demos"
    assert written["checkpoint_settings"]["results_dir"] == "out [2].app"

    reached = first.step
    behavior["max_steps"] = reached + 100
    project.write_config(config)
    shown = project.fleet("train", "trainer.yaml", "--runtime", "docker", "--resume").stderr
    assert "Ignoring init_path" in shown
    assert f"Resuming training from step {reached}" in shown
    assert (
        yaml.safe_load((first.path / "configuration.yaml").read_text())["checkpoint_settings"][
            "force"
        ]
        is False
    )


def test_zip_from_windows_trains_with_no_release_or_graphics_named(engine, project):
    executable = project.sample()
    set_scene(executable, BALL)
    zipped(executable.parent, project.path / "Spiel é.zip", prefix="Linux/", separator="\\")
    proxy = dict.fromkeys(["http_proxy", "HTTPS_PROXY", "grpc_proxy"], "http://127.0.0.1:9")
    project.json("build", "--env", "Spiel é.zip")
    project.fleet("train", "trainer.yaml", "--env", "Spiel é.zip", "--run-id", "zip", **proxy)
    plan = project.run("zip").record["plan"]
    assert (plan["python_package"], plan["graphics"]) == ("1.1.0", "none")
    assert project.json("diagnose", "results/zip")["cause"] == "none"
