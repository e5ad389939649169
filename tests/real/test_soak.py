import random
from collections import Counter

import psutil
import pytest

from tests.support.containers import (
    assert_nothing_left,
    container_of_env,
    containers_of,
    send_signal,
)
from tests.support.project import wait_until

ENVS, FAULTS, STEPS = 8, 100, 800_000
LSTM = {"hidden_units": 64, "num_layers": 1, "memory": {"sequence_length": 8, "memory_size": 32}}
# Each fault, and the reason that exit.json must give for it.
REASONS = {
    "SEGV": "crashed",
    "ABRT": "crashed",
    "KILL": "killed",
    "TERM": "killed",
    "STOP": "hung",
    "container": "lost",
}


def processes_in(container):
    container.reload()
    return psutil.Process(container.attrs["State"]["Pid"]).children(recursive=True)


def footprint(engine, run):
    """Of each container, once its evidence is in: processes, open files, and Fleet's own memory."""
    wait_until(
        lambda: len(run.events("evidence_kept")) == len(run.events("player_lost")), "all is in"
    )
    found = {}
    for name, container in containers_of(engine, run).items():
        every = processes_in(container)
        own = [it for it in every if "--mlagents-port" not in it.cmdline()]
        found[name] = Counter(
            processes=len(every),
            files=sum(it.num_fds() for it in own),
            megabytes=sum(it.memory_info().rss for it in own) >> 20,
        )
    return found


@pytest.mark.long
@pytest.mark.timeout(3600)
def test_hundred_faults_cost_neither_the_learning_nor_evidence_nor_memory(engine, project):
    project.sample(steps=STEPS, network_settings=LSTM)
    config = project.config()
    behavior = config["behaviors"]["BallBalance"]
    behavior["hyperparameters"] |= {"batch_size": 256, "buffer_size": 4096, "learning_rate": 0.001}
    behavior |= {"time_horizon": 64, "summary_freq": 20_000}
    project.write_config(config)
    project.train("soak", "--num-envs", ENVS, "--seed", "1", "--hang-timeout", "8", "--detach")
    run, luck, injected = project.run("soak"), random.Random(4), {}
    attempts = dict.fromkeys(range(ENVS), 0)

    def settle(*envs):
        for env in envs:
            run.wait_for("player_running", env=env, attempt=attempts[env])

    for count in range(FAULTS):
        if count == 20:
            settle(*attempts)
            early = footprint(engine, run)
        env, fault = luck.randrange(ENVS), luck.choice(list(REASONS))
        settle(env)
        container = container_of_env(engine, run, env)
        if fault == "container":
            wait_until(
                lambda: all((run.attempt(*it) / "exit.json").exists() for it in injected), ""
            )
            send_signal(container, "KILL", "fleet.agent.warde[n]", nth=2)
        else:
            send_signal(container, fault)
        injected[env, attempts[env]] = fault
        attempts[env] += 1
        wait_until(lambda count=count: run.step > count * STEPS * 0.7 / FAULTS, "the next is due")
    settle(*attempts)
    late = footprint(engine, run)
    status = project.json("attach", "soak")

    (learnt,) = status["behaviors"]
    assert learnt["step"] >= STEPS and learnt["first_reward"] < 2 and learnt["reward"] > 8
    assert len(run.events("player_lost")) == FAULTS
    for place, fault in injected.items():
        assert run.exit(*place)["reason"] == REASONS[fault]
        assert "Connected with seed" in run.player_log(*place)
        if REASONS[fault] in ("crashed", "hung"):
            assert "#1 " in (run.attempt(*place) / "backtrace.txt").read_text()
    for name in early:
        growth = late[name] - early[name]
        assert growth["processes"] == 0 and growth["files"] < 10, (name, early, late)
        assert growth["megabytes"] < (100 if name == "trainer" else 25), (name, early, late)
    assert_nothing_left(engine, run)
    print(status["behaviors"], early, late, Counter(injected.values()), len(status["crashes"]))
