"""Names for generated code, from /tmp/perf-PID.map."""
import os
import shutil
from pathlib import Path

import pytest

from harness.tools import tool

pytestmark = pytest.mark.not_emulated("the pid and the runtimes are this machine's")


@pytest.fixture
def start(cprof, build):
    """Starts the workload, and gives its process, its map's path and its code's address."""
    paths = []

    def started(*prefix, launch=cprof.preload, name="generated"):
        program = shutil.copy(build.program("debug/generated.c"), cprof.folder / name)
        process = launch([*prefix, program], wait=False)
        pid, address = process.read_line().split()
        paths.append(Path(f"/tmp/perf-{pid}.map"))
        return process, paths[-1], int(address, 16)
    yield started
    for path in paths:
        if path.name != "perf-1.map":
            path.unlink(missing_ok=True)


def site_and_remedy(process):
    report = process.report(by="site")
    remedies = {one["subject"]: one["remedy"] for one in report["missing_names"]}
    return report.row("access", module=None)["site"], remedies.get("generated code")


def test_the_latest_line_names_the_code_and_the_seal_keeps_it(cprof, start):
    process, path, address = start(launch=cprof.run)
    path.write_bytes(b"\0\xff\nzz 1 junk\n1 \nffffffffffffffff ffff wraps\n" + b"x" * 99999 +
                     f"\n{address:x} 100 freed\n0x{address - 16:016x} 0x200 int A.b(int)\n"
                     f"{address:x} 100 half a line".encode())
    process.finish()
    path.unlink()
    assert site_and_remedy(process) == ("int A.b(int)", None)


def test_a_name_is_text_of_bounded_length(cprof, start):
    process, path, address = start()
    path.write_text(f"{address:x} 100 \x1b[2J{'n' * 99999}\n")
    assert len(site_and_remedy(process)[0]) == 1024
    assert "\x1b" not in cprof.cli("report", "--by", "site", process.profile).stdout


def link_to(path, real):
    path.rename(real)
    path.symlink_to(real)


@pytest.mark.parametrize("spoil, remedy", [
    (lambda path, _: path.unlink(), "write /tmp/perf-PID.map"),
    (lambda path, _: (path.unlink(), os.mkfifo(path)), "not a plain file"),
    (link_to, "not a plain file"),
    (lambda path, _: os.utime(path, (1e9, 1e9)), "another process"),
    (lambda path, _: os.truncate(path, 1 << 30), "too large"),
    pytest.param(lambda path, _: os.chown(path, 4242, 4242), "another user",
                 marks=pytest.mark.needs_root)])
def test_a_file_that_does_not_fit_the_process_names_nothing(start, tmp_path, spoil, remedy):
    process, path, address = start()
    path.write_text(f"{address:x} 100 planted\n")
    spoil(path, tmp_path / "real")
    site, said = site_and_remedy(process)
    assert site.startswith("0x") and remedy in said


@pytest.mark.parametrize("name, flag", [
    ("mono-sgen", "--jitmap"), ("beam.smp", "+JPperf map"), ("php8.2", "opcache.jit_debug=0x10"),
    ("java", "-XX:+DumpPerfMapAtExit"), ("dotnet", "DOTNET_PerfMapEnabled=1")])
def test_a_runtime_is_told_how_to_write_its_map(start, name, flag):
    process, path, _ = start(name=name)
    path.unlink(missing_ok=True)
    assert flag in site_and_remedy(process)[1]


@pytest.mark.needs_root
def test_a_container_has_its_own_pid_and_tmp(cprof, start):
    # The folder that becomes its /tmp leads on to the workload, the library and the profile.
    private = cprof.folder / "private"
    private.mkdir()
    script = (f'for old in /tmp/*/; do case "$0 $LD_PRELOAD $CPROF_OUTPUT" in *"$old"*) '
              f'mkdir "{private}/${{old#/tmp/}}"; mount --bind "$old" "{private}/${{old#/tmp/}}";; '
              f'esac; done; mount --rbind {private} /tmp && exec "$0"')
    process, path, address = start("unshare", "-mpf", "--kill-child", "sh", "-c", script)
    assert path.name == "perf-1.map"
    (private / path.name).write_text(f"{address:x} 100 inside\n")
    assert site_and_remedy(process) == ("inside", None)


def test_node(cprof, tmp_path):
    script = tmp_path / "hot.js"
    script.write_text("function hot(n) { let x = 1; while (n--) x = x * 3 + 1 | 0; return x }\n"
                      "const start = process.cpuUsage()\n"
                      "while (process.cpuUsage(start).user < 200000) hot(1e6)\n"
                      "console.log(process.pid)\n")
    named = cprof.run([tool("node"), "--perf-basic-prof", script])
    Path(f"/tmp/perf-{int(named.stdout)}.map").unlink()
    assert named.report("--cpu", by="site").row("hot")["source"] == f"{script}:1"
    unnamed = cprof.preload([tool("node"), script])
    assert "--perf-basic-prof" in cprof.cli("report", "--cpu", unnamed.profile).stdout
