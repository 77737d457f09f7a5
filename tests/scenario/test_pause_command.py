"""cprof pause and cprof resume, from outside the program."""
import os
import re
import time

import pytest


def call(run, count):
    run.write_line(count)
    return run.read_line()


@pytest.mark.parametrize("named_by", ["profile", "pid", "nothing"])
def test_only_calls_outside_a_pause_count(cprof, build, named_by):
    run = cprof.preload([build.program("access_on_demand.c")], wait=False,
                        output=cprof.tmpdir / f"cprof-{os.geteuid()}/a b.cprof")
    pid = call(run, 1)
    target = {"profile": [run.profile], "pid": [pid], "nothing": []}[named_by]
    cprof.cli("pause", *target)
    call(run, 10)
    cprof.cli("resume", *target)
    call(run, 100)
    assert run.finish().report().calls("access") == 101


def test_it_reaches_running_and_later_processes(cprof, build):
    program = build.program("access_on_demand.c")
    run = cprof.run(["sh", "-c", f"{program}; echo 100 | {program}"], "--paused", wait=False)
    call(run, 1)
    cprof.cli("resume", run.pid)
    call(run, 10)
    assert run.finish().report().calls("access") == 110


def test_what_cannot_be_paused(cprof, build):
    ended = cprof.preload([build.program("access_on_demand.c")], input="1\n")
    notes = cprof.folder / "notes"
    notes.write_text("mine" * 100)
    for target, words in [(ended.profile, "has ended"), (notes, "not a profile"),
                          ("missing", "No such file"), (os.getpid(), "not traced"),
                          (ended.pid, "No such process")]:
        run = cprof.cli("pause", target, check=False)
        assert run.status == 1 and words in run.stderr
    assert notes.read_text() == "mine" * 100


def test_shares_leave_out_the_pause(cprof, build):
    run = cprof.preload([build.program("access_on_demand.c")], wait=False, paused=1)
    call(run, 1)
    time.sleep(0.3)
    resumed = time.monotonic_ns()
    cprof.cli("resume", run.profile)
    call(run, 10)
    table = run.finish().stderr
    recorded_ns, facts = time.monotonic_ns() - resumed, run.report()["run"]
    assert facts["paused_ns"] >= 0.29e9 and "of it paused" in table
    assert facts["elapsed_ns"] - facts["paused_ns"] <= 1.05 * recorded_ns
    number, unit = re.search(r"^main: ([\d.]+)(\w+)", table, re.M).groups()
    assert float(number) * {"us": 1e3, "ms": 1e6, "s": 1e9}[unit] <= 1.1 * recorded_ns
