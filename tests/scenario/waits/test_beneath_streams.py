"""The system calls that libc makes for a stream."""
import json

import pytest


@pytest.fixture
def streams(build, tmp_path):
    (tmp_path / "link").symlink_to("target")
    return build.program("waits/streams.c")


@pytest.mark.not_emulated("strace would see the emulator")
@pytest.mark.parametrize("mode", ["round_trip", "wide", "unflushed", "cut_short",
                                  "cut_short_uncancellable"])
def test_streams_make_the_calls_that_strace_sees(cprof, streams, tmp_path, mode):
    target = tmp_path / "target"
    traced = cprof.native(["strace", "-f", "-y", "-qq", streams, mode]).stderr
    lines = [line for line in traced.splitlines() if f"<{target}>" in line]
    alone = target.read_bytes()
    target.unlink()
    report, file = cprof.preload([streams, mode]).report(by="file"), str(tmp_path / "link")
    assert target.read_bytes() == alone
    for name in "read", "write", "lseek", "close":
        # The seek of fopen(…, "a") comes before the descriptor has the name that opened it.
        early = report.calls(name, file=str(target)) if name == "lseek" else 0
        assert report.calls(name, file=file) + early == sum(f"{name}(" in line for line in lines)
    assert report.total("bytes", "write", file=file) == len(alone)
    assert report.total("errors", "write") == mode.startswith("cut_short")
    assert not report["gaps"]


def test_the_rest_of_a_short_write_is_another(cprof, streams):
    row = cprof.preload([streams, "in_three_parts"]).report().row("write")
    assert (row["calls"], row["bytes"], row["errors"]) == (3, 3 << 16, 0)


def test_the_bytes_of_wide_functions_are_a_gap(cprof, streams):
    report = cprof.preload([streams, "wide"], trace="@stdio").report()
    assert report.gaps("untraced-calls") == ["bytes of wide streams"]


def test_their_site_is_the_call_into_stdio(cprof, streams):
    report = cprof.preload([streams, "round_trip"]).report(by="site")
    assert {row["site"] for row in report.rows("write")} == {"fill", "round_trip"}
    assert {row["site"] for row in report.rows("read")} == {"round_trip"}


def test_a_buffered_call_does_not_add_its_bytes_again(cprof, streams, tmp_path):
    run = cprof.preload([streams, "round_trip"], trace="@stdio")
    rows = json.loads(cprof.cli("report", run.profile, "--per", "file", "--format", "json").stdout)
    moved = [row["bytes"] for row in rows["rows"] if row["file"] == str(tmp_path / "link")]
    assert moved == [25003 + 25000]
    assert run.report().row("fputs")["bytes"] == 25003


@pytest.mark.not_emulated("it does not follow an exec")
def test_the_stream_of_popen_is_seen(cprof, streams):
    row = cprof.preload([streams, "piped"]).report(by="file").row("read", file="pipe")
    assert (row["calls"], row["bytes"]) == (2, 5)


def test_a_thread_can_be_cancelled_beneath_a_stream(cprof, streams):
    assert cprof.preload([streams, "cancelled"]).report(by="file").calls("read", file="pipe") == 1


@pytest.mark.parametrize("mode", ["left_over", "left_over_wide"])
def test_the_table_has_the_writes_of_exit_itself(cprof, streams, mode):
    run = cprof.preload([streams, mode], only="write")
    assert run.stdout == "left\n" and ", 2 calls\n" in run.stderr
    assert run.report()["run"]["state"] == "exited" and run.report().calls("write") == 2
