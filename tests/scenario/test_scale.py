"""Counts stay exact under many calls, threads, processes and signals, and size stays in step."""
import re
from pathlib import Path

import pytest

KB = 1024


def disk_bytes(run):
    return run.profile.stat().st_blocks * 512


def private_bytes(run):
    status = Path(f"/proc/{run.pid}/status").read_text()
    return KB * int(re.search(r"RssAnon:\s*(\d+)", status)[1])


def grow(run, line):
    """Gives churn an order. Returns its memory and its profile's size."""
    run.write_line(line)
    assert run.read_line() == "ok"
    return private_bytes(run), disk_bytes(run)


def test_profile_of_ls_is_small(cprof):
    run = cprof.preload(["/bin/ls", "-l", "/"])
    assert run.report().calls("malloc") > 0
    assert disk_bytes(run) < 256 * KB


@pytest.mark.not_emulated("too slow")
def test_size_does_not_grow_with_the_number_of_calls(cprof, build):
    run = cprof.preload([build.program("churn.c")], wait=False, cpu="off")
    early, late = (grow(run, f"calls {count}") for count in (30_000, 3_000_000))
    assert run.finish().report().calls("fdatasync") == 3_030_000
    # A rare slow call may still open another octave of a histogram.
    assert max(after - before for before, after in zip(early, late)) <= 32 * KB


@pytest.mark.not_emulated("it would take minutes")
@pytest.mark.parametrize("kind, count", [("threads", 100_000), ("forks", 10_000), ("execs", 1000)])
def test_many_short_lives_with_a_reader_polling(cprof, build, kind, count):
    run = cprof.preload([build.program("churn.c")], wait=False)
    tenth = grow(run, f"{kind} {count // 10}")

    run.write_line(f"{kind} {count - count // 10}")
    seen = [count // 10]
    while seen[-1] < count and not run.has_output(0.2):
        seen.append(run.report().calls("fdatasync"))
    assert run.read_line() == "ok"
    assert seen == sorted(seen) and seen[-1] <= count

    assert max(after / before for before, after in zip(tenth, grow(run, "calls 0"))) <= 11
    assert run.finish().status == 0
    assert run.report().calls("fdatasync") == count


@pytest.mark.parametrize("timing", ["all", "sampled", "off"])
def test_signal_storm_with_a_reader_polling(cprof, build, timing):
    step = build.library("../hazards/libstep.c")
    app = build.program("signal_storm.c", libraries=[step])
    run = cprof.preload([app], trace="hazard_step", timing=timing, wait=False)
    assert run.read_line() == "ready"
    seen = [run.report().calls("fdatasync") for _ in range(20)]
    assert run.finish().status == 0

    made = {name: int(calls) for name, calls in map(str.split, run.stdout.splitlines())}
    assert seen == sorted(seen) and seen[-1] <= made["fdatasync"]
    report = run.report()
    assert {name: report.calls(name) for name in made} == made
