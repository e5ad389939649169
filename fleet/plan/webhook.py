"""What the notifier needs to reach a webhook. The address is a secret."""

import base64
import json
import re
import urllib.request
from urllib.parse import unquote, urlsplit

from fleet.agent.job import NOTICE_FILE
from fleet.common.download_settings import ca_bundle
from fleet.common.filesets import File, FileSet

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", re.DOTALL)


def notice_files(url: str, launch: str) -> FileSet:
    """With the proxy and CA settings of this machine, from which it will be called."""
    parts, headers = urlsplit(url), {}
    login, _, address = parts.netloc.rpartition("@")
    if login:
        headers["Authorization"] = f"Basic {base64.b64encode(unquote(login).encode()).decode()}"
    bundle = ca_bundle()
    notice = {
        "launch": launch,
        "url": parts._replace(netloc=address).geturl(),
        "headers": headers,
        "proxies": {} if urllib.request.proxy_bypass(address) else urllib.request.getproxies(),
        "ca": bundle and "\n".join(_CERTIFICATE.findall(bundle.read_text("latin-1"))),
    }
    return {NOTICE_FILE: File(json.dumps(notice).encode())}
