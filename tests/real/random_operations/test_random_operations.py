"""Does random things to real runs, and checks the rules of expected.py after each."""

import os
import random

import pytest

from tests.real.random_operations.disk import mounted_disk
from tests.real.random_operations.operations import OPERATIONS
from tests.real.random_operations.user import User

COUNT = int(os.environ.get("FLEET_TEST_OPERATIONS", "200"))
SEED = int(os.environ.get("FLEET_TEST_SEED", "1"))


@pytest.fixture
def user(engine, project):
    with mounted_disk(project.path / "results") as disk:
        yield User(project, engine, disk, random.Random(SEED))
        project.clear_up()  # While the runs' folders are still there.


@pytest.mark.long
@pytest.mark.timeout(1500 + 30 * COUNT)
def test_no_operation_loses_replaces_or_misreports_a_model(user):
    for number in range(1, COUNT + 1):
        possible = [it for it in OPERATIONS if it.targets(user)]
        (chosen,) = user.random.choices(possible, [it.weight for it in possible])
        run = user.random.choice(chosen.targets(user)) or user.new_run()
        print(f"Seed {SEED}, operation {number}: {chosen.perform.__name__} {run.id}", flush=True)
        chosen.perform(user, run)
        user.check_every_run()
