"""`fleet run`. The quick tests need no image of their own, which would take minutes."""

import secrets
from contextlib import ExitStack

import pytest

from tests.support.containers import assert_nothing_left, containers_of, send_signal
from tests.support.project import wait_until

RLLIB = ("--variant", "rllib")
PROCESS = ("--runtime", "process")


@pytest.mark.parametrize(
    ("software", "player"),
    [
        ((*RLLIB, *PROCESS), "--agents 3"),
        pytest.param((), "--agents 4 --teams 2 --staggered --discrete", marks=pytest.mark.long),
    ],
)
def test_api_passes_the_checks_of_gymnasium_and_pettingzoo(engine, project, software, player):
    project.sample()
    words = ("tests/trainers", "python api_checks.py", "--num-envs=2", *software)
    project.fleet(*project.run_words("api", *words, player=player))
    run = project.run("api")
    assert f"Passed Gymnasium with {2 * int(player.split()[1])} agents" in run.log
    assert "Passed BaseEnv" in run.log and "Passed PettingZoo" in run.log
    assert "Engine setting time scale = 20" in run.player_log(0, 0)
    assert not run.events("player_lost")


@pytest.mark.parametrize("release", ["0.16.1", pytest.param("1.1.0", marks=pytest.mark.long)])
def test_own_trainer_outlasts_a_crash_and_its_own_death_and_saves_when_stopped(
    engine, project, release
):
    project.sample(release)
    words = ("own", "tests/trainers", "python stepping.py")
    project.fleet(*project.run_words(*words, "--detach"))
    run = project.run("own")
    run.wait_for_steps()
    send_signal(containers_of(engine, run)["env-0"], "SEGV")
    run.wait_for("player_running", 2)
    run.wait_for("evidence_kept")
    send_signal(containers_of(engine, run)["trainer"], "KILL", "steppin[g]")
    run.wait_for("player_running", 3)
    run.wait_for_steps()
    status = project.json("stop", "own")
    assert (status["state"], len(status["cores"])) == ("stopped", 1)
    assert status["behaviors"][0]["reward"] is not None
    notes = (run.path / "work/notes.txt").read_text().splitlines()
    assert notes == [
        *("started, resuming False", "new player", "12 interrupted"),
        *("started, resuming True", "saved"),
    ]
    assert "python stepping.py" in (run.path / "fleet/report.html").read_text()
    assert "own" in project.fleet("status").stdout
    assert_nothing_left(engine, run)

    failed = project.fleet(*project.run_words("own", words[1], "absent", "--force"), expect=1)
    assert "cannot run absent" in failed.stderr and not (run.path / "work/notes.txt").exists()


@pytest.mark.long
@pytest.mark.parametrize("runtime", [PROCESS, ()])
def test_impala_trains_an_lstm_with_two_passes_on_the_locked_ray(engine, project, runtime):
    project.sample()
    project.variables["RAY_worker_niceness"] = "0"  # Else the other tests starve its workers.
    command = "python impala.py --steps 4000"
    project.fleet(*project.run_words("impala", "examples/rllib", command, *RLLIB, *runtime))
    run = project.run("impala")
    assert "IndexError" not in run.log and "Traceback" not in run.log
    assert "instead of /dev/shm" not in run.log
    assert float(run.log.rpartition("loss ")[2].split()[0]) != 0
    assert any((run.path / "work/checkpoint").rglob("module_state.*"))


@pytest.mark.long
def test_stable_baselines_learns_the_sample(engine, project):
    project.sample()
    project.fleet(*project.run_words("sb3", "examples/sb3", "python train.py", "--num-envs=2"))
    run = project.run("sb3")
    (behavior,) = run.progress["behaviors"]
    assert behavior["first_reward"] < 2 and behavior["reward"] > 8
    assert (run.path / "work/model.zip").exists()


@pytest.mark.long
def test_rllib_learns_the_sample_while_a_player_is_killed(engine, project):
    project.sample()
    words = ("examples/rllib", "python ppo.py", *RLLIB, "--num-envs=2", "--detach")
    project.fleet(*project.run_words("ppo", *words))
    run = project.run("ppo")
    wait_until(lambda: run.step > 10_000, "it has trained a little", seconds=600)
    send_signal(containers_of(engine, run)["env-1"], "KILL")
    run.wait_for("player_running", 2, env=1)
    wait_until(lambda: run.progress["behaviors"][0]["reward"] > 7, "it has learnt", seconds=900)
    assert project.json("stop", "ppo")["state"] == "stopped"
    assert run.progress["behaviors"][0]["first_reward"] < 2
    assert (run.path / "work/checkpoint").is_dir()


@pytest.mark.long
def test_runners_on_a_ray_cluster_of_the_users_own_take_players(engine, project):
    project.sample()
    built = project.json("build", "--env=build", "--no-graphics", *RLLIB, "--", "true")
    with ExitStack() as afterwards:
        network = engine.networks.create(f"fleet-test-{secrets.token_hex(3)}", internal=True)
        afterwards.callback(network.remove)
        afterwards.callback(project.clear_up)
        head = engine.containers.run(
            built["images"]["trainer"]["name"],
            "ray start --head --block --include-dashboard=false --object-store-memory=100000000",
            environment={"HOME": "/tmp", "USER": "test"},
            network=network.name,
            shm_size="256m",
            detach=True,
        )
        afterwards.callback(head.remove, force=True)
        wait_until(lambda: head.exec_run("ray status")[0] == 0, "Ray's head answers")
        # With no CPUs on the trainer's node, the runners must go to the other.
        address = head.exec_run("hostname -i")[1].decode().strip()
        command = f"sh -c 'ray start --address={address}:6379 --num-cpus=0 && python ppo.py'"
        words = (*RLLIB, "--num-envs=2", "--trainer-network", network.name, "--detach")
        project.fleet(*project.run_words("two", "examples/rllib", command, *words))
        run = project.run("two")
        wait_until(lambda: run.step > 5000 or run.record["state"] != "running", "it has trained")
        assert "MultiAgentEnvRunner" in str(head.top()), run.log
        assert project.json("stop", "two")["state"] == "stopped"
    assert (run.path / "work/checkpoint").is_dir()
