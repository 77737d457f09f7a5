"""stress-ng's stressors end the same way with cprof as without.

They run as nobody, in namespaces of their own. None of those chosen fills memory, a disk or the
process table, or touches devices, clocks or the kernel's settings.
"""
import os
import re
import subprocess

import pytest
from harness.places import AS_NOBODY, ISOLATED, NOBODY, public_cprof, require_namespaces

pytestmark = [pytest.mark.slow, pytest.mark.needs_root,
              pytest.mark.not_emulated("it is the host's program")]

STRESSORS = """
    access alarm atomic bsearch chmod chown context dup eventfd fault fcntl fifo
    flock fork fp-error fstat funccall funcret futex getrandom hsearch inotify io-uring itimer
    kcmp kill lease lockf lockofd longjmp lsearch madvise malloc membarrier memfd mincore mmap
    mprotect mq mremap msg msync mutex nanosleep null open personality pidfd pipe pkey poll
    prctl pthread ptrace qsort rename rlimit seal seccomp seek sem sem-sysv sendfile session
    shm sigabrt sigchld sigfd sigfpe sigio signal signest sigpending sigpipe sigq sigrt
    sigsegv sigsuspend sigtrap sleep sock sockpair splice stackmmap str switch tee timer timerfd
    tsearch epoll usersyscall utime vdso vfork vm-rw vm-segv vm-splice wait wcs xattr
    yield zero zombie clone daemon dynlib exec spawn
""".split()
OPTIONS = {
    "clone": "--clone-max 16", "epoll": "--epoll-domain unix", "fstat": "--fstat-dir /etc",
    "malloc": "--malloc-max 1024", "memfd": "--memfd-bytes 4M --memfd-fds 8",
    "mmap": "--mmap-bytes 4M", "mremap": "--mremap-bytes 4M", "msync": "--msync-bytes 4M",
    "open": "--open-max 256", "pthread": "--pthread-max 16", "qsort": "--qsort-size 1024",
    "seek": "--seek-size 1M", "shm": "--shm-bytes 1M --shm-objs 4", "sleep": "--sleep-max 8",
    "sock": "--sock-domain unix", "vm-rw": "--vm-rw-bytes 4M",
    "zombie": "--zombie-max 16", "exec": "--exec-max 4",
}


@pytest.fixture(scope="module")
def known():
    require_namespaces()
    return subprocess.run(["stress-ng", "--stressors"], capture_output=True, text=True,
                          check=True).stdout.split()


@pytest.mark.parametrize("name", sorted(STRESSORS))
def test_it_ends_as_it_does_alone(cprof, public_path, known, name):
    if name not in known:
        pytest.skip(f"could not try {name}: this stress-ng lacks it")
    os.chown(public_path, NOBODY, NOBODY)
    command = ["stress-ng", f"--{name}", "1", f"--{name}-ops", "20", "--timeout", "1",
               "--verbose", *OPTIONS.get(name, "").split()]
    # Its check that a child is a zombie does not wait for that, and fails now and then alone too.
    if name != "zombie":
        command.append("--verify")

    def ending(*first):
        run = cprof.native([*ISOLATED, "--mount-proc", *AS_NOBODY, *first, *command], check=False,
                           cwd=public_path, env={"TMPDIR": public_path}, timeout=60)
        output = run.stdout + run.stderr
        troubles = re.findall(r"stress-ng: (fail|error):|terminated on signal:? (\d+)", output)
        return (run.status, set(troubles)), output

    # Under a shell, stress-ng is not pid 1 in either run.
    alone, said = ending("sh", "-c", '"$@"; exit', "sh")
    assert "run completed" in said or "skipp" in said, said
    profile = public_path / "p.cprof"
    traced, said = ending(public_cprof(cprof, public_path), "run", "--report", "none", "-o",
                          profile, "--")
    assert traced == alone, said
    assert cprof.report(profile)["rows"]
