"""Debian's own programs behave under the tracer as they do alone."""
import random
import subprocess

import pytest

from harness.servers import Nginx, Redis

BASH = """
trap 'echo trapped' USR1; kill -USR1 $$
for i in 1 2 3; do echo "$i $(echo sub | tr a-z A-Z)"; done | sort -r
exec 7>kept; echo seven >&7; exec 7>&-; cat <(cat kept) absent
(sleep 0.01; exit 4) & wait $!; echo "job $?"
ls /proc/self/fd; exit 3
"""
GIT = """
export HOME=$PWD GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'
git config --global user.name test; git config --global user.email test@example.org
git init -q -b main one && cd one
for i in 1 2 3; do seq "${i}00" >"file$i"; git add .; git commit -qm "Add $i"; done
git gc -q && git clone -q "file://$PWD" ../two && cd ../two
git fsck && git log --stat && git grep -c 9 && git diff --quiet HEAD~1
"""
MAKEFILE = """
run: app; ./app
app: one.o two.o; @gcc -o $@ $^
one.c:; @echo 'int two(void); int main(void) { return two(); }' >$@
two.c:; @echo 'int two(void) { __builtin_puts("built"); return 2; }' >$@
%.o: %.c; @gcc -O2 -c $<
"""
CXX = """
#include <cstdio>
#include <vector>
int main() { try { std::vector<int>().at(1); } catch (...) { std::puts("caught"); } }
"""
PYTHON = """
import concurrent.futures, ctypes, hashlib, json, multiprocessing, sqlite3, subprocess, zlib
def digest(n):
    return hashlib.sha256(zlib.compress(b"x" * n)).hexdigest()
print(json.dumps(list(concurrent.futures.ThreadPoolExecutor(3).map(digest, range(20)))))
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(digest, range(5)))
print(subprocess.check_output(["echo", "child"]), ctypes.CDLL(None).abs(-4))
print(sqlite3.connect("db").execute("select 6 * 7").fetchall())
open("absent")
"""
PERL = """
use POSIX; use List::Util 'sum';
eval { die "caught\\n" }; print $@, floor(2.5), " ", sum(1 .. 100), " ", `echo child`;
local $SIG{ALRM} = sub { die "alarm\\n" }; eval { kill ALRM => $$; sleep 5 }; print $@;
if (!fork) { exit 5 } wait; print $? >> 8, "\\n"; exit 2;
"""
NODE = """
const fs = require('fs'), zlib = require('zlib'), {Worker} = require('worker_threads');
fs.writeFileSync('packed', zlib.gzipSync('text'.repeat(1000)));
console.log(require('child_process').execSync('echo child').toString());
fs.promises.readFile('packed').then(data => {
  console.log(zlib.gunzipSync(data).length);
  new Worker('console.log(6 * 7)', {eval: true}).on('exit', () => process.exitCode = 2);
});
"""
JAVA = """
public class Main {
    public static void main(String[] arguments) throws Exception {
        Thread thread = new Thread(() -> System.out.println(Math.sqrt(2)));
        thread.start();
        thread.join();
        try { arguments = null; System.out.println(arguments.length); }
        catch (NullPointerException error) { System.out.println("caught"); }
        System.gc();
        System.out.println(new ProcessBuilder("false").start().waitFor());
        System.exit(2);
    }
}
"""
SQL = """
create table t(a, b);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 5000)
    insert into t select i, printf('%0200d', i * 7919 % 5000) from n;
create index by_b on t(b);
update t set a = -a where a % 7 = 0;
select count(*), sum(a) from t;
select absent from t;
"""
NOISE = random.Random(1).randbytes(300_000).hex()

# Each is its command, its input files, and the status that it ends with.
PROGRAMS = {
    "bash": (["bash", "script"], {"script": BASH}, 3),
    "git": (["sh", "script"], {"script": GIT}, 1),
    "make": (["make", "-j2"], {"Makefile": MAKEFILE}, 2),
    "g++": (["sh", "-c", "g++ -O1 main.cc && ./a.out"], {"main.cc": CXX}, 0),
    "python3": (["/usr/bin/python3", "-c", PYTHON], {}, 1),
    "perl": (["perl", "script"], {"script": PERL}, 2),
    "node": (["node", "script.js"], {"script.js": NODE}, 2),
    "java": (["java", "Main.java"], {"Main.java": JAVA}, 2),
    "xz": (["xz", "-T2", "--block-size=100k", "-1", "-c", "noise"], {"noise": NOISE}, 0),
    "sqlite3": (["sqlite3", "db", ".read script"], {"script": SQL}, 1),
}
pytestmark = pytest.mark.not_emulated("these are the host's programs")
either_set = pytest.mark.parametrize("trace", [None, "*"], ids=["default", "everything"])


def assert_recorded(report, trace):
    """The run was really traced, and under '*' so were functions outside the catalog."""
    assert report.calls("malloc") or report.calls("mmap")
    assert bool(report.calls("strlen") + report.calls("lzma_code")) == bool(trace)


@either_set
@pytest.mark.parametrize("name", PROGRAMS)
def test_same_output_and_status(cprof, tmp_path, name, trace):
    command, files, status = PROGRAMS[name]

    def run(launch, **settings):
        folder = tmp_path / launch.__name__
        folder.mkdir()
        for file, text in files.items():
            (folder / file).write_text(text)
        return launch(command, cwd=folder, stdin=subprocess.DEVNULL, check=False, **settings)

    native, traced = run(cprof.native), run(cprof.preload, trace=trace, report="none")
    assert native.status == status and native.stdout, native
    assert (traced.status, traced.stdout, traced.stderr) == (status, native.stdout, native.stderr)
    assert_recorded(traced.report(), trace)


@either_set
def test_redis_gives_the_same_answers(cprof, tmp_path, trace):
    script = "\n".join([
        "set greeting hello", "append greeting !", "rpush list a b c", "lrange list 0 -1",
        "incr greeting", "eval 'return redis.call(\"get\", KEYS[1])' 1 greeting",
        "eval 'return tostring(pcall(error))' 0", "bgsave", "debug sleep 0.01", "dbsize"])

    def session(launch, **settings):
        folder = tmp_path / launch.__name__
        folder.mkdir()
        server = Redis(launch, folder, "--enable-debug-command", "local", **settings)
        server.benchmark("-t", "incr", "-n", 2000)
        answers = server.cli(input=script) + server.cli("get", "counter:__rand_int__")
        return answers, server.stop()

    expected, native = session(cprof.native)
    answers, traced = session(cprof.preload, trace=trace)
    assert "hello!" in expected and "2000" in expected
    assert (answers, traced.status) == (expected, native.status)
    assert_recorded(traced.report(), trace)
    assert str(traced.profile) in traced.stderr


@either_set
def test_nginx_and_its_workers_give_the_same_answers(cprof, public_path, trace):
    def session(launch, **settings):
        server = Nginx(launch, public_path, **settings)
        (server.root / "page").write_text(NOISE)
        return [server.get(path) for path in ["/page", "/absent", "/"] * 10], server.stop()

    expected, native = session(cprof.native)
    answers, traced = session(cprof.preload, trace=trace)
    assert expected[0] == (200, NOISE.encode())
    assert (answers, traced.status) == (expected, native.status)
    report = traced.report(by="process")
    assert len({row["pid"] for row in report.rows()}) == 3
    assert_recorded(report, trace)
