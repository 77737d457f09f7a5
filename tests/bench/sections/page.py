"""The HTML page of a profile with 100,000 records, in each browser."""
import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

from harness.browsers import Chromium, Firefox

from .commands import command_ns
from .rig import Rig
from .table import BYTES

# What a reader does, one step after another: an element to click, or a field and its new value.
STEPS = {
    "the flame graph": ("#view-flame", None),
    "another width": ("#width", "calls"),
    "inverting": ("#inverted", None),
    "zooming": ("#flame button:nth-child(2)", None),
    "searching": ("#search", "site1"),
    "the table": ("#view-table", None),
    "by site": ("#by-site", None),
    "by file too": ("#by-file", None),
    "by thread too: 100,000 rows": ("#by-thread", None),
    "sorting those by p99": ("#sort-p99_ns", None),
    "narrowing to a file": ("#rows td:not(.number) a[href*='file%3D']", None),
    "clearing that": ("#chips a", None),
    "the latency": ("#view-latency", None),
    "a bar, on the timeline": ("#histogram a", None),
    "the next slowest call": ("#quicker", None),
}

# Until the browser has laid out and painted the result.
STEP = """new Promise(done => {
    const [selector, value] = %s, element = document.querySelector(selector);
    const start = performance.now();
    if (value === null) {
        element.click();
    } else {
        element.value = value;
        for (const name of ["input", "change"]) element.dispatchEvent(new Event(name));
    }
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
})"""


def visit_ms(browser: Any, path: Path) -> dict[str, float]:
    browser.open(path)
    times = {"usable": browser.value("performance.now()")}
    return times | {name: browser.value(STEP % json.dumps(step)) for name, step in STEPS.items()}


def page(rig: Rig) -> None:
    """The HTML page, with 100,000 records and a timeline"""
    rig.tracer.native([rig.workload("many_records.c"), 10],
                      env=dict(rig.cprof(report="none", timeline="1M").variables))
    assert rig.tracer.report(rig.profile).calls("access") == 100_000
    path = rig.folder / "page.html"
    rig.table.figure("export", command_ns(rig, "export", "-o", path, rig.profile))
    rig.table.figure("its size", path.stat().st_size, 10_000_000, BYTES)
    for start in Chromium, Firefox:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            browser = start(Path(folder))
            try:
                visits = [visit_ms(browser, path) for _ in range(rig.rounds)]
            finally:
                browser.close()
        ns = {name: 1e6 * statistics.median(visit[name] for visit in visits) for name in visits[0]}
        rig.table.figure(f"{start.__name__}: usable after", ns.pop("usable"), at_most=2e9)
        rig.table.figure(f"the median of {len(ns)} steps", statistics.median(ns.values()))
        slowest = max(ns, key=ns.__getitem__)
        rig.table.figure(f"the slowest, {slowest}", ns[slowest], at_most=100e6)
