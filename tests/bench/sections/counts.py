"""What everyday programs pay, in counts that do not depend on the processor or on its load."""
from collections import Counter

from .everyday_work import Work, prepare
from .rig import Rig, Way
from .table import COUNT

# The simulated caches are fixed, or cachegrind would take this machine's.
CACHEGRIND = ["valgrind", "--quiet", "--tool=cachegrind", "--cache-sim=yes", "--trace-children=yes",
              "--I1=32768,8,64", "--D1=32768,8,64", "--LL=524288,8,64"]


def simulate(rig: Rig, way: Way, work: Work) -> Counter[str]:
    """cachegrind's totals over all processes. They leave out the kernel."""
    prefix = [*CACHEGRIND, f"--cachegrind-out-file={rig.folder}/counts.%p", "env",
              *(f"{name}={value}" for name, value in way.variables.items())]
    rig.tracer.native([rig.spawn, 1, *prefix, *work.command], timeout=600)
    totals: Counter[str] = Counter()
    for file in rig.folder.glob("counts.*"):
        lines = {words[0]: words[1:] for line in file.read_text(errors="replace").splitlines()
                 if line.startswith(("events:", "summary:")) and (words := line.split())}
        totals.update(dict(zip(lines["events:"], map(int, lines["summary:"]))))
        file.unlink()
    return totals


def count(rig: Rig, way: Way, work: Work) -> dict[str, float]:
    totals = simulate(rig, way, work)
    return {"instructions": totals["Ir"],
            "misses of a 512 KB cache": totals["ILmr"] + totals["DLmr"] + totals["DLmw"],
            "page faults": rig.whole(way, work.command, key="faults")}


def counts(rig: Rig) -> None:
    """Everyday programs, in instructions, cache misses and page faults"""
    for work in prepare(rig):
        # valgrind would take minutes to start their many programs.
        if work.is_storm or work.command[0] == "make":
            continue
        native, traced = (count(rig, way, work) for way in (rig.native, rig.cprof()))
        for what, figure in traced.items():
            rig.table.times(f"{work.name}: {what}", figure, "native", native[what], unit=COUNT)
