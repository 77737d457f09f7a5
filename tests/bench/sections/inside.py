"""What --inside costs: for a call, and to plan a large module."""
import glob
from functools import partial

from .per_call import CALLS, FLOOR, added
from .rig import WORKLOADS, Rig, Way


def inside(rig: Rig) -> None:
    """Time added to a call inside a module, and the time to plan"""
    program = rig.compiler.program(WORKLOADS / "inside.c", "-O2")
    ways = {"cprof": Way([rig.tracer.path, "run", "--inside", "own_*", "--report", "none",
                          "-o", rig.profile, "--"])}
    for way in rig.peers("uftrace").values():
        ways["uftrace -P"] = Way([*way.prefix, "--no-libcall", "-P", "^own_"], share=way.share)
    for work, threads in ("static function", 1), ("static function, on two threads", 2):
        costs = added(rig, "step", ways, threads, program=program)
        assert rig.tracer.report(rig.profile).calls("own_step") > 0.9 * CALLS * threads
        rig.table.times(work, costs["cprof"], FLOOR, costs[FLOOR], 1.3)
        if "uftrace -P" in costs:
            rig.table.less(costs["cprof"], "uftrace -P", costs["uftrace -P"], 3)
    for library in sorted(glob.glob("/usr/lib/llvm-*/lib/libclang-cpp.so.*"))[-1:]:
        command = [rig.tracer.path, "list", "--inside", "--program", library]
        times = rig.interleave({"plan": partial(rig.whole, rig.native, command)})
        rig.table.figure("planning all of libclang-cpp", times["plan"], at_most=2e9)
