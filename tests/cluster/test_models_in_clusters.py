"""The rules for models and states hold on Kubernetes."""

import json

import pytest

from fleet.places.kubernetes.names import STARTING, name_of
from tests.support.model_rules import assert_model_rules_hold
from tests.support.project import wait_until

pytestmark = pytest.mark.long
CLUSTER = ("--runtime", "kubernetes")


def test_models_are_safe_in_a_cluster(laptop, cluster, run_id):
    assert_model_rules_hold(laptop, run_id, *CLUSTER)


def test_job_that_a_killed_command_never_started_fails_and_frees_its_id(laptop, cluster, run_id):
    laptop.sample()
    laptop.fleet("render", "--out=job", "--push", *laptop.train_words(run_id, *CLUSTER)[1:])
    # What the command has made by the time that it would start the trainer's Job.
    made = cluster.kubectl(
        "create", "--dry-run=client", "-o=json", "-f", laptop.path / "job/run.yaml"
    )
    job = json.loads(made[made.rindex("\n{") :])
    assert job["metadata"]["name"] == name_of(run_id, "trainer")
    job["spec"]["suspend"], job["metadata"]["annotations"][STARTING] = True, "new"
    (laptop.path / "job/run.yaml").write_text(json.dumps(job))
    cluster.kubectl("apply", "-f", str(laptop.path / "job"))

    def failed():
        status = laptop.json("status", run_id, "--namespace=fleet")
        return status["state"] == "failed" and status

    assert "was killed before its environments" in wait_until(failed, "it fails")["cause"]
    laptop.train(run_id, *CLUSTER)
    laptop.fleet("rm", run_id)
