"""What a reader does with the page's views."""
import signal

import pytest
from harness.process import wait_until

pytestmark = pytest.mark.not_emulated("the page does not depend on the architecture")

HOSTILE = "x</script><h1><!--<script>\"'&amp;<img src=x onerror=alert(1)>é${alert(2)}[*"
VIEWS = ["", "flame", "table", "latency", "timeline"]


def readout(browser):
    return browser.texts("#readout")[0]


def test_hostile_names_stay_text(browser, exported, build):
    def record(tracer):
        (tracer.folder / "x<").mkdir()
        return tracer.preload([build.program("views/scene.c"), HOSTILE], timeline="1M",
                              trace="</li><b>").profile
    scene = exported(record)
    browser.open(scene.page)
    assert "</li><b>" in browser.texts("#gaps li")[0]
    for view in VIEWS:
        browser.press(f"#view-{view}")
        assert len(browser.texts("img, h1, script")) == 5
    browser.open(scene.page, "view=table&by=file")
    browser.press("#rows a", f"{scene.tracer.folder}/{HOSTILE}")
    assert {"open", "write"} == set(browser.texts("#rows td:first-child"))
    command = browser.texts("#command")[0].replace("cprof", str(scene.tracer.path), 1)
    rows = scene.tracer.native(["sh", "-c", f"{command} --format csv"]).stdout.splitlines()[1:]
    assert {row.split(",")[0] for row in rows} == {"open", "write"}


def test_who_calls_malloc_most(browser, shop):
    browser.open(shop.page, "view=flame&width=calls")
    browser.press("#inverted")
    browser.press("#flame button", "malloc")
    assert browser.texts("#callers td")[:4] == ["300", "leak_often", "20", "borrow_seldom"]
    assert "shop.c:" in browser.texts("#lines td")[1]
    assert browser.texts("#flame button")[:3] == ["all", "malloc", "leak_often"]
    browser.enter("#search", "LEAK_")
    assert browser.texts("#found")[0].startswith("300, ")
    assert browser.texts("#flame .found") == ["leak_often"]


def test_smaller_frames_follow_the_measure(browser, exported, build):
    names = exported(lambda tracer: tracer.preload(
        [build.program("views/paced.c"), "names", 900, 0], only="row*").profile)
    browser.open(names.page, "view=flame&width=calls")
    browser.press("#flame .smaller")
    assert readout(browser).startswith("900, 100% of all")
    browser.press("#flame .smaller:not(#zoomed)")
    count = int(readout(browser).split(",")[0])
    assert 0 < count < 900 and readout(browser).endswith(f"{count} smaller")
    browser.enter("#width", "time")
    assert readout(browser).split(",")[0].endswith("s")


def test_one_selection_drives_every_view(browser, shop):
    browser.open(shop.page, "view=table")
    browser.enter("#only-thread", "thread=helper")
    browser.enter("#filter", "absen")
    browser.key("Enter")
    assert browser.texts("#chips .chip") == ["thread=helper ×", "file=*absen* ×"]
    assert browser.texts("#rows td")[:2] == ["open", "5"]
    browser.press("#view-latency")
    assert browser.texts("#spread")[0].startswith("5 calls")
    browser.press("#view-timeline")
    [tracks] = browser.each("#timeline", "e.getAttribute('aria-label')")
    assert "helper" in tracks and ";" not in tracks
    browser.press("#view-flame")
    browser.enter("#width", "calls")
    assert readout(browser).startswith("5, ")


def test_a_span_is_dragged_on_the_history(browser, shop):
    browser.open(shop.page, "view=table&where=name%3Dwrite")
    browser.point(browser.place("#history svg", 0.01, 20), browser.place("#history svg", 0.05, 20))
    assert "--since 0s --until 1s" in browser.texts("#command")[0]
    assert not browser.texts("#rows td")
    browser.press("#history a", "The whole run")
    assert browser.texts("#rows td")[:2] == ["write", "25"]


def test_the_address_holds_the_view(browser, shop):
    browser.open(shop.page, "view=flame")
    browser.enter("#width", "calls")
    whole = browser.texts("#flame button")
    browser.value("document.querySelector('#zoomed').focus()")
    for key in "ArrowDown", "ArrowDown", "Enter":
        browser.key(key)
    zoomed, fragment = browser.texts("#flame button"), browser.value("location.hash")
    assert zoomed != whole and browser.value("document.activeElement.id") == "zoomed"
    browser.back()
    assert browser.texts("#flame button") == whole
    browser.open(shop.page, fragment[1:])
    assert browser.texts("#flame button") == zoomed


