"""cprof report's options and formats, and how it finds and merges profiles."""
import csv
import io
import os
import re
import shutil

import pytest


@pytest.fixture
def answers(build):
    return build.program("answers.c")


@pytest.fixture
def errors(cprof, answers):
    return cprof.preload([answers, "errors"])


def names(report):
    return [row["name"] for row in report["rows"]]


@pytest.mark.parametrize("case", ["errors", "locks"])
def test_every_grouping_adds_up_to_the_same_totals(cprof, answers, case):
    run = cprof.preload([answers, case])
    plain = run.report()
    keys = {"process": {"pid", "program", "title", "command"}, "thread": {"pid", "tid", "thread"},
            "rank": {"rank", "host"}, "library": {"library"}, "parent": {"parent"},
            "site": {"site", "source", "module", "via"}, "file": {"file"}, "error": {"errno"},
            "lock": {"lock", "contended", "wait_ns", "hold_ns"}, "stack": {"stack", "frames"}}
    for by in [*keys, ",".join(keys)]:
        split = run.report(by=by)
        added = set().union(*(keys[dimension] for dimension in by.split(",")))
        for row in split["rows"]:
            assert set(row) - set(plain["rows"][0]) == added
        for row in plain["rows"]:
            for column in "calls", "errors", "bytes", "self_ns":
                assert split.total(column, row["name"]) == row[column]
    for row in plain["rows"]:
        assert row["min_ns"] <= row["p50_ns"] <= row["p99_ns"] <= row["max_ns"]


def test_only_sort_and_top(errors):
    assert names(errors.report("--only", "@memory, re?d,")) == ["read"]
    assert names(errors.report("--sort", " Calls ")) == ["open", "read", "close", "pipe2"]
    assert names(errors.report("--sort", "name", "--top", "2")) == ["close", "open"]
    totals = [row["total_ns"] for row in errors.report()["rows"]]
    assert totals == sorted(totals, reverse=True)
    assert errors.report(by=" File , ERRORS,")["rows"] == errors.report(by="error,file")["rows"]


@pytest.mark.parametrize("option, value", [("--by", "colour"), ("--sort", "luck"), ("--top", "0"),
                                           ("--top", "few"), ("--format", "xml"),
                                           ("--only", "@nothing"), ("--sort", "file")])
def test_bad_value_is_named(cprof, option, value):
    result = cprof.cli("report", option, value, check=False)
    assert result.status == 2 and value in result.stderr and not result.stdout


def test_csv_holds_what_json_does(cprof, errors):
    text = cprof.cli("report", "--format", "csv", "--by", "file,error", errors.profile).stdout
    shown = {None: "", False: "false"}
    expected = [{key: shown[value] if value is None or value is False else str(value)
                 for key, value in row.items()} for row in errors.report(by="file,error")["rows"]]
    assert list(csv.DictReader(io.StringIO(text))) == expected


@pytest.mark.not_emulated("runs this machine's programs")
def test_tree_puts_calls_under_their_caller(cprof):
    run = cprof.preload(["ls", "/"], only="opendir,malloc")
    lines = cprof.cli("report", "--tree", run.profile).stdout.splitlines()
    column = lines[0].index("function")
    shown = [line[column:] for line in lines[1:]]
    assert shown[shown.index("opendir") + 1] == "  malloc" and "malloc" in shown
    assert run.report("--tree").row("malloc", path=["malloc", "opendir"])["calls"] == 1
    assert run.report(by="parent").row("malloc", parent="opendir")["calls"] == 1


def test_hostile_file_name_stays_text(cprof, answers, tmp_path):
    name = b'=1,"a"\x1b[2J\n\xff\xc3\xa9'
    run = cprof.preload([answers, "tiny_writes", os.fsdecode(name)])
    assert run.report(by="file").row("write")["file"] == f'{tmp_path}/=1,"a"\x1b[2J\n\\xffé'
    escaped = '=1,"a"\\x1b[2J\\x0a\\xffé'
    table = cprof.cli("report", "--by", "file", run.profile).stdout
    for text in run.stderr, table:
        assert escaped in text and "\x1b" not in text
    text = cprof.cli("report", "--by", "file", "--format", "csv", run.profile).stdout
    assert {row["file"] for row in csv.DictReader(io.StringIO(text))} == {f"{tmp_path}/{escaped}"}


