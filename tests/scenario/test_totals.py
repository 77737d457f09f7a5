"""Times add up under recursion, sampling and a lack of room."""
import re

import pytest

MS = 1_000_000


@pytest.fixture
def walk(build):
    return build.program("recorder/random_walk.c", "-O2")


@pytest.fixture
def app(build):
    return build.program("recorder/totals.c", "-O2")


def walked(run):
    """(scope, parent or "any", calls, least time, most time), as the workload measured them."""
    lines = [line.split() for line in run.stdout.splitlines()]
    assert len(lines) > 16
    return [(name, None if parent == "top" else parent, int(calls), 0.98 * int(least),
             1.02 * int(most)) for parent, name, calls, least, most in lines]


@pytest.mark.parametrize("seed", range(4))
def test_mutual_recursion_counts_each_moment_once(cprof, walk, seed):
    run = cprof.preload([walk, seed, 4, 500])
    flat, by_parent, tree = run.report(), run.report(by="parent"), run.report("--tree", by="parent")
    assert flat["gaps"] == []
    for name, parent, calls, least_ns, most_ns in walked(run):
        row = flat.row(name) if parent == "any" else by_parent.row(name, parent=parent)
        assert row["calls"] == calls and least_ns <= row["total_ns"] <= most_ns
        assert all(row["total_ns"] <= most_ns for row in tree.rows(name, parent=parent))


def test_tangled_recursion_stays_small_and_keeps_counts_and_totals(cprof, walk):
    run = cprof.preload([walk, 1, 4, 100_000])
    flat, by_parent = run.report(), run.report(by="parent")
    assert flat.gaps("folded-detail") == ["recursion"]
    assert run.profile.stat().st_blocks * 512 < 4 << 20
    for name, parent, calls, least_ns, most_ns in walked(run):
        if parent == "any":
            assert least_ns <= flat.row(name)["total_ns"] <= most_ns
        else:
            assert by_parent.calls(name, parent=parent) == calls


@pytest.mark.not_emulated("too slow")
def test_a_tree_past_the_budget_is_a_gap_and_keeps_counts_and_totals(cprof, walk):
    run = cprof.preload([walk, 1, 26, 600_000])
    report = run.report()
    assert {"sites", "parents"} <= set(report.gaps("folded-detail"))
    for name, parent, calls, least_ns, most_ns in walked(run):
        if parent == "any":
            row = report.row(name)
            assert row["calls"] == calls and least_ns <= row["total_ns"] <= most_ns


def test_the_mean_of_recursive_calls_is_that_of_each_call(cprof, app):
    row = cprof.preload([app, "levels"]).report().row("descend")
    assert row["calls"] == 10 and 5.4 * MS <= row["mean_ns"] <= row["max_ns"]


def test_recursive_calls_have_a_total_while_the_outermost_is_open(cprof, app):
    row = cprof.preload([app, "killed_inside"], check=False).report().row("descend")
    assert row["calls"] == 11 and row["total_ns"] >= 9.5 * MS


def test_two_annotations_of_one_name_count_their_time_once(cprof, app):
    run = cprof.preload([app, "one_name_twice"])
    row = run.report().row("step")
    assert row["calls"] == 2 and 49 * MS <= row["total_ns"] <= 1.01 * int(run.stdout)


def test_levels_that_share_a_record_are_not_sampled(cprof, app):
    run = cprof.preload([app, "hot_levels"], timing="sampled")
    deepest = run.report("--tree").row("descend", calls=1_000_000)
    assert not deepest["estimated"] and deepest["self_ns"] <= int(run.stdout)


@pytest.mark.parametrize("first", [0, 50, 200])
def test_a_long_call_among_the_first_keeps_a_site_timed(cprof, app, first):
    run = cprof.preload([app, "long_tail"], timing="sampled", env={"FIRST": first})
    assert run.report().row("step")["total_ns"] >= 36 * MS


def test_durations_without_room_in_a_histogram_still_make_the_mean(cprof, app):
    report = cprof.preload([app, "after_filling"], max_size="1M").report()
    row = report.row("step")
    assert report.gaps("profile-full") and "step" not in report.gaps("untimed-calls")
    assert row["calls"] == row["timed"] == 1000 and row["mean_ns"] == row["total_ns"] // 1000


def shares_in_heading(run):
    heading = re.search(r"^main: .*", run.stderr, re.M)[0]
    return {what: float(share) for share, what in re.findall(r"([\d.]+)% ([a-z ]+)", heading)}


def test_time_in_a_scope_is_not_called_elsewhere(cprof, app):
    run = cprof.preload([app, "computes"])
    least = 100 * 95 * MS / run.report()["run"]["elapsed_ns"]
    shares = shares_in_heading(run)
    assert shares["in annotated code"] + shares.get("runnable", 0) >= least - 2


def test_a_range_around_a_sleep_adds_nothing_to_the_heading(cprof, app):
    assert 98 <= sum(shares_in_heading(cprof.preload([app, "range_around_sleep"])).values()) <= 102
