"""asker.py ask|spoil|imitate|flood [TICKET]: speaks to a run's keeper as the library does."""
import errno
import mmap
import os
import re
import select
import socket
import struct
import sys

ticket = sys.argv[2] if len(sys.argv) > 2 else os.environ["CPROF_JOIN"]
run, key = (int(digits, 16) for digits in re.findall(r"([0-9a-f]{16})\+([0-9a-f]{16}):", ticket)[0])
keeper = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
keeper.bind("")
keeper.connect(f"\0cprof-{run:x}-{key % 256:x}")


def ask():
    keeper.send(struct.pack("Q", key))
    return socket.recv_fds(keeper, 1, 1)[1]


def outcome(function, *arguments):
    try:
        function(*arguments)
        return "done"
    except OSError as error:
        return errno.errorcode[error.errno]


if sys.argv[1] == "flood":
    # Without the key, and far more than a queue holds: a message that was kept would block this.
    for _ in range(2000):
        keeper.send(struct.pack("Q", key ^ 256))
    print("flooding", flush=True)
    while not select.select([sys.stdin], [], [], 0.001)[0]:
        outcome(keeper.send, b"12345678")
elif not (handed := ask()):
    print("refused")
elif sys.argv[1] == "imitate":
    # The profile on its input, at each alignment, after a header that claims all of the annex.
    profile = sys.stdin.buffer.read()
    os.pwrite(handed[0], b"\xff" * 4096 + (profile + bytes(8)) * 8, 0)
elif sys.argv[1] == "spoil":
    os.pwrite(handed[0], b"\xff" * 4096, 0)
else:
    fd, size = handed[0], os.fstat(handed[0]).st_size
    print(outcome(os.ftruncate, fd, 0), outcome(os.ftruncate, fd, size + 1),
          outcome(os.pwrite, fd, b"x", size), outcome(os.posix_fallocate, fd, size, 1),
          outcome(os.fchmod, fd, 0o666))
    print(*sorted({name.decode() for name in re.findall(rb"/seen-by-(\w+)", mmap.mmap(fd, size))}))
