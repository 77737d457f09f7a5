"""Tracing functions of any shared library: patterns, ways of binding, pointers and gaps."""
import os
import re
import signal
import subprocess

import pytest

from harness.compiler import target_machine

NATIVE_CLI = pytest.mark.not_emulated("the native cprof cannot list a foreign program")


@pytest.fixture
def work(build):
    return build.library("hook/libwork.c", "-O2")


@pytest.fixture
def caller(build, work):
    return build.program("hook/caller.c", libraries=[work])


@pytest.fixture
def shapes(build):
    return build.program("hook/shapes.cc", libraries=[build.library("hook/libshapes.cc")])


@pytest.fixture
def host(build):
    return build.program("hook/host.c")


def traced(cprof, command, **settings):
    """The run, which must print what the program prints alone."""
    run = cprof.preload(command, **settings)
    assert run.stdout == cprof.native(command).stdout
    return run


def counts(report, prefix):
    return {row["name"]: row["calls"] for row in report.rows() if row["name"].startswith(prefix)}


def details(report, kind):
    return {gap["subject"]: gap.get("detail") for gap in report["gaps"] if gap["kind"] == kind}


@pytest.mark.parametrize("flags", [
    "-Wl,-z,lazy", "-Wl,-z,relro,-z,now", "-fno-plt", "-fno-pie -no-pie", "-Wl,-z,norelro",
    "-fno-pie -no-pie -fno-plt", "-Wl,-z,noseparate-code,-z,lazy", "-Wl,--hash-style=sysv",
])
def test_calls_from_other_modules_are_counted(cprof, build, work, flags):
    app = build.program("hook/caller.c", *flags.split(), libraries=[work])
    report = traced(cprof, [app], trace="work_*,time").report()
    assert counts(report, "work_") == {"work_step": 1000, "work_twice": 1, "work_sleep": 1}
    assert report.calls("time") == 1
    assert report["gaps"] == []


def test_catalog_calls_nest_under_a_function_and_count_once(cprof, caller):
    run = traced(cprof, [caller], trace="*")
    report = run.report(by="parent,library")
    inner = report.row("usleep", parent="work_sleep")
    outer = report.row("work_sleep", parent=None)
    assert inner["calls"] == report.calls("usleep") == 1
    assert outer["total_ns"] >= inner["total_ns"] >= 19e6 > outer["self_ns"]
    assert outer["library"].endswith("libwork.so")
    assert report.row("getppid", parent="work_sleep")["library"].endswith("libc.so.6")
    assert report["gaps"] == []


@pytest.mark.parametrize("settings, names", [
    ({"only": "lib:libwork*"}, {"work_step", "work_twice", "work_sleep"}),
    ({"only": " work_s[t]ep, work_tw?ce,"}, {"work_step", "work_twice"}),
    ({"only": "work_*", "skip": "*_s*"}, {"work_twice"}),
    ({"only": "work_* getppid", "skip": "lib:libwork.so"}, {"getppid"}),
])
def test_patterns_choose(cprof, caller, settings, names):
    assert set(counts(traced(cprof, [caller], **settings).report(), "")) == names


@pytest.mark.parametrize("timing", ["sampled", "off"])
def test_counts_and_parents_do_not_depend_on_timing(cprof, caller, timing):
    report = traced(cprof, [caller], trace="work_*", timing=timing).report(by="parent")
    assert report.calls("work_step", parent=None) == 1000
    assert report.calls("usleep", parent="work_sleep") == 1


@pytest.mark.parametrize("pattern, names", [
    ("shapes::area", {"shapes::area(int, int)", "shapes::area(int)"}),
    ("shapes::area(int, int)", {"shapes::area(int, int)"}),
    ("shapes::p*", {"shapes::perimeter(int)"}),
    ("_ZN6shapes4areaEi", {"shapes::area(int)"}),
])
def test_cxx_names_match_demangled_or_not(cprof, shapes, pattern, names):
    assert set(counts(traced(cprof, [shapes], only=pattern).report(), "")) == names


