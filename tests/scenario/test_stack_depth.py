"""How much of the program's stack a traced call takes, measured on a painted stack."""
import socket

import pytest

MOST_BYTES = 1536
KINDS = ["first", "module", "path", "files", "descriptors", "locks", "symbol", "annotation",
         "process", "sites"]


@pytest.mark.parametrize("settings", [
    {}, {"trace": "getppid"}, {"verbose": "3", "log": "/dev/null"}, {"stacks": "0"},
], ids=["default", "symbol", "log", "stacks"])
def test_no_call_takes_much_stack(cprof, build, settings):
    program = build.program("stack_depth.c", "-O2", "-Wl,-z,now")
    library = build.library("libstack_depth.c", "-O2", "-Wl,-z,now")
    with open(library, "rb") as file, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as peer:
        passed = {"FILE_DESCRIPTOR": file.fileno(), "SOCKET_DESCRIPTOR": peer.fileno()}
        options = {"env": {name: str(number) for name, number in passed.items()},
                   "pass_fds": list(passed.values())}
        extra = {kind: int(cprof.preload([program, kind, library], **options, **settings).stdout)
                 - int(cprof.native([program, kind, library], **options).stdout) for kind in KINDS}
    assert min(extra.values()) >= 0
    assert max(extra.values()) <= MOST_BYTES, str(extra)
