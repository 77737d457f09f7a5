"""How often the gate that docs/diff.md recommends is wrong."""
import shutil

from .rig import Rig

GATE = "cpu:+10%,calls:+10%,errors:+0"
TRIALS, RUNS = 100, 7
STEPS = {"old": 10_000_000, "same": 10_000_000, "slower": 12_000_000}


def gate(rig: Rig) -> None:
    """The recommended gate"""
    program = rig.workload("steps.c")

    def trial() -> tuple[int, int]:
        for side in STEPS:
            shutil.rmtree(rig.folder / side, ignore_errors=True)
            (rig.folder / side).mkdir()
        for run in range(RUNS):
            for side, steps in STEPS.items():
                way = rig.cprof(output=rig.folder / side / f"{run}.cprof")
                rig.figures(way, [program, steps])
        same, slower = (rig.tracer.cli("diff", "old", side, "--fail-on", GATE, check=False).status
                        for side in ("same", "slower"))
        return same, slower

    statuses = [trial() for _ in range(TRIALS)]
    rig.table.count(f"unchanged pairs that fail, {RUNS} runs a side",
                    sum(same != 0 for same, _ in statuses), TRIALS, at_most=1)
    rig.table.count("regressions of 20% that are caught",
                    sum(slower == 1 for _, slower in statuses), TRIALS, at_least=95)
