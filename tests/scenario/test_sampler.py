"""CPU samples and the kernel's totals: that they are taken, are right, and do no harm."""
import os
import resource
import subprocess
from collections import Counter

import pytest

from harness import WORKLOADS
from harness.tracer import EMULATOR

sampled = pytest.mark.not_emulated("it takes no samples")
# A function's time is off by up to a tick at each end, and a tick can be 10 ms.
SLACK_NS = 21_000_000


@pytest.fixture
def places(build):
    return build.program("cpu_places.c", "-O2", "-fomit-frame-pointer",
                         "-fno-optimize-sibling-calls", "-Wl,-z,now")


@pytest.fixture
def launcher(build):
    return build.program("launch/launcher.c", "-Wl,-z,now")


def taken(run):
    """What the workload measured itself."""
    figures = Counter()
    for name, ns, *_ in map(str.split, run.stdout.splitlines()):
        figures[name] += int(ns)
    return figures


def assert_as_measured(cprof, run, slack_ns=SLACK_NS):
    report = cprof.report("--cpu", run.profile)
    for name in "first", "second", "third":
        assert report.total("total_ns", name) == pytest.approx(taken(run)[name], abs=slack_ns), name
    return report


def crowd_a_cpu(cprof):
    """Keeps one CPU busy, and returns a function that moves its caller there."""
    def move():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    cprof.native(["sh", "-c", "while :; do :; done"], wait=False, preexec_fn=move)
    return move


def unsampled(report):
    return [gap["detail"] for gap in report["gaps"] if gap["kind"] == "unsampled-cpu"]


@sampled
@pytest.mark.parametrize("way", ["shares", "threads", "coroutine", "family", "paused", "profiler",
                                 "libc"])
def test_each_function_has_its_time(cprof, places, way):
    run = cprof.preload([places, way])
    report = assert_as_measured(cprof, run)
    assert not unsampled(report)
    assert report["run"]["cpu_ns"] == pytest.approx(taken(run).total(), abs=2 * SLACK_NS)


@sampled
def test_stacks_are_whole_without_frame_pointers(cprof, places):
    report = cprof.report("--cpu", cprof.preload([places, "third"]).profile)
    assert report.row("main")["total_ns"] >= report.row("third")["total_ns"] > 0


@pytest.mark.parametrize("cpu", ["on", "off"])
def test_threads_that_make_no_call_have_totals(cprof, places, cpu):
    run = cprof.preload([places, "threads"], cpu=cpu)
    _, *workers = sorted(thread["cpu_ns"] for thread in run.report()["threads"])
    assert workers == pytest.approx(sorted([taken(run)["second"], taken(run)["third"]]), rel=0.2)
    samples = cprof.report("--cpu", run.profile).total("samples")
    assert bool(samples) == (cpu == "on" and not EMULATOR)


@sampled
def test_samples_and_totals_survive_a_kill(cprof, places):
    run = cprof.preload([places, "killed"], check=False, preexec_fn=crowd_a_cpu(cprof))
    assert run.status == -9
    thread, = assert_as_measured(cprof, run)["threads"]
    assert thread["cpu_ns"] == pytest.approx(taken(run)["third"], abs=SLACK_NS)
    # The kernel's figure began before the library was loaded, and went on after the last sample.
    assert 0.5 * taken(run)["runnable"] < thread["runnable_ns"] < 1.1 * taken(run)["runnable"]


@sampled
@pytest.mark.needs_root
@pytest.mark.parametrize("line", ["throttled_usec {us}", "throttled_time {us}000"])
def test_throttling_is_read_from_the_nearest_limited_cgroup(cprof, places, line):
    # A stand-in for the kernel's files, at the root of each place where they can be mounted.
    def figures(us):
        return f"printf 'nr_periods 9\\nnr_throttled 3\\n{line.format(us=us)}\\n'"

    files = "cpu.stat cpu/cpu.stat cpu,cpuacct/cpu.stat"
    commands = f"""mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir cpu cpu,cpuacct
        {figures(5_000_000)} | tee {files} >/dev/null
        LD_PRELOAD={cprof.library} {places} twice |
            (read line; {figures(9_000_000)} | tee {files}; cat)"""
    run = cprof.native(["unshare", "--mount", "sh", "-ec", commands], preexec_fn=crowd_a_cpu(cprof),
                       output=cprof.folder / "p.cprof")
    assert "throttled" in [finding["kind"] for finding in cprof.report(run.profile)["findings"]]


