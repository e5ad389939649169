"""Posts to a webhook when a run ends. It alone has both the address and a network."""

from __future__ import annotations

import argparse
import http.client
import json
import signal
import ssl
import sys
import time
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path
from typing import Any

from fleet.agent.job import ACTIVE_STATES, NOTICE_FILE, NOTICE_OUTCOME, START_AGAIN
from fleet.agent.run_folder import RunFolder, read_json, write_json

_TRIES = 3
_ANSWER_SECONDS = 10
# A live supervisor writes its progress twice a second.
_SILENCE_SECONDS = 180


def post_once(secrets: Path, folder: RunFolder, **ending: Any) -> str | None:
    """Returns what went wrong, in words that do not hold the address."""
    notice = read_json(secrets / NOTICE_FILE)
    if not notice:
        return None
    overview = folder.overview()
    body = json.dumps(_message({**overview["record"], **ending}, overview["progress"]))
    problem = None
    for turn in range(_TRIES):
        time.sleep(turn)
        problem = _post(notice, body.encode())
        if problem is None:
            break
    with suppress(OSError):  # A cluster's Secret is read-only.
        (secrets / NOTICE_FILE).unlink()
    return problem


def _message(record: dict[str, Any], progress: dict[str, Any]) -> dict[str, Any]:
    behaviors = (
        progress.get("behaviors", []) if progress.get("launch") == record.get("launch") else []
    )
    lines = [f"Fleet run {record.get('run_id')}: {record['state']}."]
    for behavior in behaviors:
        reward = "" if behavior["reward"] is None else f", reward {behavior['reward']:.2f}"
        lines.append(f"{behavior['name']}: {behavior['step']:,} steps{reward}.")
    text = "\n".join(filter(None, [*lines, record.get("cause"), record.get("fix")]))[:1900]
    return {
        **{key: record.get(key) for key in ("run_id", "state", "started", "ended", "cause", "fix")},
        "behaviors": behaviors,
        # Slack shows `text`, and Discord `content`. In neither may a log's words ping anyone.
        "text": text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"),
        "content": text,
        "allowed_mentions": {"parse": []},
    }


def _post(notice: dict[str, Any], body: bytes) -> str | None:
    headers = {"Content-Type": "application/json", "User-Agent": "mlagents-fleet"}
    try:
        trust = ssl.create_default_context()
        if notice["ca"]:
            trust.load_verify_locations(cadata=notice["ca"])
        # With no handler for redirects or errors, the answer is the address's own.
        opener = urllib.request.OpenerDirector()
        opener.add_handler(urllib.request.ProxyHandler(notice["proxies"]))
        opener.add_handler(urllib.request.HTTPHandler())
        opener.add_handler(urllib.request.HTTPSHandler(context=trust))
        request = urllib.request.Request(notice["url"], body, {**headers, **notice["headers"]})
        with opener.open(request, timeout=_ANSWER_SECONDS) as answer:
            return None if 200 <= answer.status < 300 else f"it answered {answer.status}"
    except (OSError, ValueError, http.client.HTTPException) as error:
        reason = error.reason if isinstance(error, urllib.error.URLError) else error
        return f"it could not be reached ({type(reason).__name__})"


def _await_end(folder: RunFolder, launch: str) -> dict[str, Any]:
    """Returns what the record cannot say, if the supervisor has gone without a word."""
    last_progress, silent = None, 0
    while silent < _SILENCE_SECONDS * 2:
        time.sleep(0.5)
        record = folder.latest().read_record()
        over = record.get("state") not in ACTIVE_STATES and not record.get("suspended")
        if record.get("launch") == launch and over:
            return {}
        progress = read_json(folder.latest().progress).get("time")
        last_progress, silent = progress, silent + 1 if progress == last_progress else 0
    return {"state": "failed", "cause": "Its supervisor has gone silent."}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--run", "--link", "--secrets"):
        parser.add_argument(name, type=Path, required=True)
    given = parser.parse_args()
    # As a pod's first process, it would otherwise hold up an eviction.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(START_AGAIN))
    launch = read_json(given.secrets / NOTICE_FILE).get("launch")
    if launch:
        folder = RunFolder(given.run)
        problem = post_once(given.secrets, folder, **_await_end(folder, launch))
        with suppress(OSError):
            write_json(given.link / NOTICE_OUTCOME, {"problem": problem})
        if problem:
            print(f"The webhook was not told: {problem}.", file=sys.stderr)


if __name__ == "__main__":
    main()
