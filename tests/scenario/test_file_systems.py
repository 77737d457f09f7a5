"""A profile on each kind of file system: the program is not harmed, and no count is lost."""
import json
import mmap
import os
import shutil
import signal

import pytest
from harness.places import MOUNTS, mounted
from harness.process import wait_until
from harness.report import Report

pytestmark = [pytest.mark.needs_root, pytest.mark.not_emulated("it runs the system's tools")]

SMALL = 1 << 20
BTRFS = "truncate -s 32M image; mkfs.btrfs -q -M image >/dev/null; mount -o loop image "
XFS = "truncate -s 300M image; mkfs.xfs -q -K image; mount -o loop image "
KINDS = {
    "tmpfs": MOUNTS["tmpfs"],
    "overlayfs": MOUNTS["overlayfs"],
    "btrfs": BTRFS + "mount",
    "overlayfs-on-btrfs": MOUNTS["overlayfs"].replace("mount -t tmpfs tmpfs ", BTRFS),
}
RARE_KINDS = {"overlayfs-on-xfs": MOUNTS["overlayfs"].replace("mount -t tmpfs tmpfs ", XFS)}


class Disk:
    """A file system, and a /dev/shm, that only the commands started through this object see."""

    def __init__(self, cprof, mount):
        self.cprof = cprof
        self.mount = mount
        # On an overlay, a live profile with the same name and inode number keeps this one large.
        self.path = mount.path / f"p{os.getpid()}.cprof"
        self.file = mount.outside(self.path)

    def native(self, *command, **options):
        return self.cprof.native([*self.mount.enter, *command], **options)

    def trace(self, start, *command, **options):
        how = ([self.cprof.path, "run", "--"] if start == "run"
               else ["env", f"LD_PRELOAD={self.cprof.library}"])
        return self.native(*how, *command, output=self.path, **options)

    def report(self, *before):
        return Report(json.loads(
            self.native(*before, self.cprof.path, "report", "-f", "json", self.path).stdout))

    def staged(self):
        return list(self.mount.outside("/dev/shm").iterdir())


@pytest.fixture(params=KINDS)
def disk(request, cprof):
    script = f"mount -t tmpfs tmpfs /dev/shm; {(KINDS | RARE_KINDS)[request.param]}"
    with mounted(request.param, script, cprof.folder / "place") as mount:
        yield Disk(cprof, mount)


@pytest.fixture
def app(build):
    return build.program("lingering.c")


def calls(run, count):
    """Has the program make its calls, and returns its pid."""
    run.write_line(str(count))
    return int(run.read_line())


def state_and_calls(report):
    return report["run"]["state"], report.calls("access")


@pytest.mark.parametrize("start", ["run", "preload"])
def test_a_live_profile_is_read_and_paused_and_ends_whole(cprof, disk, app, start):
    run = disk.trace(start, app, wait=False)
    calls(run, 10)
    assert state_and_calls(disk.report()) == ("running", 10)
    assert state_and_calls(disk.report("unshare", "-pf", "--mount-proc")) == ("running", 10)
    disk.native(cprof.path, "pause", disk.path)
    pid = calls(run, 7)
    disk.native(cprof.path, "resume", str(pid))
    calls(run, 3000)
    assert "in use" in disk.trace(start, "true").stderr
    assert run.finish().status == 0
    assert disk.staged() == []
    assert state_and_calls(disk.report()) == ("exited", 3010)
    assert disk.file.stat().st_size < 2 * SMALL
    assert cprof.report(shutil.copy(disk.file, cprof.folder)).calls("access") == 3010


@pytest.mark.parametrize("start", ["run", "preload"])
def test_counts_survive_a_kill_of_the_whole_tree(disk, app, start):
    run = disk.trace(start, app, wait=False)
    calls(run, 100)
    run.kill()
    wait_until(lambda: disk.report()["run"]["state"] == "killed", "the end")
    assert disk.staged() == [] and disk.file.stat().st_size < SMALL
    assert state_and_calls(disk.report()) == ("killed", 100)


@pytest.mark.parametrize("start", ["run", "preload"])
def test_a_daemon_outlives_the_first_process(disk, app, start):
    run = disk.trace(start, app, "daemon", wait=False)
    pid = calls(run, 5)
    try:
        os.waitid(os.P_PID, run.pid, os.WEXITED | os.WNOWAIT)
        calls(run, 3000)
        assert disk.report().calls("access") == 3005
        calls(run, 5)
    finally:
        os.kill(pid, signal.SIGKILL)
    assert disk.report().calls("access") == 3010