def test_a_mangled_address_still_shows_a_view(browser, shop):
    for view in VIEWS[1:]:
        browser.open(shop.page, f"view={view}&by=x&rows=y&sort=z&where=(&where=name!%3D[z-a]&top=-1"
                     "&zoom=q&from=9&event=99999999&span=2_1&sight=a_b&width=constructor")
        assert browser.texts("#flame, #rows, #histogram, #timeline")


def test_a_bar_leads_to_its_call_and_the_neighbours(browser, shop):
    browser.open(shop.page, "view=latency&where=name%3Dusleep")
    browser.press("#histogram a")
    assert "usleep from main" in readout(browser)
    calls = browser.texts("#neighbours a")
    assert calls[3].startswith("free") and "usleep" in calls[4] and calls[5].startswith("open")


def test_a_long_timeline_keeps_every_thread_and_slow_call(browser, exported, build):
    paced = build.program("views/paced.c")
    script = f"{paced} fail 3 0; {paced} sleep 1 60000 malloc 160000 8"
    long = exported(lambda tracer: tracer.preload(
        ["sh", "-c", script], timeline="16M", only="access,malloc,free,usleep").profile)
    browser.open(long.page, "view=timeline")
    assert "short calls are left out" in browser.texts("#caveats")[0]
    assert browser.each("#timeline", "e.getAttribute('aria-label')")[0].count("paced") == 2
    browser.open(long.page, "view=timeline&where=name%3Dusleep")
    browser.press("#quicker")
    assert "usleep" in readout(browser)
    assert any(call.startswith("malloc") for call in browser.texts("#neighbours a"))


def test_the_timeline_zooms_into_the_address(browser, shop):
    def sight():
        since, until = browser.value("new URLSearchParams(location.hash).get('sight')").split("_")
        return int(until) - int(since)
    browser.open(shop.page, "view=timeline")
    browser.press("#view button", "+")
    half = sight()
    assert half == pytest.approx(shop.report()["run"]["elapsed_ns"] / 2, rel=0.01)
    browser.point(browser.place("#timeline", 0.5, 10), browser.place("#timeline", 0.6, 10))
    browser.press("#view button", "+")
    assert sight() == pytest.approx(half / 2, rel=0.01)


def test_overwritten_time_is_marked(browser, exported, build):
    ring = exported(lambda tracer: tracer.preload(
        [build.program("views/paced.c"), "sleep", 1, 300000, "fail", 9000, 0], timeline="64K",
        only="access").profile)
    browser.open(ring.page, "view=timeline")
    assert "Not kept" in browser.texts("#caveats")[0]
    browser.point(browser.place("#timeline", 0.2, 50))
    assert readout(browser).startswith("Not kept")


def test_a_filter_does_not_make_kept_time_look_overwritten(browser, exported, build):
    def record(tracer):
        return tracer.preload([build.program("views/paced.c"), "fail", 9000, 0, "sleep", 1, 600000,
                               "write", 1, 1], timeline="64K", only="access,write").profile
    browser.open(exported(record, "--only", "write").page, "view=timeline")
    browser.point(browser.place("#timeline", 0.8, 50))
    assert "Not kept" in browser.texts("#caveats")[0]
    assert not readout(browser).startswith("Not kept")


def test_a_step_that_changes_nothing_is_not_in_the_way_of_back(browser, shop):
    browser.open(shop.page, "view=flame")
    browser.press("#view-table")
    browser.press("#view-table")
    browser.back()
    assert browser.texts("#flame button")


def test_conditions_are_read_as_the_command_reads_them(browser, shop):
    for condition in "idle=TRUE", "estimated=false":
        browser.open(shop.page, "view=table&where=" + condition.replace("=", "%3D"))
        names = {row["name"] for row in shop.report("--where", condition).rows()}
        shown = set(browser.texts("#rows td:first-child"))
        assert names and {name.removeprefix("waiting: ") for name in shown} == names
    browser.open(shop.page, "view=flame&where=max>1ms")
    assert "narrow only the table" in browser.value("document.body.innerText")


def test_an_interrupted_wait_is_a_wait(browser, exported, build):
    def record(tracer):
        run = tracer.run([build.program("views/scene.c"), "out", "hang"], wait=False)
        wait_until(lambda: run.profile.exists() and any(
            call["name"] == "read" for call in run.report()["unfinished"]), "the read")
        run.kill(signal.SIGINT)
        return run.profile
    browser.open(exported(record).page, "view=flame&where=name%3Dread")
    assert browser.texts("#flame .wait") == ["waiting: read"]
    assert "read" not in browser.texts("#flame .call")
    browser.press("#view-latency")
    assert browser.texts("#waits a")[0].startswith("waiting: read")
    assert not browser.texts("#slowest")


