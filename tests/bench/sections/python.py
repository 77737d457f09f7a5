"""Python programs, beside Python's own profilers."""
import sys

from harness import ROOT

from .rig import WORKLOADS, Rig, Way

PY_SPY = ROOT / "build-pythons/py-spy/bin/py-spy"
PROGRAMS = {"compute": "calls of a small function", "documents": "JSON and regular expressions",
            "requests": "asyncio messages"}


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
    for name, work in PROGRAMS.items():
        command = [WORKLOADS / "service.py", name]
        times = rig.medians(ways | peers, lambda way: rig.whole(way, command))
        rig.table.times(f"python3, {work}", times["cprof"], "native", times["native"], 1.05)
        for peer in peers:
            rig.table.less(times["cprof"], peer, times[peer])
