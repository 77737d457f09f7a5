"""What a program must not notice of `cprof attach`."""
import os
import signal

import pytest
from harness import wait_until
from harness.attachment import Attachment, is_traced, wait_until_blocked

pytestmark = pytest.mark.not_emulated("it has no ptrace")

UNHARMED = "result 1, errno kept, dlerror kept, mask kept, stack kept\n"
# What ends each wait: a signal, or else input.
WAITS = {"read": None, "epoll_wait": None, "poll": None, "select": None, "handler": None,
         "sigwaitinfo": signal.SIGUSR2, "nanosleep": signal.SIGUSR1, "sigsuspend": signal.SIGUSR1,
         "sem_timedwait": signal.SIGUSR1, "bare_futex": signal.SIGUSR1}


def start(cprof, *command):
    process = cprof.native(command, wait=False)
    assert process.read_line() == "ready"
    return process


def start_wait(cprof, build, kind):
    waiter = start(cprof, build.program("attach/one_wait.c"), kind)
    wait_until_blocked(waiter.pid)
    return waiter


def end_wait(waiter, kind):
    wait_until_blocked(waiter.pid)
    assert not waiter.has_output()
    if WAITS[kind]:
        waiter.popen.send_signal(WAITS[kind])
    assert waiter.finish("x").stdout == UNHARMED


def attach_briefly(cprof, pid, *flags):
    return cprof.cli("attach", pid, "--for=10ms", "--report=none", "-o", "/dev/null", *flags)


@pytest.mark.parametrize("kind", WAITS)
def test_a_wait_goes_on(cprof, build, kind):
    waiter = start_wait(cprof, build, kind)
    for _ in range(2):
        attach_briefly(cprof, waiter.pid)
    end_wait(waiter, kind)


@pytest.mark.parametrize("threads", [0, 12])
def test_a_busy_program_goes_on(cprof, build, threads):
    crowd = start(cprof, build.program("attach/crowd.c", "-O2", "-pthread"), threads)
    for flags in [], ["-t", "*"], ["--heap"], ["--cpu=off"], ["--stacks=0"], []:
        assert "will stop" not in attach_briefly(cprof, crowd.pid, *flags).stderr
        assert not is_traced(crowd.pid)
    assert (crowd.finish().stdout, crowd.status) == ("sound\n", 0)


def kill_at(cprof, pid, call, number):
    """Has strace kill the command's worker as it makes its `number`th such system call. Returns
    whether it came that far."""
    command = cprof.native(
        ["strace", "-f", "-o", "/dev/null", "-e", f"trace={call}", "-e",
         f"inject={call}:signal=KILL:when={number}", cprof.path, "attach", pid, "--for=1ms",
         "--report=none", "-o", "/dev/null"], check=False)
    assert command.status in (0, 128 + signal.SIGKILL), command
    return command.status != 0


@pytest.mark.parametrize("kind", ["sigsuspend", "poll", "bare_futex"])
def test_a_kill_in_the_middle_of_borrowing_a_thread(cprof, build, kind):
    """The first of these calls load the library, and the last start it."""
    for number in 2, 3, 8, 9, 10, 12, 14, 15, 16, 25, 27, 29, 31:
        waiter = start_wait(cprof, build, kind)
        assert kill_at(cprof, waiter.pid, "ptrace", number)
        end_wait(waiter, kind)


@pytest.mark.slow
@pytest.mark.parametrize("threads", [0, 6])
def test_a_kill_at_every_step(cprof, build, threads):
    crowd = start(cprof, build.program("attach/crowd.c", "-O2", "-pthread"), threads)
    descriptors = len(os.listdir(f"/proc/{crowd.pid}/fd"))
    for number in range(1, 70):
        kill_at(cprof, crowd.pid, "ptrace", number)
        wait_until(lambda: not is_traced(crowd.pid), "the tracing to stop")
    wait_until(lambda: len(os.listdir(f"/proc/{crowd.pid}/fd")) == descriptors, "no leak")
    assert (crowd.finish().stdout, crowd.status) == ("sound\n", 0)


def test_a_busy_program_notices_a_kill(cprof, build):
    crowd = start(cprof, build.program("attach/crowd.c", "-O2", "-pthread"), 4)
    for flags in [], ["--cpu=off"]:
        attachment = Attachment(cprof, crowd.pid, *flags)
        os.kill(attachment.worker, signal.SIGKILL)
        wait_until(lambda: not is_traced(crowd.pid), "the tracing to stop")
    assert (crowd.finish().stdout, crowd.status) == ("sound\n", 0)
