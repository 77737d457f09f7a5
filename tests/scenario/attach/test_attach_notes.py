"""What `cprof attach` says of that which it does not trace."""
import re

import pytest
from harness.attachment import Attachment
from harness.screen import unwrapped

pytestmark = pytest.mark.not_emulated("it has no ptrace")


def start(cprof, *command):
    service = cprof.native(list(command), wait=False)
    assert service.read_line() == "done"
    return service


def test_gaps_name_the_program_and_its_functions_on_one_line(cprof, build):
    program = build.program("attach/titled.cc", "-fPIE", "-pie")
    command = Attachment(cprof, start(cprof, program).pid).leave()
    wanted = {f"{name} in {program.name}"
              for name in ("malloc", "free", "operator new[](unsigned long)")}
    assert wanted <= {gap["subject"] for gap in command.report()["gaps"]}
    table = cprof.cli("report", "--sort", "calls", command.profile).stdout
    line, = [line for line in table.splitlines() if "must stay equal" in line]
    assert all(subject in line for subject in wanted)
    assert unwrapped(command.stderr).count("must stay equal") == 1


def test_a_long_list_of_gaps_ends_early_and_is_not_cut(cprof, build):
    program = build.program("attach/function_table.c", "-fPIE", "-pie")
    screen = unwrapped(Attachment(cprof, start(cprof, program).pid).leave().stderr)
    named, more = re.search(r"equal to others: (.*); and (\d+) more", screen).groups()
    assert re.fullmatch(r"(pthread_\w+ in function_table(; |$))+", named)
    assert named.count(" in ") + int(more) == 11


def test_a_heap_that_misses_the_allocator_s_calls_says_so(cprof, build):
    program = build.program("attach/titled.cc", "-fPIE", "-pie")
    attached = Attachment(cprof, start(cprof, program).pid, "--heap").leave()
    assert "freed ones may pass for live" in unwrapped(attached.stderr)
    assert "pass for live" not in cprof.run([program], "--heap", input="x").stderr


@pytest.mark.parametrize("parts, flags, is_told", [(["worker"], [], True), ([], [], False),
                                                   (["worker"], ["--children"], False)])
def test_children_that_are_left_out_are_mentioned(cprof, build, parts, flags, is_told):
    program = build.program("attach/service.c", "-O1", "-pthread", "-Wl,-z,now")
    attachment = Attachment(cprof, start(cprof, program, "data", *parts).pid, *flags)
    attachment.leave()
    assert ("1 child process, which only --children" in attachment.said) == is_told
