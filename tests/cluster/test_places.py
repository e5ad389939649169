import pytest

from fleet import api
from tests.support.contract import PlaceContract, use_in_this_process


class TestCluster(PlaceContract):
    @pytest.fixture
    def spec(self, laptop, run_id, monkeypatch):
        use_in_this_process(laptop, monkeypatch)
        where = {"runtime": "kubernetes"}
        return api.RunSpec("trainer.yaml", env="build", run_id=run_id, no_graphics=True, **where)
