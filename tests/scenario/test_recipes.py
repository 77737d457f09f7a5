"""The commands of docs/recipes.md, run as they are written."""
import os
import re

import pytest
from harness import ROOT
from harness.servers import LOCAL_MPI

pytestmark = pytest.mark.not_emulated("the recipes use cprof run")

RECIPES = dict(re.findall(r"^## ([^\n]+)\n.*?^```sh\n(.*?)^```",
                          (ROOT / "docs/recipes.md").read_text(), re.MULTILINE | re.DOTALL))


@pytest.fixture
def follow(cprof, build):
    """Runs a recipe, and returns each command's output. Its sleeps wait for `until` instead."""
    def run(title, app=None, until="true", status=0, env=None):
        if isinstance(app, str):
            app = build.program("recipe_app.c", "-O0", f"-DRECIPE={app}")
        if app:
            (cprof.folder / "app").symlink_to(app)
        script = f"sleep() {{ until {until}; do command sleep 0.05; done >/dev/null 2>&1; }}\n"
        script += "printf '\\0'\n".join(RECIPES[title].splitlines(keepends=True))
        path = f"{cprof.path.parent}:{os.environ['PATH']}"
        shell = cprof.native(["bash", "-ec", script], env={"PATH": path} | (env or {}), check=False)
        assert shell.status == status, shell
        return shell.stdout.split("\0")
    return run


def has_line(text, *words):
    return any(set(words) <= set(re.split(r"[\s/:]+", line)) for line in text.splitlines())


def test_there_is_a_test_for_each_recipe():
    assert {"test_" + re.sub(r"\W+", "_", title.lower()) for title in RECIPES} <= set(globals())


def test_slow_io(follow):
    _, files, errors, syncs = follow("Slow IO", "save_journal")
    assert has_line(files, "write", "20", "journal"), files
    assert has_line(errors, "open", "20", "ENOENT", "missing.conf"), errors
    assert has_line(syncs, "fdatasync", "save_journal", "recipe_app.c"), syncs


def test_busy_on_the_cpu(follow, build):
    _, functions, lines = follow("Busy on the CPU", build.program("questions/sorter.cc", "-O0"))
    assert "std::" in functions, functions
    assert has_line(lines.splitlines()[1], "tally", "sorter.cc"), lines


def test_lock_contention(follow):
    _, locks, holders = follow("Lock contention", "contend")
    assert has_line(locks, "pthread_mutex_lock", "40", "accounts"), locks
    assert has_line(holders, "accounts", "post"), holders


def test_a_hang(follow):
    report = follow("A hang", "deadlock", until="cprof report hang.cprof | grep -i deadlock")[2]
    assert all(word in report.lower() for word in ("deadlock", "accounts", "ledger")), report


def test_a_library_s_cost(follow):
    listed, _, libraries, tree = follow("A library's cost")
    assert "sqlite3_step" in listed and "libsqlite3" in libraries
    assert re.search(r"sqlite3_step.*fdatasync", tree, re.DOTALL), tree


def test_an_mpi_job(follow, build, cprof):
    program = build.program("mpi_barriers.c", compiler="mpicc")
    _, merged, barriers = follow("An MPI job", program, env=LOCAL_MPI)
    assert "4 ranks" in merged and barriers.count("MPI_Barrier") == 4
    report = cprof.report("prof", by="rank")
    assert [report.calls("MPI_Barrier", rank=rank) for rank in range(4)] == [5] * 4
    assert [report.calls("MPI_Comm_size", rank=rank) for rank in range(4)] == [1, 2, 3, 4]


def test_a_ci_gate(follow, build, cprof):
    (cprof.folder / "app-base").symlink_to(build.program("recipe_app.c", "-DROUNDS=10"))
    busier = build.program("recipe_app.c", "-DROUNDS=200")
    assert "write" in follow("A CI gate", busier, status=1)[2]


def test_only_the_steady_state(follow):
    output = follow("Only the steady state", "serve",
                    until="rm ready && command sleep 0.05 && [ -e ready ]")
    assert "creat" in output[5]
