"""cprof top, under tmux and as plain frames."""
import os
import re
import signal
import subprocess

import pytest

from harness import wait_until
from harness.tools import tool

pytestmark = pytest.mark.not_emulated("the view does not depend on the architecture")

FILE = "/no/\033[31m日本"


def serve(run, count, sleep_us=0):
    run.write_line(f"{count} {sleep_us}")
    run.read_line()


@pytest.fixture
def served(cprof, build):
    run = cprof.preload([build.program("views/served.c"), FILE], wait=False)
    run.read_line()
    serve(run, 500, 100000)
    return run


class Terminal:
    def __init__(self, cprof, socket):
        self.tmux = [tool("tmux"), "-u", "-f", "/dev/null",
                     "-S", socket]
        self.cprof = cprof

    def do(self, *arguments, env=None, check=True):
        return subprocess.run([*self.tmux, *map(str, arguments)], text=True, check=check,
                              capture_output=True, env=self.cprof.environment() | (env or {}),
                              timeout=60).stdout

    def start(self, *arguments, env=None):
        self.do("new-session", "-d", "-x", 140, "-y", 24, "sh", "-c",
                '"$@"; echo "status $?"; read _', "sh", self.cprof.path, "top", *arguments, env=env)

    def shows(self, pattern, *keys):
        """Sends the keys, and returns the first screen that matches."""
        if keys:
            self.do("send-keys", *keys)
        try:
            return wait_until(lambda: re.search(pattern, self.do("capture-pane", "-p"), re.M),
                              pattern, 30).string
        except AssertionError as error:
            pytest.fail(f"{error} on\n{self.do('capture-pane', '-p')}")


@pytest.fixture
def terminal(cprof, public_path):
    terminal = Terminal(cprof, public_path / "tmux")
    yield terminal
    terminal.do("kill-server", check=False)


def functions(screen):
    screen = screen.replace("(idle)", "")
    table = screen[re.search(r"^ *\*?calls/s", screen, re.M).start():]
    return [line.split()[-1] for line in table.splitlines()[1:-1] if line]


def test_threads_and_keys(served, terminal):
    terminal.start("-d", "0.1", served.profile)
    terminal.shows(r"waiter +pthread_mutex_lock on turnstile .* held by served")
    terminal.shows(rf"{served.pid} +served +read on pipe")
    assert functions(terminal.shows(r"0 calls/s over the last")) == []
    assert functions(terminal.shows(r"the whole run", "a"))[-1] == "usleep", "idle waits last"
    assert functions(terminal.shows(r"\*calls/s", "S"))[0] == "access"
    assert functions(terminal.shows(r"filter: USL  |filter: USL$", "/", "USL", "Enter")) == [
        "usleep"]
    terminal.shows(r"access$", "Escape")
    terminal.shows(r"access  /no/\\x1b\[31m日本$", "g", "g")
    assert "calls/s  " not in terminal.shows(r"waiter.*\n\n\n\n", "t")
    terminal.do("resize-window", "-x", 12, "-y", 2)
    terminal.do("resize-window", "-x", 100, "-y", 20)
    terminal.shows(r"q quit .* g by file")
    terminal.shows(r"status 0", "q")


def test_pause_and_the_end_of_the_program(served, terminal):
    terminal.start("-d", "20ms", served.profile)
    terminal.shows(r"over the last")
    frozen = terminal.shows(r"^PAUSED", "p")
    serve(served, 10, 200000)
    assert terminal.shows(r"^PAUSED") == frozen
    served.kill()
    assert "read on pipe" in terminal.shows(r"killed after .* the whole run", "p")


@pytest.mark.parametrize("env, coloured", [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour(served, terminal, env, coloured):
    terminal.start(served.profile, env={"NO_COLOR": ""} | env)
    terminal.shows(r"q quit")
    assert ("\033[36m" in terminal.do("capture-pane", "-pe")) == coloured


def read_frame(top):
    return "\n".join(iter(top.read_line, ""))


def test_an_interval_holds_only_its_own_calls(cprof, served):
    top = cprof.cli("top", "-d", "500ms", served.profile, wait=False)
    assert "access" not in read_frame(top)
    # Stopping it at any point neither holds the program up nor splits the calls over two frames.
    os.kill(top.pid, signal.SIGSTOP)
    serve(served, 3000, 100)
    os.kill(top.pid, signal.SIGCONT)
    while "usleep" not in (frame := read_frame(top)):
        pass
    amount, unit = re.search(r"over the last ([\d.]+)(m?s)", frame).groups()
    seconds = float(amount) / (1000 if unit == "ms" else 1)
    lines = frame.replace(",", "").replace("(idle)", "").splitlines()
    rows = {line.split()[-1]: line.split() for line in lines}
    assert float(rows["access"][0]) * seconds == pytest.approx(3000, rel=0.06)
    assert rows["access"][0] == rows["access"][-2], "every call failed"
    assert re.fullmatch(r"[\d.]+us|\d\d?\.\dms", rows["usleep"][-2]), "not the first, long sleep"
    served.finish()
    assert "ended after" in top.finish().stdout and top.status == 0


def test_estimates_and_gaps(cprof, build):
    run = cprof.sampled([build.program("views/paced.c"), "malloc", 200000, 8],
                        trace="no_such_function")
    frame = cprof.cli("top", run.profile).stdout
    assert re.search(r"~[\d.]+% .* malloc$", frame, re.M) and "no_such_function" in frame


@pytest.mark.parametrize("arguments, status, said", [
    (["-d", "0"], 2, "--interval takes"), (["--sort", "heat"], 2, "unknown column 'heat'"),
    (["--count", "0"], 2, "--count takes"), (["absent.cprof"], 1, "No such file")])
def test_bad_input(cprof, arguments, status, said):
    result = cprof.cli("top", *arguments, check=False)
    assert result.status == status and said in result.stderr
