"""The annotation header: ways to build with it, scopes, tasks, frames, control and misuse."""
import re

import pytest

from harness import ROOT
from harness.compiler import driver

MS = 1_000_000
STRICT = ("-O2", "-pedantic", "-Wshadow", "-Wconversion", "-Wundef", "-Werror")
TOUR_CALLS = {"early": 1, "parse": 3, "late": 3, "net/hello": 3, "frame": 1, "physics": 1}
TOUR_TRACED = "handles 1 evaluations 4 frame 1 physics\n"
TOUR_ALONE = "handles 1 evaluations 4 frame 0 -\n"
CXX = " ".join([*driver("a.cc"), "-xc++"])
native_only = pytest.mark.not_emulated("uses this machine's own tools")


@pytest.fixture(params=[None, CXX], ids=["c", "c++"])
def workload(request, build):
    """Builds one of the workloads, in each language."""
    return lambda name: build.program(f"annotate/{name}.c", "-O2", compiler=request.param)


@pytest.fixture
def c_workload(build):
    return lambda name: build.program(f"annotate/{name}.c", "-O2")


def calls_of(report, names):
    return {name: report.calls(name) for name in names}


def parents_of(run, name):
    return {row["parent"]: row["calls"] for row in run.report(by="parent").rows(name)}


@pytest.mark.parametrize("compiler, flags", [
    (None, "-std=c99 -fPIE -pie"),
    (None, "-std=c11 -fno-pie -no-pie"),
    (None, "-O0 -fvisibility=hidden -Wl,--gc-sections"),
    (None, "-flto"),
    (CXX, "-std=c++11 -fno-pie -no-pie"),
    (CXX, "-std=c++20"),
    pytest.param("clang", "-std=c99 -fno-pie -no-pie", marks=native_only),
    pytest.param("clang++ -xc++", "-std=c++17", marks=native_only),
])
def test_a_program_runs_with_and_without_the_library(cprof, build, compiler, flags):
    app = build.program("annotate/tour.c", *STRICT, *flags.split(), compiler=compiler)
    assert cprof.native([app]).stdout == TOUR_ALONE
    run = cprof.preload([app])
    assert run.stdout == TOUR_TRACED
    report = run.report()
    assert calls_of(report, TOUR_CALLS) == TOUR_CALLS
    assert report["gaps"] == []


@pytest.mark.parametrize("compiler", [None, pytest.param("clang++", marks=native_only)])
def test_cxx_idioms_across_translation_units(cprof, build, compiler):
    flags = (*STRICT, "-std=c++11", "-Wold-style-cast", "-Wzero-as-null-pointer-constant")
    second = build.program("annotate/idioms.cc", *flags, "-c", "-DSECOND", compiler=compiler)
    app = build.program("annotate/idioms.cc", *flags, second, compiler=compiler)
    expected = {"inline": 2, "template": 2, "first": 1, "other": 1, "item 1": 1, "item 2": 1,
                "generic": 1, "argument": 1}
    assert calls_of(cprof.preload([app]).report(), expected) == expected


def test_a_static_program_runs(cprof, build):
    app = build.program("annotate/tour.c", "-static", "-Wl,--fatal-warnings")
    assert cprof.native([app]).stdout == TOUR_ALONE


@pytest.mark.parametrize("compiler", [None, CXX], ids=["c", "c++"])
def test_disabled_annotations_leave_nothing(cprof, build, compiler):
    app = build.program("annotate/tour.c", *STRICT, "-O0", "-g0", "-DCPROF_DISABLE",
                        compiler=compiler)
    assert not re.search(rb"cprof|dlsym|parse|physics", app.read_bytes())
    run = cprof.preload([app])
    assert run.stdout == "handles 1 evaluations 0 frame 0 -\n"
    assert not any(calls_of(run.report(), TOUR_CALLS).values())


def test_a_shared_object_that_is_loaded_twice(cprof, build):
    library = build.library("annotate/tour.c", "-DLIBRARY", *STRICT)
    command = [build.program("annotate/host.c"), library, library]
    assert cprof.native(command).stdout == TOUR_ALONE * 2
    twice = {name: 2 * calls for name, calls in TOUR_CALLS.items()}
    assert calls_of(cprof.preload(command).report(), twice) == twice


def test_the_library_may_be_linked(cprof, build, tmp_path):
    app = build.program("annotate/tour.c", "-Wl,--as-needed", libraries=[cprof.library])
    run = cprof.native([app], output=tmp_path / "linked.cprof")
    assert run.stdout == TOUR_TRACED
    assert calls_of(run.report(), TOUR_CALLS) == TOUR_CALLS


def test_a_scope_ends_on_every_way_out(cprof, workload):
    run = cprof.preload([workload("scopes"), "ways_out"])
    for name, calls in {"return": 10, "loop": 20, "goto": 10, "jump": 10, "thread_exit": 1,
                        "access": 40}.items():
        assert parents_of(run, name) == {None: calls}
    assert run.report()["unfinished"] == []


