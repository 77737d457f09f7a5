"""--inside: functions are timed however they are reached, and programs behave as they do alone."""
import re
import shutil
import subprocess
from collections import Counter

import pytest

from harness import WORKLOADS, wait_until
from harness.attachment import Attachment
from harness.compiler import target_machine
from harness.tracer import EMULATOR

native_only = pytest.mark.not_emulated("it needs this machine's own compilers or programs")
x86_64_only = pytest.mark.skipif(target_machine() != "x86_64", reason="it is about x86-64")


def inside(cprof, command, patterns, *flags):
    if not EMULATOR:
        return cprof.run(command, "--inside", patterns, *flags)
    # The native command only plans, for a run that the guest begins.
    profile = cprof.tmpdir / "guest.cprof"
    run = cprof.cli("run", "--inside", patterns, "--report", "none", *flags, "--",
                    "env", "-u", "LD_PRELOAD", "-u", "CPROF_JOIN", f"CPROF_OUTPUT={profile}",
                    *EMULATOR, "-E", f"LD_PRELOAD={cprof.library}", *command)
    run.profile = profile
    return run


def like_native(cprof, command, patterns, *flags):
    run = inside(cprof, command, patterns, "--report", "none", *flags)
    alone = cprof.native(command)
    assert (run.stdout, run.stderr) == (alone.stdout, alone.stderr)
    return run


def assert_tallies(run):
    tallies = dict(line.rsplit(" ", 1) for line in run.stdout.splitlines())
    report = run.report()
    assert tallies and all(map(int, tallies.values()))
    assert {name: str(report.calls(name)) for name in tallies} == tallies
    return report


def details(report):
    return {gap["subject"]: gap["detail"] for gap in report["gaps"]}


@pytest.fixture
def optimised(build):
    return build.program("inside/optimised.c", "-O2")


@pytest.mark.parametrize("compiler, flags", [
    (None, "-O2"),
    (None, "-O0"),
    (None, "-O3 -flto -fno-pie -no-pie"),
    (None, "-Os -fpatchable-function-entry=5"),
    pytest.param(None, "-O2 -fcf-protection=full -fno-plt", marks=x86_64_only),
    pytest.param("clang", "-O2", marks=native_only),
])
def test_counts_of_c_are_the_programs_own(cprof, build, compiler, flags):
    program = build.program("inside/optimised.c", *flags.split(), compiler=compiler)
    report = assert_tallies(like_native(cprof, [program], "own_*"))
    assert not report.gaps("unmatched-pattern")


def test_a_chain_of_tail_calls_too_long_to_keep_is_a_gap(cprof, optimised):
    assert "tail calls" in inside(cprof, [optimised], "own_even,own_odd").report().gaps(
        "folded-detail")
    assert not inside(cprof, [optimised], "own_leaf").report().gaps("folded-detail")


@pytest.mark.parametrize("compiler", [None, pytest.param("clang++", marks=native_only)])
@pytest.mark.parametrize("patterns", ["shop::*", "*"])
def test_exceptions_pass_through(cprof, build, compiler, patterns):
    program = build.program("inside/throwing.cc", "-O2", compiler=compiler)
    report = assert_tallies(like_native(cprof, [program], patterns))
    assert not [name for name in report.gaps("untimed-calls") if "shop" in name]


def test_the_unwinder_may_be_linked_in(cprof, build):
    program = build.program("inside/throwing.cc", "-O2", "-static-libgcc", "-static-libstdc++")
    assert_tallies(like_native(cprof, [program], "*"))


@pytest.mark.parametrize("flags", ["-O2", "-O2 -fexceptions"])
def test_handlers_coroutines_cancellation_and_forks(cprof, build, flags):
    assert_tallies(like_native(cprof, [build.program("inside/switching.c", *flags.split())], "*"))


@native_only
def test_rust_with_panics(cprof, tmp_path):
    subprocess.run(["rustc", "-O", WORKLOADS / "inside/panicking.rs"], cwd=tmp_path, check=True)
    assert_tallies(like_native(cprof, [tmp_path / "panicking"], "*"))


@native_only
@x86_64_only
@pytest.mark.parametrize("source, command", [("short.c", ["gcc", "-Os"]),
                                             ("short.rs", ["rustc", "-Copt-level=s"])])
def test_the_advice_for_a_short_function_works(cprof, tmp_path, source, command):
    def listed(*flags):
        subprocess.run([*command, *flags, WORKLOADS / "inside" / source, "-o", "short"],
                       cwd=tmp_path, check=True)
        return cprof.cli("list", "--inside", "--program", tmp_path / "short", "*add_one",
                         "*add_two").stdout

    for_c, for_rust = re.findall(r"with (-[\w=-]+)", listed())[:2]
    after = listed(for_c if source == "short.c" else for_rust)
    assert "add_one\n" in after and "add_two\n" in after


