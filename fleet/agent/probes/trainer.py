"""Imports the trainer, and computes on its GPU."""

from __future__ import annotations

import argparse
import platform
import sys

from fleet.agent.gpu_check import why_no_gpu
from fleet.agent.probes.reporting import report


def _trainer() -> str:
    from mlagents.trainers import learn  # noqa: F401

    names = [it for it in ("mlagents.trainers", "torch", "tensorflow") if it in sys.modules]
    versions = [f"{it.partition('.')[0]} {sys.modules[it].__version__}" for it in names]
    return ", ".join([f"Python {platform.python_version()}", *versions])


def _cuda() -> str:
    import torch

    cause = why_no_gpu(torch)
    if cause:
        raise RuntimeError(cause)
    ones = torch.ones(64, 64, device="cuda")
    if (ones @ ones).sum().item() != 64**3:
        raise RuntimeError("a matrix product on the GPU gave a wrong result")
    return f"a matrix product ran on the {torch.cuda.get_device_name()}, CUDA {torch.version.cuda}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true")
    report("trainer", _trainer)
    if parser.parse_args().gpu:
        report("cuda", _cuda)
