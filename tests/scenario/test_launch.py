"""Whatever a traced program starts runs as it does alone: traced if that is harmless, or a gap."""
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import ROOT
from harness.tools import program_of_32_bits

pytestmark = pytest.mark.not_emulated("it does not follow exec")

GREETER = "launch/greeter.c"
EXECS = ["execve", "execv", "execl", "execle", "execvp", "execlp", "execvpe", "fexecve",
         "fexecve-path", "execveat", "syscall", "handler", "vfork", "posix_spawn", "posix_spawnp"]
SHELLS = ["system", "popen"]


@pytest.fixture
def launcher(build):
    return build.program("launch/launcher.c", "-Wl,-z,now")


@pytest.fixture
def greeter(build):
    return build.program(GREETER)


@pytest.fixture
def musl(build):
    return build.program(GREETER, name="musl-greeter", compiler="musl-gcc")


def system_call(name):
    source = f"#include <sys/syscall.h>\nSYS_{name}"
    return int(subprocess.check_output(["cc", "-E", "-P", "-"], input=source, text=True))


def loader_of(program):
    return Path(re.search(rb"/lib[^\0]*/ld-linux[^\0]*", program.read_bytes())[0].decode())


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def searching(program):
    return {"PATH": f"/no/such/folder::{program.parent}:/bin"}


def assert_traced(run):
    assert (run.stdout, run.stderr) == ("hello\n", "")
    report = run.report(by="process")
    assert report.calls("access", program="greeter") == 3 and not report.gaps("untraced-process")


def assert_left_alone(run, reason):
    assert (run.stdout, run.stderr) == ("hello\n", "")
    report = run.report()
    gap, = [gap for gap in report["gaps"] if gap["kind"] == "untraced-process"]
    assert reason in gap["detail"] and not report.calls("access")


def quietly(cprof, command, **options):
    return cprof.preload(command, report="none", **options)


@pytest.mark.parametrize("way", EXECS + SHELLS)
def test_each_way_traces_glibc_and_spares_musl(cprof, launcher, greeter, musl, way):
    assert_traced(quietly(cprof, [launcher, way, greeter], env=searching(greeter)))
    assert_left_alone(quietly(cprof, [launcher, way, musl], env=searching(musl)), "musl")


def test_a_program_that_was_replaced_is_judged_anew(cprof, greeter, musl):
    steps = f"cp {greeter} greeter; ./greeter; ./greeter; cat {musl} >greeter; ./greeter; :"
    run = quietly(cprof, ["sh", "-c", steps])
    report = run.report(by="process")
    gap, = [gap for gap in report["gaps"] if gap["kind"] == "untraced-process"]
    assert (run.stdout, run.stderr) == ("hello\n" * 3, "")
    assert report.calls("access", program="greeter") == 2 * 3 and "musl" in gap["detail"]


def test_interpreter_lines_are_followed(cprof, launcher, greeter, musl):
    inner = script(cprof.folder / "inner", f"#! {musl} -x\n")
    outer = script(cprof.folder / "outer", f"#!{inner}")
    assert_left_alone(quietly(cprof, [launcher, "execv", outer]), "musl")
    run = cprof.run([outer], "--report", "none")
    assert run.stdout == "hello\n" and f"{musl} uses musl" in run.stderr


@pytest.mark.parametrize("first_line", ["#!/bin/sh", ""])
def test_a_script_goes_on_tracing_after_a_musl_child(cprof, launcher, greeter, musl, first_line):
    job = script(cprof.folder / "job", f"{first_line}\n{musl} >/dev/null\n{greeter}\n")
    report = quietly(cprof, [launcher, "execvp", job], env=searching(job)).report()
    assert report.calls("access") == 3 and report.gaps("untraced-process") == [str(musl)]


def test_the_child_of_a_static_program_is_traced(cprof, build, launcher, greeter):
    for flag in "-static", "-static-pie":
        static = build.program("launch/launcher.c", flag)
        run = quietly(cprof, ["env", static, "execv", greeter])
        assert run.report().calls("access") == 3


def test_a_spawn_is_judged_in_the_folder_that_it_moves_to(cprof, launcher, greeter, musl):
    (cprof.folder / "other").mkdir()
    shutil.copy(greeter, cprof.folder / "greeter")
    shutil.copy(musl, cprof.folder / "other/greeter")
    assert_left_alone(quietly(cprof, [launcher, "spawn-in=other", "posix_spawn", "./greeter"]),
                      "musl")
    assert_traced(quietly(cprof, [launcher, "chdir=other", "spawn-in=..", "posix_spawn",
                                  "./greeter"]))


