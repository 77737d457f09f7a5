"""Modules are found for their symbols, and shown by the names that their users know."""
import shutil

import pytest


@pytest.mark.parametrize("argument, flags", [
    ("./libwork.so", []), ("libwork.so", []),
    pytest.param("./libwork.so", ["-nostartfiles"], marks=pytest.mark.not_emulated(
        "/proc/self/map_files describes the emulator"))])
def test_a_library_at_a_relative_path(cprof, build, tmp_path, argument, flags):
    shutil.copy(build.library("hook/libwork.c", *flags), tmp_path)
    run = cprof.preload([build.program("hook/moves_away.c"), argument], cwd=tmp_path,
                        env={"LD_LIBRARY_PATH": ":"})
    report = run.report(by="site")
    assert report.row("usleep")["site"] == "work_sleep"
    assert report["gaps"] == []
