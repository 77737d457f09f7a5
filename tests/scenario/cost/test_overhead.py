"""The estimate of what tracing added has all its parts, and the program is not blamed for them."""
import re

import pytest


def estimate(run):
    return run.report()["run"]["overhead_ns"]


@pytest.mark.not_emulated("it starts this machine's own programs")
def test_each_program_that_starts_adds_to_the_estimate(cprof):
    one, many = (cprof.preload(["sh", "-c", "/bin/true; " * count + ":"]) for count in (1, 60))
    assert estimate(many) > 5 * estimate(one)


def test_a_new_file_costs_more_than_a_call(cprof, build):
    hot = build.program("cost/hot.cc", "-pthread")
    files, calls = (cprof.preload([hot, mode, 5000], cpu="off") for mode in ("files", "calls"))
    assert files.report().calls() < calls.report().calls() / 2
    assert estimate(files) > estimate(calls)


def test_probes_are_not_the_allocators_time(cprof, build):
    run = cprof.preload([build.program("cost/hot.cc", "-pthread"), "calls", 200_000], cpu="off")
    assert re.search(r"% in cprof", run.stderr)


@pytest.mark.not_emulated("the faults would be the emulator's")
def test_the_profiles_new_pages_are_not_the_programs_major_faults(cprof, build):
    command = [build.program("cost/hot.cc", "-pthread"), "files", 20_000]
    cprof.preload(command)  # brings all the code into memory
    [thread] = cprof.preload(command).report()["threads"]
    # It reads nothing. On a disk, the kernel counts about 50 for this profile.
    assert thread["major_faults"] < 10
