"""Undoes Fleet's changes to the settings, so that configuration.yaml works anywhere."""

from __future__ import annotations

from typing import Any

from fleet.agent.job import Job


def with_originals(settings: dict[str, Any], job: Job) -> dict[str, Any]:
    restored: dict[str, Any] = _with_paths(settings, job.original_paths)
    for section, values in job.original_settings.items():
        known = restored.get(section, {})
        known.update({key: value for key, value in values.items() if key in known})
    return restored


def _with_paths(value: Any, originals: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_paths(inner, originals) for key, inner in value.items()}
    if isinstance(value, str):
        for staged, original in originals.items():
            if value == staged or value.startswith(staged + "/"):
                return original + value[len(staged) :]
    return value
