"""What cprof cannot count or time in odd moments is named in the report."""
import pytest

from harness.process import wait_until


@pytest.mark.parametrize("mode", ["quiet", "signal", "alternate"])
def test_a_handler_that_interrupts_a_subscriber(cprof, build, mode):
    tool = build.program("annotate/interrupted.c", libraries=[cprof.library])
    report = cprof.preload([tool, mode]).report()
    assert report.calls("getcwd") == report.calls("access") == 0
    assert report.gaps("untraced-calls") == (
        [] if mode == "quiet" else ["calls during a subscriber's callback"])


def test_a_handler_that_interrupts_a_look_up(cprof, build):
    app = build.program("hook/interrupted_lookup.c", "-Wl,--no-as-needed",
                        libraries=[build.library("hook/libinterrupts.c")])
    run = cprof.preload([app], trace="interrupting")
    report = run.report()
    assert report.calls("access") < int(run.stdout)
    assert report.gaps("untraced-calls") == ["calls during dlsym"]


@pytest.mark.parametrize("timing", ["all", "sampled"])
def test_a_call_that_a_switch_of_stacks_leaves_behind(cprof, build, timing):
    run = cprof.preload([build.program("left_behind.c"), "switch"], trace="qsort", timing=timing)
    report = run.report()
    assert report.calls("qsort") == 1
    assert report.gaps("untimed-calls") == ["qsort"]


def test_a_lock_that_another_process_holds(cprof, build):
    run = cprof.preload([build.program("left_behind.c"), "shared"], wait=False)
    assert run.read_line().strip() == "locked"
    wait_until(lambda: "lock holders" in run.report().gaps("folded-detail"), "the gap")
