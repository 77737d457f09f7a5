"""--budget gives up the hottest and cheapest calls, keeps the rest, and says which is which."""
import re

import pytest
from harness.screen import unwrapped

ROUNDS = 400_000


@pytest.fixture
def hot(build):
    return build.program("cost/hot.cc", "-pthread")


def budget_gaps(report):
    return {gap["subject"]: gap for gap in report["gaps"] if "the budget of" in gap["detail"]}


@pytest.mark.parametrize("mode", ["calls", "forks"])
def test_hot_calls_go_and_io_and_waits_stay(cprof, hot, mode):
    run = cprof.preload([hot, mode, ROUNDS], budget="2%")
    report = run.report()
    gaps = budget_gaps(report)
    for name in "malloc", "free", "operator new(unsigned long)", "pthread_mutex_lock":
        assert gaps[name]["kind"] == "untraced-calls"
        assert re.search(r"2(\.0)?%, timed by samples from \S+ on, not counted from \S+ on",
                         gaps[name]["detail"])
        assert report.row(name)["estimated"] and 0 < report.row(name)["calls"] < ROUNDS
    write = report.row("write")
    assert (write["calls"], write["bytes"], write["estimated"]) == (1000, 5000, False)
    locks = run.report(by="lock")["rows"]
    assert sum(row["contended"] for row in locks if row["name"] == "pthread_mutex_lock") == 1


@pytest.mark.parametrize("flags, arguments, access", [
    (["-Wl,-z,relro,-z,now"], [], "ro"), (["-Wl,-z,relro,-z,now"], ["unprotect"], "rw"),
    (["-Wl,-z,lazy"], [], "rw"), (["-Wl,-z,lazy", "-no-pie", "-fno-pie"], [], "rw")])
def test_a_function_that_is_not_counted_is_called_directly(cprof, build, flags, arguments, access):
    program = build.program("cost/bypassed.cc", "-U_FORTIFY_SOURCE", *flags)
    run = cprof.preload([program, ROUNDS, *arguments], budget="2%")
    targets = "libc.so.6", "libstdc++.so.6", "libc.so.6", "libc.so.6"
    assert run.stdout == "".join(f"{target} {access}\n" for target in targets) + "same\n"
    assert run.report().row("write")["bytes"] == 4 + 9 * ROUNDS + len(run.stdout)


@pytest.mark.parametrize("binding, lines", [
    ("lazy", ["libc.so.6 rw", "libstdc++.so.6 rw"]), ("now", ["libcprof-preload.so ro"] * 2)])
def test_beside_other_threads_no_page_is_unprotected_for_that(cprof, build, binding, lines):
    program = build.program("cost/bypassed.cc", "-pthread", f"-Wl,-z,relro,-z,{binding}")
    run = cprof.preload([program, ROUNDS, "thread"], budget="2%")
    assert run.stdout.splitlines()[:2] == lines and run.stdout.endswith("same\n")


@pytest.mark.not_emulated("it needs CPU samples")
def test_a_later_program_calls_it_directly_once_it_has_lived_a_while(cprof, build):
    program = build.program("cost/bypassed.cc", "-pthread", "-Wl,-z,lazy")
    run = cprof.preload(["sh", "-c", f"{program} {ROUNDS} >first; exec {program} 1 compute"],
                        budget="2%")
    assert run.stdout.splitlines()[:2] == ["libc.so.6 rw", "libstdc++.so.6 rw"]


def test_an_unlock_goes_with_its_lock(cprof, hot):
    report = cprof.preload([hot, "calls", ROUNDS], budget="2%").report()
    # Three locks may count alone: the one whose end brings the decision, the next, which finds out
    # about it, and the one that has to wait.
    assert 0 < report.calls("pthread_mutex_lock") - report.calls("pthread_mutex_unlock") <= 3


def test_an_unlock_goes_alone_if_its_lock_is_not_traced(cprof, hot):
    report = cprof.preload([hot, "calls", ROUNDS], budget="2%", skip="pthread_mutex_lock").report()
    assert 0 < report.calls("pthread_mutex_unlock") < ROUNDS


def test_an_unlock_stays_with_a_lock_that_is_always_counted(cprof, build):
    report = cprof.preload([build.program("cost/two_mutexes.c", "-pthread")], budget="2%").report()
    assert "pthread_mutex_unlock" in budget_gaps(report)
    assert (report.calls("mtx_lock"), report.calls("mtx_unlock")) == (100, 100)


@pytest.mark.parametrize("trace, fputc, calls", [(None, "libc.so.6", 0),
                                                 ("fputc", "libcprof-preload.so", 50_000)])
