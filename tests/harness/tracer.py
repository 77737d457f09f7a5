"""Runs commands alone, under LD_PRELOAD and under `cprof run`, in a private folder."""
import itertools
import json
import os
import shlex
from pathlib import Path

import pytest

from .compiler import ROOT
from .process import TIMEOUT_S, Process
from .report import Report

BUILD = ROOT / os.environ.get("CPROF_TEST_BUILD", "build")
EMULATOR = shlex.split(os.environ.get("CPROF_TEST_EMULATOR", ""))
# Importing readline exports a screen size, which would override that of a test's terminal.
UNWANTED = ("LD_PRELOAD", "COLUMNS", "LINES")
POPEN_KEYS = ("cwd", "stdin", "stdout", "stderr", "preexec_fn", "pass_fds", "user", "group",
              "extra_groups")


def find_built(name):
    for path in sorted(BUILD.rglob(name), key=lambda path: len(path.parts)):
        if path.is_file() and os.access(path, os.X_OK):
            return path.resolve()
    pytest.fail(f"no {name} under {BUILD}: build first, or set CPROF_TEST_BUILD")


def is_foreign(program):
    """Whether this is an ELF file for another machine than the one that runs the tests."""
    def machine(path):
        with open(path, "rb") as file:
            header = file.read(20)
        return header[18:] if header.startswith(b"\x7fELF") else None
    return Path(program).is_file() and machine(program) not in (None, machine("/bin/sh"))


class Tracer:
    """native(), preload(), run() and cli() wait for the end and return a Process. All take:

    input=, timeout=   as subprocess.run does
    check=False        accept any exit status; otherwise it must be 0
    wait=False         return at once; the process is killed when the test ends
    env={...}          further variables; None removes one
    cwd=, stdout=, ... as Popen does; cwd is the test's folder unless given
    trace="x*", ...    any other keyword is a setting, here CPROF_TRACE

    Each traced command gets a profile path of its own, Process.profile. output=PATH chooses
    another, and output=None leaves it to cprof, under the private TMPDIR (self.tmpdir).
    """

    def __init__(self, folder):
        self.folder = folder
        self.tmpdir = folder / "tmp"
        self.tmpdir.mkdir()
        self._processes = []
        self._numbers = itertools.count()

    @property
    def path(self):
        return Path(os.environ.get("CPROF_TEST_CLI") or find_built("cprof")).resolve()

    @property
    def library(self):
        return find_built("libcprof-preload.so")

    def environment(self):
        """The caller's environment without cprof's settings, with the private TMPDIR."""
        kept = {name: value for name, value in os.environ.items()
                if not name.startswith("CPROF_") and name not in UNWANTED}
        return kept | {"TMPDIR": str(self.tmpdir), "LC_ALL": "C.UTF-8"}

    def native(self, command, **options):
        return self._start(command, **options)

    def preload(self, command, before=(), after=(), env=None, **options):
        """before and after are other libraries to preload around ours."""
        if EMULATOR and not is_foreign(command[0]):
            pytest.skip("this machine's own programs cannot load a cross-built library")
        libraries = ":".join(map(str, [*before, self.library, *after]))
        options.setdefault("output", self._new_profile())
        return self._start(command, env={"LD_PRELOAD": libraries} | (env or {}), **options)

    def sampled(self, command, name="malloc", **options):
        """A run under sampled timing in which a function's time is an estimate. The workload must
        call it through FROM_MANY_SITES (workloads/sites.h)."""
        if EMULATOR:
            pytest.skip("qemu-user: no call is short enough to be sampled")
        run = self.preload(command, timing="sampled", **options)
        assert run.report().row(name)["estimated"], f"{name} was not sampled"
        return run

    def run(self, command, *flags, **options):
        """cprof run FLAGS -- COMMAND"""
        if EMULATOR:
            pytest.skip("qemu-user does not follow the exec that cprof run makes")
        options.setdefault("output", self._new_profile())
        return self._start([self.path, "run", *flags, "--", *command], **options)

    def cli(self, *arguments, **options):
        """cprof ARGUMENTS"""
        return self._start([self.path, *arguments], **options)

    def report(self, *arguments, by=None):
        """cprof report --format json [--by BY] ARGUMENTS, parsed."""
        grouping = ["--by", by] if by else []
        arguments = [argument for argument in arguments if argument is not None]
        output = self.cli("report", "--format", "json", *grouping, *arguments).stdout
        report = Report(json.loads(output))
        if EMULATOR:
            # The guest's /lib is the emulator's, where the native reader finds nothing.
            report["gaps"] = [gap for gap in report["gaps"] if gap["kind"] != "changed-binary"
                              or not gap["subject"].startswith("/lib/")]
            # Nor is anything sampled there.
            report["gaps"] = [gap for gap in report["gaps"] if gap["kind"] != "unsampled-cpu"]
        return report

    def close(self):
        for process in self._processes:
            process.kill()

    def _new_profile(self):
        return self.tmpdir / f"run{next(self._numbers)}.cprof"

    def _start(self, command, input=None, timeout=TIMEOUT_S, check=True, wait=True, env=None,
               **settings):
        popen = {"cwd": self.folder} | {k: settings.pop(k) for k in POPEN_KEYS if k in settings}
        variables = self.environment()
        variables |= {f"CPROF_{name.upper()}": value for name, value in settings.items()}
        variables |= env or {}
        variables = {name: str(value) for name, value in variables.items() if value is not None}
        if EMULATOR and is_foreign(command[0]):
            # The emulator's own loader must not see a library that is meant for its guest.
            preload = variables.pop("LD_PRELOAD", None)
            command = [*EMULATOR, *(["-E", f"LD_PRELOAD={preload}"] if preload else []), *command]
        process = Process(command, self, settings.get("output"), env=variables, **popen)
        self._processes.append(process)
        if wait:
            process.finish(input, timeout)
            assert not check or process.status == 0, process
        return process
