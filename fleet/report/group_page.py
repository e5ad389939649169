"""Writes the report of a group: its settings ranked, and their curves overlaid."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from fleet.agent.run_folder import RunFolder
from fleet.common.ownership import give_to_user
from fleet.report import plots
from fleet.report.bands import mean_and_band
from fleet.report.page import template
from fleet.report.story import Story
from fleet.runs.differences import shown
from fleet.runs.ranking import Comparison, Row
from fleet.runs.status import Status

_TITLES = {"reward": "Mean reward", "group_reward": "Group reward", "elo": "ELO"}
_MOST_PLOTS = 12


def write_group_page(
    group: str, statuses: Sequence[Status], comparison: Comparison, target: Path
) -> Path:
    rows, by_id = comparison.rows[: plots.COLOURS], {it.run_id: it for it in statuses}
    stories = {}
    for run_id in (it for row in rows for it in row.runs):
        with suppress(
            LookupError, TypeError, ValueError
        ):  # One damaged run must not hide the rest.
            stories[run_id] = Story(by_id[run_id])
    behaviors = sorted({it["name"] for status in statuses for it in status.behaviors})
    keys = sorted(_TITLES, key=lambda it: it != comparison.by)
    drawn = (_plot(key, name, rows, stories) for key in keys for name in behaviors[:_MOST_PLOTS])
    page = template("group.html.j2").render(
        group=group,
        statuses=statuses,
        counts=Counter(it.state for it in statuses).most_common(),
        comparison=comparison,
        plots=list(filter(None, drawn)),
        frame=plots,
        shown=shown,
        links={it.run_id: _link(it, target) for it in statuses},
    )
    target.write_text(page, encoding="utf-8", errors="replace", newline="\n")
    give_to_user(target)
    return target


def _plot(
    key: str, behavior: str, rows: Sequence[Row], stories: Mapping[str, Story]
) -> plots.Plot | None:
    curves, bands = {}, {}
    for place, row in enumerate(rows, 1):
        name = f"{place}. " + ", ".join(f"{k} {shown(v)}" for k, v in row.settings.items())
        own = [stories[it].by_step(key)[behavior] for it in row.runs if it in stories]
        curves[name], bands[name] = mean_and_band(own)
    return plots.plot(f"{behavior}: {_TITLES[key]}", curves, bands=bands)


def _link(status: Status, page: Path) -> str | None:
    report = RunFolder(Path(status.folder)).report
    with suppress(ValueError):  # On Windows they may be on different drives.
        if not status.host and report.is_file():
            return "./" + quote(
                Path(os.path.relpath(report, page.absolute().parent)).as_posix(), errors="replace"
            )
    return None
