"""Each browser starts once, and each page is exported once for both."""
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness.browsers import Chromium, Firefox
from harness.tracer import Tracer


@dataclass
class Export:
    tracer: Tracer
    profile: Path
    page: Path

    def report(self, *options):
        return self.tracer.report(self.profile, *options)


@pytest.fixture(scope="session",
                params=[Chromium, pytest.param(Firefox, marks=pytest.mark.slow)])
def started_browser(request, tmp_path_factory):
    browser = request.param(tmp_path_factory.mktemp("browser"))
    yield browser
    browser.close()


@pytest.fixture
def browser(started_browser):
    """No test's page may throw, or ask for anything."""
    yield started_browser
    assert started_browser.value("window.faults") == []
    if isinstance(started_browser, Chromium):
        assert len(started_browser.seen("Network.requestWillBeSent")) == 1


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """exported(record) exports the profile that record(tracer) returns."""
    known = {}

    def export(record, *options):
        key = (record.__qualname__, *options)
        if key not in known:
            tracer = Tracer(tmp_path_factory.mktemp("page"))
            known[key] = Export(tracer, record(tracer), tracer.folder / "page.html")
            tracer.cli("export", "-o", known[key].page, *options, known[key].profile)
        return known[key]
    yield export
    for done in known.values():
        done.tracer.close()


@pytest.fixture(scope="session")
def shop(exported, build):
    """workloads/page/shop.c, which pauses for long enough to have a history."""
    program = build.program("page/shop.c", "-O0", "-g")
    return exported(lambda tracer: tracer.preload(
        [program, 25, 1_100_000], heap="exact", timeline="1M").profile)