def test_operator_new_is_memory_and_lends_its_site(cprof, shapes):
    report = traced(cprof, [shapes]).report(by="site")
    made = [row for row in report.rows() if "make_blocks" in (row["site"] or "")]
    assert {(row["name"], row["calls"], row["bytes"]) for row in made} >= {
        ("operator new(unsigned long)", 500, 500 * 48), ("malloc", 500, 500 * 48),
        ("operator delete(void*, unsigned long)", 500, 0)}
    inner, = (row for row in made if row["name"] == "malloc")
    assert (inner["timed"], inner["mean_ns"], inner["p99_ns"]) == (0, None, None)
    assert report["gaps"] == []
    assert not counts(traced(cprof, [shapes], skip="@memory").report(), "operator")


def test_operator_new_of_a_plugin_in_a_c_program(cprof, build, host):
    report = traced(cprof, [host, "lazy", "3", build.library("hook/libshapes.cc")]).report()
    assert report.calls("operator new(unsigned long)") == 3


@pytest.mark.parametrize("flags", ["-fPIE", "-fPIC", "-fno-plt"])
@pytest.mark.parametrize("library_flags", ["-O2", "-Wl,-Bsymbolic"])
def test_pointers_stay_equal_and_are_counted_or_named(cprof, build, flags, library_flags):
    work = build.library("hook/libwork.c", library_flags)
    relay = build.library("hook/librelay.c", "-O2", libraries=[work])
    app = build.program("hook/pointers.c", flags, libraries=[relay, work])
    report = traced(cprof, [app], trace="work_other,work_known").report()
    assert counts(report, "work_") == {"work_other": 6}
    assert sorted(report.gaps("untraced-calls")) == ["work_known in librelay.so",
                                                     "work_known in pointers"]


@pytest.mark.parametrize("pattern", ["lib:libnames*", "*kept,name_*"])
def test_gaps_name_each_function_once_and_readably(cprof, build, pattern):
    app = build.program("hook/names.cc", libraries=[build.library("hook/libnames.cc")])
    report = traced(cprof, [app], trace=pattern).report()
    (counted, calls), = counts(report, "name_").items()
    alias, = {"name_first", "name_second"} - {counted}
    gaps = details(report, "untraced-calls")
    assert calls == 2 and f"counted as {counted}," in gaps.pop(f"{alias} in names")
    assert sorted(gaps) == ["also_kept(long) in names", "kept(int) in names"]


@pytest.mark.parametrize("flags", ["-fplt", "-fno-plt", "-DBY_ADDRESS"])
def test_tail_calls_of_callbacks_are_counted(cprof, build, flags):
    run = traced(cprof, [build.program("hook/callbacks.c", "-O2", flags)],
                 trace="strverscmp,strdup")
    report = run.report()
    for name, calls in ("strverscmp", int(run.stdout)), ("strdup", 1):
        named = f"{name} in callbacks" in report.gaps("untraced-calls")
        assert report.calls(name) == calls or (named and flags != "-fplt")


def test_very_long_names_match_by_their_short_form(cprof, build):
    library = build.library("hook/long_names.cc", "-DLIBRARY")
    app = build.program("hook/long_names.cc", libraries=[library])
    report = traced(cprof, [app], trace="in_parameter,in_symbol,Box*::in_class,in_result").report()
    assert report.calls("in_parameter(...)") == report.calls("in_symbol(...)") == 1
    assert report.calls("Box<...>::in_class()") == 1
    assert report.calls("std::pair<...>* in_result<...>()") == 1
    assert report["gaps"] == []


def test_ctypes_calls_are_counted(cprof, work):
    script = f"import ctypes; w = ctypes.CDLL('{work}'); print(sum(map(w.work_step, range(40))))"
    report = traced(cprof, ["/usr/bin/python3", "-c", script], trace="lib:libwork*").report()
    assert counts(report, "work_") == {"work_step": 40}
    assert report.gaps("unmatched-pattern") == []


def test_catalog_function_from_dlsym_is_counted_by_default(cprof):
    script = "import ctypes; c = ctypes.CDLL('libc.so.6'); [c.usleep(1) for _ in range(7)]"
    assert traced(cprof, ["/usr/bin/python3", "-c", script]).report().calls("usleep") == 7


