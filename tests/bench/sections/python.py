"""Python programs, beside Python's own profilers."""
import sys

from harness import ROOT

from .rig import WORKLOADS, Rig, Way

PY_SPY = ROOT / "build-pythons/py-spy/bin/py-spy"
PROGRAMS = [("service.py", "compute", "calls of a small function"),
            ("service.py", "documents", "JSON and regular expressions"),
            ("service.py", "requests", "asyncio messages"),
            ("chores.py", "simulation", "many small objects"),
            ("chores.py", "journal", "logging"),
            ("chores.py", "database", "single rows in sqlite3")]


def python(rig: Rig) -> None:
    """Python, default set"""
    interpreter = [sys.executable]
    ways = {"native": Way(interpreter), "cprof": Way(interpreter, rig.cprof().variables)}
    peers = {"cProfile": Way([*interpreter, "-m", "cProfile", "-o", rig.folder / "pstats"])}
    if PY_SPY.exists():
        # It may end with an error when it finds its child gone.
        peers["py-spy"] = Way(["sh", "-c", '"$@" || test -s "$0"', rig.folder / "spied", PY_SPY,
                               "record", "-r", "250", "-f", "raw", "-o", rig.folder / "spied", "--",
                               *interpreter])
    else:
        print("could not try py-spy: run scripts/install-pythons", file=sys.stderr)
    peers = peers if rig.with_peers else {}
    for script, name, work in PROGRAMS:
        command = [WORKLOADS / script, name]
        times = rig.medians(ways | peers, lambda way: rig.whole(way, command))
        rig.table.times(f"python3, {work}", times["cprof"], "native", times["native"], 1.05)
        for peer in peers:
            rig.table.less(times["cprof"], peer, times[peer])
