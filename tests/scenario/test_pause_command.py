"""cprof pause and cprof resume, from outside the program."""
import os
import re
import time

import pytest

from harness.process import wait_until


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
    assert facts["paused_ns"] >= 0.25e9 and "of it paused" in table
    assert facts["elapsed_ns"] - facts["paused_ns"] <= recorded_ns + 0.01 * facts["elapsed_ns"]
    number, unit = re.search(r"^main: ([\d.]+)(\w+)", table, re.M).groups()
    assert float(number) * {"us": 1e3, "ms": 1e6, "s": 1e9}[unit] <= (
        1.01 * recorded_ns + 0.01 * facts["elapsed_ns"])


@pytest.mark.parametrize("ending", ["exit", "none"])
def test_a_call_that_spans_a_pause_leaves_the_rest_of_its_thread_alone(cprof, build, ending):
    run = cprof.preload([build.program("recorder/totals.c", "-O2"), "computes_then_reads"],
                        wait=False)
    computed_ns = int(run.read_line())
    wait_until(lambda: [call for call in run.report()["unfinished"] if call["name"] == "read"],
               "the read")
    cprof.cli("pause", run.profile)
    time.sleep(0.2)
    if ending == "exit":
        cprof.cli("resume", run.profile)
        run.finish()
    heading = re.search(r"^main: .*", cprof.cli("report", run.profile).stdout, re.M)[0]
    assert sum(map(float, re.findall(r"([\d.]+)% (?:computing|runnable|else)", heading))) + 2 >= (
        90 * computed_ns / run.report()["run"]["elapsed_ns"])
