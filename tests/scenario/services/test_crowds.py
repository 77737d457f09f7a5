"""Runs with so many short processes that they take over each other's entries."""
import os
import signal

import pytest
from harness import wait_until

pytestmark = pytest.mark.not_emulated("thousands of processes take too long")

# Half of this is taken, and so the run is crowded, within some hundred children.
SMALL = "512K"


@pytest.fixture
def crowd(build):
    return build.program("services/crowd.c", "-pthread", "-w")


def size(run):
    return run.profile.stat().st_size


def assert_exact(report, calls):
    row = report.row("fdatasync")
    assert (row["calls"], row["errors"]) == (calls, calls)
    assert not report.gaps("profile-full") and not report.gaps("untraced-process")
    assert "fdatasync" not in report.gaps("untimed-calls")


def test_a_small_run_keeps_every_process(cprof, crowd):
    report = cprof.run([crowd, "fork", 300]).report(by="process")
    assert len({row["pid"] for row in report.rows("fdatasync", calls=3)} - {None}) == 300
    assert not report["gaps"]


def test_more_children_take_no_more_room(cprof, crowd):
    few, many = (cprof.run([crowd, "fork", count], cpu="off") for count in (2100, 3100))
    assert size(many) < 8 << 20 and size(many) - size(few) < 1000 * 100
    assert_exact(many.report(), 3 * 3100)
    assert "3,101 processes" in many.stderr
    named = [row for row in many.report(by="process").rows("fdatasync") if row["pid"]]
    assert len(named) > 1900 and {row["calls"] for row in named} == {3}


@pytest.mark.parametrize("how", ["fork", "exec", "vfork", "spawn", "threads"])
def test_counts_are_exact_however_children_start(cprof, crowd, how):
    run = cprof.run([crowd, how, 150, 3], max_size=SMALL)
    report = run.report()
    assert_exact(report, 450 * (9 if how == "threads" else 3))
    assert "453 processes" in run.stderr and "processes" in report.gaps("folded-detail")
    assert size(run) < 400 << 10


def test_a_program_that_loads_while_the_crowd_forms_is_no_gap(cprof, crowd):
    report = cprof.run([crowd, "late", 300], max_size=SMALL).report()
    assert_exact(report, 301 * 3)
    assert "processes" in report.gaps("folded-detail")


def test_a_program_that_many_follow_before_its_spawn_returns_is_no_gap(cprof, build):
    holder = build.library("services/libslow_spawn.c")
    app = build.program("services/slow_spawner.c", "-rdynamic", libraries=[holder])
    run = cprof.run([app], max_size=SMALL)
    report = run.report(by="process")
    assert not report.gaps("untraced-process") and "processes" in report.gaps("folded-detail")
    assert report.calls("fdatasync") == 2 + 2 * 20
    assert report.calls("fdatasync", pid=int(run.stdout)) == 1


def test_a_slow_call_does_not_take_a_later_tenant_s_ids(cprof, crowd):
    report = cprof.run([crowd, "slow", 60, 5], max_size=SMALL, only="usleep").report(by="process")
    pids = {row["pid"] for row in report.rows("usleep")}
    assert None in pids and report["slowest"]
    assert all(call["pid"] in pids and call["tid"] == call["pid"] for call in report["slowest"])


def test_killed_children_leave_their_entries_too(cprof, crowd):
    assert_exact(cprof.run([crowd, "killed", 600], max_size=SMALL).report(), 1800)


def test_each_untraced_program_is_counted(cprof, build, crowd):
    static = build.program("services/service.c", "-static")
    run = cprof.run([crowd, "exec", 400], max_size=SMALL, env={"CHILD": static})
    gaps = [gap for gap in run.report()["gaps"] if gap["kind"] == "untraced-process"]
    assert sum(gap["count"] for gap in gaps) == 400


def test_temporary_files_fold_and_a_common_one_keeps_its_name(cprof, crowd):
    report = cprof.run([crowd, "files", 400], max_size=SMALL).report(by="file")
    assert_exact(report, 3 * 400)
    assert report.calls("access") == 17 * 400 and "sites" not in report.gaps("folded-detail")
    assert report.calls("access", file="/missing-for-all") == 400


def test_a_long_life_gets_its_name_back(cprof, crowd):
    run = cprof.run([crowd, "heavy", 300], max_size=SMALL)
    report = run.report(by="process")
    assert "processes" in report.gaps("folded-detail") and "302 processes" in run.stderr
    assert report.row("fsync", pid=int(run.stdout))["calls"] == 5
    assert report.calls("usleep") == 25


def test_a_live_reader_and_a_kill_see_whole_children(cprof, crowd):
    run = cprof.preload([crowd, "fork", 10**9], max_size=SMALL, wait=False)
    wait_until(run.profile.exists, "the profile")
    seen = [0]

    def has_grown():
        seen.append(run.report().calls("fdatasync"))
        return seen[-1] > 2000
    wait_until(has_grown, "a crowd")
    assert seen == sorted(seen)
    os.killpg(run.popen.pid, signal.SIGKILL)
    run.finish()
    report = run.report()
    forks = report.calls("fork")
    assert 3 * (forks - 1) <= report.calls("fdatasync") <= 3 * forks


def test_the_heap_is_handed_on(cprof, crowd):
    few, many = (cprof.run([crowd, "heap", count], "--heap", max_size=SMALL)
                 for count in (300, 900))
    assert many.report("--heap").total("calls") == 900 and size(many) - size(few) < 600 * 50


def test_history_is_handed_on(cprof, crowd):
    run = cprof.run([crowd, "slow", 150, 4], max_size="768K")
    report = run.report(by="time")
    assert "processes" in report.gaps("folded-detail") and report.calls("fdatasync") == 1800
    # No second can have more children than their sleeps leave room for.
    assert max(row["calls"] for row in report.rows("usleep")) <= 4 * 101


def test_examining_many_programs_is_no_io_of_their_launcher(cprof, build, crowd):
    static = build.program("services/crowd.c", "-pthread", "-w", "-static")
    report = cprof.run([crowd, "spawn", 1200], env={"CHILD": static}).report()
    assert report.calls("posix_spawn") == 1200 and not report.gaps("untraced-calls")
