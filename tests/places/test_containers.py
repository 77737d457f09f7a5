"""Servers under load in a container on overlayfs, with cprof as its first process, are read every
second. Each load makes the server touch one file a known number of times."""
import glob
import http.client
import json
import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import Report, wait_until
from harness.places import (AS_NOBODY, ISOLATED, NOBODY, public_cprof, require_namespaces,
                            root_overlay)
from harness.servers import NGINX_CONFIG

pytestmark = [pytest.mark.slow, pytest.mark.needs_root,
              pytest.mark.not_emulated("the servers are the host's programs")]

PROFILE = "/tmp/server.cprof"
REPORTS = 5
BATCH = 200


class Container:
    """Runs everything as nobody. `shared` is the same folder inside and outside."""

    def __init__(self, cprof, root, shared):
        self.cprof, self.root, self.shared = cprof, root, shared
        self.command = public_cprof(cprof, shared)
        self.process = None

    def run(self, *command, **options):
        return self.cprof.native(
            [*self.root.enter, *ISOLATED, f"--root={self.root.path}", "--mount-proc", *AS_NOBODY,
             *command], env={"TMPDIR": None, "HOME": "/tmp"}, **options)

    def serve(self, *command):
        with open(self.shared / "output", "w") as output:
            self.process = self.run(self.command, "run", "-o", PROFILE, "--", *command, wait=False,
                                    stdout=output, stderr=output)

    def is_up(self):
        assert self.process.popen.poll() is None, (self.shared / "output").read_text()
        return True

    def await_socket(self, path):
        def accepts():
            with socket.socket(socket.AF_UNIX) as client:
                return self.is_up() and client.connect_ex(str(path)) == 0
        wait_until(accepts, path)

    def report(self, inside):
        """From another container on the same files, or from the machine."""
        if inside:
            return Report(json.loads(self.run(self.command, "report", "--format", "json", "--by",
                                              "file", PROFILE).stdout))
        return self.cprof.report(self.root.outside(f"{self.root.path}{PROFILE}"), by="file")

    def read_each_second(self):
        for number in range(REPORTS):
            time.sleep(1)
            assert self.report(inside=number % 2)["rows"] and self.is_up()

    def under_load(self, batch):
        """Repeats a batch of requests while the reports go on, then stops the server as a container
        engine does. Returns the number of requests, and the last report."""
        requests = 0
        with ThreadPoolExecutor(1) as pool:
            reader = pool.submit(self.read_each_second)
            while not reader.done():
                batch()
                requests += BATCH
            reader.result()
        pid = self.process.pid
        os.kill(int(Path(f"/proc/{pid}/task/{pid}/children").read_text()), signal.SIGTERM)
        assert self.process.finish().status == 0, (self.shared / "output").read_text()
        return requests, self.report(inside=True)


@pytest.fixture
def container(cprof, tmp_path, public_path):
    require_namespaces()
    os.chown(public_path, NOBODY, NOBODY)
    with root_overlay(tmp_path / "root", public_path) as root:
        yield Container(cprof, root, public_path)


def test_redis(container, cprof):
    address = container.shared / "redis.sock"
    container.serve("redis-server", "--port", "0", "--unixsocket", address, "--dir", "/tmp",
                    "--save", "1 1")
    container.await_socket(address)

    def batch():
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(address))
            for number in range(BATCH):
                client.sendall(b"SET key%d value\r\n" % number)
                assert client.recv(5, socket.MSG_WAITALL) == b"+OK\r\n"

    requests, report = container.under_load(batch)
    replies = report.row("write", file=f"unix:{address}")
    assert (replies["calls"], replies["bytes"]) == (requests, 5 * requests)
    assert report.calls("fork") == (container.shared / "output").read_text().count(
        "Background saving started") > 0


def test_nginx(container):
    folder, address = container.shared, container.shared / "nginx.sock"
    (folder / "html").mkdir()
    (folder / "html/page").write_text("hello")
    config = NGINX_CONFIG.format(workers=2, folder=folder, port=0)
    (folder / "nginx.conf").write_text(config.replace("127.0.0.1:0 reuseport", f"unix:{address}"))
    container.serve("/usr/sbin/nginx", "-e", "stderr", "-c", folder / "nginx.conf")
    container.await_socket(address)

    def batch():
        connection = http.client.HTTPConnection("localhost")
        connection.auto_open = False
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.connect(str(address))
        for _ in range(BATCH):
            connection.request("GET", "/page")
            assert connection.getresponse().read() == b"hello"
        connection.close()

    requests, report = container.under_load(batch)
    assert report.calls("open", file=f"{folder}/html/page") == requests
    assert report.total("bytes", "pread", file=f"{folder}/html/page") == 5 * requests
    assert "exited on signal" not in (folder / "output").read_text()


def test_postgresql(container, cprof):
    programs = Path(max(glob.glob("/usr/lib/postgresql/*/bin/initdb"))).parent
    folder = container.shared
    (folder / "probe").touch()
    (folder / "load.sql").write_text(
        f"INSERT INTO sizes SELECT size FROM pg_stat_file('{folder}/probe');\n")
    container.run(programs / "initdb", "--no-sync", "-A", "trust", "-U", "postgres", "/tmp/data")
    container.serve(programs / "postgres", "-D", "/tmp/data", "-k", folder, "-h", "")
    login = ["-h", folder, "-p", "5432", "-U", "postgres"]
    wait_until(lambda: container.is_up() and not cprof.native(
        [programs / "pg_isready", *login], check=False).status, "PostgreSQL")
    cprof.native([programs / "psql", *login, "-Xc", "CREATE TABLE sizes (size bigint)"])

    requests, report = container.under_load(lambda: cprof.native(
        [programs / "pgbench", *login, "-n", "-c", "2", "-t", BATCH // 2, "-f", folder / "load.sql",
         "postgres"]))
    assert report.calls("stat", file=f"{folder}/probe") == requests
    assert "terminated by signal" not in (folder / "output").read_text()
