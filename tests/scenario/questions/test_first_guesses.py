"""What a new user types and reads: guessed words, narrow screens and labels."""
import re

import pytest

pytestmark = pytest.mark.not_emulated("traces this machine's programs")


def copy(cprof, count):
    return cprof.preload(["/bin/dd", "if=/dev/zero", "of=journal.log", "bs=1", f"count={count}",
                          "status=none"]).profile


@pytest.mark.parametrize("word, key", [("path", "file"), ("Dirs", "folder"), ("caller", "site"),
                                       ("lines", "source"), ("exe", "program"),
                                       ("processes", "pid")])
def test_other_words_for_a_dimension(cprof, word, key):
    row, = cprof.report("--per", word, "--only", "write", copy(cprof, 7))["rows"]
    assert row["calls"] == 7 and key in row and "name" not in row


@pytest.mark.parametrize("guess, ours", [("--limit=3", "--top N"), ("--json", "--format json"),
                                         ("--group-by", "--per DIM")])
def test_another_tool_s_option_names_ours(cprof, guess, ours):
    refusal = cprof.cli("report", guess, check=False)
    assert refusal.status == 2 and f"try {ours}" in refusal.stderr


def test_the_first_screen_wraps_at_the_terminal_s_width(cprof):
    screen = cprof.cli("report", copy(cprof, 2000), env={"COLUMNS": 60}).stdout
    findings = screen[screen.index("Findings"):screen.index("\nmain")].splitlines()
    assert "2,000 write calls of 1 byte each" in " ".join(" ".join(findings).split())
    assert all(len(line) <= 60 for line in findings if "cprof report" not in line)
    assert "mpted, or" not in screen.replace("preempted", "")


@pytest.mark.parametrize("width", [50, 60, 72])
def test_a_narrow_first_screen_keeps_the_names_of_calls(cprof, build, width):
    path = cprof.folder / ("long-" * 12 + "name.log")
    profile = cprof.preload([build.program("compare/job.c"), "write", path, "probe", 2000,
                             "sleep", 1]).profile
    lines = cprof.cli("report", profile, "--top", 30, env={"COLUMNS": width}).stdout.splitlines()
    title, = [line for line in lines if line.endswith("  what")]
    rows = [line for line in lines[lines.index(title):] if re.match(r" +[\d.]+% ", line)]
    labels = {row[title.index("what"):].split()[0]: row[title.index("what"):] for row in rows}
    assert all(len(row) <= width for row in rows) and "ENOENT" in labels["access"], rows
    for name in "open", "write", "close":
        assert re.fullmatch(rf"{name}( (mostly )?on \S*\.\.\.\S*\.log)?", labels[name]), rows


@pytest.mark.parametrize("form", ["table", "markdown"])
def test_a_rolled_up_difference_is_named_by_its_keys(cprof, form):
    old = cprof.folder / "old.cprof"
    old.hardlink_to(copy(cprof, 7))
    output = cprof.cli("diff", old, copy(cprof, 70), "--per", "program", "--only", "write",
                       "--fail-on", "calls:+10%", "--format", form, check=False).stdout
    assert re.search(r"(  |`)dd: calls 7 -> 70", output) and "(all)" not in output


@pytest.fixture
def sorter(cprof, build):
    return cprof.preload([build.program("questions/sorter.cc", "-O0")]).profile


def test_a_line_s_cpu_time_is_one_row_whatever_libraries_it_ran(cprof, sorter):
    def rows(dimensions):
        return [row for row in cprof.report("--cpu", "--per", dimensions, sorter)["rows"]
                if row["site"] == "tally" and row["via"]]
    whole, = rows("site")
    parts = rows("site,module")
    assert len(parts) > 1 and sum(part["self_ns"] for part in parts) == whole["self_ns"]


@pytest.mark.parametrize("question", [["--by", "site"], ["--cpu", "--by", "site"]])
def test_a_piped_table_drops_long_template_arguments(cprof, sorter, question):
    table = cprof.cli("report", *question, sorter, env={"COLUMNS": None}).stdout
    assert "std::map<>::operator[]" in table and "std::less<std::__cxx11" not in table


def test_a_narrow_table_keeps_its_sites_readable(cprof, sorter):
    table = cprof.cli("report", "--by", "site", "--where", "site=tally", "--only", "malloc", sorter,
                      env={"COLUMNS": 60}).stdout
    title, row = table.splitlines()[:2]
    assert len(row) <= 60 and re.search(r"malloc +tally .*sorter\.cc:\d+", row), table
    assert "module" not in title


def test_the_few_timed_calls_of_malloc_give_no_mean_for_those_beneath_new(cprof, sorter):
    row = cprof.report(sorter).row("malloc")
    assert 0 < row["timed"] < row["calls"] / 2
    title = cprof.cli("report", "--only", "malloc", sorter).stdout.splitlines()[0].split()
    assert "total" in title and not {"mean", "p50", "p99"} & set(title)


@pytest.mark.parametrize("typed", ["file=journal", "program=tar,dd"])
def test_a_filter_that_matches_nothing_suggests_one_that_does(cprof, typed):
    question = ["--only", "write", copy(cprof, 7)]
    answer = cprof.cli("report", "--where", typed, *question).stdout
    suggested, = re.findall(r"--where '(.*)'", answer)
    assert cprof.report("--where", suggested, *question).row("write")["calls"] == 7
