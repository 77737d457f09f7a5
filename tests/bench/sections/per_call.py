"""What one call gains, by each way into the recorder and under each option."""
from functools import partial
from pathlib import Path
from typing import Mapping

from .rig import Rig, Way

CALLS = 1_800_000
FLOOR = "two clock reads"


def added(rig: Rig, case: str, ways: Mapping[str, Way], threads: int = 1, calls: int = CALLS,
          program: Path | None = None) -> dict[str, float]:
    """The nanoseconds that each way adds to a call, with those of the floor and of the call."""
    loops = rig.workload("calls.c")

    def trial(way: Way) -> float:
        return rig.ask(way, [program or loops, case, int(calls * way.share), threads])

    trials = {name: partial(trial, way) for name, way in {"native": rig.native, **ways}.items()}
    trials[FLOOR] = partial(rig.ask, rig.native, [loops, "clock", calls // 2, threads])
    times = rig.interleave(trials)
    return times | {name: times[name] - times["native"] for name in ways}


def against_floor(rig: Rig, work: str, case: str, way: Way, at_most: float | None,
                  peers: Mapping[str, float | None] = {}, threads: int = 1,
                  calls: int = CALLS) -> None:
    """peers maps each to how many times less cprof should cost, if there is a target."""
    others = rig.peers(*peers)
    costs = added(rig, case, {"cprof": way, **others}, threads, calls)
    assert rig.tracer.report(rig.profile).calls() > 0.9 * calls * threads, "calls went uncounted"
    rig.table.times(work, costs["cprof"], FLOOR, costs[FLOOR], at_most)
    for name in others:
        rig.table.less(costs["cprof"], name, costs[name], peers[name])


def catalog(rig: Rig) -> None:
    """Time added to a catalog call"""
    way, usual = rig.cprof(), {"uftrace": 3.5}
    against_floor(rig, "malloc, free", "malloc", way, 1.2,
                  {**usual, "heaptrack": None, "ltrace": None})
    against_floor(rig, "mutex lock, unlock", "mutex", way, 1.2, {**usual, "ltrace": None})
    against_floor(rig, "malloc, free, on two threads", "malloc", way, 1.2, usual, threads=2)
    against_floor(rig, "mutex lock, unlock, on two threads", "mutex", way, 1.2, usual, threads=2)
    against_floor(rig, "read of one byte", "read", way, 1.2, {"uftrace": None, "strace -c": None},
                  calls=CALLS // 4)


def symbols(rig: Rig) -> None:
    """Time added to any other library call"""
    way = rig.cprof(trace="work_*")
    against_floor(rig, "empty function", "empty", way, 1.2, {"uftrace": 3.5, "ltrace": None})
    against_floor(rig, "empty function, on two threads", "empty", way, 1.2, {"uftrace": 3.5},
                  threads=2)
    costs = added(rig, "empty", {"cprof": rig.cprof(trace="work_spin")})
    rig.table.figure("function that was not chosen", costs["cprof"], at_most=0.3)


def spread(rig: Rig) -> None:
    """Time added to a call in the cases that a hot loop hides"""
    way, uftrace = rig.cprof(trace="work_*"), {"uftrace": None}
    against_floor(rig, "2,000 sites in random order, catalog", "catalog-sites", way, 1.3, uftrace)
    against_floor(rig, "2,000 sites in random order, any symbol", "library-sites", way, 1.3,
                  uftrace)
    against_floor(rig, "nesting 20 deep", "nested", way, None, uftrace)
    against_floor(rig, "100,000 locks in random order", "locks", way, None, uftrace)
    against_floor(rig, "malloc, free, on 1,000 threads", "malloc", way, None, threads=1000,
                  calls=1800)


def options(rig: Rig) -> None:
    """Time added to a call under each option"""
    table = rig.table
    for case, work in ("malloc", "malloc, free"), ("empty", "empty function"):
        ways = {timing: rig.cprof(trace="work_*", timing=timing) for timing in ("sampled", "off")}
        costs = added(rig, case, ways | rig.peers("uftrace"))
        for timing in ways:
            table.figure(f"--timing {timing}: {work}", costs[timing])
            if "uftrace" in costs:
                table.less(costs[timing], "uftrace", costs["uftrace"], 15)

    costs = added(rig, "malloc", {
        "--skip": rig.cprof(skip="@memory"), "--paused": rig.cprof(paused=1),
        "plain": rig.cprof(), "timeline": rig.cprof(timeline="1M")})
    for option in "--skip", "--paused":
        table.figure(f"{option}: malloc, free", costs[option], at_most=2)
    table.times("--timeline 1M: malloc, free", costs["timeline"], "without", costs["plain"], 1.15)
    costs = added(rig, "empty", {"paused": rig.cprof(trace="work_*", paused=1)})
    table.figure("--paused: empty function", costs["paused"])

    costs = added(rig, "nested", {"depth": rig.cprof(trace="work_*", depth=1)})
    table.figure("--depth 1: nesting 20 deep", costs["depth"])
    against_floor(rig, "--stacks 1ms: malloc, free", "malloc", rig.cprof(stacks="1ms"), None)
    costs = added(rig, "malloc", {"stacks": rig.cprof(stacks="0"), **rig.peers("heaptrack")})
    table.figure("--stacks 0: malloc, free", costs["stacks"])
    if "heaptrack" in costs:
        table.less(costs["stacks"], "heaptrack", costs["heaptrack"], 2)
