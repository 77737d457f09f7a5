"""cprof export --format perfetto and chrome."""
import collections
import os

import pytest

from harness import wait_until
from viewers.traces import READERS

NAME = "a \"b\" \\ é <i>"
RUN_ID_OFFSET = 72


@pytest.fixture(params=READERS)
def slices(request, cprof, tmp_path):
    def export(*arguments):
        cprof.cli("export", "--format", request.param, "-o", "trace", *arguments)
        return READERS[request.param](tmp_path / "trace")
    return export


def named(slices, name):
    return [one for one in slices if one.name == name]


@pytest.mark.not_emulated("the main thread has the emulator's name")
def test_scene(cprof, build, slices, tmp_path):
    run = cprof.preload([build.program("views/scene.c"), NAME], timeline="1M")
    shown = slices(run.profile)
    assert {(one.pid, one.process) for one in shown} == {(run.pid, "scene")}
    assert collections.Counter(one.name for one in shown) == {
        row["name"]: row["calls"] for row in run.report().rows()}

    writes = named(shown, "write")
    assert len(writes) == 12
    for write in writes:
        assert (write.parent.name, write.parent.parent.name) == ("save", NAME)
        assert (write.category, write.args["file"]) == ("@file", str(tmp_path / NAME))
        assert write.args["site"] == "save" and "scene.c:" in write.args["source"]
    assert [(one.track, one.args["errno"]) for one in named(shown, "access")] == [
        ('<b>"helper"', "ENOENT")] * 5

    frames = [one for one in shown if one.category == "frame"]
    assert [one.track for one in frames] == ["scene: frame"] * 3
    for frame, save in zip(frames, named(shown, "save")):
        assert frame.start <= save.start and save.start + 2_000_000 <= save.end <= frame.end
    [first], [second] = named(shown, f"{NAME}/{NAME}"), named(shown, "net/fetch")
    assert first.start < second.start < first.end < second.end
    assert (first.track, second.track) == (f"scene: {NAME}", "scene: net")


def test_bytes_that_are_not_text(cprof, build, slices):
    run = cprof.preload([build.program("views/scene.c"), os.fsdecode(b"bad\xff")], timeline="1M")
    assert len(named(slices(run.profile), "bad\\xff")) == 3


def test_a_killed_program_shows_where_it_was(cprof, build, slices):
    run = cprof.preload([build.program("views/scene.c"), NAME, "hang"], timeline="1M", wait=False)
    wait_until(lambda: run.profile.exists() and '"name":"read"' in cprof.cli(
        "report", "-f", "json", run.profile, check=False).stdout.replace(" ", ""), "the read")
    shown = slices(run.kill().profile)
    assert len(named(shown, "write")) == 12
    assert {one.name for one in shown if one.args.get("state") == "unfinished"} == {
        "listen", "read"}


def test_overwritten_events_are_a_gap(cprof, build, slices):
    run = cprof.preload([build.program("views/paced.c"), "fail", 20000, 0], timeline="64K",
                        only="access")
    shown = slices(run.profile)
    [gap] = named(shown, "dropped-events")
    assert len(named(shown, "access")) + int(gap.args["count"]) == 20000


def test_sampled_timing_is_a_gap(cprof, build, slices):
    run = cprof.preload([build.program("views/paced.c"), "malloc", 20000, 8], timeline="1M",
                        timing="sampled")
    assert "sampled timing" in [one.args["subject"]
                                for one in named(slices(run.profile), "untimed-calls")]


@pytest.mark.not_emulated("runs this machine's programs")
def test_a_parent_of_thousands_in_a_process_tree(cprof, slices):
    query = ("with recursive n(i) as (select 1 union all select i + 1 from n where i < 900) "
             "select count(distinct hex(i)) from n")
    run = cprof.preload(["sh", "-c", f"sqlite3 :memory: '{query}'; true"], timeline="4M",
                        trace="sqlite3_step")
    shown = slices(run.profile)
    assert {one.process for one in shown} == {"sh", "sqlite3"}
    inside = [one for one in shown if one.parent and one.parent.name == "sqlite3_step"]
    assert {(one.process, one.track) for one in inside} == {("sqlite3", "sqlite3")}
    assert len(inside) == run.report(by="parent").calls(parent="sqlite3_step") > 3000


def test_without_a_timeline(cprof, build, tmp_path):
    run = cprof.preload([build.program("views/scene.c"), NAME])
    result = cprof.cli("export", "-o", "trace.json", run.profile, check=False)
    assert result.status == 1 and "--timeline" in result.stderr
    assert not (tmp_path / "trace.json").exists()


def test_one_pid_on_two_hosts(cprof, build, slices, tmp_path):
    run = cprof.run([build.program("views/paced.c"), "fail", 3, 0], "--timeline", "64K")
    host = os.uname().nodename.encode()
    text = len(host).to_bytes(4, "little") + host
    elsewhere = bytearray(run.profile.read_bytes().replace(text, text[:-1] + b"!"))
    elsewhere[RUN_ID_OFFSET] ^= 1
    (tmp_path / "elsewhere.cprof").write_bytes(elsewhere)
    pids = [one.pid for one in named(slices(run.profile, "elsewhere.cprof"), "access")]
    assert pids == [pids[0]] * 3 + [pids[0] + 10_000_000] * 3
