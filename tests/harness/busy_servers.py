"""Real servers under load, and many attachments to them. They need root.

Each server is a generator of one Target, made from a tracer, a compiler and a folder that every
user can enter.
"""
import contextlib
import csv
import glob
import os
import signal
import socket
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable

from .attachment import Attachment, is_traced
from .places import NOBODY
from .process import wait_until
from .servers import Nginx, Redis, free_port

MARKS = 3
ROUNDS_PER_TREE = 100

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


@dataclass
class Target:
    """`request` raises if it fails. `mark` makes the server call `function` on `file` once, which
    nothing else does."""
    pid: int
    request: Callable[[], object]
    mark: Callable[[], object]
    function: str
    file: str
    tree: int | None = None  # an ancestor, to which only a few attachments are made


@dataclass
class Outcome:
    requests: int = 0
    failures: list[Exception] = field(default_factory=list)
    exact_spans: int = 0
    pauses_ms: list[float] = field(default_factory=list)


@contextlib.contextmanager
def load(request, outcome):
    stop = threading.Event()

    def repeat():
        while not stop.wait(0.002):
            outcome.requests += 1
            try:
                request()
            except Exception as error:
                outcome.failures.append(error)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(60)
    assert outcome.requests and not thread.is_alive(), "a request hangs"


def attach_once(cprof, target, pid, outcome):
    target.mark()
    attachment = Attachment(cprof, pid, "--children", "-v", "--log=/dev/null", "--report=none")
    for _ in range(MARKS):
        target.mark()
    command = attachment.leave()
    assert "cannot attach" not in attachment.said and not is_traced(target.pid), attachment.said
    target.mark()
    lines = cprof.cli("report", command.profile, "--only", target.function, "--by=file",
                      "--format=csv").stdout.splitlines()
    counted = sum(int(row["calls"]) for row in csv.DictReader(lines)
                  if row["file"].endswith(target.file))
    outcome.exact_spans += counted == MARKS
    outcome.pauses_ms.append(attachment.longest_pause_ms())
    command.profile.unlink()


def attach_often(cprof, compiler, folder, server, rounds):
    """Marks are made before, within and after each span, and only those within may be counted."""
    outcome = Outcome()
    with contextlib.contextmanager(server)(cprof, compiler, folder) as target:
        with load(target.request, outcome):
            for number in range(rounds):
                takes_tree = target.tree and number % ROUNDS_PER_TREE == 1
                attach_once(cprof, target, target.tree if takes_tree else target.pid, outcome)
    return outcome


def exchange(port, request, expected):
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        connection.sendall(request)
        answer = b""
        while expected not in answer:
            assert (more := connection.recv(4096)), answer
            answer += more


def get(port, path):
    return lambda: exchange(port, f"GET {path} HTTP/1.0\r\n\r\n".encode(), b"hello")


def redis(cprof, compiler, folder):
    server = Redis(cprof.native, folder)
    yield Target(server.process.pid,
                 lambda: exchange(server.port, b"SET k v\r\nGET k\r\n", b"+OK\r\n$1\r\nv"),
                 lambda: exchange(server.port, b"SAVE\r\n", b"+OK"), "rename", ".rdb")
    assert server.stop().status == 0


def nginx(cprof, compiler, folder):
    server = Nginx(cprof.native, folder)
    for name in "page", "mark":
        (server.root / name).write_text("hello")
    yield Target(server.process.pid, get(server.port, "/page"), get(server.port, "/mark"), "open",
                 "/mark")
    assert server.stop().status == 0


def python(cprof, compiler, folder):
    port = free_port()
    (folder / "mark").touch()
    server = cprof.native([sys.executable, "-c", PYTHON_SERVER, port], wait=False, cwd=folder)

    def listens():
        with socket.socket() as client:
            return not client.connect_ex(("127.0.0.1", port))

    wait_until(listens, "the server")
    yield Target(server.pid, get(port, "/"), get(port, "/mark"), "open", "/mark")
    assert not server.kill().stderr


def postgresql(cprof, compiler, folder):
    programs = Path(max(glob.glob("/usr/lib/postgresql/*/bin/initdb"))).parent
    os.chown(folder, NOBODY, NOBODY)
    nobody = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "cwd": folder}
    cprof.native([programs / "initdb", "--no-sync", "-A", "trust", "-U", "postgres", "data"],
                 **nobody)
    server = cprof.native([programs / "postgres", "-D", "data", "-k", folder, "-h", "", "-F"],
                          wait=False, stderr=subprocess.DEVNULL, **nobody)
    client = [programs / "psql", "-h", folder, "-U", "postgres", "-XAt"]
    wait_until(lambda: not cprof.native([*client, "-c", "select"], check=False).status,
               "the server")
    (folder / "mark").write_text("hello")

    session, turn = cprof.native(client, wait=False), threading.Lock()

    def ask(query):
        with turn:
            session.write_line(f"select {query};")
            return session.read_line()

    def expect(query, answer):
        assert ask(query) == answer

    # cprof waits a quarter of a second for each idle helper's timeout, so most attachments are to
    # the backend that does the work.
    yield Target(int(ask("pg_backend_pid()")),
                 lambda: expect("sum(i) from generate_series(1, 100) i", "5050"),
                 lambda: expect(f"pg_read_file('{folder}/mark')", "hello"), "fopen", "/mark",
                 tree=server.pid)
    server.popen.send_signal(signal.SIGINT)
    assert server.finish().status == 0


def allocating_threads(cprof, compiler, folder):
    crowd = cprof.native([compiler.program("attach/crowd.c", "-O2", "-pthread"), 64], wait=False)
    assert crowd.read_line() == "ready"

    def is_running():
        assert crowd.popen.poll() is None

    def mark():
        crowd.write_line()
        assert crowd.read_line() == "marked"

    yield Target(crowd.pid, is_running, mark, "access", "/mark")
    assert (crowd.finish().stdout, crowd.status) == ("sound\n", 0)


SERVERS = {"redis": redis, "nginx": nginx, "PostgreSQL": postgresql, "Python": python,
           "64 threads that allocate": allocating_threads}
