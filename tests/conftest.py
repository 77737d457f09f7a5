"""The fixtures and markers that all tests share. harness/__init__.py shows how to use them."""
import os
import signal
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import Compiler, Tracer  # noqa: E402
from harness.tracer import EMULATOR  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_configure():
    # A background job or nohup starts with these ignored, and the workloads would inherit that.
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


def pytest_runtest_setup(item):
    if EMULATOR and (marker := item.get_closest_marker("not_emulated")):
        pytest.skip(f"qemu-user: {marker.args[0]}")
    if item.get_closest_marker("needs_root") and os.geteuid() != 0:
        pytest.skip("needs root")


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Compiles workloads: build.program(...), build.library(...)."""
    base = tmp_path_factory.getbasetemp()
    cache = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "workloads"
    cache.mkdir(exist_ok=True)
    return Compiler(cache)


@pytest.fixture
def cprof(tmp_path):
    """Runs commands in tmp_path: cprof.native(...), .preload(...), .run(...), .cli(...)."""
    tracer = Tracer(tmp_path)
    yield tracer
    tracer.close()


@pytest.fixture
def public_path():
    """A temporary folder that other users can enter, which tmp_path is not."""
    with tempfile.TemporaryDirectory(prefix="cprof-test-") as name:
        os.chmod(name, 0o755)
        yield Path(name).resolve()
