"""A traced program under valgrind's memcheck."""
import re

import pytest

from harness.tools import tool

pytestmark = pytest.mark.not_emulated("valgrind is this machine's")


def test_memcheck_reports_the_programs_faults_alone(cprof, build):
    program = build.program("debug/memchecked.c", "-O0", "-w", "-pthread")
    valgrind = [tool("valgrind"), "-q", "--log-fd=1", "--read-inline-info=no", "--leak-check=no"]
    run = cprof.preload([*valgrind, program], stacks="0")
    assert re.findall(r"^==\d+== (\S.*)", run.stdout, re.MULTILINE) == [
        "Syscall param write(buf) points to uninitialised byte(s)"], run.stdout
    assert run.report("--where", "file=/").calls("access") == 2
