"""cprof export --format html, in Chromium."""
import pytest

from viewers.browser import Browser

pytestmark = pytest.mark.not_emulated("the page does not depend on the architecture")

HOSTILE = "<!--<script>\"'&amp;<img src=x onerror=alert(1)>é${alert(2)}"
FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture
def show(cprof, browser, tmp_path):
    page = tmp_path / "page.html"

    def export(*profiles, **options):
        cprof.cli("export", "-o", page, *profiles)
        browser.open(page, **options)
    yield export
    assert not browser.seen("Runtime.exceptionThrown", "Log.entryAdded")
    assert [sent["request"]["url"] for sent in browser.seen("Network.requestWillBeSent")] == [
        page.as_uri()]


def rows(browser):
    titles, cells = browser.texts("#grid-head > *"), browser.texts("#grid-body .row > *")
    return [dict(zip(titles, cells[at:])) for at in range(0, len(cells), len(titles))]


def search(browser, tab, text):
    browser.press("#tabs button", tab)
    browser.type("#search", text)
    return rows(browser)


def tip(browser, *where, **how):
    browser.point(*where, **how)
    return browser.texts("#tip:not([hidden])")


def test_hostile_names_stay_text(cprof, build, browser, show, tmp_path):
    name = f"x</script><h1>{HOSTILE}"
    (tmp_path / "x<").mkdir()
    show(cprof.preload([build.program("views/scene.c"), name], timeline="1M",
                       trace="</li><b>").profile)
    assert browser.value("document.querySelectorAll('img, b, h1, script').length") == 3
    [row] = search(browser, "Files", "WRITE onerror")
    assert (row["file"], row["calls"], row["bytes"]) == (str(tmp_path / name), "12", "120 B")
    assert {row["function"] for row in search(browser, "Functions", "img")} == {
        name, f"{name}/{name}"}
    assert [row["thread"] for row in search(browser, "Threads", "helper")] == ['<b>"helper"']
    assert [row["errno"] for row in search(browser, "Errors", "access")] == ["ENOENT"]
    assert "</li><b>" in browser.texts("#gaps li")[0]


def test_findings_and_locks(cprof, browser, show):
    run = cprof.preload(["sqlite3", "db", "create table t(a);" + "insert into t values(1);" * 50])
    show(run.profile)
    report = run.report(by="lock")
    assert browser.texts("#findings li") == [finding["text"] for finding in report["findings"]]
    shown = search(browser, "Locks", "pthread_mutex_lock")
    assert {row["lock"]: int(row["calls"].replace(",", "")) for row in shown} == {
        row["lock"]: row["calls"] for row in report.rows("pthread_mutex_lock")}
    assert browser.value("document.querySelector('#timeline').hidden")


def test_the_flame_graph_zooms(cprof, build, browser, show):
    show(cprof.preload([build.program("views/paced.c", "-O0"), "fail", 300, 0, "write", 100, 1],
                       only="access,write").profile)
    browser.value("const m = $('#flame-metric'); m.value = 'calls'; m.onchange()")
    assert tip(browser, "#flame canvas", 0.1, 50)[0].startswith("access\n300, 75.0% of all")
    assert tip(browser, "#flame canvas", 0.9, 50, click=True)[0].startswith("write\n100, 25.0%")
    assert tip(browser, "#flame canvas", 0.1, 50)[0].startswith("write\n")
    browser.point("#flame canvas", 0.5, 10, click=True)
    assert tip(browser, "#flame canvas", 0.1, 50)[0].startswith("access\n")


def test_the_timeline_keeps_the_latest_events(cprof, build, browser, show):
    show(cprof.preload([build.program("views/paced.c"), "malloc", 150000, 8, "sleep", 1, 200000],
                       timeline="16M", only="malloc,free,usleep").profile)
    omitted = int(browser.texts("#timeline-note")[0].split()[0].replace(",", ""))
    assert omitted + browser.value("timeline.tracks[0].events.length / 4") == 300001
    assert tip(browser, "#timeline canvas", 0.99, 30)[0].startswith("usleep\n")
    browser.press("#timeline button", "+")
    assert tip(browser, "#timeline canvas", 0.99, 30)[0].startswith("usleep\n")


def test_estimates_are_marked_in_either_theme(cprof, build, browser, show):
    run = cprof.sampled([build.program("views/paced.c"), "malloc", 200000, 8, "fail", 1, 0])
    show(run.profile, scheme="dark")
    marked = {row["function"]: row["total"].startswith("~") for row in rows(browser)}
    assert marked["malloc"] and not marked["access"]
    assert browser.texts("#estimates:not([hidden])")
    scheme = "getComputedStyle(document.body).colorScheme"
    assert browser.value(scheme) == "dark"
    browser.press("#theme", "Light / dark")
    assert browser.value(scheme) == "light"


def test_a_hundred_thousand_rows(cprof, build, browser, show):
    paced = build.program("views/paced.c")
    show(*(cprof.preload([paced, "names", 2000, first], only="row*").profile
           for first in range(0, 100000, 2000)))
    assert browser.texts("#row-count") == ["100,000 rows"]
    browser.press("#grid-head button", "function")
    assert rows(browser)[0]["function"] == "row0"
    browser.value(f"$('#grid').scrollTop = 1e9; {FRAME}")
    assert rows(browser)[-1]["function"] == "row99999" and len(rows(browser)) < 50
    assert len(search(browser, "Functions", "row7777")) == 11
