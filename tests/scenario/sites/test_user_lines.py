"""A site is the user's own line, whatever library code lies between it and the call."""
import shutil
import subprocess

import pytest

from harness.compiler import WORKLOADS, target_machine
from harness.tools import tool

ROUNDS = 40
NATIVE_ONLY = pytest.mark.not_emulated("there is no such cross compiler")
CALLS_BY_REGISTER = pytest.mark.skipif(target_machine() == "aarch64",
                                       reason="such a call goes through a register")


def rows_at(report, source, mark, name):
    """A function's rows for the line of a workload that ends in `// mark`."""
    lines = (WORKLOADS / "sites" / source).read_text().splitlines()
    number, = (n for n, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))
    return [row for row in report.rows(name)
            if (row["source"] or "").endswith(f"{source}:{number}")]


def calls_at(report, source, name, *marks):
    return [sum(row["calls"] for row in rows_at(report, source, mark, name)) for mark in marks]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", [None, pytest.param("clang++", marks=NATIVE_ONLY),
                                      pytest.param("clang++ -stdlib=libc++", marks=NATIVE_ONLY)])
def test_cxx_calls_land_on_the_lines_that_made_them(cprof, build, compiler, level):
    source = "containers.cc"
    program = build.program(f"sites/{source}", level, compiler=compiler)
    run = cprof.preload([program, ROUNDS], trace="fflush")
    report = run.report(by="site")
    marks = "vector", "same vector again", "string", "map", "callback", "thread"
    assert calls_at(report, source, "malloc", *marks) == [ROUNDS] * len(marks)
    assert calls_at(report, source, "free", "clear") == [ROUNDS]
    # libc++ builds its streams on stdio.
    flush = "fflush" if "libc++" in (compiler or "") else "write"
    assert calls_at(report, source, flush, "stream") == [ROUNDS]
    assert calls_at(report, source, "pthread_mutex_lock", "guard", "unique lock") == [ROUNDS] * 2
    guard, = rows_at(report, source, "guard", "pthread_mutex_lock")
    assert guard["site"] == "lock" and "lock_guard" in guard["via"]
    locks = run.report(by="lock").rows("pthread_mutex_lock", calls=2 * ROUNDS)
    assert [row["lock"].split(" ", 1)[1] for row in locks] == ["(first used in lock)"]


@NATIVE_ONLY
@pytest.mark.parametrize("rustc, level", [("rustc", "0"), ("rustc", "2"), ("/usr/bin/rustc", "2")])
def test_rust_calls_land_on_the_lines_that_made_them(cprof, tmp_path, rustc, level):
    """A distribution's compiler has other paths for its library than rustup's."""
    source = "containers.rs"
    subprocess.run([tool(rustc), "-g", f"-Copt-level={level}", WORKLOADS / "sites" / source],
                   cwd=tmp_path, check=True)
    report = cprof.preload([tmp_path / "containers", ROUNDS]).report(by="site")
    marks = "vector", "string", "collect", "thread"
    assert calls_at(report, source, "malloc", *marks) == [ROUNDS] * len(marks)
    assert calls_at(report, source, "write", "stream") == [ROUNDS]
    wait, = rows_at(report, source, "guard", "futex_wait")
    assert wait["site"] == "containers::main" and "lock" in wait["via"]


def test_without_debug_information_a_site_is_the_users_function(cprof, build):
    program = build.program("sites/containers.cc", "-O0", "-g0")
    report = cprof.preload([program, ROUNDS]).report(by="site")
    assert report.calls("malloc", site="allocate") == 4 * ROUNDS
    assert report.calls("pthread_mutex_lock", site="lock") == 2 * ROUNDS


@pytest.mark.not_emulated("the shell is not the emulated machine's")
def test_later_runs_of_a_program_have_the_same_sites(cprof, build):
    program = build.program("sites/containers.cc", "-O0", "-g0")
    script = f"for run in 1 2 3; do {program} {ROUNDS}; done"
    report = cprof.preload(["sh", "-c", script]).report(by="site")
    assert report.calls("malloc", site="allocate") == 3 * 4 * ROUNDS
    assert report.calls("pthread_mutex_lock", site="lock") == 3 * 2 * ROUNDS


@pytest.fixture
def wrappers(build):
    return build.program("sites/wrappers.c", libraries=[build.library("sites/libwrappers.c")])


