"""Places where a thread must not be borrowed, and secrets from before an attachment."""
import re
import shutil
from pathlib import Path

import pytest
from harness import wait_until
from harness.attachment import Attachment, wait_until_blocked

pytestmark = pytest.mark.not_emulated("it has no ptrace")


def start(cprof, build, kind):
    program = build.program("attach/delicate.c", "-pthread", "-Wl,-z,now")
    process = cprof.native([program, kind], wait=False)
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


@pytest.mark.needs_root
@pytest.mark.parametrize("kind, causes", [
    ("no-restart", "forbids restart_syscall"), ("two-filters", "different seccomp filters")])
def test_a_filter_that_could_kill_it(cprof, build, kind, causes):
    process = start(cprof, build, kind)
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
