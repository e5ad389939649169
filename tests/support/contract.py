"""What every place must do, checked through the interfaces and `fleet.api` alone."""

from dataclasses import replace

import pytest

from fleet import api
from fleet.api.arguments import arguments_of
from fleet.places.registry import place_for
from tests.support.containers import Silent
from tests.support.project import ENDLESS, wait_until


def use_in_this_process(project, monkeypatch):
    monkeypatch.chdir(project.path)
    for name, value in project.variables.items():
        monkeypatch.setenv(name, value)


class PlaceContract:
    """A subclass gives the fixture `spec`, whose run has an id of its own."""

    def test_place_takes_a_run_through_its_steps(self, project, spec):
        project.sample(steps=ENDLESS)
        arguments = arguments_of(spec)
        request = arguments.request(Silent())
        with place_for(arguments.settings, Silent()) as place:
            assert place.open(spec.run_id, request.folder).found() is None
            place.check(request)
            (facts,), plans = place.facts(request), place.plan(request)
            assert [plan.host.runtime for plan in plans] == [facts.runtime]
            run = place.launch(plans, place.prepare(plans))

            assert (run.run_id, run.folder) == (spec.run_id, request.folder)
            assert run.status().active and run.entry.elsewhere == place.name
            assert request.folder in [it.folder for it in place.runs()]
            with pytest.raises(api.InputError, match="still running"):
                place.check(request)
            wait_until(lambda: any(it["step"] for it in run.status().behaviors), "it steps")
            assert run.attempts(0) == [0] and run.size("fleet/trainer.log") > 0
            assert run.read("fleet/absent", 0) == b"" and run.size("fleet/absent") == 0

            place.close()  # It connects again when it is next asked.
            stopped = run.stop()
            assert (stopped.state, stopped.models) == ("stopped", ["BallBalance.onnx"])
            run.ask_to_stop()
            log = run.read("fleet/trainer.log", 0)
            assert log[10:] == run.read("fleet/trainer.log", 10)
            with pytest.raises(api.InputError, match="exists"):
                place.check(request)

            assert run.collect_if_ours(stopped).host is None
            assert (run.folder / "fleet/trainer.log").read_bytes() == log
            copy, copied = run.collect(project.path / "copies")
            assert copy.state == "stopped" and copied > 3
            assert run.collect(project.path / "copies")[1] == 0
            run.remove(force=False)
            assert run.entry is None and (run.folder / "BallBalance.onnx").is_file()

    @pytest.mark.long
    def test_api_finishes_resumes_and_kills_a_run(self, project, spec):
        project.sample()
        with api.start(spec) as run:
            finished = run.wait()
            assert finished.state == "finished" and finished.host is None
            assert run.history()[-1].step == finished.behaviors[0].step >= 600

        project.sample(steps=ENDLESS)
        api.start(replace(spec, resume=True)).close()
        with api.open_run(spec.run_id) as run:
            wait_until(lambda: run.history()[-1].step > finished.behaviors[0].step, "it goes on")
            with pytest.raises(api.InputError, match="still running"):
                run.remove()
            killed = run.stop(kill=True)
            assert (killed.state, killed.models) == ("stopped", finished.models)
            run.remove()
