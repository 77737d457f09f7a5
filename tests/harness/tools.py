"""What scripts/packages.txt installs. Its absence is a failure: a skip would hide every fault."""
import platform
import shutil

import pytest


def tool(name):
    """The path of a program."""
    return shutil.which(name) or pytest.fail(f"no {name}: run scripts/install-packages")


def browser(name):
    """Ubuntu has browsers only as snaps, so only there may one be absent."""
    if not shutil.which(name) and platform.freedesktop_os_release()["ID"] == "ubuntu":
        pytest.skip(f"could not try {name}: Ubuntu has no package of it")
    return tool(name)


def chromium():
    return browser("chromium")


def firefox():
    return browser("firefox-esr")


def program_of_32_bits():
    """The C library is also a dynamically linked program, which prints its version."""
    if platform.machine() != "x86_64":
        pytest.skip("only x86-64 has a package of the 32-bit libc")
    return tool("/lib32/libc.so.6")
