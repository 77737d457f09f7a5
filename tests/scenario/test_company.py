"""cprof beside other allocators, sanitizers, preloaded libraries and 32-bit programs."""
import ctypes.util
from pathlib import Path

import pytest

from harness.tools import program_of_32_bits

CALLS = {"posix_memalign": 300, "fdatasync": 3}
host_only = pytest.mark.not_emulated("it needs the host's libraries")
either_set = pytest.mark.parametrize("trace", [None, "*"], ids=["default", "everything"])


def counts(report):
    return {name: report.calls(name) for name in CALLS}


def cprof_lines(run):
    return [line for line in run.stderr.splitlines() if line.startswith("cprof")]


@host_only
@either_set
@pytest.mark.parametrize("place", ["linked", "after", "before"])
@pytest.mark.parametrize("name", ["jemalloc", "tcmalloc_minimal", "mimalloc"])
def test_replacement_allocator_serves_every_block(cprof, build, name, place, trace):
    library = ctypes.util.find_library(name)
    plain = build.program("allocate.cc")
    if place == "linked":
        app, preloads = build.program("allocate.cc", "-Wl,--no-as-needed", f"-l:{library}"), {}
    else:
        app, preloads = plain, {place: [library]}
    expected = cprof.native([plain], env={"LD_PRELOAD": library}).stdout
    assert expected != cprof.native([plain]).stdout

    run = cprof.preload([app], trace=trace, **preloads)
    assert run.stdout == expected
    report = run.report()
    assert counts(report) == CALLS or (place == "before" and report.gaps("untraced-calls"))


@either_set
@pytest.mark.parametrize("place", ["after", "before"])
def test_second_preloaded_library_still_sees_each_call(cprof, build, place, trace):
    shim, app = build.library("libshim.c"), build.program("allocate.cc")
    expected = cprof.native([app], env={"LD_PRELOAD": shim}).stdout
    assert expected.count("shim saw") == 3
    run = cprof.preload([app], trace=trace, **{place: [shim]})
    assert run.stdout == expected
    assert counts(run.report()) == CALLS


def sanitized(build, compiler, sanitizer):
    # Sanitizers older than the kernel cannot cope with its wider address randomisation.
    return ["setarch", "-R", build.program("allocate.cc", f"-fsanitize={sanitizer}",
                                           compiler=compiler)]


@host_only
@pytest.mark.parametrize("way", ["preload", "run"])
@pytest.mark.parametrize("sanitizer", ["address", "thread"])
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_sanitized_program_is_traced_or_told_so(cprof, build, compiler, sanitizer, way):
    command = sanitized(build, compiler, sanitizer)
    run = getattr(cprof, way)(command, report="none")
    assert run.stdout == cprof.native(command).stdout
    assert run.stderr.splitlines() == cprof_lines(run)
    assert run.report().calls("fdatasync") == 3 or len(cprof_lines(run)) == 1


@host_only
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_thread_sanitizer_starts_with_libraries_at_the_end_of_its_range(cprof, build, compiler):
    """A stack limit moves the libraries down by as much. Older runtimes allow them 1,536 GB."""
    command = ["prlimit", f"--stack={1500 << 30}:", *sanitized(build, compiler, "thread")]
    native, run = cprof.native(command, check=False), cprof.run(command, check=False)
    assert (run.status, run.stdout) == (native.status, native.stdout)


@host_only
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_address_sanitizer_still_finds_an_overflow(cprof, build, compiler):
    run = cprof.preload([*sanitized(build, compiler, "address"), "overflow"], check=False)
    assert run.status == 1 and "heap-buffer-overflow" in run.stderr


@host_only
@pytest.mark.parametrize("way", ["preload", "run"])
def test_32_bit_child_runs_untraced_and_is_a_gap(cprof, way):
    program = Path(program_of_32_bits())
    command = ["sh", "-c", f"{program} && echo done"]
    native = cprof.native(command)
    run = getattr(cprof, way)(command, report="none")
    assert run.stdout == native.stdout
    assert len(run.stderr.splitlines()) <= 1
    assert any(program.name in subject for subject in run.report().gaps("untraced-process"))
