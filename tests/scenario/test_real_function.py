"""The loader names the real functions, whenever it is safe to ask it."""
import re

import pytest

pytestmark = pytest.mark.not_emulated("runs this machine's programs")


def bound_by_the_library(cprof, command):
    run = cprof.preload(command, env={"LD_DEBUG": "bindings"})
    return set(re.findall(r"binding file \S*libcprof-preload\.so \S+ to \S*libc\.so\.6 \S+ "
                          r"normal symbol `(\w+)'", run.stderr))


def test_the_loader_binds_what_the_program_imports_and_no_more(cprof):
    bound = bound_by_the_library(cprof, ["cat", "/dev/null"])
    assert "open" in bound and "accept" not in bound


def test_an_error_from_an_earlier_constructor_stays_pending(cprof, build):
    library = build.library("recorder/libfailed_lookup.c")
    run = cprof.preload(["/bin/true"], after=[library])
    assert "undefined symbol: no_such_function" in run.stdout