def test_scopes_are_timed_on_each_thread(cprof, workload):
    run = cprof.preload([workload("scopes"), "sleeps"])
    report = run.report(by="thread,parent")
    elapsed = dict(map(int, line.split()) for line in run.stdout.splitlines())
    assert len(elapsed) == 2
    for tid, elapsed_ns in elapsed.items():
        outer = report.row("outer", tid=tid, parent=None)
        inner = report.row("inner", tid=tid, parent="outer")
        assert outer["calls"] == inner["calls"] == 3
        assert report.calls("nanosleep", tid=tid, parent="inner") == 3
        assert 12 * MS <= inner["total_ns"] <= outer["total_ns"] - 6 * MS
        assert outer["total_ns"] <= elapsed_ns * 1.01
        assert outer["self_ns"] <= outer["total_ns"] - 18 * MS


def test_a_scope_outlasts_changes_of_the_stack_pointer(cprof, workload):
    run = cprof.preload([workload("scopes"), "stack_arguments"])
    assert parents_of(run, "access") == {"pushed": 1, "grown": 1}


def test_scopes_in_coroutines(cprof, c_workload):
    row = cprof.preload([c_workload("scopes"), "coroutines"]).report().row("coroutine")
    assert row["calls"] == 2 and row["total_ns"] >= 2 * MS


def test_a_scope_that_was_jumped_into_does_no_harm(cprof, c_workload):
    assert cprof.preload([c_workload("scopes"), "unset_scope"]).report().calls("access") == 1


def test_recursive_scopes(cprof, c_workload):
    assert cprof.preload([c_workload("scopes"), "recursion"]).report().calls("descend") == 5000


def test_a_name_may_change_from_call_to_call(cprof, workload):
    expected = {"name0": 10, "name1": 10, "name2": 10, "odd": 15, "even": 15}
    report = cprof.preload([workload("scopes"), "reused_buffer"]).report()
    assert calls_of(report, expected) == expected


def test_tasks_of_different_domains_overlap(cprof, workload):
    run = cprof.preload([workload("scopes"), "overlap"])
    report = run.report(by="site")
    assert report.row("net/hello")["source"].endswith(f"scopes.c:{int(run.stdout)}")
    for name, least_ms in {"net/hello": 6, "net/inner": 4, "disk/hello": 12}.items():
        assert report.row(name)["total_ns"] >= least_ms * MS
    assert parents_of(run, "access") == {"disk/hello": 1}
    assert parents_of(run, "fsync") == {None: 1}
    assert report["gaps"] == []


def test_a_task_may_end_in_a_key_destructor(cprof, c_workload):
    report = cprof.preload([c_workload("scopes"), "key_destructor"]).report()
    assert report.calls("thread/session") == 20
    assert report["gaps"] == []


def test_threads_agree_on_names_that_they_then_free(cprof, c_workload):
    expected = {f"n{i}/n{i}": 4 for i in range(200)}
    assert calls_of(cprof.preload([c_workload("scopes"), "interning"]).report(),
                    expected) == expected


@pytest.mark.not_emulated("memory figures are the emulator's")
def test_a_flood_of_names_keeps_memory_bounded_and_totals_exact(cprof, c_workload):
    run = cprof.preload([c_workload("scopes"), "flood"])
    halfway_kb, end_kb = map(int, run.stdout.split())
    assert end_kb - halfway_kb < 256
    report = run.report()
    assert sum(row["calls"] for row in report.rows() if row["name"].startswith("flood/")) == 200000
    assert report.calls("flood/(other names)") > 0
    assert report.calls("after") == 1
    assert "annotation names" in report.gaps("folded-detail")


def test_signal_handlers_may_annotate(cprof, c_workload):
    run = cprof.preload([c_workload("scopes"), "signals"])
    report = run.report()
    assert set(calls_of(report, ["scope", "domain/task", "sample"]).values()) == {int(run.stdout)}
    assert report.gaps("misuse") == []


def test_a_child_ends_what_its_parent_began(cprof, c_workload):
    run = cprof.preload([c_workload("scopes"), "across_fork"])
    report = run.report(by="process")
    for name in "scope", "before", "job/before":
        assert [(row["pid"], row["calls"]) for row in report.rows(name)] == [(run.pid, 1)]
    assert report.row("after")["pid"] != run.pid
    assert [row["calls"] for row in report.rows("frame")] == [1, 1]
    assert report["gaps"] == []


@pytest.mark.parametrize("timing", ["all", "sampled", "off"])
def test_the_program_reads_its_last_frame(cprof, workload, timing):
    report = cprof.preload([workload("frames"), "read_back"], timing=timing).report()
    expected = {"frame": 3, "before": 1, "between": 1, "collisions": 1}
    assert calls_of(report, expected) == expected


@pytest.mark.parametrize("case, expected", [
    ("many_and_deep", {"deep": 100000, "flat": 200000}),
    ("short_threads", {"frame": 20}),
    ("spanning", {"long": 1, "inside": 1}),
    ("two_loops", {"frame": 4000, "render": 2000, "simulate": 2000}),
    ("racing_reader", {}),
])
def test_frames(cprof, c_workload, case, expected):
    report = cprof.preload([c_workload("frames"), case]).report()
    assert calls_of(report, expected) == expected
    assert report.gaps("misuse") == []


