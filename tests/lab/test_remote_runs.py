import json
import re
import shutil
import signal
import subprocess
from contextlib import suppress

import pytest
import requests

from tests.support.plugins import write_plugin
from tests.support.project import ENDLESS, wait_until

pytestmark = pytest.mark.long
CRASH = "--fault segfault --fault-seed 2 --fault-step 30"


def steps_on_host(laptop, run_id, *words):
    status = laptop.json("status", run_id, *words)
    return max((behavior["step"] for behavior in status["behaviors"]), default=0)


def test_run_outlives_its_laptop_and_is_collected_whole_from_another(laptop, lab, run_id, tmp_path):
    run_id += " it's $(a);"
    laptop.sample(steps=15_000)
    words = laptop.train_words(
        run_id, "--host", "lab1", "--num-envs", "2", "--seed", "1", player=CRASH
    )
    cli = laptop.start(*words, stderr=subprocess.PIPE, text=True)
    assert any("crashed with SIGABRT" in line for line in cli.stderr)
    cli.kill()

    laptop.variables["FLEET_STATE_DIR"] = str(tmp_path / "another laptop")
    there = (run_id, "--host", "lab1")
    assert laptop.json("collect", *there)["state"] == "running"
    assert run_id in [status["run_id"] for status in laptop.json("status", "--host", "lab1")]
    assert "still running" in laptop.fleet("rm", *there, expect=2).stderr
    followed = laptop.fleet("logs", "-f", *there).stdout
    wait_until(lambda: not lab.running("lab1"), "the containers have exited")
    assert laptop.json("attach", *there)["state"] == "finished"
    assert "not collected" in laptop.fleet("rm", *there, expect=2).stderr

    assert laptop.json("collect", *there)["copied"] > 0
    assert laptop.json("collect", *there)["copied"] == 0
    run = laptop.run(run_id)
    assert run.log == followed and run.step >= 15_000
    assert (run.path / "BallBalance.onnx").is_file()
    assert (run.attempt(1, 0) / "core.zst").stat().st_size > 100_000
    laptop.fleet("rm", *there)
    assert "no run called" in laptop.fleet("status", *there, expect=2).stderr
    assert (run.path / "BallBalance.onnx").is_file()


def test_user_with_neither_sudo_nor_docker_trains_a_camera(laptop, lab, run_id):
    laptop.sample(steps=ENDLESS)
    words = (
        "--host",
        "lab1-guest",
        "--runtime",
        "auto",
        "--graphics",
        "auto",
        "--host-dir",
        "~/my cache",
    )
    shown = laptop.train(run_id, *words, "--detach", player="--camera --agents 3").stderr
    assert "the Docker socket refuses this user" in shown
    wait_until(lambda: steps_on_host(laptop, run_id) > 100, "it trains, with nobody logged in")
    assert laptop.json("stop", run_id)["models"] == [
        str(laptop.run(run_id).path / "BallBalance.onnx")
    ]
    assert laptop.run(run_id).events("player_running")[0]["renderer"].startswith("llvmpipe")
    assert lab.shell("lab1", "! command -v Xvfb; ls '/home/guest/my cache/runs'").count(run_id) == 1
    wait_until(lambda: not lab.shell("lab1", "pgrep -u guest || true"), "nothing is left")


def test_ctrl_c_collects_and_the_run_resumes_there_and_then_in_another_place(laptop, lab, run_id):
    laptop.sample(steps=ENDLESS)
    words = laptop.train_words(run_id, "--host", "lab1")
    cli = laptop.start(*words, stderr=subprocess.PIPE, text=True, start_new_session=True)
    assert any("Step: 2000" in line for line in cli.stderr)
    subprocess.run(["kill", "-INT", "--", f"-{cli.pid}"], check=True)  # As a terminal does.
    shown = cli.communicate(timeout=120)[1]
    assert cli.returncode == 4 and "connection was lost" not in shown
    run = laptop.run(run_id)
    assert "exists" in laptop.train(run_id, "--host", "lab1", expect=2).stderr

    elsewhere = ("--host-dir", f"~/{run_id}")
    for place in [(), elsewhere, ()]:
        reached = run.step
        laptop.sample(steps=reached + 300)
        shown = laptop.train(run_id, "--host", "lab1", *place, "--resume").stderr
        assert f"Resuming training from step {reached}" in shown
    assert [run.exit(0, attempt)["reason"] for attempt in range(4)] == ["closed"] * 4


