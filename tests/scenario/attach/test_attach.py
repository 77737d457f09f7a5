"""What `cprof attach` sees."""
import os
import shutil
import signal
import sys

import pytest
from harness import wait_until
from harness.attachment import Attachment, children, fixed_data, is_traced, wait_until_blocked

pytestmark = pytest.mark.not_emulated("it has no ptrace")

NOBODY = 65534


@pytest.fixture
def program(build):
    return build.program("attach/service.c", "-O1", "-pthread", "-Wl,-z,now")


def start(cprof, command, **options):
    service = cprof.native(command, wait=False, **options)
    assert service.read_line() == "done"
    return service


def tell(service, line):
    service.write_line(line)
    assert service.read_line() == "done"


def count_work(cprof, service, pid, count, *flags):
    """Attaches for just the span of `count` rounds, and checks that exactly those are seen."""
    attachment = Attachment(cprof, pid, *flags)
    tell(service, f"work {count}")
    command = attachment.leave()
    tell(service, "work 7")
    report = command.report()
    assert [report.calls(name) for name in ("malloc", "free", "pwrite", "send")] == [count] * 4
    assert report.row("pwrite")["bytes"] == 3 * count
    assert not is_traced(pid)
    return command


@pytest.mark.parametrize("binding", ["-Wl,-z,now", "-Wl,-z,lazy", "-fno-plt", "-no-pie"])
def test_counts_are_those_of_each_span(cprof, build, binding):
    program = build.program("attach/service.c", "-O1", "-pthread", binding)
    service = start(cprof, [program, "data", "threads"])
    for count in 1000, 23, 456:
        command = count_work(cprof, service, service.pid, count)
    assert f"(pid {service.pid}) was traced for" in command.stderr and "pwrite" in command.stderr
    assert {gap["subject"] for gap in command.report()["gaps"]} <= {"lock holders"}
    assert service.finish().status == 0


def test_each_attachment_has_its_own_settings(cprof, program):
    service = start(cprof, [program, "data"])
    for flags, names in [(["--only", "pwrite"], {"pwrite"}),
                         (["--only=free,strtol"], {"free", "strtol"}),
                         (["--only", "send", "--stacks", "0", "--timeline", "1M"], {"send"})]:
        attachment = Attachment(cprof, service.pid, *flags)
        tell(service, "work 9")
        rows = attachment.leave().report()["rows"]
        assert {row["name"]: row["calls"] for row in rows} == {
            name: 1 if name == "strtol" else 9 for name in names}


def test_leaving_puts_everything_back(cprof, program):
    service = start(cprof, [program, "data"])
    before = fixed_data(service.pid), sorted(os.listdir(f"/proc/{service.pid}/fd"))
    attachment = Attachment(cprof, service.pid, "-t", "*")
    assert fixed_data(service.pid) != before[0]
    attachment.leave()
    assert (fixed_data(service.pid), sorted(os.listdir(f"/proc/{service.pid}/fd"))) == before
    tell(service, "work 3")


def test_attaching_again_takes_no_more_memory(cprof, program):
    def mapped_pages():
        with open(f"/proc/{service.pid}/statm") as file:
            return int(file.read().split()[0])

    service = start(cprof, [program, "data", "threads"])
    sizes = []
    for _ in range(6):
        attachment = Attachment(cprof, service.pid, "--heap", "--cpu=off", "--report=none")
        tell(service, "work 100")
        attachment.leave()
        sizes.append(mapped_pages())
    assert sizes[-1] == sizes[1]


def test_open_files_have_their_names(cprof, program):
    service = start(cprof, [program, "data"])
    report = count_work(cprof, service, service.pid, 5).report(by="file")
    assert report.row("pwrite")["file"] == str(cprof.folder / "data")
    assert report.row("send")["file"].startswith("unix:")


def test_blocked_threads_are_shown_waiting(cprof, program):
    service = start(cprof, [program, "data", "threads"])
    for _ in range(2):
        wait_until_blocked(service.pid)
        report = cprof.cli("attach", service.pid, "--for", "50 MS", output="p.cprof").report()
        waits = {call["thread"]: call for call in report["unfinished"]}
        assert {name: call["name"] for name, call in waits.items()} == {
            program.name[:15]: "read", "reader": "readv", "locker": "pthread_mutex_lock",
            "sleeper": "pthread_cond_wait"}
        assert waits["reader"]["file"] == "pipe"
        assert all(call["duration_ns"] >= 50e6 for call in waits.values())
        assert not any(row["calls"] for row in report["rows"])
        # From now on, this one is blocked beneath a wrapper.
        attachment = Attachment(cprof, service.pid)
        tell(service, "wake")
        wait_until_blocked(service.pid)
        assert attachment.leave().report().calls("readv") == 1


def test_cpu_time_is_that_of_the_span(cprof, program):
    service = start(cprof, [program, "data"])
    tell(service, "spin")
    for _ in range(2):
        attachment = Attachment(cprof, service.pid)
        tell(service, "spin")
        command = attachment.leave()
        assert 100e6 <= command.report()["run"]["cpu_ns"] < 190e6
        assert command.report("--cpu").row("spin")["self_ns"] > 50e6


def test_children(cprof, program):
    service = start(cprof, [program, "data", "worker"])
    count_work(cprof, service, service.pid, 10)
    attachment = Attachment(cprof, service.pid, "--children")
    assert "1 descendant" in attachment.said
    tell(service, "work 10")
    tell(service, "fork 4")
    rows = attachment.leave().report("--only", "pwrite", by="process")["rows"]
    worker, forked = children(service.pid)
    assert {row["pid"]: row["calls"] for row in rows} == {service.pid: 10, worker: 10, forked: 4}
    assert not any(map(is_traced, [service.pid, worker, forked]))


