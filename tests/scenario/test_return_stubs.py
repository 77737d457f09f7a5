"""Control flow through return stubs: unwinders, debuggers, tail calls, registers and limits."""
import subprocess

import pytest

from harness import WORKLOADS
from harness.compiler import target_machine

NATIVE_ONLY = pytest.mark.not_emulated("needs this machine's own tools or libraries")
UNWINDERS = [
    pytest.param("libgcc_s.so.1", id="libgcc"),
    pytest.param("libunwind.so.8", id="nongnu", marks=NATIVE_ONLY),
    pytest.param("libunwind.so.1", id="llvm", marks=NATIVE_ONLY),
]


@pytest.fixture
def work(build):
    return build.library("hook/libwork.c", "-O2")


@pytest.fixture
def relay(build, work):
    return build.library("hook/librelay.c", "-O2", libraries=[work])


# LLVM's unwinder loses its way at some instructions of any program.
@pytest.mark.parametrize("unwinder", UNWINDERS[:2])
def test_unwinding_works_at_every_instruction(cprof, build, work, relay, unwinder):
    app = build.program("hook/unwind_everywhere.c", "-Wl,-z,now,--no-as-needed", f"-l:{unwinder}",
                        libraries=[relay, work])
    run = cprof.preload([app], trace="work_*,relay_*", env={"QEMU_SINGLESTEP": "1"})
    interruptions, lost = map(int, run.stdout.split())
    assert interruptions > 2000 and lost == 0
    report = run.report()
    assert report.calls("work_step") == 2 * report.calls("relay_step") >= 520


def test_our_own_stacks_are_whole_from_every_instruction(cprof, build, work, relay):
    app = build.program("hook/unwind_everywhere.c", "-Wl,-z,now", "-DTRACED_CALL",
                        libraries=[relay, work])
    run = cprof.preload([app], trace="work_*,relay_*", stacks="0", env={"QEMU_SINGLESTEP": "1"})
    rows = run.report(by="stack").rows("access")
    whole = [row["calls"] for row in rows
             if any(name.startswith("make_calls") for name in row["stack"] or [])
             and "main" in row["stack"]]
    assert sum(whole) == sum(row["calls"] for row in rows) > 2000


@pytest.mark.parametrize("trace", ["work_*", "*"])
@pytest.mark.parametrize("link", [*UNWINDERS, "static"])
def test_exceptions_pass_and_end_the_calls(cprof, build, work, link, trace):
    flags = ["-static-libgcc", "-static-libstdc++"] if link == "static" else [f"-l:{link}"]
    app = build.program("hook/throws.cc", "-Wl,--no-as-needed", *flags, libraries=[work])
    run = cprof.preload([app], trace=trace)
    assert run.stdout == "50 100\n"
    report = run.report(by="parent")
    assert report.calls("work_through") == 100
    assert report.row("work_through", parent=None)["min_ns"] > 0
    assert report.calls("work_step", parent="work_through") == 0
    assert report.calls("work_step") == 50


@NATIVE_ONLY
def test_a_static_libunwind_throws_through_operator_new(cprof, build):
    app = build.program("hook/new_fails.cc", "-no-pie", "-Wl,--whole-archive",
                        "-l:libunwind.a", "-Wl,--no-whole-archive", "-llzma")
    run = cprof.preload([app])
    assert run.stdout == cprof.native([app]).stdout == "3\n"
    assert run.report(by="parent").calls("operator new(unsigned long)", parent=None) == 4


@NATIVE_ONLY
def test_rust_calls_are_counted_and_panics_pass(cprof, work, tmp_path):
    source = tmp_path / "panics.rs"
    text = (WORKLOADS / "hook/panics.rs").read_text()
    version = subprocess.check_output(["rustc", "-V"], text=True).split()[1].split(".")
    source.write_text(text if int(version[1]) >= 71 else text.replace("C-unwind", "C"))
    subprocess.run(["rustc", "-O", "-L", work.parent, f"-Clink-arg=-Wl,-rpath,{work.parent}",
                    source], cwd=tmp_path, check=True)
    run = cprof.preload([tmp_path / "panics"], trace="*")
    assert run.stdout == "3\n"
    report = run.report(by="parent")
    assert report.calls("work_through") == report.calls("work_step") == 3
    assert report.calls("work_step", parent="work_through") == 0


