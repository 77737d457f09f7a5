"""Tables fit the terminal, and keep what tells most. JSON and CSV stay whole."""
import fcntl
import os
import pty
import termios
import unicodedata

import pytest

pytestmark = pytest.mark.not_emulated("traces this machine's programs")

NAMES = ["journal.log", "日本語のファイル.txt", "cafe\u0301\u0301.txt", "✅🙂.txt", "ｗｉｄｅ.txt", "ﬁle‐x.txt"]


def cells(text):
    return sum(0 if unicodedata.combining(letter) else
               2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


@pytest.fixture
def deep(cprof):
    folder = cprof.folder.joinpath(*["a-folder-with-a-long-name"] * 6)
    folder.mkdir(parents=True)
    return folder, cprof.preload(["/usr/bin/tee", *(folder / name for name in NAMES)], input="x",
                                 trace="@stdio").profile


@pytest.mark.parametrize("width", [60, 80, 120])
def test_a_path_is_cut_in_the_middle(cprof, deep, width):
    table = cprof.cli("report", "--per", "file", deep[1], env={"COLUMNS": width}).stdout
    for name in NAMES:
        line, = [line for line in table.splitlines() if line.endswith("/" + name)]
        assert cells(line) <= width and "..." in line
    assert any(" /" in line and "/journal.log" in line for line in table.splitlines())


def test_columns_after_wide_letters_line_up(cprof):
    for name in NAMES:
        (cprof.folder / name).symlink_to("/bin/cat")
    run = cprof.preload(["/bin/sh", "-c", 'for name; do ./$name /dev/null; done', "sh", *NAMES])
    table = cprof.cli("report", "--by", "program", "--where", "program=*.*", run.profile).stdout
    starts = [cells(line.removesuffix("close")) for line in table.splitlines()
              if line.endswith(" close")]
    assert len(starts) == len(NAMES) and len(set(starts)) == 1, table


def test_the_width_is_the_terminal_s(cprof, deep):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, bytes([24, 0, 70, 0, 0, 0, 0, 0]))
    cprof.cli("report", "--by", "file", "--where", "file=*journal.log", "--top", "1", deep[1],
              stdout=theirs)
    os.close(theirs)
    with open(ours, errors="replace") as terminal:
        terminal.readline()
        row = terminal.readline().rstrip()
    assert 60 < len(row) <= 70 and row.endswith("/journal.log")


@pytest.mark.parametrize("form, width", [("json", 60), ("csv", 60), ("table", None)])
def test_files_and_pipes_get_everything(cprof, deep, form, width):
    output = cprof.cli("report", "--by", "file", "-f", form, deep[1], env={"COLUMNS": width}).stdout
    assert f"{deep[0]}/journal.log" in output
