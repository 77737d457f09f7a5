"""Places where a thread must not be borrowed, and secrets from before an attachment."""
import re
import shutil
from pathlib import Path

import pytest
from harness import wait_until
from harness.attachment import Attachment, wait_until_blocked

pytestmark = pytest.mark.not_emulated("it has no ptrace")


def start(cprof, build, kind, **options):
    program = build.program("attach/delicate.c", "-pthread", "-Wl,-z,now")
    process = cprof.native([program, kind], wait=False, **options)
    assert process.read_line() == "ready"
    wait_until_blocked(process.pid)
    return process


def switches(pid):
    return int(re.search(r"\nvoluntary_ctxt\D+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


@pytest.mark.parametrize("kind", ["local-stack", "mapped-stack"])
def test_a_coroutine_is_not_borrowed(cprof, build, kind):
    process = start(cprof, build, kind)
    before = switches(process.pid)
    command = cprof.cli("attach", process.pid, "--for=10ms", "-o", "/dev/null", wait=False)
    wait_until(lambda: switches(process.pid) > before + 3, "a few stops")
    process.write_line()
    assert process.read_line() == "sound"
    assert command.finish().status == 0 and process.finish().status == 0


@pytest.mark.parametrize("kind", ["small-write", "close"])
def test_a_call_that_a_stop_would_cut_short_is_left_alone(cprof, build, kind):
    process = start(cprof, build, kind)
    cprof.cli("attach", process.pid, "--for=10ms", "-o", "/dev/null")
    assert (process.finish("\n").stdout, process.status) == ("sound\n", 0)


# The kernel lists a process's groups ahead of its filters.
@pytest.mark.needs_root
@pytest.mark.parametrize("kind, groups, causes", [
    ("no-restart", 0, "forbids restart_syscall"), ("no-restart", 20000, "forbids restart_syscall"),
    ("two-filters", 0, "different seccomp filters")])
def test_a_filter_that_could_kill_it(cprof, build, kind, groups, causes):
    process = start(cprof, build, kind, **({"extra_groups": range(groups)} if groups else {}))
    command = cprof.cli("attach", process.pid, "--for=10ms", "-o", "/dev/null", check=False)
    assert command.status == 1 and re.search(f"{causes}|outside any sandbox", command.stderr)
    assert (process.finish("\n").stdout, process.status) == ("sound\n", 0)


@pytest.mark.parametrize("title, arguments, shown", [
    ("titled: worker process s3cret idle", ["s3cret" + " " * 40], "titled: worker process"),
    ("s3cret: worker", ["s3cret"], None),
    ("titled: queue 7", [], "titled: queue 7"),
], ids=["after-role", "as-label", "no-arguments"])
def test_a_title_from_before_gives_no_argument_away(cprof, build, title, arguments, shown):
    program = shutil.copy(build.program("attach/titled.c"), cprof.folder / "titled")
    process = cprof.native([program, *arguments], wait=False)
    for flags, expected in ([], shown), (["--arguments"], title):
        process.write_line(title)
        process.read_line()
        attachment = Attachment(cprof, process.pid, "--max-size=1M", *flags)
        process.write_line(title)
        process.read_line()
        command = attachment.leave()
        assert command.report(by="process").row("fdatasync")["title"] == expected
        assert flags or b"s3cret" not in command.profile.read_bytes()