def test_a_program_joins_after_the_run_has_ended(disk, app):
    ticket = disk.trace("run", "printenv", "CPROF_JOIN").stdout.strip()
    assert disk.file.stat().st_size < SMALL
    disk.trace("preload", app, input="3000\n", env={"CPROF_JOIN": ticket})
    assert disk.staged() == [] and disk.report().calls("access") == 3000


@pytest.mark.parametrize("disk", ["btrfs", "overlayfs-on-btrfs"], indirect=True)
def test_a_full_disk_that_copies_on_write(disk, app):
    run = disk.trace("run", app, wait=False)
    calls(run, 10)
    filler = disk.path.with_name("filler")
    disk.native("sh", "-c", 'for size in 1M 4K 4K; do dd if=/dev/zero of="$0" bs=$size '
                'oflag=append conv=notrunc; sync -f "$0"; done', filler)
    calls(run, 3000)
    assert run.finish().status == 0
    assert disk.report().calls("access") == 3010
    disk.native("sh", "-c", 'rm "$0"; sync -f "$1"', filler, disk.path)
    assert disk.report().calls("access") == 3010 and disk.staged() == []


@pytest.mark.parametrize("disk", ["btrfs"], indirect=True)
def test_a_reader_without_the_shared_memory_gets_checkpoints_and_a_gap(cprof, disk, app):
    run = disk.trace("run", app, wait=False)
    calls(run, 10)

    def read():
        return Report(json.loads(cprof.cli("report", "-f", "json", disk.file, check=False).stdout))
    wait_until(lambda: state_and_calls(read()) == ("running", 10), "a checkpoint")
    assert read().gaps("unwritten-counts") == [str(disk.file)]


@pytest.mark.parametrize("change", ["mv", "rm"])
def test_a_live_profile_is_moved_or_deleted(disk, change):
    moved = disk.path.with_name("moved")
    run = disk.trace("run", change, disk.path, *([moved] if change == "mv" else []))
    assert "deleted or moved" in run.stderr and disk.staged() == []
    if change == "mv":
        assert disk.cprof.report(disk.mount.outside(moved)).calls("renameat2") == 1


@pytest.mark.parametrize("disk", ["btrfs"], indirect=True)
def test_counts_that_nobody_reads_are_freed_after_a_week(disk, app):
    run = disk.trace("preload", app, wait=False)
    calls(run, 1)
    run.kill()
    disk.file.unlink()
    [orphan] = disk.staged()
    os.utime(orphan, (1, 1))
    disk.trace("run", "true")
    assert disk.staged() == [orphan]
    found = orphan.stat()
    os.utime(orphan, (found.st_atime, found.st_mtime - 8 * 24 * 3600))
    disk.trace("run", "true")
    assert disk.staged() == []


@pytest.mark.parametrize("disk", ["btrfs"], indirect=True)
@pytest.mark.parametrize("start", ["run", "preload"])
def test_counts_survive_the_emptying_of_shared_memory(disk, app, start):
    run = disk.trace(start, app, wait=False)
    calls(run, 10)
    disk.staged()[0].unlink()
    calls(run, 5)
    assert "cannot write" not in run.finish().stderr
    assert state_and_calls(disk.report()) == ("exited", 15)


@pytest.mark.parametrize("disk", ["btrfs"], indirect=True)
def test_calls_made_while_the_profile_is_written_are_a_gap(cprof, disk, build):
    # Holding up the write lets the other thread run, however busy the machine is.
    disk.native("strace", "-o", "/dev/null", "-e", "inject=pwrite64:delay_exit=100000", "-E",
                f"LD_PRELOAD={cprof.library}", build.program("busy_at_exit.c", "-pthread"),
                output=disk.path)
    report = Report(json.loads(
        disk.native(cprof.path, "report", "-f", "json", disk.path, check=False).stdout))
    assert [gap["kind"] for gap in report["gaps"]] == ["unwritten-counts"]
    assert report.calls("access") > 0 and disk.staged() == []


@pytest.mark.parametrize("disk", ["overlayfs"], indirect=True)
def test_no_names_are_appended_under_a_writer_that_is_not_listed_yet(disk, app):
    run = disk.trace("run", app, wait=False)
    calls(run, 10)
    with disk.file.open("r+b") as file:
        mapping = mmap.mmap(file.fileno(), SMALL)
    with mapping:
        assert run.finish().status == 0
        assert mapping.find(b"\4\0\0\0main\0") < 0


@pytest.mark.parametrize("disk, staged", [("overlayfs", 0), ("overlayfs-on-xfs", 1)],
                         indirect=["disk"])
def test_an_overlay_is_staged_if_a_copy_can_share_its_blocks(disk, app, staged):
    run = disk.trace("preload", app, wait=False)
    calls(run, 10)
    assert len(disk.staged()) == staged
    assert run.finish().status == 0
    assert disk.staged() == [] and disk.report().calls("access") == 10
