import json

from fleet.runs.entries import RunEntry, entry_of

HOST = {"name": "gpubox", "dir": None, "launch": "1"}


def noted(project, results, **more):
    folder = project.path / results / "ppo"
    (folder / "BallBalance").mkdir(parents=True, exist_ok=True)
    (folder / "BallBalance/checkpoint.pt").touch()
    entry = RunEntry("ppo", str(folder), "1", more.pop("runtime", "docker"), cleared=True, **more)
    entry.save()
    return entry


def test_ambiguous_name_is_refused_though_there_is_a_host_to_ask(fleet, project):
    records = [noted(project, results) for results in ("a", "b")]
    (project.path / "fleet.yaml").write_text("hosts: [gpubox]\nssh_config: absent\n")
    code, _, error = fleet("rm", "--force", "ppo")
    assert code == 2 and "Several runs are called ppo" in error
    assert all(entry.home.exists() for entry in records)


def test_resuming_a_hosts_run_here_is_warned_of_and_its_copy_remembered(check, project):
    there = noted(project, "results", runtime="ssh", hosts=[HOST])
    (moved,) = [it for it in check("--resume")["findings"] if it["id"] == "run-moves"]
    assert "was on gpubox" in moved["cause"] and "--host gpubox" in moved["fix"]
    assert noted(project, "results").former_places() == [there]
    assert noted(project, "results", runtime="ssh", hosts=[HOST]).former_places() == []


def test_damaged_note_is_read_from_its_copy(fleet, project):
    entry = noted(project, "results")
    (entry.home / "record.json").write_text("")
    assert entry_of(project.path / "results/ppo") == entry


def test_damaged_record_is_named_as_the_cause(fleet, project):
    (project.path / "results/ppo/fleet").mkdir(parents=True)
    (project.path / "results/ppo/fleet/run.json").write_text('{"state": "fini')
    status = json.loads(fleet("status", "--json", "ppo")[1])
    assert status["state"] == "unknown" and "run.json is damaged" in status["cause"]


def test_empty_folder_does_not_take_the_run_id(check, project):
    (project.path / "results/ppo").mkdir(parents=True)
    assert check()["ok"]
