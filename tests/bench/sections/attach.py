"""What servers notice of `cprof attach`. With the default of 5 rounds, there are 1,000 in all."""
import os
import statistics

from harness.busy_servers import SERVERS, attach_often

from .rig import Rig

ATTACHMENTS_IN_A_ROUND = 40


def attach(rig: Rig) -> None:
    """Attaching to busy servers and their children, again and again"""
    if os.geteuid():
        print("left out: it needs root")
        return
    count = ATTACHMENTS_IN_A_ROUND * rig.rounds
    for name, server in SERVERS.items():
        folder = rig.folder / f"attach-{server.__name__}"
        folder.mkdir()
        outcome = attach_often(rig.tracer, rig.compiler, folder, server, count)
        rig.table.figure(f"{name}: longest pause", max(outcome.pauses_ms) * 1e6, at_most=10e6)
        rig.table.figure("  that of a usual attachment", statistics.median(outcome.pauses_ms) * 1e6)
        rig.table.count("  failed requests", len(outcome.failures), outcome.requests, at_most=0)
        rig.table.count("  spans with exact counts", outcome.exact_spans, count, at_least=count)
