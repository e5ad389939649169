"""What a Unity player has and the stand-in lacks: Mono, an old gRPC, large messages."""

import shutil
import uuid

from tests.support.conda_tools import conda_prefix
from tests.support.containers import backtrace, debugging_image, run_in
from tests.support.project import REPOSITORY

PLAYERS = REPOSITORY / "tests/players"

# Like Unity, the build brings its own Mono.
BUNDLE_MONO = """
mcs -out:Crash.exe Crash.cs
mkdir -p mono/bin mono/lib/mono/4.5
cp -L /usr/bin/mono-sgen mono/bin/
cp -L /usr/lib/mono/4.5/mscorlib.dll mono/lib/mono/4.5/
"""
LAUNCH_MONO = "#!/bin/sh\nMONO_PATH=mono/lib/mono/4.5 exec mono/bin/mono-sgen Crash.exe\n"


def test_crash_on_mono_leaves_its_report_and_core(engine, project):
    build = project.path / "build"
    build.mkdir()
    shutil.copy(PLAYERS / "Crash.cs", build)
    run_in(engine, debugging_image(engine), ["sh", "-ec", BUNDLE_MONO], build)
    (build / "Game.x86_64").write_text(LAUNCH_MONO)  # Without its execute bit, as after a zip.
    words = ["--release", "1.1.0", "--run-id", "mono", "--max-lifetime-restarts", "0"]
    project.fleet("train", "--env", "build", "--no-graphics", *words, expect=1)

    run = project.run("mono")
    report = (run.attempt(0, 0) / "output.log").read_text()
    assert "Got a SIGSEGV while executing native code" in report
    assert "Game:StepPhysics" in report
    assert (run.exit(0, 0)["reason"], run.exit(0, 0)["signal"]) == ("crashed", "SIGABRT")
    assert list(run.attempt(0, 0).glob("files/build/mono_crash.*.json"))
    trace = backtrace(engine, run.attempt(0, 0), "/usr/bin/mono-sgen", project.path)
    assert "Program terminated with signal SIGABRT" in trace


def test_grpc_1_10_client_trains_and_a_20_mb_step_passes(engine, project):
    build = project.sample().parent
    python = conda_prefix("python36", ["python 3.6.*", "pip", "six"], pip=["grpcio==1.10.1"])
    unneeded = shutil.ignore_patterns(
        "*.a", "__pycache__", "test", "pip", "tk*", "tcl*", "*san.so*"
    )
    (build / "python36/bin").mkdir(parents=True)
    shutil.copy(python / "bin/python", build / "python36/bin")
    shutil.copytree(python / "lib/python3.6", build / "python36/lib/python3.6", ignore=unneeded)
    for name in ("old_grpc_connection.py", "padding.py"):
        shutil.copy(PLAYERS / name, build / "BallBalance_Data/stand_in")
    shutil.copy(PLAYERS / "old_grpc_client.py", build)
    (build / "BallBalance_Data/stand_in/connection.py").write_text(
        "from . import old_grpc_connection, padding\n"
        "dial = padding.padded(old_grpc_connection.dial)\n"
    )
    project.train("old-grpc", "--max-lifetime-restarts", "0")

    run = project.run("old-grpc")
    assert "Client is grpcio 1.10.1" in (run.attempt(0, 0) / "output.log").read_text()
    assert str(uuid.UUID(int=2)) in run.log
    assert run.step >= 600
    assert (run.exit(0, 0)["reason"], run.exit(0, 0)["exit_code"]) == ("closed", 0)
