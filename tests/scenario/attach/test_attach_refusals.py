"""When `cprof attach` cannot, it says why and what to do, and changes nothing."""
import os
import shutil
import signal
from pathlib import Path

import pytest
from harness import wait_until
from harness.attachment import Attachment, wait_until_blocked

pytestmark = pytest.mark.not_emulated("it has no ptrace")

NOBODY = 65534


@pytest.fixture
def program(build):
    return build.program("attach/service.c", "-O1", "-pthread", "-Wl,-z,now")


def start(launch, command, **options):
    service = launch(command, wait=False, **options)
    assert service.read_line() == "done"
    return service


def refusal(cprof, service, *words, launcher=(), command=None, **options):
    maps = Path(f"/proc/{service.pid}/maps")
    before = maps.read_text()
    profile = cprof.folder / "refused.cprof"
    refused = cprof.native([*launcher, command or cprof.path, "attach", service.pid, "--for=1ms",
                            "-o", profile], check=False, **options)
    assert refused.status == 1 and refused.stderr.count("\n") == 1, refused
    for word in f"cannot attach to pid {service.pid}", *words:
        assert word in refused.stderr
    assert maps.read_text() == before and not profile.exists()


def still_serves(service):
    assert (service.finish("work 2\n").stdout, service.status) == ("done\n", 0)


@pytest.mark.parametrize("arguments, status, said", [
    ([], 2, "takes one pid"), (["1", "2"], 2, "takes one pid"), (["nginx"], 2, "pidof"),
    (["0"], 2, "pidof"), (["2147483647", "--for", "soon"], 2, "such as 30s"),
    (["2147483647", "--timing", "x"], 2, "--timing"), (["2147483647"], 1, "no such process")])
def test_bad_arguments(cprof, arguments, status, said):
    refused = cprof.cli("attach", *arguments, check=False)
    assert refused.status == status and said in refused.stderr


def test_a_thread(cprof, program):
    service = start(cprof.native, [program, "data", "threads"])
    tid = max(set(os.listdir(f"/proc/{service.pid}/task")) - {str(service.pid)})
    assert f"its process, {service.pid}" in cprof.cli("attach", tid, check=False).stderr


@pytest.mark.parametrize("compiler, cause", [(["cc", "-static"], "statically linked"),
                                             (["musl-gcc"], "libc")])
def test_a_program_without_glibc(cprof, compiler, cause):
    source = cprof.folder / "echo.c"
    source.write_text("#include <sys/prctl.h>\n#include <unistd.h>\n"
                      "int main(void) { char line[9];\n"
                      "prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);\n"
                      'while (write(1, "done\\n", 5) > 0 && read(0, line, 9) > 0); }\n')
    cprof.native([*compiler, source, "-o", "echo"])
    service = start(cprof.native, ["./echo"])
    refusal(cprof, service, cause, "rebuild it")
    still_serves(service)


def test_another_tracer(cprof, program):
    service = start(cprof.native, [program, "data"])
    tracer = cprof.native(["strace", "-o", "/dev/null", "-p", service.pid], wait=False)
    assert b"attached" in tracer.popen.stderr.readline()
    refusal(cprof, service, f"strace (pid {tracer.pid})", "detach that")
    still_serves(service)


def test_another_attachment(cprof, program):
    service = start(cprof.native, [program, "data"])
    first = Attachment(cprof, service.pid)
    wait_until_blocked(service.pid)
    refusal(cprof, service, "another 'cprof attach'", "cprof top")
    service.write_line("work 5")
    service.read_line()
    assert first.leave().report().calls("pwrite") == 5


def test_a_program_that_was_started_traced(cprof, program):
    service = start(cprof.preload, [program, "data"])
    wait_until_blocked(service.pid)
    refusal(cprof, service, "started under cprof", "cprof top")
    still_serves(service)


def test_a_stopped_process(cprof, program):
    service = start(cprof.native, [program, "data"])
    service.popen.send_signal(signal.SIGSTOP)
    wait_until(lambda: ") T " in Path(f"/proc/{service.pid}/stat").read_text(), "the stop")
    refusal(cprof, service, f"kill -CONT {service.pid}")
    service.popen.send_signal(signal.SIGCONT)
    still_serves(service)


@pytest.mark.parametrize("confinement, cause", [("strict", "strict mode"),
                                                ("filter=mprotect", "seccomp filter")])
def test_seccomp(cprof, program, confinement, cause):
    service = start(cprof.native, [program, "data", confinement])
    refusal(cprof, service, cause, "cprof run")
    assert service.finish().status == 0


@pytest.fixture
def public_cprof(cprof, public_path):
    shutil.copy(cprof.library, public_path)
    return shutil.copy(cprof.path, public_path)


@pytest.mark.needs_root
def test_another_users_process_without_root(cprof, program, public_cprof):
    service = start(cprof.native, [program, "data"])
    refusal(cprof, service, "another user (uid 0)", "as root", command=public_cprof, user=NOBODY,
            cwd="/")
    still_serves(service)


@pytest.mark.needs_root
@pytest.mark.parametrize("scope, remedy", [(1, "sysctl kernel.yama.ptrace_scope=0"),
                                           (3, "cprof run")])
def test_yama(cprof, program, public_path, public_cprof, scope, remedy):
    """Not every kernel has Yama. So the command is shown its setting in a mount namespace of its
    own, and the kernel refuses because the process is of another group."""
    os.chown(public_path, NOBODY, NOBODY)
    service = start(cprof.native, [shutil.copy(program, public_path), "data"], user=NOBODY, group=1,
                    cwd=public_path)
    script = f"""mount -t tmpfs none /proc/sys/kernel && mkdir /proc/sys/kernel/yama &&
        echo {scope} > /proc/sys/kernel/yama/ptrace_scope &&
        exec setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups "$@" """
    refusal(cprof, service, "Yama", remedy, command=public_cprof, cwd="/",
            launcher=["unshare", "--mount", "sh", "-c", script, "sh"])
    still_serves(service)
