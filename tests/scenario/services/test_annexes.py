"""What another user's processes are given to count in, and what that lets them do."""
import gzip
import json
import os
import shlex
import shutil
import signal
from pathlib import Path

import pytest
from harness import ROOT, wait_until
from harness.attachment import Attachment, children
from harness.places import AS_NOBODY, NOBODY, public_cprof

pytestmark = [pytest.mark.needs_root, pytest.mark.not_emulated("it does not follow an exec")]

NOBODY_DOES = shlex.join(AS_NOBODY)
ANOTHER_DOES = NOBODY_DOES.replace(str(NOBODY), str(NOBODY - 1))
# Asks, and is not traced itself.
ASKER = ["env", "-u", "LD_PRELOAD", "/usr/bin/python3", "-IS", "asker.py"]
SEALED = "EPERM EPERM EPERM EPERM EPERM"


@pytest.fixture
def run(cprof, build, public_path):
    """Starts a script as root, beside ./service, which does what each line of its input says."""
    command = public_cprof(cprof, public_path)
    shutil.copy(ROOT / "tests/workloads/services/asker.py", public_path)
    shutil.copy(build.program("attach/service.c", "-O1", "-pthread", "-Wl,-z,now"),
                public_path / "service")

    def start(script, *flags, **options):
        return cprof.native([command, "run", "--max-size=4M", *flags, "--", "sh", "-c", script],
                            output=public_path / "p.cprof", cwd=public_path, **options)
    return start


def tell(service, line):
    service.write_line(line)
    assert service.read_line() == "done"


@pytest.fixture
def service(run):
    """It has made 5 calls of pwrite as nobody."""
    traced = run(f"exec {NOBODY_DOES} ./service /dev/null", wait=False)
    assert traced.read_line() == "done"
    tell(traced, "work 5")
    return traced


def child_named(traced, name):
    (pid,) = (int(word) for path in Path(f"/proc/{traced.pid}/task").glob("*/children")
              for word in path.read_text().split()
              if Path(f"/proc/{word}/comm").read_text().strip() == name)
    return pid


def facts(report, *names):
    return [report["run"][name] for name in names]


