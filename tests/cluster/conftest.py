import json
import os
from pathlib import Path

import pytest
from lab_cluster import LabCluster

from fleet.places.kubernetes.names import RUN, name_of
from tests.support.project import wait_until


class Cluster(LabCluster):
    def objects(self, kinds, run_id):
        found = self.kubectl("get", kinds, "-o=json", f"--selector={RUN}={name_of(run_id)}")
        return json.loads(found)["items"]

    def pods(self, run_id, role):
        """The node of each that is running, by its name."""
        return {
            it["metadata"]["name"]: it["spec"]["nodeName"]
            for it in self.objects("pods", run_id)
            if it["metadata"]["name"].startswith(name_of(run_id, role))
            and it["status"]["phase"] == "Running"
            and "deletionTimestamp" not in it["metadata"]
        }

    def signal_player(self, pod, name):
        script = f"kill -{name} $(grep -lsa 'mlagents-por[t]' /proc/[0-9]*/cmdline | cut -d/ -f3)"
        self.kubectl("exec", pod, "-c", "warden", "--", "sh", "-c", script)

    def evict(self, pod, scratch):
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
        (scratch / "eviction.json").write_text(json.dumps(eviction))
        path = f"/api/v1/namespaces/fleet/pods/{pod}/eviction"
        self.kubectl("create", "--raw", path, "-f", str(scratch / "eviction.json"))

    def await_no(self, kinds, run_id):
        wait_until(lambda: not self.objects(kinds, run_id), f"the run has no {kinds}", seconds=150)


@pytest.fixture(scope="session")
def cluster(engine, tmp_path_factory):
    if kept := os.environ.get("FLEET_TEST_CLUSTER"):
        yield Cluster(Path(kept), engine)
        return
    made = Cluster(tmp_path_factory.mktemp("cluster"), engine)
    try:
        made.up()
        yield made
    finally:
        made.down()


@pytest.fixture
def laptop(project, cluster, run_id):
    """A project whose user has rights in one namespace only."""
    (project.path / "fleet.yaml").write_text(f"context: user\nregistry: {cluster.registry}\n")
    project.variables["KUBECONFIG"] = str(cluster.kubeconfig)
    yield project
    cluster.kubectl("delete", "jobs", "--wait=false", f"--selector={RUN}={name_of(run_id)}")
