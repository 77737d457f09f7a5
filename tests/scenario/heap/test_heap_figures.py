"""The heap's figures, against workloads whose source gives them."""
import signal
import sys

import pytest

ALLOCATORS = [None, "libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so"]
KEYS = "peak_bytes", "live_bytes", "live_blocks", "temporary", "calls", "bytes"
UNIT = 64 << 10

OTHER_ALLOCATORS = pytest.mark.not_emulated("the allocators are the host's")


@pytest.fixture
def holder(build):
    return build.program("heap/holder.c", "-pthread", "-fno-builtin", "-w")


def figures(report, site, *keys, **where):
    return tuple(report.total(key, site=site, **where) for key in keys or KEYS)


def linked_with(cprof, allocator):
    """The flags for it. mimalloc's version differs between distributions."""
    if not allocator:
        return ()
    known = cprof.native(["/sbin/ldconfig", "-p"]).stdout.split()
    return "-Wl,--no-as-needed", "-l:" + next(name for name in known if name.startswith(allocator))


@pytest.mark.parametrize("case, settings", [
    ("phases", {}), ("killed", {}), ("phases", {"only": "@file"}), ("phases", {"timing": "off"}),
    ("phases", {"stacks": "0"})])
def test_peak_live_and_temporary(cprof, holder, case, settings):
    run = cprof.preload([holder, case], heap="exact", check=False, **settings)
    assert run.status == (-signal.SIGKILL if case == "killed" else 0)
    report = run.report("--heap")
    assert figures(report, "kept") == (200_000, 200_000, 1000, 0, 1000, 200_000)
    assert figures(report, "spike") == (10**8, 0, 0, 0, 10, 10**8)
    assert figures(report, "scratch") == (0, 0, 0, 3000, 3000, 5_128_000)
    assert figures(report, "late") == (0, 7000, 7, 0, 7, 7000)
    sizes = figures(report, "scratch", "smallest_bytes", "typical_bytes", "largest_bytes")
    assert sizes == (64, 64, 5000)
    assert report["run"]["heap_peak_bytes"] == report.total("peak_bytes") == 100_200_000
    assert report["run"]["heap_live_bytes"] == 207_000
    assert "holder.c:" in report.row("malloc", site="kept")["source"]
    assert not report["gaps"]


def test_stacks_divide_a_line(cprof, holder):
    rows = cprof.run([holder, "phases"], "--heap").report("--heap", by="stack").rows(site="kept")
    assert {("via_one" in str(row["stack"]), row["live_bytes"]) for row in rows} == {
        (True, 50_000), (False, 150_000)}


def test_a_running_program_can_be_read(cprof, holder):
    run = cprof.preload([holder, "waiting"], heap="exact", wait=False)
    run.read_line()
    assert run.report()["run"]["heap_live_bytes"] == 207_000
    frame = cprof.cli("top", "--heap", "--count", "1", "--interval", "10ms", run.profile).stdout
    line = next(line for line in frame.splitlines() if "kept" in line)
    assert line.split()[:3] == ["200kB", "1,000", "200kB"]


@OTHER_ALLOCATORS
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_the_malloc_family(cprof, build, allocator):
    holder = build.program("heap/holder.c", "-pthread", "-fno-builtin", "-w",
                           *linked_with(cprof, allocator))
    report = cprof.preload([holder, "both"], heap="exact").report("--heap")
    live = "live_bytes", "live_blocks"
    assert figures(report, "family", *live) == (33 + 200 + 640 + 77 + 5000 + 63 + 8000, 1006)
    assert figures(report, "resized", "peak_bytes", *live) == (10**8, 4321 + 60, 2)
    assert figures(report, "kept", *live) == figures(report, "spike", *live) == (0, 0)
    assert not report.rows("mmap")


@OTHER_ALLOCATORS
@pytest.mark.parametrize("settings", [{}, {"skip": "@memory"}])
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_new_and_delete(cprof, build, allocator, settings):
    program = build.program("heap/objects.cc", "-std=c++17", *linked_with(cprof, allocator))
    # mimalloc, as a C library, aborts where it should throw.
    arguments = [] if allocator == "libmimalloc.so" else ["throw"]
    report = cprof.preload([program, *arguments], heap="exact", **settings).report("--heap")
    keys = "live_bytes", "live_blocks", "temporary", "calls"
    assert figures(report, "kept", *keys) == (40 + 1000 + 256 + 512 + 40, 5, 0, 5)
    assert figures(report, "dropped", *keys) == (0, 0, 4000, 4000)


def test_new_and_its_malloc_are_timed_once(cprof, build):
    report = cprof.preload([build.program("heap/objects.cc", "-std=c++17")]).report(by="site")
    inner = report.rows("malloc", site="dropped")
    assert sum(row["calls"] for row in inner) == 2000 and not any(row["timed"] for row in inner)
    outer = [row for row in report.rows(site="dropped") if row["name"].startswith("operator new[]")]
    assert [(row["calls"], row["timed"]) for row in outer] == [(1000, 1000)] * 2
    assert not report["gaps"]


def test_anonymous_mappings(cprof, holder):
    report = cprof.preload([holder, "mappings"], heap="exact").report("--heap")
    assert figures(report, "mapped", "live_bytes", "live_blocks", "calls") == (6 * UNIT, 1, 3)
    assert figures(report, "remapped", "live_bytes", "live_blocks") == (30 * UNIT, 1)