def test_a_library_loaded_meanwhile(cprof, build, program):
    service = start(cprof, [program, "data"])
    attachment = Attachment(cprof, service.pid)
    tell(service, f"load {build.library('attach/libplugin.c')}")
    assert attachment.leave().report().calls("fdatasync") == 5


def test_the_end_of_the_process_ends_it(cprof, program):
    service = start(cprof, [program, "data"])
    attachment = Attachment(cprof, service.pid)
    tell(service, "work 6")
    service.finish()
    assert attachment.command.finish().status == 0
    assert attachment.command.report().calls("pwrite") == 6


def test_python_has_its_lines_and_gets_its_destructor_back(cprof):
    script = cprof.folder / "app.py"
    script.write_text("import ctypes, os\nctypes.CDLL(None).prctl(0x59616d61, ctypes.c_long(-1))\n"
                      "def save():\n    os.fsync(os.open('.', 0))\n"
                      "destructor = ctypes.c_void_p.from_address(id(type(save.__code__)) + 48)\n"
                      "own = destructor.value\n"
                      "while os.write(1, b'done\\n') and (line := os.read(0, 99)):\n"
                      "    exec('save()')\n"
                      "    assert line == b'traced\\n' or destructor.value == own\n")
    service = start(cprof, [sys.executable, script])
    for _ in range(2):
        attachment = Attachment(cprof, service.pid)
        tell(service, "traced")
        row = attachment.leave().report(by="site").row("fsync")
        assert (row["calls"], row["source"].rpartition("/")[2]) == (1, "app.py:4")
        tell(service, "alone")


def test_a_child_that_preloads_the_library_gets_a_sound_environment(cprof):
    """A bare name gets the library's path, and the settings that were left out come back."""
    script = ("import ctypes, os, subprocess\n"
              "ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_long(-1))\n"
              "env = dict(LD_PRELOAD='libcprof-preload.so')\n"
              "while os.write(1, b'done\\n') and os.read(0, 99):\n"
              "    subprocess.run(['/usr/bin/env'], env=env, stdout=open('seen', 'w'))\n")
    service = start(cprof, [sys.executable, "-c", script],
                    env={"CPROF_JOIN": "over", "CPROF_DEPTH": "77"})
    attachment = Attachment(cprof, service.pid)
    tell(service, "")
    attachment.leave()
    assert set((cprof.folder / "seen").read_text(errors="replace").splitlines()) == {
        f"LD_PRELOAD={os.path.realpath(cprof.library)}", "CPROF_JOIN=over", "CPROF_DEPTH=77"}


@pytest.mark.parametrize("killed", ["command", "both"])
def test_a_killed_command_leaves_no_cost(cprof, program, killed):
    service = start(cprof, [program, "data"])
    before = fixed_data(service.pid)
    attachment = Attachment(cprof, service.pid)
    tell(service, "work 8")
    if killed == "both":
        os.kill(attachment.worker, signal.SIGKILL)
    attachment.command.kill()
    if killed == "both":
        tell(service, "work 1")
    wait_until(lambda: not is_traced(service.pid), "the tracing to stop")
    assert fixed_data(service.pid) == before
    assert attachment.command.report().calls("pwrite") == 8
    count_work(cprof, service, service.pid, 12)


def test_attaching_after_a_kill_that_went_unnoticed(cprof, program):
    service = start(cprof, [program, "data"])
    attachment = Attachment(cprof, service.pid)
    os.kill(attachment.worker, signal.SIGKILL)
    attachment.command.kill()
    count_work(cprof, service, service.pid, 12)


@pytest.mark.needs_root
def test_another_users_process(cprof, program, public_path):
    os.chown(public_path, NOBODY, NOBODY)
    service = start(cprof, [shutil.copy(program, public_path), public_path / "data"],
                    user=NOBODY, group=NOBODY, extra_groups=[], cwd=public_path)
    for count in 30, 40:
        command = count_work(cprof, service, service.pid, count)
    assert (command.profile.stat().st_uid, command.profile.stat().st_mode & 0o077) == (0, 0)


@pytest.mark.needs_root
def test_a_container(cprof, program):
    """It has its own pids, and a root that has neither cprof's library nor the profile."""
    root = cprof.folder / "root"
    root.mkdir()
    script = f"""mount -t tmpfs none {root} && cd {root} && mkdir usr proc old &&
        cp {program} app &&
        mount --rbind /usr usr && mount -t proc none proc && ln -s usr/lib usr/lib64 . &&
        pivot_root . old && exec /app /data threads"""
    service = start(cprof, ["unshare", "--mount", "--pid", "--fork", "sh", "-c", script])
    pid, = children(service.pid)
    count_work(cprof, service, pid, 30)
    command = count_work(cprof, service, pid, 40)
    assert command.report(by="file").row("pwrite")["file"] == "/data"


@pytest.mark.needs_root
@pytest.mark.parametrize("forbidden", ["reboot", "timer_create"])
def test_a_seccomp_filter_that_allows_it(cprof, program, forbidden):
    service = start(cprof, [program, "data", f"filter={forbidden}"])
    gaps = count_work(cprof, service, service.pid, 30).report()["gaps"]
    assert any("seccomp" in gap["detail"] for gap in gaps) == (forbidden == "timer_create")
