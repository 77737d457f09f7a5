"""A thread that meets many files at once keeps light calls, which tell all that records would."""
import json
import re
from pathlib import Path

import pytest

from harness.compiler import target_machine
from harness.process import wait_until
from harness.report import Report

FILES, MORE_THAN_ARE_NAMED, LEAST_NAMED = 700, 24000, 16384
CLOCKS = Path("/sys/devices/system/clocksource/clocksource0/available_clocksource")


@pytest.fixture
def app(build):
    return build.program("recorder/bursts.c", "-pthread")


def column(report, name, key, folder):
    """By the name of each file in the folder."""
    return {row["file"].removeprefix(f"{folder}/"): row[key] for row in report.rows(name)
            if (row["file"] or "").startswith(f"{folder}/")}


def each(value, stems="f", first=0):
    return {f"{stem}{n}": value(n) for stem in stems for n in range(first, FILES)}


@pytest.mark.parametrize("case", ["walk", "killed"])
def test_each_file_keeps_its_calls_bytes_and_errors(cprof, app, tmp_path, case):
    run = cprof.preload([app, case], check=case == "walk")
    report = run.report(by="file")
    assert column(report, "fstatat", "calls", tmp_path) == each(lambda n: 2)
    assert column(report, "fstatat", "errors", tmp_path) == each(lambda n: 1)
    assert column(report, "open", "calls", tmp_path) == each(lambda n: 1)
    assert column(report, "write", "bytes", tmp_path) == each(lambda n: n, first=1)
    assert not report.gaps("folded-detail") and not report.gaps("untimed-calls")
    assert run.report(by="error").calls("fstatat", errno="ENOENT") == FILES
    for row in report.rows("open"):
        assert 0 < row["min_ns"] == row["total_ns"] == row["max_ns"]
        assert row["p50_ns"] == pytest.approx(row["total_ns"], rel=0.04, abs=1)
    for row in report.rows("fclose"):
        assert row["self_ns"] < row["total_ns"]


def test_a_killed_process_lived_as_long_as_its_calls_took(cprof, app):
    report = cprof.preload([app, "killed"], check=False, cpu="off").report()
    assert report["run"]["elapsed_ns"] >= report.total("self_ns")