def test_so_is_stdio_without_a_budget_unless_it_is_traced(cprof, build, trace, fputc, calls):
    program = build.program("cost/bypassed.cc", "-U_FORTIFY_SOURCE", "-Wl,-z,relro,-z,now")
    run = cprof.preload([program, 50_000], trace=trace)
    assert run.stdout.splitlines()[2:4] == [f"{fputc} ro", "libc.so.6 ro"]
    report = run.report()
    assert (report.calls("fputc"), report.calls("operator new(unsigned long)")) == (calls, 50_000)
    assert report.row("write")["bytes"] == 4 + 9 * 50_000 + len(run.stdout)


def test_a_count_that_was_cut_short_is_marked(cprof, hot):
    run = cprof.preload([hot, "calls", ROUNDS], budget="2%")
    table = cprof.cli("report", run.profile, "--by", "function").stdout
    assert re.search(r"\d\+ .* malloc$", table, re.M)
    assert re.search(r"1,000 .* write$", table, re.M)
    assert "counts are exact" not in table + run.stderr and "the budget of 2" in run.stderr


def test_the_functions_that_went_share_one_line(cprof, hot):
    run = cprof.preload([hot, "calls", ROUNDS], budget="2%")
    screen = unwrapped(cprof.cli("report", run.profile).stdout)
    assert screen.count("untraced-calls") == 1
    assert re.search(r"untraced-calls, for the budget of 2.0%, not counted: [^;]+ from \S+ on"
                     r"( unless it had to wait)?; [^;]+ from \S+ on", screen)


def test_files_that_are_used_much_keep_their_names(cprof, hot):
    report = cprof.preload([hot, "files", 8000], budget="1%").report(by="file")
    assert budget_gaps(report)["files"]["kind"] == "folded-detail"
    looks = [row for row in report["rows"] if row["name"] == "access"]
    assert sum(row["errors"] for row in looks) == 8000 and len(looks) < 4000
    writes = [row for row in report["rows"] if row["name"] == "write"]
    assert sum(row["calls"] for row in writes) == 8000
    assert max(writes, key=lambda row: row["calls"])["file"].endswith("/log")


def test_calls_on_paths_stay_exact_without_their_names(cprof, hot):
    report = cprof.preload([hot, "walk", 20_000], budget="0.1%").report(by="file")
    assert [(report.calls(name), report.total("errors", name))
            for name in ("openat", "read", "stat")] == [(20_000, 0), (20_000, 0), (40_000, 20_000)]
    # The log gets the number that the program's own file had, and none of its name.
    assert str(hot) not in [row["file"] for row in report.rows("write")]
    assert max(report.rows("write"), key=lambda row: row["calls"])["file"].endswith("/log")
    assert report.calls("openat", file="(other files)") > 10_000


@pytest.mark.not_emulated("every probe is dear there")
def test_a_run_within_its_budget_loses_nothing(cprof, hot):
    report = cprof.preload([hot, "calls", 100], budget=" 2 % ").report()
    assert not budget_gaps(report) and not any(row["estimated"] for row in report["rows"])
    assert report.row("pthread_mutex_lock")["calls"] == 102


def test_the_first_screen_says_when_the_budget_was_exceeded(cprof, hot):
    """No budget gives up IO, and a short run's start alone costs more than a thousandth of it."""
    def screen(**settings):
        run = cprof.preload([hot, "calls", 100], **settings)
        return unwrapped(cprof.cli("report", run.profile).stdout)
    assert re.search(r"Estimated overhead: .*% of the CPU time, over the budget of 0.1%",
                     screen(budget="0.1%"))
    assert "over the budget" not in screen()


@pytest.mark.not_emulated("it needs CPU samples")
def test_cpu_samples_stay_at_a_hundred_a_second(cprof, hot):
    report = cprof.preload([hot, "calls", 10 * ROUNDS], budget="2%").report("--cpu")
    samples = sum(row["samples"] for row in report["rows"])
    assert 0 < samples <= report["run"]["cpu_ns"] / 10_000_000 + 2


def test_later_programs_follow_the_first(cprof, hot):
    report = cprof.run(["sh", "-c", f"{hot} calls {ROUNDS}; exec {hot} calls 100"],
                       "--budget", "2%").report(by="process")
    assert len([row for row in report["rows"] if row["name"] == "write"]) == 2
    assert len([row for row in report["rows"] if row["name"].startswith("operator new")]) == 1


@pytest.mark.parametrize("flags, cause", [
    (["--budget", "lots"], "such as 2%"), (["--budget", "0%"], "from 0.1%"),
    (["--budget", "101%"], "to 100%"), (["--budget", "2%", "--timing", "off"], "use sampled")])
def test_a_budget_that_cannot_work_is_refused(cprof, flags, cause):
    refusal = cprof.run(["true"], *flags, check=False)
    assert refusal.status and cause in refusal.stderr
