import pytest

from tests.support.containers import assert_nothing_left, containers_of
from tests.support.project import wait_until


@pytest.mark.long
def test_auto_measures_once_and_the_run_says_what_limits_it(engine, project):
    project.sample(steps=10**6)
    slow, cache = "--agents 2 --step-wait-ms 100", {"FLEET_CACHE_DIR": str(project.state / "cache")}
    limits = ["--env-cpus", "1", "--env-memory", f"{engine.info()['MemTotal'] // 4 >> 20}m"]
    shown = project.train("auto", "--num-envs", "auto", *limits, "--detach", player=slow, **cache)
    run = project.run("auto")
    # The players are slow, and memory has room for three.
    assert "Measuring" in shown.stderr and run.record["plan"]["num_envs"] in (2, 3)
    assert [it["run_id"] for it in project.json("status")] == ["auto"]

    limit = wait_until(lambda: project.json("status", "auto")["limit"], "the limit is known")
    assert limit["by"] == "players" and "Limited by" in project.fleet("status", "auto").stdout
    assert '"-job-worker-count", "1"' in run.player_log(0, 0)
    listing = containers_of(engine, run)["env-0"].exec_run(["sh", "-c", "cat /proc/*/environ"])
    assert b"LP_NUM_THREADS=1" in listing.output
    project.fleet("stop", "auto")
    assert "Limited by the players" in (run.path / "fleet/report.html").read_text()
    assert_nothing_left(engine, run)

    again = ["--num-envs=auto", *limits, "--resume", "--detach"]
    shown = project.train("auto", *again, player=slow, **cache)
    assert "Measuring" not in shown.stderr and "measured before" in shown.stderr
