"""Profiles leave room for the program: on a small file system, and in the default folder."""
import os
import shutil

import pytest
from harness.places import mounted

pytestmark = pytest.mark.not_emulated("it starts the host's programs")

KB, MB = 1 << 10, 1 << 20
MOST_FILES, RUNS_BETWEEN_SWEEPS = 200, 50


@pytest.fixture
def small(tmp_path):
    with mounted("tmpfs", "mount -t tmpfs -o size=8m tmpfs mount", tmp_path / "small") as mount:
        yield mount


def free_bytes(mount):
    return shutil.disk_usage(mount.outside(mount.path)).free


def leave_free(mount, size):
    mount.outside(mount.path / "filler").write_bytes(bytes(free_bytes(mount) - size))


def order(run, *lines):
    for line in lines:
        run.write_line(line)
        assert run.read_line() == "ok"


def trace_on(mount, cprof, command, **options):
    return cprof.native([*mount.enter, "env", f"LD_PRELOAD={cprof.library}", *command], **options)


@pytest.mark.needs_root
@pytest.mark.parametrize("free, when", [(8 * MB, "before"), (MB, "before"), (MB, "during")])
def test_most_of_the_free_space_stays_free(cprof, build, small, free, when):
    profile = small.path / "p.cprof"
    if when == "before":
        leave_free(small, free)
    run = trace_on(small, cprof, [build.program("churn.c")], output=profile, timeline="16M",
                   wait=False)
    order(run, "calls 5")
    if when == "during":
        leave_free(small, free)
    order(run, "paths 30000", "threads 300", "forks 100", "execs 20", "calls 200000")
    assert free_bytes(small) >= free * 0.7
    assert run.finish().status == 0
    report = cprof.report(small.outside(profile))
    assert report.calls("fdatasync") == 230425 and report.gaps("profile-full")


@pytest.mark.needs_root
def test_no_compact_copy_is_made_in_the_last_space(cprof, build, small):
    profile = small.path / "p.cprof"
    trace_on(small, cprof, [build.program("churn.c")], input="paths 1500\n", output=profile)
    before = small.outside(profile).stat()
    leave_free(small, before.st_blocks * 512 + 64 * KB)
    cprof.native([*small.enter, cprof.path, "report", profile])
    assert small.outside(profile).stat().st_ino == before.st_ino
    small.outside(small.path / "filler").unlink()
    cprof.native([*small.enter, cprof.path, "report", profile])
    assert small.outside(profile).stat().st_size < before.st_size


@pytest.mark.needs_root
def test_many_profiles_leave_the_last_space(cprof, small):
    leave_free(small, MB)
    for _ in range(25):
        run = trace_on(small, cprof, ["true"], output=f"{small.path}/")
    assert free_bytes(small) >= 512 * KB
    assert "No space left on device; the profile is" in run.stderr


@pytest.mark.needs_root
def test_the_default_folder_keeps_to_its_share_of_a_small_file_system(cprof, build, small):
    for _ in range(30):
        trace_on(small, cprof, [build.program("churn.c")], input="paths 1500\n",
                 env={"TMPDIR": small.path})
        assert free_bytes(small) >= 4 * MB
    newest = max(small.outside(small.path / "cprof-0").glob("*.cprof"), key=os.path.getmtime)
    assert cprof.report(newest)["gaps"] == []


def test_the_default_folder_is_bounded(cprof, build):
    folder = cprof.tmpdir / f"cprof-{os.geteuid()}"

    def trace(output=None):
        run = cprof.preload([build.program("access_on_demand.c")], input="1\n", output=output)
        return folder / f"access_on_demand-{run.pid}.cprof"

    live = cprof.preload([build.program("churn.c")], output=None, wait=False)
    order(live, "calls 1")
    oldest = trace()
    trace(folder / "chosen.cprof")
    (folder / "notes-1.cprof").write_text("mine")
    spared = [folder / f"churn-{live.pid}.cprof", folder / "chosen.cprof", folder / "notes-1.cprof",
              trace(folder), trace().rename(folder / "renamed-1.cprof")]
    script = f"for i in $(seq {MOST_FILES + 2 * RUNS_BETWEEN_SWEEPS}); do LD_PRELOAD=$0 $1; done"
    cprof.native(["sh", "-c", script, cprof.library, shutil.which("true")], report="none")
    assert not oldest.exists() and [path for path in spared if not path.exists()] == []
    count = len(list(folder.glob("true-*")))
    assert MOST_FILES - 2 <= count <= MOST_FILES + RUNS_BETWEEN_SWEEPS + 1


def test_most_runs_do_not_list_the_default_folder(cprof):
    cprof.preload(["true"], output=None)
    calls = cprof.native(["strace", "-E", f"LD_PRELOAD={cprof.library}", "true"]).stderr
    assert "cprof-draft" in calls and "getdents" not in calls
