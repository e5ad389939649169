"""Prints a play as lines of JSON, for `fleet provision` to show."""

import json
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


def _say(kind: str, text: str) -> None:
    print(json.dumps({"kind": kind, "text": text}), flush=True)
