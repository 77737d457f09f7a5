"""Time and bytes are counted once: neither lost while a call is open, nor doubled by nesting."""
import re
import time

import pytest

from harness.tools import tool


@pytest.fixture
def workload(build):
    return build.program("nested_work.cc", "-O0")


def folded(cprof, profile, *options):
    lines = cprof.cli("export", "--format", "folded", *options, profile).stdout.splitlines()
    return {stack: int(amount) for stack, amount in (line.rsplit(" ", 1) for line in lines)}


@pytest.mark.not_emulated("reads a live profile")
def test_a_hung_call_has_its_time_in_every_dimension(cprof, workload):
    began = time.monotonic_ns()
    run = cprof.preload([workload, "hang"], wait=False)
    deadline = time.monotonic() + 30
    while len(re.findall('"innermost": ?true', cprof.cli(
            "report", "--format", "json", run.profile, check=False).stdout)) < 3:
        assert time.monotonic() < deadline
    time.sleep(0.1)
    for by in (None, "lock", "file", "site", "thread,parent", "error"):
        report = cprof.report(run.profile, by=by)
        for name, calls in (("pthread_mutex_lock", 2), ("read", 1)):
            assert report.calls(name) == calls
            assert 100e6 <= report.total("total_ns", name) <= time.monotonic_ns() - began
            assert max(row["max_ns"] for row in report.rows(name)) >= 100e6
    lock = cprof.report(run.profile, by="lock").row("pthread_mutex_lock", lock="stock")
    assert lock["contended"] == 1 and lock["wait_ns"] >= 100e6
    stacks = folded(cprof, run.profile)
    assert stacks["read"] >= 100e6 and stacks["pthread_mutex_lock"] >= 100e6


@pytest.mark.not_emulated("needs libunwind")
def test_bytes_are_exported_once_on_the_stack_that_asked(cprof, workload):
    run = cprof.preload([workload, "allocate"], stacks="0")
    asked = {stack.split(";main;")[1]: size
             for stack, size in folded(cprof, run.profile, "--value", "bytes").items()
             if ";main;" in stack}
    assert asked == {"small;operator new(unsigned long)": 30,
                     "large;operator new[](unsigned long)": 5000, "large;reallocarray": 35000}
    calls = folded(cprof, run.profile, "--value", "calls")
    assert [count for stack, count in calls.items()
            if stack.endswith(";main;small;operator new(unsigned long);malloc")] == [3]
    inner = folded(cprof, run.profile, "--value", "bytes", "--only", "malloc")
    assert sum(size for stack, size in inner.items() if ";main;" in stack) == 5030


def test_idle_reads_leave_the_slowest_work_its_place(cprof, workload):
    slowest = cprof.preload([workload, "idle"], only="read,access").report()["slowest"]
    assert "access" in [call["name"] for call in slowest if not call["idle"]]
    assert "read" in [call["name"] for call in slowest if call["idle"]]


@pytest.mark.not_emulated("runs this machine's programs")
def test_pprof_divides_by_the_calls_for_a_mean(cprof, workload):
    go = tool("go")
    cprof.cli("export", "-o", "out.pprof", cprof.preload([workload, "idle"]).profile)
    top = cprof.native([go, "tool", "pprof", "-top", "-mean", "-unit=us", "out.pprof"]).stdout
    assert float(re.search(r"^ *([\d.]+)us .* usleep$", top, re.M)[1]) >= 3000
