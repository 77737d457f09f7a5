"""What the report says about programs whose behaviour is known."""
import re
import shutil
import subprocess

import pytest

from harness.compiler import WORKLOADS
from harness.process import wait_until
from harness.recorded import recorded
from harness.screen import unwrapped


@pytest.fixture
def answers(build):
    return build.program("answers.c")


def line_of(mark):
    lines = (WORKLOADS / "answers.c").read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if f"LINE: {mark}" in line)


def findings(report):
    return {finding["kind"]: finding["text"] for finding in report["findings"]}


def test_healthy_program_has_no_findings_and_no_gaps(cprof, answers):
    run = cprof.preload([answers, "healthy", "data"])
    report = run.report()
    # A busy machine may really keep it from a CPU for that long.
    true_ones = {"cpu-wait"} if report["threads"][0]["runnable_ns"] >= 500e6 else set()
    assert set(findings(report)) <= true_ones and report["gaps"] == report["unfinished"] == []
    assert report["deadlocks"] == [] and report["run"]["exit_status"] == 0
    assert true_ones or "Findings" not in run.stderr
    assert re.search(r"% +20 .* waiting: usleep\n", run.stderr)
    assert re.search(r" 20 .* 81\.9kB +write on \S*data\n", run.stderr)
    assert f"Profile: {run.profile}\n" in run.stderr and "Estimated overhead" in run.stderr


def test_deadlock_live_and_after_sigkill(cprof, answers):
    run = cprof.preload([answers, "deadlock"], wait=False)
    holder = {lock: int(tid) for lock, tid in (run.read_line().split() for _ in range(2))}
    wait_until(lambda: run.report()["deadlocks"], "the deadlock")
    for state in "running", "killed":
        if state == "killed":
            run.kill()
        report = run.report()
        assert report["run"]["state"] == state
        [cycle] = report["deadlocks"]
        assert cycle["pid"] == run.pid and sorted(cycle["tids"]) == sorted(holder.values())
        waits = {(call["tid"], call["lock"], call["holder_tid"], call["site"])
                 for call in report["unfinished"] if call["name"] == "pthread_mutex_lock"}
        assert waits == {(holder["accounts"], "ledger", holder["ledger"], "transfer"),
                         (holder["ledger"], "accounts", holder["accounts"], "transfer")}
        assert [call["name"] for call in report["unfinished"] if call["idle"]] == ["pthread_join"]
        assert report["gaps"] == []
        screen = unwrapped(cprof.cli("report", run.profile).stdout)
        assert re.search(r"deadlock: .*waits for (ledger.*accounts|accounts.*ledger)", screen)


def test_thread_that_waits_for_its_own_lock(cprof, answers):
    run = cprof.preload([answers, "relock"], wait=False)
    wait_until(lambda: run.profile.exists() and run.profile.stat().st_size > 1 << 16, "a profile")
    [cycle] = wait_until(lambda: run.report()["deadlocks"], "the deadlock")
    assert (cycle["tids"], cycle["locks"]) == ([run.pid], ["ledger"])


def test_deadlock_through_a_join(cprof, answers):
    run = cprof.preload([answers, "join_holding"], wait=False)
    teller = int(run.read_line())
    [cycle] = wait_until(lambda: run.report()["deadlocks"], "the deadlock")
    assert dict(zip(cycle["tids"], cycle["locks"])) == {run.pid: None, teller: "ledger"}
    run.kill()
    screen = unwrapped(cprof.cli("report", run.profile).stdout)
    assert f"(tid {run.pid}) waits for tid {teller} to end" in screen
    assert re.search(rf"pthread_join .*, waiting for teller-0 \(tid {teller}\)", screen)


def test_deadlock_through_a_join_outlasts_an_exit(cprof, answers):
    run = cprof.preload([answers, "abandon_join"], wait=False)
    teller = run.read_line()
    live = wait_until(lambda: run.report()["deadlocks"], "the deadlock")
    assert f"waits for tid {teller} to end" in unwrapped(run.finish().stderr)
    assert run.report()["deadlocks"] == live and len(live[0]["tids"]) == 2


def test_lock_that_was_handed_on_belongs_to_its_last_taker(cprof, answers):
    run = cprof.preload([answers, "handoff"], wait=False)
    taker = int(run.read_line())

    def settled_waits():
        return [call for call in run.report()["unfinished"]
                if call["lock"] == "ledger" and call["duration_ns"] > 30e6]
    [wait] = wait_until(settled_waits, "the wait")
    assert (wait["tid"], wait["holder_tid"]) == (run.pid, taker)
    assert run.report()["deadlocks"] == []


def test_uncollected_child_is_not_running(cprof, answers):
    run = cprof.preload([answers, "zombie"], wait=False)
    child = int(run.read_line())
    [call], [later] = ([call for call in run.report()["unfinished"] if call["pid"] == child]
                       for _ in range(2))
    assert call["name"] == "pause" and later == call, "its parent's wait has dated its end"