def test_the_slowest_frame_says_what_took_its_time(cprof, c_workload):
    report = cprof.preload([c_workload("frames"), "one_slow"]).report()
    frames = report.row("frame")
    assert frames["calls"] == 100 and frames["p50_ns"] < 300 * MS <= frames["max_ns"]
    slowest = report["slowest_frames"][0]
    assert slowest["number"] == 37
    part = slowest["parts"][0]
    assert (part["path"], part["calls"]) == (["usleep", "save_game", "frame"], 2)
    assert 300 * MS <= part["self_ns"] <= slowest["duration_ns"]
    assert "nanosleep" not in [part["name"] for part in slowest["parts"]]


def test_the_game_loop_example(cprof, build):
    run = cprof.preload([build.program(ROOT / "examples/game_loop.c", *STRICT, "-Wno-conversion")])
    assert run.stdout.startswith("frame 60 took")
    assert re.findall(r"thread (\d): ( *\w+)", run.stdout) == [
        ("0", "physics"), ("0", "  collisions"), ("0", "render"), ("1", "audio")]
    assert parents_of(run, "fsync") == {"save_game": 1}
    assert "save_game" in run.stderr


STEP = ["scope", "domain/task", "sample", "frame"]


@pytest.mark.parametrize("paused", [0, 1])
def test_pausing_and_disabling(cprof, workload, paused):
    report = cprof.preload([workload("control"), "switches"], paused=paused).report()
    recorded = 1 - paused + 4 + 16 + 64
    assert calls_of(report, STEP) == dict.fromkeys(STEP, recorded)
    assert report.calls("access") == recorded + 32
    assert report.gaps("misuse") == []


def test_what_spans_a_pause_stays_balanced(cprof, workload):
    run = cprof.preload([workload("control"), "spanning"])
    assert parents_of(run, "access") == {"domain/outer": 1}
    assert parents_of(run, "fsync") == {"whole": 1}
    report = run.report()
    assert not [row for row in report.rows() if "unseen" in row["name"]]
    assert report.row("cut")["total_ns"] >= report.row("cut_sample")["total_ns"] >= MS
    assert report.gaps("misuse") == report["unfinished"] == []


def test_no_thread_records_after_a_strict_pause(cprof, c_workload):
    run = cprof.preload([c_workload("control"), "strict"])
    # A round is counted just after its scope has begun.
    assert 2500 <= run.report().calls("spin") <= int(run.stdout) + 1


def test_pausing_from_outside(cprof, c_workload):
    run = cprof.preload([c_workload("control"), "on_request"], wait=False)
    for steps, command in (1, "pause"), (2, "resume"), (4, "pause"):
        run.write_line(steps)
        run.read_line()
        cprof.cli(command, run.profile)
    assert calls_of(run.finish().report(), STEP) == dict.fromkeys(STEP, 5)


MISUSES = {
    "task_end": {"cprof_task_end(net)": "no begin"},
    "sample_end": {"cprof_sample_end": "no begin"},
    "frame_end": {"cprof_frame_end": "no begin"},
    "frame_twice": {"cprof_frame_begin": "had no end"},
    "sample_outlives_frame": {"sample(leak)": "still open when its frame ended"},
    "open_at_thread_end": dict.fromkeys(["task(net/hello)", "sample(leak)", "frame"], "still open"),
    "open_at_exit": {"task(net/hello)": "still open"},
    "other_thread": {"cprof_task_end(net)": "on this thread"},
    "null_name": dict.fromkeys(["CPROF_SCOPE", "cprof_sample_begin", "cprof_name_create",
                                "cprof_task_begin"], "null"),
    "unmapped_name": {"CPROF_SCOPE": "cannot be read", "cprof_sample_begin": "cannot be read",
                      "cprof_name_create": "cannot be read", "cprof_task_begin": "null"},
    "bad_handles": dict.fromkeys(["cprof_task_begin", "cprof_task_end"], "never created"),
    "null_array": {"cprof_frame_samples": "null"},
    "unloaded": {"cprof_sample_begin": "cannot be read"},
}


@pytest.mark.parametrize("case", MISUSES)
def test_misuse_is_named_and_does_no_harm(cprof, build, workload, case):
    plugin = build.library("annotate/libplugin.c")
    run = cprof.preload([workload("misuse"), case, plugin], report="none")
    report = run.report(by="parent")
    assert sorted(report.gaps("misuse")) == sorted(MISUSES[case])
    lines = run.stderr.splitlines()
    assert len(lines) == len(MISUSES[case])
    for subject, reason in MISUSES[case].items():
        assert any(f"{subject} misused: " in line and reason in line for line in lines)
    assert report.row("good/hello")["calls"] == report.row("main")["calls"] == 1
    assert report.row("access")["parent"] == "good/hello"
    assert report.row("fsync")["parent"] == "main"


def test_misuse_is_counted(cprof, c_workload):
    report = cprof.preload([c_workload("misuse"), "task_end"]).report()
    assert [gap["count"] for gap in report["gaps"]] == [3]
