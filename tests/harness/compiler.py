"""Builds workloads, once for all the workers of a test session."""
import fcntl
import functools
import hashlib
import os
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORKLOADS = ROOT / "tests/workloads"
FLAGS = ["-O1", "-g", "-Wall", "-Wextra", "-fno-builtin", "-D_GNU_SOURCE", "-pthread",
         f"-I{ROOT}", f"-I{ROOT}/include"]


def driver(source):
    """The compiler command for a source file."""
    if Path(source).suffix in (".cc", ".cpp"):
        return shlex.split(os.environ.get("CXX", "g++"))
    return shlex.split(os.environ.get("CC", "gcc"))


@functools.cache
def target_machine():
    """The architecture that workloads are built for, such as "x86_64"."""
    return subprocess.check_output([*driver("any.c"), "-dumpmachine"], text=True).split("-")[0]


def compile_file(source, output, flags, compiler=None):
    """Compiles and links one source file. Later flags win, so callers may override FLAGS."""
    command = [*(shlex.split(compiler) if compiler else driver(source)), *FLAGS,
               "-o", output, source, *flags]
    result = subprocess.run(command, cwd=Path(source).parent, capture_output=True, text=True)
    assert result.returncode == 0, f"{shlex.join(map(str, command))}\n{result.stderr}"


class Compiler:
    """Sources are relative to tests/workloads, or absolute. Never change a returned file:
    other tests share it."""

    def __init__(self, cache):
        self.cache = cache

    def program(self, source, *flags, libraries=(), name=None, compiler=None):
        """An executable, named after its source, linked to results of library()."""
        return self._cached(source, name or Path(source).stem, flags, libraries, compiler)

    def library(self, source, *flags, libraries=(), name=None, compiler=None):
        """A shared library: libstep.c gives libstep.so."""
        name = name or f"{Path(source).stem}.so"
        flags = ("-fPIC", "-shared", f"-Wl,-soname,{name}", *flags)
        return self._cached(source, name, flags, libraries, compiler)

    def _cached(self, source, name, flags, libraries, compiler):
        flags = [str(flag) for flag in flags]
        for library in libraries:
            flags += [str(library), f"-Wl,-rpath,{Path(library).parent}"]
        return self._once((str(source), name, flags, compiler), lambda folder: compile_file(
            WORKLOADS / source, folder / name, flags, compiler)) / name

    def folder(self, sources, steps, compiler=None):
        """A folder of files that find each other: steps maps each name to [SOURCE, FLAG...]."""
        def make(folder):
            for name, (source, *flags) in steps.items():
                kind = ["-fPIC", "-shared"] if name.endswith(".so") else []
                (folder / name).parent.mkdir(exist_ok=True)
                compile_file(sources / source, folder / name,
                             [*kind, *flags, f"-L{folder}", "-Wl,-rpath,$ORIGIN"], compiler)
        return self._once((str(sources), steps, compiler), make)

    def _once(self, key, make):
        folder = self.cache / hashlib.sha256(repr(key).encode()).hexdigest()[:12]
        folder.mkdir(exist_ok=True)
        with open(folder / ".lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / ".done").exists():
                make(folder)
                (folder / ".done").touch()
        return folder
