"""What it costs to keep the history.

A nanosecond is far less than the time of a system call drifts between runs. So a process with a
history and one without take turns on one CPU, a millisecond at a time, and a third shows the noise.
"""
import os
import statistics

from harness import ROOT
from harness.process import Process

from .rig import Rig

TURN_NS = 1_000_000
TURNS_IN_A_SECOND = 100
RUNS_IN_A_ROUND = 4


def take_turn(process: Process, calls: int) -> int:
    process.write_line(calls)
    return int(process.popen.stdout.readline())


def differences(rig: Rig, case: str) -> tuple[float, float]:
    """Over one short second, what a history added to a call, and what nothing seemed to."""
    library = rig.compiler.library("history/libhurry.c", f"-I{ROOT}")
    command = ["setarch", "-R", "taskset", "-c", max(os.sched_getaffinity(0)), "env"]

    # Each runs for a third of the time. All clocks are hurried alike, since a thread also checks
    # its descriptors by that clock, with a system call each millisecond. Where no second ends, what
    # is left of the history is one comparison, and a look at the date twenty times a second.
    def start(name: int, switch: str) -> Process:
        variables = {**rig.cprof(output=rig.folder / f"history{name}.cprof").variables,
                     "HURRY": 10 / 3, "LD_PRELOAD": f"{library} {rig.tracer.library}"}
        words = [f"{key}={value}" for key, value in variables.items()]
        return rig.tracer.native([*command, *words, switch, rig.workload("calls.c"), case,
                                  "turns"], wait=False)

    # The variables are of one length, so that the stacks lie alike.
    processes = [start(0, "TIMEKEPT=1"), start(1, "TIMELESS=1"), start(2, "TIMELESS=1")]
    for _ in range(3):
        warm_ns = min(take_turn(process, 20_000) for process in processes)
    calls = 20_000 * TURN_NS // warm_ns
    # The history begins within the first.
    for _ in range(2):
        spent = [0, 0, 0]
        for turn in range(3 * TURNS_IN_A_SECOND):
            which = (turn + turn // 3) % 3
            spent[which] += take_turn(processes[which], calls)
    for process in processes:
        assert process.finish().status == 0
    rows = rig.tracer.report(rig.folder / "history0.cprof", by="time")["rows"]
    assert len({row["time_ns"] for row in rows}) > 1, "no second ended"
    kept, none, other = (ns / calls / TURNS_IN_A_SECOND for ns in spent)
    return kept - (none + other) / 2, other - none


def history(rig: Rig) -> None:
    """Time added to a call by keeping its history, with seconds ten times as short"""
    for case, work in (("malloc", "malloc, free"), ("read", "read of one byte"),
                       ("catalog-sites", "2,000 sites in random order")):
        added, noise = zip(*(differences(rig, case)
                             for _ in range(RUNS_IN_A_ROUND * rig.rounds)))
        rig.table.figure(work, statistics.median(added), at_most=1)
        rig.table.figure("  between two runs without one", statistics.median(noise))
