"""The benchmark's own instruments: its rounds, and its floor library."""
import re
import sys

import pytest

from harness import ROOT

sys.path.append(str(ROOT / "tests/bench"))
from sections.floor import clock_reads_alone  # noqa: E402
from sections.rig import Rig  # noqa: E402
from sections.table import Table  # noqa: E402


@pytest.fixture
def rig(tmp_path):
    folder = tmp_path / "bench"
    folder.mkdir()
    made = Rig(folder, Table(markdown=False), rounds=3, with_peers=False)
    yield made
    made.tracer.close()


def test_rounds_turn_and_pair_their_ratios(rig):
    times = {"a": [10, 20, 40], "b": [30, 22, 44], "c": [20, 40, 80]}
    order = []

    def trial(name):
        order.append(name)
        return times[name].pop(0)

    figures = rig.interleave({name: lambda name=name: trial(name) for name in times})
    assert "".join(order) == "bca" "cab" "abc"
    assert figures == pytest.approx({"a": 20, "b": 22, "c": 40})


@pytest.mark.not_emulated("the benchmark is built for this machine")
def test_the_floor_counts_each_outermost_call_of_the_default_set(rig, build):
    output = rig.tracer.native([build.program("cost/floored.cc")],
                               env=dict(clock_reads_alone(rig).variables)).stdout
    assert dict(re.findall(r"(\w+)=(\d+)", output)) == {
        "thrown": "1", "allocator": "20", "operators": "20", "aliases": "20", "stdio": "0",
        "children": "10"}
