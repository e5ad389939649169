import pytest

from fleet import api
from tests.support.contract import PlaceContract, use_in_this_process


class TestThisMachine(PlaceContract):
    @pytest.fixture(params=["docker", "process"])
    def spec(self, request, engine, project, run_id, monkeypatch):
        use_in_this_process(project, monkeypatch)
        where = {"runtime": request.param}
        return api.RunSpec("trainer.yaml", env="build", run_id=run_id, no_graphics=True, **where)
