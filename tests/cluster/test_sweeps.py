import pytest

from tests.support.project import ENDLESS, wait_until
from tests.support.sweeps import most_at_once, states_of, sweep_words

pytestmark = pytest.mark.long


def test_cluster_queues_a_sweep(laptop, cluster, run_id):
    laptop.sample(steps=ENDLESS)
    words = ["--runtime", "kubernetes", "--num-envs", "2", "--seeds", "1,2", "--at-once", "1"]
    laptop.fleet(*sweep_words(laptop, run_id, *words, "--detach"))
    wait_until(lambda: any(it["behaviors"] for it in laptop.json("status", run_id)), "one steps")
    going, waiting = sorted(laptop.json("status", run_id), key=lambda it: it["state"] == "queued")
    assert (going["state"], waiting["state"], waiting["pending"]) == ("running", "queued", [])
    assert [it["state"] for it in going["envs"]] == ["running"] * 2
    (live,) = laptop.json("export", going["run_id"], "--to", "Assets")["models"]
    assert live["step"] >= going["behaviors"][0]["step"]

    stopped = {it["run_id"]: it for it in laptop.json("stop", run_id)}
    assert stopped[going["run_id"]]["models"] and states_of(laptop, run_id) == ["stopped"] * 2
    assert stopped[waiting["run_id"]]["cause"] == "It was stopped before its turn."

    laptop.sample(steps=stopped[going["run_id"]]["behaviors"][0]["step"] + 300)
    ended = laptop.json("sweep", "--run-id", run_id, "--resume")
    assert [it["state"] for it in ended] == ["finished"] * 2 and most_at_once(ended) == 1
    assert len(laptop.json("compare", run_id)["rows"][0]["runs"]) == 2
    (played,) = laptop.json("eval", going["run_id"], "--episodes", "5")["behaviors"]
    assert played["episodes"] == 5

    laptop.fleet("rm", run_id)
    for it in ended:
        cluster.await_no("jobs,pods,pvc,secrets", it["run_id"])
