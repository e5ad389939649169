import pytest

from tests.support.containers import assert_nothing_left
from tests.support.project import ENDLESS

NO_RESTARTS = ("--max-lifetime-restarts", "0")


def test_segfault_leaves_its_log_and_a_core_that_gdb_opens(engine, project):
    project.sample(steps=ENDLESS)
    crash = "--fault segfault --fault-step 40 -logFile /nowhere/mine.log"
    shown = project.train("crash", "--max-lifetime-restarts", "1", player=crash, expect=1).stderr
    run = project.run("crash")

    assert "crashed with SIGSEGV, in Faults.segfault. It has used its 1 restarts" in shown
    assert "Cause: player-native-crash" in shown
    assert (run.path / "BallBalance.onnx").is_file()
    for attempt in (0, 1):
        assert run.player_log(0, attempt).count("Caught fatal signal - signo:11") == 1
        assert "Got a SIGSEGV" in (run.attempt(0, attempt) / "output.log").read_text()
        status = run.exit(0, attempt)
        assert (status["signal"], status["core"], status["out_of_memory"]) == (
            "SIGABRT",
            True,
            False,
        )
        assert (run.attempt(0, attempt) / "files/build/last_start.txt").is_file()
    assert run.player_log(0, 0) != run.player_log(0, 1)
    assert not (project.path / "build/last_start.txt").exists()
    trace = project.fleet(
        "debug", "crash", "--env", "0", "--attempt", "0", "--", "-batch", "-ex=bt"
    ).stdout
    assert "Program terminated with signal SIGABRT" in trace
    assert "<signal handler called>" in trace and "ffi_call" in trace
    assert_nothing_left(engine, run)


def test_memory_leak_is_reported_as_out_of_memory(engine, project):
    project.sample(steps=ENDLESS)
    leak = "--fault leak --fault-step 20"
    shown = project.train(
        "leak", "--env-memory", "200m", *NO_RESTARTS, player=leak, expect=1
    ).stderr
    status = project.run("leak").exit(0, 0)
    assert (status["signal"], status["out_of_memory"], status["core"]) == ("SIGKILL", True, False)
    assert "ran out of memory" in shown and "--env-memory" in shown


@pytest.mark.long
def test_player_that_never_connects_ends_the_run_after_one_deadline(engine, project):
    project.sample()
    shown = project.train(
        "mute", "--start-timeout", "3", player="--start-delay 999", expect=1
    ).stderr
    run = project.run("mute")
    assert "did not connect within 3 s" in shown
    assert "Cause: player-timeout" in shown
    assert len(run.events("player_starting")) == 1
    assert_nothing_left(engine, run)
