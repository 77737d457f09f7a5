"""Only a descriptor that was replaced around the wrappers is said to have been."""
import subprocess
from pathlib import Path

import pytest

from harness.compiler import ROOT, target_machine

GAP = "descriptors replaced unseen"


@pytest.fixture
def app(build):
    return build.program("recorder/reused_numbers.c", f"-I{ROOT}/preload/arch/{target_machine()}")


def assert_no_doubt(cprof, app, case):
    run = cprof.preload([app, case], verbose=1)
    assert GAP not in run.report().gaps("untraced-calls")
    assert "every call on one is checked" not in run.stderr


@pytest.mark.not_emulated("the machine's shell cannot load a cross-built library")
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


@pytest.mark.parametrize("other", ["new", "old", "/dev/null"])
def test_a_swap_before_the_first_check_is_still_admitted(cprof, app, tmp_path, other):
    (tmp_path / "old").touch()
    report = cprof.preload([app, "swap"], env={"OTHER": other}).report(by="file")
    assert not report.calls("write", file=f"{tmp_path}/first") or GAP in report.gaps(
        "untraced-calls")
