"""The first screen accounts for all of each thread's life, and follows the kind of run."""
import os
import re
import subprocess

import pytest
from harness.screen import sections, unwrapped

needs_samples = pytest.mark.not_emulated("it takes no CPU samples")


@pytest.fixture
def spender(build):
    return build.program("accounts/spender.c")


def share(rows, label):
    return sum(percent for percent, what in rows if label in what)


def assert_whole(screen):
    assert sections(screen)
    for rows in sections(screen).values():
        rounding = sum(0.5 if percent >= 10 else 0.05 for percent, _ in rows)
        assert abs(share(rows, "") - 100) <= rounding + 0.2
    lines = screen.splitlines()
    assert len(lines) <= 40 and all(len(line) <= 100 for line in lines if ".cprof" not in line)


@needs_samples
def test_code_calls_and_waits_share_one_list(cprof, spender):
    run = cprof.preload([spender, "mixed", "40"])
    [rows] = sections(run.stderr).values()
    [thread] = run.report()["threads"]
    assert_whole(run.stderr)
    heavy = 100 * int(run.stdout.split()[1]) / thread["life_ns"]
    assert abs(share(rows, "CPU: heavy") - heavy) <= 3
    assert share(rows, "waiting: usleep") >= 0.9 * 100 * 200e6 / thread["life_ns"] - share(
        rows, "waiting for a CPU")
    assert share(rows, "read on /dev/zero") >= 0.5 * 100 * 80e6 / thread["life_ns"]
    assert share(rows, "waiting: usleep") > 0


@needs_samples
def test_preemption_is_not_a_slow_call(cprof, spender):
    run = cprof.preload([spender, "crowded", "100"])
    assert_whole(run.stderr)
    for rows in sections(run.stderr).values():
        assert share(rows, "waiting for a CPU") >= 35
        assert share(rows, "malloc") + share(rows, "free") <= 45
    assert all(thread["runnable_ns"] >= thread["cpu_ns"] / 2 for thread in run.report()["threads"])
    assert "(cprof)" in [row["name"] for row in cprof.report("--cpu", run.profile)["rows"]]


@needs_samples
@pytest.mark.parametrize("count", [2, 500])
def test_a_pool_leads_with_its_workers(cprof, spender, count):
    run = cprof.preload([spender, "pool", "30", str(count)])
    assert_whole(run.stderr)
    threads = run.report()["threads"]
    [busiest] = [thread for thread in threads if thread["thread"] == "worker-0"]
    assert len(threads) == count + 1 and busiest["cpu_ns"] >= 30e6
    assert re.search(rf"Workers.*\n.*\n +{count} .* tid {busiest['tid']}  worker\n", run.stderr)


@needs_samples
def test_a_script_leads_with_its_programs(cprof, spender):
    run = cprof.run(["sh", "-c", f"{spender} functions 5; cat /dev/null; cat /dev/null; :"])
    assert_whole(run.stderr)
    programs = re.search(r"Programs\n.*\n((?: .*\n)+)", run.stderr)[1].splitlines()
    runs = {line.split()[-1]: int(line.split()[2]) for line in programs}
    assert programs[0].endswith("spender") and runs == {"spender": 1, "cat": 2, "sh": 1}


def test_chosen_calls_lead_with_their_io(cprof):
    run = cprof.run(["sqlite3", "db", "create table t(a)"], "-t", "sqlite3_step")
    calls = cprof.report("--where", "path=sqlite3_step", run.profile)
    beneath = re.search(r"IO beneath the chosen calls\n  sqlite3_step, .*?: (\d+) (\w+)",
                        unwrapped(run.stderr))
    assert calls.calls(beneath[2]) == int(beneath[1])


