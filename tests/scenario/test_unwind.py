"""The library's unwinder by itself: beside libgcc's in real code, and on stacks that are wrong."""
import re
import sys

import pytest

from harness.compiler import target_machine
from harness.tracer import EMULATOR, find_built

SIGNED = ["-mbranch-protection=standard"] if target_machine() == "aarch64" else []
# On aarch64, the unwind table of glibc 2.36's lazy resolver leaves out the 16 bytes that the PLT
# pushes. libgcc then follows a wrong return address, and crashes.
BINDING = {"LD_BIND_NOW": "1"} if target_machine() == "aarch64" else {}
HASHING = """
import hashlib, json, re, zlib
data = bytes(range(256)) * 2000
for _ in range(12):
    for name in "md5", "sha1", "sha256", "sha512", "sha3_256":
        hashlib.new(name, data).digest()
    zlib.decompress(zlib.compress(data))
    re.findall("[0-9]+", json.dumps(list(range(20000))))
"""


def checked(cprof, command, **variables):
    return cprof.native(command,
                        env={"LD_PRELOAD": str(find_built("libunwind-check.so")), **variables})


def assert_agreement(cprof, command):
    run = checked(cprof, command, CHECK_INTERVAL_US="3000" if EMULATOR else "400", **BINDING)
    walks, frames, differences = map(int, re.findall(r"\d+", run.stderr.splitlines()[-1]))
    assert differences == 0, run.stderr
    assert walks > 10 and frames > 3 * walks


@pytest.mark.parametrize("flags", [["-O2", "-fomit-frame-pointer", *SIGNED], ["-O0", "-no-pie"]])
def test_frames_of_every_shape(cprof, build, flags):
    program = build.program("unwind_shapes.c", *flags, "-Wl,-z,lazy,--no-as-needed", "-lm")
    assert_agreement(cprof, [program, "20" if EMULATOR else "200"])


@pytest.mark.not_emulated("runs the machine's own Python")
def test_an_interpreter_and_hand_written_assembly(cprof):
    assert_agreement(cprof, [sys.executable, "-c", HASHING])


@pytest.mark.parametrize("kind", ["garbage", "vanished", "damaged", "unloaded"])
def test_nothing_makes_it_fault(cprof, build, kind):
    library = build.library("libstack_depth.c", "-O2")
    assert int(checked(cprof, [build.program("unwind_wild.c"), kind, library]).stdout) > 0
