"""--per, --where, --skip and --sort, in each command that takes them."""
import csv
import json
import random
import shlex

import pytest
from harness import ROOT

pytestmark = pytest.mark.not_emulated("traces this machine's programs")

SCRIPT = """mkdir logs data
dd if=/dev/zero of=logs/a.log bs=100 count=7 status=none
dd if=/dev/zero of=data/b.db bs=1000 count=3 status=none
echo hello | tee logs/c.log >/dev/null
cat logs/absent 2>/dev/null; true"""


@pytest.fixture
def profile(cprof):
    return cprof.preload(["/bin/sh", "-c", SCRIPT]).profile


@pytest.fixture
def ask(cprof, profile):
    return lambda options: cprof.report(*shlex.split(options), profile)["rows"]


def figures(rows, key, figure):
    return {row[key]: row[figure] for row in rows}


def test_a_roll_up_has_one_row_for_each_value_and_no_function(cprof, ask):
    rows = ask("--per program --only write --where 'file=*/data/*'")
    assert figures(rows, "program", "bytes") == {"dd": 3000} and not {"name", "pid"} & set(rows[0])
    assert sorted(row["calls"] for row in ask("--per process --only write -w program=dd")) == [3, 7]
    folders = figures(ask("--per folder --only write -w program=dd"), "folder", "bytes")
    assert folders == {f"{cprof.folder}/logs": 700, f"{cprof.folder}/data": 3000}
    assert figures(ask("--per module --only write -w program=dd"), "module", "calls") == {"dd": 10}
    assert figures(ask("--per folder --where 'file=pipe*'"), "folder", "calls").keys() == {None}


@pytest.mark.parametrize("where, calls", [
    ("'file=*.log'", 7), ("'file!=*.log'", 3), ("'file=*.@(log|db)'", 10), ("' FILE = *.db'", 3),
    ("errno=null", 10), ("'errno=*'", 0), ("kind=@file", 10), ("symbol=write", 10),
    ("idle=False", 10), ("path=write", 10), ("'library=libc.so*'", 10), ("parent=", 10),
    ("calls=10", 10), ("'calls>10'", 0), ("'bytes>=3k'", 10), ("'max<100s'", 10), ("'pid>0'", 10),
])
def test_conditions(ask, where, calls):
    rows = ask(f"--only write --where program=dd --where {where}")
    assert sum(row["calls"] for row in rows) == calls and not any("file" in row for row in rows)


def test_errors_are_found_in_any_case(cprof, ask):
    rows = ask("--per file --where error=enoent --where program=cat --where 'folder=*/logs'")
    assert rows == ask("--per file --where error=enoent --where program=cat "
                       "--where 'folder=*/logs/'")
    assert figures(rows, "file", "errors") == {f"{cprof.folder}/logs/absent": 1}


def test_skip_leaves_the_rest(ask):
    every = figures(ask(""), "name", "calls")
    rest = figures(ask("--skip 'wri*,' --skip read"), "name", "calls")
    assert rest == {name: calls for name, calls in every.items() if name not in ("write", "read")}
    assert not ask("--only write --skip @file")


def test_nested_time_and_bytes_count_once(cprof, build):
    profile = cprof.preload([build.program("nested_work.cc", "-O0"), "allocate"]).profile
    whole, = cprof.report("--per", "process", "--where", "site=@(small|large)", profile)["rows"]
    assert whole["bytes"] == 30 + 5000 + 35000
    whole, = cprof.report("--per", "process", profile)["rows"]
    split = cprof.report(profile, by="parent")
    assert whole["total_ns"] == split.total("total_ns", parent=None) < split.total("total_ns")


@pytest.mark.parametrize("seed", range(6))
def test_any_roll_up_adds_up_to_its_split_rows(cprof, ask, seed):
    chooser = random.Random(seed)
    by = ",".join(chooser.sample(cprof.cli("report", "--by", "help").stdout.split(), 3))
    where = chooser.choice(["program!=sh", "errno=null", "file=/*", "name=*e*"])
    rolled, split = (ask(f"{option} {by} --where {where}") for option in ("--per", "--by"))
    for figure in ("calls", "errors", "self_ns"):
        assert sum(row[figure] for row in rolled) == sum(row[figure] for row in split)


