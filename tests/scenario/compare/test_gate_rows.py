"""Which rows cprof diff compares, when it cannot judge them, and how its table names them."""
import json
import re

import pytest
from harness import ROOT


@pytest.fixture
def job(cprof, build):
    def run(*parts, **settings):
        return cprof.preload([build.program("compare/job.c"), *parts], **settings).profile
    return run


def diff(cprof, *arguments, **options):
    return cprof.cli("diff", *arguments, check=False, **options)


def test_a_row_that_crosses_a_filter_s_bound_keeps_both_of_its_figures(cprof, job):
    few, many = job("probe", 100), job("probe", 105)
    for old, new, calls in (few, many, (100, 105)), (many, few, (105, 100)):
        result = diff(cprof, old, new, "--where", "calls>102", "--only", "access,malloc",
                      "--fail-on", "calls:+10%", "--format", "json")
        row, = json.loads(result.stdout)["rows"]
        assert (result.status, row["old"]["calls"], row["new"]["calls"]) == (0, *calls)


def test_a_filter_that_leaves_no_row_does_not_pass(cprof, job):
    result = diff(cprof, job("probe", 1), job("probe", 9), "--where", "calls>9999",
                  "--fail-on", "calls:+10%")
    assert result.status == 2 and "no row of any run matches" in result.stderr


@pytest.mark.parametrize("rows", [[], ["--per", "program"], ["--since", "0s"]])
def test_counts_that_a_budget_cut_short_are_not_judged(cprof, build, rows):
    hot = build.program("cost/hot.cc", "-pthread")
    old, new = (cprof.preload([hot, "calls", rounds], budget="2%").profile
                for rounds in (400_000, 800_000))
    result = diff(cprof, old, new, *rows, "--fail-on", "calls:+10%")
    assert result.status == 2 and "its budget cut short" in result.stderr
    assert diff(cprof, old, new, *rows, "--only", "write", "--fail-on", "calls:+0").status == 0
    whole = cprof.preload([hot, "calls", 100]).profile
    assert re.search(r"-> [\d,]+\+ ", diff(cprof, whole, new, *rows).stdout)


def test_a_block_that_no_sample_caught_is_no_change(cprof, job):
    sampled, exact = (job("allocate", 10, heap=mode) for mode in ("sampled", "exact"))
    result = diff(cprof, sampled, exact, "--heap", "--fail-on", "heap:+10%,bytes:+10%")
    assert result.status != 1, result.stdout


def test_a_span_has_no_peak_to_judge(cprof, job):
    old, new = (job("allocate", 10, heap="exact") for _ in range(2))
    result = diff(cprof, old, new, "--since", "0s", "--fail-on", "heap:+10%")
    assert result.status == 2 and "the heap has no history" in result.stderr
    assert not re.search("^heap ", result.stdout, re.M)


def test_each_key_has_a_column_with_its_title(cprof, job):
    table = diff(cprof, job("probe", 1), job("probe", 9), "--by", "site,error", "--only", "access",
                 env={"COLUMNS": None}).stdout
    title, row = re.search(r"^(.* function .*)\n(.*)", table, re.M).groups()
    for name, value in ("function", "access"), ("errno", "ENOENT"), ("site", "main"):
        assert title.index(name) == row.index(value)


def test_a_site_has_the_new_side_s_line(cprof, build, job):
    lines = (ROOT / "tests/workloads/compare/job.c").read_text().splitlines()
    shift = 1000 - (lines.index("#line 1000") + 2)
    line = shift + next(number for number, text in enumerate(lines, 1) if "!access(" in text)
    new = cprof.preload([build.program("compare/job.c", "-DSHIFTED"), "probe", 9]).profile
    question = job("probe", 1), new, "--by", "site", "--only", "access"
    row, = json.loads(diff(cprof, *question, "--format", "json").stdout)["rows"]
    assert (row["old"]["calls"], row["new"]["calls"]) == (1, 9)
    assert row["source"].endswith(f"job.c:{line}")
    for form in "table", "markdown":
        assert re.search(rf"main.*job\.c:{line}\b", diff(cprof, *question, "--format", form).stdout)


def test_a_narrow_table_drops_figures_before_names(cprof, job):
    old, new = (job("allocate", count, "probe", count // 100) for count in (1000, 100_000))
    table = diff(cprof, old, new, "--only", "malloc", env={"COLUMNS": 64}).stdout
    row, = [line for line in table.splitlines() if line.endswith("  malloc")]
    assert len(row) <= 64 and "100,000" in row
