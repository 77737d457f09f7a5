"""Small programs for the ways in which a tracer can break its host.

Each folder is a case. The program must give the same output and status as it does alone, and the
profile must hold exactly the calls that it made. case.ini says:

    [case]
    trace = the patterns of its own run
    expect = NAME=CALLS ...
    verbose = the log level, if the case is about the log
    stderr = broken, to make it a pipe that nobody reads
    machine = the only architecture that the case is written for
    execs = yes, if some calls follow an exec: under qemu-user only the behaviour is compared
    not_emulated = why qemu-user cannot run it

    [build]
    FILE = SOURCE FLAGS...    in order; "app" is the program and the others are libraries
"""
import configparser
import fnmatch
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from harness.compiler import target_machine
from harness.tracer import EMULATOR


class Case:
    def __init__(self, path):
        self.folder = path.parent
        self.ini = configparser.ConfigParser(interpolation=None)
        self.ini.read(path)
        self.get = self.ini["case"].get
        self.patterns = self.get("trace", "").split(",")
        pairs = (pair.split("=") for pair in self.get("expect", "").split())
        self.calls = {name: int(count) for name, count in pairs}

    def param(self):
        marks = []
        if reason := self.get("not_emulated"):
            marks.append(pytest.mark.not_emulated(reason))
        if self.get("machine") not in (None, target_machine()):
            marks.append(pytest.mark.skip(f"written for {self.get('machine')}"))
        return pytest.param(self, id=self.folder.name, marks=marks)

    def catalog_calls(self):
        return {name: count for name, count in self.calls.items()
                if not any(fnmatch.fnmatchcase(name, pattern) for pattern in self.patterns)}


CASES = [Case(path).param() for path in sorted(Path(__file__).parent.glob("*/case.ini"))]
pytestmark = pytest.mark.parametrize("case", CASES)


def launch(how, app, case, folder, **settings):
    folder.mkdir()
    streams = {"stdin": subprocess.DEVNULL}
    if case.get("stderr") == "broken":
        reader, streams["stderr"] = os.pipe()
        os.close(reader)
    run = how([app], cwd=folder, check=False, **streams, **settings)
    if "stderr" in streams:
        os.close(streams["stderr"])
    return run


@pytest.fixture
def check(case, build, cprof, tmp_path):
    def run_and_compare(expected, **settings):
        steps = {name: shlex.split(words) for name, words in case.ini["build"].items()}
        app = build.folder(case.folder, steps) / "app"
        native = launch(cprof.native, app, case, tmp_path / "native")
        assert native.status == 0 and native.stdout, native
        traced = launch(cprof.preload, app, case, tmp_path / "traced",
                        verbose=case.get("verbose"), **settings)
        assert (traced.status, traced.stdout) == (0, native.stdout), traced
        if EMULATOR and case.get("execs"):
            pytest.skip("qemu-user: behaves as alone, but its counts need exec")
        report = traced.report()
        assert {name: report.calls(name) for name in expected} == expected
    return run_and_compare


def test_default_set(case, check):
    check(case.catalog_calls())


def test_own_patterns(case, check):
    check(case.calls, trace=case.get("trace"))


def test_every_option(case, check):
    check(case.calls, trace="*,@stdio", stacks="0", timeline="64K", heap="exact")
