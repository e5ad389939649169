"""The rules for models hold on a host, and in what is collected from it."""

import pytest

from tests.support.model_rules import assert_model_rules_hold

pytestmark = pytest.mark.long


def test_models_are_safe_on_a_host(laptop, lab, run_id):
    assert_model_rules_hold(laptop, run_id, "--host", "lab1")


def test_run_that_moves_here_says_so_and_rm_takes_the_hosts_copy(engine, laptop, lab, run_id):
    laptop.sample()
    laptop.train(run_id, "--host", "lab1")
    laptop.sample(steps=1200)
    del laptop.variables["DOCKER_HOST"]
    assert "was on lab1, and moves to this machine" in laptop.train(run_id, "--resume").stderr
    assert "on lab1 is deleted" in laptop.fleet("rm", run_id).stderr
    assert "no run called" in laptop.fleet("status", run_id, "--host", "lab1", expect=2).stderr
    assert laptop.run(run_id).step >= 1200
