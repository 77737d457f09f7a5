"""Rows of CPU time, against a workload that times its own functions."""
import csv
import gzip
import json
import re
import shutil
import subprocess

import pytest
from harness import Tracer
from harness.compiler import WORKLOADS

pytestmark = pytest.mark.not_emulated("it takes no CPU samples")

SOURCE = "accounts/spender.c"


def measured(run):
    return {name: int(ns) for name, ns in map(str.split, run.stdout.splitlines())}


@pytest.fixture(scope="module")
def recording(build, tmp_path_factory):
    """A profile, and the nanoseconds that the workload found for each function and in all."""
    run = Tracer(tmp_path_factory.mktemp("cpu")).preload([build.program(SOURCE), "functions", "50"])
    return run.profile, measured(run)


def near(ns, truth, whole):
    return abs(ns - truth) <= 0.03 * whole


def test_self_and_total_time_by_function(cprof, recording):
    profile, truth = recording
    report, whole = cprof.report("--cpu", profile), truth["main"]
    for name in "heavy", "light", "recurse":
        row = report.row(name, module="spender")
        assert near(row["self_ns"], truth[name], whole) and row["samples"] > 0
        assert near(row["total_ns"], truth[name], whole)
    assert near(report.row("both")["total_ns"], truth["heavy"] + truth["light"], whole)
    assert report["rows"][0]["name"] == "heavy"
    assert set(report["rows"][0]) == {"name", "module", "self_ns", "total_ns", "samples"}
    [thread] = report["threads"]
    assert report.total("self_ns") == report["run"]["cpu_ns"] == thread["cpu_ns"]
    assert near(thread["cpu_ns"], whole, whole) and thread["life_ns"] >= 0.99 * thread["cpu_ns"]


@pytest.mark.parametrize("options", ["--by site", "--by stack", "--by thread,process", "--tree",
                                     "--per module", "--per thread", "--by parent"])
def test_every_grouping_adds_up(cprof, recording, options):
    report = cprof.report("--cpu", *options.split(), recording[0])
    assert report.total("self_ns") == report["run"]["cpu_ns"]
    assert all(row["self_ns"] <= row["total_ns"] <= report["run"]["cpu_ns"]
               for row in report["rows"])


def test_lines_and_stacks(cprof, recording):
    profile, truth = recording
    lines = (WORKLOADS / SOURCE).read_text().splitlines()
    [number] = [i for i, line in enumerate(lines, 1) if "the heavy line" in line]
    first = cprof.report("--cpu", profile, by="site")["rows"][0]
    assert first["source"].endswith(f"spender.c:{number}")
    assert near(first["self_ns"], truth["heavy"], truth["main"])
    first = cprof.report("--cpu", profile, by="stack")["rows"][0]
    assert first["stack"][:3] == ["heavy", "both", "main"]
    under = cprof.report("--cpu", "--where", "stack=both", profile).total("self_ns")
    assert near(under, truth["heavy"] + truth["light"], truth["main"])


def test_other_formats(cprof, recording, tmp_path):
    profile, truth = recording
    table = cprof.cli("report", "--cpu", "--format", "csv", "--only", "light", profile).stdout
    [row] = csv.DictReader(table.splitlines())
    assert near(int(row["self_ns"]), truth["light"], truth["main"])
    folded = cprof.cli("export", "--cpu", "--format", "folded", profile).stdout
    assert near(int(re.search(r";main;both;heavy (\d+)\n", folded)[1]), truth["heavy"],
                truth["main"])
    cprof.cli("export", "--cpu", "-o", "cpu.pprof", profile)
    packed = gzip.decompress((tmp_path / "cpu.pprof").read_bytes())
    assert b"samples" in packed and b"recurse" in packed and b"bytes" not in packed
    assert "recurse" in cprof.cli("export", "--cpu", "--format", "html", profile).stdout
    assert re.search(r"function\n.*% +heavy", cprof.cli("top", "--cpu", "-c1", profile).stdout)


@pytest.mark.parametrize("words, cause", [
    ("report --sort p99", "no such column"), ("export -f folded --value bytes", "samples, time"),
    ("export -f chrome", "timeline"), ("top --sort bytes", "does not show")])
def test_what_samples_lack_is_refused(cprof, recording, words, cause):
    result = cprof.cli(*words.split(), "--cpu", recording[0], check=False)
    assert result.status == 2 and cause in result.stderr


def test_diff_gates_on_a_function(cprof, build, recording):
    quick = cprof.preload([build.program(SOURCE), "functions", "5"]).profile
    gate = "diff", "--cpu", "--format", "json", "--fail-on", "self:+50%"
    slower = cprof.cli(*gate, quick, recording[0], check=False)
    assert slower.status == 1
    assert "heavy" in [row["name"] for row in json.loads(slower.stdout)["regressions"]]
    cprof.cli(*gate, recording[0], quick)


def test_stripped_code_is_grouped_by_function(cprof, build, tmp_path):
    program = shutil.copy(build.program(SOURCE), tmp_path)
    symbols = subprocess.check_output(["nm", program], text=True)
    start = int(re.search(r"(\w+) t heavy\n", symbols)[1], 16)
    subprocess.run(["strip", program], check=True)
    run = cprof.preload([program, "functions", "20"])
    first = cprof.report("--cpu", run.profile)["rows"][0]
    assert first["name"] == f"spender+{start:#x}" and f"CPU: {first['name']}" in run.stderr
    assert first["self_ns"] >= 0.8 * measured(run)["heavy"]


def test_without_samples_the_totals_remain(cprof, build):
    run = cprof.preload([build.program(SOURCE), "functions", "5"], cpu="off")
    [row] = cprof.report("--cpu", run.profile)["rows"]
    assert row["name"] == "(not sampled)" and row["self_ns"] >= measured(run)["heavy"]
    assert "--cpu off" in cprof.cli("report", "--cpu", run.profile).stdout
    assert "CPU: (not sampled)" in run.stderr


def test_roll_ups_have_each_thread_and_program_its_own_time(cprof, build):
    spender = build.program(SOURCE)
    run = cprof.run(["sh", "-c", f"{spender} pool 100 2; :"])
    longest, *_ = sorted((int(line.split()[1]) for line in run.stdout.splitlines()), reverse=True)
    threads = cprof.report("--cpu", "--per", "thread", run.profile)["rows"]
    assert threads[0]["thread"] == "worker-0" and near(threads[0]["self_ns"], longest, longest)
    # Each sample has many functions on its stack, and counts once.
    assert all(row["total_ns"] == row["self_ns"] for row in threads)
    for dimensions in "program", "process", "program,module":
        report = cprof.report("--cpu", "--per", dimensions, run.profile)
        assert report.total("self_ns") == sum(row["self_ns"] for row in threads)
    split = cprof.report("--cpu", "--by", "program", run.profile)
    [whole] = cprof.report("--cpu", "--per", "program", "--where", "program=spender",
                           run.profile)["rows"]
    assert whole["total_ns"] == split.total("self_ns", program="spender") >= longest
