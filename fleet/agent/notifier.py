"""Posts to a webhook when a run ends. No other container of the run is given its address."""

from __future__ import annotations

import argparse
import json
import signal
import ssl
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import urllib3

from fleet.agent.job import ACTIVE_STATES, NOTICE_FILE, NOTICE_OUTCOME, START_AGAIN
from fleet.agent.run_folder import RunFolder, read_json, write_json

_SUCCESS = range(200, 300)
_RETRY = urllib3.Retry(
    2,
    allowed_methods=["POST"],
    status_forcelist=range(300, 600),
    backoff_factor=1,
    raise_on_status=False,
    respect_retry_after_header=False,  # The run's end waits for the post.
)
_ANSWER_SECONDS = 10
# A live supervisor writes its progress twice a second.
_SILENCE_SECONDS = 180


def post_once(secrets: Path, folder: RunFolder, **ending: Any) -> str | None:
    """Returns a description of the failure, if any. It never includes the secret address."""
    notice = read_json(secrets / NOTICE_FILE)
    if not notice:
        return None
    overview = folder.overview()
    body = json.dumps(_message({**overview["record"], **ending}, overview["progress"]))
    problem = _post(notice, body.encode())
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
        with _pool(notice) as pool:
            status = pool.request(
                "POST",
                notice["url"],
                body=body,
                headers={**headers, **notice["headers"]},
                retries=_RETRY,
                redirect=False,
                timeout=_ANSWER_SECONDS,
            ).status
        return None if status in _SUCCESS else f"it answered {status}"
    except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
        reason = getattr(error, "reason", None) or error
        return f"it could not be reached ({type(reason.__cause__ or reason).__name__})"


def _pool(notice: dict[str, Any]) -> urllib3.PoolManager:
    trust = ssl.create_default_context()
    if notice["ca"]:
        trust.load_verify_locations(cadata=notice["ca"])
    address = notice["proxies"].get(urllib3.util.parse_url(notice["url"]).scheme)
    if not address:
        return urllib3.PoolManager(ssl_context=trust)
    proxy = urllib3.util.parse_url(address if "://" in address else f"http://{address}")
    login = urllib3.make_headers(proxy_basic_auth=proxy.auth and unquote(proxy.auth))
    return urllib3.ProxyManager(proxy.url, proxy_headers=login, ssl_context=trust)


def _await_end(folder: RunFolder, launch: str) -> dict[str, Any]:
    """Waits for the run to end. Returns a failed state if the supervisor vanished, else nothing."""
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
