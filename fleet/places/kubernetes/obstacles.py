"""Says why a run's pods do not start, from what Kubernetes has noted. No I/O."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fleet.agent.job import START_AGAIN
from fleet.places.kubernetes.api import Manifest
from fleet.places.kubernetes.names import ROLE

_PULL = "Check that the nodes reach --registry. If it needs a login, name one with --pull-secret."
_HOPELESS = {
    "ErrImagePull": _PULL,
    "ImagePullBackOff": _PULL,
    "InvalidImageName": "Check --registry.",
    "CreateContainerConfigError": "Look at the namespace's policies with its admin.",
}
# A node limits how many pulls it starts, and gives up on a slow one, but tries again by itself.
_SLOW_PULL = re.compile(r"QPS exceeded|toomanyrequests|context (deadline exceeded|canceled)")
# These show that a pod has got past whatever it was warned of before.
_PROGRESS = ("Scheduled", "SuccessfulAttachVolume", "Pulling", "Pulled", "Created", "Started")
_PLACING = (
    "Ask for less (--num-envs, --gpus, the CPU and memory limits), and check --node-selector and "
    "--toleration. If the cluster grows on demand, raise --pending-timeout."
)
_STORAGE = "Check `kubectl get storageclass`, and give --storage-class or a lower --storage-size."
_INDEX = "batch.kubernetes.io/job-completion-index"
_OWNERS = {"trainer": "The trainer's", "envs": "An environment's", "ray": "A Ray node's"}


@dataclass(frozen=True)
class Obstacle:
    cause: str
    fix: str
    # Whether waiting will not mend it.
    is_hopeless: bool = False
    # Whether it mends itself, so that it never ends a run.
    is_passing: bool = False


def is_running(pod: Manifest) -> bool:
    """Whether the pod's main container is running."""
    main = pod["spec"]["containers"][0]["name"]
    statuses = pod["status"].get("containerStatuses", [])
    return any(it["name"] == main and "running" in it["state"] for it in statuses)


def failure_of(pod: Manifest) -> str | None:
    """How one of its containers failed. One that was asked to stop does not count."""
    for it in pod["status"].get("containerStatuses", []):
        ended = it["state"].get("terminated", {})
        if ended.get("exitCode") not in (None, 0, START_AGAIN):
            return f"{it['name']}: {ended.get('reason')}. {ended.get('message', '')[-500:]}".strip()
    return None


def is_finished(job: Manifest) -> bool:
    conditions = job["status"].get("conditions", [])
    return any(it["type"] in ("Complete", "Failed") and it["status"] == "True" for it in conditions)


def obstacles(
    jobs: Sequence[Manifest],
    pods: Sequence[Manifest],
    claim: Manifest,
    events: Sequence[Manifest],
) -> list[Obstacle]:
    said = _standing_warnings(events)
    slow = {_subject(it) for it in events if _SLOW_PULL.search(it.get("message", ""))}
    found = []
    if claim and claim["status"].get("phase") == "Pending" and claim["metadata"]["uid"] in said:
        cause = f"The volume for results cannot be made: {said[claim['metadata']['uid']]}"
        found.append(Obstacle(cause, _STORAGE))
    for job in jobs:
        have = sum(job["status"].get(it, 0) for it in ("active", "succeeded", "terminating"))
        if have < job["spec"]["parallelism"] and (message := said.get(job["metadata"]["uid"])):
            cause = f"{_owner(job)} pod cannot be made: {message}"
            found.append(Obstacle(cause, "Look at the namespace's quotas and policies."))
    for pod in pods:
        if pod["status"].get("phase") == "Pending" and "deletionTimestamp" not in pod["metadata"]:
            found += _of_pod(pod, said.get(pod["metadata"]["uid"]), pod["metadata"]["uid"] in slow)
    # Pods of one kind mostly share one cause.
    return list({it.cause.partition(":")[0]: it for it in found[::-1]}.values())[::-1]


def out_of_memory_kills(pods: Sequence[Manifest]) -> Iterator[dict[str, Any]]:
    """Under cgroup v2 the kernel ends a whole container, so only Kubernetes knows why."""
    for pod in pods:
        status, notes = pod["status"], pod["metadata"].get("annotations", {})
        for it in [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]:
            for state in (it["state"], it.get("lastState", {})):
                ended = state.get("terminated", {})
                if ended.get("reason") == "OOMKilled" and ended.get("exitCode"):
                    number = it["name"].partition("-")[2] or notes.get(_INDEX)
                    is_env = it["name"].startswith("warden")
                    which = pod["metadata"]["name"], it["name"], ended["finishedAt"]
                    yield {
                        "container": " ".join(which),
                        "owner": f"environment {number}" if is_env else "the trainer",
                        "flag": "--env-memory" if is_env else "--trainer-memory",
                    }


def _standing_warnings(events: Sequence[Manifest]) -> dict[str, str]:
    """Each object's last warning, unless it has made progress since."""

    def order(event: Manifest) -> tuple[str, bool]:
        time = event.get("lastTimestamp") or event.get("eventTime") or ""
        return time[:19], event.get("type") != "Warning"

    said = {}
    for event in sorted(events, key=order):
        if event.get("type") == "Warning":
            said[_subject(event)] = event.get("message", "")
        elif event.get("reason") in _PROGRESS:
            said.pop(_subject(event), None)
    return said


def _subject(event: Manifest) -> str:
    return str(event["involvedObject"].get("uid"))


def _of_pod(pod: Manifest, warning: str | None, has_slow_pull: bool) -> Iterator[Obstacle]:
    owner, status = _owner(pod), pod["status"]
    for condition in status.get("conditions", []):
        if condition["type"] == "PodScheduled" and condition["status"] == "False":
            message = condition.get("message", "").partition(" preemption:")[0]
            fix = _STORAGE if "volume" in message.lower() else _PLACING
            yield Obstacle(f"{owner} pod cannot be placed: {message}", fix)
            return
    for it in [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]:
        waiting = it["state"].get("waiting", {})
        is_slow = has_slow_pull or _SLOW_PULL.search(waiting.get("message", ""))
        if _HOPELESS.get(waiting.get("reason")) is _PULL and is_slow:
            cause = f"{owner} pod waits for its image: {waiting.get('message', '')[:700]}"
            yield Obstacle(cause, _PULL, is_passing=True)
            return
        if waiting.get("reason") in _HOPELESS:
            fix = _HOPELESS[waiting["reason"]]
            what = "pull its image" if fix is _PULL else "start"
            yield Obstacle(
                f"{owner} pod cannot {what}: {waiting.get('message', '')[:700]}", fix, True
            )
            return
    if warning and not has_slow_pull and "nodes are available" not in warning:
        yield Obstacle(f"{owner} pod cannot start: {warning[:700]}", "See `kubectl describe pod`.")


def _owner(made: Manifest) -> str:
    return _OWNERS.get(made["metadata"]["labels"].get(ROLE), "The reader's")
