"""Answers with more rows than are kept whole."""
import csv
import json

import pytest
from harness import ROOT

pytestmark = pytest.mark.not_emulated("the reader does not depend on the architecture")

THREADS, SITES, FILES = 3, 100, 100
QUESTION = "--by", "site,thread,file", "--only", "access"


@pytest.fixture
def profile(cprof, build):
    program = build.program(ROOT / "tests/bench/many_records.c", "-pthread")
    return cprof.preload([program, THREADS], cpu="off").profile


def test_every_row_is_there_in_order_and_top_has_the_first(cprof, profile):
    def ask(*options):
        return cprof.cli("report", profile, *QUESTION, *options).stdout
    rows = json.loads(ask("--format", "json"))["rows"]
    assert len({(row["tid"], row["site"], row["file"]) for row in rows}) == THREADS * SITES * FILES
    assert {row["calls"] for row in rows} == {1} and len(rows) == THREADS * SITES * FILES
    assert all(row["min_ns"] == row["p99_ns"] == row["total_ns"] for row in rows)
    totals = [row["total_ns"] for row in rows]
    assert totals == sorted(totals, reverse=True)
    lines = list(csv.DictReader(ask("--format", "csv").splitlines()))
    assert [(int(line["tid"]), line["file"], int(line["total_ns"])) for line in lines] == [
        (row["tid"], row["file"], row["total_ns"]) for row in rows]
    assert json.loads(ask("--format", "json", "--top", "25"))["rows"] == rows[:25]
    assert f"and {len(rows) - 25:,} more rows" in ask("--top", "25")


def test_exports_and_differences_count_every_row(cprof, profile):
    folded = cprof.cli("export", "--format", "folded", "--value", "calls", *QUESTION, profile)
    assert [line.split()[-1] for line in folded.stdout.splitlines()] == ["1"] * (
        THREADS * SITES * FILES)
    rows = json.loads(cprof.cli("diff", profile, profile, "--format", "json", *QUESTION).stdout)
    assert [row["new"]["calls"] for row in rows["rows"]] == [THREADS] * (SITES * FILES)


def test_top_and_diff_match_every_packed_row(cprof, build):
    program = build.program(ROOT / "tests/bench/many_records.c", "-pthread")
    old, new = (cprof.preload([program, count, "named"], cpu="off").profile
                for count in (THREADS - 1, THREADS))
    lines = [line.split() for line in cprof.cli("top", new, *QUESTION).stdout.splitlines()
             if " access " in line]
    assert len({tuple(line[line.index("access"):]) for line in lines}) == THREADS * SITES * FILES
    gate = cprof.cli("diff", old, new, "--format", "json", "--fail-on", "calls:+0", *QUESTION,
                     check=False)
    answer = json.loads(gate.stdout)
    added = f"look{THREADS - 1}"
    assert [row["thread"] for row in answer["regressions"]] == [added] * (SITES * FILES)
    assert len(answer["rows"]) == THREADS * SITES * FILES
    assert all(row["new"]["calls"] == 1 and (row["old"] is None) == (row["thread"] == added)
               for row in answer["rows"])


def test_top_limits_the_rows_that_a_tree_s_function_is_split_into(cprof, profile):
    rows = cprof.report(profile, "--tree", "--top", "5", *QUESTION)["rows"]
    assert len(rows) == THREADS * 5


def test_a_table_keeps_a_column_that_only_late_rows_fill(cprof, profile):
    lines = cprof.cli("report", profile, "--by", "site,thread,file", "--only", "access,calloc",
                      "--sort", "file").stdout.splitlines()
    assert "bytes" in lines[0].split(), "only calloc has any, and it has no file"
    assert sum(" access " in line for line in lines) == THREADS * SITES * FILES
