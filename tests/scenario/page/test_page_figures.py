"""The page's figures are those of cprof report."""
import json
import shlex
from collections import Counter
from urllib.parse import urlencode

import pytest

pytestmark = pytest.mark.not_emulated("the page does not depend on the architecture")

QUESTIONS = [
    {},
    {"by": ["parent"]},
    {"by": ["site", "thread"]},
    {"by": ["process", "file", "error"], "where": ["name=open*"]},
    {"by": ["thread"], "per": 1},
    {"by": ["program"], "per": 1, "where": ["name!=descend", "name!=save"]},
    {"by": ["file"], "per": 1},
    {"by": ["lock"]},
    {"by": ["folder"], "per": 1, "where": ["name!=write"]},
    {"where": ["calls>=20", "name=@(malloc|free|f[a-w]rite)"]},
    {"where": ["idle=true"]},
    {"rows": "cpu"},
    {"rows": "cpu", "by": ["site"]},
    {"rows": "cpu", "by": ["module"], "per": 1},
    {"rows": "cpu", "by": ["thread"], "per": 1, "where": ["name=descend"]},
    {"rows": "heap"},
    {"rows": "heap", "by": ["process"], "per": 1},
    {"by": ["time"]},
    {"span": "1000000000_9000000000", "by": ["file"]},
    {"span": "0_1000000000", "rows": "cpu"},
]


def table(browser):
    """Each row's keys as they are shown, and its figures in full."""
    names = browser.each("#rows th", "e.dataset.name")
    cells = browser.each("#rows td",
                         "e.title ? parseInt(e.title.replace(/,/g, '')) : e.textContent")
    return [dict(zip(names, cells[at:])) for at in range(0, len(cells), len(names))]


def as_shown(row, model):
    """A row of the JSON, with the columns of a row of the page."""
    row = row | {"errors": row.get("errors", 0) - row.get("retries", 0)}
    row |= {name: f"{row[name] // 10 ** 9}s" for name in ("time_ns", "span_ns") if name in row}
    return {name: row[name] or 0 if isinstance(shown, int) else
            "" if row[name] is None else str(row[name]) for name, shown in model.items()}


def go(browser, **selection):
    browser.value(f"""new Promise(done => {{
        addEventListener("hashchange", () => done(), {{once: true}});
        location.hash = {json.dumps(urlencode(selection, doseq=True))};
    }})""")


def test_each_table_has_the_rows_of_its_command(browser, shop):
    browser.open(shop.page)
    for question in QUESTIONS:
        go(browser, view="table", top=1000, **question)
        command = shlex.split(browser.texts("#command")[0])
        assert command[:2] == ["cprof", "report"]
        rows, shown = shop.tracer.report(*command[2:])["rows"], table(browser)
        subjects = {"file", "folder", "errno", "lock"} & rows[0].keys()
        expected = [as_shown(row, shown[0]) for row in rows
                    if not subjects or any(row[key] for key in subjects)]
        assert Counter(map(str, shown)) == Counter(map(str, expected)), question


def test_the_process_and_file_with_the_most_failed_opens(browser, shop):
    browser.open(shop.page, "view=table")
    browser.press("#rows a", "open")
    for dimension in "process", "file":
        browser.press(f"#by-{dimension}")
    browser.press("#sort-errors")
    first, second = table(browser)[:2]
    assert (first["file"], first["errors"]) == (f"{shop.tracer.folder}/absent", 40)
    assert (second["file"], second["errors"]) == (f"{shop.tracer.folder}/lost", 30)
    assert first["pid"] != second["pid"]


def test_it_opens_on_the_first_screens_accounts(browser, shop):
    browser.open(shop.page)
    screen = shop.tracer.cli("report", "--top", 100, shop.profile).stdout
    parts = browser.each(".breakdown summary", "[e.textContent.slice(0, e.textContent.length - "
                         "e.lastChild.textContent.length), "
                         "...[...e.lastChild.children].map(part => part.textContent)].join(', ')")
    assert len(parts) == 3
    assert all(heading.rsplit(", ", 1)[0] in screen for heading in parts[:2]), (parts, screen)
    assert browser.texts("#findings span") == [one["text"] for one in shop.report()["findings"]]


def test_the_flame_graph_holds_the_whole_run(browser, shop):
    report = shop.report()
    wholes = {"wall": sum(thread["life_ns"] for thread in report["threads"]),
              "cpu": shop.report("--cpu").total("self_ns"), "calls": report.calls(),
              "live": shop.report("--heap").total("live_bytes")}
    browser.open(shop.page, "view=flame")
    for width, whole in wholes.items():
        browser.enter("#width", width)
        assert browser.each("#flame", "Number(e.dataset.total)") == [pytest.approx(whole, rel=1e-3)]


def test_the_spread_is_the_reports(browser, shop):
    browser.open(shop.page, "view=latency&where=name%3Dmalloc")
    bars = browser.each("#histogram a", "parseInt(e.title.replace(/,/g, ''))")
    assert sum(bars) == shop.report().calls("malloc")


def test_a_finding_leads_to_its_evidence(browser, exported, build):
    storm = exported(lambda tracer: tracer.preload(
        [build.program("views/paced.c"), "fail", 30000, 0], only="access").profile)
    browser.open(storm.page)
    kinds = [finding["kind"] for finding in storm.report()["findings"]]
    browser.press(f"#findings li:nth-child({kinds.index('error-storm') + 1}) a")
    [row] = table(browser)
    assert (row["name"], row["errno"], row["errors"]) == ("access", "ENOENT", 30000)


def test_a_narrowed_export_says_so_in_its_command(browser, exported, shop):
    narrow = exported(lambda tracer: shop.profile, "--where", "file=*/lost")
    browser.open(narrow.page, "view=table")
    assert "--where 'file=*/lost'" in browser.texts("#command")[0]
    assert [(row["name"], row["calls"]) for row in table(browser)] == [("open", 37)]


def test_too_many_records_are_summed_and_named(browser, exported, build):
    program = build.program("../bench/many_records.c")
    many = exported(lambda tracer: tracer.preload([program, 14], only="access").profile)
    browser.open(many.page, "view=table&by=site&by=file")
    assert "not split by thread or process" in browser.texts("#selection .notice")[0]
    assert browser.texts("#row-count") == ["50 of 10,000 rows"]
    assert {row["calls"] for row in table(browser)} == {14}
