"""The tool API: the name registry and subscribers."""
import errno

import pytest

from harness import ROOT
from harness.compiler import driver


@pytest.fixture
def tool(cprof, build):
    return build.program("annotate/tool.c", "-O2", "-lm", libraries=[cprof.library])


def test_kinds_and_operations(cprof, tool):
    lines = cprof.preload([tool, "names"], trace="strcmp").stdout.splitlines()
    assert len(lines) == len(set(lines))
    assert {"@file read", "@memory malloc", "@lock pthread_mutex_lock", "@stdio fwrite",
            "scope parse", "net net/hello", "libc.so.6 strcmp"} <= set(lines)
    assert "@file open64" not in lines


@pytest.mark.parametrize("case", ["bad_arguments", "buffers", "churn", "cancellation"])
def test_what_the_tool_checks_itself(cprof, tool, case):
    assert cprof.preload([tool, case]).report()["gaps"] == []


@pytest.mark.parametrize("compiler", [None, " ".join([*driver("a.cc"), "-xc++"])], ids=["c", "c++"])
def test_callbacks_see_their_kinds_and_are_guarded(cprof, build, compiler):
    tool = build.program("annotate/tool.c", "-pedantic", "-Werror", "-xnone", "-lm",
                         libraries=[cprof.library], compiler=compiler)
    run = cprof.preload([tool, "callbacks"])
    assert run.stdout.splitlines() == [
        "enter net/hello 0 0", "enter read 0 0", "exit read 5 0", "enter open 0 0",
        f"exit open 0 {errno.ENOENT}", "exit net/hello 0 0"]
    report = run.report()
    assert report.calls("access") == report.calls("in_tool") == 0


def test_groups_come_and_go_while_their_calls_are_hot(cprof, tool):
    report = cprof.preload([tool, "groups"]).report()
    assert report.calls("pthread_mutex_lock") == report.calls("write") == 500


def test_callbacks_may_use_vector_registers(cprof, tool):
    assert cprof.preload([tool, "vectors"], trace="hypot*").report().calls("hypot") == 10


def test_each_process_delivers_its_own_events_at_its_end(cprof, tool):
    assert cprof.preload([tool, "fork_and_exit"]).stdout == "3 own\n5 own\n"


def test_the_example_tool(cprof, build, tmp_path):
    (tmp_path / "input").write_text("eleven byte")
    tool = build.library(ROOT / "examples/file_tool.c", "-pedantic", "-Werror")
    run = cprof.preload(["/bin/bash", "-c", "read a <input; : <missing; true"], after=[tool],
                        report="none")
    assert "file_tool: open failed: No such file or directory\n" in run.stderr
    reads = run.report().row("read")
    assert run.report(by="file").row("read", file=str(tmp_path / "input"))["bytes"] == 11
    assert f"file_tool: read: {reads['calls']} calls, {reads['bytes']} bytes\n" in run.stderr
