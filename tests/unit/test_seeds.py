"""`--seeds`: every run is checked, and none goes on unmentioned."""

import json
from dataclasses import replace

import pytest

from fleet.common.errors import HostError
from fleet.places.local.place import LocalPlace

RUN = ("trainer.yaml", "--env", "build", "--run-id", "a", "--no-graphics")


@pytest.fixture
def launches(monkeypatch):
    """Stands in for the runtime, on which only the first run starts."""
    tried = []

    def launch(place, plans, prepared):
        tried.append(plans[0].request)
        if len(tried) > 1:
            raise HostError("The engine refused.", "Try again.")

    monkeypatch.setattr(LocalPlace, "prepare", lambda *_: [])
    monkeypatch.setattr(LocalPlace, "launch", launch)
    return tried


def test_failure_of_the_second_seed_names_the_first_and_how_to_stop_it(fleet, launches):
    code, out, err = fleet("train", *RUN, "--seeds", "1,2,3", "--json")
    assert code == 3 and len(launches) == 2 and "The engine refused" in err
    for text in (err, json.loads(out)["fix"]):
        assert "`fleet stop a/seed-1`" in text and "Not started: a/seed-2, a/seed-3." in text


def test_auto_environments_resume_several_seeds(fleet, project, launches, monkeypatch):
    for seed in (1, 2):
        (project.path / f"results/a/seed-{seed}/BallBalance").mkdir(parents=True)
        (project.path / f"results/a/seed-{seed}/BallBalance/checkpoint.pt").touch()
    monkeypatch.setattr("fleet.api.sizing._measured", lambda *_: {})
    fleet("train", *RUN, "--seeds", "1,2", "--num-envs", "auto", "--resume")
    assert [(it.choices.run_id, it.choices.resume) for it in launches] == [
        ("a/seed-1", True),
        ("a/seed-2", True),
    ]


def test_check_looks_at_every_seed(fleet, project):
    (project.path / "results/a/seed-3/BallBalance").mkdir(parents=True)
    code, out, _ = fleet("check", *RUN, "--seeds", "1,2,3")
    assert code == 2 and "The run a/seed-3 exists" in out


@pytest.mark.parametrize("verb", ["check", "train"])
def test_memory_of_all_runs_is_counted(fleet, launches, monkeypatch, verb):
    facts = LocalPlace.facts
    monkeypatch.setattr(
        LocalPlace, "facts", lambda *given: [replace(facts(*given)[0], memory=2 * 10**9)]
    )
    assert "of memory" not in "".join(fleet(verb, *RUN, "--seeds", "1,2")[1:])
    shown = "".join(fleet(verb, *RUN, "--seeds", "1,2,3,4")[1:])
    assert shown.count("4 runs with 1 environment each may take 3.4 GB") == 1
