"""Kills, full disks and meddling with the profile lose nothing and leave the program unharmed."""
import os
import random
import re
import sys
import time

import pytest

EVERY_KIND = ["calls 1000", "paths 30000", "threads 300", "forks 100"]
UNITS = sum(int(line.split()[1]) for line in EVERY_KIND)
either_way = pytest.mark.parametrize("way", ["preload", "run"])


@pytest.fixture
def churn(build):
    return build.program("churn.c")


def order(run, *lines):
    for line in lines:
        run.write_line(line)
        assert run.read_line() == "ok"


def assert_table_counts(run, calls):
    """The run ends well, and the fdatasync lines of its table add up."""
    assert run.finish().status == 0, run
    counts = re.findall(r"^ +\S+% +([\d,]+) .*  fdatasync\b", run.stderr, re.M)
    assert sum(int(count.replace(",", "")) for count in counts) == calls, run.stderr


@pytest.mark.parametrize("seed", range(4))
def test_sigkill_at_random_moments(cprof, build, tmp_path, seed):
    app, counter, moments = build.program("confirm.c"), tmp_path / "counter", random.Random(seed)
    for _ in range(50):
        counter.write_bytes(bytes(8))
        run = cprof.preload([app, counter], wait=False)
        # From within the loader to the steady state.
        time.sleep(10 ** moments.uniform(-4, -1.3))
        run.kill()
        confirmed = int.from_bytes(counter.read_bytes(), sys.byteorder)
        if confirmed or run.profile.exists():
            # Each of four threads may have made a call that it had no time to confirm.
            assert confirmed <= run.report().calls("access") <= confirmed + 4
            run.profile.unlink()


@pytest.mark.needs_root
@pytest.mark.not_emulated("nsenter is the host's program")
@pytest.mark.parametrize("when", ["at the start", "mid-run", "mid-run on an old kernel"])
def test_full_disk(cprof, build, churn, tmp_path, when):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = f"mount -t tmpfs -o size=1m tmpfs {disk} && echo mounted && cat"
    holder = cprof.native(["unshare", "--mount", "sh", "-c", mount], wait=False)
    assert holder.read_line() == "mounted"
    from_outside = f"/proc/{holder.pid}/root{disk}"

    def fill():
        assert cprof.native(["cp", "/dev/zero", f"{from_outside}/filler"], check=False).status

    if when == "at the start":
        fill()
    kernel = [build.program("old_kernel.c")] if "old" in when else []
    run = cprof.native(["nsenter", "--mount", "--target", holder.pid, *kernel, "env",
                        f"LD_PRELOAD={cprof.library}", churn], output=disk / "p.cprof", wait=False,
                       cpu="off" if kernel else None)
    order(run, "calls 5")
    if when == "at the start":
        assert_table_counts(run, 5)
        assert run.stderr.count("No space left on device") == 1
        return
    order(run, "paths 200")
    assert cprof.report(f"{from_outside}/p.cprof")["gaps"] == []
    fill()
    order(run, *EVERY_KIND)
    assert run.finish().status == 0 and "fdatasync" in run.stderr
    report = cprof.report(f"{from_outside}/p.cprof")
    assert report.calls("fdatasync") == 205 + UNITS
    assert report.gaps("profile-full")


@pytest.mark.not_emulated("it would take minutes")
def test_size_limit_keeps_the_counts(cprof, churn):
    run = cprof.preload([churn], max_size="1M", wait=False)
    order(run, *EVERY_KIND, "threads 3000", "forks 500")
    assert run.finish().status == 0
    assert run.profile.stat().st_blocks * 512 <= 1 << 20
    report = run.report()
    assert report.calls("fdatasync") == UNITS + 3500
    assert report.calls("access") == 30000
    assert report.gaps("profile-full")


@either_way
@pytest.mark.parametrize("fate", ["deleted", "renamed over"])
def test_profile_taken_away(cprof, churn, tmp_path, way, fate):
    run = getattr(cprof, way)([churn], wait=False)
    order(run, "calls 100")
    if fate == "deleted":
        run.profile.unlink()
    else:
        (tmp_path / "notes").write_text("someone's notes")
        os.replace(tmp_path / "notes", run.profile)
    order(run, "paths 5000")
    assert_table_counts(run, 5100)
    assert fate == "deleted" or run.profile.read_text() == "someone's notes"


@pytest.mark.not_emulated("it does not follow exec")
def test_child_does_not_write_into_a_file_that_replaced_the_profile(cprof, churn):
    other = cprof.preload([churn], input="calls 7")
    run = cprof.preload([churn], wait=False)
    order(run, "calls 1")
    os.replace(other.profile, run.profile)
    order(run, "execs 3")
    assert run.finish().status == 0
    assert run.report().calls("fdatasync") == 7


def test_renamed_profile_goes_on_counting(cprof, churn, tmp_path):
    run = cprof.preload([churn], wait=False)
    order(run, "calls 5")
    run.profile.rename(tmp_path / "moved.cprof")
    order(run, *EVERY_KIND)
    assert run.finish().status == 0
    assert cprof.report(tmp_path / "moved.cprof").calls("fdatasync") == 5 + UNITS


@either_way
@pytest.mark.not_emulated("it does not follow exec")
def test_live_runs_that_share_an_output_path_each_keep_a_profile(cprof, churn, tmp_path, way):
    folder = tmp_path / "shared"
    runs = [getattr(cprof, way)([churn], output=folder / "p.cprof", wait=False) for _ in range(3)]
    for number, run in enumerate(runs, 1):
        order(run, f"calls {number * 100}")
    for number, run in enumerate(runs, 1):
        order(run, f"execs {number}")
        assert run.finish().status == 0
    counts = sorted(cprof.report(path).calls("fdatasync") for path in folder.iterdir())
    assert counts == [101, 202, 303]