def test_a_large_environment(cprof, launcher, musl):
    assert_left_alone(quietly(cprof, [launcher, "pad=3000", "vfork", musl]), "musl")


def test_other_preloads_stay(cprof, build):
    printenv = cprof.folder / "printenv.c"
    printenv.write_text('#include <stdio.h>\n#include <stdlib.h>\n'
                        'int main(void) { return puts(getenv("LD_PRELOAD")) < 0; }')
    program = build.program(printenv, compiler="musl-gcc")
    other = build.library(GREETER, "-nostdlib", name="libother.so")
    assert quietly(cprof, ["env", program], after=[other]).stdout == f"{other}\n"


def test_a_32_bit_child(cprof):
    program = program_of_32_bits()
    run = quietly(cprof, ["env", program])
    assert (run.stdout, run.stderr) == (cprof.native([program]).stdout, "")
    assert run.report().gaps("untraced-process") == [program]


def test_ldd_does_not_list_the_library(cprof, greeter):
    listing = quietly(cprof, ["ldd", greeter]).stdout
    assert "libc.so" in listing and "cprof" not in listing.replace(str(greeter), "")


@pytest.mark.parametrize("version, fits", [(b"34", False), (b"99", True)])
def test_another_glibc_is_judged_by_its_version(cprof, build, launcher, greeter, version, fits):
    image = bytearray(re.sub(rb"(?<= release version 2\.)\d\d", version,
                             loader_of(greeter).read_bytes()))
    image[image.index(b"GNU\0") + 4] ^= 1  # another build
    loader = cprof.folder / "ld.so"
    loader.write_bytes(image)
    loader.chmod(0o755)
    program = build.program(GREETER, f"-Wl,--dynamic-linker={loader}")
    run = quietly(cprof, [launcher, "execv", program])
    assert_traced(run) if fits else assert_left_alone(run, "older glibc")


@pytest.mark.parametrize("way", ["execve", "execv", "posix_spawn", "system"])
def test_a_filter_installed_after_the_environment_was_copied(cprof, launcher, greeter, way):
    run = quietly(cprof, [launcher, f"forbid={system_call('madvise')}", way, greeter])
    assert_left_alone(run, "seccomp")


@pytest.mark.parametrize("name", ["ptrace", "mkdirat"])
def test_a_filter_that_spares_the_calls_of_joining(cprof, launcher, greeter, name):
    assert_traced(quietly(cprof, [launcher, f"forbid={system_call(name)}", "execve", greeter]))


@pytest.mark.parametrize("name", ["uname", "fchmod", "fchmodat", "writev", "renameat2"])
def test_a_run_begins_under_an_earlier_filter(cprof, launcher, greeter, name):
    starter = script(cprof.folder / "starter", f"#!/bin/sh\nLD_PRELOAD={cprof.library} {greeter}")
    run = cprof.native([launcher, f"forbid={system_call(name)}", "execv", starter], report="none")
    assert (run.stdout, run.stderr) == ("hello\n", "")
    profile, = cprof.tmpdir.glob("*/*.cprof")
    assert cprof.report(profile).calls("access") == 3
    assert os.uname().nodename.encode() + b"\0" in profile.open("rb").read(4096)


def test_the_list_of_system_calls_is_true():
    listing = ROOT / "preload/sys/confine.c"
    made = {"rt_sigreturn"}  # in assembly
    for source in [*ROOT.glob("preload/**/*.[ch]"), *ROOT.glob("common/**/*.[ch]")]:
        # The first two name the program's calls, and kernel.h only explains the macro.
        if source != listing and source.name not in ("syscall.c", "signals.c", "kernel.h"):
            made.update(re.findall(r"\b(?:KERNEL\(\s*|SYS_)([a-z]\w*)", source.read_text()))
    # Three are made only without a filter, and glibc makes the fourth as any program starts.
    # The last is the program's own, which a sample has it repeat.
    exempt = {"uname", "renameat2", "statx", "arch_prctl", "io_uring_enter"}
    assert made - exempt == set(re.findall(r"SYS_(\w+)", listing.read_text()))


@pytest.mark.needs_root
@pytest.mark.parametrize("way", ["execv", "posix_spawn", "system"])
def test_a_root_folder_without_the_library(cprof, launcher, greeter, way):
    root = cprof.folder / "root"
    needed = re.findall(r"/\S+", cprof.native(["ldd", "/bin/sh"]).stdout)
    for path in ["/bin/sh", *needed, str(greeter)]:
        (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / path[1:])
    assert_left_alone(quietly(cprof, [launcher, f"chroot={root}", way, greeter]), "library")


