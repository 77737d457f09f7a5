"""Names and bytes stay right, and the program unharmed, when the kernel's state changes unseen."""
import signal

import pytest

from harness.compiler import ROOT, target_machine

CHECKS_ALL = "every call on one is checked"
PACES = pytest.mark.parametrize("pace", [[], ["busy"]], ids=["calm", "busy"])


@pytest.fixture
def app(build):
    return build.program("recorder/unseen.c", f"-I{ROOT}/preload/arch/{target_machine()}")


def by_file(report, name, column, folder):
    return {row["file"] and row["file"].removeprefix(f"{folder}/"): row[column]
            for row in report.rows(name)}


@PACES
@pytest.mark.not_emulated("the emulator itself reads the truncated page")
@pytest.mark.parametrize("verbose", [None, 3])
def test_a_page_that_has_gone_is_not_read(cprof, app, tmp_path, pace, verbose):
    report = cprof.preload([app, "pages", *pace], verbose=verbose).report(by="file,error")
    for name, file in [("access", "/absent"), ("connect", "unix:/absent"),
                       ("sendto", "unix:/absent"), ("sendmsg", "unix:/absent")]:
        assert report.calls(name, file=file, errno="ENOENT") == 3
        assert report.calls(name, errno="EFAULT") == 3
    assert report.calls("open", file="/absent") == 6
    assert by_file(report, "mmap", "bytes", tmp_path) == {"mapped": 4096, None: 4096}


@PACES
def test_relative_paths_follow_the_working_folder(cprof, app, tmp_path, pace):
    report = cprof.preload([app, "folders", *pace]).report(by="file")
    assert by_file(report, "access", "calls", tmp_path) == {"a/data": 3, "b/data": 2}
    assert by_file(report, "readlink", "calls", tmp_path) == {"a/link": 1}
    assert by_file(report, "lstat", "calls", tmp_path) == (
        {"/": 1500, str(tmp_path): 1500} if pace else {})
    assert report["gaps"] == []


def test_a_descriptor_does_not_lend_its_name(cprof, app, tmp_path):
    report = cprof.preload([app, "descriptors"]).report(by="file")
    assert by_file(report, "write", "bytes", tmp_path) == {
        "first": 1, "second": 2, "table": 4, "anon_inode:[eventfd]": 8, "third": 16}
    assert report["gaps"] == []


@PACES
def test_a_swap_between_checks_is_found_and_admitted(cprof, app, tmp_path, pace):
    report = cprof.preload([app, "rush", *pace]).report(by="file")
    written = by_file(report, "write", "calls", tmp_path)
    assert written["first"] + written["second"] == 6000
    assert written["first"] < 3000 + 1024
    assert written["first"] == 3000 or report.gaps("untraced-calls") == [
        "descriptors replaced unseen"]


@PACES
@pytest.mark.parametrize("ending", ["exit", "close", "dup2", "closefrom", "exec", "inline",
                                    "inline-and-open"])
def test_a_file_that_lives_between_two_checks_is_admitted(cprof, app, tmp_path, pace, ending):
    report = cprof.preload(["env", f"ENDING={ending}", app, "brief", *pace]).report(by="file")
    is_right = by_file(report, "write", "calls", tmp_path) == {"first": 3000, "second": 1}
    assert is_right or report.gaps("untraced-calls") == ["descriptors replaced unseen"]


def test_a_process_that_closes_unseen_has_every_call_checked(cprof, app, tmp_path):
    run = cprof.preload([app, "warned"], verbose=1)
    assert run.stderr.count(CHECKS_ALL) == 1
    report = run.report(by="file")
    assert by_file(report, "write", "calls", tmp_path) == {"first": 6000, "second": 1}
    assert report["gaps"] == []


@PACES
def test_closing_through_libc_raises_no_doubt(cprof, app, pace):
    run = cprof.preload([app, "libc", *pace], verbose=1)
    assert CHECKS_ALL not in run.stderr
    assert "descriptors replaced unseen" not in run.report().gaps("untraced-calls")


def test_a_descriptor_that_another_thread_closes_raises_no_doubt(cprof, app):
    # The thread that tries every number could also find the one that a sample opens for a moment.
    run = cprof.preload([app, "race"], verbose=1, cpu="off")
    assert CHECKS_ALL not in run.stderr
    assert "descriptors replaced unseen" not in run.report().gaps("untraced-calls")


