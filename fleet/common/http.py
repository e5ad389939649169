"""HTTP sessions whose failed requests urllib3 retries."""

import requests
from requests.adapters import HTTPAdapter, Retry


def retrying_session(retries: int = 2) -> requests.Session:
    """Retries a failed connection or a busy server, but not a body that breaks off."""
    retry = Retry(
        retries,
        backoff_factor=0.5,
        status_forcelist=[429, *range(500, 600)],
        raise_on_status=False,
        respect_retry_after_header=False,  # It may ask for hours.
    )
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session
