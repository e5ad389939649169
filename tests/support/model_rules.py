"""Takes a run through the mistakes that could cost its model, wherever it runs."""

from tests.support.models import change_settings, models
from tests.support.project import ENDLESS, wait_until


def assert_model_rules_hold(project, run_id, *place):
    project.sample()
    project.train(run_id, *place)
    folder = project.run(run_id).path
    first = models(folder)

    project.train(run_id, *place, "--resume", "--inference", "--detach")
    wait_until(lambda: project.json("status", run_id)["behaviors"], "it plays")
    assert project.json("stop", run_id)["state"] == "stopped"
    assert project.json("status", run_id)["state"] == "finished"

    change_settings(project, hidden_units=8, max_steps=ENDLESS)
    assert "its network" in project.train(run_id, *place, "--resume", expect=2).stderr
    assert models(folder) == first

    forced = project.train(run_id, *place, "--force", "--detach", player="--start-delay 99")
    assert "fleet/previous" in forced.stderr
    assert project.json("stop", "--kill", run_id)["models"] == []
    assert models(folder / "fleet/previous") == first and not models(folder)
    assert "no checkpoint" in project.train(run_id, *place, "--resume", expect=2).stderr
    project.fleet("rm", run_id)
