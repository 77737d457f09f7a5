"""Annotations that binaries already carry: NVTX, ROCTx and AMD uProf."""
import subprocess

import pytest

from harness import ROOT

MS = 1_000_000


@pytest.fixture(scope="session")
def nvtx_program(build):
    found = subprocess.run([ROOT / "scripts/nvtx-headers"], capture_output=True, text=True)
    if found.returncode:
        pytest.skip(found.stderr.strip().splitlines()[-1])
    return lambda source: build.program(f"annotate/{source}", "-isystem", found.stdout.strip())


def inject(cprof, command):
    return cprof.preload(command, env={"NVTX_INJECTION64_PATH": cprof.library})


def test_every_form_of_nvtx(cprof, nvtx_program):
    run = inject(cprof, [nvtx_program("nvtx.c"), "forms"])
    assert run.stdout == "0 1 0 1 1 1 0 0\n"
    report = run.report(by="parent")
    assert report.row("café € \U0001f600")["parent"] == "outer"
    assert report.row("access")["parent"] == "outer"
    for name in "outer", "net/known", "known wide", "span", "ascii", "disk/ascii":
        assert report.row(name)["min_ns"] >= 2 * MS
    assert [report.calls(name) for name in ("span", "mark", "wide", "disk/wide")] == [2, 2, 1, 1]
    assert report["gaps"] == []


def test_the_payload_extension_of_nvtx(cprof, nvtx_program):
    run = inject(cprof, [nvtx_program("nvtx_payload.c")])
    assert run.stdout == "enabled 1, levels 0 0 0 0\n"
    report = run.report(by="parent")
    assert report.row("access")["parent"] is None
    assert report.row("getcwd")["parent"] == "lib/pointed"
    assert {row["name"]: row["calls"] for row in report.rows() if "/" in row["name"]} == {
        "lib/plain": 1, "lib/pointed": 2, "lib/abcd": 1, "lib/nameless schema": 1,
        "lib/(unnamed)": 1}
    assert [gap["subject"] for gap in report["gaps"]] == ["nvtxEventSubmit"]


def test_names_that_are_cut_are_a_gap(cprof, nvtx_program):
    for width in "narrow", "wide":
        report = inject(cprof, [nvtx_program("nvtx_payload.c"), width]).report()
        assert report.gaps("folded-detail") == ["long annotation names"]


def test_cprof_run_brings_in_nvtx(cprof, nvtx_program):
    report = cprof.run([nvtx_program("nvtx_raii.cc")]).report(by="parent")
    assert report.calls("solver/iterate") == report.calls("step", parent="solver/iterate") == 5


def test_many_open_nvtx_ranges(cprof, nvtx_program):
    report = inject(cprof, [nvtx_program("nvtx.c"), "many_open"]).report()
    assert report.calls("span") == 100000
    assert report["gaps"] == []


def test_nvtx_misuse(cprof, nvtx_program):
    report = inject(cprof, [nvtx_program("nvtx.c"), "misuse"]).report(by="parent")
    assert sorted(report.gaps("misuse")) == ["nvtxRangeEnd", "nvtxRangePop(nvtx)", "nvtxRangePush",
                                             "range(open)"]
    assert report.row("access")["parent"] == "outer"
    assert report.calls("twice") == report.calls("open") == 1


def check_vendor_rows(run, tours=1):
    report = run.report(by="parent,site")
    for name, parent in [("outer", None), ("inner", "outer"), ("here", "inner"), ("span", None),
                         ("io/load", None)]:
        assert report.calls(name, parent=parent) == report.calls(name) == tours
    assert report.total("total_ns", "span") >= 2 * MS
    assert {row["source"] for row in report.rows("io/load")} == {"solver.f90:77"}
    assert report.calls("access", parent="io/load") == report.calls("access") == 3 * tours
    assert report.gaps("misuse") == []


def test_the_real_libraries_get_every_call(cprof, build):
    app = build.program("annotate/vendor_user.c", libraries=[build.library("annotate/libvendor.c")])
    run = cprof.preload([app])
    assert run.stdout == cprof.native([app]).stdout
    check_vendor_rows(run)


def test_real_libraries_that_come_and_go_with_a_plugin(cprof, build):
    plugins = [build.library("annotate/vendor_user.c", "-DLIBRARY", libraries=[
        build.library("annotate/libvendor.c", level, name=f"libvendor{level}.so")])
        for level in ("-O0", "-O2")]
    command = [build.program("annotate/host.c"), *plugins]
    run = cprof.preload(command)
    assert run.stdout == cprof.native(command).stdout
    check_vendor_rows(run, tours=2)


def test_a_real_library_that_comes_after_calls_without_one(cprof, build):
    alone = build.library("annotate/vendor_user.c", "-DLIBRARY")
    linked = build.library("annotate/vendor_user.c", "-DLIBRARY",
                           libraries=[build.library("annotate/libvendor.c")])
    host = build.program("annotate/host.c", "-Wl,--no-as-needed", libraries=[alone, cprof.library])
    run = cprof.preload([host, alone, linked])
    assert run.stdout == ("level 0\nlevel 1\nlevel 1\nlevel 0\n" + "result 1\n" * 4 +
                          cprof.native([build.program("annotate/host.c"), linked]).stdout)
    check_vendor_rows(run, tours=2)
