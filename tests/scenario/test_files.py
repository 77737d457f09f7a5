"""Calls are keyed by what their descriptor or path names."""
import pytest


@pytest.fixture
def app(build):
    return build.program("recorder/files.c")


def written(run, folder):
    return {row["file"].removeprefix(f"{folder}/"): row["bytes"]
            for row in run.report(by="file").rows("write")}


@pytest.mark.parametrize("only", [None, "write"])
def test_names_follow_descriptors(cprof, app, tmp_path, only):
    run = cprof.preload([app, "lifetimes"], only=only)
    assert written(run, tmp_path) == {
        "a": 1 + 4, "b": 2 + 8, "anon_inode:[eventfd]": 8, "raw": 16, "sub/c": 32, "sub/d": 64,
        "e": 128, "sub/draft": 256, "sub/final": 512, "sub/f": 1024, "sub/g": 2048,
        "moved/h": 4096}
    with open(run.profile, "rb") as profile:
        assert b"secret" not in profile.read(1 << 20)


@pytest.mark.not_emulated("exec of a foreign program")
def test_names_follow_children(cprof, app, tmp_path):
    assert written(cprof.preload([app, "children"]), tmp_path) == {"shared": 23, "other": 8}


def test_connections_group_under_their_address(cprof, app, tmp_path):
    run = cprof.preload([app, "sockets"])
    tcp, udp = map("{}:127.0.0.1:{}".format, ["tcp", "udp"], run.stdout.split())
    report = run.report(by="file,error")
    assert report.row("sendmsg")["file"] == udp
    for name in "send", "recv":
        assert {row["file"]: row["bytes"] for row in report.rows(name)} == {
            tcp: 30, f"unix:{tmp_path}/app.sock": 30}
    assert report.calls("connect", file=tcp, errno="ECONNREFUSED") == 1
    assert report.calls("read", file="pipe", errno="EAGAIN") == 1
    assert report.row("write", file="pipe")["bytes"] == 7 + len(run.stdout)


def test_failures_keep_their_path_and_code(cprof, app, tmp_path):
    report = cprof.preload([app, "errors"]).report(by="file,error")
    assert report.calls("open", file=f"{tmp_path}/absent", errno="ENOENT") == 5
    assert report.calls("open", file=f"{tmp_path}/plain/child", errno="ENOTDIR") == 1
    assert report.calls("open", file=f"{tmp_path}/plain", errno=None) == 1
    assert {row["file"] for row in report.rows("execlp")} == {f"{tmp_path}/absent",
                                                              "no such program"}
    assert report.row("mkstemp", errno="ENOENT")["file"] == f"{tmp_path}/absent/XXXXXX"
    assert report.calls("posix_memalign", errno="EINVAL") == 1
    assert report.calls("getaddrinfo", errno="EAI_NONAME") == 1


@pytest.mark.not_emulated("too slow")
def test_a_million_paths_stay_bounded_and_late_heavy_ones_are_named(cprof, app, tmp_path):
    run = cprof.preload([app, "million"])
    report = run.report(by="file")
    assert report.calls("stat") == report.total("errors", "stat") == 1_010_000
    assert report.calls("pwrite") == 10_000
    assert report.calls("stat", file="/dev/null/late") > 9_950
    assert report.calls("pwrite", file=f"{tmp_path}/late") > 9_950
    assert run.profile.stat().st_blocks * 512 < 8 << 20
