"""Stacks with lines and inlined frames, from debug information however it is shipped."""
import ctypes
import http.server
import os
import re
import shutil
import subprocess
import threading

import pytest

from harness.compiler import WORKLOADS
from harness.tools import tool

pytestmark = pytest.mark.not_emulated("the tools are this machine's")

SOURCE = "debug/inlined.cc"
PUT = "store::(anonymous namespace)::Log::put"


def at(mark, source=SOURCE):
    lines = (WORKLOADS / source).read_text().splitlines()
    [number] = [n for n, line in enumerate(lines, 1) if line.endswith(f"// {mark}")]
    return f"{WORKLOADS / source}:{number}"


def chain(mark):
    return ((PUT, at("put"), True), ("store::save", at("save"), True), ("main", at(mark), False))


EXPECTED = [(chain("once"), 1), (chain("thrice"), 3)]


def stacks(report, depth=3):
    rows = sorted(report.rows("write"), key=lambda row: row["calls"])
    assert all(row["stack"] == [frame["name"] for frame in row["frames"]] for row in rows)
    return [(tuple(tuple(frame.values()) for frame in row["frames"][:depth]), row["calls"])
            for row in rows]


def traced(cprof, program):
    return cprof.preload([program], stacks="0", only="write")


def elfutils_version():
    libdw = ctypes.CDLL("libdw.so.1")
    libdw.dwfl_version.restype = ctypes.c_char_p
    return int(libdw.dwfl_version(None).split(b".")[1])


def run(*command, **options):
    subprocess.run(command, check=True, **options)


@pytest.fixture
def program(build, tmp_path):
    return shutil.copy(build.program(SOURCE, "-O2"), tmp_path)


def build_id(path):
    notes = subprocess.check_output(["readelf", "-n", path], text=True)
    return re.search(r"Build ID: (\w+)", notes)[1]


def share_with_dwz(program, link):
    run(tool("dwz"), "-m", f"{program}.shared", "-M", link, program,
        shutil.copy(program, f"{program}.twin"))
    return f"{program}.shared"


@pytest.mark.parametrize("compiler, flags", [
    ("g++", "-O2"), ("g++", "-O0"), ("clang++", "-O2"), ("g++", "-O2 -flto"),
    ("g++", "-O2 -gz=zlib"), ("g++", "-O2 -gsplit-dwarf"), ("g++", "-O2 -gdwarf-4 -gsplit-dwarf")])
def test_each_line_is_one_row_with_its_inlined_frames(cprof, build, compiler, flags):
    program = build.program(SOURCE, *flags.split(), compiler=compiler)
    assert stacks(traced(cprof, program).report(by="stack")) == EXPECTED


def test_rust(cprof, tmp_path):
    source = "debug/inlined.rs"
    run(tool("rustc"), "-g", "-O", WORKLOADS / source, cwd=tmp_path)
    assert stacks(traced(cprof, tmp_path / "inlined").report(by="stack"), 2) == [
        ((("inlined::store::Log::put", at("put", source), True),
          ("inlined::main", at("once", source), False)), 1)]


def test_a_sealed_profile_keeps_them(cprof, program):
    # The time that sealing may take grows with the run's.
    sealed = cprof.run(["sh", "-c", f"{program}; sleep 1"], "--stacks", "0", "--only", "write")
    os.unlink(program)
    assert stacks(sealed.report(by="stack")) == EXPECTED


def test_dwz_and_a_debug_link(cprof, program):
    share_with_dwz(program, "inlined.shared")
    run("objcopy", "--only-keep-debug", program, f"{program}.debug")
    run("objcopy", "-S", f"--add-gnu-debuglink={program}.debug", program)
    profile = traced(cprof, program)
    assert stacks(profile.report(by="stack")) == EXPECTED
    os.unlink(f"{program}.debug")
    assert {"subject": "inlined", "remedy": "put this build's inlined.debug beside it"} in \
        profile.report(by="stack")["missing_names"]


