"""Reported times beside those that the workload measured itself."""
from .rig import Rig
from .table import NS


def accuracy(rig: Rig) -> None:
    """Accuracy"""
    truth, way = rig.workload("truth.c"), rig.cprof(trace="work_*")

    def reported(name: str, column: str) -> float:
        row = rig.tracer.report(rig.profile).row(name)
        return float(row[column] / row["calls"])

    def spin(ns: float) -> tuple[float, float]:
        real = rig.ask(way, [truth, "spin", ns, int(5e7 / ns)])
        return reported("work_spin", "total_ns"), real

    for ns in 1e3, 1e5, 1e7:
        pairs = sorted((spin(ns) for _ in range(rig.rounds)), key=lambda pair: pair[0] / pair[1])
        mean, real = pairs[len(pairs) // 2]
        rig.table.near(f"mean of a call that spins for {NS.show(ns)}", mean, "truth", real, 3)

    def self_time() -> float:
        rig.ask(way, parent)
        return reported("work_parent", "self_ns")

    parent = [truth, "parent", 1_000_000]
    times = rig.interleave({"native": lambda: rig.ask(rig.native, parent), "cprof": self_time})
    rig.table.near("self time with a million traced children", times["cprof"], "untraced",
                   times["native"], 10)
