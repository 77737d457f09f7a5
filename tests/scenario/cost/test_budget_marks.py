"""A figure that a budget may have cut short is marked, and one that it cannot have is not."""
import re
import shlex

import pytest
from harness.screen import unwrapped


@pytest.fixture
def hot(build):
    return build.program("cost/hot.cc", "-pthread")


def marks(cprof, run, question, key):
    report = cprof.report(run.profile, *shlex.split(question))
    return {row[key]: row["estimated"] for row in report["rows"]}


@pytest.mark.not_emulated("it runs this machine's cat")
def test_a_program_that_began_without_a_function_lacks_its_calls(cprof, hot):
    """cat allocates too, but has no record of that."""
    run = cprof.preload(["sh", "-c", f"{hot} calls 400000; cat log"], budget="2%")
    assert marks(cprof, run, "--per program", "program")["cat"]
    assert marks(cprof, run, "--per program --where program=cat", "program") == {"cat": True}
    for question in "--only @file", "--where name=read", "--where kind=@file":
        assert not marks(cprof, run, f"--per program {question}", "program")["cat"]
    assert re.search(r" [\d,]+\+ calls", unwrapped(run.stderr))


def test_a_file_lacks_the_calls_that_earned_it_its_name(cprof, hot, tmp_path):
    run = cprof.preload([hot, "files", 8000], budget="1%")
    files = marks(cprof, run, "--by file --only write,access", "file")
    assert files[f"{tmp_path}/log"] and not files["(other files)"]
    assert marks(cprof, run, "--only write --by process", "name") == {"write": False}