@pytest.mark.parametrize("mode", ["lazy", "now", "deep", "deep-now"])
def test_plugins_are_traced_from_their_constructors_and_after_a_reload(cprof, build, work, host,
                                                                       mode):
    plugins = [build.library("hook/libplugin.c", name=name, libraries=[work])
               for name in ("libfirst.so", "libsecond.so")]
    run = traced(cprof, [host, mode, "20", *plugins], trace="work_step,plugin_run")
    report = run.report(by="library")
    assert report.calls("work_step") == 80
    assert report.calls("posix_memalign") == 40
    assert [row["calls"] for row in report.rows("plugin_run")] == [20, 20]
    assert report["gaps"] == []


@pytest.mark.not_emulated("it never loads a library at its old address")
def test_reloading_a_plugin_takes_no_more_room(cprof, build, work, host):
    plugin = build.library("hook/libplugin.c", libraries=[work])
    few, many = (cprof.preload([host, "lazy", rounds, plugin], trace="*", timing="off", cpu="off")
                 for rounds in ("20", "600"))
    assert many.profile.stat().st_blocks <= few.profile.stat().st_blocks * 1.2
    assert many.report().calls("work_step") == 1200


@pytest.mark.parametrize("mode", ["deep", "deep-now"])
def test_deeply_bound_plugin_is_counted_by_default(cprof, build, work, host, mode):
    plugin = build.library("hook/libplugin.c", libraries=[work])
    row = traced(cprof, [host, mode, "2", plugin]).report().row("posix_memalign")
    assert (row["calls"], row["bytes"]) == (2, 200)


def test_plugin_in_its_own_namespace_is_a_gap(cprof, build, work, host):
    plugin = build.library("hook/libplugin.c", libraries=[work])
    report = traced(cprof, [host, "namespace", "1", plugin]).report()
    assert report.gaps("untraced-calls") == [str(plugin)]


@pytest.mark.parametrize("mode, calls", [("lazy", 1), ("only-load", 0)])
def test_constructor_that_nothing_announced_is_a_gap(cprof, build, work, mode, calls):
    host = build.program("hook/host.c", "-Wl,--no-as-needed", libraries=[work])
    plugin = build.library("hook/libplugin.c", "-nostartfiles", libraries=[work])
    report = traced(cprof, [host, mode, "1", plugin], trace="work_step").report()
    assert report.calls("work_step") == calls
    assert any(gap.endswith("libplugin.so") for gap in report.gaps("untraced-calls"))


def test_program_built_for_gprof(cprof, build, work):
    app = build.program("hook/caller.c", "-pg", libraries=[work])
    report = traced(cprof, [app], trace="*").report()
    assert report.calls("work_step") == 1000
    assert [gap for gap in report.gaps("untraced-calls") if "mcount in caller" in gap]


def test_lazy_slot_is_bound_by_the_loader(cprof, build, work):
    plugin = build.library("hook/liblate.c", "-Wl,-z,lazy")
    report = traced(cprof, [build.program("hook/late_provider.c"), plugin, work],
                    trace="work_step").report()
    assert report.calls("work_step") == 2


@pytest.mark.not_emulated("its own locks do not survive a fork among threads")
def test_threads_load_and_look_up_while_another_forks(cprof, build, work):
    plugin = build.library("hook/libplugin.c", libraries=[work])
    app = build.program("hook/busy_loader.c", "-Wl,--no-as-needed", libraries=[work])
    report = traced(cprof, [app, plugin], trace="work_*,plugin_run").report()
    assert (report.calls("plugin_run"), report.calls("work_other")) == (600, 100)


@pytest.mark.parametrize("flag, gap", [("-DOWN", "malloc in own_malloc"),
                                       ("-UOWN", "__libc_malloc in own_malloc")])
def test_allocations_that_go_around_the_wrappers_are_a_gap(cprof, build, flag, gap):
    app = build.program("hook/own_malloc.c", flag)
    assert traced(cprof, [app]).report().gaps("untraced-calls") == [gap]
    assert traced(cprof, [app], skip="@memory").report()["gaps"] == []


