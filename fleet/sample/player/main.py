"""The life of the stand-in: start, connect, play, quit."""

from __future__ import annotations

import argparse
import json
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from .camera import Camera, NoDisplay
from .faults import Faults
from .log import Log
from .options import read_options
from .scene import Scene
from .window import Window

if TYPE_CHECKING:
    from .academy import Academy

_RESET, _QUIT = 1, 2
_GRAVITY = 9.81
# mlagents-learn asks for 84 x 84 unless it is told otherwise. Nobody watches that.
_NARROWEST_WINDOW = 128


def main(data: str) -> None:
    options = read_options()
    log = Log(options.log_file)
    # Imported late, so that --help works where ML-Agents is not installed.
    from .academy import Academy
    from .connection import dial

    log("This is Fleet's stand-in for a Unity player.")
    log(f"Arguments: {json.dumps(sys.argv[1:])}")
    if options.log_variable:
        value = os.environ.get(options.log_variable, "")
        log(f"{options.log_variable} has {len(value)} characters: {value}")
    os.chdir(Path(data).parent)
    Path("last_start.txt").write_text(f"{time.ctime()}\n")
    faults = Faults(options, log)
    camera = _set_up_graphics(options, log, faults)
    time.sleep(options.start_delay)
    faults.maybe_strike(0, None)
    if options.mlagents_port is None:
        _run_alone()
    build = json.loads(Path(data, "stand_in", "build.json").read_text())
    academy = Academy(dial(options.mlagents_port), build, options, camera)
    try:
        seed = academy.greet()
    except ConnectionError:
        log(f"Couldn't connect to trainer on port {options.mlagents_port}.")
        _run_alone()
    log(f"Connected with seed {seed}")
    try:
        _play(academy, seed, options, log, faults)
    except ConnectionError as error:
        log(f"Quitting: {error}")
    time.sleep(options.quit_delay)
    timers = Path(data, "ML-Agents", "Timers")
    timers.mkdir(parents=True, exist_ok=True)
    (timers / "BallBalance_timers.json").write_text(json.dumps({"cpu": time.process_time()}))


def _set_up_graphics(options: argparse.Namespace, log: Log, faults: Faults) -> Camera | None:
    if options.nographics:
        log("Forcing GfxDevice: Null")
        if options.camera:
            log("GraphicsDeviceType is Null. A camera cannot render.")
            faults.segfault()
    if not options.camera:
        return None
    try:
        camera = Camera(options.camera, is_covered=options.covered_camera)
    except NoDisplay as error:
        log(str(error))
        sys.exit(1)
    log(f"Renderer: {camera.renderer}")
    return camera


def _play(
    academy: Academy, seed: int, options: argparse.Namespace, log: Log, faults: Faults
) -> None:
    from .side_channels import SideChannels

    channels = SideChannels(log)
    scene = Scene(options, seed, gravity=lambda: channels.parameter("gravity", _GRAVITY))
    order, step, window = academy.first_order(), 0, None
    while order.command != _QUIT:
        step += 1
        channels.read(order.side_channel)
        faults.maybe_strike(step, seed)
        _spend_time(options)
        width, height = channels.engine.get("screen", (0, 0))
        if width >= _NARROWEST_WINDOW and not options.nographics:
            window = window or Window(width, height)
            window.show(scene.platforms, in_real_time=channels.engine.get("time scale") == (1,))
        if order.command == _RESET:
            log(f"Reset at step {step}")
        reports = scene.reset() if order.command == _RESET else scene.step()
        if faults.spoils_rewards:
            reports = (report._replace(reward=float("nan")) for report in reports)
        began = time.time()
        replies, channels.replies = channels.replies, b""
        order = academy.report(reports, replies)
        if options.log_waits is not None and time.time() - began > options.log_waits:
            log(f"Waited {time.time() - began:.3f} s from {began:.3f}")


def _spend_time(options: argparse.Namespace) -> None:
    busy_until = time.thread_time() + options.step_cpu_ms / 1000
    while time.thread_time() < busy_until:
        sum(range(200))
    if options.step_wait_ms:
        time.sleep(options.step_wait_ms / 1000)


def _run_alone() -> NoReturn:
    """With no trainer, a Unity player plays on by itself."""
    while True:
        time.sleep(60)
