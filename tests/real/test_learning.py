"""Fleet must not change what is learnt."""

import json

import pytest

from tests.support.containers import in_trainer, run_in

COMPARE = """
import json, torch
def weights(run):
    saved = torch.load(f"{run}/BallBalance/checkpoint.pt")
    parts = ["Policy", "Optimizer:critic"]
    return [tensor for part in parts for tensor in saved[part].values()]
ours, theirs = weights("results/%s"), weights("%s")
print(json.dumps([torch.equal(a, b) for a, b in zip(ours, theirs, strict=True)]))
"""


def test_weights_equal_those_of_stock_mlagents_learn(engine, project):
    project.sample(steps=3000)
    project.train("ours", "--seed", "7", "--trainer-cpus", "2")
    run = project.run("ours")
    stock = "mlagents-learn trainer.yaml --env build/BallBalance --no-graphics --seed 7"
    image = run.record["images"]["trainer"]["name"]
    run_in(engine, image, stock + " --results-dir stock", project.path, nano_cpus=2 * 10**9)

    equal = json.loads(in_trainer(engine, project, run, COMPARE % ("ours", "stock/ppo")))
    assert len(equal) > 10 and all(equal)
    written = {path.name for path in run.path.rglob("*") if "tfevents" not in path.name}
    stock_files = (project.path / "stock/ppo").rglob("*")
    assert {path.name for path in stock_files if "tfevents" not in path.name} <= written


@pytest.mark.long
def test_another_seed_gives_other_weights(engine, project):
    project.sample()
    for seed in ("7", "8"):
        project.train(seed, "--seed", seed)
    equal = in_trainer(engine, project, project.run("7"), COMPARE % ("7", "results/8"))
    assert not all(json.loads(equal))