@pytest.mark.parametrize("name", ["it's a $(profile).cprof", "-new\nline.cprof"])
def test_a_finding_ends_with_a_command_to_paste(cprof, spender, tmp_path, name):
    run = cprof.preload([spender, "bytewise"])
    os.rename(run.profile, tmp_path / name)
    screen = cprof.cli("report", "--", name).stdout
    command = re.search(r"\* main made 2,000 write calls.*\n +(cprof .*)", unwrapped(screen))[1]
    assert command in [finding["command"] for finding in cprof.report("--", name)["findings"]]
    more = subprocess.check_output(["bash", "-c", command], cwd=tmp_path, text=True,
                                   env={"PATH": f"{cprof.path.parent}:{os.defpath}"})
    assert re.search(r"2,000 .* write +write_bytewise .*it's \$\(small\)", more)


def test_timing_off_still_shows_the_calls(cprof, spender):
    screen = cprof.preload([spender, "bytewise"], timing="off").stderr
    # One more write, beneath stdio, prints the workload's own time.
    assert re.search(r" 2,001 .* write mostly on ", screen) and "Timing was off" in screen
    assert "2,000 write calls" in screen and "0ns in all" not in screen


@needs_samples
def test_throttling_is_told_from_other_queueing(cprof, build, spender):
    run = cprof.preload([spender, "crowded", "150"])
    threads = run.report()["threads"]
    runnable_ns = sum(thread["runnable_ns"] for thread in threads)
    cprof.native([build.program("accounts/set_total.c"), run.profile, "throttled",
                  str(runnable_ns * 3 // 4)])
    screen = cprof.cli("report", run.profile).stdout
    assert_whole(screen)
    assert "throttled by the CPU limit of cgroup spender" in unwrapped(screen)
    for rows in sections(screen).values():
        assert abs(share(rows, "throttled") - 3 * share(rows, "waiting for a CPU")) <= 6


def test_calls_that_a_full_profile_only_counted_are_shown(cprof, spender):
    run = cprof.preload([spender, "forks"], max_size="64K")
    [shown] = re.findall(r"^ +([\d,]+)  access$", run.stderr.split("profile was full")[1], re.M)
    with_thread = [row for row in run.report("--only", "access", by="thread")["rows"] if row["tid"]]
    assert int(shown.replace(",", "")) + sum(row["calls"] for row in with_thread) == 200 * 40


@needs_samples
def test_openmp_threads_are_accounted_for(cprof, build):
    run = cprof.preload([build.program("accounts/uneven_loop.c", "-fopenmp")],
                        env={"OMP_WAIT_POLICY": "passive"})
    assert_whole(run.stderr)
    lists = {heading.startswith("main"): rows for heading, rows in sections(run.stderr).items()}
    assert share(lists[False], "CPU: iterate") > 0 and share(lists[True], "waiting: OpenMP") > 0
    assert all(share(rows, "asleep") <= 5 for rows in lists.values())


def findings(report, kind):
    return [finding for finding in report["findings"] if finding["kind"] == kind]


@needs_samples
def test_hot_code_is_a_finding_once_it_has_weight(cprof, spender):
    assert not findings(cprof.preload([spender, "mixed", "10"]).report(), "hot-code")
    [finding] = findings(cprof.preload([spender, "mixed", "120"]).report(), "hot-code")
    assert re.match(r"main spent .* in heavy.*, on the CPU", finding["text"])
    assert "--cpu --by site" in finding["command"] and "heavy" in finding["command"]


@needs_samples
def test_threads_that_crowd_a_cpu_are_one_finding(cprof, spender):
    [finding] = findings(cprof.preload([spender, "crowded", "350"]).report(), "cpu-wait")
    assert "for a CPU" in finding["text"] and "--per thread" in finding["command"]


def test_a_sleep_outside_calls_is_put_down_to_major_faults_only_if_there_were_some(cprof, build):
    run = cprof.preload(["sleep", "0.7"], skip="@wait")
    for faults, expected in (99, []), (1234, ["main had 1,234 major page faults"]):
        cprof.native([build.program("accounts/set_total.c"), run.profile, "faults", str(faults)])
        found = findings(run.report(), "major-faults")
        assert [finding["text"].split(", and")[0] for finding in found] == expected
