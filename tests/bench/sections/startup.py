"""What a process and a thread cost, in time and in memory."""
from functools import partial

from .rig import Command, Rig, Way, size_on_disk
from .table import BYTES

TRUE = ["/bin/true"]


def hooking(rig: Rig, work: str, command: Command, at_most: float | None) -> None:
    ways = {"native": rig.native, "cprof": rig.cprof(trace="*")}
    times = rig.medians(ways, lambda way: rig.whole(way, command, 3))
    rig.table.figure(work, times["cprof"] - times["native"], at_most)


def startup(rig: Rig) -> None:
    """Starting and ending"""
    default, uftrace = rig.cprof(output=None), rig.peers("uftrace")
    times = rig.interleave({
        "native": partial(rig.whole, rig.native, TRUE, 100),
        "first": partial(rig.whole, default, TRUE, 100),
        "further": partial(rig.ask, default, [rig.spawn, 100, *TRUE]),
        "unsampled": partial(rig.ask, rig.cprof(output=None, cpu="off"), [rig.spawn, 100, *TRUE]),
        "run": partial(rig.whole, Way([rig.tracer.path, "run", "--"]), TRUE, 20),
        **{name: partial(rig.whole, way, TRUE) for name, way in uftrace.items()}})
    rig.table.times("/bin/true, table included", times["first"], "native", times["native"], 2)
    for name in uftrace:
        rig.table.less(times["first"], name, times[name])
    rig.table.times("each further /bin/true of a fork and exec storm", times["further"], "native",
                    times["native"], 1.25)
    rig.table.times("the same, for CPU samples", times["further"], "--cpu off",
                    times["unsampled"], 1.03)
    rig.table.times("cprof run /bin/true", times["run"], "native", times["native"])

    threads = [rig.workload("threads.c"), 2000, 1]
    times = rig.medians({"native": rig.native, "cprof": default}, lambda way: rig.ask(way, threads))
    rig.table.times("a short thread, from creation to join", times["cprof"], "native",
                    times["native"])
    hooking(rig, "added to python3's start by -t '*'", ["/usr/bin/python3", "-c", "pass"], 20e6)
    hooking(rig, "added to clang's start by -t '*'", ["clang", "--version"], None)


def memory(rig: Rig) -> None:
    """Memory and disk"""
    way = rig.cprof()

    def added_bytes(count: int, together: int) -> float:
        command = [rig.workload("threads.c"), count, together]
        peaks = rig.medians({"native": rig.native, "cprof": way},
                            lambda each: rig.ask(each, command, "peak_kb"))
        return 1024 * (peaks["cprof"] - peaks["native"])

    def profile_bytes(command: Command) -> int:
        rig.whole(way, command)
        return size_on_disk(rig.profile)

    alone = added_bytes(1, 1)
    rig.table.figure("a process", alone, unit=BYTES)
    rig.table.figure("each of 1,000 live threads that do little",
                     (added_bytes(1000, 1000) - alone) / 1000, 32 << 10, BYTES)
    rig.table.figure("each of 20,000 threads that have ended",
                     (added_bytes(20000, 1) - alone) / 20000, unit=BYTES)
    rig.table.figure("profile of /bin/ls", profile_bytes(["/bin/ls"]), 256 << 10, BYTES)
    loop = [rig.workload("calls.c"), "malloc"]
    rig.table.times("profile of 10 million calls", profile_bytes([*loop, 10_000_000]),
                    "of 100,000:", profile_bytes([*loop, 100_000]), unit=BYTES)
