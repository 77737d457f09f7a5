"""A command in its own process group, which no test can leave behind or wait on for ever."""
import contextlib
import os
import select
import signal
import subprocess
import time

import pytest

TIMEOUT_S = 120


def wait_until(condition, what, timeout=TIMEOUT_S):
    """Polls until condition() is true, and returns its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def decode(data):
    return (data or b"").decode(errors="surrogateescape")


class Process:
    """After finish(): status (negative for a signal), and stdout and stderr as text."""

    def __init__(self, command, tracer, profile, **popen):
        self.command = [str(word) for word in command]
        self.profile = profile
        self.status = self.stdout = self.stderr = None
        self._tracer = tracer
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.popen = subprocess.Popen(self.command, start_new_session=True, bufsize=0,
                                      **streams | popen)
        self.pid = self.popen.pid

    def __repr__(self):
        return f"<{self.command}: status {self.status}, stderr {self.stderr!r}>"

    def has_output(self, timeout=0):
        return bool(select.select([self.popen.stdout], [], [], timeout)[0])

    def read_line(self, timeout=TIMEOUT_S):
        """The next line of stdout, without its newline. It is left out of self.stdout."""
        line = b""
        while not line.endswith(b"\n"):
            assert self.has_output(timeout), f"{self} is silent"
            byte = self.popen.stdout.read(1)
            assert byte, f"ended without a line: {self.finish()}"
            line += byte
        return decode(line[:-1])

    def write_line(self, line=""):
        self.popen.stdin.write(f"{line}\n".encode())

    def finish(self, input=None, timeout=TIMEOUT_S):
        """Sends input, closes stdin and waits for the end."""
        if self.status is None:
            data = input.encode() if isinstance(input, str) else input
            try:
                stdout, stderr = self.popen.communicate(data, timeout)
            except subprocess.TimeoutExpired:
                self.kill()
                pytest.fail(f"still running after {timeout} s: {self}")
            self.status = self.popen.returncode
            self.stdout, self.stderr = decode(stdout), decode(stderr)
        return self

    def kill(self, signum=signal.SIGKILL):
        """Signals the whole group, and waits for the end."""
        if self.status is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signum)
        return self.finish()

    def report(self, *options, by=None):
        """The JSON report on this command's profile, whether it runs or has ended."""
        return self._tracer.report(self.profile, *options, by=by)
