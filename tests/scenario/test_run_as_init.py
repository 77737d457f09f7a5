"""cprof run as the first process of a container."""
import os
import signal
from pathlib import Path

import pytest
from harness import wait_until

pytestmark = [pytest.mark.needs_root, pytest.mark.not_emulated("it does not follow exec")]


def as_init(cprof, *command, **options):
    return cprof.native(["unshare", "--pid", "--fork", "--mount-proc", cprof.path, "run", "--",
                         *command], output=cprof.folder / "p.cprof", **options)


def children(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def test_orphans_are_reaped(cprof):
    script = """for i in 1 2 3 4 5; do (true & echo $! >> pids); done
                for pid in $(cat pids); do while kill -0 $pid 2>&-; do sleep 0.02; done; done
                exit 5"""
    assert as_init(cprof, "sh", "-c", script, check=False).status == 5


def test_signals_from_outside_arrive_once(cprof, build):
    run = as_init(cprof, build.program("signal_echo.c"), wait=False)
    run.read_line()
    [init] = children(run.pid)
    for number in signal.SIGUSR2, signal.SIGINT, signal.SIGHUP:
        os.kill(init, number)
        assert run.read_line() == str(int(number))
    os.kill(init, signal.SIGTERM)
    assert (run.finish().status, run.stdout) == (7, "")


@pytest.mark.parametrize("sender", ["kill -TERM 1", "sh -c 'kill -TERM 1'"])
def test_a_signal_to_pid_1_from_inside_reaches_the_command(cprof, sender):
    script = f"trap 'exit 9' TERM; {sender}; while :; do sleep 0.02; done"
    assert as_init(cprof, "sh", "-c", script, check=False).status == 9


@pytest.mark.parametrize("name", ["TERM", "KILL"])
def test_signals_still_pass_after_the_command_signals_everyone(cprof, name):
    # The test of PPID keeps kill -1 inside the namespace, whatever else breaks.
    script = f"""[ $PPID = 1 ] && [ $$ -lt 10 ] || exit 1; trap 'exit 9' TERM
                 read line; kill -{name} -1; echo; while :; do sleep 0.02; done"""
    run = as_init(cprof, "sh", "-c", script, wait=False)
    [init] = wait_until(lambda: children(run.pid), "cprof")
    wait_until(lambda: len(children(init)) == 2, "the command and the watcher")
    run.write_line()
    run.read_line()
    os.kill(init, signal.SIGTERM)
    assert run.finish().status == 9


def test_a_killed_command_gives_the_status_that_a_container_has(cprof):
    run = as_init(cprof, "sh", "-c", "ulimit -c 0; kill -SEGV $$", check=False)
    assert run.status == 128 + signal.SIGSEGV and "p.cprof" in run.stderr


def test_the_other_processes_end_with_the_command(cprof):
    run = as_init(cprof, "sh", "-c", "mkfifo ready; sh -c ': >ready; exec sleep 500' & : <ready")
    assert run.report()["run"]["state"] == "exited"


def test_before_proc_is_mounted(cprof):
    run = cprof.native(["unshare", "--mount", "--pid", "--fork", "sh", "-c",
                        'mount -t tmpfs tmpfs /proc; exec "$0" run -- cat /dev/null', cprof.path],
                       output=cprof.folder / "p.cprof")
    assert run.report().calls("open") == 1