@pytest.mark.parametrize("flags", [[], ["-no-pie"], ["-Wl,--build-id=none"]])
def test_table_at_exit_names_locks_and_callers(cprof, build, flags):
    table = cprof.preload([build.program("answers.c", *flags), "locks"]).stderr
    assert "lock accounts is contended" in table
    assert "pthread_mutex_lock on accounts from queue_up" in table


def test_table_at_exit_does_without_the_heap_for_a_rust_name(cprof, build):
    symbol = "_RNvC4shopu8gdel_5qa"
    run = cprof.preload([build.program("answers.c", f"-Daccounts={symbol}"), "locks"])
    assert f"lock {symbol} is contended" in run.stderr
    assert "lock shop::g\u00f6del is contended" in findings(run.report())["contended-lock"]


def test_an_error_is_not_laid_on_another_file(cprof, answers):
    table = cprof.preload([answers, "mixed_opens"]).stderr
    assert "open mostly on /dev/null; ENOENT on /nonexistent\n" in table


def test_first_screen_fits_with_every_part_filled(cprof, build):
    run = cprof.run([build.program("full_screen.c")], "-t", "t_*,u_*,v_*,w_*,x_*,y_*,z_*",
                    check=False)
    for part in "deadlock:", "Unfinished calls", "Scopes, on average", "Frames: 3", "Gaps":
        assert part in run.stderr
    assert len(run.stderr.splitlines()) <= 40
    assert max(len(line) for line in run.stderr.splitlines()
               if str(run.profile) not in line) <= 100
    assert len(cprof.cli("report", "--top", "8", run.profile).stdout.splitlines()) > 40


def test_locks(cprof, answers):
    report = cprof.preload([answers, "locks"]).report(by="lock")
    row = report.row("pthread_mutex_lock", lock="accounts")
    assert (row["calls"], row["contended"]) == (2, 1)
    assert 0 < row["wait_ns"] <= row["total_ns"] and row["hold_ns"] >= 99e6
    busy = report.row("pthread_mutex_trylock", lock="accounts")
    assert (busy["errors"], busy["retries"]) == (1, 1)
    [heap] = [row for row in report.rows("pthread_mutex_lock") if row["lock"] != "accounts"]
    assert re.fullmatch(r"0x[0-9a-f]+ \(first used in first_user\)", heap["lock"])
    assert (heap["calls"], heap["contended"], heap["wait_ns"]) == (2, 0, 0)
    assert "lock accounts is contended" in findings(report)["contended-lock"]


def test_real_failures_are_apart_from_retries(cprof, answers):
    run = cprof.preload([answers, "errors"])
    report = run.report(by="error,file")
    assert {(row["errno"], row["file"]): row["calls"] for row in report.rows("open")} == {
        ("ENOENT", "/nonexistent/settings"): 2000, ("EISDIR", "/"): 3, (None, "/dev/null"): 3}
    read = report.row("read", errno="EAGAIN", file="pipe")
    assert read["calls"] == read["errors"] == read["retries"] == 2000
    assert run.report().row("open")["retries"] == 0
    # In a live run, one stall can make the failures a small part of the time.
    report = cprof.report(recorded(cprof.folder, "answers errors"), by="error,file")
    [storm] = report["findings"]
    assert re.match(r"open failed with ENOENT 2,000 times.*/nonexistent/settings", storm["text"])


def test_one_byte_writes(cprof, answers, tmp_path):
    report = cprof.preload([answers, "tiny_writes", "log"]).report()
    assert f"3,000 write calls of 1 byte each on {tmp_path}/log" in findings(report)["small-io"]


@pytest.mark.parametrize("case", ["raw_io", "abandoned_opens"])
def test_io_around_the_wrappers(cprof, answers, case):
    run = cprof.preload([answers, case, "fifo"])
    assert run.report().gaps("untraced-calls") == ["IO of answers"]
    assert re.search(r"4\.[23]MB of \S+ went around the wrappers", unwrapped(run.stderr))


@pytest.mark.parametrize("setting", [{"skip": "write"}, {"only": "open"}, {"paused": 1}])
def test_io_that_was_left_out_on_purpose_is_no_gap(cprof, answers, setting):
    assert cprof.preload([answers, "plain_io"], **setting).report()["gaps"] == []


def test_an_exit_without_libc_is_no_kill(cprof, answers):
    run = cprof.run([answers, "raw_exit"], check=False)
    facts = run.report()["run"]
    assert (run.status, facts["state"], facts["exit_status"]) == (3, "exited", 3)
    assert "killed" not in run.stderr


@pytest.mark.not_emulated("it needs the host's libraries")
def test_go_code_is_a_gap(cprof, tmp_path):
    (tmp_path / "hello.go").write_text('package main\nimport "C"\nfunc main() {}\n')
    cprof.native(["go", "build", "hello.go"], env={"GOCACHE": tmp_path / "cache", "CC": "gcc"})
    assert cprof.run(["./hello"]).report().gaps("untraced-calls") == ["Go code in hello"]


def test_failures_that_cost_next_to_nothing_are_no_storm(cprof):
    report = cprof.report(recorded(cprof.folder, "answers cheap_search"))
    row = report.row("access")
    assert row["errors"] == 1000 and report["findings"] == []


