"""Troubles of a cluster that the lab's cannot be made to have, as Kubernetes reports them."""

import pytest

from fleet.places.kubernetes.names import ROLE
from fleet.places.kubernetes.obstacles import obstacles


def pod(reason, message=""):
    waiting = {"name": "warden", "state": {"waiting": {"reason": reason, "message": message}}}
    status = {"phase": "Pending", "containerStatuses": [waiting]}
    return {"metadata": {"uid": "p", "labels": {ROLE: "envs"}}, "status": status}


def event(second, kind, reason, message=""):
    about = {"involvedObject": {"uid": "p"}, "lastTimestamp": f"2026-01-01T00:00:{second:02}Z"}
    return about | {"type": kind, "reason": reason, "message": message}


@pytest.mark.parametrize(("pulled_at", "count"), [(9, 0), (5, 0), (1, 1)])
def test_warning_stands_only_until_the_pod_gets_further(pulled_at, count):
    events = [event(pulled_at, "Normal", "Pulling"), event(5, "Warning", "FailedMount", "no sync")]
    assert len(obstacles([], [pod("ContainerCreating")], {}, events)) == count


def test_throttled_pull_is_waited_for_and_a_refused_one_is_not():
    throttled = [event(1, "Warning", "Failed", "Failed to pull image: pull QPS exceeded")]
    (slow,) = obstacles([], [pod("ImagePullBackOff", "Back-off pulling")], {}, throttled)
    (refused,) = obstacles([], [pod("ErrImagePull", "401 Unauthorized")], {}, [])
    assert slow.is_passing and refused.is_hopeless and not refused.is_passing
