import json


def test_prune_reports_the_cached_builds_that_it_deletes(fleet, project):
    cached = project.state / "cache/builds/0123/files"
    cached.mkdir(parents=True)
    assert "No image or cache to remove" in fleet("prune")[2] and cached.exists()
    _, out, err = fleet("prune", "--all", "--json")
    assert json.loads(out)["removed"] == [str(cached.parent)] and not cached.exists()
    assert f"Removed {cached.parent}" in err and "No image or cache" not in err
