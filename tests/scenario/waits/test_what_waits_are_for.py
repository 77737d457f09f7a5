"""Waits on a peer, contention outside pthread's locks, and asynchronous IO."""
import pytest
from harness.compiler import target_machine

MS = 1_000_000
PYTHON = "/usr/bin/python3"


@pytest.mark.parametrize("watched, peer", [
    ("c", "socket"), ("p", "pipe"), ("ecp", "socket"), ("cc", None), ("le", None), ("cl", None),
    ("pp", None), ("cpppp", None)])
def test_a_wait_on_one_peer_names_it(cprof, build, tmp_path, watched, peer):
    report = cprof.preload([build.program("waits/polls.c"), watched]).report(by="file")
    file = f"unix:{tmp_path}/peer" if peer == "socket" else peer
    for name in "poll", "select", "epoll_wait":
        row = report.row(name, file=file)
        assert row["calls"] - row["errors"] == 300, name


def contention(cprof, build, *arguments):
    run = cprof.preload([build.program("waits/held.c"), *map(str, arguments)])
    return run, [row for row in run.report(by="lock").rows() if row["contended"]]


@pytest.mark.parametrize("words, place, woken, is_lock", [
    pytest.param((2, 0), 0, 0, True, id="mutex"),
    pytest.param((0x7fffffff, 0), 0, 0, True, id="reader"),
    pytest.param((0xffffffff, 0), 0, 0, True, id="reader-behind-writers"),
    pytest.param((0x80000003, 7), 1, 8, True, id="writer"),
    pytest.param((0, 2), 1, 3, False, id="condition"),
    pytest.param((0xffffffff, 7), 1, 8, False, id="condition-after-minus-one"),
    pytest.param((0xffffffff, 0), 0, 1, False, id="parked")])
def test_a_futex_is_contended_only_if_it_is_a_lock(cprof, build, words, place, woken, is_lock):
    run, rows = contention(cprof, build, "futex", *words, place, woken)
    assert [(row["name"], row["lock"]) for row in rows] == [("futex_wait", "words")] * is_lock
    assert all(row["wait_ns"] >= 19 * MS for row in rows)
    working = [call["name"] for call in run.report()["slowest"] if not call["idle"]]
    assert ("futex_wait" in working) == is_lock


@pytest.mark.parametrize("name", ["flock", "fcntl"])
def test_a_wait_for_a_file_lock_is_contention(cprof, build, tmp_path, name):
    _, (row,) = contention(cprof, build, name)
    assert (row["name"], row["lock"], row["contended"]) == (name, str(tmp_path / "guarded"), 1)
    assert row["wait_ns"] >= 19 * MS


def test_taking_the_mutex_back_is_contention(cprof, build):
    run, (row,) = contention(cprof, build, "relock")
    assert (row["name"], row["lock"]) == ("cond_relock", "mutex") and row["wait_ns"] >= 19 * MS
    wait = run.report().row("pthread_cond_wait")
    assert 19 * MS <= wait["self_ns"] <= wait["total_ns"] - row["wait_ns"] + MS
    assert contention(cprof, build, "signal")[1] == []


def test_the_gil_is_a_lock(cprof):
    script = """
import threading, time
def spin():
    while not done: pass
done = False
threading.Thread(target=spin).start()
for _ in range(10): time.sleep(0.001)
done = True"""
    report = cprof.preload([PYTHON, "-Sc", script]).report(by="lock")
    row = report.row("pthread_cond_timedwait", lock="GIL")
    assert row["contended"] == row["calls"] == report.calls("pthread_cond_timedwait")
    assert row["wait_ns"] == row["total_ns"] >= 4 * MS


def run_if_offered(cprof, *command):
    (cprof.folder / "data").write_bytes(b"x" * (2 << 20))
    if cprof.native(command, check=False).status == 77:
        pytest.skip("the kernel or the file system does not offer it")
    return cprof.preload(command).report(by="file")


@pytest.mark.parametrize("kind, starts, ends", [("posix", "aio_read", "aio_return"),
                                                ("native", "io_submit", "io_getevents")])
def test_asynchronous_io_has_rows(cprof, build, kind, starts, ends):
    report = run_if_offered(cprof, build.program("waits/asynchronous.c"), kind)
    assert report.calls(starts) == 1 and report.row(ends)["bytes"] == 4096


