"""Attaching to a program that calls a function and takes its address, through one slot."""
import shutil
from pathlib import Path

import pytest
from harness.attachment import Attachment
from harness.compiler import target_machine

pytestmark = pytest.mark.not_emulated("it has no ptrace")

ROUNDS, KEPT_BYTES = 100, 1000


def start(cprof, *command):
    service = cprof.native(list(command), wait=False)
    assert service.read_line() == "done"
    return service


def work(service):
    service.popen.stdin.write(b"x")
    service.popen.stdin.flush()
    assert service.read_line() == "done"


def code_of(pid, program):
    line, = [line for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
             if line.endswith(program.name) and "x" in line.split()[1]]
    first, end = (int(number, 16) for number in line.split()[0].split("-"))
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        memory.seek(first)
        return line, memory.read(end - first)


LINKS = [[], ["-Wl,-z,now"]]
if target_machine() == "x86_64":
    LINKS += [["-fno-plt"], ["-fcf-protection", "-Wl,-z,ibtplt"]]


@pytest.mark.parametrize("flags", LINKS, ids=" ".join)
def test_its_calls_are_counted_and_its_pointers_stay_equal(cprof, build, flags):
    program = build.program("attach/takes_addresses.c", "-O0", "-fPIE", "-pie", *flags)
    service = start(cprof, program)
    before = code_of(service.pid, program)
    for _ in range(2):
        attachment = Attachment(cprof, service.pid, "--heap=exact", "-t", "@memory,random")
        work(service)
        command = attachment.leave()
        report = command.report()
        assert [report.calls(name) for name in ("malloc", "free", "random")] == [
            2 * ROUNDS, ROUNDS, ROUNDS]
        held = cprof.report("--heap", command.profile)["rows"]
        assert sum(row["live_bytes"] for row in held) == ROUNDS * KEPT_BYTES
        assert code_of(service.pid, program) == before
        work(service)


def test_no_code_is_changed_unasked(cprof, build):
    program = build.program("attach/takes_addresses.c", "-O0", "-fPIE", "-pie")
    service = start(cprof, program)
    before = code_of(service.pid, program)
    attachment = Attachment(cprof, service.pid)
    work(service)
    assert code_of(service.pid, program) == before
    assert any("free" in subject for subject in attachment.leave().report().gaps("untraced-calls"))


@pytest.mark.parametrize("is_beside", [True, False])
def test_a_titled_program_is_named_after_the_link_that_started_it(cprof, build, is_beside):
    folder = cprof.tmpdir / "bin"
    folder.mkdir()
    link = (folder if is_beside else cprof.tmpdir) / "the-server"
    link.symlink_to(shutil.copy(build.program("attach/titled.cc"), folder))
    service = cprof.native([f"./{link.name}" if is_beside else link, "away"], cwd=folder,
                           wait=False)
    assert service.read_line() == "done"
    attachment = Attachment(cprof, service.pid)
    work(service)
    assert attachment.leave().report(by="site").row("write")["module"] == link.name
