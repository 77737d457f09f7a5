"""What it costs to keep the history."""
from harness import ROOT

from .per_call import added
from .rig import Rig, Way


def history(rig: Rig) -> None:
    """Time added to a call by keeping its history, with seconds ten times as short"""
    library = rig.compiler.library("history/libhurry.c", f"-I{ROOT}")

    def hurried(factor: float) -> Way:
        return Way(variables={**rig.cprof().variables, "HURRY": factor,
                              "LD_PRELOAD": f"{library} {rig.tracer.library}"})

    # In the slow run no second ever ends, so all that is left of the history is one comparison.
    ways = {"kept": hurried(10), "none": hurried(0.01)}
    for case, work in (("malloc", "malloc, free"), ("read", "read of one byte"),
                       ("catalog-sites", "2,000 sites in random order")):
        costs = added(rig, case, ways, calls=2_000_000 if case == "read" else 10_000_000)
        rig.table.figure(work, costs["kept"] - costs["none"], at_most=1)
