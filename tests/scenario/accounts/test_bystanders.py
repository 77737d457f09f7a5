"""Neither an idle thread nor libc's plumbing takes the place of a program's work."""
import pytest

pytestmark = pytest.mark.not_emulated("it takes no CPU samples")


@pytest.fixture
def run(cprof, build):
    return cprof.preload([build.program("accounts/bystander.c")])


def test_an_open_that_still_waits_for_its_own_fifo_is_idle(cprof, run):
    def calls(idle):
        return cprof.report("--by=file", f"--where=idle={idle}", run.profile).calls(
            "open", file=str(cprof.folder / "debugger"))
    assert (calls("true"), calls("false")) == (1, 0)


def test_time_in_a_system_call_has_the_calls_name(cprof, run):
    assert cprof.report("--cpu", run.profile)["rows"][0]["name"] == "read"


def test_that_open_does_not_keep_threads_totals_from_being_read(run):
    assert run.report().gaps("untraced-calls") == []


def test_nor_does_a_fork_whose_handler_joins_a_thread(cprof, build):
    pool = build.library("accounts/libpool_at_fork.c")
    run = cprof.preload(["sh", "-c", "(exit 3); echo $?"], after=[pool])
    assert (run.stdout, run.report().calls("pthread_join")) == ("3\n", 1)
    assert run.report().gaps("untraced-calls") == []
