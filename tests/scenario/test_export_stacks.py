"""cprof export --format pprof and folded."""
import collections
import re

import pytest

from harness.tools import tool

NAME = "#a;b\nc 7"


@pytest.fixture
def scene(cprof, build):
    return cprof.preload([build.program("views/scene.c"), NAME], trace="no_such_function",
                         cpu="off")


@pytest.fixture
def sampled(cprof, build):
    return cprof.sampled([build.program("views/paced.c"), "malloc", 200000, 8, "fail", 3, 0])


@pytest.fixture
def pprof(cprof):
    go = tool("go")

    def run(profile, *options):
        cprof.cli("export", "--format", "pprof", "-o", "out.pprof", profile)
        result = cprof.native([go, "tool", "pprof", *options, "out.pprof"])
        assert result.stderr == ""
        return result.stdout
    return run


def top(pprof, profile, *options):
    """Each function's flat and cumulative amount."""
    text = pprof(profile, "-top", "-nodefraction=0", *options)
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.+)$", text, re.M)
    return {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}


def folded(cprof, *arguments):
    stacks = collections.Counter()
    for line in cprof.cli("export", "--format", "folded", *arguments).stdout.splitlines():
        frames, amount = line.rsplit(" ", 1)
        assert not line.startswith("#") and tuple(frames.split(";")) not in stacks
        stacks[tuple(frames.split(";"))] = int(amount)
    return stacks


@pytest.mark.not_emulated("runs this machine's programs")
@pytest.mark.parametrize("index, unit, column", [
    ("time", "ns", "self_ns"), ("calls", "count", "calls"), ("bytes", "B", "bytes")])
def test_pprof_agrees_with_the_report(cprof, pprof, index, unit, column):
    run = cprof.preload(["sqlite3", "db", "create table t(a); insert into t values(1)"],
                        trace="sqlite3_*")
    shown = top(pprof, run.profile, f"-sample_index={index}", f"-unit={unit}")
    assert {name: flat for name, (flat, _) in shown.items() if flat} == {
        row["name"]: row[column] for row in run.report().rows() if row[column]}


def test_pprof_has_the_tree_labels_and_gaps(pprof, scene):
    assert top(pprof, scene.profile, "-sample_index=bytes")["save"] == (0, 120)
    failed = top(pprof, scene.profile, "-sample_index=calls", "-tagfocus=errno=ENOENT")
    assert failed == {"access": (5, 5), "help": (0, 5)}
    assert "Gap: unmatched-pattern no_such_function" in pprof(scene.profile, "-comments")


def test_pprof_marks_estimates(pprof, sampled):
    marked = top(pprof, sampled.profile, "-sample_index=calls", "-tagfocus=timing=estimated")
    assert "malloc" in marked and "access" not in marked
    assert "estimated" in pprof(sampled.profile, "-comments")


def test_folded_stacks(cprof, scene, tmp_path):
    name = "\\x23a\\x3bb\\x0ac 7"
    assert folded(cprof, scene.profile, "--value", "bytes")["frame", name, "save", "write"] == 120
    assert folded(cprof, scene.profile, "--value", " Calls", "--only", "access", "--by",
                  "site,error,file")["help", "access", f"{tmp_path}/missing", "ENOENT"] == 5
    times = folded(cprof, scene.profile)
    assert times["frame", name, "save", "usleep"] >= 6_000_000
    assert sum(times.values()) == scene.report().total("self_ns")
    [gap] = [frames for frames in times if frames[0] == "[gap]"]
    assert gap[1].startswith("unmatched-pattern no_such_function") and times[gap] == 0


def test_folded_marks_estimates(cprof, sampled):
    times = folded(cprof, sampled.profile)
    assert times["malloc", "[estimated]"] > 0 and times["access", ] > 0
    assert folded(cprof, sampled.profile, "--value", "calls")["malloc", ] >= 200000


def test_full_stacks_become_frames(cprof, build):
    run = cprof.preload([build.program("views/scene.c", "-O0"), "file"], stacks="0", cpu="off")
    [frames] = folded(cprof, run.profile, "--only", "write")
    assert frames[:3] == ("frame", "file", "save") and frames[-3:] == ("main", "save", "write")


def test_profiles_merge(cprof, build, scene):
    again = cprof.preload([build.program("views/scene.c"), NAME])
    assert folded(cprof, scene.profile, again.profile, "--value", "calls")["access", ] == 10
