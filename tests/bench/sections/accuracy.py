"""Reported times beside those that the workload measured itself."""
from .rig import Rig
from .table import NS


def accuracy(rig: Rig) -> None:
    """Accuracy"""
    truth, way = rig.workload("truth.c"), rig.cprof(trace="work_*")

    def reported(name: str, column: str) -> float:
        row = rig.tracer.report(rig.profile).row(name)
        return float(row[column] / row["calls"])

    for ns in 1e3, 1e5, 1e7:
        real = rig.ask(way, [truth, "spin", ns, int(2e8 / ns)])
        rig.table.near(f"mean of a call that spins for {NS.show(ns)}",
                       reported("work_spin", "total_ns"), "truth", real, 3)

    def self_time() -> float:
        rig.ask(way, parent)
        return reported("work_parent", "self_ns")

    parent = [truth, "parent", 1_000_000]
    times = rig.interleave({"native": lambda: rig.ask(rig.native, parent), "cprof": self_time})
    rig.table.near("self time with a million traced children", times["cprof"], "untraced",
                   times["native"], 10)
