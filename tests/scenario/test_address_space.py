"""The profile's mapping takes little from the program, and nothing from its core dump."""
import re
import resource

import pytest

pytestmark = pytest.mark.not_emulated("the emulator has mappings and limits of its own")


def profile_mapping(run):
    """The size and the flags of the profile's mapping, from the smaps that the program printed."""
    size_kb, flags = re.search(rf"{re.escape(str(run.profile))}\nSize: +(\d+).*?VmFlags:([^\n]*)",
                               run.stdout, re.DOTALL).groups()
    return int(size_kb) << 10, flags.split()


@pytest.mark.parametrize("start", ["run", "preload"])
def test_a_limit_set_before_the_start(cprof, start):
    limit = 4 << 30
    run = getattr(cprof, start)(
        ["cat", "/proc/self/smaps"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)))
    size, flags = profile_mapping(run)
    assert size < limit / 200 and "dd" in flags


def test_a_limit_set_after_the_start(cprof):
    run = cprof.run(["sh", "-c", "ulimit -v 4194304; cat /proc/$$/smaps; true"])
    assert profile_mapping(run)[0] < (4 << 30) / 200


@pytest.mark.parametrize("start", ["run", "preload"])
def test_little_more_is_mapped_than_is_used(cprof, start):
    assert profile_mapping(getattr(cprof, start)(["cat", "/proc/self/smaps"]))[0] == 1 << 20


@pytest.mark.parametrize("words", [[], ["confined"], ["vast"]], ids=["free", "confined", "vast"])
def test_the_mapping_follows_what_other_processes_add(cprof, build, words):
    run = cprof.run([build.program("fills_profile.c"), *words])
    report = run.report(by="file")
    assert run.profile.stat().st_size > 2 << 20
    assert [row["calls"] for row in report.rows("access")] == [2] * 8000
    assert report.gaps("profile-full") == []


@pytest.mark.needs_root
@pytest.mark.parametrize("capabilities", ["+ipc_lock", "-ipc_lock"])
def test_locking_all_memory_leaves_the_reserve_out(cprof, build, capabilities):
    limit = 8 << 20
    run = cprof.native(["prlimit", f"--memlock={limit}", "setpriv",
                        f"--bounding-set={capabilities}", "env", f"LD_PRELOAD={cprof.library}",
                        build.program("locks_memory.c")],
                       output=cprof.folder / "p.cprof")
    resident_kb = re.findall(r"p\.cprof\n.*?Rss: +(\d+)", run.stdout, re.DOTALL)
    assert 0 < sum(map(int, resident_kb)) << 10 < limit / 8
    report = cprof.report(cprof.folder / "p.cprof")
    assert report.calls("access") == 3000
    assert report["gaps"] == []
    flags = re.findall(r"(?:/libc\.so\.6|\[stack\])\n.*?VmFlags:([^\n]*)", run.stdout, re.DOTALL)
    assert flags and all("lo" in words.split() for words in flags)


@pytest.mark.needs_root
def test_locking_more_than_the_limit_still_fails(cprof, build):
    run = cprof.native(["prlimit", "--memlock=65536", "setpriv", "--bounding-set=-ipc_lock", "env",
                        f"LD_PRELOAD={cprof.library}", build.program("locks_memory.c")],
                       check=False)
    assert run.status == 1
