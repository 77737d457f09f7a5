"""Processes that share a pid stay apart, and those that are killed get their true lives."""
import json
import subprocess

import pytest

from harness.process import wait_until

pytestmark = pytest.mark.not_emulated("needs namespaces and exec")

AS_ROOT = ["unshare", "-Ur"]
AS_PID_1 = [*AS_ROOT, "--pid", "--fork", "--kill-child"]
NAP_NS = 200e6


@pytest.fixture
def app(build):
    return build.program("family.c")


@pytest.fixture
def untraced(build):
    return build.program("family.c", "-static", name="static-family")


@pytest.fixture
def namespaces():
    if subprocess.run([*AS_PID_1, "true"], capture_output=True).returncode:
        pytest.skip("no user and pid namespaces here")


def test_namesakes_are_apart_in_rows_and_timelines(cprof, app, namespaces):
    run = cprof.run([*AS_ROOT, app, "namesakes"], timeline="64K")
    for by in "process", "thread":
        report = run.report(by=by)
        assert sorted(row["calls"] for row in report.rows("fsync", pid=1)) == [1, 2, 7]
        assert report["run"]["processes"] == 4 and not report["gaps"]
    cprof.cli("export", "--format", "chrome", "-o", "t.json", run.profile)
    events = json.loads((cprof.folder / "t.json").read_text())["traceEvents"]
    pids = [event["pid"] for event in events if event["name"] == "fsync"]
    assert sorted(map(pids.count, set(pids))) == [1, 2, 7]


@pytest.mark.parametrize("how", ["fork", "spawn", "system"])
def test_an_untraced_child_keeps_its_gap_when_its_pid_is_reused(cprof, app, untraced, namespaces,
                                                                how):
    run = cprof.run([*AS_PID_1, app, "reuse", untraced, how], check=False)
    if run.status == 77:
        pytest.skip("this kernel does not let the next pid be chosen")
    report = run.report(by="process")
    assert run.status == 0 and report.calls("fsync", pid=500) == 7
    assert report.gaps("untraced-process") == [str(untraced)]


def test_an_untraced_child_keeps_its_gap_beside_a_namesake(cprof, app, untraced, namespaces):
    inside = " ".join(AS_PID_1)
    report = cprof.run(["sh", "-c", f"{inside} {untraced} seven; {inside} {app} seven"]).report()
    assert report.gaps("untraced-process") == [str(untraced)] and report.calls("fsync") == 7


def test_a_program_spawned_into_a_new_namespace_is_no_gap(cprof, app, namespaces):
    report = cprof.run([*AS_ROOT, app, "spawns-inside"]).report()
    assert report.calls("fsync") == 7 and not report["gaps"]


def test_a_process_in_another_namespace_runs_until_it_is_killed(cprof, namespaces):
    script = f"{' '.join(AS_PID_1)} sh -c 'echo >ready; exec sleep 60' & read line; kill -9 $!"
    run = cprof.run(["sh", "-c", script + "; read line; exit 0"], wait=False)

    def sleeps():
        report = cprof.report(run.profile) if (cprof.folder / "ready").exists() else None
        return [call for call in report["unfinished"] if call["pid"] == 1
                and call["name"] == "nanosleep"] if report else []

    assert not wait_until(sleeps, "the sleep")[0]["at_least"]
    run.write_line()
    wait_until(lambda: sleeps()[0]["at_least"], "its end")


@pytest.mark.parametrize("how", ["waits", "kills", "terminates"])
def test_a_killed_child_lives_until_its_end(cprof, app, how):
    report = cprof.run([app, "hang", how]).report()
    [call] = report["unfinished"]
    assert call["name"] == "pause"
    assert NAP_NS / 2 < call["duration_ns"] < report["run"]["elapsed_ns"]
    # Only a busy machine keeps SIGTERM and the wait so far apart that the end is in doubt.
    assert how == "terminates" or not call["at_least"]


def test_a_child_that_timeout_kills(cprof):
    for signal in "TERM", "KILL":
        run = cprof.run(["timeout", "-s", signal, "0.3", "sleep", "60"], check=False)
        [call] = [call for call in run.report()["unfinished"] if call["name"] == "nanosleep"]
        assert call["duration_ns"] > NAP_NS / 2


def test_an_end_that_nobody_saw_is_marked(cprof, app):
    run = cprof.run([app, "hang", "comes-late"])
    [call] = run.report()["unfinished"]
    assert call["at_least"] and call["duration_ns"] < NAP_NS
    assert "): at least " in run.stderr


def test_every_command_marks_the_end_of_a_run_that_nobody_saw(cprof, build):
    run = cprof.preload([build.program("lingering.c")], wait=False)
    run.write_line("1")
    run.read_line()
    run.kill()
    assert "calls in at least " in cprof.cli("diff", run.profile, run.profile).stdout
    assert "killed after at least " in cprof.cli("top", "--batch", run.profile).stdout
    assert [thread["at_least"] for thread in cprof.report(run.profile)["threads"]] == [True]