def test_mini_debug_info_names_functions_and_asks_for_lines(cprof, program):
    run("objcopy", "--only-keep-debug", program, f"{program}.mini")
    run("strip", "-g", f"{program}.mini")
    run("xz", f"{program}.mini")
    run("objcopy", "-S", "--add-section", f".gnu_debugdata={program}.mini.xz", program)
    profile = traced(cprof, program)
    assert profile.report(by="site").calls("write", site="main", source=None) == 4
    assert "in inlined: build it with -g" in cprof.cli("report", "--by", "site",
                                                       profile.profile).stdout


def expect_frames_or_remedy(cprof, program, version):
    report = traced(cprof, program).report(by="stack")
    if elfutils_version() >= version:
        assert stacks(report) == EXPECTED
    else:
        assert any(f"elfutils 0.{version}" in one["remedy"] for one in report["missing_names"])


def test_zstd(cprof, program):
    if "zstd" not in subprocess.check_output(["objcopy", "--help"], text=True):
        pytest.skip("this binutils cannot pack with zstd")
    run("objcopy", "--compress-debug-sections=zstd", program)
    expect_frames_or_remedy(cprof, program, 189)


def test_a_package_of_split_units(cprof, tmp_path):
    run("g++", "-O2", "-gdwarf-4", "-gsplit-dwarf", WORKLOADS / SOURCE, "-o", "app", cwd=tmp_path)
    run(tool("dwp"), "-e", "app", cwd=tmp_path)
    next(tmp_path.glob("*.dwo")).unlink()
    expect_frames_or_remedy(cprof, tmp_path / "app", 191)


@pytest.fixture
def server():
    """A debuginfod on loopback: `files` maps build ids to contents."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            served.asked.append(self.path)
            body = served.files.get(self.path.split("/")[2], b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.files, served.asked = {}, []
        threading.Thread(target=served.serve_forever, args=(0.01,)).start()
        yield served
        served.shutdown()


@pytest.mark.parametrize("is_gone", [False, True])
def test_debuginfod_is_asked_only_by_a_report_that_names_it(cprof, program, server, tmp_path,
                                                            is_gone):
    shared = share_with_dwz(program, "/nowhere/shared.debug")
    for path in program, shared:
        server.files[build_id(path)] = (tmp_path / path).read_bytes()
    run("strip", program)
    env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}", "no_proxy": "*",
           "DEBUGINFOD_CACHE_PATH": tmp_path / "cache"}
    profile = cprof.run([program], "--stacks", "0", "--only", "write", env=env).profile
    if is_gone:
        os.unlink(program)
    arguments = "report", "--by", "stack", profile
    assert PUT not in cprof.cli(*arguments, env=env | {"DEBUGINFOD_URLS": None}).stdout
    assert not server.asked
    terminal, device = os.openpty()
    text = cprof.cli(*arguments, "-f", "csv", env=env, stderr=device).stdout
    os.write(device, b".")
    assert f"{PUT} (inlined.cc:" in text and b"Downloading" in os.read(terminal, 4096)
    os.close(terminal)
    os.close(device)


def test_exports_carry_lines_and_inlined_frames(cprof, program):
    profile = traced(cprof, program).profile
    folded = "export", "-f", "folded", "--value", "calls", profile
    assert f";main;store::save;{PUT};write 4\n" in cprof.cli(*folded).stdout
    lines = cprof.cli(*folded, "--lines").stdout
    cprof.cli("export", "-o", "out.pprof", profile)
    raw = cprof.native([tool("go"), "tool", "pprof", "-raw", "out.pprof"]).stdout
    for frames, calls in EXPECTED:
        labels = ";".join(f"{name} ({source})" for name, source, _ in reversed(frames))
        assert f";{labels};write {calls}\n" in lines
        location = r"[^\n]*\n +".join(re.escape(f"{name} {source}") for name, source, _ in frames)
        assert re.search(f"M=1 {location}", raw)
