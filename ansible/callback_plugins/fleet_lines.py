"""Prints a play as lines of JSON, for `fleet provision` to show, and asks before each task."""

import json
import os
import sys
from typing import Any

from ansible.plugins.callback import CallbackBase

DOCUMENTATION = """
name: fleet_lines
type: stdout
short_description: One line of JSON for each task, change, note and failure
description: Read by Fleet.
"""


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "fleet_lines"

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        _say("task", task.name)
        # Fleet writes one byte to this pipe for each task that may begin. The pipe closes when
        # Fleet is interrupted or gone, and the play then ends here, between two tasks.
        if not os.read(int(os.environ["FLEET_PERMITS_FD"]), 1):
            sys.exit(0)

    def v2_runner_on_ok(self, result: Any) -> None:
        if result.is_changed():
            _say("changes", result._task.name)
        elif result._task.action.endswith("debug"):
            _say("notes", result._result["msg"])

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        # Only a check ignores errors: a task may need what an earlier one would have installed.
        if ignore_errors:
            _say("changes", result._task.name)
        else:
            said = (str(result._result.get(key, "")).strip()[-600:] for key in ("msg", "stderr"))
            _say("failure", f"{result._task.name}: {' '.join(said)}")

    def v2_runner_on_unreachable(self, result: Any) -> None:
        """On the host itself, this means that sudo did not answer."""
        self.v2_runner_on_failed(result)


def _say(kind: str, text: str) -> None:
    print(json.dumps({"kind": kind, "text": text}), flush=True)
