"""The heap as Prometheus series."""
import re

import pytest


@pytest.mark.parametrize("options", [[], ["--by", "stack"]])
def test_a_series_is_a_line_unless_stacks_are_asked_for(cprof, build, options):
    holder = build.program("heap/holder.c", "-pthread", "-fno-builtin", "-w")
    profile = cprof.preload([holder, "phases"], heap="exact").profile
    text = cprof.cli("export", "--heap", "--format", "prometheus", *options, profile).stdout
    (labels, live), = re.findall(r'^cprof_heap_live_bytes\{(.*site="late".*)\} (\d+)$', text, re.M)
    assert (int(live), "stack=" in labels) == (7000, bool(options))
