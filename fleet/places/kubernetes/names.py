"""The names and labels of a run's objects. They follow from its id alone."""

import hashlib

from fleet.runs.names import slug

PREFIX = "mlagents-fleet"
RUN, ROLE = f"{PREFIX}/run", f"{PREFIX}/role"
MANAGED = {"app.kubernetes.io/managed-by": PREFIX}
# Annotations, by which any machine can tell what to read and how.
RUN_ID, LAUNCH, IMAGE, PULL_SECRET = (
    f"{PREFIX}/{it}" for it in ("run-id", "launch", "image", "pull-secret")
)


# On a trainer's Job until its command has made the rest: whether the volume is `new` or `kept`.
STARTING = f"{PREFIX}/starting"
# On the trainer's Job of a run that waits its turn: whether the volume is `new` or `kept`.
QUEUED = f"{PREFIX}/queued"
# On the empty volume of a run that was stopped before its turn.
NEVER_STARTED = f"{PREFIX}/never-started"
# On the volume: which nodes a pod that reads it may have.
PLACING = f"{PREFIX}/placing"
# A label. Of the pods that share its value, the cluster runs one at a time.
LANE = f"{PREFIX}/lane"


def name_of(run_id: str, role: str = "") -> str:
    own = f"fleet-{slug(run_id)}-{hashlib.sha256(run_id.encode()).hexdigest()[:6]}"
    return f"{own}-{role}" if role else own


def labels_of(run_id: str, role: str = "") -> dict[str, str]:
    return {**MANAGED, RUN: name_of(run_id), **({ROLE: role} if role else {})}
