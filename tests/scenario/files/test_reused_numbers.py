"""Only a descriptor that was replaced around the wrappers is said to have been."""
import subprocess
from pathlib import Path

import pytest

from harness.compiler import ROOT, target_machine

GAP = "descriptors replaced unseen"
WRITES, MOST_UNCHECKED = 3000, 1021
NEEDS_SHELL = pytest.mark.not_emulated("the machine's shell cannot load a cross-built library")


@pytest.fixture
def app(build):
    return build.program("recorder/reused_numbers.c", f"-I{ROOT}/preload/arch/{target_machine()}")


def assert_no_doubt(cprof, app, case):
    run = cprof.preload([app, case], verbose=1)
    assert GAP not in run.report().gaps("untraced-calls")
    assert "every call on one is checked" not in run.stderr


@NEEDS_SHELL
@pytest.mark.parametrize("case", ["rotated", "deleted", "relinked"])
def test_a_path_that_has_come_to_lead_elsewhere(cprof, app, tmp_path, case):
    birth = subprocess.check_output(["stat", "--format=%W", tmp_path]).strip()
    is_filtered = "Seccomp:\t2" in Path("/proc/self/status").read_text()
    if case != "relinked" and (birth in (b"0", b"?") or is_filtered):
        pytest.skip("needs files' birth times, which are not asked for under a seccomp filter")
    assert_no_doubt(cprof, app, case)


@pytest.mark.parametrize("case", ["reopened", "contested", "forked"])
def test_a_number_that_another_thread_changes(cprof, app, case):
    assert_no_doubt(cprof, app, case)


def swap(cprof, app, case, other):
    """How many of the writes to the other file have its name, and whether there is a gap."""
    (cprof.folder / "old").touch()
    report = cprof.preload([app, case], env={"OTHER": other}).report(by="file")
    return (report.calls("write", file=str(cprof.folder / other)),
            GAP in report.gaps("untraced-calls"))


@pytest.mark.parametrize("case, other", [
    ("swap", "new"), ("swap", "old"), ("swap", "/dev/null"), ("swap_in_proc", "old"),
    ("swap_bound", "old"), pytest.param("swap_rotated", "new", marks=NEEDS_SHELL),
    pytest.param("swap_rotated", "/dev/null", marks=NEEDS_SHELL)])
def test_a_swap_before_the_first_check_is_still_admitted(cprof, app, case, other):
    named, has_gap = swap(cprof, app, case, other)
    assert named == WRITES or has_gap


@NEEDS_SHELL
def test_a_swap_that_passes_for_a_rotation_loses_the_old_name(cprof, app):
    named, _ = swap(cprof, app, "swap_rotated", "old")
    assert named >= WRITES - MOST_UNCHECKED
