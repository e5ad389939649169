"""Downloads a build once, and goes on from where a broken download stopped."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3

from fleet.agent.run_folder import read_json, write_json
from fleet.builds.archives import MOST_BYTES
from fleet.common.download_settings import ca_bundle
from fleet.common.errors import HostError, InputError
from fleet.common.http import retrying_session
from fleet.common.progress import Reporter
from fleet.common.urls import without_secrets

_ANSWER_SECONDS = 30
_BROKEN = (requests.RequestException, urllib3.exceptions.HTTPError)


def download(url: str, folder: Path, reporter: Reporter) -> Path:
    """Downloads into `folder`, which is used for this URL alone."""
    whole, part, shown = folder / "whole", folder / "part", without_secrets(url)
    while True:
        had = _size(part)
        try:
            _fetch(url, whole, part, reporter)
            return whole
        except _BROKEN as error:
            problem = "its certificate is not trusted" if "SSLError" in repr(error) else None
            problem = problem or f"the connection failed ({type(error).__name__})"
            if whole.exists() and not part.exists():
                reporter.warn(f"Using the copy of {shown} from before, since {problem}.")
                return whole
            if _size(part) <= had:  # A body that broke off is continued while it gets further.
                raise HostError(
                    f"Cannot download {shown}: {problem}.",
                    "Check the address and the network, and try again. What has arrived is kept.",
                ) from None


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _fetch(url: str, whole: Path, part: Path, reporter: Reporter) -> None:
    headers = {"Accept-Encoding": "identity"}
    begun, kept = (read_json(path.with_suffix(".json")) for path in (part, whole))
    if _size(part) and begun.get("version"):
        headers |= {"Range": f"bytes={_size(part)}-", "If-Range": begun["version"]}
    elif whole.exists() and kept.get("version"):
        is_tag = kept["version"].startswith('"')
        headers["If-None-Match" if is_tag else "If-Modified-Since"] = kept["version"]
    verify = str(ca_bundle() or "") or True
    has_copy = whole.exists() and not part.exists()  # Then an offline user need not wait.
    with (
        retrying_session(0 if has_copy else 2) as session,
        session.get(
            url, headers=headers, stream=True, timeout=_ANSWER_SECONDS, verify=verify
        ) as answer,
    ):
        if answer.status_code == 304:
            return
        resumed = answer.headers.get("Content-Range", "").startswith(f"bytes {_size(part)}-")
        if answer.status_code in (206, 416) and not resumed:
            if not part.exists():
                raise requests.ConnectionError
            part.unlink()  # The server cannot continue it, so start over.
            return _fetch(url, whole, part, reporter)
        start = _size(part) if resumed else 0
        facts = _checked_facts(url, answer, start)
        if whole.exists() and facts == kept and facts["size"]:
            return  # Unchanged, though the server did not answer 304.
        write_json(part.with_suffix(".json"), facts)
        title = f"Downloading {without_secrets(url)}" + (" (resumed)" if resumed else "")
        with reporter.step(title), part.open("ab" if resumed else "wb") as file:
            for chunk in answer.raw.stream(1 << 16, decode_content=False):
                file.write(chunk)
                _check_size(url, file.tell())
                reporter.detail(f"{file.tell() / 1e6:,.0f} of {(facts['size'] or 0) / 1e6:,.0f} MB")
    if facts["size"] and _size(part) != facts["size"]:
        raise requests.ConnectionError
    part.replace(whole)
    part.with_suffix(".json").replace(whole.with_suffix(".json"))


def _checked_facts(url: str, answer: requests.Response, start: int) -> dict[str, Any]:
    shown = without_secrets(url)
    if answer.status_code >= 500:
        raise requests.HTTPError
    if not answer.ok:
        raise InputError(
            f"{shown} answered {answer.status_code}.", "Give an address that needs no login."
        )
    if url.lower().startswith("https:") and urlsplit(answer.url).scheme != "https":
        raise InputError(f"{shown} leads to an address without https.", "Download it yourself.")
    if "text/html" in answer.headers.get("Content-Type", ""):
        raise InputError(
            f"{shown} is a web page, not a build.",
            "Give the address of the zip or tar.gz itself, as the page's download button has it.",
        )
    length = answer.headers.get("Content-Length", "")
    size = start + int(length) if re.fullmatch(r"[0-9]{1,18}", length) else None
    _check_size(url, size or 0)
    tag = answer.headers.get("ETag", "")  # A weak ETag cannot be used to resume.
    return {
        "size": size,
        "version": tag if tag.startswith('"') else answer.headers.get("Last-Modified"),
    }


def _check_size(url: str, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{without_secrets(url)} passes the limit of {MOST_BYTES >> 30} GiB.",
            "If it is the right one, download and unpack it yourself.",
        )