def test_a_copy_inside_the_kernel_is_no_unseen_io(cprof, answers):
    report = cprof.preload([answers, "copy", "data"]).report()
    assert report.row("sendfile")["bytes"] == 4 << 20 and report["gaps"] == []


def test_title_of_a_run_that_was_not_traced_to_its_end(cprof, build):
    static = build.program("answers.c", "-static")
    assert "cprof: no process was traced\n" in cprof.run([static, "nap", "0"]).stderr
    assert cprof.run(["env", static, "nap", "0"]).stderr.startswith("cprof: env (pid ")


def test_like_threads_share_a_section(cprof, answers):
    run = cprof.preload([answers, "crowd"])
    assert re.search(r"worker \(12 threads\).*\n(.+\n)* .* 12,000 .* malloc\n", run.stderr)
    assert run.stderr.count("malloc\n") <= 2 and len(run.stderr.splitlines()) <= 40
    rows = run.report(by="thread").rows("malloc", calls=1000, bytes=100000)
    assert len({row["tid"] for row in rows}) == 12


def test_slowest_calls(cprof, answers):
    run = cprof.preload([answers, "nap", "30"])
    slowest = run.report()["slowest"]
    assert [call["name"] for call in slowest] == ["usleep", "access"]
    assert slowest[0]["duration_ns"] >= 29e6 and slowest[0]["idle"]
    assert (slowest[1]["file"], slowest[1]["site"], slowest[1]["tid"]) == ("/", "nap", run.pid)


@pytest.mark.parametrize("timing, note", [("off", "Timing was off"), ("sampled", "~")])
def test_estimates_are_marked(cprof, build, timing, note):
    hot = [build.program("answers.c"), "hot"]
    run = cprof.sampled(hot, "free") if timing == "sampled" else cprof.preload(hot, timing=timing)
    row = run.report().row("free")
    assert (row["calls"], row["estimated"]) == (2000000, timing == "sampled")
    assert run.report()["gaps"] == []
    assert note in run.stderr and note in cprof.cli("report", "--tree", run.profile).stdout


class TestSites:
    def site(self, run):
        row = run.report(by="site").row("write")
        return row["site"], row["source"] and row["source"].split("/")[-1], row["module"]

    def expected(self):
        return "append_byte", f"answers.c:{line_of('append_byte')}", "answers"

    @pytest.fixture
    def copy(self, answers, tmp_path):
        return shutil.copy(answers, tmp_path)

    @pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-D_FORTIFY_SOURCE=2"], ["-no-pie"],
                                       ["-gdwarf-4", "-gz"], ["-Wl,--build-id=none"]])
    def test_inlined_caller_and_its_line(self, cprof, build, flags):
        run = cprof.preload([build.program("answers.c", *flags), "tiny_writes", "log"])
        assert self.site(run) == self.expected()

    def test_lambda_is_named_after_its_function(self, cprof, build):
        run = cprof.preload([build.program("lambda.cc", "-O2")])
        assert run.report(by="site").row("access")["site"] == "main::{lambda}"

    @pytest.mark.not_emulated("objcopy and clang are this machine's")
    def test_clang(self, cprof, build):
        run = cprof.preload([build.program("answers.c", compiler="clang"), "tiny_writes", "log"])
        assert self.site(run) == self.expected()

    @pytest.mark.not_emulated("objcopy and clang are this machine's")
    def test_separate_debug_file(self, cprof, copy):
        subprocess.run(["objcopy", "--only-keep-debug", copy, f"{copy}.debug"], check=True)
        subprocess.run(["objcopy", "-S", f"--add-gnu-debuglink={copy}.debug", copy], check=True)
        run = cprof.preload([copy, "tiny_writes", "log"])
        assert self.site(run) == self.expected()
        shutil.copy("/bin/sh", f"{copy}.debug")
        assert re.fullmatch(r"answers\+0x[0-9a-f]+", self.site(run)[0])

    @pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]])
    def test_changed_binary_is_never_misnamed(self, cprof, build, tmp_path, flags):
        copy = shutil.copy(build.program("answers.c", *flags), tmp_path)
        run = cprof.preload([copy, "tiny_writes", "log"])
        shutil.copy(build.program("answers.c", "-O0", *flags), copy)
        site, source, _ = self.site(run)
        assert re.fullmatch(r"answers\+0x[0-9a-f]+", site) and source is None
        assert run.report(by="site").gaps("changed-binary") == [copy]

    def test_missing_binary_is_named(self, cprof, copy, tmp_path):
        run = cprof.preload([copy, "tiny_writes", "log"])
        (tmp_path / "answers").unlink()
        assert run.report(by="site").gaps("changed-binary") == [str(copy)]

    def test_cprof_run_stores_the_symbols(self, cprof, copy, tmp_path):
        run = cprof.run([copy, "tiny_writes", "log"])
        (tmp_path / "answers").unlink()
        assert self.site(run) == self.expected()
        assert run.profile.stat().st_size < 256 << 10
