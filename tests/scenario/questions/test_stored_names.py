"""What the end of a run names, and what it need not read."""
import shutil

import pytest

pytestmark = pytest.mark.not_emulated("uses this machine's libraries")


def test_a_stack_keeps_the_user_s_frame_beneath_a_system_library(cprof, build, tmp_path):
    filler = build.library("questions/libfiller.c")
    built = build.program("questions/zipper.c", "-lz", libraries=[filler])
    program = shutil.copy(built, tmp_path / "zipper")
    run = cprof.run([program], "--stacks", "0", "--cpu", "off")
    program.unlink()
    row, = cprof.report(run.profile, "--by", "stack", "--where", "file=*saved.gz")["rows"]
    assert "save" in [frame.split()[0] for frame in row["stack"]]


def test_the_frames_that_start_a_stack_need_no_lines_of_libc(cprof):
    loop = "i=0; while [ $i -lt 200000 ]; do i=$((i + 1)); done"
    rows = cprof.report(cprof.preload(["/bin/sh", "-c", loop]).profile,
                        "--cpu", "--by", "site")["rows"]
    starters = [row for row in rows if row["name"] == "__libc_start_main"]
    assert [(row["site"], row["source"]) for row in starters] == [("__libc_start_main", None)]
