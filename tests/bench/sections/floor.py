"""A library that only reads the clock around each call: the least that timing them can cost."""
import ctypes
import functools
import platform
import re

from harness import ROOT

from .rig import WORKLOADS, Rig, Way

ARCH = ROOT / "preload/arch" / platform.machine()
OPERATORS = [
    *(name + alignment + nothrow for name in ("_Znwm", "_Znam", "_ZdlPv", "_ZdaPv")
      for alignment in ("", "St11align_val_t") for nothrow in ("", "RKSt9nothrow_t")),
    *(name + alignment for name in ("_ZdlPvm", "_ZdaPvm") for alignment in ("", "St11align_val_t"))]


def default_set() -> list[str]:
    """Its symbols that this libc has, but for those that need a wrapper of their own. An exec is
    left out too: after a vfork, it would stay open in the parent."""
    catalog = (ROOT / "common/format/catalog.def").read_text()
    names = [name for group, name, effect
             in re.findall(r"^CALL\((\w+), (\w+), \(.*\), \w+, (\w+),", catalog, re.MULTILINE)
             if group not in ("STDIO", "NONE") and not effect.startswith("EXEC")]
    names += [alias for alias, base in re.findall(r"^ +ALIAS\((\w+), (\w+),", catalog, re.MULTILINE)
              if base in names]
    if platform.libc_ver()[1] == "2.35":  # its RTLD_NEXT gives a function's oldest version
        old = re.findall(r"^OLD\((\w+)", (ARCH / "old_versions.def").read_text(), re.MULTILINE)
        names = [name for name in names if name not in old]
    libc = ctypes.CDLL("libc.so.6")
    return [name for name in names if hasattr(libc, name)] + OPERATORS


@functools.cache
def clock_reads_alone(rig: Rig) -> Way:
    functions = rig.folder / "floor_functions.h"
    functions.write_text("".join(f"WRAP({name})\n" for name in default_set()))
    library = rig.compiler.library(WORKLOADS / "floor.c", "-O2", f"-I{ARCH}",
                                   f'-DFUNCTIONS="{functions}"')
    return Way(variables={"LD_PRELOAD": library})


def show_floor(rig: Rig, floor_ns: float, native_ns: float) -> None:
    rig.table.times("  its floor: the clock reads alone", floor_ns, "native", native_ns)