def test_no_operand_means_the_newest(cprof, answers):
    result = cprof.cli("report", check=False)
    assert result.status == 1 and "no profile" in result.stderr
    cprof.preload([answers, "errors"], output=None)
    last = cprof.preload([answers, "nap", "0"], output=None)
    assert cprof.report()["run"]["pid"] == last.pid


def test_the_newest_may_have_been_given_a_path(cprof, answers, tmp_path):
    cprof.run([answers, "errors"], output=None)
    cprof.run([answers, "nap", "0"], output=tmp_path / "mine.cprof")
    assert cprof.cli("report").stdout.endswith(f"Profile: {tmp_path}/mine.cprof\n")
    (tmp_path / "mine.cprof").unlink()
    assert cprof.report().calls("open") == 2006


def test_profiles_merge_and_none_counts_twice(cprof, answers, errors, tmp_path):
    other = cprof.preload([answers, "errors"])
    errors.report()  # trims the gigabyte that was only reserved
    copy = shutil.copy(errors.profile, tmp_path / "copy.cprof")
    report = cprof.report(errors.profile, other.profile, copy)
    assert (report.calls("open"), report.total("errors", "open")) == (2 * 2006, 2 * 2003)
    assert report.gaps("duplicate-profile") == [str(copy)]


class TestRanks:
    def launch(self, cprof, answers, rank, nap_ms=0, count=5, job="7"):
        env = {"SLURM_PROCID": rank, "SLURM_STEP_NUM_TASKS": count, "SLURM_JOB_ID": job}
        return cprof.preload([answers, "nap", nap_ms], env=env, output="prof/%r.cprof")

    def test_folder(self, cprof, answers, tmp_path):
        self.launch(cprof, answers, 0, job="6")
        self.launch(cprof, answers, 3, job="6")
        runs = [self.launch(cprof, answers, rank, nap)
                for rank, nap in [(0, 1), (1, 300), (2, 10)]]
        assert (tmp_path / "prof/0.cprof.old").exists()
        (tmp_path / "prof/notes.txt").write_text("not a profile")
        assert f"cprof report {tmp_path}/prof/" in runs[0].stderr

        report = cprof.report("prof")
        assert report.gaps("missing-ranks") == ["3, 4"]
        assert report.gaps("other-job") == ["prof/3.cprof"]
        assert report["straggler"] == 1
        by_rank = cprof.report("prof", by="rank")
        each = {row["rank"]: row["total_ns"] for row in by_rank.rows("usleep")}
        row = report.row("usleep")
        assert (row["calls"], sorted(each)) == (3, [0, 1, 2])
        assert (row["rank_min_ns"], row["rank_mean_ns"], row["rank_max_ns"], row["max_rank"]) == (
            min(each.values()), sum(each.values()) // 3, each[1], 1)
        screen = cprof.cli("report", "prof/").stdout
        assert "straggler: rank 1" in screen and re.search(r"min +mean +max", screen)

    def test_function_that_a_rank_lacks_has_a_minimum_of_zero(self, cprof, answers):
        self.launch(cprof, answers, 0, count=2)
        cprof.preload([answers, "errors"], output="prof/%r.cprof",
                      env={"SLURM_PROCID": 1, "SLURM_STEP_NUM_TASKS": 2, "SLURM_JOB_ID": "7"})
        report = cprof.report("prof")
        row = report.row("open")
        assert (row["rank_min_ns"], row["rank_mean_ns"]) == (0, row["total_ns"] // 2)
        assert report["gaps"] == []


def test_only_a_finished_profile_is_trimmed(cprof, answers):
    run = cprof.preload([answers, "deadlock"], wait=False)
    run.read_line(), run.read_line()
    reserved = run.profile.stat().st_size
    assert run.report()["run"]["state"] == "running" and run.profile.stat().st_size == reserved
    rows = run.kill().report()["rows"]
    assert run.profile.stat().st_size < 256 << 10 < reserved
    assert run.report()["rows"] == rows
