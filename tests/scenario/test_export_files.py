"""Where cprof export writes, and what it refuses."""
import os
import resource

import pytest


@pytest.fixture
def profile(cprof, build):
    return cprof.preload([build.program("views/paced.c"), "fail", 3000, 0], timeline="1M").profile


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_a_profile_is_never_replaced(cprof, profile, tmp_path, link):
    before, target = cprof.report(profile), tmp_path / "link" if link else profile
    if link:
        link(profile, target)
    result = cprof.cli("export", "--format", "html", "-o", target, profile, check=False)
    assert result.status == 1 and "is a profile" in result.stderr
    assert target.samefile(profile) and cprof.report(profile)["rows"] == before["rows"]


@pytest.mark.parametrize("format", ["html", "pprof", "folded", "perfetto", "chrome"])
def test_a_failed_write_leaves_what_was_there(cprof, profile, tmp_path, format):
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / "old").write_text("earlier export")
    for name in ("old", "new"):
        result = cprof.cli("export", "-f", format, "-o", folder / name, profile, check=False,
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4, 4)))
        assert result.status == 1 and f"{name}: File too large" in result.stderr
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"old": "earlier export"}


def test_a_new_file_is_private_and_an_old_one_keeps_its_mode(cprof, profile, tmp_path):
    page = tmp_path / "Page.HTML"
    cprof.cli("export", "-o", page, profile)
    assert page.stat().st_mode & 0o777 == 0o600
    page.write_text("")
    page.chmod(0o644)
    (tmp_path / "link.html").symlink_to(page)
    cprof.cli("export", "-o", "link.html", profile)
    assert page.stat().st_mode & 0o777 == 0o644 and page.read_text().startswith("<!DOCTYPE html>")


def test_no_profile_means_the_newest(cprof, build):
    cprof.preload([build.program("views/paced.c"), "fail", 7, 0], output=None, only="access",
                  cpu="off")
    assert cprof.cli("export", "-f", "folded", "--value", "calls").stdout == "access 7\n"


@pytest.mark.parametrize("arguments, status, said", [
    (["-f", "svg"], 2, "unknown format 'svg'"),
    (["-o", "out.txt"], 2, "no format given"),
    (["-o", "out.html", "--by", "file"], 2, "for pprof and folded"),
    (["-o", "out.folded", "--value", "heat"], 2, "unknown measure 'heat'"),
    (["-o", "nowhere/out.html"], 1, "nowhere/out.html: No such file"),
    (["-f", "html", "-o", "."], 1, "Is a directory"),
    (["-o", "out.html", "absent.cprof"], 1, "absent.cprof: No such file"),
])
def test_bad_input(cprof, profile, tmp_path, arguments, status, said):
    result = cprof.cli("export", *arguments, profile, check=False)
    assert result.status == status and said in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["tmp"]
