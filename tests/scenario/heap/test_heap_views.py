"""The heap in each command and format."""
import csv
import re

import pytest
from harness import Tracer
from harness.tools import tool


@pytest.fixture(scope="module")
def holder(build):
    return build.program("heap/holder.c", "-pthread", "-fno-builtin", "-w")


@pytest.fixture(scope="module")
def profile(holder, tmp_path_factory):
    return Tracer(tmp_path_factory.mktemp("heap")).run([holder, "phases"], "--heap").profile


def test_the_first_screen(cprof, holder, profile):
    at_exit = cprof.preload([holder, "phases"], heap=" Exact ").stderr
    for screen in cprof.cli("report", profile).stdout, at_exit:
        assert "Heap: 100MB at the peak, 207kB live in 1,007 blocks" in screen
        assert "held 100MB at the heap's peak" in screen and "Resident: " in screen
    assert re.search(r"100MB +0B +10 +0 +spike \(holder.c:\d+\)",
                     cprof.cli("report", profile).stdout)


def test_churn_is_a_finding(cprof, holder):
    report = cprof.preload([holder, "churn"], heap="exact", env={"CALLS": "500000"}).report()
    assert any(finding["kind"] == "churn" and finding["text"].startswith("scratch (")
               for finding in report["findings"])


def test_options_apply(cprof, profile):
    text = cprof.cli("report", "--heap", "--sort", "live", "--format", "csv", profile).stdout
    assert [row["site"] for row in csv.DictReader(text.splitlines())][:2] == ["kept", "late"]
    assert cprof.report(profile, "--heap", "--per", "process").total("live_blocks") == 1007
    assert cprof.report(profile, "--heap", "--where", "site=late").total("live_bytes") == 7000
    assert cprof.report(profile, "--heap", "--where", "live>100K").total("live_blocks") == 1000
    assert "one of them" in cprof.cli("report", "--heap", "--cpu", profile, check=False).stderr


def test_the_tree_adds_callees_to_their_callers(cprof, profile):
    tree = cprof.report(profile, "--heap", "--tree")
    assert [tree.total("live_bytes", name) for name in ("main", "via_one", "kept", "late")] == [
        207_000, 50_000, 200_000, 7000]
    assert tree.row("main")["peak_bytes"] == 100_200_000


def test_without_a_heap_the_report_says_how_to_get_one(cprof, holder):
    run = cprof.run([holder, "phases"], "--heap", "off")
    assert "cprof run --heap" in cprof.cli("report", "--heap", run.profile).stdout
    assert "heap_peak_bytes" not in run.report()["run"]
    assert "sampled" in cprof.run([holder], "--heap=most", check=False).stderr


@pytest.mark.parametrize("value, expected", [
    (None, {"via_one;kept": 50_000, "via_other;kept": 150_000, "phases;spike": 10**8}),
    ("live", {"via_one;kept": 50_000, "via_other;kept": 150_000, "phases;late": 7000})])
def test_folded_stacks(cprof, profile, value, expected):
    options = ["--value", value] if value else []
    text = cprof.cli("export", "--heap", "--format", "folded", *options, profile).stdout
    assert {";".join(stack.split(";")[-2:]): int(amount)
            for stack, amount in (line.rsplit(" ", 1) for line in text.splitlines())} == expected


@pytest.mark.parametrize("options, expected", [
    (["-unit=B"], {"kept": 200_000, "late": 7000}),
    (["-inuse_objects"], {"kept": 1000, "late": 7}),
    (["-alloc_objects"], {"kept": 1000, "late": 7, "spike": 10, "scratch": 3000}),
    (["-alloc_space", "-unit=B"],
     {"kept": 200_000, "late": 7000, "spike": 10**8, "scratch": 5_128_000})])
def test_go_reads_the_pprof_export(cprof, profile, options, expected):
    cprof.cli("export", "--heap", "-o", "heap.pprof", profile)
    text = cprof.native([tool("go"), "tool", "pprof", "-top", "-nodefraction=0", *options,
                         "heap.pprof"]).stdout
    rows = re.findall(r"^ *([1-9]\d*)B? +\S+% +\S+% +\S+ +\S+% +(\S+)", text, re.MULTILINE)
    assert {name: int(flat) for flat, name in rows} == expected


def test_a_change_that_diff_does_not_show_hides_no_leak(cprof, build):
    program = build.program("heap/drift.c", "-fno-builtin")
    old, new = (cprof.preload([program, run], heap="exact").profile for run in ("old", "new"))
    table = cprof.cli("diff", "--heap", old, new).stdout
    assert re.search(r"0B -> 1.0kB .* leaky", table) and "regrown" not in table


def test_diff_gates_the_peak(cprof, holder):
    def record(size, **settings):
        return cprof.preload([holder, "many"], env={"SIZE": size}, **settings).profile

    def status(*arguments):
        return cprof.cli("diff", *arguments, check=False).status
    old, near, far = (record(size, heap="exact") for size in ("100", "108", "112"))
    assert [status(old, new, "--fail-on", "heap:+10%") for new in (near, far)] == [0, 1]
    assert status(far, old, "--fail-on", "heap:+0") == 0
    assert status(old, far, "--heap", "--fail-on", "live:+1M") == 1
    assert status(old, record("100"), "--fail-on", "heap:+10%") == 2
