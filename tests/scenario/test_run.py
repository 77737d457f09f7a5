"""cprof run: options, finding things, and where the profile and the table go."""
import os
import resource
import shutil
import stat

import pytest

from harness.tools import program_of_32_bits

ACCESS = "access_on_demand.c"


def test_streams_status_and_counts(cprof, build):
    run = cprof.run(["sh", "-c", f"{build.program(ACCESS)} >/dev/null; echo $0; exit 3", "a b"],
                    input="12\n", check=False)
    assert (run.status, run.stdout) == (3, "a b\n")
    assert run.stderr.count(str(run.profile)) == 1
    report = run.report(by="process")
    assert report.calls("access", program="access_on_demand") == 12
    assert not report.gaps("untraced-process")
    assert run.profile.stat().st_size < 256 << 10


@pytest.mark.parametrize("flags, variables, words", [
    (["--timing", "fast"], {}, ["'fast'", "--timing", "sampled"]),
    (["-t", "read,@nett"], {}, ["'@nett'", "@net,"]),
    (["--stacks", "5"], {}, ["'5'", "1ms"]),
    (["-o", "%z"], {}, ["'%z'"]),
    (["--depth=\033[2J"], {}, ["\\x1b"]),
    (["--bogus"], {}, ["--bogus", "--help"]),
    ([], {"CPROF_TIMELINE": "lots"}, ["'lots'", "CPROF_TIMELINE", "16M"]),
])
def test_a_bad_value_starts_nothing(cprof, flags, variables, words):
    run = cprof.run(["touch", "ran"], *flags, env=variables, check=False)
    assert run.status == 2
    assert all(word in run.stderr for word in words), run.stderr
    assert not (cprof.folder / "ran").exists() and not run.profile.exists()


def test_flags_become_variables(cprof, build):
    shim = build.library("libstack_relay.c")
    run = cprof.run(["env", "-0"], "-t", "a*", "--trace=b", "-vv", "--log", "log", "--depth", "4",
                    "--paused", depth="bad", env={"LD_PRELOAD": shim})
    seen = dict(entry.split("=", 1) for entry in run.stdout.split("\0") if entry)
    assert seen.items() >= {
        "CPROF_TRACE": "a*,b", "CPROF_VERBOSE": "2", "CPROF_DEPTH": "4", "CPROF_PAUSED": "1",
        "CPROF_LOG": "log", "LD_PRELOAD": f"{cprof.library}:{shim}",
        "NVTX_INJECTION64_PATH": str(cprof.library)}.items()
    own = cprof.run(["printenv", "NVTX_INJECTION64_PATH"], env={"NVTX_INJECTION64_PATH": "mine"})
    assert own.stdout == "mine\n"


def test_options_end_at_the_command(cprof):
    assert cprof.cli("run", "echo", "-v", "--help").stdout == "-v --help\n"
    assert cprof.cli("run", check=False).status == 2


@pytest.mark.parametrize("command, status, words", [
    ("no-such-command", 127, "command not found"), ("./missing", 127, "No such file"),
    ("./plain", 126, "Permission denied"), ("./tmp", 126, "Permission denied"),
    ("./orphan", 127, "interpreter")])
def test_a_command_that_cannot_start(cprof, command, status, words):
    (cprof.folder / "plain").touch()
    (cprof.folder / "orphan").write_text("#!/no/such/shell\n")
    (cprof.folder / "orphan").chmod(0o755)
    run = cprof.run([command], check=False)
    assert run.status == status
    assert words in run.stderr and len(run.stderr.splitlines()) == 1


def test_a_script_without_an_interpreter_line(cprof):
    (cprof.folder / "script").write_text('echo "$1"\n')
    (cprof.folder / "script").chmod(0o755)
    assert cprof.run(["script", "hello"], env={"PATH": ":/bin"}).stdout == "hello\n"


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_a_static_command_is_named(cprof, build, flag):
    program = build.program(ACCESS, flag)
    run = cprof.run([program], input="1\n")
    assert f"{program} is statically linked" in run.stderr and run.stdout
    assert run.report().gaps("untraced-process") == [str(program)]


def test_a_32_bit_command_is_named(cprof):
    program = program_of_32_bits()
    run = cprof.run([program])
    assert "32-bit program" in run.stderr and "ld.so" not in run.stderr
    assert run.stdout == cprof.native([program]).stdout
    assert run.report().gaps("untraced-process") == [program]


@pytest.mark.needs_root
def test_a_setuid_command_is_named(cprof, public_path):
    if os.statvfs(public_path).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary folder is mounted nosuid")
    program = shutil.copy("/usr/bin/id", public_path)
    os.chown(program, 65534, -1)
    os.chmod(program, 0o4755)
    run = cprof.run([program, "-u"])
    assert run.stdout == "65534\n" and "is setuid" in run.stderr
    assert run.report().gaps("untraced-process") == [program]