def test_a_file_that_is_cut_short_gives_the_calls_before_the_cut(cprof, app, tmp_path):
    with open(cprof.preload([app, "walk"]).profile, "rb") as file:
        data = file.read(1 << 22)
    # A block is claimed before the names of the files whose calls it holds.
    (tmp_path / "cut").write_bytes(data[:data.index(f"{tmp_path}/f{FILES // 2}\0".encode())])
    result = cprof.cli("report", "--by", "file", "--format", "json", "cut", check=False)
    assert "truncated" in result.stderr
    written = column(Report(json.loads(result.stdout)), "write", "bytes", tmp_path)
    assert written == {f"f{n}": n for n in range(1, FILES // 2)}


def test_the_first_screen_has_every_call(cprof, app):
    run = cprof.preload([app, "unusual"])
    for screen in run.stderr, cprof.cli("report", run.profile).stdout:
        assert "made 2,000 write calls of 1 byte each on" in " ".join(screen.split())
        assert f"{run.report().calls():,} calls" in screen


def test_heavy_large_and_renamed_files(cprof, app, tmp_path):
    written = column(cprof.preload([app, "unusual"]).report(by="file"), "write", "bytes", tmp_path)
    assert written == each(lambda n: n, first=1) | {
        "busy": 2000, "large": 3 << 20, "draft": 1, "final": 2}


def test_threads_and_children_keep_their_own(cprof, app, tmp_path):
    report = cprof.preload([app, "company"]).report(by="file,thread")
    assert report.calls("write", file=f"{tmp_path}/shared") == 2
    assert column(report, "fstatat", "calls", tmp_path) == each(lambda n: 2, "ftpc")
    threads = column(report, "fstatat", "tid", tmp_path)
    owners = {stem: {tid for name, tid in threads.items() if name[0] == stem} for stem in "ftpc"}
    assert owners["f"] == owners["p"] and len(set.union(*owners.values())) == 3


def test_a_file_that_has_a_name_keeps_it_when_later_ones_get_none(cprof, app, tmp_path):
    report = cprof.preload([app, "twice"]).report(by="file")
    assert report.calls("access") == 2 * MORE_THAN_ARE_NAMED
    calls = column(report, "access", "calls", tmp_path)
    assert all(calls[f"f{n}"] == 2 for n in range(LEAST_NAMED))
    assert report.gaps("folded-detail") == ["files"]


def test_light_calls_name_more_files_than_records_would(cprof, app, tmp_path):
    if target_machine() == "x86_64" and CLOCKS.exists() and "tsc" not in CLOCKS.read_text().split():
        pytest.skip("without a trusted counter there are no bursts")
    calls = column(cprof.preload([app, "twice"]).report(by="file"), "access", "calls", tmp_path)
    assert all(calls[f"f{n}"] == 2 for n in range(20000))


def test_a_report_by_files_says_first_how_much_its_rows_lack(cprof, app, tmp_path):
    run = cprof.preload([app, "two_folders"], trace="matches_nothing")
    made = 2 * MORE_THAN_ARE_NAMED
    lost = made - run.report(by="folder").calls("access", folder=f"{tmp_path}/a") - run.report(
        by="folder").calls("access", folder=f"{tmp_path}/b")
    assert made / 4 < lost <= made - LEAST_NAMED
    for question in (["--per", "folder", "--only", "access"],
                     ["--by", "file", "--where", "function=access"],
                     ["--where", f"folder={tmp_path}/b", "--only", "access"]):
        gap = run.report(*question)["gaps"][0]
        assert (gap["subject"], gap["count"]) == ("files", lost)
        share = re.match(r"(\d+)% of the calls on files, with [\d.]+% of their time, are in",
                         gap["detail"])
        assert int(share[1]) == pytest.approx(100 * lost / made, abs=1)
    assert "% of their bytes" in cprof.cli("report", "--per", "folder", run.profile).stdout
    assert "%" not in json.dumps(run.report(by="site")["gaps"])


@pytest.mark.not_emulated("it keeps the pages above the program break")
def test_a_path_in_a_page_that_has_gone_still_faults(cprof, app, tmp_path):
    report = cprof.preload([app, "pages_go"]).report(by="file,error")
    assert report.calls("open", file=f"{tmp_path}/f1") == 3 * FILES + 1
    assert report.calls("open", errno="EFAULT") == 5 * FILES


def test_printing_and_flags_on_a_busy_thread(cprof, app, tmp_path):
    run = cprof.preload([app, "streams"], trace="@stdio")
    report, file = run.report(by="file"), f"{tmp_path}/printed"
    row = report.row("fprintf", file=file)
    assert (row["calls"], row["errors"], row["bytes"]) == (4000, 2000, 5 * 2000)
    assert report.row("printf")["bytes"] == len(run.stdout)
    assert report.calls("fcntl", file=file) == report.total("errors", "fcntl") == 2000
    assert report.total("bytes", "lseek") == 0 < report.calls("lseek", file=file)


def test_a_lock_is_named_by_its_first_use_in_any_thread(cprof, app):
    rows = cprof.preload([app, "locks"]).report(by="lock").rows("pthread_mutex_lock")
    assert [row["lock"].split(" ", 1)[1] for row in rows] == ["(first used in lock_first)"] * 3


def test_they_are_dated(cprof, app, tmp_path):
    run = cprof.preload([app, "pause"])
    assert run.report(by="time").calls("fstatat") == 4 * FILES
    times = column(run.report(by="time,file"), "fstatat", "time_ns", tmp_path)
    earlier = [time for name, time in times.items() if name[0] == "f"]
    later = [time for name, time in times.items() if name[0] == "g"]
    assert max(earlier) < min(later)


def test_a_call_that_never_returns_has_its_file(cprof, app, tmp_path):
    run = cprof.preload([app, "hang"], wait=False)
    run.read_line()
    wait_until(lambda: [call["file"] for call in run.report()["unfinished"]]
               == [f"{tmp_path}/second"], "the open read")
    run.kill()
    assert column(run.report(by="file"), "read", "calls", tmp_path) == {
        "f1": 1, "first": 1, "second": 1}
