"""The library can be preloaded into a program of musl's, where it only forwards."""
import shlex
from pathlib import Path

import pytest

from test_hazards import Case, launch

pytestmark = pytest.mark.not_emulated("there is no musl for it")

# Those that need nothing of glibc's or of the kernel's headers.
PORTABLE = ["calls-before-main", "chroot", "daemon", "errno", "every-key", "fork-with-threads",
            "loader-lock", "longjmp", "own-allocator", "pending-dlerror", "process-title",
            "unload-and-reload", "variadics", "vfork", "ways-to-end", "working-directory"]


@pytest.mark.parametrize("name", PORTABLE)
def test_it_runs_as_it_does_alone(cprof, build, tmp_path, name):
    case = Case(Path(__file__).parent / name / "case.ini")
    steps = {file: shlex.split(words) for file, words in case.ini["build"].items()}
    app = build.folder(case.folder, steps, compiler="musl-gcc") / "app"
    native = launch(cprof.native, app, case, tmp_path / "native")
    assert native.status == 0 and native.stdout, native
    traced = launch(cprof.preload, app, case, tmp_path / "traced", trace="*")
    assert (traced.status, traced.stdout) == (0, native.stdout), traced
    assert traced.stderr.count("running untraced: this program does not use glibc") == 1