def has_ended(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_a_user_sees_only_its_own_and_can_resize_nothing(run):
    traced = run(f"cat /seen-by-root; {ANOTHER_DOES} cat /seen-by-another; "
                 f"{NOBODY_DOES} cat /seen-by-nobody; {NOBODY_DOES} {shlex.join(ASKER)} ask")
    assert traced.stdout.splitlines() == [SEALED, "nobody"]
    files = {row["file"] for row in traced.report(by="file")["rows"]}
    assert {"/seen-by-root", "/seen-by-another", "/seen-by-nobody"} <= files


def test_a_user_can_spoil_only_its_own(cprof, run):
    traced = run(f"echo work 3 | ./service /dev/null; echo work 4 | {ANOTHER_DOES} ./service "
                 f"/dev/null; {NOBODY_DOES} {shlex.join(ASKER)} spoil")
    assert traced.status == 0
    command = cprof.cli("report", traced.profile, "--only=pwrite", "--format=csv", check=False)
    assert "damaged" in command.stderr and ",7," in command.stdout


def test_what_a_user_wrote_is_never_taken_for_a_record_of_roots(cprof, run):
    traced = run("echo work 3 | ./service /dev/null; head -c 128K p.cprof | "
                 f"{NOBODY_DOES} {shlex.join(ASKER)} imitate")
    command = cprof.cli("report", traced.profile, "--only=pwrite", "--format=json", check=False)
    assert [row["calls"] for row in json.loads(command.stdout)["rows"]] == [3]


def test_the_run_is_one_whatever_its_users(run, public_path):
    traced = run(f"echo work 3 | ./service /dev/null; echo work 4 | {NOBODY_DOES} ./service "
                 f"/dev/null; exec {NOBODY_DOES} ls /missing", check=False)
    (public_path / "service").unlink()
    report = traced.report(by="site")
    assert facts(report, "program", "exit_status", "profiles", "processes") == ["ls", 2, 1, 5]
    assert not report.gaps("untraced-process")
    assert report.calls("pwrite") == 7 and "cprof: ls (pid" in traced.stderr
    sites = [row["site"] for row in report["rows"] if row["name"] == "send"]
    assert sites and all(site.startswith("work") for site in sites)


def test_children_that_change_user_at_once_leave_no_gap(build, run, public_path):
    shutil.copy(build.program("services/crowd.c", "-pthread", "-w"), public_path / "crowd")
    shutil.copy(build.program("services/demoted.c", "-static"), public_path / "demoted")
    report = run("CHILD=./demoted ./crowd spawn 30 3").report()
    assert report.calls("fdatasync") == 3 * 90 and not report.gaps("untraced-process")


def test_every_command_reads_an_annex(cprof, run):
    traced = run(f"echo work 9 | {NOBODY_DOES} ./service /dev/null", "--heap", "--timeline=64K")
    for form in "pprof", "folded", "perfetto", "chrome", "prometheus":
        path = cprof.tmpdir / form
        cprof.cli("export", "--format", form, "-o", path, traced.profile)
        data = path.read_bytes()
        assert b"pwrite" in (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data), form
    assert " 1 row " in cprof.cli("diff", "--only=pwrite", traced.profile, traced.profile).stdout
    assert "work" in cprof.cli("report", "--heap", "--where=program=service", traced.profile).stdout
    assert traced.report("--since=-1h").calls("pwrite") == 9


def test_a_process_has_one_row_for_both_of_its_users(run):
    """With this many rows, a report puts away those of the processes that it has finished with."""
    script = ("import os, sys\n"
              "for i in range(5000): os.access(f'/none/{i}', 0)\n"
              "if not os.getuid(): os.execvp(sys.argv[1], sys.argv[1:] + sys.orig_argv)")
    traced = run(f"exec /usr/bin/python3 -ISc {shlex.quote(script)} {NOBODY_DOES}",
                 "--max-size=256M")
    rows = traced.report("--only=access", by="process,file")["rows"]
    assert [row["calls"] for row in rows if row["file"] == "/none/7"] == [2]


def test_the_first_process_need_not_be_its_users_first(run):
    traced = run(f"{NOBODY_DOES} true; exec {NOBODY_DOES} ./service /dev/null", wait=False)
    assert traced.read_line() == "done"
    os.kill(child_named(traced, "service"), signal.SIGKILL)
    report = traced.finish().report()
    assert facts(report, "program", "state", "at_least") == ["service", "killed", False]


def test_what_came_before_a_change_of_user_counts_once(run):
    script = ("import os, sys, time\n"
              "os.read(os.open('/dev/zero', 0), 8 << 20)\n"
              "while time.process_time() < 0.3: pass\n"
              "os.execvp(sys.argv[1], sys.argv[1:])")
    traced = run(f"{NOBODY_DOES} true; exec /usr/bin/python3 -ISc {shlex.quote(script)} "
                 f"{NOBODY_DOES} sleep 0.1")
    report = traced.report()
    assert 0.29e9 < report["run"]["cpu_ns"] < 0.58e9
    assert not [gap for gap in report.gaps("untraced-calls") if gap["subject"].startswith("IO of")]


def test_it_can_be_read_and_paused_while_it_runs(cprof, service):
    report = service.report()
    assert report.calls("pwrite") == 5
    assert facts(report, "state", "program") == ["running", "service"]
    cprof.cli("pause", child_named(service, "service"))
    tell(service, "work 100")
    cprof.cli("resume", service.profile)
    tell(service, "work 2")
    assert service.report().calls("pwrite") == 7
    assert service.finish().report().calls("pwrite") == 7


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_counts_survive_a_kill(service, number):
    keeper = child_named(service, "cprof-keeper")
    os.kill(keeper, signal.SIGTERM)
    service.kill(number)
    wait_until(lambda: has_ended(keeper), "the keeper's end")
    report = service.report()
    assert (report.calls("pwrite"), report["run"]["state"]) == (5, "killed")
    assert not report.gaps("unwritten-counts")


def test_a_killed_keeper_leaves_its_last_copy_and_a_gap(cprof, service):
    keeper = child_named(service, "cprof-keeper")
    wait_until(lambda: b"pwrite\0" in service.profile.read_bytes(), "a copy")
    wait_until(lambda: ") S " in Path(f"/proc/{keeper}/stat").read_text(), "the copy's end")
    os.kill(keeper, signal.SIGKILL)
    wait_until(lambda: has_ended(keeper), "the keeper's end")
    tell(service, "work 2")
    command = cprof.cli("resume", service.profile, check=False)
    assert command.status == 1 and "were not reached" in command.stderr
    report = service.finish().report()
    assert service.status == 0 and report.gaps("unwritten-counts") and report.calls("pwrite") <= 5


def test_a_stranger_can_neither_crowd_the_keeper_nor_prolong_it(cprof, run, public_path):
    traced = run(f"{NOBODY_DOES} printenv CPROF_JOIN; read line; "
                 f"echo work 4 | {NOBODY_DOES} ./service /dev/null", wait=False)
    ticket = traced.read_line()
    keeper = child_named(traced, "cprof-keeper")
    nobody = {"user": NOBODY, "cwd": public_path}
    assert cprof.native([*ASKER, "ask", ticket], **nobody).stdout == "refused\n"
    os.kill(keeper, signal.SIGSTOP)
    try:
        stranger = cprof.native([*ASKER, "flood", ticket], wait=False, **nobody)
        assert stranger.read_line() == "flooding"
    finally:
        os.kill(keeper, signal.SIGCONT)
    assert traced.finish("\n").report().calls("pwrite") == 4
    wait_until(lambda: has_ended(keeper), "the keeper's end")
    assert stranger.finish().status == 0


def test_attaching_gives_another_user_an_annex_too(cprof, run, public_path):
    service = cprof.native(["./service", "/dev/null", "worker"], wait=False, user=NOBODY,
                           cwd=public_path)
    assert service.read_line() == "done"
    attachment = Attachment(cprof, service.pid, "--children")
    tell(service, "work 5")
    for pid in service.pid, *children(service.pid):
        shared = [line for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
                  if " rw-s " in line]
        assert shared and all(" /memfd:" in line for line in shared)
    assert attachment.command.report().calls("pwrite") == 10
    report = attachment.leave().report()
    assert report.calls("pwrite") == 10
    assert facts(report, "program", "state") == ["service", "exited"]