def test_every_command_rolls_up_and_filters(cprof, profile):
    question = ["--per", "program", "--where", "file=*/a.log", "--skip", "open*,close,dup*,lseek"]
    row, = csv.DictReader(cprof.cli("report", "-f", "csv", *question, profile).stdout.splitlines())
    assert (row["program"], row["bytes"]) == ("dd", "700")
    folded = cprof.cli("export", "-f", "folded", "--value", "bytes", *question, profile).stdout
    assert [line for line in folded.splitlines() if "[gap]" not in line] == ["dd 700"]
    cprof.cli("export", "-o", "out.pprof", *question, profile)
    titles, line = cprof.cli("top", "-c", "1", *question, profile).stdout.rstrip().split("\n")[-2:]
    assert titles.endswith("all functions of") and line.endswith("B  dd")
    more = cprof.preload(["/bin/dd", "if=/dev/zero", "of=a.log", "bs=100", "count=70"]).profile
    diff = cprof.cli("diff", "--fail-on", "bytes:+10%", *question, profile, more, check=False)
    assert diff.status == 1 and "dd: bytes 700B -> 7.0kB" in diff.stdout


def test_a_timeline_is_filtered_too(cprof):
    profile = cprof.preload(["/bin/sh", "-c", SCRIPT], timeline="1M").profile
    trace = json.loads(cprof.cli("export", "-f", "chrome", "-w", "file=*.db", profile).stdout)
    assert [event.get("name") for event in trace["traceEvents"]].count("write") == 3


@pytest.mark.parametrize("word, figure", [("time", "total_ns"), ("Count", "calls"),
                                          ("size", "bytes"), ("slowest", "max_ns"),
                                          ("error", "errors"), ("avg", "mean_ns")])
def test_sort_takes_the_words_that_people_try(ask, word, figure):
    found = [row[figure] for row in ask(f"--sort {word}")]
    assert found == sorted(found, reverse=True)


@pytest.mark.parametrize("options, told", [
    ("--where progam=x", ["unknown key 'progam'", "nearest: program", "errno", "total_ns"]),
    ("--per fodler", ["--per takes", "nearest: folder", "module"]),
    ("--sort cals", ["nearest: calls", "p99_ns"]),
    ("--where nginx", ["KEY=GLOB"]), ("--where 'file>3'", ["file is no number"]),
    ("--where 'p99>soon'", ["such as 10ms"]), ("--per file --tree", ["--tree"]),
    ("--skip @fiel", ["--skip"]),
])
def test_a_mistake_is_explained(cprof, options, told):
    run = cprof.cli("report", *shlex.split(options), check=False)
    assert run.status == 2 and all(words in run.stderr for words in told), run


def test_each_dimension_is_documented(cprof):
    for dimension in cprof.cli("report", "--by", "help").stdout.split():
        assert dimension in cprof.cli("report", "--help").stdout
        assert dimension in (ROOT / "docs/man/cprof.1.scd").read_text()
        assert f"\n| `{dimension}` |" in (ROOT / "docs/report.md").read_text()


@pytest.mark.parametrize("words, offered", [
    ("report --per fol", ["folder"]), ("diff --where prog", ["program="]),
    ("report --sort ho", ["host", "hold"]), ("report my.cprof --only read,wri", ["read,write"]),
    ("top my.cprof --skip fdatas", []), ("report my.cprof -w program = t", ["tee"]),
    ("report my.cprof -w program = x", [r"x\$\(touch\ ran\)"]),
])
def test_completion_knows_the_profile(cprof, words, offered):
    (cprof.folder / "x$(touch ran)").symlink_to("/bin/cat")
    cprof.preload(["/bin/sh", "-c", SCRIPT + "; ./x* /dev/null"], output=cprof.folder / "my.cprof")
    script = f"""
        . /usr/share/bash-completion/bash_completion; . {ROOT}/cli/completion.bash
        PATH={cprof.path.parent}:$PATH COMP_WORDS=(cprof {words})
        COMP_LINE='cprof {words.replace(" = ", "=")}'
        COMP_POINT=${{#COMP_LINE}} COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _cprof cprof; printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    assert cprof.native(["bash", "-c", script]).stdout.strip().splitlines() == offered
    assert not (cprof.folder / "ran").exists()


def test_a_thread_s_cpu_time_counts_once_when_handlers_interrupt_its_calls(cprof, build):
    run = cprof.preload([build.program("questions/interrupted.c", "-pthread")])
    report = cprof.report("--per", "process", run.profile)
    assert [row["cpu_ns"] for row in report["rows"]] == [report["run"]["cpu_ns"]]
