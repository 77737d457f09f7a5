"""CPython's own tests of the system interface end under the tracer as they do alone."""
from xml.etree import ElementTree

import pytest

pytestmark = [pytest.mark.needs_root, pytest.mark.not_emulated("python3 is the host's program")]

QUICK = ["os", "ctypes"]
SLOW = ["threading", "subprocess", "signal", "socket"]
# With only a loopback device of its own, the suite can reach no other machine. VSOCK ignores that.
ISOLATED = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec env "$@"', "sh"]
# Its UDP-Lite tests end the whole run on a kernel without that protocol.
REGRTEST = ["/usr/bin/python3", "-m", "test", "--ignore", "*VSOCK*", "--ignore", "*UDPLITE*",
            "--junit-xml"]


def outcomes(cprof, module, results, *variables):
    cprof.native([*ISOLATED, *variables, *REGRTEST, results, f"test_{module}"], check=False,
                 timeout=900)
    return {case.get("name"): sorted({child.tag for child in case} - {"system-out", "system-err"})
            for case in ElementTree.parse(results).iter("testcase")}


@pytest.mark.parametrize("module",
                         QUICK + [pytest.param(name, marks=pytest.mark.slow) for name in SLOW])
def test_same_outcomes(cprof, tmp_path, public_path, module):
    # In a longer folder, the digits of a pid decide whether a socket's path fits.
    short = f"TMPDIR={public_path}"
    native = outcomes(cprof, module, tmp_path / "native.xml", short)
    assert list(native.values()).count([]) > 30
    for number, trace in enumerate(["", "*"]):
        profile = tmp_path / f"{number}.cprof"
        traced = outcomes(cprof, module, tmp_path / f"{number}.xml", f"LD_PRELOAD={cprof.library}",
                          f"CPROF_OUTPUT={profile}", f"CPROF_TRACE={trace}", short)
        assert traced == native, f"CPROF_TRACE={trace}"
        assert cprof.report(profile).calls("read") > 0