@NATIVE_ONLY
def test_gdb_sees_the_caller_behind_a_stub(cprof, build, work, tmp_path):
    app = build.program("hook/caller.c", libraries=[work])
    commands = [f"set environment LD_PRELOAD {cprof.library}", "set startup-with-shell off",
                "set breakpoint pending on", "break work_step", "run", "backtrace"]
    shown = cprof.native(["gdb", "-batch", "-nx", *(f"-ex={line}" for line in commands), app],
                         trace="work_*").stdout
    frames = [line for line in shown.splitlines() if line.startswith("#")]
    assert "work_step" in frames[0] and "stub_pool" in frames[1] and " main " in frames[-1], shown


@pytest.mark.parametrize("timing", ["all", "sampled", "off"])
def test_sites_that_share_a_home_each_return_to_their_own(cprof, build, work, timing):
    app = build.program("hook/crowded_sites.c", libraries=[work])
    run = cprof.preload([app], trace="work_*", timing=timing)
    assert run.stdout == "calls=19200\n"
    assert run.report(by="parent").calls("work_step", parent=None) == 19200
    assert not run.report().gaps("untimed-calls")


def test_tail_calls_nest_and_keep_the_loader_s_caller(cprof, build, work, relay):
    plugin = build.library("hook/libplugin.c", libraries=[work])
    app = build.program("hook/tails.c", f"-Wl,--enable-new-dtags,-rpath,{plugin.parent}",
                        libraries=[relay, work])
    run = cprof.preload([app, "500000"], trace="work_*,relay_*")
    assert run.stdout == cprof.native([app, "500000"]).stdout == "100 7\n1 1\n"
    report = run.report(by="parent,site")
    assert report.calls("work_step", parent="relay_step") == 100
    assert report.row("relay_step", parent=None, site="main")["calls"] == 100
    assert (report.calls("work_bounce"), report.calls("relay_bounce")) == (500001, 500000)
    assert report.calls("work_other", parent=None) == 1


@pytest.mark.parametrize("settings", [{}, {"verbose": 3}, {"stacks": 0}, {"timeline": "64K"},
                                      {"paused": 1}, {"timing": "off"}, {"timing": "sampled"}])
def test_every_scratch_register_is_kept(cprof, build, settings):
    library = build.library("hook/registers.S", "-DLIBRARY")
    app = build.program("hook/registers.S", "-Wl,-z,now", libraries=[library])
    run = cprof.preload([app], trace="keep_all", **settings)
    assert run.report().calls("keep_all") == (0 if "paused" in settings else 1000)


@pytest.mark.skipif(target_machine() != "aarch64", reason="no x86-64 kernel checks landing pads")
def test_every_branch_has_a_landing_pad(cprof, build):
    library = build.library("hook/libwork.c", "-O2", "-mbranch-protection=standard")
    app = build.program("hook/guarded_pages.c", "-mbranch-protection=standard", libraries=[library])
    run = cprof.preload([app], trace="*")
    assert run.stdout == "2 guarded\n"
    assert run.report().calls("work_step") == 20


@pytest.mark.parametrize("functions, all_timed", [
    pytest.param(50_000, True, marks=pytest.mark.not_emulated("too slow; the next covers it")),
    (70_000, False)])
def test_many_functions_and_sites(cprof, build, functions, all_timed):
    library = build.library("hook/many.S", "-g0", "-DLIBRARY", f"-DFUNCTIONS={functions}")
    app = build.program("hook/many.S", "-g0", f"-DFUNCTIONS={functions}", libraries=[library])
    report = cprof.preload([app], only="many_*").report()
    assert {row["name"]: row["calls"] for row in report.rows()} == {
        f"many_{number}": 2 for number in range(functions)}
    untimed = report.gaps("untimed-calls")
    assert not untimed if all_timed else "call sites" in untimed
    assert not [gap for gap in report.gaps("untraced-calls") if gap.startswith("many_")]
