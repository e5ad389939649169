"""A run that a release left going. tests/lab/test_promises.py has the same on a host."""

import psutil
import pytest

from tests.support.project import ENDLESS, wait_until
from tests.support.promises import each_release
from tests.support.taking_over import watch_stop_and_collect

pytestmark = [pytest.mark.long, each_release]


def test_run_in_docker_is_watched_stopped_and_collected(release, engine, project, run_id):
    def containers():
        return engine.api.containers(all=True, filters={"name": run_id})

    project.sample(steps=ENDLESS)
    release.fleet(project)(*project.train_words(run_id, "--detach"))
    assert containers()
    watch_stop_and_collect(project, run_id)
    assert not containers()


def test_run_of_processes_is_watched_stopped_and_collected(release, project, run_id):
    def processes():
        every = psutil.process_iter(["environ"])
        return [it for it in every if launch in (it.info["environ"] or {}).values()]

    project.sample(steps=ENDLESS)
    release.fleet(project)(*project.train_words(run_id, "--runtime", "process", "--detach"))
    launch = project.run(run_id).record["launch"]
    assert processes()
    watch_stop_and_collect(project, run_id)
    wait_until(lambda: not processes(), "every process has gone")