def test_a_ring_has_rows_and_a_gap(cprof, build):
    report = run_if_offered(cprof, build.program("waits/asynchronous.c"), "ring")
    assert report.calls("io_uring_enter") == 1
    assert report.gaps("untraced-calls") == ["IO through io_uring"]


@pytest.mark.not_emulated("it has no io_uring")
def test_so_has_a_ring_of_liburing(cprof, build):
    report = run_if_offered(cprof, build.program("waits/ring.c", "-luring"))
    assert report.calls("io_uring_submit_and_wait") == 5
    assert report.gaps("untraced-calls") == ["IO through io_uring"]


@pytest.mark.not_emulated("the faults would be the emulator's")
def test_io_through_a_mapping_is_a_gap(cprof, build):
    report = run_if_offered(cprof, build.program("waits/asynchronous.c"), "mapped")
    assert report.gaps("untraced-calls") == ["IO through mapped files"]


def test_other_blocking_calls_have_rows(cprof):
    script = """
import ctypes, os, pwd
libc = ctypes.CDLL(None)
assert libc.thrd_sleep((ctypes.c_long * 2)(0, 2000000), None) == 0
assert libc.semop(-1, None, 0) == libc.msgrcv(-1, None, 0, 0, 0) == -1
assert os.eventfd_read(os.eventfd(3)) == 3 and pwd.getpwnam("root").pw_uid == 0"""
    report = cprof.preload([PYTHON, "-Sc", script]).report()
    assert report.row("thrd_sleep")["total_ns"] >= 2 * MS
    assert report.row("semop")["errors"] == report.row("msgrcv")["errors"] == 1
    assert report.calls("eventfd_read") == report.calls("getpwnam_r") == 1


@pytest.mark.parametrize("later_renames", [0, 40])
def test_names_follow_renames_among_many_descriptors(cprof, tmp_path, later_renames):
    script = f"""
import os
spare = [os.open("/dev/null", os.O_RDONLY) for _ in range(50)]
os.mkdir("old"), os.mkdir("0"), os.symlink("target", "link")
files = [os.open(name, os.O_WRONLY | os.O_CREAT) for name in ("old/moved", "link")]
os.rename("old", "new")
for i in range({later_renames}): os.rename(str(i), str(i + 1))
for file in files: os.write(file, b"x")"""
    report = cprof.preload([PYTHON, "-Sc", script]).report(by="file")
    assert {row["file"] for row in report.rows("write")} == {
        str(tmp_path / "new/moved"), str(tmp_path / "link")}


@pytest.mark.not_emulated("it has no io_uring")
@pytest.mark.parametrize("settings", [{}, {"only": "malloc"}])
def test_no_sample_cuts_a_wait_on_a_ring_short(cprof, build, settings):
    run = cprof.preload([build.program("waits/ring_timeouts.c", "-luring")], check=False,
                        **settings)
    if run.status == 77:
        pytest.skip("the kernel does not offer it")
    assert run.stdout == "0 cut short\n"
    assert cprof.report("--cpu", run.profile).row("compute")["samples"] > 0
    assert bool(run.report().calls("io_uring_enter2")) == (not settings)


@pytest.mark.not_emulated("it has no io_uring")
def test_a_ring_that_only_inline_calls_drive_is_found_by_a_sample(cprof, build):
    run = cprof.preload([build.program("waits/inline_ring.c", "-l:liburing.a")], check=False)
    if run.status == 77:
        pytest.skip("the kernel does not offer it")
    assert int(run.stdout) <= (target_machine() == "aarch64")
    assert run.report().gaps("untraced-calls") == ["IO through io_uring"]
    assert run.report().gaps("unsampled-cpu") == ["CPU samples"]


@pytest.mark.not_emulated("the emulator's own sleeps look like the program's")
@pytest.mark.parametrize("bits", [32, 64])
def test_functions_that_block_inside_libc_have_rows(cprof, build, bits):
    program = build.program("waits/composite.c", f"-D_FILE_OFFSET_BITS={bits}")
    report = cprof.preload([program]).report()
    for name in "fts_children fts_read glob wordexp scandirat lio_listio".split():
        assert report.calls(name) == 1, name
    assert report.calls("once_wait") == 2