def test_an_asan_program_with_its_own_defaults_is_traced(cprof, build):
    defaults = cprof.folder / "defaults.c"
    defaults.write_text('const char *__asan_default_options(void) { return "detect_leaks=0"; }')
    run = cprof.run([build.program(ACCESS, "-fsanitize=address", defaults)], input="4\n")
    assert run.report().calls("access") == 4


@pytest.mark.parametrize("name", ["plain", "with space", "with:colon", "$LIB"])
@pytest.mark.not_emulated("it does not follow exec")
def test_the_library_is_found_in_a_moved_tree(cprof, build, name):
    for part, folder in ((cprof.path, "cli"), (cprof.library, "preload")):
        (cprof.folder / name / folder).mkdir(parents=True)
        shutil.copy(part, cprof.folder / name / folder)
    (cprof.folder / "link").symlink_to(cprof.folder / name / "cli/cprof")
    for _ in range(2):
        run = cprof.native(["./link", "run", "-o", "p", "env", build.program(ACCESS)], input="3\n")
        assert "ld.so" not in run.stderr and cprof.report("p").calls("access") == 3


def test_the_default_path_names_the_command(cprof, build):
    run = cprof.run([build.program(ACCESS)], input="1\n", output=None,
                    preexec_fn=lambda: os.umask(0))
    folder = cprof.tmpdir / f"cprof-{os.geteuid()}"
    profile = folder / f"access_on_demand-{int(run.stdout)}.cprof"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, profile)] == [0o700, 0o600]
    assert cprof.report().calls("access") == 1


@pytest.mark.parametrize("start", ["run", "preload"])
def test_nothing_at_the_output_path_is_lost(cprof, build, start):
    def trace(count, output):
        return getattr(cprof, start)([build.program(ACCESS)], input=f"{count}\n", output=output)
    trace(1, "new/folder/p")
    trace(2, "new/folder/p")
    assert [cprof.report(f"new/folder/{name}").calls("access") for name in ("p.old", "p")] == [1, 2]
    (cprof.folder / "notes").write_text("mine")
    run = trace(3, "notes")
    assert (cprof.folder / "notes").read_text() == "mine" and "notes exists" in run.stderr
    assert cprof.report(f"notes.{int(run.stdout)}").calls("access") == 3


@pytest.mark.parametrize("start", ["run", "preload"])
@pytest.mark.parametrize("tmpdir", ["tmp", "/dev/null"])
def test_an_unwritable_path_costs_one_line(cprof, build, start, tmpdir):
    run = getattr(cprof, start)([build.program(ACCESS)], input="4321\n", output="/dev/null/p",
                                env={"TMPDIR": tmpdir})
    assert run.stderr.count("/dev/null/p") == 1 and "Not a directory" in run.stderr
    assert "4,321" in run.stderr


@pytest.mark.parametrize("limit, size", [
    (resource.RLIMIT_FSIZE, 0), (resource.RLIMIT_FSIZE, 1 << 17), (resource.RLIMIT_AS, 64 << 20)])
def test_the_command_runs_under_a_limit(cprof, build, limit, size):
    run = cprof.run([build.program(ACCESS)], input="4321\n",
                    preexec_fn=lambda: resource.setrlimit(limit, (size, size)))
    assert run.stdout
    assert ("4,321" if size else "file size limit") in run.stderr


def test_where_the_table_goes(cprof, build):
    def trace(report):
        return cprof.run([build.program(ACCESS)], "--report", report, input="4321\n")
    assert trace("none").stderr == ""
    assert trace("table").stderr == "" and "4,321" in (cprof.folder / "table").read_text()
    assert "4,321" in trace("/dev/stdout").stdout
    assert all(words in trace("/dev/null/t").stderr for words in ("Not a directory", "4,321"))


def test_list(cprof):
    def names(*patterns):
        return [line.split()[1] for line in cprof.cli("list", *patterns).stdout.splitlines()]
    assert {"malloc", "fwrite", "pread", "connect"} < set(names())
    assert {"malloc", "free", "pread"} < set(names("@Memory,", "pread64")) < set(names())
    assert "operator new\n" in cprof.cli("list", "@memory").stdout
    assert names("fdatas*", "fdatasync") == ["fdatasync"]
    assert cprof.cli("list", "@flie", check=False).status == 2
    unmatched = cprof.cli("list", "sqlite3_*", check=False)
    assert unmatched.status == 1 and "--program" in unmatched.stderr
