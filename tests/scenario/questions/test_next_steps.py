"""An answer keeps the user's own line in view, and its advice leads somewhere."""
import re
import shlex

import pytest

pytestmark = pytest.mark.not_emulated("it needs the names of this machine's libraries")


@pytest.fixture
def pooled(build):
    return build.program("questions/pooled.cc", "-O0")


def ask(cprof, run, *question, columns=None):
    return cprof.cli("report", run.profile, *question, env={"COLUMNS": columns}).stdout


def test_a_stack_on_a_screen_starts_at_the_users_frame(cprof, pooled):
    run = cprof.preload([pooled, 0, 50], stacks="0")
    question = ["--by", "stack", "--only", "operator new", "--where", "site=fill"]
    rows = ask(cprof, run, *question, columns=100).splitlines()[1:3]
    assert all("... < fill (pooled.cc:18) < main" in row for row in rows), rows
    assert "allocator_traits" in ask(cprof, run, *question)


def test_a_heap_table_keeps_its_lines_in_80_columns(cprof, pooled):
    run = cprof.preload([pooled, 0, 5000], heap="exact")
    row = ask(cprof, run, "--heap", columns=80).splitlines()[1]
    assert len(row) <= 80 and re.search(r" fill .*pooled\.cc:18", row), row


def test_the_end_of_a_path_outlasts_its_start(cprof):
    run = cprof.preload(["/usr/bin/tee", "a.log"], input="x")
    assert "...a.log" in ask(cprof, run, "--per", "file", "--where", "file=*.log", columns=20)


def test_a_template_is_suggested_by_a_short_pattern_that_works(cprof, pooled):
    table = ask(cprof, cprof.preload([pooled, 500, 0]), "--by", "site")
    pattern, = shlex.split(re.search(r"--through (.*)", table)[1])
    assert pattern == "Pool<*>::allocate"
    report = cprof.preload([pooled, 500, 0], through=pattern).report(by="site")
    assert report.calls("malloc", site="main") == 500


def test_a_container_is_not_taken_for_a_wrapper(cprof, build):
    run = cprof.preload([build.program("questions/pooled.cc", "-O2"), 0, 5000])
    assert "--through" not in ask(cprof, run, "--by", "site")


def test_only_the_names_that_the_shown_rows_lack_get_a_remedy(cprof, build):
    run = cprof.preload([build.program("questions/pooled.cc", "-O0", "-g0"), 500, 0])
    assert "For names and lines in pooled" in ask(cprof, run, "--by", "site", "--only", "malloc")
    assert "For names" not in ask(cprof, run, "--per", "program", "--where", "site=Pool*")


@pytest.mark.parametrize("question, advice", [
    (["--by", "stack"], "cprof run --stacks"), (["--only", "fwrite"], "cprof run -t fwrite"),
    (["--sort", "live"], "add --heap"), (["--sort", "samples"], "add --cpu"),
    (["--sort", "wait"], "needs --by lock")])
def test_a_question_without_an_answer_names_what_it_lacks(cprof, pooled, question, advice):
    answer = cprof.cli("report", cprof.preload([pooled, 1, 1]).profile, *question, check=False)
    assert advice in answer.stdout + answer.stderr


def test_the_main_thread_can_be_found_from_its_label(cprof, pooled):
    run = cprof.preload([pooled, 7, 0])
    suggested, = re.findall(r"--where '(.*)'", ask(cprof, run, "--where", "thread=main"))
    report = cprof.report(run.profile, "--where", suggested, "--where", "site=main")
    assert report.calls("free") == 7


def test_an_error_can_be_given_by_its_number(cprof, build):
    run = cprof.preload([build.program("compare/job.c"), "probe", 3])
    assert cprof.report(run.profile, "--where", "errno=2").calls("access") == 3


def test_a_runtime_s_idle_helpers_are_no_pool(cprof, build):
    assert "Workers" not in cprof.preload([build.program("questions/helped.c", "-pthread")]).stderr
