"""No table, log, export or failed run costs the user a profile."""
import os

import pytest
from harness import wait_until

either_way = pytest.mark.parametrize("way", ["preload", "run"])


@pytest.fixture
def app(build):
    return build.program("access_on_demand.c")


@either_way
@pytest.mark.parametrize("setting", ["report", "log"])
@pytest.mark.parametrize("name", ["first.cprof", "link", "hard-link"])
def test_text_is_not_written_into_another_profile(cprof, app, way, setting, name):
    profile = cprof.folder / "first.cprof"
    cprof.preload([app], input="7\n", output=profile, max_size="64K")
    (cprof.folder / "link").symlink_to(profile)
    os.link(profile, cprof.folder / "hard-link")
    before = profile.read_bytes()
    run = getattr(cprof, way)([app], input="4321\n", verbose=1, **{setting: name})
    assert profile.read_bytes() == before
    assert "it is a profile" in run.stderr and "4,321" in run.stderr


@either_way
@pytest.mark.parametrize("setting", ["report", "log"])
def test_text_and_profile_on_one_path(cprof, app, way, setting):
    getattr(cprof, way)([app], input="9\n", output="out/p.cprof", verbose=1,
                        **{setting: "out/p.cprof"})
    assert cprof.report("out/p.cprof").calls("access") == 9


def test_a_live_program_outlasts_a_table_sent_to_its_profile(cprof, build, app):
    live = cprof.preload([build.program("churn.c")], wait=False)
    live.write_line("calls 5")
    live.read_line()
    cprof.preload([app], input="1\n", report=live.profile)
    assert live.finish("calls 6\n").status == 0
    assert live.report().calls("fdatasync") == 11


def test_a_table_replaces_the_last_one(cprof, app):
    for count in 4321, 5432:
        cprof.run([app], input=f"{count}\n", report="table")
    table = (cprof.folder / "table").read_text()
    assert "5,432" in table and "4,321" not in table


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(params=["no interpreter", "no library"])
def unstartable(request, cprof, build):
    path = cprof.folder / "unstartable"
    if request.param == "no interpreter":
        path.write_text("#!/no/such/shell\n")
    else:
        path.write_bytes(build.program("access_on_demand.c").read_bytes()
                         .replace(b"libc.so.6\0", b"libX.so.6\0"))
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("earlier_runs", [0, 1, 2])
def test_a_run_that_never_began_replaces_nothing(cprof, app, unstartable, earlier_runs):
    out = cprof.folder / "out"
    out.mkdir()
    (out / "table").write_text("the last table")
    for count in range(earlier_runs):
        cprof.run([app], input=f"{count + 1}\n", output=out / "p")
    before = contents(out)
    for _ in range(2):
        run = cprof.run([unstartable], output=out / "p", report=out / "table", check=False)
        assert run.status == 127
        assert contents(out) == before


def test_the_newest_profile_is_still_the_last_that_began(cprof, app, unstartable):
    cprof.run([app], input="3\n", output="good")
    for output in "other", None:
        cprof.run([unstartable], output=output, check=False)
    assert cprof.report().calls("access") == 3


def test_a_run_that_began_keeps_one_earlier_profile(cprof, app):
    for count in 1, 2:
        cprof.run([app], input=f"{count}\n", output="out/p")
    run = cprof.run(["sh", "-c", "echo; read line; exit 127"], output="out/p", wait=False)
    run.read_line()
    wait_until(lambda: sorted(os.listdir(cprof.folder / "out")) == ["p", "p.old"], "two files")
    assert run.finish("\n").status == 127
    assert cprof.report("out/p.old").calls("access") == 2
