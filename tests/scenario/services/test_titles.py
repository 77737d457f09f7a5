"""Process titles, and command lines."""
import shlex

import pytest
from harness.servers import Nginx


@pytest.fixture
def service(build):
    return build.program("services/service.c")


def test_a_title_is_shown(cprof, service):
    run = cprof.preload([service, "db:+writer+idle"])
    assert run.report(by="process").row("fdatasync")["title"] == "db: writer idle"
    assert "db: writer idle" in cprof.cli("report", run.profile, "--by", "process").stdout


def test_a_table_has_no_column_for_what_no_process_has(cprof, service):
    run = cprof.preload([service])
    row = run.report(by="process").row("fdatasync")
    assert (row["title"], row["command"]) == (None, None)
    heading = cprof.cli("report", run.profile, "--by", "process").stdout
    assert " title " not in heading and " command\n" not in heading


def test_arguments_are_kept_only_on_request(cprof, service):
    command = [str(service), "x", "it's a s3cret", ""]
    assert b"s3cret" not in cprof.preload(command, max_size="1M").profile.read_bytes()
    row = cprof.preload(command, arguments="yes").report(by="process").row("fdatasync")
    assert shlex.split(row["command"]) == command


@pytest.mark.parametrize("title, argument, shown", [
    ("worker+--password=s3cret", "--password=s3cret", "worker"),
    ("queue+-+mail+(amqp://me:s3cret@host)", "amqp://me:s3cret@host", "queue - mail ("),
    ("web:+master+-p+s3cret", "unrelated", "web: master"),
    ("x" * 110 + "+s3cret-and-much-more", "s3cret-and-much-more", "x" * 110),
], ids=["option", "address", "unknown-option", "cut-short"])
def test_a_title_ends_before_an_argument(cprof, service, title, argument, shown):
    run = cprof.preload([service, title, argument], max_size="1M")
    assert run.report(by="process").row("fdatasync")["title"] == shown
    assert b"s3cret" not in run.profile.read_bytes()


@pytest.mark.parametrize("flags", [[], ["--arguments"]])
def test_the_title_of_nginx_gives_no_arguments_away(cprof, public_path, flags):
    server = Nginx(lambda command, **options: cprof.run(command, *flags, **options), public_path)
    server.get("/")
    titles = {row["title"] for row in server.stop().report(by="process")["rows"]}
    (master,) = titles - {"nginx: worker process"}
    assert len(titles) == 2 and master.startswith("nginx: master process /usr/sbin/nginx")
    assert (" -e " in master) == bool(flags)
