"""What a service that forks for each request costs in space, and whether it slows with age."""
import time

from harness import ROOT

from .rig import Rig, size_on_disk
from .table import BYTES

WORKERS = 2
FEW = 4_000


def crowd(rig: Rig) -> None:
    """Short children without end"""
    program = rig.compiler.program(ROOT / "tests/workloads/services/crowd.c", "-pthread", "-w")

    def each_ns(how: str, children: int) -> float:
        start_ns = time.monotonic_ns()
        rig.tracer.run([program, how, children // WORKERS, WORKERS], "--report=none", timeout=3600,
                       output=rig.profile)
        return (time.monotonic_ns() - start_ns) / children

    for how, children in ("fork", 60_000), ("exec", 60_000), ("borrow", 1_000_000):
        few_ns, many_ns = each_ns(how, FEW), each_ns(how, children)
        report = rig.tracer.report(rig.profile)
        way = "vfork" if how == "borrow" else how
        rig.table.figure(f"profile of {children:,} children, by {way}", size_on_disk(rig.profile),
                         32e6, BYTES)
        timed = 0 if "fdatasync" in report.gaps("untimed-calls") else report.calls("fdatasync")
        rig.table.count("  their calls, counted and timed", timed, 3 * children,
                        at_least=3 * children)
        rig.table.times("  time for each", many_ns, f"of {FEW:,}", few_ns)