def callgrind_calls(path):
    """The calls of each function, without the numbers of its levels of recursion. Clones count
    together, but a jump to a function's cold blocks is no call."""
    calls, callee = Counter(), None
    for line in path.read_text().splitlines():
        if line.startswith("cfn="):
            callee = None if ".cold" in line else re.split("['.]", line.removeprefix("cfn="))[0]
        elif line.startswith("calls="):
            calls[callee] += int(line.removeprefix("calls=").split()[0])
    return calls


@native_only
def test_counts_are_callgrinds(cprof, optimised, tmp_path):
    cprof.native(["valgrind", "--tool=callgrind", "--compress-strings=no",
                  "--callgrind-out-file=calls", optimised])
    expected = callgrind_calls(tmp_path / "calls")
    rows = inside(cprof, [optimised], "lib:optimised").report().rows(kind="optimised")
    assert len(rows) > 15
    assert {row["name"]: row["calls"] for row in rows} == {
        row["name"]: expected[row["name"]] for row in rows}


def test_they_are_rows_like_any_other(cprof, optimised):
    run = inside(cprof, [optimised], "own_writer, own_leaf", "--inside", "own_pr*,own_tree",
                 "--skip", "own_tree")
    parents = run.report(by="parent")
    assert parents.calls("write", parent="own_writer") == 2
    assert parents.calls("own_leaf", parent="own_pressed") == 500
    assert not parents.rows("own_tree")
    assert run.report(by="site").calls("own_writer", site="main") == 2
    row = run.report().row("own_pressed")
    assert 0 < row["p50_ns"] <= row["max_ns"] <= row["total_ns"]


@pytest.fixture
def starts(build):
    source = WORKLOADS / f"inside/starts_{target_machine()}.S"
    names = re.findall(r"^ *(?:begin|branching|\.globl) (\w+)", source.read_text(), re.MULTILINE)
    return build.program("inside/starts.cc", source, "-rdynamic"), names


def test_awkward_starts_are_moved_or_named(cprof, starts):
    program, names = starts
    names = [name for name in names if name != "where"]
    report = like_native(cprof, [program, *names], "safe_*,unsafe_*").report()
    extra = {"safe_tiny": 10} if "safe_unaligned" in names else {}
    assert {row["name"]: row["calls"] for row in report.rows(kind="starts")} == {
        name: 10 + extra.get(name, 0) for name in names if name.startswith("safe_")}
    reasons = {"entered": "jumps into", "table": "jumps into", "long_loop": "long loop",
               "short": "shorter than a jump", "bare": "no unwind rules", "literal": "be moved",
               "cold_table": "jumps into", "label": "jumps into", "pointer": "jumps into",
               "trap": "be moved", "switch": "long loop"}
    for name in names:
        if name.startswith("unsafe_"):
            assert reasons[name.removeprefix("unsafe_")] in details(report)[f"{name} in starts"]


@x86_64_only
def test_the_stack_can_be_walked_from_every_instruction(cprof, starts):
    program, names = starts
    safe = [name for name in names if name.startswith("safe_")]
    run = like_native(cprof, [program, "--step", *safe], "safe_*", "--cpu", "off")
    assert run.stdout.endswith("stepped=1 lost=0\n")
    assert run.report().calls("safe_call") == 10


def test_a_handler_can_throw_from_a_moved_instruction(cprof, build):
    program = build.program("inside/faulting.cc", "-O2", "-fnon-call-exceptions")
    run = like_native(cprof, [program], "load")
    assert run.stdout.count("caught") == 2 and run.report().calls("load") == 4


@pytest.mark.parametrize("flags", ["-O2", "-O2 -fno-optimize-sibling-calls"])
def test_a_split_function_counts_each_call_once(cprof, build, flags):
    program = build.program("inside/split.c", *flags.split())
    assert b"guarded.part" in program.read_bytes()
    assert like_native(cprof, [program], "guarded").report().calls("guarded") == 9


def test_inlined_calls_are_named(cprof, build):
    lines = (WORKLOADS / "inside/split.c").read_text().splitlines()
    line = next(n for n, text in enumerate(lines, 1) if "the inlined call" in text)
    report = inside(cprof, [build.program("inside/split.c", "-O2")], "small").report()
    assert f"inlined into main (split.c:{line})" in details(report)["small in split"]
    assert not report.gaps("unmatched-pattern")


@pytest.mark.parametrize("flags", [[], ["-t", "plugin_*"]])
def test_a_module_that_is_loaded_again_and_again(cprof, build, flags):
    command = [build.program("inside/host.c"), build.library("inside/libplugin.c", "-O2"), "3"]
    report = like_native(cprof, command, "plugin_step,plugin_run", *flags).report()
    assert (report.calls("plugin_run"), report.calls("plugin_step")) == (3, 33)
    assert not report.gaps("unmatched-pattern")


