"""The name that a symbol gives its code, and what is said of code that has none."""
import re

import pytest
from harness.screen import unwrapped


def test_only_a_compilers_suffix_is_cut_from_a_name(cprof, build):
    run = cprof.preload([build.program("debug/dotted.c", "-g0")])
    report = run.report(by="site")
    assert {site: report.calls("access", site=site) for site in
            {row["site"] for row in report.rows("access")}} == {
        "main.run.func1": 1, "main.partition": 1, "web.sseHandler": 1, "parse": 3}


@pytest.mark.not_emulated("it takes no CPU samples")
def test_nameless_code_has_its_caller_and_its_own_remedy(cprof, build):
    name = "_extension_with_a_long_name.cpython-311-x86_64-linux-gnu.so"
    library = build.library("debug/libnameless.c", "-s", name=name)
    run = cprof.preload([build.program("debug/nameless.c", "-s", libraries=[library])])
    screen = cprof.cli("report", run.profile).stdout
    assert re.search(r"CPU: _extension_with_a_long_name\.so\+0x\w+ under compute\n", screen)
    assert f"For names and lines in {name}:" in unwrapped(screen)
