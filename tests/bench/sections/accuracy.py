"""Reported times beside those that the workload measured itself."""
from functools import partial

from .rig import Rig
from .table import NS


def accuracy(rig: Rig) -> None:
    """Accuracy"""
    truth, way = rig.workload("truth.c"), rig.cprof(trace="work_*")

    def reported(name: str, column: str) -> float:
        row = rig.tracer.report(rig.profile).row(name)
        return float(row[column] / row["calls"])

    def spin(ns: float) -> tuple[float, float]:
        command = [truth, "spin", ns, int(5e7 / ns)]
        real = rig.ask(rig.native, command)
        rig.ask(way, command)
        return reported("work_spin", "total_ns"), real

    for ns in 1e3, 1e5, 1e7:
        pairs = sorted((spin(ns) for _ in range(rig.rounds)), key=lambda pair: pair[0] / pair[1])
        mean, real = pairs[len(pairs) // 2]
        rig.table.near(f"mean of a call that spins for {NS.show(ns)}", mean, "untraced", real, 3)

    def self_time(kind: str, name: str, work: str) -> None:
        def traced() -> float:
            rig.ask(way, parent)
            return reported(name, "self_ns")

        parent = [truth, kind, 1_000_000]
        times = rig.interleave({"native": lambda: rig.ask(rig.native, parent), "cprof": traced})
        rig.table.near(f"self time with a million children, {work}", times["cprof"], "untraced",
                       times["native"], 10)

    self_time("spinning-parent", "work_spinning_parent", "reading the clock between them")
    self_time("parent", "work_parent", "a chain of multiplications between them")

    def mean_of_steps(shape: str, timing: str) -> float:
        rig.whole(rig.cprof(trace="work_*", timing=timing), [truth, shape])
        return reported("work_steps", "total_ns")

    for shape, work in (("periodic", "every 64th call long"), ("pareto", "a Pareto tail"),
                        ("rare", "one call in 1,000 long")):
        times = rig.interleave({timing: partial(mean_of_steps, shape, timing)
                                for timing in ("all", "sampled")})
        rig.table.near(f"sampled mean, {work}", times["sampled"], "all", times["all"], 10)
