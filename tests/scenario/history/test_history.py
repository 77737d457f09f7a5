"""--since, --until, --by time and stalls. libhurry.so makes a short run a long one."""
import datetime
import json
import re
import signal
import zoneinfo

import pytest
from harness import ROOT
from harness.process import wait_until

SECOND = 10**9
HURRY = 40
WRITES = "--only", "write", "--where", "file=/dev/null"
# Calls and bytes in each phase, with the one write that its computing makes.
PHASES = [(1001, 1000), (2000, 4000), (3001, 9001)]


@pytest.fixture
def service(build):
    return build.program("history/service.c", "-pthread")


@pytest.fixture
def hurried(cprof, build, service):
    library = build.library("history/libhurry.c", f"-I{ROOT}")

    def start(*arguments, hurry=HURRY, **options):
        return cprof.preload([service, *arguments], before=[library], env={"HURRY": str(hurry)},
                             **options)
    return start


def rests(run, lines=None):
    """A second of the run in the rest before each phase."""
    start_ns = run.report()["run"]["start_ns"]
    return [(int(line) - start_ns) * HURRY // SECOND for line in lines or run.stdout.split()]


def writes(report):
    return report.calls("write"), report.total("bytes", "write")


def spans(seconds):
    first, second, third = (f"{moment}s" for moment in seconds)
    return [("--since", first, "--until", second), ("--since", second, "--until", third),
            ("--since", third)]


@pytest.mark.parametrize("ending", ["exits", "killed"])
def test_a_span_has_exactly_its_calls(hurried, ending):
    run = hurried(ending, check=False)
    assert run.status == (-signal.SIGKILL if ending == "killed" else 0)
    for number, span in enumerate(spans(rests(run)), 1):
        assert writes(run.report(*span, *WRITES)) == PHASES[number - 1]
        row = run.report(*span, by="error").row("access", errno="ENOENT")
        assert row["calls"] == row["errors"] == number
        assert 0 < row["max_ns"] <= row["total_ns"] and "p99_ns" not in row


def test_moments_as_people_type_them(cprof, hurried):
    run = hurried("exits")
    whole, moment = run.report()["run"], rests(run)[2]
    zone = zoneinfo.ZoneInfo("Asia/Kolkata")
    date = datetime.datetime.fromtimestamp(whole["start_ns"] // SECOND + moment, zone)
    left = whole["elapsed_ns"] / SECOND - moment
    for text in (f" {moment} S ", moment, f"0h0m{moment}s", f"{moment / 60:.4f}min", f"-{left}s",
                 f"{left} seconds ago", f"{date:%T}", f"{date:%I:%M:%S %p}", f"{date:%F %T}",
                 date.isoformat(), f"{date.astimezone(datetime.timezone.utc):%T} UTC"):
        rows = json.loads(cprof.cli("report", run.profile, "--since", text, *WRITES, "-f", "json",
                                    env={"TZ": zone.key}).stdout)["rows"]
        assert rows[0]["calls"] == PHASES[2][0], text


def test_questions_that_have_no_answer(cprof, hurried):
    profile = hurried("exits").profile
    for options, cause in ((["--since", "25:61"], "bad value '25:61'"),
                           (["--until", "soon"], "--until takes a time of day"),
                           (["--since", "9s", "--until", "3s"], "must be earlier"),
                           (["--since", "14:02", "--until", "2:02pm"], "the same moment"),
                           (["--since", "60s", "--until", "1min"], "the same moment"),
                           (["--by", "time", "--sort", "p99"], "no such column"),
                           (["--since", "1s", "--where", "p99>1ms"], "no such column")):
        run = cprof.cli("report", profile, *options, check=False)
        assert run.status == 2 and cause in run.stderr
    run = cprof.cli("report", profile, "--since", "2h")
    assert "leave nothing of the run" in run.stderr and "write" not in run.stdout


def test_times_of_day_in_the_wrong_order(cprof, hurried):
    run = hurried("exits")
    start = run.report()["run"]["start_ns"] // SECOND
    early, _, late = (datetime.datetime.fromtimestamp(start + moment, datetime.timezone.utc)
                      for moment in rests(run))
    answer = cprof.cli("report", run.profile, "--since", f"{late:%T} UTC", "--until",
                       f"{early:%T} UTC")
    assert "must be earlier" in answer.stderr


def test_a_span_s_title_ends_where_the_run_does(cprof, hurried):
    run = hurried("exits")
    title = cprof.cli("report", run.profile, "--since", "1s").stdout
    seconds = float(re.search(r"\(1s to ([\d.]+)s of the run\)", title)[1])
    assert abs(seconds - run.report()["run"]["elapsed_ns"] / SECOND) < 0.051


def test_untimed_calls_are_a_gap(hurried):
    report = hurried("exits", timing="off").report(by="time")
    assert not report.rows() and report.gaps("no-history") == ["calls"]


@pytest.mark.not_emulated("there are no CPU samples")
def test_cpu_time_has_a_history(hurried):
    run = hurried("exits")
    early, _, late = (run.report("--cpu", *span) for span in spans(rests(run)))
    assert early.rows("early_work") and not early.rows("late_work")
    assert late.rows("late_work") and not late.rows("early_work")
    whole = run.report("--cpu").total("self_ns")
    assert run.report("--cpu", by="time").total("self_ns") == pytest.approx(whole, abs=1000)


def test_diff_compares_two_spans_of_a_run(cprof, hurried):
    run = hurried("exits")
    first, second, _ = spans(rests(run))
    command = "diff", run.profile, *WRITES, *first, "--vs", *second
    row, = json.loads(cprof.cli(*command, "--format", "json").stdout)["rows"]
    assert (row["old"]["calls"], row["new"]["calls"]) == (1001, 2000)
    assert cprof.cli(*command, "--fail-on", "calls:+50%", check=False).status == 1
    assert cprof.cli(*command, "--fail-on", "p99:+50%", check=False).status == 2


def test_exports_take_a_span(cprof, hurried):
    run = hurried("exits", timeline="1M", cpu="off")
    export = "export", run.profile, *WRITES, *spans(rests(run))[1]
    assert cprof.cli(*export, "-f", "folded", "--value", "calls").stdout == "write 2000\n"
    lines = cprof.cli(*export, "-f", "folded", "--value", "calls", "--by", "time").stdout
    assert sum(map(int, re.findall(r"^\d\d:\d\d:\d\d;write (\d+)$", lines, re.MULTILINE))) == 2000
    events = json.loads(cprof.cli(*export, "-f", "chrome").stdout)["traceEvents"]
    assert sum(event.get("name") == "write" for event in events) == 2000


def test_a_call_that_hangs_is_in_every_interval_since(hurried):
    run = hurried("hung", wait=False)
    [run.read_line() for _ in PHASES]
    wait_until(lambda: any(call["name"] == "read" for call in run.report()["unfinished"]), "a read")
    # A live run's present comes from the kernel's clock, which is in no hurry.
    run.finish()
    rows = run.report("--only", "read", "--where", "file=pipe*", by="time").rows()
    assert sum(row["calls"] for row in rows) == 1
    assert all(row["total_ns"] == pytest.approx(SECOND, abs=10) for row in rows[1:-1])
    assert sum(row["total_ns"] for row in rows) == pytest.approx(rows[0]["max_ns"], abs=10)


@pytest.mark.parametrize("hurry, names, size", [(10**4, 3, "1G"), (10**7, 3, "1G"),
                                                (10**5, 1000, "16M")])
def test_a_long_run_keeps_its_sums_in_bounded_space(hurried, hurry, names, size):
    run = hurried("steady", 400, names, hurry=hurry, max_size=size)
    rounds, report = int(run.stdout), run.report("--where", "file=/*", by="time")
    assert writes(run.report("--since", "0", *WRITES)) == (2 * rounds, 7 * rounds)
    assert run.report(by="time").total("errors", "access") == rounds
    assert not report.gaps("no-history") and run.profile.stat().st_blocks * 512 < 8 << 20
    intervals = sorted({(row["time_ns"], row["span_ns"]) for row in report.rows("write")})
    assert len(intervals) < 1400
    if names == 3:
        recent = report["run"]["elapsed_ns"] - 600 * SECOND
        assert all(width == SECOND for start, width in intervals if start > recent)
        assert all(a + width <= b for (a, width), (b, _) in zip(intervals, intervals[1:]))
        assert intervals[0][1] > SECOND


@pytest.mark.not_emulated("there are no CPU samples")
def test_a_stall_is_dated_and_named(cprof, service):
    subjects = {"lock": "pthread_mutex_lock on table_lock from stall", "read": "read on pipe",
                "sleep": "usleep from stall", "unseen": "outside any traced call", "join": None,
                "compute": "computing mostly in collect_garbage", "nested": "in scandir"}
    runs = {how: cprof.preload([service, "stall", how], wait=False) for how in subjects}
    for how, run in runs.items():
        run.finish()
        printed = cprof.cli("report", run.profile, "-f", "json", env={"TZ": "UTC"})
        report = json.loads(printed.stdout)
        texts = [found["text"] for found in report["findings"] if found["kind"] == "stall"]
        if not subjects[how]:
            assert not texts
            continue
        start_ns = int(run.stdout.split()[0])
        clocks = [datetime.datetime.fromtimestamp(start_ns / SECOND + late, datetime.timezone.utc)
                  for late in (-0.2, 0.2)]
        text, = texts
        assert subjects[how] in text and "other thread" not in text
        assert any(f"at {clock:%T} " in text for clock in clocks)
