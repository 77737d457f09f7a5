"""What following blocks costs, and whether its figures are heaptrack's."""
import re
import resource
import shutil
from collections import Counter
from functools import partial

from harness.tools import tool

from .per_call import added
from .rig import WORKLOADS, Command, Rig, Way
from .table import BYTES

ROUNDS = 2000
PROGRAMS: dict[str, Command] = {
    "sqlite3": ["sqlite3", ":memory:", "create table t as select value a, hex(value * 7919) b "
                "from generate_series(1, 200000); create index i on t(b)"],
    "perl": ["perl", "-e", '$h{"key $_"} = [$_, "v" x ($_ % 90)] for 1 .. 50000'],
    "xz": ["xz", "-T1", "-3", "-k", "-f", "program"],
}
STEADY = {"PERL_HASH_SEED": "1"}
LIBSTDCXX_POOL_BYTES = 72704


def cpu_ns(rig: Rig, command: Command, way: Way) -> float:
    """Of the command and of all that it waits for, as heaptrack works in further processes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    rig.figures(way, command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1e9 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def against_heaptrack(rig: Rig) -> None:
    program = rig.compiler.program(WORKLOADS / "objects.cc", "-O2", "-pthread")
    ways = {"native": rig.native, "cprof": rig.cprof(heap="exact", report="none"),
            "alone": rig.cprof(heap="exact", report="none", skip="@memory")}
    if rig.with_peers:
        ways["heaptrack"] = Way(["heaptrack", "-o", rig.folder / "heaptrack"])
    for threads in 1, 4:
        times = rig.medians(ways, partial(cpu_ns, rig, [program, ROUNDS // threads, threads]))
        works = {"cprof": f"CPU time added to C++ on {threads} thread{'s' * (threads > 1)}",
                 "alone": "the same, with --skip @memory"}
        for name, work in works.items():
            cost = times[name] - times["native"]
            rig.table.times(work, cost, "native", times["native"])
            if rig.with_peers:
                rig.table.less(cost, "heaptrack", times["heaptrack"] - times["native"], 4)


def sampled(rig: Rig) -> None:
    for work, skip in ("", ""), (", with --skip @memory", "@memory"):
        costs = added(rig, "malloc", {"off": rig.cprof(skip=skip),
                                      "sampled": rig.cprof(heap="sampled", skip=skip)})
        # A call is a malloc or a free, so an allocation is two.
        rig.table.figure(f"sampled: added to an allocation{work}",
                         2 * (costs["sampled"] - costs["off"]), at_most=2)


def per_block(rig: Rig) -> None:
    program, blocks = rig.workload("live_blocks.c"), 5_000_000
    for size in 16, 100:
        off, exact = (rig.whole(rig.cprof(heap=mode, report="none"), [program, blocks, size],
                                key="peak_kb") for mode in ("off", "exact"))
        rig.table.figure(f"memory for each live block of {size} bytes",
                         1024 * (exact - off) / blocks, at_most=16, unit=BYTES)


def heaptrack_peaks(rig: Rig, command: Command) -> list[int]:
    """Each allocating function's part of the peak, without what heaptrack's own library takes."""
    folded = rig.folder / "peak.folded"
    rig.tracer.native(["heaptrack", "-o", rig.folder / "real", *command], env=STEADY)
    [data] = rig.folder.glob("real.[gz]*")
    rig.tracer.native(["heaptrack_print", data, "--flamegraph-cost-type", "peak", "-F", folded])
    peaks: Counter[str] = Counter()
    for stack, size in re.findall(r"^(.*); (\d+)$", folded.read_text(), re.MULTILINE):
        if not ("_dl_init" in stack and int(size) == LIBSTDCXX_POOL_BYTES):
            peaks[stack.rpartition(";")[2]] += int(size)
    return sorted(peaks.values(), reverse=True)


def agreement(rig: Rig) -> None:
    shutil.copy(tool("sqlite3"), rig.folder / "program")
    for name, command in PROGRAMS.items():
        run = rig.tracer.preload(command, heap="exact", env=STEADY)
        peaks: Counter[str] = Counter()
        for row in run.report("--heap", "--skip", "mmap,mremap", by="stack")["rows"]:
            peaks[(row["stack"] or [row["site"]])[0]] += row["peak_bytes"]
        ours, theirs = sorted(peaks.values(), reverse=True), heaptrack_peaks(rig, command)
        rig.table.near(f"{name}: the peak", sum(ours), "heaptrack", sum(theirs), 2, BYTES)
        for place, (one, other) in enumerate(zip(ours[:3], theirs), 1):
            if other:
                rig.table.near(f"{name}: its function number {place}", one, "heaptrack", other, 2,
                               BYTES)


def heap(rig: Rig) -> None:
    """Following each block to its free"""
    against_heaptrack(rig)
    sampled(rig)
    per_block(rig)
    if rig.with_peers:
        agreement(rig)
