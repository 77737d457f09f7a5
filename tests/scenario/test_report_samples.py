"""Profiles that earlier releases wrote still open, whole.

tests/samples/formatN.cprof is a run of workloads/sample.c under `cprof run --timeline 1k
--stacks 1ms`, with `--heap` from format 2 on. formatN.json is its report at the time, without
wording, and without the names that depend on the debug files installed. Add a pair for each new
format; never replace one.
"""
import json
import re
import shutil

import pytest

from harness.compiler import ROOT

SAMPLES = sorted((ROOT / "tests/samples").glob("*.cprof"))
DIMENSIONS = "process,thread,library,parent,site,file,error,lock"


@pytest.fixture(params=SAMPLES, ids=lambda path: path.stem)
def sample(request, tmp_path):
    return shutil.copy(request.param, tmp_path), request.param.with_suffix(".json")


def assert_holds(actual, expected, where):
    """Later releases may add keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(actual[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), where
        for index, pair in enumerate(zip(actual, expected)):
            assert_holds(*pair, f"{where}[{index}]")
    else:
        assert actual == expected, where


def test_report_is_unchanged(cprof, sample):
    profile, expected = sample
    report = cprof.report(profile, by=DIMENSIONS)
    report["gaps"] = [gap for gap in report["gaps"] if gap["kind"] != "changed-binary"]
    assert_holds(report, json.loads(expected.read_text()), "report")


def test_report_agrees_with_the_workload(cprof, sample):
    report = cprof.report(sample[0], by="parent,file,error,site")
    assert report.calls("frame") == report.calls("physics", parent="frame") == 20
    assert report.calls("access", parent="physics", errno="ENOENT", site="play") == 20
    assert report.row("write", parent="save", file="/dev/null", site="save_game")["bytes"] == 80
    assert report.gaps("untraced-process") == ["/bin/true"] and report.gaps("dropped-events")
    assert report["slowest_frames"][0]["number"] == 12
    assert ["save_game", "play", "main"] in [(call["stack"] or [])[:3]
                                             for call in report["slowest"]]
    [deadlock] = report["deadlocks"]
    assert sorted(lock.split(" ", 1)[-1] for lock in deadlock["locks"]) == [
        "(first used in transfer)", "accounts"]


def test_first_screen_shows_scopes_and_frames(cprof, sample):
    screen = cprof.cli("report", sample[0], "--top", "8").stdout
    assert "was killed after" in screen and "deadlock: " in screen
    assert "by the CPU time" not in screen, "its workers only waited"
    assert len(re.findall(r"% +1 .* prepare \[scope\]\n", screen)) == 2
    assert re.search(r"on average per thread\n.*\n +\S+% +1 +3\.\dms +3\.\dms +2 +prepare", screen)
    assert re.search(r"Frames: 20, .*\n  frame 12 took 20\.\dms: 20\.\dms in usleep inside save",
                     screen)
