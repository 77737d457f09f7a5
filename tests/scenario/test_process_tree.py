"""One profile for a process tree, the table at its end, and the log."""
import re

import pytest


@pytest.fixture
def app(build):
    return build.program("recorder/tree.c")


@pytest.mark.not_emulated("exec of a foreign program")
def test_every_kind_of_child_joins_and_starts_from_zero(cprof, app):
    run = cprof.preload([app, "every-way"], env={"SELF": app})
    report = run.report(by="process")
    assert sorted(row["calls"] for row in report.rows("fsync")) == [1, 1, 1, 1, 2, 100]
    assert not report["gaps"] and not report["unfinished"]
    assert run.stderr.count("Profile:") == 1


@pytest.mark.not_emulated("exec of a foreign program")
def test_children_that_cannot_be_traced_are_named(cprof, build, app):
    static = build.program("recorder/tree.c", "-static", name="static-tree")
    report = cprof.preload([app, "unseen"], env={"SELF": app, "STATIC": static}).report()
    assert sorted(report.gaps("untraced-process")) == sorted([str(app), str(static)])


def test_the_auxiliary_vector_still_follows_the_environment(cprof, app):
    assert cprof.preload([app, "walks-environ"], check=False).status == 0


def test_threads_keep_their_names_through_sigkill(cprof, app):
    report = cprof.preload([app, "threads"], check=False).report(by="thread")
    assert {row["thread"]: row["calls"] for row in report.rows("fsync")} == {"boss": 1, "helper": 3}


@pytest.mark.parametrize("how", ["closes-at-exit", "closes-stream", "leaves-abruptly"])
def test_the_table_is_printed_however_the_program_leaves(cprof, app, how):
    run = cprof.preload([app, how])
    assert len(re.findall(r" 7 .* fsync", run.stderr)) == 1


@pytest.mark.parametrize("how", ["closes-at-exit", "closes-early"])
def test_nothing_goes_into_a_file_that_took_descriptor_2(cprof, app, tmp_path, how):
    cprof.preload([app, how], verbose=3)
    assert (tmp_path / "taken").read_bytes() == b""


def test_the_table_reaches_a_stderr_file_that_the_program_gave_up(cprof, app, tmp_path):
    with open(tmp_path / "stderr", "w") as stderr:
        cprof.preload([app, "closes-early"], stderr=stderr)
    assert "fsync" in (tmp_path / "stderr").read_text()
    assert (tmp_path / "taken").read_bytes() == b""


def test_the_table_and_the_log_go_to_their_files(cprof, app, tmp_path):
    run = cprof.preload([app, "closes-early"], report="table.txt", log="log.txt", verbose=3)
    assert run.stderr == ""
    assert "fsync" in (tmp_path / "table.txt").read_text()
    assert (tmp_path / "log.txt").read_text().count("fsync(-1) = -1 EBADF") == 7


def log_of(cprof, app, **settings):
    lines = cprof.preload([app, "logged"], report="none", **settings).stderr.splitlines()
    assert all(re.match(r"cprof\[\d+:0\] ", line) for line in lines)
    assert "hunter2" not in "".join(lines)
    return [re.sub(r"^\S+ | <[\d.]+[num]?s>$", "", line) for line in lines]


def test_level_3_shows_each_call_with_its_arguments(cprof, app):
    log = log_of(cprof, app, verbose=3)
    assert 'open("/dev/null", O_WRONLY|O_CLOEXEC) = 3' in log
    assert log.count("write(3, …, 7) = 7") == 3
    assert 'open("no\\x0asuch", O_RDONLY) = -1 ENOENT' in log


@pytest.mark.parametrize("level, times", [(0, 0), (1, 1), (2, 3)])
@pytest.mark.parametrize("setting, reason", [({"skip": "write"}, "not selected"),
                                             ({"paused": 1}, "paused")])
def test_ignored_calls_are_logged_once_or_each_time(cprof, app, level, times, setting, reason):
    log = log_of(cprof, app, verbose=level, **setting)
    assert log.count(f"write(3, …, 7) ignored: {reason}") == times


def test_calls_below_the_depth_are_logged_as_guarded(cprof, app):
    assert "malloc(472) guarded: depth 1" in log_of(cprof, app, verbose=2, depth=1)


def test_a_bad_value_is_logged_unless_the_log_is_silenced(cprof, app):
    assert "soon" in "".join(log_of(cprof, app, depth="soon"))
    assert log_of(cprof, app, depth="soon", verbose=-1) == []
