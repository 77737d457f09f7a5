"""The manual and the completion say what the command and the settings table say."""
import re
import shlex

import pytest
from harness import ROOT

SETTINGS = re.findall(r'^SETTING\((\w+), +"([a-z-]+)"',
                      (ROOT / "common/settings/settings.def").read_text(), re.MULTILINE)


def commands(cprof):
    return re.findall(r"^  ([a-z]+) ", cprof.cli("--help").stdout, re.MULTILINE)


def flags(cprof, command):
    options = cprof.cli(command, "--help").stdout.partition("Options:")[2]
    return set(re.findall(r"^  (?:-., |    )(--[a-z-]+)", options, re.MULTILINE)) - {"--help"}


def test_every_setting_is_documented(cprof):
    table = dict(re.findall(r"^\| `CPROF_(\w+)` \| [^|]*?`--([a-z-]+)`",
                            (ROOT / "docs/settings.md").read_text(), re.MULTILINE))
    assert table == dict(SETTINGS)
    page = (ROOT / "docs/man/libcprof-preload.7.scd").read_text()
    assert set(re.findall(r"^\*CPROF_(\w+)\*$", page, re.MULTILINE)) == {*table, "JOIN"}
    assert flags(cprof, "run") == {f"--{flag}" for flag in table.values()} | {"--quiet", "--tool"}


def test_the_man_page_has_every_command_and_flag(cprof):
    page = (ROOT / "docs/man/cprof.1.scd").read_text()
    sections = dict(re.findall(r"^## cprof (\w+)(.*?)(?=^#)", page, re.MULTILINE | re.DOTALL))
    assert set(sections) == set(commands(cprof))
    for command, section in sections.items():
        documented = re.findall(r"^(?:\*-.\*, )?\*(--[a-z-]+)\*", section, re.MULTILINE)
        if command == "attach":  # its section refers to run's
            documented += flags(cprof, "run") - {"--tool"}
        assert set(documented) == flags(cprof, command), command


def test_the_man_page_has_the_whole_header():
    header = (ROOT / "include/cprof.h").read_text()
    page = (ROOT / "docs/man/cprof.h.3.scd").read_text()
    documented = set(re.findall(r"\bcprof_\w+(?=\*?\()", page))
    assert documented == set(re.findall(r"\bcprof_[a-z_]*[a-z](?=\()", header))


@pytest.mark.parametrize("line, offered", [
    ("cprof ru", ["run"]),
    ("cprof run --ti", ["--timeline", "--timing"]),
    ("cprof run --timing s", ["sampled"]),
    ("cprof run -t read,fdatas", ["read,fdatasync"]),
    ("cprof run -v --depth 2 sha256s", ["sha256sum"]),
    ("cprof run -- sha256s", ["sha256sum"]),
    ("cprof report --by file,er", ["file,error"]),
    ("cprof report a", ["a.cprof"]),
])
def test_completion(cprof, line, offered):
    for name in ("a.cprof", "a.txt"):
        (cprof.folder / name).touch()
    script = f"""
        . /usr/share/bash-completion/bash_completion; . {ROOT}/cli/completion.bash
        PATH={cprof.path.parent}:$PATH COMP_LINE={shlex.quote(line)} COMP_WORDS=({line})
        COMP_POINT=${{#COMP_LINE}} COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _cprof cprof; printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    assert sorted(set(cprof.native(["bash", "-c", script]).stdout.split())) == offered