@pytest.mark.needs_root
def test_a_user_who_cannot_read_the_library(cprof, launcher, greeter, public_path):
    library = shutil.copy(cprof.library, cprof.folder)
    os.chmod(library, 0o700)
    program = shutil.copy(greeter, public_path)
    run = quietly(cprof, [launcher, "user=65534", "execv", program], env={"LD_PRELOAD": library})
    assert_left_alone(run, "library")


@pytest.mark.parametrize("way", ["execv", "posix_spawn", "system"])
def test_a_preload_that_depends_on_the_folder_or_the_search_path(cprof, launcher, greeter, way):
    (cprof.folder / "lib").symlink_to(cprof.library.parent)
    command = [launcher, "chdir=/", "unset=LD_LIBRARY_PATH", way, greeter]
    for name in cprof.library.name, f"lib/{cprof.library.name}":
        assert_traced(quietly(cprof, command, env={"LD_PRELOAD": name, "LD_LIBRARY_PATH": "lib"}))


@pytest.mark.parametrize("way", ["execv", "posix_spawn", "system"])
def test_a_child_that_kept_only_the_preload_joins_with_the_settings(cprof, launcher, greeter, way):
    run = quietly(cprof, [launcher, "keep=LD_PRELOAD", way, greeter], skip="write")
    assert_traced(run)
    assert not run.report().calls("write")


def test_an_untraced_process_still_spares_its_children(cprof, launcher, musl):
    run = quietly(cprof, [launcher, "execv", musl], join="0000000000000000:/no/such/profile")
    assert (run.stdout, run.stderr) == ("hello\n", "")


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-fsanitize=address"), ("gcc", "-fsanitize=leak"), ("gcc", "-fsanitize=undefined"),
    ("clang", "-fsanitize=address -shared-libasan")])
def test_a_sanitizer_with_the_programs_own_defaults(cprof, build, launcher, compiler, flags):
    defaults = cprof.folder / "defaults.c"
    defaults.write_text('const char *__asan_default_options(void) { return "detect_leaks=0"; }')
    program = build.program(GREETER, *flags.split(), defaults, compiler=compiler)
    runtime = f"libclang_rt.asan-{os.uname().machine}.so"
    runtimes = os.path.dirname(cprof.native(["clang", f"-print-file-name={runtime}"]).stdout)
    for command in [program], [launcher, "execv", program]:
        assert_traced(quietly(cprof, command, env={"LD_LIBRARY_PATH": runtimes}))


def test_a_program_with_its_own_r_debug(cprof, build):
    own = cprof.folder / "own.c"
    own.write_text("#include <link.h>\nstruct r_debug _r_debug;")
    assert_traced(quietly(cprof, [build.program(GREETER, "-rdynamic", own)]))


def test_pidfd_spawn(cprof, build, greeter, musl):
    versions = cprof.folder / "versions"
    versions.write_text("GLIBC_2.39 { pidfd_spawn; };")
    mock = build.library("launch/libpidfd.c", f"-Wl,--version-script={versions}")
    app = build.program("launch/pidfd.c", "-Wl,--no-as-needed", libraries=[mock])
    static = build.program(GREETER, "-static")
    run = quietly(cprof, [app, static, musl, greeter])
    assert (run.stdout, run.stderr) == ("hello\n" * 3, "")
    report = run.report()
    assert report.calls("pidfd_spawn") == 3 and report.calls("access") == 3
    assert sorted(report.gaps("untraced-process")) == sorted([str(static), str(musl)])


def test_pidfd_spawn_is_found_only_where_glibc_has_it(cprof, build):
    app = build.program("launch/pidfd.c")
    assert quietly(cprof, [app]).stdout == cprof.native([app]).stdout


def test_a_script_that_locks_itself_keeps_the_lock_as_it_spawns_itself(cprof):
    job = script(cprof.folder / "job", f"""#!{sys.executable} -IS
import fcntl, os, sys
own = open(__file__)
if len(sys.argv) == 1:
    fcntl.lockf(own, fcntl.LOCK_SH)
    os.waitpid(os.posix_spawn(__file__, [__file__, "again"], os.environ), 0)
else:
    try:
        fcntl.lockf(open(__file__, "a"), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        print("still locked")
""")
    run = quietly(cprof, [job])
    assert run.stdout == "still locked\n" and not run.report().gaps("untraced-process")
