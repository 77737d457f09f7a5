"""The table of questions in docs/recipes.md, asked as it is written, of real programs."""
import collections
import os
import re
import shlex
import signal

import pytest
from harness import ROOT
from harness.process import wait_until
from harness.servers import LOCAL_MPI, Nginx, Redis

pytestmark = pytest.mark.not_emulated("these are the host's programs")

RECIPES = re.findall(r"^\| (.+\?) \| (?:`(.+)` )?\| `cprof report(.*)` \|$",
                     (ROOT / "docs/recipes.md").read_text(), re.MULTILINE)

HASHING = """
import hashlib, threading, time
def work():
    while time.thread_time() < 0.1:
        pass
    hashlib.sha256(bytes(1 << 20)).digest()
threads = [threading.Thread(target=work) for _ in range(2)]
for thread in threads: thread.start()
for thread in threads: thread.join()
"""


class Recipe:
    def __init__(self, cprof, word):
        (flags, question), = [recipe[1:] for recipe in RECIPES if word in recipe[0]]
        self.cprof, self.flags, self.question = cprof, shlex.split(flags), shlex.split(question)

    def run(self, command, **options):
        return self.cprof.run(command, *self.flags, output=None, **options)

    def table(self):
        return self.cprof.cli("report", *self.question).stdout

    def answer(self):
        return self.cprof.report(*self.question)


@pytest.fixture
def recipe(cprof, request):
    """The one whose question has the last word of the test's name."""
    return Recipe(cprof, request.node.name.rpartition("_")[2])


def test_there_is_a_test_for_each_question():
    words = [name.rpartition("_")[2] for name in globals() if name.startswith("test_asks_")]
    assert len(RECIPES) == 7 and all(any(word in recipe[0] for word in words) for recipe in RECIPES)


def test_asks_of_redis(recipe, tmp_path):
    server = Redis(recipe.run, tmp_path, "--appendonly", "yes", "--appendfsync", "always")
    server.benchmark("-t", "set", "-n", 200, "-c", 1)
    server.stop()
    log = next(tmp_path.glob("appendonlydir/*.incr.aof"))
    rows = recipe.answer()["rows"]
    row, = [row for row in rows if row["file"] == str(log)]
    assert row["bytes"] == log.stat().st_size and row["calls"] >= 400 and row["p99_ns"]
    assert [row["p99_ns"] for row in rows] == sorted((row["p99_ns"] for row in rows), reverse=True)


def test_asks_of_nginx(recipe, public_path):
    server = Nginx(recipe.run, public_path, workers=2)
    for path in ["/absent"] * 9 + ["/gone"] * 5:
        assert server.get(path)[0] == 404
    server.stop()
    log = (public_path / "error.log").read_text().splitlines()
    logged = collections.Counter((int(line.split()[3].split("#")[0]), "ENOENT", line.split('"')[1])
                                 for line in log if "open()" in line)
    assert sum(logged.values()) == 14
    assert {(row["pid"], row["errno"], row["file"]): row["errors"] for row in recipe.answer().rows()
            if row["file"].startswith(str(server.root))} == logged


def test_asks_of_sqlite3(recipe, cprof):
    recipe.run(["sqlite3", "shop.db", "create table t(a); insert into t values(zeroblob(90000))"])
    database = cprof.folder / "shop.db"
    row, = recipe.answer().rows(parent="sqlite3_step", file=str(database))
    assert row["bytes"] >= database.stat().st_size > 90000


def test_asks_of_Python(recipe):
    recipe.run(["/usr/bin/python3", "-c", HASHING])
    rows = recipe.answer().rows()
    assert sum(row["total_ns"] for row in rows if row["library"].startswith("libcrypto")) > 0
    # Each thread computes for 100 ms, and only one can at a time.
    assert sum(row["total_ns"] for row in rows if row["lock"] == "GIL") >= 50e6


def test_asks_of_a_build(recipe, cprof):
    (cprof.folder / "Makefile").write_text("all: a.o b.o c.o\n")
    for name in "abc":
        (cprof.folder / f"{name}.c").write_text(f"char {name}[50000] = {{1}};\n")
    before = os.times()
    recipe.run(["make", "-j3", "CC=gcc", "CCACHE_DISABLE=1"])
    after = os.times()
    rows = recipe.answer().rows()
    by_program = {row["program"].rpartition("-")[2]: row for row in rows}
    assert {"make", "gcc", "cc1", "as"} <= set(by_program)
    assert by_program["as"]["bytes"] >= 3 * 50000 and by_program["cc1"]["cpu_ns"] > 0
    used_s = sum(after[2:4]) - sum(before[2:4])
    assert sum(row["cpu_ns"] for row in rows) <= (used_s + 0.02) * 1e9
    assert [row["cpu_ns"] for row in rows] == sorted((row["cpu_ns"] for row in rows), reverse=True)


def test_asks_of_a_deadlock(recipe, cprof, build):
    run = recipe.run([build.program("recipe_app.c", "-O0", "-DRECIPE=deadlock")], wait=False)
    wait_until(lambda: "deadlock" in cprof.cli("report", check=False).stdout.lower(), "a deadlock")
    os.kill(cprof.report()["run"]["pid"], signal.SIGKILL)
    run.finish()
    screen = " ".join(recipe.table().split())
    for lock in "accounts", "ledger":
        assert re.search(rf"on {lock} from cross [^:]*took it in cross", screen), screen


def test_asks_of_MPI(recipe, cprof, build):
    program = build.program("questions/late_rank.c", compiler="mpicc")
    cprof.native(["mpirun", "-n", 3, cprof.path, "run", *recipe.flags, program], env=LOCAL_MPI)
    assert [row["rank"] for row in recipe.answer().rows()][2:] == [2]
