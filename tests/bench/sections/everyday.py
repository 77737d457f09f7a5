"""What everyday programs pay, what they are told, and what they pay under a budget."""
import statistics
import subprocess
import sys
from functools import partial

from .everyday_work import Work, prepare, prepare_untuned
from .floor import clock_reads_alone, show_floor
from .rig import Rig, Way

STORM_LIMIT = 1.3


def cpu_ns(rig: Rig, way: Way, work: Work) -> float:
    return rig.whole(way, work.command, key="cpu_ns")


def beside_uftrace(rig: Rig, work: Work, native: float, added: float) -> None:
    """One run is enough for a peer that is this far away, and takes this long."""
    for name, way in rig.peers("uftrace").items():
        try:
            theirs = cpu_ns(rig, Way([*way.prefix, "--nest-libcall"]), work) - native
        except (AssertionError, subprocess.SubprocessError):
            print(f"{name} could not run {work.name}", file=sys.stderr)
            continue
        is_judged = theirs > native / 10 and not work.is_storm
        rig.table.less(added, f"{name} adds", theirs, 2 if is_judged else None)


def measure(rig: Rig, work: Work, two_reads_ns: float) -> None:
    elsewhere = rig.folder / "other.cprof"
    ways = {"native": rig.native, "preload": rig.cprof(),
            "run": Way([rig.tracer.path, "run", "-o", elsewhere, "--"]),
            "budget": rig.cprof(budget="2%", output=elsewhere), "floor": clock_reads_alone(rig)}
    trials = {name: partial(cpu_ns, rig, way, work) for name, way in ways.items()}
    estimated_shares = []

    def preloaded() -> float:
        taken = trials["preload"]()
        estimated_shares.append(rig.tracer.report(rig.profile)["run"]["overhead_ns"] / taken)
        return taken
    times = rig.interleave({**trials, "preload": preloaded})
    native, report = times["native"], rig.tracer.report(rig.profile, by="parent")
    outermost = sum(row["calls"] for row in report["rows"] if not row["parent"])
    limit = (STORM_LIMIT if work.is_storm
             else round(1.05 + 1.25 * two_reads_ns * outermost / native, 2))
    added = times["preload"] - native
    rig.table.times(work.name, times["preload"], "native", native, limit)
    beside_uftrace(rig, work, native, added)
    show_floor(rig, times["floor"], native)
    rig.table.times("  under cprof run", times["run"], "native", native, limit)
    estimate = statistics.median(estimated_shares) * times["preload"]
    rig.table.within("  its estimated overhead", estimate, "measured", added,
                     max(added / 3, native / 20))
    rig.table.times("  under --budget 2%", times["budget"], "native", native,
                    STORM_LIMIT if work.is_storm else 1.06)


def measure_all(rig: Rig, works: list[Work]) -> None:
    clock = [rig.workload("calls.c"), "clock", 500_000, 1]
    two_reads_ns = statistics.median(rig.ask(rig.native, clock) for _ in range(rig.rounds))
    for work in works:
        measure(rig, work, two_reads_ns)


def everyday(rig: Rig) -> None:
    """Everyday programs, in processor time"""
    measure_all(rig, prepare(rig))


def untuned(rig: Rig) -> None:
    """Larger programs that cprof was not tuned on, in processor time"""
    measure_all(rig, prepare_untuned(rig))