def test_a_wait_with_a_call_inside_is_a_wait(browser, shop):
    assert shop.report("--by", "parent").rows(parent="pthread_cond_wait")
    browser.open(shop.page, "view=flame&width=time&where=name%3Dpthread_cond_*&where=idle%3Dtrue")
    assert browser.texts("#flame .wait") == ["waiting: pthread_cond_wait"]
    assert not browser.texts("#flame .call")


def test_the_tracks_of_a_job_are_ranks(browser, exported, build):
    def record(tracer):
        for rank in 1, 0:
            tracer.preload([build.program("views/paced.c"), "fail", 3, 0], timeline="1M",
                           output=tracer.folder / "job/%r.cprof",
                           env={"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": 2})
        return tracer.folder / "job"
    browser.open(exported(record).page, "view=timeline")
    assert browser.each("#timeline", "e.getAttribute('aria-label')") == [
        "Timeline of rank 0, paced; rank 1, paced"]


def test_a_narrow_window_cuts_nothing_off(browser, shop):
    browser.resize(500, 900)
    try:
        browser.open(shop.page, "by=file")
        for view in VIEWS:
            browser.press(f"#view-{view}")
            assert browser.each("html", "e.scrollWidth <= e.clientWidth") == [True], view
        browser.press("#view-table")
        assert all(browser.each("#rows td", "e.scrollWidth <= e.clientWidth"))
        assert f"{shop.tracer.folder}/ledger" in browser.texts("#rows td")
    finally:
        browser.resize(1280, 1000)


def test_estimates_are_marked_in_either_theme(browser, exported, build):
    sampled = exported(lambda tracer: tracer.sampled(
        [build.program("views/paced.c"), "malloc", 200000, 8, "fail", 1, 0]).profile)
    browser.open(sampled.page, "view=table")
    marked = dict(browser.each("#rows tbody tr",
                               "[e.cells[0].textContent, e.textContent.includes('~')]"))
    assert marked["malloc"] and not marked["access"]
    [paper] = browser.each("body", "getComputedStyle(e).backgroundColor")
    browser.press("#theme")
    assert browser.each("body", "getComputedStyle(e).backgroundColor") != [paper]


def test_a_diff_shows_what_grew_and_shrank(browser, cprof, build, tmp_path):
    paced, page = build.program("views/paced.c", "-O0"), tmp_path / "diff.html"
    old, new = (cprof.preload([paced, "fail", fails, 0, "write", writes, 1, "sleep", 20, 0],
                              only="access,write,usleep").profile
                for fails, writes in [(100, 300), (400, 100)])
    result = cprof.cli("diff", "--format", "html", "--fail-on", "calls:+10%", old, new, check=False)
    assert result.status == 1
    page.write_text(result.stdout)
    browser.open(page)
    assert browser.texts("#verdict") == ["1 regression"]
    assert {"100 → 400▲ +300%", "300 → 100▼ -67%"} <= set(browser.texts("td"))
    browser.press("#view-flame")
    browser.enter("#width", "calls")
    assert "▲ access" in browser.texts("#flame .more")
    assert "▼ write" in browser.texts("#flame .less")
    assert "usleep" in browser.texts("#flame .same")
    browser.press("#flame button", "▲ access")
    assert "100 → 400 (+300%)" in readout(browser)


def test_a_diff_of_cpu_time_marks_the_callers(browser, cprof, build, tmp_path):
    paced, page = build.program("views/paced.c", "-O0"), tmp_path / "diff.html"
    old, new = (cprof.preload([paced, "spin", 1, us]).profile for us in (10_000, 400_000))
    page.write_text(cprof.cli("diff", "--cpu", "--format", "html", old, new).stdout)
    browser.open(page)
    assert "spin" in browser.texts("#slower a")
    browser.press("#slower a", "spin")
    assert browser.texts("#flame .more.found") == ["▲ spin"]
    assert "▲ main" in browser.texts("#flame .more")


def test_a_diff_opens_on_cpu_time_when_that_is_what_grew(browser, cprof, build, tmp_path):
    job, page = build.program("compare/job.c", "-O0"), tmp_path / "diff.html"
    old, new = (cprof.preload([job, "spin", ms, "probe", 3]).profile for ms in (1, 300))
    page.write_text(cprof.cli("diff", "--format", "html", old, new).stdout)
    browser.open(page, "view=flame")
    assert "▲ spin" in browser.texts("#flame .more")
    browser.enter("#width", "calls")
    assert "access" in browser.texts("#flame .same")


def test_a_wrapper_that_hides_the_callers_is_pointed_out(browser, exported, build):
    program = build.program("sites/wrappers.c", "-g0",
                            libraries=[build.library("sites/libwrappers.c")])
    browser.open(exported(lambda tracer: tracer.preload([program, 1000]).profile).page)
    assert "cprof run --through xmalloc" in browser.texts("#hint")[0]