@sampled
def test_space_is_bounded_and_time_is_kept(cprof, places):
    run = cprof.preload([places, "stacks"], max_size="1M")
    report = assert_as_measured(cprof, run, 2 * SLACK_NS)
    assert report.gaps("folded-detail") == ["CPU samples"]
    cprof.cli("report", run.profile)
    assert run.profile.stat().st_blocks * 512 < 192 << 10


@pytest.mark.not_emulated("it lacks some of these waits")
@pytest.mark.parametrize("waits", [20_000, pytest.param(1_000_000, marks=pytest.mark.slow)])
def test_no_wait_is_cut_short(cprof, build, waits):
    run = cprof.preload([build.program("busy_waits.c", "-O2"), waits // 10], timeout=600)
    assert run.stdout == f"{waits} waits, 0 cut short\n"
    assert cprof.report("--cpu", run.profile).total("samples") >= waits // 4000


@sampled
def test_few_pending_signals_are_left_to_the_program(cprof, places):
    run = cprof.preload([places, "third"],
                        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_SIGPENDING, (8, 8)))
    report = cprof.report("--cpu", run.profile)
    assert not report.total("samples") and "pending signals" in unsampled(report)[0]


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def system_call(name):
    source = f"#include <sys/syscall.h>\nSYS_{name}"
    return int(subprocess.check_output(["cc", "-E", "-P", "-"], input=source, text=True))


@sampled
@pytest.mark.parametrize("forbidden, start, has_samples", [
    ("perf_event_open", "run", True), ("timer_create", "run", False),
    ("perf_event_open", "inside", True), ("timer_create", "inside", False),
    ("timer_create", "preload", False), ("getrusage", "preload", False),
])
def test_a_filter_is_sampled_under_only_if_that_is_safe(cprof, places, launcher, forbidden, start,
                                                        has_samples):
    prefix = {"run": f"{cprof.path} run", "preload": f"env LD_PRELOAD={cprof.library}"}
    starter = script(cprof.folder / "starter", f"exec {prefix.get(start, '')} {places} third")
    launch = cprof.preload if start == "inside" else cprof.native
    run = launch([launcher, f"forbid={system_call(forbidden)}", "execv", starter],
                 output=cprof.folder / "p.cprof")
    report = cprof.report("--cpu", run.profile)
    assert taken(run)["third"] and bool(report.rows("third")) == has_samples
    assert ["seccomp" in cause for cause in unsampled(report)] == [True] * (not has_samples)


@sampled
def test_a_filter_of_an_untraced_program_is_not_trusted(cprof, build, places, launcher):
    inner = script(cprof.folder / "inner", f"exec {places} third")
    static = build.program("launch/launcher.c", "-static")
    outer = script(cprof.folder / "outer", f"exec {cprof.path} run {static} "
                                           f"forbid={system_call('timer_create')} execv {inner}")
    run = cprof.native([launcher, f"forbid={system_call('perf_event_open')}", "execv", outer],
                       output=cprof.folder / "p.cprof")
    assert taken(run)["third"] and "seccomp" in unsampled(cprof.report("--cpu", run.profile))[0]


def test_an_emulator_is_a_gap(cprof, places):
    command = [places, "third"] if EMULATOR else ["valgrind", "-q", "--tool=none", places, "third"]
    profile = cprof.preload(command).profile
    assert "under an emulator" in cprof.cli("report", profile).stdout


@sampled
def test_go_keeps_its_signal_stacks(cprof, tmp_path):
    cprof.native(["go", "build", "-o", "app", WORKLOADS / "preempted.go"], timeout=120,
                 env={"GOCACHE": tmp_path / "cache", "CC": "gcc"})
    run = cprof.preload([cprof.folder / "app"])
    assert run.stdout == "recovered 4\n"
    assert cprof.report("--cpu", run.profile).row("spin")["self_ns"] > 0
