"""Says why torch has no GPU, for a run that was given one."""

from __future__ import annotations

import warnings
from typing import Any

NO_GPU_FIX = "`fleet check --deep` tries the GPU by itself. To train on the CPU, add --gpus none."


def why_no_gpu(torch: Any) -> str | None:
    if torch.cuda.is_available():
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            torch.cuda.init()
            reason = "it finds no device"
        except Exception as error:  # Its kind differs by cause and by release.
            reason = " ".join(str(error).split())[:400].rstrip(".")
    return f"The trainer was given a GPU, but torch {torch.__version__} sees none: {reason}."


if __name__ == "__main__":
    import torch

    print(why_no_gpu(torch) or "")
