"""Profiles that were recorded once, for tests whose verdict depends on the times in a run.

tests/samples/timed/NAME.cprof.xz is a real run, in format 1, which every release opens. The tests
that use one say what ran. To add one, record it with the release's library and compress it.
"""
import lzma

from .compiler import ROOT


def recorded(folder, name):
    """Unpacks the profile into a folder, and returns its path."""
    path = folder / f"{name.replace(' ', '-')}.cprof"
    path.write_bytes(lzma.decompress((ROOT / f"tests/samples/timed/{path.name}.xz").read_bytes()))
    return path
