"""A Go program never notes its own end, and so is called killed only if somebody saw that."""
import os
import signal

import pytest
from harness.attachment import Attachment


@pytest.fixture
def program(build):
    return build.program("ends_unseen.c", "-rdynamic")


def assert_only_ended(cprof, profile):
    facts = cprof.report(profile)["run"]
    assert (facts["state"], facts["exit_status"]) == ("ended", None)
    for command in ["report"], ["top", "--batch"], ["diff", profile]:
        assert "killed" not in cprof.cli(*command, profile).stdout.replace(str(profile), "")


def test_under_a_bare_preload(cprof, program):
    run = cprof.preload([program])
    assert_only_ended(cprof, run.profile)
    assert ") ended, last seen active at " in cprof.cli("report", run.profile).stdout


@pytest.mark.not_emulated("it has no ptrace")
def test_while_attached(cprof, program):
    service = cprof.native([program], wait=False)
    service.read_line()
    attachment = Attachment(cprof, service.pid)
    assert service.finish().status == 0
    assert f"(pid {service.pid}) ended after " in attachment.command.finish().stderr
    assert_only_ended(cprof, attachment.command.profile)


def test_beneath_an_untraced_command(cprof, build, program):
    parent = build.program("launch/untraced_parent.c", "-static")
    assert_only_ended(cprof, cprof.run([parent, program]).profile)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_cprof_run_is_a_witness(cprof, program, number):
    run = cprof.run([program], wait=False)
    run.read_line()
    os.kill(run.report()["run"]["pid"], number)
    assert ") was killed after " in run.finish().stderr
    assert run.report()["run"]["state"] == "killed"
