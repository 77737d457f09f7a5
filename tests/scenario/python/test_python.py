"""Calls, stacks and CPU samples in Python's terms. The system's python3 is tried in every run, and
what scripts/install-pythons brings in a slow one."""
import collections
import json
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ROOT, WORKLOADS

SCRIPTS = WORKLOADS / "python"
INSTALLED = ROOT / "build-pythons"
VERSIONS = ["3.9", "3.10", "3.11", "3.12", "3.13", "3.14"]
slow = pytest.mark.slow
pytestmark = pytest.mark.not_emulated("there is no Python for the guest")


def installed(name, program="python3"):
    path = INSTALLED / name / "bin" / program
    if not path.exists():
        pytest.skip(f"could not try {name}: run scripts/install-pythons, which needs micromamba")
    return path


def ask(python, expression):
    command = [python, "-c", f"from sysconfig import *; print({expression})"]
    return Path(subprocess.check_output(command, text=True).strip())


def shared_library(python):
    return ask(python, "get_config_var('LIBDIR') + '/libpython%s.so' % get_python_version()")


@pytest.fixture(params=["system", *(pytest.param(name, marks=slow) for name in VERSIONS)])
def python(request):
    return sys.executable if request.param == "system" else installed(request.param)


@pytest.fixture
def with_relay(build):
    """The variables that let any version import relay.c."""
    module = build.library("python/relay.c", "-I", ask(sys.executable, "get_path('include')"))
    return {"PYTHONPATH": module.parent}


def check_service(run):
    told = collections.Counter()
    for row in map(json.loads, run.stdout.splitlines()):
        told[row["file"], row["site"], row["source"]] += row["calls"]
    rows = run.report(by="site,file").rows("fsync")
    assert {(Path(row["file"]).name, row["site"], row["source"]): row["calls"]
            for row in rows} == told
    assert {row["via"] for row in rows} == {None}


def test_each_call_lands_on_its_line(cprof, python):
    run = cprof.preload([python, SCRIPTS / "service.py"])
    check_service(run)
    names = {Path(row["file"]).name: row["thread"]
             for row in run.report(by="thread,file").rows("fsync")}
    assert [names[file] for file in ("thread", "renamed", "subclass", "pool")] == [
        "writer of journals", "the name that it took later", "größe", "pool_0"]
    waits = run.report(by="site").rows("waitpid", site="through_the_library")
    assert [(row["via"], row["calls"]) for row in waits] == [("call", 1)]


def test_a_profiler_or_a_tracer_moves_no_call(cprof, python):
    report = cprof.preload([python, SCRIPTS / "profiled.py"]).report(by="site")
    assert [(row["site"], row["calls"]) for row in report.rows("fsync")] == [("save", 30)]


@pytest.mark.parametrize("trace", ["", "*"])
def test_repeated_calls_from_places_that_differ_in_little(cprof, python, trace):
    run = cprof.preload([python, SCRIPTS / "repeats.py"], trace=trace)
    told = {(file, site, source): calls for file, site, source, calls in json.loads(run.stdout)}
    files = {file for file, _, _ in told}
    report = run.report(by="site,file")
    found = collections.Counter()
    for row in report.rows("stat"):
        if Path(row["file"]).name in files:
            found[Path(row["file"]).name, row["site"], row["source"]] += row["calls"]
    assert found == told
    # Only these must see their real caller, and so return through no stub.
    assert {gap["subject"] for gap in report["gaps"]
            if gap["kind"] == "untimed-calls"} <= {"dlopen", "dlsym"}


def test_a_hot_line_that_calls_from_several_return_addresses(cprof, python):
    command = [python, SCRIPTS / "remainders.py"]
    run = cprof.preload(command, trace="fmod")
    assert run.stdout == cprof.native(command).stdout
    report = run.report(by="site")
    assert report.calls("fmod", site="remainders") == int(run.stdout.split()[1])
    assert not report.gaps("untimed-calls")


def test_another_tool_may_take_the_destructor_of_code(cprof, build, python):
    command = [python, SCRIPTS / "rivals.py"]
    distance = cprof.native(command).stdout.strip()
    run = cprof.preload([*command, build.library("python/rival.c"), distance])
    rows = run.report(by="site").rows("stat", site="made")
    assert {row["source"]: row["calls"] for row in rows} == json.loads(run.stdout)


