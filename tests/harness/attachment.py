"""`cprof attach`, and what it must leave as it was."""
import itertools
import re
import signal
from pathlib import Path

from .process import decode, wait_until

_numbers = itertools.count()


class Attachment:
    """Attached once it is made, and until leave(). Then `command` has its stderr."""

    def __init__(self, cprof, pid, *flags, **options):
        profile = cprof.tmpdir / f"attach{next(_numbers)}.cprof"
        self.command = cprof.cli("attach", pid, *flags, output=profile, wait=False, **options)
        self.said = ""
        while "attached to" not in self.said:
            line = decode(self.command.popen.stderr.readline())
            assert line, (self.said, self.command.finish())
            self.said += line

    @property
    def worker(self):
        """The pid of the command's child, which does the work."""
        return children(self.command.pid)[0]

    def leave(self):
        """Ctrl-C. Returns the finished command."""
        assert self.command.kill(signal.SIGINT).status == 0, self.command
        assert "will stop tracing" not in self.command.stderr
        return self.command

    def longest_pause_ms(self):
        """Needs -v."""
        number, unit = re.search(r"longest pause .* ([\d.]+) ?(\w+)", self.command.stderr).groups()
        return float(number) * {"ns": 1e-6, "us": 1e-3, "µs": 1e-3, "ms": 1, "s": 1e3}[unit]


def children(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def is_traced(pid):
    """Whether it has a profile mapped, or a CPU timer."""
    maps, timers = Path(f"/proc/{pid}/maps").read_text(), Path(f"/proc/{pid}/timers")
    return bool(re.search(r" rw-s .*cprof", maps) or (timers.exists() and timers.read_text()))


def wait_until_blocked(pid):
    def states():
        return {(task / "stat").read_text().rpartition(") ")[2][0]
                for task in Path(f"/proc/{pid}/task").iterdir()}
    wait_until(lambda: states() == {"S"}, "every thread to block")


def fixed_data(pid):
    """The read-only pages of its modules that the loader has written, which have their slots."""
    pages, previous = {}, None
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, access, *_, path = line.split()
            is_file = path.startswith("/")
            if is_file and access == "rw-p" and previous and previous[1:] == ("r--p", path):
                start, end = (int(number, 16) for number in previous[0].split("-"))
                memory.seek(start)
                pages[path] = memory.read(end - start)
            previous = span, access, path
    return {path: data for path, data in pages.items() if not re.search("cprof-preload|/ld-", path)}
