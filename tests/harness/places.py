"""File systems and containers for one test, in namespaces of their own. They need root.

Where the machine refuses one, the test is skipped with the reason, which pytest prints.
"""
import contextlib
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
# No process, socket or queue of the machine can be reached from inside.
ISOLATED = ["unshare", "--mount", "--net", "--ipc", "--pid", "--fork", "--kill-child"]

# Each leaves its file system on ./mount.
MOUNTS = {
    "disk": "type=$(stat -f -c %T .); case $type in tmpfs|ramfs|overlayfs) "
            "truncate -s 256M image; mkfs.ext4 -q image; mount -o loop image mount;; esac",
    "tmpfs": "mount -t tmpfs tmpfs mount",
    "overlayfs": "mkdir lower layers; mount -t tmpfs tmpfs layers; mkdir layers/upper layers/work; "
                 "mount -t overlay overlay mount "
                 "-o lowerdir=$PWD/lower,upperdir=$PWD/layers/upper,workdir=$PWD/layers/work",
    "btrfs": "truncate -s 1G image; mkfs.btrfs -q -K image >/dev/null; mount -o loop image mount",
}
# A copy of the machine's root, as a container's image is.
ROOT_OVERLAY = """
    mkdir layers; mount -t tmpfs tmpfs layers; mkdir layers/upper layers/work
    mount -t overlay overlay mount -o lowerdir=/,upperdir=$PWD/layers/upper,workdir=$PWD/layers/work
    mount --rbind /dev mount/dev; mount -t tmpfs tmpfs mount/dev/shm; chmod 1777 mount/tmp
    mkdir -p mount{shared}; mount --bind {shared} mount{shared}"""


class Mount:
    """path is where it is for commands that start with `enter`; outside() is for all others."""

    def __init__(self, pid, path):
        self.path = path
        self.enter = ["nsenter", f"--mount=/proc/{pid}/ns/mnt"]
        self._root = Path(f"/proc/{pid}/root")

    def outside(self, path):
        return self._root / Path(path).relative_to("/")


@contextlib.contextmanager
def mounted(name, script, folder):
    (folder / "mount").mkdir(parents=True)
    command = ["unshare", "--mount", "sh", "-ec", f"PATH=$PATH:/usr/sbin; {script}; echo; exec cat"]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as holder:
        if not holder.stdout.readline():
            # The kernel may lack a file system, but 127 is the shell's word for a missing tool.
            give_up = pytest.fail if holder.wait() == 127 else pytest.skip
            give_up(f"could not try {name}: {holder.stderr.read().strip()}")
        yield Mount(holder.pid, folder / "mount")
    (folder / "image").unlink(missing_ok=True)


def root_overlay(folder, shared):
    """Its files are the machine's, but only changes under `shared` reach the machine."""
    return mounted("a container", ROOT_OVERLAY.format(shared=shlex.quote(str(shared))), folder)


def require_namespaces():
    attempt = subprocess.run([*ISOLATED, "--mount-proc", "true"], capture_output=True, text=True)
    if attempt.returncode:
        pytest.skip(f"could not try new namespaces: {attempt.stderr.strip()}")


def public_cprof(cprof, folder):
    """Copies the command and the library to where any user can run them. Returns the command."""
    for part, name in (cprof.path, "cli"), (cprof.library, "preload"):
        (folder / name).mkdir()
        shutil.copy(part, folder / name)
    return folder / "cli/cprof"
