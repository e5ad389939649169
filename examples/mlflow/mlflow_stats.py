"""An ML-Agents plugin that sends each summary to the MLflow server in MLFLOW_TRACKING_URI."""

import re
from typing import Any

import mlflow
from mlagents.trainers.stats import StatsWriter


class MlflowWriter(StatsWriter):  # type: ignore[misc]
    def write_stats(self, category: str, values: dict[str, Any], step: int) -> None:
        metrics = {
            re.sub(r"[^\w./ -]", "_", f"{category}/{name}"): float(summary.aggregated_value)
            for name, summary in values.items()
        }
        mlflow.log_metrics(metrics, step)


def writers(options: Any) -> list[StatsWriter]:
    mlflow.start_run(run_name=options.checkpoint_settings.run_id)
    return [MlflowWriter()]
