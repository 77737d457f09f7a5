"""Acquisitions, contention, waits and hold times for each lock."""
import pytest

MS = 1_000_000


@pytest.fixture
def app(build):
    return build.program("recorder/locks.c")


@pytest.mark.parametrize("timing", ["all", "sampled"])
def test_contended_acquisitions_are_told_from_the_rest(cprof, app, timing):
    report = cprof.preload([app, "contention"], timing=timing).report(by="lock")
    busy = report.row("pthread_mutex_lock", lock="busy")
    assert (busy["calls"], busy["contended"]) == (6, 3)
    assert busy["wait_ns"] >= 59 * MS and busy["hold_ns"] >= 59 * MS
    quiet = report.row("pthread_mutex_lock", lock="quiet")
    assert (quiet["calls"], quiet["contended"], quiet["wait_ns"]) == (1000, 0, 0)
    assert report.row("pthread_rwlock_wrlock", lock="table")["contended"] == 0
    assert report.row("pthread_rwlock_rdlock", lock="table")["wait_ns"] >= 19 * MS


@pytest.mark.parametrize("only", [None, "pthread_mutex_lock"])
def test_hold_time_leaves_out_condition_waits_and_counts_recursion_once(cprof, app, only):
    run = cprof.preload([app, "holding"], only=only)
    around_quiet, around_nested = map(int, run.stdout.split())
    report = run.report(by="lock")
    quiet = report.row("pthread_mutex_lock", lock="quiet")
    assert 19.9 * MS <= quiet["hold_ns"] <= around_quiet - 50 * MS
    nested = report.row("pthread_mutex_lock", lock="nested")
    assert 19.9 * MS <= nested["hold_ns"] <= around_nested * 1.01
    assert nested["contended"] == 0


@pytest.mark.not_emulated("robust mutexes")
def test_special_mutexes_behave_as_before(cprof, app):
    report = cprof.preload([app, "kinds"]).report(by="lock,error")
    assert report.calls("pthread_mutex_lock", lock="checked", errno="EDEADLK") == 1
    assert report.calls("pthread_mutex_trylock", lock="checked", errno="EBUSY") == 1
    assert report.calls("pthread_mutex_unlock", lock="checked", errno="EPERM") == 1
    assert report.calls("pthread_mutex_lock", lock="robust", errno="EOWNERDEAD") == 1
    assert report.calls("pthread_mutex_lock", lock="robust", errno="ENOTRECOVERABLE") == 2
    assert report.calls("pthread_mutex_lock") == 40_006


def test_a_reader_behind_a_waiting_writer_is_contended(cprof, app):
    row = cprof.preload([app, "writers_first"]).report(by="lock").row("pthread_rwlock_rdlock")
    assert (row["calls"], row["contended"]) == (2, 1)
    assert row["wait_ns"] >= 19 * MS


@pytest.mark.parametrize("case", ["abandoned", pytest.param(
    "abandoned_late", marks=pytest.mark.not_emulated("10,000 threads take too long"))])
def test_a_thread_that_ended_is_still_named_as_the_holder(cprof, app, case):
    run = cprof.preload([app, case], check=False)
    [waiter] = run.report()["unfinished"]
    assert (waiter["lock"], waiter["holder_tid"]) == ("busy", int(run.stdout))


def test_a_million_locks_stay_bounded_and_a_late_heavy_one_is_named(cprof, app):
    run = cprof.preload([app, "million"])
    report = run.report(by="lock")
    assert report.calls("pthread_mutex_lock") == report.calls("pthread_mutex_unlock") == 1_010_000
    assert report.calls("pthread_mutex_lock", lock="latecomer") > 9_950
    assert run.profile.stat().st_blocks * 512 < 8 << 20


@pytest.mark.parametrize("trace", [None, "syscall"])
def test_waits_on_a_bare_futex(cprof, build, trace):
    run = cprof.preload([build.program("futex_lock.c")], trace=trace)
    row = run.report(by="lock").row("futex_wait", lock="turnstile")
    assert row["calls"] == row["retries"] == 2 and row["total_ns"] >= 19 * MS
    assert "waiting: futex_wait" in run.stderr


@pytest.mark.not_emulated("it refuses such a clone")
def test_a_bare_child_of_clone_may_wait_on_a_futex(cprof, build):
    run = cprof.preload([build.program("bare_clone.c")])
    assert run.stdout == "0x700\n0x700\n"
    assert "futex_wait" in run.report().gaps("untraced-calls")
