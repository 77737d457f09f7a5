"""To whoever started it, cprof run behaves as the command would."""
import fcntl
import os
import signal
import termios
from pathlib import Path

import pytest
from harness import wait_until

QUEUED = signal.SIGRTMIN + 1


def state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


@pytest.fixture
def echo(cprof, build):
    """A running signal_echo, and its own pid."""
    run = cprof.run([build.program("signal_echo.c")], wait=False)
    pid = int(run.read_line())
    os.kill(run.pid, signal.SIGUSR2)
    assert run.read_line() == str(int(signal.SIGUSR2))
    return run, pid


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_arrives_once(echo, send):
    run, _ = echo
    for number in [signal.SIGINT, signal.SIGHUP, *[QUEUED] * 20, QUEUED + 1]:
        send(run.pid, number)
        assert run.read_line() == str(int(number))
    send(run.pid, signal.SIGTERM)
    assert (run.finish().status, run.stdout) == (7, "")


@pytest.mark.parametrize("name", ["KILL", "SEGV", "TERM", "INT", "PIPE"])
def test_it_reports_and_dies_by_the_same_signal(cprof, name):
    run = cprof.run(["sh", "-c", f"ulimit -c 0; kill -{name} $$"], check=False)
    assert run.status == -getattr(signal, f"SIG{name}")
    assert str(run.profile) in run.stderr


def test_killing_it_kills_the_command(echo):
    run, pid = echo
    os.kill(run.pid, signal.SIGKILL)
    wait_until(lambda: state(pid) == "Z", "the command's end")


def test_dispositions_and_mask_are_inherited(cprof):
    def prepare():
        for number in (signal.SIGINT, signal.SIGCHLD, signal.SIGPIPE):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    command = ["grep", "^Sig[BI]", "/proc/self/status"]
    assert (cprof.run(command, preexec_fn=prepare).stdout
            == cprof.native(command, preexec_fn=prepare).stdout)


@pytest.mark.parametrize("continued", ["cprof", "command"])
def test_it_stops_and_continues_with_the_command(echo, continued):
    run, pid = echo
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: state(run.pid) == "T", "cprof to stop")
    os.kill(run.pid if continued == "cprof" else pid, signal.SIGCONT)
    assert run.read_line() == str(int(signal.SIGCONT))
    os.kill(run.pid, signal.SIGTERM)
    assert (run.finish().status, run.stdout) == (7, "")


@pytest.mark.not_emulated("it does not follow exec")
def test_job_control_in_a_shell(cprof, build):
    terminal, device = os.openpty()
    job = f"{cprof.path} run --report none {build.program('signal_echo.c')}"
    shell = cprof.native(["bash", "-mc", f"{job}; echo stopped $?; fg >/dev/null; echo ended $?"],
                         stdin=device, stderr=device, wait=False,
                         preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
    pid = int(shell.read_line())
    os.write(terminal, b"\x1a")
    assert shell.read_line() == f"stopped {128 + signal.SIGTSTP}"
    assert shell.read_line() == str(int(signal.SIGCONT))
    os.write(terminal, b"\x03")
    assert shell.read_line() == str(int(signal.SIGINT))
    os.kill(pid, signal.SIGTERM)
    assert shell.finish().stdout == "ended 7\n"
    os.close(terminal)
    os.close(device)


@pytest.mark.parametrize("closed", [(), (0,), (0, 2)])
def test_descriptors_are_the_same(cprof, closed):
    options = {"preexec_fn": lambda: [os.close(fd) for fd in closed]}
    command = ["ls", "/proc/self/fd"]
    assert cprof.run(command, **options).stdout == cprof.native(command, **options).stdout


def test_a_stream_that_the_command_closes_is_closed(cprof):
    run = cprof.run(["sh", "-c", "exec >&-; read line"], wait=False)
    os.set_blocking(run.popen.stdout.fileno(), False)
    wait_until(lambda: run.popen.stdout.read() == b"", "the end of stdout")
    assert run.finish("\n").status == 0
