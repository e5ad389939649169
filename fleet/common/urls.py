"""Builds that are named by an address."""

import re


def is_url(text: str) -> bool:
    return bool(re.match(r"https?://", text, re.IGNORECASE))


def without_secrets(text: str) -> str:
    """A login or a signed query must stay out of messages and results."""
    return re.sub(r"(?<=://)[^/?#]*@|[?#].*", "", text) if is_url(text) else text
