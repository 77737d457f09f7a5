"""Times, the call tree and the timing modes, against what the workload measured itself."""
import subprocess

import pytest

from harness import ROOT
from harness.compiler import target_machine


@pytest.fixture
def app(build):
    return build.program("recorder/times.c")


@pytest.mark.not_emulated("translating code takes longer than the tolerance")
def test_percentiles_are_within_five_percent(cprof, app):
    run = cprof.preload([app, "spread"])
    took = sorted(map(int, run.stdout.split()))
    row = run.report().row("nanosleep")
    assert row["calls"] == len(took)
    # The workload's own figures are upper bounds: it may be preempted just outside a call.
    assert 0.9 * sum(took) <= row["total_ns"] <= 1.005 * sum(took)
    assert 200_000 <= row["min_ns"] <= 1.005 * took[0]
    assert 0.95 * took[95] <= row["p50_ns"] <= 1.05 * took[100]
    assert 0.95 * took[192] <= row["p99_ns"] <= 1.05 * took[198]
    assert row["max_ns"] <= 1.005 * took[-1]


def test_recursion_counts_its_time_once(cprof, app):
    run = cprof.preload([app, "recursion"])
    row = run.report().row("scandir")
    assert row["calls"] == 50
    assert 19_900_000 <= row["total_ns"] <= 1.005 * int(run.stdout)
    assert row["self_ns"] <= row["total_ns"] - 19_900_000
    by_parent = run.report(by="parent")
    assert by_parent.calls("scandir", parent=None) == 1
    assert by_parent.calls("scandir", parent="scandir") == 49
    assert 19_900_000 <= by_parent.row("scandir", parent="scandir")["total_ns"] <= row["total_ns"]
    assert by_parent.calls("usleep", parent="scandir") == 1


def test_depth_guards_deeper_calls(cprof, app):
    report = cprof.preload([app, "recursion"], depth=3).report()
    assert (report.calls("scandir"), report.calls("usleep")) == (3, 0)


@pytest.mark.parametrize("timing", ["all", "off", "sampled"])
def test_counts_bytes_and_errors_are_exact_under_any_timing(cprof, app, timing):
    run = cprof.sampled([app, "hot"]) if timing == "sampled" else cprof.preload(
        [app, "hot"], timing=timing)
    report = run.report()
    assert (report.calls("malloc"), report.calls("free")) == (300_000, 900_000)
    assert report.row("malloc")["bytes"] == 3000 * sum(range(100))
    assert report.row("access")["errors"] == 3000
    assert bool(report.row("malloc")["total_ns"]) == (timing != "off")
    assert not report.row("access").get("estimated")
    assert any(row["estimated"] for row in report.rows()) == (timing == "sampled")
    assert run.profile.stat().st_blocks * 512 < 256 << 10


def test_sampling_keeps_a_rare_block_in_what_encloses_it(cprof, build):
    app = build.program("recorder/rare_block.c", libraries=[build.library("recorder/libbuffer.c")])
    run = cprof.preload([app], timing="sampled", trace="buffer_put")
    report = run.report()
    slept = report.row("usleep")["total_ns"]
    assert slept >= 5 * 20_000_000
    for name in "buffer_put", "append":
        assert report.calls(name) == 1_000_000
        assert report.row(name)["total_ns"] >= slept
    assert report["gaps"] == []
    assert run.report(by="lock").row("pthread_mutex_lock")["hold_ns"] >= slept


@pytest.mark.not_emulated("the timer leaves no time between handlers")
@pytest.mark.parametrize("trace", [None, "buffer_put"])
def test_a_handler_is_counted_while_libraries_are_hooked(cprof, build, trace):
    command = [build.program("recorder/loading.c"), build.library("recorder/libbuffer.c")]
    run = cprof.preload(command, trace=trace)
    assert run.report().calls("access") == int(run.stdout)


@pytest.mark.not_emulated("qemu-user does not follow the shell's exec")
def test_the_table_is_whole_in_a_file_shared_with_stdout(cprof, app, tmp_path):
    cprof.native(["sh", "-c", 'LD_PRELOAD="$0" exec "$1" silenced >log 2>&1', cprof.library, app],
                 output=tmp_path / "run.cprof")
    log = (tmp_path / "log").read_text()
    assert "freopen" in log and log.startswith("buffered\n" * 50) and log.endswith("run.cprof\n")


@pytest.mark.needs_root
@pytest.mark.not_emulated("the counter is always trusted there")
def test_an_untrusted_counter_gives_way_to_the_kernels_clock(cprof, app, tmp_path):
    if subprocess.run(["unshare", "-m", "true"]).returncode:
        pytest.skip("no mount namespaces here")
    (tmp_path / "sources").write_text("kvm-clock hpet \n")
    script = ("mount --bind sources /sys/devices/system/clocksource/clocksource0/"
              'available_clocksource && LD_PRELOAD="$0" exec "$1" recursion')
    run = cprof.native(["unshare", "-m", "sh", "-c", script, cprof.library, app],
                       output=tmp_path / "run.cprof")
    assert 19_900_000 <= run.report().row("scandir")["total_ns"] <= int(run.stdout)


def test_next_definitions_are_those_of_dlsym(cprof, build):
    sources = ["preload/wrap/call/next.c", "preload/sys/attachment.c",
               "preload/sys/elf.c", "common/format/catalog.c"]
    app = build.program("recorder/next.c", f"-I{ROOT}/preload/arch/{target_machine()}",
                        *(ROOT / source for source in sources))
    assert int(cprof.native([app]).stdout) > 300


@pytest.mark.skipif(target_machine() != "x86_64", reason="it steps by the trap flag")
@pytest.mark.parametrize("only", [None, "sched_yield"])
def test_a_child_forked_at_any_instruction_counts_nothing_for_its_parent(cprof, build, only):
    run = cprof.preload([build.program("recorder/fork_each_step.c", "-Wl,-z,now")], only=only)
    assert run.report(by="thread").calls("sched_yield", pid=int(run.stdout)) == 2


@pytest.mark.parametrize("case", ["in_a_wait", pytest.param(
    "at_each_step", marks=pytest.mark.skipif(target_machine() != "x86_64",
                                             reason="it steps by the trap flag"))])
def test_a_child_forked_in_a_handler_leaves_its_parents_hold_time_alone(cprof, build, case):
    run = cprof.preload([build.program("recorder/fork_holding.c", "-Wl,-z,now"), case], wait=False,
                        only="@lock")
    parent = int(run.read_line())

    def held_ns():
        return run.report(by="thread,lock").total("hold_ns", "pthread_mutex_lock", pid=parent)

    before = held_ns()
    assert run.finish("\n").status == 0
    assert before > 0 and held_ns() == pytest.approx(before, rel=0.05)
