"""An engineer's questions about real programs, answered from a default profile."""
import collections
from pathlib import Path

import pytest

from harness.servers import Nginx, Redis

pytestmark = pytest.mark.not_emulated("these are the host's programs")


@pytest.mark.parametrize("way", ["preload", "run"])
def test_first_screen_names_the_file_that_redis_waits_on(cprof, tmp_path, way):
    server = Redis(getattr(cprof, way), tmp_path, "--appendonly", "yes", "--appendfsync", "always")
    server.benchmark("-t", "set", "-n", 2000, "-c", 1)
    run = server.stop()
    log = next(tmp_path.glob("appendonlydir/*.incr.aof"))

    first_screen = run.stderr.splitlines()[:24]
    assert any("fdatasync" in line and log.name in line for line in first_screen), run.stderr
    report = run.report(by="file")
    assert report.calls("fdatasync", file=str(log)) >= 2000
    assert report.total("bytes", "write", file=str(log)) == log.stat().st_size


def test_failed_opens_of_each_nginx_worker(cprof, public_path):
    server = Nginx(cprof.run, public_path, workers=2)
    for name, mode in ("open", 0o644), ("secret", 0):
        (server.root / name).write_text(name)
        (server.root / name).chmod(mode)
    requests = {"open": (200, 9), "secret": (403, 17), "absent": (404, 23), "gone": (404, 11)}
    for name, (status, count) in requests.items():
        assert [server.get(f"/{name}")[0] for _ in range(count)] == [status] * count

    opens = [row for row in server.process.report(by="process,error,file").rows("open")
             if (row["file"] or "").startswith(f"{server.root}/")]
    workers = {row["pid"] for row in opens}
    assert len(workers) == 2
    assert not any("\nUid:\t0\t" in Path(f"/proc/{pid}/status").read_text() for pid in workers)
    # nginx logs each failed open with its worker's pid, which is the independent record.
    log = (public_path / "error.log").read_text().splitlines()
    logged = collections.Counter(
        (int(line.split()[3].split("#")[0]), "ENOENT" if "(2: " in line else "EACCES",
         line.split('"')[1]) for line in log if "open()" in line)
    assert sum(logged.values()) == 17 + 23 + 11
    assert {(row["pid"], row["errno"], row["file"]): row["calls"]
            for row in opens if row["errno"]} == logged
    assert sum(row["calls"] for row in opens if not row["errno"]) == 9


def test_database_io_lies_under_the_api_call_that_made_it(cprof, tmp_path):
    database = tmp_path / "shop.db"
    cprof.native(["sqlite3", database, "create table t(a); insert into t values(zeroblob(90000))"])
    before = database.stat().st_size
    run = cprof.run(["sqlite3", "shop.db", "insert into t select a || 'x' from t"],
                    "-t", "sqlite3_*")

    report = run.report(by="parent,file")
    reads, writes = (report.rows(name, file=str(database)) for name in ("pread", "pwrite"))
    assert {row["parent"] for row in writes} == {"sqlite3_step"}
    assert writes[0]["bytes"] >= database.stat().st_size - before > 0
    assert all(row["parent"].startswith("sqlite3_") for row in reads)
    assert report.row("pread", file=str(database), parent="sqlite3_step")["bytes"] > 80000