@native_only
def test_programs_that_the_command_executes(cprof, optimised):
    run = inside(cprof, ["sh", "-c", f"{optimised} & {optimised}; wait"], "own_writer")
    assert run.report().calls("own_writer") == 4
    assert not run.report().gaps("unmatched-pattern")
    assert not list(cprof.tmpdir.glob("cprof-plans-*"))


@native_only
def test_a_separate_debug_file_has_the_names(cprof, optimised, tmp_path):
    shutil.copy(optimised, tmp_path / "app")
    for step in ["--only-keep-debug", "app", "app.debug"], ["-S", "--add-gnu-debuglink=app.debug",
                                                            "app"]:
        subprocess.run(["objcopy", *step], cwd=tmp_path, check=True)
    assert_tallies(inside(cprof, ["./app"], "own_*"))
    (tmp_path / "app.debug").unlink()
    assert "app is stripped" in details(inside(cprof, ["./app"], "own_*").report())["own_*"]


@native_only
def test_what_cannot_be_chosen_is_explained(cprof, optimised):
    gaps = details(inside(cprof, [optimised], "own_laef,qsort,_start").report())
    assert "nearest: own_leaf" in gaps["own_laef"]
    assert "-t times" in gaps["qsort in libc.so.6"]
    assert "start-up code" in gaps["_start in optimised"]


def test_tracing_a_function_that_only_its_own_module_calls_gives_the_command(cprof, optimised):
    gaps = details(cprof.preload([optimised], trace="own_cloned,own_w*,own_laef").report())
    assert gaps["own_cloned"].startswith("defined in optimised")
    assert gaps["own_cloned"].endswith("cprof run --inside own_cloned")
    assert gaps["own_w*"].endswith("cprof run --inside 'own_w*'")
    assert "nearest: own_leaf" in gaps["own_laef"]


def test_a_bare_preload_has_no_planner(cprof, optimised):
    report = cprof.preload([optimised], inside="own_leaf").report()
    assert "cprof run" in details(report)["CPROF_INSIDE"] and not report.rows("own_leaf")


@native_only
def test_a_killed_command_leaves_no_plans(cprof):
    run = cprof.run(["sleep", "30"], "--inside", "main", wait=False)
    wait_until(lambda: list(cprof.tmpdir.glob("cprof-plans-*/*-*")), "a plan")
    run.kill()
    wait_until(lambda: not list(cprof.tmpdir.glob("cprof-plans-*")), "the folder to go")


@native_only
@pytest.mark.parametrize("change, reason", [
    ('chmod o+w "$CPROF_PLANS"/*-*', "another user"),
    ('truncate -s -1 "$CPROF_PLANS"/*-*', "damaged"),
    ("CPROF_PLANS=/nonexistent", "has ended"),
])
def test_a_plan_that_cannot_be_trusted_is_not_applied(cprof, optimised, change, reason):
    report = inside(cprof, ["sh", "-c", f"{optimised}; {change}; {optimised}"],
                    "own_writer").report()
    assert report.calls("own_writer") == 2
    assert reason in details(report)["functions in optimised"]


@native_only
def test_list_shows_what_could_be_chosen(cprof, starts):
    program, names = starts
    lines = cprof.cli("list", "--inside", "--program", program).stdout.splitlines()
    listed = {line.split()[1]: "left alone" in line for line in lines}
    assert {name: listed[name] for name in names if "safe_" in name} == {
        name: name.startswith("unsafe_") for name in names if "safe_" in name}
    missing = cprof.cli("list", "--inside", "--program", program, "safe_tiyn", check=False)
    assert missing.status == 1 and "nearest: safe_tiny" in missing.stderr


@pytest.mark.not_emulated("it has no ptrace")
@pytest.mark.parametrize("threads", [[], ["threads"]])
def test_attaching_times_what_is_safe_and_puts_the_code_back(cprof, build, threads):
    service = cprof.native([build.program("inside/waiting.c", "-O0"), *threads], wait=False)

    def code_after(calls):
        service.write_line(str(calls))
        return service.read_line()

    untouched = code_after(1)
    for calls in 5, 8:
        attachment = Attachment(cprof, service.pid, "--inside", "own_step")
        code_after(calls)
        report = attachment.leave().report()
        if threads and target_machine() == "x86_64":
            assert "a thread could be amid" in details(report)["own_step in waiting"]
            assert not report.rows("own_step")
        else:
            assert report.calls("own_step") == calls
        assert code_after(2) == untouched
    assert service.finish().status == 0
