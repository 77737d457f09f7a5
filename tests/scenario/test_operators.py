"""C++'s operators new and delete, and the calls of the allocator beneath them."""
import pytest

NEW, NEW_ARRAY = "operator new(unsigned long)", "operator new[](unsigned long)"
NEW_NOTHROW = "operator new(unsigned long, std::nothrow_t const&)"
DELETE, DELETE_ARRAY = "operator delete(void*)", "operator delete[](void*)"
SIZED, SIZED_ARRAY = (name.replace("*)", "*, unsigned long)") for name in (DELETE, DELETE_ARRAY))


@pytest.mark.parametrize("settings", [{}, {"timing": "off"}, {"timing": "sampled"},
                                      {"timeline": "1M"}, {"stacks": "0"}, {"heap": "exact"}])
def test_each_link_of_a_chain_keeps_its_count_and_parent(cprof, build, settings):
    app = build.program("hook/operators.cc", "-fsized-deallocation", "-Wl,-z,lazy")
    report = cprof.preload([app, "3000"], **settings).report(by="parent")
    found = {(row["name"], row["parent"]): (row["calls"], row["bytes"]) for row in report.rows()
             if row["parent"] or row["name"].startswith("operator")}
    assert found == {
        (NEW, None): (3000, 3000 * 24), (NEW_ARRAY, None): (3000, 3000 * 40),
        (NEW, NEW_ARRAY): (3000, 3000 * 40), ("malloc", NEW): (6000, 3000 * 64),
        (SIZED, None): (3000, 0), (DELETE, SIZED): (3000, 0),
        (SIZED_ARRAY, None): (3000, 0), (DELETE_ARRAY, SIZED_ARRAY): (3000, 0),
        (DELETE, DELETE_ARRAY): (3000, 0), ("free", DELETE): (6000, 0)}
    assert report["gaps"] == []


def check_failures(report, handled):
    for name in NEW, NEW_ARRAY, NEW_NOTHROW:
        row = report.row(name, parent=None)
        assert (row["calls"], row["bytes"]) == (4, 100)
    assert sum(row["bytes"] for row in report.rows() if row["name"] == NEW) == 300 + handled * 63
    assert report.calls("calloc", parent=None) == 3
    assert report.gaps("untimed-calls") == []


@pytest.mark.parametrize("handled", [False, True])
@pytest.mark.parametrize("settings", [{}, {"stacks": "0"}])
def test_a_new_that_fails_ends_there_with_no_bytes(cprof, build, handled, settings):
    run = cprof.preload([build.program("hook/new_fails.cc"), *["handled"] * handled], **settings)
    assert run.stdout == "3\n"
    check_failures(run.report(by="parent"), handled)


@pytest.mark.not_emulated("it needs this machine's own command")
@pytest.mark.parametrize("handled", [False, True])
@pytest.mark.parametrize("flags", [[], ["--stacks", "0"]])
def test_so_does_one_inside_the_program(cprof, build, handled, flags):
    app = build.program("hook/new_fails.cc", "-static-libstdc++")
    run = cprof.run([app, *["handled"] * handled], "--inside", "operator new*", *flags)
    check_failures(run.report(by="parent"), handled)


@pytest.fixture
def odd_operators(build):
    library = build.library("hook/liboperators.cc", "-std=c++17", "-w")
    return build.program("hook/odd_operators.cc", "-std=c++17", libraries=[library])


def test_an_overload_of_four_words_gets_them_all(cprof, odd_operators):
    assert cprof.preload([odd_operators]).stdout == "whole\n"


def test_operators_at_one_address_are_named_readably(cprof, odd_operators):
    report = cprof.preload([odd_operators]).report()
    counted, = (name for name in (DELETE, DELETE_ARRAY) if report.calls(name))
    assert report.calls(counted) == 2
    assert {gap["detail"] for gap in report["gaps"]} == {
        f"counted as {counted}, which has the same address"}
