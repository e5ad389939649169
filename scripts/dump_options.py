"""Prints the options of the installed `mlagents-learn` as JSON, for fleet/releases/options/."""

import argparse
import json

from mlagents.trainers.learn import parser

KINDS = {0: "flag", None: "value", "?": "optional", argparse.REMAINDER: "rest"}

options = [
    {
        "flags": action.option_strings,
        "dest": action.dest,
        "kind": KINDS[action.nargs],
        "type": getattr(action.type, "__name__", "str"),
    }
    for action in parser._actions
    if action.dest not in ("help", "version")
]
print("[\n" + ",\n".join(json.dumps(option) for option in options) + "\n]")
