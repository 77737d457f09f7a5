"""What a program's own regions cost."""
from functools import partial

from .per_call import CALLS, FLOOR
from .rig import Rig

RECORDED = {
    "scope": "scope",
    "late-name": "scope named at run time",
    "task": "task",
    "sample": "frame sample",
    "frame": "empty frame",
    "nvtx": "NVTX range",
    "roctx": "ROCTx range",
    "callback": "scope with a callback subscriber",
    "buffer": "scope with a buffer subscriber",
}
BY_HAND = {"rdtsc": "inline counter scope", "clock": "clock_gettime scope"}


def annotations(rig: Rig) -> None:
    """Time added by an annotation, from its beginning to its end"""
    program = rig.workload("annotations.c")
    trials = {case: partial(rig.ask, rig.cprof(), [program, case, CALLS]) for case in RECORDED}
    for name, case in {"alone": "scope", "empty": "empty", **{c: c for c in BY_HAND}}.items():
        trials[name] = partial(rig.ask, rig.native, [program, case, CALLS])
    trials[FLOOR] = partial(rig.ask, rig.native, [rig.workload("calls.c"), "clock", CALLS])
    times = rig.interleave(trials)
    costs = {name: time - times["empty"] for name, time in times.items()}

    rig.table.figure("scope without the library", costs["alone"], at_most=1)
    for case, name in BY_HAND.items():
        rig.table.times("scope, beside one written by hand", costs["scope"], name, costs[case])
    for case, work in RECORDED.items():
        rig.table.times(work, costs[case], FLOOR, times[FLOOR], 1.2 if case == "scope" else None)