def test_a_rotated_log_does_not_have_every_call_checked(cprof, app):
    assert CHECKS_ALL not in cprof.preload([app, "rotated", "busy"], verbose=1).stderr


def test_an_unseen_close_of_an_unused_descriptor_is_no_gap(cprof, app):
    assert cprof.preload([app, "unused", "busy"]).report()["gaps"] == []


@pytest.mark.not_emulated("the emulator has no ptrace")
def test_a_thread_that_is_stopped_in_cprof_holds_no_other_up(cprof, build):
    run = cprof.preload([build.program("recorder/stopped_thread.c", "-pthread")], cpu="off")
    assert run.stdout == "stopped in an open, and another made a pipe\n"


def test_only_bytes_that_are_taken_count(cprof, app):
    report = cprof.preload([app, "peeks"]).report()
    for name in "recv", "recvfrom", "recvmsg", "recvmmsg":
        assert (report.calls(name), report.total("bytes", name)) == (1200, 4000)


@PACES
def test_an_open_that_hangs_shows_its_path(cprof, app, tmp_path, pace):
    run = cprof.preload([app, "hang", *pace], check=False)
    assert run.status == -signal.SIGALRM
    assert [call["file"] for call in run.report()["unfinished"]] == [f"{tmp_path}/fifo"]


def test_formatted_input_counts_its_bytes(cprof, build, tmp_path):
    numbers = "".join(f"{number}\n" for number in range(5000))
    (tmp_path / "numbers").write_text(numbers)
    run = cprof.preload([build.program("recorder/scan.c", "-O2"), "numbers"], trace="@stdio",
                        input="7\n" * 5000)
    assert int(run.stdout) == sum(range(5000)) + 7 * 5000
    report = run.report(by="file")
    scanned = report.row("fscanf", file=f"{tmp_path}/numbers")
    assert (scanned["calls"], scanned["bytes"], scanned["errors"]) == (5001, len(numbers), 0)
    assert (report.calls("scanf"), report.total("bytes", "scanf")) == (5001, 10000)
    assert report.calls("getline") == report.calls("wprintf") == 1


def test_formatted_input_without_a_buffer_is_a_gap(cprof, build, tmp_path):
    (tmp_path / "numbers").write_text("12345\n")
    run = cprof.preload(["stdbuf", "-i0", build.program("recorder/scan.c", "-O2"), "numbers"],
                        trace="@stdio", input="67890\n")
    assert "bytes of the scanf family" in run.report().gaps("untraced-calls")


def test_io_that_could_not_be_looked_for_is_a_gap(cprof, app):
    report = cprof.preload([app, "blocked"]).report()
    assert report.gaps("untraced-calls") == (
        ["any IO of unseen around the wrappers"] if report.calls("open") else [])


@pytest.mark.parametrize("flags", [["-std=gnu89"], ["-std=gnu2x"],
                                   ["-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"]])
def test_renamed_functions_keep_the_name_that_was_written(cprof, build, tmp_path, flags):
    (tmp_path / "numbers").write_text("1\n")
    app = build.program("recorder/scan.c", *flags)
    written = {"fscanf": 2, "sscanf": 1, "snprintf": 1, "glob": 1}
    run = cprof.preload([app, "numbers"], only=",".join(written), input="")
    assert {row["name"]: row["calls"] for row in run.report()["rows"]} == written
    assert run.report()["gaps"] == []
    assert cprof.report(run.profile, "--only", "__isoc99_sscanf").calls() == 1


@PACES
def test_a_wait_on_a_fifo_is_idle(cprof, app, tmp_path, pace):
    report = cprof.preload([app, "fifo", *pace]).report(by="file")
    row = report.row("read")
    assert (row["file"], row["bytes"]) == (f"{tmp_path}/fifo", 3)
    # A reader that was kept off the processor finds the bytes there already.
    waits = [call for call in report["slowest"]
             if call["name"] == "read" and call["duration_ns"] > 1e6]
    assert bool(waits) == (row["max_ns"] > 1e6)
    assert all(call["idle"] for call in waits)
