"""What the scenario tests are written on. conftest.py hands these out as fixtures.

    def test_reads_are_counted(cprof, build):
        library = build.library("libstep.c")
        app = build.program("reader.c", "-O2", libraries=[library])
        run = cprof.preload([app, "3"], trace="step")   # keywords become CPROF_* settings
        assert run.stdout == cprof.native([app, "3"]).stdout
        assert run.report().calls("step") == 3
        assert run.report(by="file").row("read", file="/etc/hosts")["bytes"] > 0

The environment chooses what is tested:

    CPROF_TEST_BUILD     the tree that holds cprof and libcprof-preload.so (default: build)
    CPROF_TEST_CLI       another cprof, such as a native one beside a cross-built library
    CPROF_TEST_EMULATOR  the qemu-user command that runs workloads built by CC and CXX
"""
from .compiler import ROOT, WORKLOADS, Compiler
from .process import Process, wait_until
from .report import Report
from .tracer import Tracer

__all__ = ["ROOT", "WORKLOADS", "Compiler", "Process", "Report", "Tracer", "wait_until"]
