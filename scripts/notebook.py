"""Writes examples/capture.ipynb, with the cell that `fleet capture --cell` prints."""

import json
from pathlib import Path

from fleet.software.capturing import cell

PATH = Path(__file__).resolve().parent.parent / "examples/capture.ipynb"
BEFORE = """# From Colab to your own server

Copy the next cell to the end of a notebook in which training works, and run it.
It finds the Python that runs `mlagents-learn`, and downloads `snapshot.json`.
It installs nothing, and records no tokens."""
AFTER = """Then, on your own machine:

```sh
fleet diff snapshot.json myserver
fleet train ppo.yaml --env Builds/Linux --from snapshot.json --host myserver
```"""


def notebook() -> str:
    code: dict[str, object] = {
        "cell_type": "code",
        "execution_count": None,
        "outputs": [],
        "source": cell(),
    }
    before, after = ({"cell_type": "markdown", "source": text} for text in (BEFORE, AFTER))
    cells: list[object] = [{**it, "metadata": {}} for it in (before, code, after)]
    about = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    content = {"nbformat": 4, "nbformat_minor": 4, "metadata": about, "cells": cells}
    return json.dumps(content, indent=1) + "\n"


if __name__ == "__main__":
    PATH.write_text(notebook())
