"""Counts agree with those of strace and ltrace."""
import collections
import re

import pytest

pytestmark = pytest.mark.not_emulated("these are the host's programs")

SQL = "create table t(a, b); pragma cache_size = 5;\n" + "".join(
    f"insert into t values({i}, zeroblob(9000)); select sum(length(b || a)) from t;\n"
    for i in range(40))
DEFLATE = """
import zlib
stream = zlib.compressobj()
for i in range(150):
    stream.compress(b"%d" % i * 1000)
print(len(stream.flush()), len(zlib.compress(bytes(100000))))
"""


def test_sqlite_io_agrees_with_strace(cprof, tmp_path):
    cprof.native(["strace", "-y", "-e", "trace=pread64,pwrite64,fdatasync", "-o", "log",
                  "sqlite3", "one.db"], input=SQL)
    calls, moved = collections.Counter(), collections.Counter()
    for line in (tmp_path / "log").read_text().splitlines():
        match = re.fullmatch(r"([a-z]+)(?:64)?\(\d+<(.*?)>.* = (\d+)", line)
        if match and not re.search(r"\.so(\.\d+)*$", match[2]):
            calls[match[1]] += 1
            moved[match[1]] += int(match[3])
    assert set(calls) == {"pread", "pwrite", "fdatasync"}

    report = cprof.preload(["sqlite3", "two.db"], input=SQL).report()
    assert {name: report.calls(name) for name in calls} == calls
    assert {name: report.total("bytes", name) for name in moved} == moved


@pytest.mark.parametrize("function, command", [
    ("sqlite3_step", ["sqlite3", ":memory:", SQL]),
    ("deflate", ["/usr/bin/python3", "-c", DEFLATE]),
], ids=["sqlite3_step", "deflate"])
def test_library_calls_agree_with_ltrace(cprof, tmp_path, function, command):
    cprof.native(["ltrace", "-c", "-e", f"{function}@MAIN", "-o", "log", *command])
    expected = int(re.search(rf"(\d+) {function}$", (tmp_path / "log").read_text(), re.M)[1])
    assert expected > 100
    assert cprof.run(command, "-t", function).report().calls(function) == expected
