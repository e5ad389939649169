import subprocess

import pytest

from tests.support.project import wait_until
from tests.support.sweeps import most_at_once, states_of, sweep_words

pytestmark = pytest.mark.long


def test_sweep_outlasts_the_laptop_a_failure_and_an_engine_restart(laptop, lab, run_id):
    laptop.sample(steps=6000)
    players = "env_args=[--agents,'8'],[--fault,exit,--fault-step,'0']"
    varied = ["--set", players, "--seeds", "1,2", "--crash-limit", "1", "--at-once", "1"]
    sweeping = laptop.start(
        *sweep_words(laptop, run_id, "--host", "lab1", *varied), stderr=subprocess.PIPE, text=True
    )
    assert any("Runs queued on lab1: 4" in line for line in sweeping.stderr)
    sweeping.kill()
    wait_until(lambda: any(it["behaviors"] for it in laptop.json("status", run_id)), "one steps")
    assert "CPUs busy" in laptop.fleet("status", "--host", "lab1").stdout
    lab.restart_engine("lab1")

    def runners():
        return lab.shell("lab1", "grep -lsa 'local.runne[r]' /proc/[0-9]*/cmdline || true")

    wait_until(lambda: not runners(), "the queue has ended with nobody looking", seconds=900)
    assert not lab.running("lab1")
    ended = laptop.json("attach", run_id, expect=1)
    assert sorted(it["state"] for it in ended) == ["failed", "failed", "finished", "finished"]
    assert most_at_once(ended) == 1 and {it["host"] for it in ended} == {None}

    best, worst = laptop.json("compare", run_id)["rows"]
    assert best["settings"] == {"env_args": ["--agents", 8]} and worst["reward"] is None
    (model,) = laptop.json("export", best["runs"][0], "--best", "--to", "Assets")["models"]
    assert (laptop.path / model["path"]).stat().st_size > 1000
    (played,) = laptop.json("eval", best["runs"][0], "--best", "--episodes", "9")["behaviors"]
    assert played["episodes"] == 9
    assert "<polygon" in (laptop.path / laptop.json("report", run_id)["path"]).read_text()
    laptop.fleet("rm", run_id)
    left = [it["run_id"] for it in laptop.json("status", "--host", "lab1")]
    assert not [it for it in left if it.startswith((run_id, "eval-"))]


def test_hosts_share_a_sweep_that_is_finished_after_a_reboot(laptop, lab, run_id):
    laptop.sample(steps=12_000)
    hosts = ["--host", "lab1", "--host", "lab2", "--at-once", "2", "--detach"]
    started = laptop.json(*sweep_words(laptop, run_id, *hosts, "--seeds", "1,2,3,4"))
    assert [it["host"] for it in started] == ["lab1", "lab2", "lab1", "lab2"]
    first = f"{run_id}/seed-1"
    wait_until(lambda: laptop.json("status", first)["behaviors"], "the first steps")
    (live,) = laptop.json("export", first, "--to", "Assets")["models"]
    lab.reboot("lab1")

    wait_until(lambda: states_of(laptop, run_id)[3] != "queued", "lab2 goes on", seconds=600)
    assert states_of(laptop, run_id)[2] == "stopped"
    ended = laptop.json("sweep", "--run-id", run_id, "--resume")
    assert [it["state"] for it in ended] == ["finished"] * 4
    assert laptop.run(first).events("training_resumed")[0]["step"] == live["step"]

    laptop.sample(steps=12_500)
    laptop.fleet("train", "--run-id", f"{run_id}/seed-2", "--resume")
    plan = laptop.run(f"{run_id}/seed-2").record["plan"]
    assert [it["name"] for it in plan["settings"]["hosts"]] == ["lab2"]
    assert plan["first_player_seed"] == 2 << 14
    laptop.fleet("rm", run_id)
