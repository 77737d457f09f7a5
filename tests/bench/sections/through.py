"""What it costs to charge a call to the user's frame."""
from .per_call import added
from .rig import Rig


def through(rig: Rig) -> None:
    """Time added to a call by looking through library code"""
    ways = {"plain": rig.cprof(), "through": rig.cprof(through="wrapper_*")}
    for build, flags in ("optimised", ()), ("debug build", ("-O0",)):
        for case, frames in ("shallow", "1 frame"), ("deep", "6 frames"):
            costs = added(rig, case, ways, program=rig.workload("wrapped.c", *flags))
            rig.table.figure(f"malloc, free: {frames}, {build}",
                             costs["through"] - costs["plain"], at_most=15)
    costs = added(rig, "malloc", ways)
    rig.table.figure("malloc, free: called directly", costs["through"] - costs["plain"],
                     at_most=0.3)
