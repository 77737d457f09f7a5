"""Modules are found for their symbols, and shown by the names that their users know."""
import shutil

import pytest


@pytest.mark.parametrize("argument, flags", [
    ("./libwork.so", []),
    pytest.param("libwork.so", [], marks=pytest.mark.not_emulated(
        "the emulator sets the guest's LD_LIBRARY_PATH")),
    pytest.param("./libwork.so", ["-nostartfiles"], marks=pytest.mark.not_emulated(
        "/proc/self/map_files describes the emulator"))])
def test_a_library_at_a_relative_path(cprof, build, tmp_path, argument, flags):
    shutil.copy(build.library("hook/libwork.c", *flags), tmp_path)
    run = cprof.preload([build.program("hook/moves_away.c"), argument], cwd=tmp_path,
                        env={"LD_LIBRARY_PATH": ":"})
    report = run.report(by="site")
    assert report.row("usleep")["site"] == "work_sleep"
    assert report["gaps"] == []


@pytest.mark.not_emulated("the emulator starts the program, not the kernel")
def test_a_program_is_named_after_the_link_that_started_it(cprof, build, tmp_path):
    work = build.library("hook/libwork.c")
    for flags, site in ([], "main"), (["-s"], "server+0x"):
        (tmp_path / "server").symlink_to(build.program("hook/moves_away.c", *flags))
        run = cprof.preload(["./server", work])
        (tmp_path / "server").unlink()
        report = run.report(by="site")
        assert report.row("chdir")["site"].startswith(site)
        assert report["gaps"] == []
