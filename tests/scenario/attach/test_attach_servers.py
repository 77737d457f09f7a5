"""Many attachments to real servers under load. With -s, each prints its longest pauses.

CPROF_TEST_ATTACHMENTS is how many there are in all (default: 1000)."""
import contextlib
import glob
import os
import socket
import statistics
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from harness import wait_until
from harness.attachment import Attachment, is_traced
from harness.servers import Nginx, Redis, free_port

pytestmark = [pytest.mark.slow, pytest.mark.needs_root,
              pytest.mark.not_emulated("it has no ptrace")]

NOBODY = 65534
ROUNDS = int(os.environ.get("CPROF_TEST_ATTACHMENTS", 1000)) // 5
MARKS = 3

PYTHON_SERVER = """
import http.server, os, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/mark":
            os.close(os.open("mark", os.O_RDONLY))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"hello")
    def log_message(self, *arguments):
        pass
http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""


@contextlib.contextmanager
def load(request):
    """Repeats a request, which raises if it fails, all the while."""
    failures, done, stop = [], [], threading.Event()

    def repeat():
        try:
            while not stop.wait(0.002):
                done.append(request())
        except Exception as error:
            failures.append(error)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    yield
    stop.set()
    thread.join(60)
    assert done and not failures and not thread.is_alive()


def attach_often(cprof, name, pid, request, mark=None, marked=None):
    """Within each span, `mark` makes the server call one function, which nothing else does, once.
    `marked` is that function, and the file if it takes one to tell."""
    pauses = []
    with load(request):
        for _ in range(ROUNDS):
            attachment = Attachment(cprof, pid, "--children", "-v", "--log=/dev/null",
                                    "--report=none")
            for _ in range(MARKS if mark else 0):
                mark()
            command = attachment.leave()
            assert "cannot attach" not in attachment.said and not is_traced(pid)
            if mark:
                function, file = marked
                rows = command.report("--only", function, by="file")["rows"]
                assert sum(row["calls"] for row in rows if row["file"].endswith(file)) == MARKS
            pauses.append(attachment.longest_pause_ms())
            command.profile.unlink()
    print(f"\n{name}: {ROUNDS} attachments; longest pause of the first {pauses[0]:.1f} ms, "
          f"median {statistics.median(pauses):.1f} ms, of all {max(pauses):.1f} ms")


def exchange(port, request, expected):
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        connection.sendall(request)
        answer = b""
        while expected not in answer:
            assert (more := connection.recv(4096)), answer
            answer += more


def get(port, path):
    return lambda: exchange(port, f"GET {path} HTTP/1.0\r\n\r\n".encode(), b"hello")


def test_redis(cprof):
    server = Redis(cprof.native, cprof.folder)
    attach_often(cprof, "redis", server.process.pid,
                 lambda: exchange(server.port, b"SET k v\r\nGET k\r\n", b"+OK\r\n$1\r\nv"),
                 lambda: exchange(server.port, b"SAVE\r\n", b"+OK"), ("rename", ".rdb"))
    assert server.stop().status == 0


def test_nginx(cprof, public_path):
    server = Nginx(cprof.native, public_path)
    for name in "page", "mark":
        (server.root / name).write_text("hello")
    attach_often(cprof, "nginx", server.process.pid, get(server.port, "/page"),
                 get(server.port, "/mark"), ("open", "/mark"))
    assert server.stop().status == 0


def test_python(cprof):
    port = free_port()
    (cprof.folder / "mark").touch()
    server = cprof.native([sys.executable, "-c", PYTHON_SERVER, port], wait=False)

    def listens():
        with socket.socket() as client:
            return not client.connect_ex(("127.0.0.1", port))

    wait_until(listens, "the server")
    attach_often(cprof, "python", server.pid, get(port, "/"), get(port, "/mark"), ("open", "/mark"))


def test_postgresql(cprof, public_path):
    programs = Path(max(glob.glob("/usr/lib/postgresql/*/bin/initdb"))).parent
    os.chown(public_path, NOBODY, NOBODY)
    nobody = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "cwd": public_path}
    cprof.native([programs / "initdb", "--no-sync", "-A", "trust", "-U", "postgres", "data"],
                 **nobody)
    server = cprof.native([programs / "postgres", "-D", "data", "-k", public_path, "-h", "", "-F"],
                          wait=False, stderr=subprocess.DEVNULL, **nobody)
    client = [programs / "psql", "-h", public_path, "-U", "postgres", "-XAt"]
    wait_until(lambda: not cprof.native([*client, "-c", "select"], check=False).status,
               "the server")
    (public_path / "mark").write_text("hello")

    def asker(query, answer):
        session = cprof.native(client, wait=False)

        def ask():
            session.write_line(query)
            assert session.read_line() == answer
        return ask

    attach_often(cprof, "PostgreSQL", server.pid,
                 asker("select sum(i) from generate_series(1, 100) i;", "5050"),
                 asker(f"select pg_read_file('{public_path}/mark');", "hello"), ("fopen", "/mark"))
    server.popen.send_signal(2)
    assert server.finish().status == 0


def test_many_threads_that_allocate(cprof, build):
    crowd = cprof.native([build.program("attach/crowd.c", "-O2", "-pthread"), 64], wait=False)
    assert crowd.read_line() == "ready"
    attach_often(cprof, "64 threads", crowd.pid, lambda: None)
    assert (crowd.finish().stdout, crowd.status) == ("sound\n", 0)
