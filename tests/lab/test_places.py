import os

import pytest

from fleet import api
from tests.support.contract import PlaceContract, use_in_this_process


class TestHost(PlaceContract):
    @pytest.fixture
    def spec(self, laptop, run_id, monkeypatch):
        laptop.sample()
        push = ("push", "--images", "--host", "lab1", "--env", "build", "--no-graphics")
        laptop.fleet(*push, DOCKER_HOST=os.environ.get("DOCKER_HOST", ""))
        use_in_this_process(laptop, monkeypatch)
        return api.RunSpec(
            "trainer.yaml", env="build", run_id=run_id, no_graphics=True, host="lab1"
        )