@slow
def test_interpreters_of_several_versions_share_a_process(cprof, build):
    libraries = [shared_library(installed(version)) for version in VERSIONS]
    run = cprof.preload([build.program("python/several.c"), *libraries])
    assert run.stdout == "ran " * 3 * len(VERSIONS)
    assert run.report().calls("write") == 3 * len(VERSIONS)


@pytest.mark.parametrize("loading", ["linked", "late"])
def test_a_shared_interpreter(cprof, build, python, loading):
    library = shared_library(python)
    start = ([build.program("python/linked.c", "-fno-pie", "-no-pie", libraries=[library])]
             if loading == "linked" else [build.program("python/embed.c"), library])
    check_service(cprof.preload([*start, python, SCRIPTS / "service.py"]))


def test_stacks_have_both_kinds_of_frame_in_order(cprof, python, with_relay):
    run = cprof.preload([python, SCRIPTS / "layers.py"], env=with_relay, stacks="0", only="fsync")
    relayed = ["relay_inner", "relay_call"]
    report = run.report(by="site")
    assert {tuple(call["stack"]) for call in report["slowest"]} == {
        ("relay_sync", "bottom", *relayed, "produce", "consume", "middle", *relayed, "top",
         "<module>")}
    assert report.row("fsync", site="bottom", via="relay_sync")["calls"] == 50


def test_a_wait_for_a_lock_lands_on_the_line_that_asked(cprof):
    script = ("import threading\n"
              "def waits(event):\n"
              "    event.wait(0.01)\n"
              "waits(threading.Event())")
    rows = cprof.preload([sys.executable, "-c", script]).report(by="site").rows(site="waits")
    longest = max(rows, key=lambda row: row["total_ns"])
    assert longest["source"] == "<string>:3" and longest["via"].endswith("wait")
    assert longest["total_ns"] > 9e6


@pytest.mark.parametrize("through, site, via", [
    ("", "Store.flush", None), ("*flush", "save", "Store.flush"), ("lib:store", "<module>", "save"),
    ("lib:disk.py", "<module>", "save")])
def test_packages_are_looked_through_when_asked(cprof, tmp_path, through, site, via):
    package = tmp_path / f"lib/python3.{sys.version_info.minor}/site-packages/store"
    package.mkdir(parents=True)
    (package / "disk.py").write_text("import os\n"
                                     "class Store:\n"
                                     "    def flush(self): os.fsync(os.open('.', 0))\n"
                                     "def save(): Store().flush()")
    run = cprof.preload([sys.executable, "-c", "import store.disk; store.disk.save()"],
                        env={"PYTHONPATH": package.parent}, through=through)
    row = run.report(by="site").row("fsync")
    assert site.endswith(row["site"]) and (via or "None").endswith(str(row["via"]))


def test_the_table_inside_the_process_has_the_names(cprof):
    script = ("import time\n"
              "def dawdle():\n"
              "    while time.thread_time() < 0.2: sum(range(10000))\n"
              "dawdle()")
    assert "dawdle" in cprof.preload([sys.executable, "-c", script], output=None).stderr


def test_a_threads_attributes_may_move_and_their_old_place_go(cprof, python):
    script = """import os, threading
def grow():
    for i in range(30000):
        setattr(threading.current_thread(), f"a{i}", i)
    threading.current_thread().__dict__ = dict(threading.current_thread().__dict__, _name="grown")
    os.getcwd()
threading.Thread(target=grow).start()"""
    # libc then unmaps each large block as it is freed.
    run = cprof.preload([python, "-c", script], env={"MALLOC_MMAP_THRESHOLD_": "65536"})
    assert "grown" in [thread["thread"] for thread in run.report()["threads"]]


def test_signals_and_the_end_find_frames_half_made(cprof, python):
    run = cprof.preload([python, SCRIPTS / "turmoil.py", "5"], stacks="0")
    assert run.stdout == "done\n"
    assert run.report(by="site").calls("malloc", site="generate") >= 5 * 2 * 100


@slow
@pytest.mark.parametrize("version", VERSIONS)
def test_the_layout_is_that_of_the_headers(cprof, build, version):
    headers = ask(installed(version), "get_path('include')")
    program = build.program("python/layout.c", f"-isystem{headers}", f"-isystem{headers}/internal")
    assert cprof.native([program]).stdout == ""


def python_gaps(report):
    return [gap for gap in report["gaps"] if "Python" in gap["subject"]]