def test_through_charges_a_wrappers_calls_to_its_callers(cprof, wrappers):
    run = cprof.preload([wrappers, ROUNDS], through="xmalloc, pad*,inline_get lib:libwrap*")
    report = run.report(by="site")
    for mark, via, calls in (("first", "xmalloc", 25), ("second", "xmalloc", 25),
                             ("padded", "padded", 1), ("inlined", "inline_get", 1),
                             ("library", "pool_get", 1), ("libc", "strdup", 1)):
        row, = rows_at(report, "wrappers.c", mark, "malloc")
        assert (row["site"], row["calls"]) == ("main", calls * ROUNDS)
        assert row["via"] == via
    assert "--through" not in cprof.cli("report", run.profile, "--by", "site").stdout


@pytest.mark.parametrize("runtime", ["libgfortran.so.5", "libgnat-12.so"])
def test_other_languages_runtimes_are_looked_through(cprof, build, runtime):
    library = build.library("sites/libwrappers.c", name=runtime)
    run = cprof.preload([build.program("sites/wrappers.c", libraries=[library]), ROUNDS])
    row, = rows_at(run.report(by="site"), "wrappers.c", "library", "malloc")
    assert (row["site"], row["via"], row["calls"]) == ("main", "pool_get", ROUNDS)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_frequent_calls_keep_their_lines_apart(cprof, build, level):
    """By then their walks are remembered, and two of the lines differ in one word of the stack."""
    rounds = 3000
    program = build.program("sites/wrappers.c", level,
                            libraries=[build.library("sites/libwrappers.c", level)])
    run = cprof.preload([program, rounds], through="xmalloc,padded,lib:libwrap*")
    marks = "first", "second", "padded", "library", "libc"
    assert calls_at(run.report(by="site"), "wrappers.c", "malloc", *marks) == [
        25 * rounds, 25 * rounds, rounds, rounds, rounds]


@pytest.mark.parametrize("flags", ["-O0", pytest.param("-fno-plt", marks=CALLS_BY_REGISTER),
                                   "-no-pie -Wl,-z,now -D_FILE_OFFSET_BITS=64"])
def test_via_is_the_function_that_the_line_called(cprof, build, tmp_path, flags):
    program = shutil.copy(build.program("sites/tail_calls.c", "-U_FORTIFY_SOURCE", *flags.split()),
                          tmp_path / "tail_calls")
    unsealed = cprof.preload([program]).report(by="site")
    run = cprof.run([program])
    program.unlink()
    for report in unsealed, run.report(by="site"):
        for name in "printf", "fopen", "opendir", "localtime":
            assert {row["via"] for row in rows_at(report, "tail_calls.c", name, "malloc")} == {name}


def test_the_names_that_a_run_stores_are_enough_to_look_through(cprof, wrappers, tmp_path):
    program = shutil.copy(wrappers, tmp_path)
    run = cprof.run([program, ROUNDS, "scan"], "--through", "xmalloc", "--through", "inline_get")
    before = run.report(by="site")
    (tmp_path / "wrappers").unlink()
    for report in before, run.report(by="site"):
        assert calls_at(report, "wrappers.c", "malloc", "first", "inlined") == [25 * ROUNDS, ROUNDS]


def test_a_wrapper_that_hides_the_callers_is_pointed_out(cprof, build):
    program = build.program("sites/wrappers.c", "-g0",
                            libraries=[build.library("sites/libwrappers.c")])
    run = cprof.preload([program, ROUNDS])
    assert run.report(by="site").row("malloc", site="xmalloc")["via"] is None
    whole, cut = (cprof.cli("report", run.profile, "--by", "site", "--sort", "calls", *top).stdout
                  for top in ([], ["--top", "1"]))
    [hint] = [line for line in whole.splitlines() if "--through xmalloc" in line]
    assert hint in cut.splitlines()
    assert "--through" not in cprof.cli("report", run.profile).stdout
    assert "--through xmalloc" in cprof.run([program, 10 * ROUNDS]).stderr


@pytest.mark.not_emulated("there are no CPU samples")
def test_cpu_time_in_libc_has_the_line_that_called_it(cprof, wrappers):
    report = cprof.report(cprof.preload([wrappers, 1, "scan"]).profile, "--cpu", by="site")
    in_libc = [row for row in rows_at(report, "wrappers.c", "scan", None)
               if row["module"].startswith("libc")]
    assert sum(row["self_ns"] for row in in_libc) > report.total("self_ns") / 2
