"""What a service that forks for each request costs in space."""
from harness import ROOT

from .rig import Rig, size_on_disk
from .table import BYTES


def crowd(rig: Rig) -> None:
    """Short children without end"""
    program = rig.compiler.program(ROOT / "tests/workloads/services/crowd.c", "-pthread", "-w")
    for how, children in ("fork", 60_000), ("exec", 60_000), ("fork", 1_000_000):
        run = rig.tracer.run([program, how, children // 2, 2], timeout=3600, output=rig.profile)
        report = run.report()
        rig.table.figure(f"profile of {children:,} children, by {how}", size_on_disk(rig.profile),
                         32e6, BYTES)
        timed = 0 if "fdatasync" in report.gaps("untimed-calls") else report.calls("fdatasync")
        rig.table.count("their calls, counted and timed", timed, 3 * children,
                        at_least=3 * children)
