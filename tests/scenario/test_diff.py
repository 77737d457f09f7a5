"""cprof diff, and its gates."""
import itertools
import json

import pytest

from harness.recorded import recorded

TIME_GATES = ",".join(f"{figure}:+10%" for figure in "total self mean p50 p90 p99 max".split())


@pytest.fixture
def paced(cprof, build):
    def run(work, *flags, **settings):
        return cprof.preload([build.program("views/paced.c", *flags), *work.split()],
                             **settings).profile
    return run


def diff(cprof, *arguments):
    result = cprof.cli("diff", "--format", "json", *arguments, check=False)
    answer = json.loads(result.stdout)
    assert result.status == (1 if answer["regressions"] else 0), result
    return answer


def tripped(cprof, old, new, gates, *options):
    return {(one["name"], one["figure"])
            for one in diff(cprof, old, new, "--fail-on", gates, *options)["regressions"]}


@pytest.fixture
def timed(tmp_path):
    """A recorded run of paced.c with these arguments. A live one could stall past any allowance."""
    return lambda work: recorded(tmp_path, work)


def test_counts_are_gated_exactly(cprof, paced):
    old, new = paced("write 100 10 fail 2 0"), paced("write 110 20 fail 3 0")
    assert not tripped(cprof, old, new, "calls:+10%, bytes:+120%", "--only", "write")
    assert not tripped(cprof, old, new, "calls:+10,errors:+1,bytes:1200")
    assert not tripped(cprof, new, old, "calls:+0,errors:+0,bytes:+0%")
    assert tripped(cprof, old, new, " Calls : +9.9 % ,errors:0,BYTES:+1k,") == {
        ("write", "calls"), ("access", "calls"), ("access", "errors"), ("write", "bytes")}
    table = cprof.cli("diff", old, new, "--fail-on", "bytes:+10%", check=False).stdout
    assert "100 -> 110" in table and "write: bytes " in table
    assert "(+120%; the limit is +10%)" in table


def test_rows_that_come_and_go(cprof, paced):
    old, new = paced("malloc 5 8", only="free,access"), paced("fail 5 0", only="free,access")
    rows = {row["name"]: row for row in diff(cprof, old, new)["rows"]}
    assert rows["access"]["old"] is None and rows["access"]["new"]["errors"] == 5
    assert rows["free"]["new"] is None
    assert tripped(cprof, old, new, "errors:+500%,p99:+1%") == {("access", "errors")}


@pytest.mark.parametrize("flags", [[], ["-s"]])
def test_rows_match_across_builds(cprof, paced, flags):
    old = paced("write 9 1", "-O0", *flags)
    new = paced("write 9 1", "-O0", "-fstack-protector-all", *flags)
    by = ["--by", "process,thread,site,file", "--only", "write"]
    [row] = diff(cprof, old, new, *by)["rows"]
    assert (row["old"]["calls"], row["new"]["calls"], row["changed"]) == (9, 9, [])
    assert (row["site"], row["file"]) == ("paced" if flags else "step", "/dev/null")


@pytest.mark.parametrize("program", ["sqlite3", "xz", "python3"])
def test_runs_of_a_real_program_trip_no_time_gate(cprof, tmp_path, program):
    """Four runs in a row on a busy machine: of a recursive query with sqlite3_step traced, of
    `seq | xz -T2 | wc`, and of Python importing three modules."""
    profiles = [recorded(tmp_path, f"{program} {number}") for number in range(4)]
    for old, new in itertools.permutations(profiles, 2):
        assert not tripped(cprof, old, new, TIME_GATES)


@pytest.mark.parametrize("work, slower, name, figures", [
    ("sleep 60 2000", "sleep 60 6000", "usleep", {"total_ns", "mean_ns", "p50_ns"}),
    ("spin 1000 40", "spin 1000 160", "spin", {"p50_ns"}),
    ("sleep 1 30000", "sleep 1 300000", "usleep", {"total_ns", "p99_ns", "max_ns"}),
    ("tail 300 100", "tail 300 30000", "usleep", {"total_ns", "p99_ns"}),
])
def test_a_real_regression_trips(cprof, timed, work, slower, name, figures):
    old, again, new = timed(work), timed(f"{work} again"), timed(slower)
    assert not tripped(cprof, old, again, TIME_GATES)
    assert tripped(cprof, old, new, TIME_GATES) >= {(name, figure) for figure in figures}
    assert not tripped(cprof, old, new, "total:+100s,p50:+100000%")
    assert not tripped(cprof, new, old, TIME_GATES)


def test_a_doubled_call_trips_though_both_runs_stalled(cprof, timed):
    old, new = timed("sleep 200 2000 sleep 2 150000"), timed("sleep 200 4000 sleep 2 150000")
    assert tripped(cprof, old, new, "total:+25%") == {("usleep", "total_ns")}
    assert not tripped(cprof, old, new, "total:+300%")


def test_one_stall_among_like_calls_is_noise(cprof, timed):
    old, new = timed("sleep 60 2000"), timed("sleep 59 2000 sleep 1 60000")
    assert not tripped(cprof, old, new, TIME_GATES)


def test_a_stall_in_one_of_two_unlike_calls_moves_no_percentile(cprof, timed):
    old, new = timed("sleep 1 15000 sleep 1 100"), timed("sleep 1 15000 sleep 1 12000")
    assert not tripped(cprof, old, new, "p50:+10%")


def test_estimates_and_gaps_are_shown(cprof, build, paced):
    old = cprof.sampled([build.program("views/paced.c"), "malloc", 200000, 8],
                        trace="no_such_function").profile
    new = paced("malloc 400000 8")
    answer = diff(cprof, old, new, "--only", "malloc")
    assert [answer["rows"][0][side]["estimated"] for side in ("old", "new")] == [True, False]
    assert [gap["subject"] for gap in answer["gaps"]["old"]] == ["no_such_function"]
    table = cprof.cli("diff", new, old).stdout
    assert "gap: unmatched-pattern no_such_function" in table
    assert any("~" in line and line.endswith("malloc") for line in table.splitlines())


@pytest.mark.parametrize("options, said", [
    (["--fail-on", "speed:+1%"], "unknown figure 'speed'"),
    (["--fail-on", "calls"], "bad limit"),
    (["--fail-on", "calls:-5%"], "bad limit '-5%'"),
    (["--fail-on", "calls:+1.2.3%"], "bad limit"),
    (["--fail-on", "total:+5"], "bad limit '+5'"),
    (["--fail-on", " ,"], "is empty"),
    (["--fail-on", "p99:+5%"], "--timing off"),
    (["--fail-on", "calls:+5%", "--only", "wirte"], "nothing to compare"),
    (["third"], "two profiles"),
])
def test_a_gate_that_cannot_judge_does_not_pass(cprof, paced, options, said):
    profile = paced("write 1 1", timing="off")
    result = cprof.cli("diff", profile, profile, *options, check=False)
    assert result.status == 2 and said in result.stderr
