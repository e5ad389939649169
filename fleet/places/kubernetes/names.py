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


def name_of(run_id: str, role: str = "") -> str:
    own = f"fleet-{slug(run_id)}-{hashlib.sha256(run_id.encode()).hexdigest()[:6]}"
    return f"{own}-{role}" if role else own


def labels_of(run_id: str, role: str = "") -> dict[str, str]:
    return {**MANAGED, RUN: name_of(run_id), **({ROLE: role} if role else {})}