@pytest.mark.parametrize("version, mark, cause", [
    ("3.99.0", "other", "3.9 to 3.14"),
    ("2.7.18", "other", "3.9 to 3.14"),
    ("3.14.0a1", "other", "alpha"),
    ("3.13.1", "_Py_DecRefShared", "free-threaded"),
    ("3.11.2", "_Py_NegativeRefcount", "debug"),
    *((version + ".0", "other", "laid out") for version in ("3.9", "3.12", "3.14")),
])
def test_an_unknown_interpreter_is_a_gap(cprof, build, version, mark, cause):
    program = build.program("python/impostor.c", "-rdynamic", "-O0", f'-DVERSION="{version}"',
                            f"-DMARK={mark}")
    report = cprof.preload([program]).report(by="site")
    [gap] = python_gaps(report)
    assert version in gap["subject"] and cause in gap["detail"]
    assert report.row("fsync")["site"] == "_PyEval_EvalFrameDefault"


@slow
@pytest.mark.parametrize("name", ["older", "free-threaded"])
def test_a_real_unknown_interpreter_is_a_gap(cprof, name):
    run = cprof.preload([installed(name), SCRIPTS / "service.py"])
    report = run.report(by="site")
    assert len(python_gaps(report)) == 1
    assert report.calls("fsync") == sum(json.loads(row)["calls"] for row in run.stdout.splitlines())
    assert not report.rows(site="two_lines")


def points(times):
    return {name: 100 * time / sum(times.values()) for name, time in times.items()}


def sampled_points(run):
    report = run.report("--cpu")
    return points({name: report.row(name)["total_ns"] for name in json.loads(run.stdout)})


def test_cpu_shares_are_those_that_the_program_measured(cprof, python):
    run = cprof.preload([python, SCRIPTS / "shares.py", "1", "1"])
    measured = json.loads(run.stdout)
    assert sampled_points(run) == pytest.approx(points(measured), abs=5)
    report = run.report("--cpu")
    assert report.row("arithmetic")["self_ns"] > 0.8 * measured["arithmetic"]
    assert not report.rows("_PyEval_EvalFrameDefault") or \
        report.row("_PyEval_EvalFrameDefault")["total_ns"] < 0.05 * sum(measured.values())
    by_site = collections.Counter()
    for row in run.report("--cpu", by="site")["rows"]:
        by_site[row["site"]] += row["self_ns"]
    assert by_site["encoding"] > 0.5 * measured["encoding"]
    assert run.report("--cpu", by="thread").row("strings")["thread"] == "the thread of strings"


def test_a_sampled_function_s_module_is_its_own_file(cprof, python, tmp_path):
    (tmp_path / "caller.py").write_text(
        "import colorsys, time\n"
        "while time.process_time() < 0.3:\n"
        "    for _ in range(1000): colorsys.rgb_to_hls(0.1, 0.5, 0.7)\n")
    report = cprof.preload([python, "caller.py"]).report("--cpu")
    assert {row["module"] for row in report.rows("rgb_to_hls")} == {"colorsys.py"}


@slow
def test_cpu_shares_are_those_that_py_spy_finds(cprof, tmp_path):
    # py-spy also counts waits for a CPU. In short rounds, other work delays each function alike.
    command = [sys.executable, SCRIPTS / "shares.py", "6", "40"]
    run = cprof.preload(command)
    cprof.native([installed("py-spy", "py-spy"), "record", "--rate", "100", "--format", "raw",
                  "--nolineno", "--output", "spied", "--", *command], check=False)
    spied = dict.fromkeys(json.loads(run.stdout), 0)
    for line in (tmp_path / "spied").read_text().splitlines():
        for name in spied:
            spied[name] += int(line.split()[-1]) * (f";{name} (" in line)
    assert sampled_points(run) == pytest.approx(points(spied), abs=5)


def test_offsets_in_a_stripped_library_do_not_split_a_line(cprof):
    script = ("import sqlite3\n"
              "db = sqlite3.connect('db', isolation_level=None)\n"
              "db.execute('create table t(x)')\n")
    report = cprof.preload([sys.executable, "-c", script]).report(
        "--per", "site", "--only", "pwrite,*sync,unlink", "--where", "source=<string>:3")
    vias = [row["via"] for row in report["rows"]]
    assert vias and not any("+0x" in via for via in vias)