def test_unmatched_patterns_are_gaps_with_the_nearest_names(cprof, caller):
    patterns = "wrok_st*,lib:libwrk,work_known,zzzzzz,work_step,mal*c,epoll_wait"
    gaps = details(traced(cprof, [caller], trace=patterns).report(), "unmatched-pattern")
    assert set(gaps) == {"wrok_st*", "lib:libwrk", "work_known", "zzzzzz"}
    assert gaps["wrok_st*"].startswith("nearest: work_step")
    assert "lib:libwork.so" in gaps["lib:libwrk"]
    assert "defined in libwork.so" in gaps["work_known"]


def test_nearest_names_are_demangled(cprof, shapes):
    gaps = details(traced(cprof, [shapes], trace="shapes::aera").report(), "unmatched-pattern")
    assert gaps == {"shapes::aera": "nearest: shapes::area"}


def test_a_forgotten_prefix_is_suggested(cprof, caller):
    gaps = details(traced(cprof, [caller], trace="file,libwork.so").report(), "unmatched-pattern")
    assert "@file" in gaps["file"] and "lib:libwork.so" in gaps["libwork.so"]


def test_a_pattern_that_skips_nothing_is_a_gap(cprof, caller):
    skip = "mallco,work_step,free,pthread_*,operator new,lib:libjemalloc*"
    gaps = details(cprof.preload([caller], trace="work_*", skip=skip).report(), "unmatched-pattern")
    assert list(gaps) == ["mallco"] and gaps["mallco"].endswith("nearest: malloc")


def test_pattern_matched_in_a_child_is_no_gap(cprof, caller):
    report = traced(cprof, ["sh", "-c", f"{caller}; /bin/true"], trace="work_step").report()
    assert (report.calls("work_step"), report["gaps"]) == (1000, [])


def test_killed_run_names_its_unmatched_pattern(cprof):
    run = cprof.preload(["sh", "-c", "kill -9 $$"], trace="zzzzzz", check=False)
    assert run.status == -signal.SIGKILL
    assert run.report().gaps("unmatched-pattern") == ["zzzzzz"]


@NATIVE_CLI
def test_list_shows_what_a_run_then_counts(cprof, caller):
    lines = [line.split() for line in
             cprof.cli("list", "--program", caller, "work_*", "@wait").stdout.splitlines()]
    assert lines == [["libc.so.6", "usleep", "from", "libwork.so"],
                     ["libwork.so", "work_sleep", "from", "caller"],
                     ["libwork.so", "work_step", "from", "caller"],
                     ["libwork.so", "work_twice", "from", "caller"]]
    run = cprof.preload([caller], only="work_*,@wait")
    assert set(counts(run.report(), "")) == {line[1] for line in lines}


@NATIVE_CLI
def test_list_demangles_and_suggests(cprof, shapes):
    assert "shapes::perimeter(int)" in cprof.cli("list", "--program", shapes, "shapes::p*").stdout
    missed = cprof.cli("list", "--program", shapes, "shapes::aera", check=False)
    assert missed.status == 1 and "nearest: shapes::area" in missed.stderr


@NATIVE_CLI
def test_list_finds_a_program_on_the_path(cprof):
    assert "sqlite3_step" in cprof.cli("list", "--program", "sqlite3", "sqlite3_s*").stdout


@NATIVE_CLI
def test_list_refuses_what_cannot_be_traced(cprof, build, tmp_path):
    static = build.program("hook/own_malloc.c", "-static")
    os.mkfifo(tmp_path / "fifo")
    for path, cause in [(static, "statically"), (__file__, "ELF"), (tmp_path / "fifo", "ELF"),
                        (tmp_path / "absent", "No such")]:
        refused = cprof.cli("list", "--program", path, check=False)
        assert refused.status == 1 and cause in refused.stderr, refused


def test_stubs_claim_landing_pads_and_no_shadow_stack(cprof):
    def notes(path):
        return subprocess.check_output(["readelf", "-n", path], text=True)
    assert "SHSTK" not in notes(cprof.library) and "GCS" not in notes(cprof.library)
    for stubs in cprof.library.parent.rglob("*stubs.S.o"):
        assert re.findall("feature: (.*)", notes(stubs)) == [
            {"x86_64": "IBT", "aarch64": "BTI"}[target_machine()]]
