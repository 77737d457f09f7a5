"""A program with hundreds of sites has each one's calls and durations, however it is read."""
import re

import pytest

PLACES, ROUNDS = 150, 200
CALLS = sum(ROUNDS + place for place in range(PLACES))
NEW, DELETE = "operator new(unsigned long)", "operator delete(void*)"


@pytest.fixture
def program(build):
    return build.program("sites/many.cc")


def by_place(report, name, column):
    sums = [0] * PLACES
    for row in report.rows(name):
        if place := re.search(r"place<(\d+)>", row["site"] or ""):
            sums[int(place[1])] += row[column]
    return sums


def check_places(report, runs):
    each = [runs * (ROUNDS + place) for place in range(PLACES)]
    for name in NEW, DELETE:
        assert by_place(report, name, "calls") == by_place(report, name, "timed") == each
    # The operators have untimed ones beneath them.
    for name in "malloc", "free":
        assert by_place(report, name, "timed") == each
        assert by_place(report, name, "calls") == [2 * calls for calls in each]


def test_a_killed_program_keeps_its_last_duration(cprof, program):
    run = cprof.preload([program, "up", ROUNDS, "killed"], check=False)
    check_places(run.report(by="site"), 1)


@pytest.mark.not_emulated("the shell is not the emulated machine's")
def test_later_programs_may_meet_the_sites_in_any_order(cprof, program):
    script = f"for order in up up down; do {program} $order {ROUNDS}; done"
    check_places(cprof.preload(["sh", "-c", script]).report(by="site"), 3)


def test_the_first_screen_adds_up_all_sites(cprof, program):
    screen = cprof.preload([program, "up", ROUNDS]).stderr
    for name in NEW, DELETE:
        assert re.search(rf" {CALLS:,} .* {re.escape(name)}$", screen, re.M)
