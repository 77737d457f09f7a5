"""Names, failures and durations stay right on the shorter paths that a busy thread takes."""
import re

import pytest

from harness.compiler import ROOT, target_machine

ROUNDS, MORE_THAN_ARE_NAMED = 3000, 17000
MOST_CALLS_TO_EARN_A_NAME = 50


@pytest.fixture
def app(build):
    return build.program("recorder/busy_files.c", f"-I{ROOT}/preload/arch/{target_machine()}")


def test_no_path_is_named_by_a_folder_that_was_left_unseen(cprof, app, tmp_path):
    report = cprof.preload([app, "wander"]).report(by="file")
    assert report.calls("access") == 3 * ROUNDS + MORE_THAN_ARE_NAMED
    assert report.calls("access", file=f"{tmp_path}/a/heavy") == ROUNDS
    assert report.calls("access", file=f"{tmp_path}/b/heavy") > ROUNDS - MOST_CALLS_TO_EARN_A_NAME
    light = [match.groups() for row in report.rows("access")
             if (match := re.search(r"/([ab])/([ab])\d+$", row["file"] or ""))]
    assert light and all(folder == letter for folder, letter in light)


def test_a_descriptor_earns_the_name_of_its_own_file(cprof, app, tmp_path):
    report = cprof.preload([app, "late_names"]).report(by="file")
    assert report.calls("write") == 3 * ROUNDS
    for name in "last", "earlier", "new":
        calls = report.calls("write", file=f"{tmp_path}/{name}")
        assert ROUNDS - MOST_CALLS_TO_EARN_A_NAME < calls <= ROUNDS


def test_a_renamed_file_does_not_earn_the_name_of_its_successor(cprof, app, tmp_path):
    report = cprof.preload([app, "rotation"]).report(by="file")
    for name in "log", "journal":
        assert report.calls("write", file=f"{tmp_path}/{name}") == 0
        calls = report.calls("write", file=f"{tmp_path}/{name}.1")
        assert ROUNDS - MOST_CALLS_TO_EARN_A_NAME < calls <= ROUNDS


@pytest.mark.not_emulated("it reads a path before it looks at the other arguments")
def test_a_failure_does_not_vouch_for_a_path_that_was_never_read(cprof, app, tmp_path):
    report = cprof.preload([app, "failures"]).report(by="file,error")
    for name, errno in ("mkdir", "EEXIST"), ("open", "EEXIST"), ("readlink", "EINVAL"):
        assert report.calls(name, file=f"{tmp_path}/file", errno=errno) == ROUNDS
    assert report.calls("readlink", file=None) == report.calls("link", file=None) == ROUNDS


def test_a_close_ends_a_name(cprof, app, tmp_path):
    report = cprof.preload([app, "closes"]).report(by="file")
    for name, writes in ("seen", ROUNDS), ("unseen", 2 * ROUNDS):
        assert report.calls("write", file=f"{tmp_path}/{name}") == writes
        assert report.calls("close", file=f"{tmp_path}/{name}") == ROUNDS
    assert report.total("errors", "close") == report.calls("close", file=None) == ROUNDS
    assert report["gaps"] == []


@pytest.mark.not_emulated("translating code takes longer than the tolerance")
def test_percentiles_of_calls_that_take_microseconds(cprof, app):
    run = cprof.preload([app, "reads"])
    took = sorted(map(int, run.stdout.split()))
    row = run.report().row("read")
    assert row["calls"] == len(took)
    # The workload's figures include its own readings of the clock, and the probe.
    for column, share in ("p50_ns", 0.5), ("p99_ns", 0.99):
        low, high = (took[int(len(took) * near)] for near in (share - 0.05, share + 0.005))
        assert 0.9 * low - 400 <= row[column] <= 1.1 * high