def test_seeds_are_separate_runs_in_one_tensorboard(laptop, lab, run_id):
    laptop.sample(steps=ENDLESS)
    words = laptop.train_words(run_id, "--host", "lab1", "--num-envs", "2", "--seeds", "1,2")
    cli = laptop.start(
        *words, "--tensorboard", "--json", stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    address = next(
        found[1] for line in cli.stderr if (found := re.match(r"TensorBoard: (\S+)", line))
    )

    def shown_runs():
        with suppress(requests.RequestException):
            return sorted(requests.get(f"{address}data/runs", timeout=5).json())

    wanted = ["seed-1/BallBalance", "seed-2/BallBalance"]
    wait_until(lambda: shown_runs() == wanted, "TensorBoard shows both")
    cli.send_signal(signal.SIGINT)
    statuses = json.loads(cli.communicate(timeout=180)[0])
    assert [(it["run_id"], it["state"]) for it in statuses] == [
        (f"{run_id}/seed-{n}", "stopped") for n in (1, 2)
    ]
    seeds = [
        event["seed"]
        for number in (1, 2)
        for event in laptop.run(f"{run_id}/seed-{number}").events("player_starting")
    ]
    assert len(set(seeds)) == 4
    assert f"Connected with seed {2 << 14}\n" in laptop.run(f"{run_id}/seed-2").player_log(0, 0)
    wait_until(lambda: not lab.running("lab1"), "TensorBoard has gone too")


def test_watching_rides_out_a_cut_link_and_two_users_share_a_run_id(laptop, lab, run_id):
    laptop.sample(steps=ENDLESS)
    other = ("--host", "lab1-guest", "--host-dir", "~/my cache", "--results-dir", "guests")
    laptop.train(run_id, *other, "--runtime", "process", "--detach", player="--step-wait-ms 20")
    words = laptop.train_words(run_id, "--host", "lab1")
    cli = laptop.start(*words, stderr=subprocess.PIPE, text=True)
    assert any("Step: 2000" in line for line in cli.stderr)
    lab.shell("lab1", "pkill -KILL -u dev sshd")
    assert any("connection was lost" in line for line in cli.stderr)
    assert any("Step: " in line for line in cli.stderr)
    cli.terminate()
    cli.communicate(timeout=120)
    assert cli.returncode == 4 and (laptop.run(run_id).path / "BallBalance.onnx").is_file()
    assert laptop.json("status", run_id, "--results-dir", "guests")["state"] == "running"
    laptop.fleet("rm", "--force", run_id, "--results-dir", "guests")


def test_link_joins_the_two_runtimes_either_way_round(laptop, lab, run_id):
    laptop.sample(steps=1500)
    hosts = ["lab1", "{host: lab1-guest, dir: ~/my cache}"]
    for order in (1, -1):
        listed = ", ".join(hosts[::order])
        (laptop.path / "fleet.yaml").write_text(f"ssh_config: {lab.ssh_config}\nhosts: [{listed}]")
        laptop.train(f"{run_id}{order}", "--runtime", "auto", "--num-envs", "2")
        run = laptop.run(f"{run_id}{order}")
        assert [run.exit(env, 0)["calls"] > 10 for env in (0, 1)] == [True, True]
        assert not lab.running("lab1")
        wait_until(lambda: not lab.shell("lab1", "pgrep -u guest || true"), "nothing is left")


def test_run_that_mlagents_learn_began_resumes_on_a_host(laptop, lab, run_id):
    laptop.sample()
    laptop.train(run_id, "--host", "lab1")
    laptop.fleet("rm", run_id)
    run = laptop.run(run_id)
    reached = run.step
    shutil.rmtree(run.path / "fleet")
    laptop.sample(steps=reached + 300)
    laptop.train(run_id, "--host", "lab1", "--resume")
    assert f"Resuming training from step {reached}" in run.log
    assert laptop.json("prune", "--host", "lab1")["removed"] == []


def test_64_environments_need_one_ssh_session(laptop, lab, run_id):
    laptop.sample(steps=300)
    logins = lab.container("lab1").logs().count(b"Accepted publickey")
    laptop.train(run_id, "--host", "lab1", "--num-envs", "64", player="--agents 1")
    assert lab.container("lab1").logs().count(b"Accepted publickey") == logins + 1
    assert {laptop.run(run_id).exit(env, 0)["reason"] for env in range(64)} == {"closed"}


def test_plugin_and_auto_work_on_a_host_and_the_trial_leaves_nothing(laptop, lab, run_id):
    write_plugin(laptop)
    words = ["--host", "lab1", "--runtime", "process", "--host-dir", f"~/{run_id}"]
    laptop.train(run_id, *words, "--pip", "./plugin", "--num-envs", "auto")
    run = laptop.run(run_id)
    assert "The plugin updates" in run.log and run.record["plan"]["num_envs"] > 1
    assert (
        lab.shell("lab1", f"ls /home/dev/{run_id}/runs; rm -rf /home/dev/{run_id}") == f"{run_id}\n"
    )


def test_own_trainer_takes_players_from_two_hosts(laptop, lab, run_id):
    laptop.sample()
    words = ("--host", "lab1", "--host", "lab1-guest", "--runtime", "process", "--num-envs=2")
    laptop.fleet(*laptop.run_words(run_id, "tests/trainers", "python api_checks.py", *words))
    run = laptop.run(run_id)
    assert "Passed Gymnasium with 24 agents" in run.log and "Passed PettingZoo" in run.log
    assert (run.path / "work/api_checks.py").is_file()
    assert all("Engine setting" in run.player_log(env, 0) for env in range(2))
