"""Times are right when the processes of a run, or its reader, do not share a clock."""
import json
import subprocess
import time

import pytest

pytestmark = pytest.mark.not_emulated("runs this machine's own programs")

SOURCES = "/sys/devices/system/clocksource/clocksource0/available_clocksource"
AHEAD = ["unshare", "-Ur", "--time", "--fork", "--monotonic", "3600", "--boottime", "7200"]
NAP_S = 0.1


@pytest.fixture
def ahead():
    if subprocess.run([*AHEAD, "true"], capture_output=True).returncode:
        pytest.skip("no time namespaces here")
    return AHEAD


@pytest.fixture(params=["counter", "clock_gettime"])
def source(request, cprof, ahead):
    """What to put before a command, to make the library choose this clock."""
    if request.param == "counter":
        return []
    (cprof.folder / "sources").write_text("hpet \n")
    return ["unshare", "-Urm", "sh", "-c", f'mount --bind sources {SOURCES} && exec "$@"', "sh"]


def check_nap(cprof, before, command, **options):
    start = time.monotonic_ns()
    cprof.native([*before, cprof.path, "run", "-o", "p.cprof", "--", *command, "sleep", str(NAP_S)],
                 **options)
    wall_ns = time.monotonic_ns() - start
    report = cprof.report("p.cprof")
    assert NAP_S * 0.99e9 < report.row("nanosleep")["total_ns"] <= report["run"]["elapsed_ns"]
    assert report["run"]["elapsed_ns"] < wall_ns


def test_a_child_in_another_time_namespace(cprof, source, ahead):
    check_nap(cprof, source, ahead)


def test_a_library_that_fakes_the_clock(cprof, build, source):
    check_nap(cprof, [*source, "env", f"LD_PRELOAD={build.library('libfake_clock.c')}"], [])


@pytest.mark.parametrize("shifted", ["reader", "program"])
def test_a_live_run_read_and_paused_from_another_time_namespace(cprof, ahead, shifted):
    def ask(*arguments):
        return cprof.native([*(ahead if shifted == "reader" else []), cprof.path, *arguments])

    start = time.monotonic_ns()
    program = subprocess.Popen(
        [*(ahead if shifted == "program" else []), cprof.path, "run", "-o", "p.cprof", "cat"],
        cwd=cprof.folder, env=cprof.environment(), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
        stderr=subprocess.PIPE)
    with program:
        program.stdin.write(b"x\n")
        program.stdin.flush()
        program.stdout.readline()
        ask("pause", "p.cprof")
        time.sleep(NAP_S)
        ask("resume", "p.cprof")
        run = json.loads(ask("report", "-f", "json", "p.cprof").stdout)["run"]
        wall_ns = time.monotonic_ns() - start
    assert run["state"] == "running"
    assert NAP_S * 0.99e9 < run["paused_ns"] <= run["elapsed_ns"] < wall_ns
