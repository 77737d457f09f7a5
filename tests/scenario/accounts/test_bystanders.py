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
