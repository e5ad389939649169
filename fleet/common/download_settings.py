"""The user's proxy, index and CA settings, as the install step needs them."""

import configparser
import json
import os
import re
import sys
from pathlib import Path

import platformdirs

from fleet.common.filesets import File, FileSet

_PROXIES = ("http_proxy", "https_proxy", "no_proxy", "all_proxy")
_PIP_OPTIONS = ("index-url", "extra-index-url", "trusted-host", "timeout", "retries", "proxy")
_CA_VARIABLES = ("PIP_CERT", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE", "CURL_CA_BUNDLE")


def proxy_arguments() -> dict[str, str]:
    """Docker keeps these build arguments out of an image and its history."""
    found = {name: os.environ.get(name) or os.environ.get(name.upper()) for name in _PROXIES}
    return {
        spelling: value
        for name, value in found.items()
        if value
        for spelling in (name, name.upper())
    }


def index_variables() -> dict[str, str]:
    pip = _pip_config()
    variables = {}
    for option in _PIP_OPTIONS:
        name = "PIP_" + option.upper().replace("-", "_")
        if value := os.environ.get(name) or pip.get(option):
            variables[name] = value
    for name in ("PIP_DEFAULT_TIMEOUT", "FLEET_CONDA_CHANNEL"):
        if value := os.environ.get(name):
            variables[name] = value
    return variables


def settings_files() -> FileSet:
    """What images/scripts/with_settings.py reads."""
    files = {"variables.json": File(json.dumps(index_variables()).encode())}
    if bundle := ca_bundle():
        files["ca.pem"] = File(bundle)
    return files


def without_passwords(text: str) -> str:
    return re.sub(r"://[^/\s@]+@", "://", text)


def ca_bundle() -> Path | None:
    named = [*(os.environ.get(name) for name in _CA_VARIABLES), _pip_config().get("cert")]
    return next((Path(path).absolute() for path in named if path and os.path.isfile(path)), None)


def _pip_config() -> dict[str, str]:
    name = "pip.ini" if sys.platform == "win32" else "pip.conf"
    parser = configparser.RawConfigParser()
    for path in [
        Path("/etc", name),
        Path.home() / ".pip" / name,
        Path.home() / ".config" / "pip" / name,
        platformdirs.user_config_path("pip", False, roaming=True) / name,
        Path(sys.prefix, name),
        Path(os.environ.get("PIP_CONFIG_FILE", os.devnull)),
    ]:
        try:
            parser.read(path, encoding="utf-8-sig")
        except (configparser.Error, UnicodeError):
            continue  # pip would refuse the file too, so it holds nothing in use.
    return {
        option.replace("_", "-"): value
        for section in ("global", "install")
        if parser.has_section(section)
        for option, value in parser.items(section)
    }