def test_blocks_that_other_threads_free(cprof, holder):
    run = cprof.preload([holder, "threads"], heap="exact")
    report = run.report("--heap")
    assert figures(report, "handed", "live_bytes", "live_blocks", "temporary") == (80 * 24, 80, 0)
    assert figures(report, "scratch", "live_bytes", "temporary") == (0, 3 * 8 * 4000)
    assert report["run"]["heap_peak_bytes"] == pytest.approx(8 * 4000 * 400, rel=0.01)
    rows = run.report("--heap", by="thread").rows(site="handed")
    assert [row["live_blocks"] for row in rows] == [10] * 8


def test_a_forked_child_has_only_its_own_blocks(cprof, holder):
    report = cprof.preload([holder, "forks"], heap="exact").report("--heap", by="process")
    parent, child = report.row("malloc", site="kept"), report.row("malloc", site="late")
    assert (parent["live_bytes"], child["live_bytes"]) == (5000, 5700)
    assert parent["pid"] != child["pid"]


def test_a_double_free_ends_as_it_does_alone(cprof, holder):
    alone = cprof.native([holder, "twice"], check=False)
    run = cprof.preload([holder, "twice"], heap="exact", check=False)
    assert (run.status, run.stderr) == (alone.status, alone.stderr) and alone.status
    assert figures(run.report("--heap"), "spike", "live_bytes") == (123,)
    assert figures(run.report("--heap"), "kept", "live_bytes", "calls") == (0, 1)


def test_calls_that_go_around_the_wrappers(cprof, build):
    run = cprof.preload([build.program("heap/sidestep.c", "-fno-builtin")], heap="exact")
    assert figures(run.report("--heap"), "main", "live_bytes", "calls") == (72, 101)


@pytest.mark.not_emulated("it ignores RLIMIT_AS")
def test_a_table_that_cannot_grow_is_a_gap(cprof, holder):
    run = cprof.preload([holder, "limited"], heap="exact")
    report = run.report("--heap")
    missed = next(gap["count"] for gap in report["gaps"] if gap["subject"] == "heap blocks")
    assert run.stdout == "done\n" and report.total("live_blocks", site="kept") + missed == 400_000


def test_a_pause_leaves_new_blocks_out(cprof, holder):
    assert not cprof.preload([holder, "phases"], heap="exact", paused="1").report("--heap")["rows"]


@pytest.mark.parametrize("size", [8, 40, 56, 100, 250, 400])
def test_a_further_live_block_takes_at_most_16_bytes(cprof, holder, size):
    few, many = (cprof.preload([holder, "many"], heap="exact",
                               env={"SIZE": str(size), "BLOCKS": blocks})
                 .report()["run"]["heap_table_bytes"] for blocks in ("150000", "300000"))
    assert few <= 150_000 * 16 + (2 << 20) and 0 < (many - few) / 150_000 <= 16


def test_the_profile_does_not_grow_with_calls(cprof, holder):
    few, many = (cprof.run([holder, "churn"], "--heap", "--cpu=off", "--timing=off",
                           env={"CALLS": calls}).profile.stat().st_size
                 for calls in ("1000", "300000"))
    assert many <= few + 4096


@pytest.mark.not_emulated("the resident memory is the emulator's")
def test_resident_memory_shows_fragmentation(cprof, holder):
    run = cprof.preload([holder, "fragments"], heap="exact").report()["run"]
    assert run["heap_live_bytes"] == 300_000
    assert 29e6 <= run["resident_anonymous_bytes"] <= run["resident_bytes"] <= 45e6


@pytest.mark.parametrize("mode, error", [("exact", 0), ("sampled", 0.1)])
def test_a_slow_leak_is_found_after_a_kill(cprof, holder, mode, error):
    run = cprof.preload([holder, "service"], heap=mode, check=False)
    report = run.report("--heap")
    leak = report.row("malloc", site="leaky")
    assert leak["estimated"] == (mode == "sampled")
    # The leak has a ninth of the samples, so it varies far more than their number.
    assert leak["live_bytes"] == pytest.approx(20e6, rel=8 * error)
    assert figures(report, "scratch", "bytes", "temporary") == pytest.approx((160e6, 40e3), error)
    assert figures(report, "kept", "live_bytes") == (20e6,)
    leaks = [finding["text"] for finding in report["findings"] if finding["kind"] == "leak"]
    assert len(leaks) == 1 and leaks[0].startswith("leaky (holder.c:")


@pytest.mark.not_emulated("Python is the host's")
@pytest.mark.parametrize("allocator", ["pymalloc", "malloc"])
def test_lines_are_pythons(cprof, tmp_path, allocator):
    (tmp_path / "hoard.py").write_text("large = bytes(9_000_000)\n"
                                       "small = tuple(b'x' * (67 + i % 1) for i in range(30_000))\n"
                                       "import os; os._exit(0)\n")
    run = cprof.preload([sys.executable, "hoard.py"], heap="exact", env={"PYTHONMALLOC": allocator})
    report = run.report("--heap")

    def live(line):
        return sum(row["live_bytes"] for row in report.rows() if row["name"] != "mmap"
                   and (row["source"] or "").endswith(f"hoard.py:{line}"))
    is_pooled = allocator == "pymalloc"
    assert live(1) == pytest.approx(sys.getsizeof(bytes(9_000_000)), abs=2000)
    each = 8 if is_pooled else 8 + sys.getsizeof(b"x" * 67)
    assert live(2) == pytest.approx(30_000 * each, 0.05)
    assert ("Python's small objects" in report.gaps("folded-detail")) == is_pooled
